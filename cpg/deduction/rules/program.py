"""A weighted logic program: its text, and the facts that are added to it."""

import decimal
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import repeat
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpg.deduction.arithmetic import SUMS, Number
from cpg.deduction.hypergraph import collector_paused
from cpg.deduction.rules.facts.batches import Batch, make_batch, merge
from cpg.deduction.rules.facts.weights import coded_weights
from cpg.deduction.rules.grounding.grounder import Grounding
from cpg.deduction.rules.language.strata import Stratifier, Stratum
from cpg.deduction.rules.language.terms import (
    Constant,
    Pattern,
    Predicate,
    as_argument,
    normalized,
    show_predicate,
)
from cpg.deduction.rules.solution import Solution
from cpg.deduction.rules.source import Resolved, Source
from cpg.deduction.rules.valuation import Valuation
from cpg.deduction.semirings import BOOLEAN, Semiring, Weight, semiring_named
from cpg.errors import DeductionError
from cpg.files import StrPath, read_text

if TYPE_CHECKING:
    from cpg.deduction.rules.facts.files import FactFile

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
        with collector_paused():
            self._source = Source(text, source)
        self._defined = set(self._source.defined)
        self._added: list[list[Batch]] = []  # Those of each file or call.
        self._files: list[FactFile] = []
        self._resolution: Resolved | None = None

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
                if (name, arity) not in self._source.mentioned:
                    raise DeductionError(f"The program does not use {name}/{arity}.")
                names, places = [name] * len(group), range(1, len(group) + 1)
                try:
                    given = coded_weights(weights[arity]).map(_weight)
                    batch = make_batch(names, ":=", group, given, "The facts", places)
                except TypeError as problem:
                    raise DeductionError(f"A fact holds strings and numbers: {problem}.") from None
                batches.append(batch._replace(args=batch.args.map(_constant)))
        return self._add(batches)

    def add_tsv(
        self, path: StrPath, name: str | None = None, header: bool | None = None
    ) -> "Program":
        """Add the facts in a file. Without `name`, each row starts with its predicate.

        By default, the first row is left out if it looks like a header.
        """
        from cpg.deduction.rules.facts.files import FactFile  # It loads Arrow.

        with collector_paused():
            self._files.append(FactFile(path, name, self._source.mentioned, header))
        return self._add(self._files[-1].batches)

    def undefined(self) -> list[str]:
        """The predicates that rules need but nothing defines: most often, typing mistakes."""
        return sorted(map(show_predicate, self._resolved().needed - self._defined))

    def lookalikes(self) -> list[str]:
        """The cells that are text, such as 1.0, while their value is a number elsewhere."""
        cells = self._numerals()
        if not cells:
            return []
        numbers = self._resolved().resolver.symbols.numbers.union(
            *(batch.args.values for file in self._files for batch in file.batches)
        )
        return sorted(cell for cell in cells if float(cell) in numbers)

    def headers(self) -> list[str]:
        """The first rows of files that were left out because they look like headers."""
        return [file.guessed_header for file in self._files if file.guessed_header]

    def solve(self, semiring: Semiring[Any] | str | None = None) -> Solution:
        """Ground the program. A semiring given here replaces those that the operators choose."""
        override = semiring_named(semiring) if isinstance(semiring, str) else semiring
        program, source = self._resolved(), self._source.name
        for name, arity in sorted(program.needed - self._defined):
            if name in _FUNCTIONS and arity:
                raise DeductionError(
                    f"{source} uses {name}(...), which is not built in, and which no fact or rule "
                    "defines."
                )
        predicates = sorted(self._defined | program.needed)
        with collector_paused(), decimal.localcontext(SUMS):
            layers = [program.facts, *self._added]
            facts = merge(layers)
            least = {predicate: given.least for predicate, given in facts.items()}
            has_strings = any(batch.weights.has_strings() for layer in layers for batch in layer)
            stratifier = Stratifier(
                program.rules, _operators(program.facts), least, has_strings, override, source
            )
            strata = list(stratifier.strata())
            grounding = Grounding(predicates, facts, source, stratifier.has_strings)
            valuation = _ground(grounding, strata, override)
            semirings = stratifier.semirings(strata, predicates)
        queries = program.queries
        if not queries and ("goal", 0) in semirings:
            queries = [Pattern("goal")]
        defined = [] if queries else sorted(grounding.strata or self._defined)
        return Solution(valuation, semirings, program.resolver, queries, defined)

    def _add(self, batches: list[Batch]) -> "Program":
        self._added.append(batches)
        self._defined.update(*(batch.predicates() for batch in batches))
        self._resolution = None
        return self

    def _numerals(self) -> set[str]:
        return {cell for file in self._files for cell in file.numerals}

    def _resolved(self) -> Resolved:
        if not self._resolution:
            added = {
                name: weight
                for batches in self._added
                for batch in batches
                for name, _, weight in batch.bare_facts()
            }
            with collector_paused(), decimal.localcontext(SUMS):
                self._resolution = self._source.resolve(set(self._defined), added, self._numerals())
        return self._resolution


def _operators(facts: list[Batch]) -> list[tuple[Predicate, str, int]]:
    """The predicate, operator and first line of the facts that have a rule's operator."""
    return [
        (predicate, batch.operator, line)
        for batch in facts
        if batch.operator != ":="
        for predicate, line in batch.predicates().items()
    ]


def _ground(
    grounding: Grounding, strata: list[Stratum], override: Semiring[Any] | None
) -> Valuation:
    """The values that rules compare or compute with are those that the operators give."""
    own = Valuation(grounding)
    for stratum in strata:
        for item in (item for clause in stratum.clauses for item in clause.valued):
            table = grounding.tables[item.predicate]
            if not table.values:
                table.values = own.weights(item.predicate, list(range(table.size)))
        grounding.derive(stratum, keep_uses=(override or stratum.semiring) is not BOOLEAN)
    return Valuation(grounding, override) if override else own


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
