"""A weighted logic program: its rules, its facts, and the semiring that its operators choose."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from cpg.deduction import semirings
from cpg.deduction.hypergraph import collector_paused
from cpg.deduction.rules import tsv
from cpg.deduction.rules.grounder import Grounding, constant_factors
from cpg.deduction.rules.joins import Args, check_bound
from cpg.deduction.rules.solution import Solution
from cpg.deduction.rules.terms import FACTOR, Fact, Item, Predicate, Rule, Weight, show
from cpg.deduction.semirings import Semiring
from cpg.errors import DeductionError
from cpg.files import StrPath, read_text

_SHIPPED = Path(__file__).with_name("programs")
_EXAMPLE = "\n% Example"  # In a shipped file, what follows is sample data.

# By operator and product. Where no rule has a product, the first for the operator applies.
_SEMIRINGS: dict[tuple[str, str], Semiring[Any]] = {
    (":-", ","): semirings.BOOLEAN,
    ("min=", "+"): semirings.COST,
    ("max=", "*"): semirings.VITERBI,
    ("max=", "+"): semirings.LOG_VITERBI,
    ("+=", "*"): semirings.INSIDE,
}


def shipped_programs() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.dyna"))


class Program:
    """Rules and facts, read from text. `source` names the text in error messages."""

    def __init__(self, text: str, source: str = "The program") -> None:
        from cpg.deduction.rules.reader import (
            read_program,  # It loads Lark, which is slow to import.
        )

        self._source = source
        self._rules: list[Rule] = []
        self._axioms: dict[Predicate, dict[Args, Weight]] = {}
        self._addends: list[tuple[Predicate, Args, Weight]] = []  # As in `x += 1. x += 2.`
        self._signs: dict[str, tuple[str, int]] = {}  # The first operator and product, with lines.
        with collector_paused():
            self._assign(self._take_rules(read_program(text, source)), source)

    @classmethod
    def load(cls, path: StrPath) -> "Program":
        return cls(read_text(path, DeductionError), str(path))

    @classmethod
    def shipped(cls, name: str, example: bool = False) -> "Program":
        """One of `shipped_programs()`: its rules, and with `example` its sample facts too."""
        if name not in shipped_programs():
            raise DeductionError(
                f"{name} is neither a file nor a shipped program ({', '.join(shipped_programs())})."
            )
        text = read_text(_SHIPPED / f"{name}.dyna")
        return cls(text if example else text.partition(_EXAMPLE)[0], name)

    def add(self, name: str, facts: Mapping[Any, Weight] | Iterable[Any]) -> "Program":
        """Add facts: tuples of arguments, or a mapping from those to weights.

        A lone argument needs no tuple. A new weight replaces an item's earlier one.
        """
        used = self._used()
        pairs = facts.items() if isinstance(facts, Mapping) else ((row, True) for row in facts)
        with collector_paused():
            for row, weight in pairs:
                args = tuple(map(_constant, row if isinstance(row, tuple | list) else [row]))
                if (name, len(args)) not in used:
                    raise DeductionError(f"The program does not use {name}/{len(args)}.")
                self._axioms.setdefault((name, len(args)), {})[args] = _weight(weight)
        return self

    def add_tsv(self, path: StrPath, name: str | None = None) -> "Program":
        """Add the facts in a file. Without `name`, each row starts with its predicate."""
        with collector_paused():
            self._assign(tsv.read_facts(path, name, self._used()), str(path))
        return self

    def undefined(self) -> list[str]:
        """The predicates that rules need but nothing defines: most often, typing mistakes."""
        return sorted(f"{name}/{arity}" for name, arity in self._used() - self._defined())

    def solve(self, semiring: Semiring[Any] | str | None = None) -> Solution:
        """Ground the program. A semiring given here replaces the one that the operators choose."""
        with collector_paused():
            if semiring is None:
                semiring = self._semiring()
            elif isinstance(semiring, str):
                semiring = semirings.semiring_named(semiring)
            operator = self._signs.get("operator", ("", 0))[0]
            if semiring.keep and operator in ("max=", "+="):
                raise DeductionError(
                    f"The {semiring.name} semiring adds costs, but this program uses {operator}. "
                    "Ask for its best proofs, with --top."
                )
            grounding = Grounding(self._rules, self._axioms, self._addends, self._source)
        heads = {rule.head.predicate for rule in self._rules} | {p for p, _, _ in self._addends}
        return Solution(grounding, semiring, self._used(), heads or self._defined())

    def _take_rules(self, statements: Iterable[Rule | Fact]) -> Iterator[Fact]:
        """Keep all but the axioms, which pass through."""
        for statement in statements:
            if isinstance(statement, Rule):
                try:
                    check_bound(statement.head, statement.body)
                except DeductionError as problem:
                    raise self._error(statement.line, str(problem)) from None
                self._agree("operator", statement.operator, statement.line)
                if statement.product:
                    self._agree("product", statement.product, statement.line)
                self._rules.append(statement)
            elif statement[2] == ":=":
                yield statement
            else:
                name, args, operator, weight, line = statement
                self._agree("operator", operator, line)
                self._addends.append(((name, len(args)), args, weight))

    def _agree(self, kind: str, sign: str, line: int) -> None:
        first, first_line = self._signs.setdefault(kind, (sign, line))
        if sign != first:
            raise self._error(
                line,
                f"The {kind} {sign!r} is incompatible with {first!r} on line {first_line}. "
                "A program has one semiring.",
            )

    def _error(self, line: int, message: str) -> DeductionError:
        return DeductionError(f"{self._source}, line {line}: {message}")

    def _assign(self, facts: Iterable[Fact], source: str) -> None:
        """Take the axioms of one file, which must agree with each other."""
        tables: dict[Predicate, dict[Args, Weight]] = defaultdict(dict)
        for name, args, _, weight, line in facts:
            earlier = tables[name, len(args)].setdefault(args, weight)
            if earlier != weight or (earlier is True) != (weight is True):
                raise DeductionError(
                    f"{source}, line {line}: {Item(name, args)} is given the weight "
                    f"{show(weight)}, but already has {show(earlier)}. Keep one of them."
                )
        for predicate, table in tables.items():
            self._axioms.setdefault(predicate, {}).update(table)

    def _defined(self) -> set[Predicate]:
        heads = {rule.head.predicate for rule in self._rules}
        return heads.union(self._axioms, (predicate for predicate, _, _ in self._addends))

    def _used(self) -> set[Predicate]:
        needed = {pattern.predicate for rule in self._rules for pattern in rule.body}
        return (needed - {FACTOR}) | self._defined()

    def _semiring(self) -> Semiring[Any]:
        tables = [*self._axioms.values(), constant_factors(self._rules)]
        given = chain(*(table.values() for table in tables), (w for _, _, w in self._addends))
        weights = {weight for weight in given if not isinstance(weight, bool)}
        spelled = any(isinstance(weight, tuple) for weight in weights)
        default = "min=" if spelled else "+=" if weights else ":-"
        operator, line = self._signs.get("operator", (default, 1))
        products = [product for sign, product in _SEMIRINGS if sign == operator]
        negative = any(not isinstance(weight, tuple) and weight < 0 for weight in weights)
        product, line = self._signs.get("product", (products[-1 if negative else 0], line))
        if product not in products:
            raise self._error(
                line,
                f"With {operator}, factors are joined by {' or '.join(map(repr, products))}, not "
                f"{product!r}. For alternatives, write a rule for each.",
            )
        if spelled and operator == "min=":
            return semirings.DERIVATION
        return _SEMIRINGS[operator, product]


def _constant(value: Any) -> Any:
    """A plain string or number, from NumPy's kinds too."""
    if type(value) in (int, str):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    raise DeductionError(f"A fact holds strings and finite numbers, not {value!r}.")


def _weight(value: Any) -> Weight:
    match value:
        case bool():
            return value
        case (Real() as cost, str(words)):
            return _constant(cost), words
        case Real():
            number: float = _constant(value)
            return number
    raise DeductionError(f"A weight is a number, or a cost with a string, not {value!r}.")
