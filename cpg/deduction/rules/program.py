"""A weighted logic program: its text, and the facts that are added to it."""

import decimal
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import repeat
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from cpg.deduction.arithmetic import SUMS, Number
from cpg.deduction.hypergraph import collector_paused
from cpg.deduction.rules.facts.columns import Batch, Facts, make_batch, merge
from cpg.deduction.rules.facts.files import FactFile
from cpg.deduction.rules.facts.plain import read_plain_facts
from cpg.deduction.rules.grounding.grounder import Grounding
from cpg.deduction.rules.language.reader import Text
from cpg.deduction.rules.language.rules import Resolver, Rule
from cpg.deduction.rules.language.strata import Stratifier
from cpg.deduction.rules.language.symbols import Symbols
from cpg.deduction.rules.language.terms import (
    Constant,
    Pattern,
    Predicate,
    as_argument,
    at_line,
    normalized,
    parts,
    show_predicate,
)
from cpg.deduction.rules.network import Evaluator
from cpg.deduction.rules.solution import Solution
from cpg.deduction.semirings import BOOLEAN, Semiring, Weight, semiring_named
from cpg.errors import DeductionError
from cpg.files import StrPath, read_text

_SHIPPED = Path(__file__).with_name("programs")
_EXAMPLE = "\n% Example"  # In a shipped file, what follows is sample data.

# Other languages have these built in. Here they would be predicates with no facts, and so zero.
_FUNCTIONS = {"abs", "exp", "log", "max", "min", "mod", "pow", "range", "sqrt"}
_FUNCTIONS |= {"between", "ceil", "findall", "floor", "member", "round", "succ"}


def shipped_programs() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.dyna"))


class Program:
    """Rules and facts, read from text. `source` names the text in error messages."""

    def __init__(self, text: str, source: str = "The program") -> None:
        self._source = source
        with collector_paused():
            written = Text(text, source)
            self._plain = list(read_plain_facts(written.plain_facts, source))
        self._statements, self._queries = written.statements, written.queries
        self._added: list[list[Batch]] = []  # Those of each file or call.
        self._files: list[FactFile] = []
        self._defined = {statement.head.predicate for statement in self._statements}
        self._defined.update(batch.predicate for batch in self._plain)
        self._mentioned = self._defined | {
            part.predicate
            for statement in self._statements
            for part in parts(*statement.head.args, *statement.body, *statement.conditions)
            if isinstance(part, Pattern)
        }
        self._resolution: _Resolution | None = None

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
        pairs = facts.items() if isinstance(facts, Mapping) else zip(facts, repeat(True))
        rows: dict[int, list[Any]] = defaultdict(list)
        weights: dict[int, list[object]] = defaultdict(list)
        batches = []
        with collector_paused():
            for row, weight in pairs:
                args = row if isinstance(row, tuple | list) else (row,)
                rows[len(args)].append(args)
                weights[len(args)].append(tuple(weight) if isinstance(weight, list) else weight)
            for arity, group in rows.items():
                if (name, arity) not in self._mentioned:
                    raise DeductionError(f"The program does not use {name}/{arity}.")
                places = range(1, len(group) + 1)
                try:
                    batch = make_batch(name, ":=", group, weights[arity], "The facts", places)
                except TypeError as problem:
                    raise DeductionError(f"A fact holds strings and numbers: {problem}.") from None
                args, given = batch.args.map(_constant), batch.weights.map(_weight)
                batches.append(batch._replace(args=args, weights=given))
        return self._add(batches)

    def add_tsv(
        self, path: StrPath, name: str | None = None, header: bool | None = None
    ) -> "Program":
        """Add the facts in a file. Without `name`, each row starts with its predicate.

        By default, the first row is left out if it looks like a header.
        """
        with collector_paused():
            self._files.append(FactFile(path, name, self._mentioned, header))
        return self._add(self._files[-1].batches)

    def undefined(self) -> list[str]:
        """The predicates that rules need but nothing defines: most often, typing mistakes."""
        return sorted(map(show_predicate, self._resolved().needed - self._defined))

    def lookalikes(self) -> list[str]:
        """The cells that are text, such as 1.0, while their value is a number elsewhere."""
        cells = self._numerals()
        if not cells:
            return []
        numbers = self._resolved().symbols.numbers.union(
            *(batch.args.values for file in self._files for batch in file.batches)
        )
        return sorted(cell for cell in cells if float(cell) in numbers)

    def headers(self) -> list[str]:
        """The first rows of files that were left out because they look like headers."""
        return [file.guessed_header for file in self._files if file.guessed_header]

    def solve(self, semiring: Semiring[Any] | str | None = None) -> Solution:
        """Ground the program. A semiring given here replaces those that the operators choose."""
        override = semiring_named(semiring) if isinstance(semiring, str) else semiring
        with collector_paused(), decimal.localcontext(SUMS):
            program = self._resolved()
            for name, arity in sorted(program.needed - self._defined):
                if name in _FUNCTIONS and arity:
                    raise DeductionError(
                        f"{self._source} uses {name}(...), which is not built in, and which no "
                        "fact or rule defines."
                    )
            facts = self._merged(program.batches)
            predicates = sorted(self._defined | program.needed)
            stratifier = Stratifier(
                program.rules,
                [
                    (b.predicate, b.operator, b.lines[0])
                    for b in program.batches
                    if b.operator != ":="
                ],
                {predicate: given.weights.values for predicate, given in facts.items()},
                override,
                self._source,
            )
            strata = list(stratifier.strata())
            grounding = Grounding(predicates, facts, self._source, stratifier.has_strings)
            own = Evaluator(grounding)
            for stratum in strata:
                for item in (item for clause in stratum.clauses for item in clause.valued):
                    table = grounding.tables[item.predicate]
                    table.values = table.values or own.weights(item.predicate, range(table.size))
                grounding.derive(stratum, keep_uses=(override or stratum.semiring) is not BOOLEAN)
        semirings = stratifier.semirings(strata, predicates)
        defaults: list[Pattern | Predicate] = [*program.queries]
        if not defaults and ("goal", 0) in semirings:
            defaults = [Pattern("goal")]
        defaults = defaults or [*sorted(grounding.strata or self._defined)]
        evaluator = Evaluator(grounding, override) if override else own
        return Solution(evaluator, semirings, program.resolver, defaults)

    def _add(self, batches: list[Batch]) -> "Program":
        self._added.append(batches)
        self._defined.update(batch.predicate for batch in batches)
        self._resolution = None
        return self

    def _numerals(self) -> set[str]:
        return {cell for file in self._files for cell in file.numerals}

    def _merged(self, written: list[Batch]) -> dict[Predicate, Facts]:
        layers: dict[Predicate, dict[int, list[Batch]]] = defaultdict(lambda: defaultdict(list))
        for layer, batches in enumerate([written, *self._added]):
            for batch in batches:
                layers[batch.predicate][layer].append(batch)
        return {predicate: merge(list(its.values())) for predicate, its in layers.items()}

    def _resolved(self) -> "_Resolution":
        if not self._resolution:
            added = {
                batch.name: batch.weights.array()[-1]
                for batches in self._added
                for batch in batches
                if batch.predicate[1] == 0
            }
            with collector_paused(), decimal.localcontext(SUMS):
                symbols = Symbols(self._statements, added, self._numerals())
                self._resolution = _Resolution(self, symbols)
        return self._resolution


