"""A weighted logic program: its text, and the facts that are added to it."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from cpg.deduction.arithmetic import Number
from cpg.deduction.hypergraph import collector_paused
from cpg.deduction.rules.facts import Cells, read_facts
from cpg.deduction.rules.grounder import Grounding
from cpg.deduction.rules.solution import Solution
from cpg.deduction.rules.statements import Axioms, Statements, collect_axioms
from cpg.deduction.rules.symbols import Symbols, named_constants
from cpg.deduction.rules.terms import FACTOR, Constant, Predicate, as_argument, composed
from cpg.deduction.semirings import Semiring, Weight, semiring_named
from cpg.errors import DeductionError
from cpg.files import StrPath, read_text

_SHIPPED = Path(__file__).with_name("programs")
_EXAMPLE = "\n% Example"  # In a shipped file, what follows is sample data.

# Other languages have these built in. Here they would be predicates with no facts, and so zero.
_FUNCTIONS = {"abs", "exp", "log", "max", "min", "mod", "not", "pow", "range", "sqrt"}


def shipped_programs() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.dyna"))


class Program:
    """Rules and facts, read from text. `source` names the text in error messages."""

    def __init__(self, text: str, source: str = "The program") -> None:
        from cpg.deduction.rules.reader import read_program  # Lark is slow to import.

        self._source = source
        self._added: Axioms = {}
        self._cells = Cells()
        with collector_paused():
            self._parsed = read_program(text, source)
            self._written = Statements(self._parsed, self._symbols(), source)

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

    def add(self, name: str, facts: Mapping[Any, object] | Iterable[object]) -> "Program":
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
                self._added.setdefault((name, len(args)), {})[args] = _weight(weight)
        return self

    def add_tsv(self, path: StrPath, name: str | None = None) -> "Program":
        """Add the facts in a file. Without `name`, each row starts with its predicate."""
        with collector_paused():
            facts = read_facts(path, name, self._used(), self._cells)
            for predicate, table in collect_axioms(facts, str(path)).items():
                self._added.setdefault(predicate, {}).update(table)
        return self

    def undefined(self) -> list[str]:
        """The predicates that rules need but nothing defines: most often, typing mistakes."""
        return sorted(f"{name}/{arity}" for name, arity in self._used() - self._defined())

    def lookalikes(self) -> list[str]:
        """The cells that are text, such as 1.0, while their value is a number elsewhere."""
        cells = self._cells.numerals
        if not cells:
            return []
        numbers = {*self._cells.values(), *self._resolved().symbols.values()}
        return sorted(cell for cell in cells if float(cell) in numbers)

    def solve(self, semiring: Semiring[Any] | str | None = None) -> Solution:
        """Ground the program. A semiring given here replaces the one that the operators choose."""
        for name, arity in sorted(self._used() - self._defined()):
            if name in _FUNCTIONS and arity:
                raise DeductionError(
                    f"{self._source} uses {name}(...), which is not built in, and which no fact "
                    "or rule defines."
                )
        with collector_paused():
            written = self._resolved()
            axioms = dict(written.axioms)
            for predicate, table in self._added.items():
                axioms[predicate] = axioms[predicate] | table if predicate in axioms else table
            if semiring is None:
                semiring = written.semiring(axioms)
            elif isinstance(semiring, str):
                semiring = semiring_named(semiring)
            if semiring.keep and written.operator in ("max=", "+="):
                raise DeductionError(
                    f"The {semiring.name} semiring adds costs, but this program uses "
                    f"{written.operator}. Ask for its best proofs, with --top."
                )
            grounding = Grounding(written.rules, axioms, written.addends, self._source)
        heads = written.heads or self._defined()
        return Solution(grounding, semiring, self._used(), heads, written.symbols)

    def _symbols(self) -> Symbols:
        return Symbols(named_constants(self._parsed, self._added), self._cells.numerals)

    def _resolved(self) -> Statements:
        """The statements, resolved again if added facts have changed what a symbol means."""
        symbols, earlier = self._symbols(), self._written.symbols
        if (symbols.named, symbols.numerals) != (earlier.named, earlier.numerals):
            self._written = Statements(self._parsed, symbols, self._source)
        return self._written

    def _defined(self) -> set[Predicate]:
        return self._written.heads.union(self._written.axioms, self._added)

    def _used(self) -> set[Predicate]:
        needed = {pattern.predicate for rule in self._written.rules for pattern in rule.body}
        return (needed - {FACTOR}) | self._defined()


def _number(value: object) -> Number:
    """A Python or NumPy number, with the digits that Python prints for it."""
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, float | Decimal | Real) and math.isfinite(value):
        return Decimal(repr(float(value)))
    raise DeductionError(f"A fact holds strings and finite numbers, not {value!r}.")


def _constant(value: object) -> Constant:
    if type(value) is int:  # This case is only for speed.
        return value
    return composed(str(value)) if isinstance(value, str) else as_argument(_number(value))


def _weight(value: object) -> Weight:
    match value:
        case int():
            return value
        case (cost, str(words)):
            return _number(cost), words
        case float() | Decimal() | Real():
            return _number(value)
    raise DeductionError(f"A weight is a number, or a cost with a string, not {value!r}.")
