"""Examples, parsed once for the learners."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from cpg.errors import CPGError, LearningError
from cpg.example import Example, clipped
from cpg.grammar.grammar import Node
from cpg.grammar.parsing.parser import Parser
from cpg.model.model import Model

MOST_PARSES = 500
FEW_PARSES = 16  # An example with more is slow to search, and prunes little.


class Case:
    def __init__(self, example: Example, parser: Parser, is_resumed: bool = False) -> None:
        self.example, self.label = example, example.output
        self.words, self.derivation, self.parses = parser.parse(example.input)
        self._parser, self._is_resumed = parser, is_resumed

    @cached_property
    def derivations(self) -> list[tuple[int, ...]]:
        return self._parser.parses(self.example.input, MOST_PARSES)

    @cached_property
    def trees(self) -> list[list[Node]]:
        return [self._parser.grammar.nodes(each, self.words) for each in self.derivations]

    @cached_property
    def nodes(self) -> list[Node]:
        return self._parser.grammar.nodes(self.derivation, self.words)

    def translation(self, model: Model) -> str:
        # The model's weights choose the parse, and its grammar may have been split for them.
        if self.parses > 1 or model.grammar is not self._parser.grammar:
            return model.decide(self.example.input)
        return model.translate_parse(self.derivation, self.words)

    def matches(self, output: str) -> bool:
        return output == self.example.output or output.split() == self.example.output.split()

    def is_translated_by(self, model: Model) -> bool:
        try:
            return self.matches(self.translation(model))
        except CPGError:
            return False

    def __str__(self) -> str:
        return quote(self.example, "from the resumed model" if self._is_resumed else "")


def quote(example: Example, place: str = "") -> str:
    place = place or f"line {example.line}"
    return f"{place}: {clipped(example.input)} -> {clipped(example.output)}"


def parse_cases(
    examples: Iterable[Example], parser: Parser, allow_errors: int = 0
) -> tuple[list[Case], list[Example]]:
    """The distinct examples that parse, simplest first, and those that do not parse."""
    cases: dict[tuple[str, str], Case] = {}
    unparsed = []
    for example in examples:
        if example[:2] not in cases:
            try:
                cases[example[:2]] = Case(example, parser)
            except CPGError as error:
                unparsed.append(example)
                if len(unparsed) > allow_errors:
                    message = f"Cannot learn from {quote(example)}\n{error}"
                    raise LearningError(message, (example.line,)) from None
    return simplest_first(cases.values()), unparsed


def simplest_first(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: (case.parses, len(case.words)))


def contradictions(cases: list[Case]) -> Iterator[list[Case]]:
    """Pairs that give one input two outputs."""
    first: dict[str, Case] = {}
    for case in cases:
        other = first.setdefault(" ".join(case.words), case)
        if not other.matches(case.example.output):
            yield [other, case]