class _Resolution:
    """The text of a program as rules and facts. Added facts can change what its names mean."""

    def __init__(self, program: Program, symbols: Symbols) -> None:
        source = program._source
        self.symbols, self.resolver = symbols, Resolver(symbols, set(program._defined))
        self.rules: list[Rule] = []
        facts: dict[tuple[Predicate, str], list[Rule]] = defaultdict(list)
        for statement in program._statements:
            head = statement.head
            if not head.args and isinstance(symbols.named.get(head.name), str):
                continue  # It names a piece of text, which is no item.
            with at_line(source, statement.line):
                rule = self.resolver.rule(statement)
            (facts[head.predicate, rule.operator] if rule.is_fact else self.rules).append(rule)
        self.batches = [
            batch._replace(args=batch.args.convert(symbols.constant, source, batch.lines))
            for batch in program._plain
        ]
        for ((name, _), operator), group in facts.items():
            rows, weights = [fact.head.args for fact in group], [fact.body[0] for fact in group]
            lines = [fact.line for fact in group]
            self.batches.append(make_batch(name, operator, rows, weights, source, lines))
        self.needed = {predicate for rule in self.rules for predicate in rule.needs}
        self.queries: list[Pattern] = []
        for query, line in program._queries:
            with at_line(source, line):
                self.queries.append(self.resolver.query(query))
            self.needed.add(query.predicate)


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
    return normalized(str(value)) if isinstance(value, str) else as_argument(_number(value))


def _weight(value: object) -> Weight:
    match value:
        case int():
            return value
        case (cost, str(words)):
            return _number(cost), words
        case float() | Decimal() | Real():
            return _number(value)
    raise DeductionError(f"A weight is a number, or a cost with a string, not {value!r}.")
