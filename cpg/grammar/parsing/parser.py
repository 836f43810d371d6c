"""Recognise a sentence, count its parses, and find the best ones."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cpg import limits
from cpg.deduction.semirings import COUNTING
from cpg.deduction.solver import Diverges, k_best, solve
from cpg.errors import ParseError
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.chart import Chart, Forest, Label
from cpg.grammar.parsing.dots import Dots
from cpg.grammar.parsing.lexer import Kind, Lexer
from cpg.grammar.parsing.shortcut import Shortcut
from cpg.grammar.parsing.ties import cheapest_part, representatives

# A rule, (rule,), or a rule under another: (parent rule, position in its body, rule).
Feature = tuple[int, ...]
Weights = Mapping[Feature, float]
PRIORITY_WEIGHT = 3.0  # One step of priority outweighs what a single example says.
MOST_TIES = 64

_Best = tuple[Derivation, float]  # With the number of parses.


class Parse(NamedTuple):
    words: list[str]
    derivation: Derivation
    parses: float  # How many the sentence has: an exact int, or infinity.


class Parser:
    """The best parse has the highest sum of priorities and weights. Ties always go the same way."""

    def __init__(self, grammar: Grammar, weights: Weights | None = None) -> None:
        self.grammar = grammar
        self.weights = dict(weights or {})
        self.lexer = Lexer(grammar)
        self._dots = Dots(grammar)
        self._chart = Chart(self._dots)
        self._shortcut = Shortcut(self._dots)
        self._by_rule = any(len(feature) > 1 for feature in self.weights)
        self._cost = cache(self._edge_cost)
        self._shapes: dict[tuple[Kind, ...], _Best] = {}

    def __reduce__(self) -> tuple[type["Parser"], tuple[Grammar, Weights]]:
        return Parser, (self.grammar, self.weights)  # Workers get no caches.

    def parse(self, sentence: str) -> Parse:
        words, _, found = self._read(sentence)
        return Parse(words, *found)

    def recognise(self, sentence: str) -> bool:
        try:
            return bool(self.parse(sentence))
        except ParseError:
            return False

    def parses(self, sentence: str, most: int) -> list[Derivation]:
        """The best parses, best first."""
        _, kinds, (derivation, count) = self._read(sentence)
        if count == 1:
            return [derivation]
        forest = self._forest(kinds)
        assert forest
        return [derivation for _, derivation in self._ranked(forest, most)]

    def tied_parses(self, sentence: str) -> Iterator[Parse]:
        """Yield the best parse, and then others with the same score.

        These are all of them if they are few. Otherwise they are enough that each way to build
        each phrase is used by one. Raises LimitError on the way if even those are too many.
        """
        words, kinds, (first, count) = self._read(sentence)
        yield Parse(words, first, count)
        if count > 1:
            forest = self._forest(kinds)
            assert forest and forest.goal is not None
            try:
                graph = cheapest_part(forest.graph, self._cost, forest.goal)
            except Diverges:
                graph = cheapest_part(forest.graph, lambda _: 1, forest.goal)
            for derivation in map(self._chart.derivation, representatives(graph, forest.goal)):
                if derivation != first:
                    yield Parse(words, derivation, count)

    def _read(self, sentence: str) -> tuple[list[str], tuple[Kind, ...], _Best]:
        """The first of three readings that parses.

        First the words as they stand, then with keywords as names too, and last split again by
        what may follow each word, so that `1-2` need not be `1` and `-2`.
        """
        words, kinds = self.lexer.split(sentence)
        found = self._best(kinds) or self._best(kinds := self._loose(words))
        if not found:
            with suppress(ParseError):
                resplit = self.lexer.scan(sentence, self._dots.after)
                if found := self._best(kinds := self._loose(resplit)):
                    return resplit, kinds, found
            raise self._stopped(sentence, words)
        return words, kinds, found

    def _loose(self, words: list[str]) -> tuple[Kind, ...]:
        return tuple(map(self.lexer.loose_kind, words))

    def _forest(self, kinds: tuple[Kind, ...]) -> Forest | None:
        forest = self._chart.forest(kinds, by_rule=self._by_rule)
        return None if forest.goal is None else forest

    def _best(self, kinds: tuple[Kind, ...]) -> _Best | None:
        if found := self._shapes.get(kinds):
            return found
        if derivation := self._shortcut.only_parse(kinds):
            found = derivation, 1
        elif forest := self._forest(kinds):
            found = self._solve(forest)
        else:
            return None
        if len(kinds) <= limits.CACHED_WORDS:
            if len(self._shapes) > limits.CACHE_ENTRIES:
                self._shapes.clear()
            self._shapes[kinds] = found
        return found

    def _solve(self, forest: Forest) -> _Best:
        graph, goal = forest.graph, forest.goal
        assert goal is not None
        count: float
        try:
            count = solve(graph, COUNTING, lambda _: 1, goal)[goal]
        except Diverges:
            count = math.inf
        return self._ranked(forest, 1)[0][1], count

    def _ranked(self, forest: Forest, most: int) -> list[tuple[float, Derivation]]:
        assert forest.goal is not None
        try:
            ranked = k_best(forest.graph, self._cost, forest.goal, most)
        except Diverges:  # Going round a cycle of rules gains priority, so take the fewest steps.
            ranked = k_best(forest.graph, lambda _: 1, forest.goal, most)
        return [(cost, self._chart.derivation(labels)) for cost, labels in ranked]

    def _edge_cost(self, label: Label) -> float:
        dot, over = label
        score = 0.0
        if over is not None and over < 0:
            score += PRIORITY_WEIGHT * self.grammar.terminals[~over].priority
        elif over is not None:
            parent = self._dots.rule[dot]
            score += self.weights.get((parent, dot - self._dots.first_dot[parent], over), 0)
        if (rule := self._chart.completed(dot)) is not None:
            score += PRIORITY_WEIGHT * self.grammar.rules[rule].priority
            score += self.weights.get((rule,), 0)
        return -score

    def _stopped(self, sentence: str, words: list[str]) -> ParseError:
        kinds = self._loose(words)
        at = self._chart.forest(kinds).reached
        expected = self._chart.forest(kinds[:at], open_ended=True).expected
        names = [terminal.name for terminal in self.grammar.terminals] + ["the end"]
        options = [name for index, name in enumerate(names) if expected >> index & 1]
        listed = ", ".join(options[:12]) + (", ..." if options[12:] else "") or "nothing"
        before = " ".join(["..."] * (at > 6) + words[max(0, at - 6) : at])
        place = f"at word {at + 1}, {words[at]!r}" if words[at:] else "at the end"
        after = f", after {before!r}" if at else ""
        position = 0
        for word in words[:at]:
            position = sentence.find(word, position) + len(word)
        position = len(sentence) - len(sentence[position:].lstrip())
        message = f"No parse: stopped {place}{after}. Could come next: {listed}."
        return ParseError(message, position, tuple(options))
