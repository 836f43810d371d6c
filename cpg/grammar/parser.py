"""Recognise a sentence, count its parses, and find the best ones."""

import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from cpg import limits
from cpg.deduction.semirings import COUNTING
from cpg.deduction.solver import Diverges, best, k_best, solve
from cpg.errors import ParseError
from cpg.grammar.chart import Chart, Forest, Label
from cpg.grammar.dots import Dots
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.lexer import Kind, Lexer
from cpg.grammar.shortcut import Shortcut

# A rule, (rule,), or a rule under another: (parent rule, position in its body, rule).
Feature = tuple[int, ...]
Weights = Mapping[Feature, float]
PRIORITY_WEIGHT = 3.0  # One step of priority outweighs what a single example says.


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
        self._shapes: dict[tuple[Kind, ...], tuple[Derivation, float]] = {}

    def __reduce__(self) -> tuple[type["Parser"], tuple[Grammar, Weights]]:
        return Parser, (self.grammar, self.weights)  # Workers get no caches.

    def parse(self, sentence: str) -> Parse:
        words, kinds = self.lexer.split(sentence)
        found = self._shapes.get(kinds) or self._best(kinds) or self._best(self._loose(words))
        if not found:
            raise self._stopped(words)
        return Parse(words, *found)

    def recognise(self, sentence: str) -> bool:
        try:
            return bool(self.parse(sentence))
        except ParseError:
            return False

    def parses(self, sentence: str, most: int) -> list[Derivation]:
        """The best parses, best first."""
        words, derivation, count = self.parse(sentence)
        if count == 1:
            return [derivation]
        forest = self._forest(self.lexer.split(sentence)[1]) or self._forest(self._loose(words))
        assert forest and forest.goal is not None
        ranked = k_best(forest.graph, self._cost, forest.goal, most)
        others = [self._chart.derivation(labels) for _, labels in ranked]
        return list(dict.fromkeys([derivation, *others]))[:most]

    def _loose(self, words: list[str]) -> tuple[Kind, ...]:
        """A second reading, in which a keyword may also be a name."""
        return tuple(self.lexer.kind(word) | self.lexer.matched(word) for word in words)

    def _forest(self, kinds: tuple[Kind, ...]) -> Forest | None:
        forest = self._chart.forest(kinds, by_rule=self._by_rule)
        return None if forest.goal is None else forest

    def _best(self, kinds: tuple[Kind, ...]) -> tuple[Derivation, float] | None:
        found: tuple[Derivation, float]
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

    def _solve(self, forest: Forest) -> tuple[Derivation, float]:
        graph, goal = forest.graph, forest.goal
        assert goal is not None
        count: float
        try:
            count = solve(graph, COUNTING, lambda _: 1, goal)[goal]
        except Diverges:
            count = math.inf
        _, chosen = best(graph, self._cost, goal)
        labels, stack = [], [goal]
        while stack:
            edge = chosen[stack.pop()]
            assert edge
            labels.append(edge[0])
            stack += edge[1]
        return self._chart.derivation(reversed(labels)), count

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

    def _stopped(self, words: list[str]) -> ParseError:
        kinds = self._loose(words)
        at = self._chart.forest(kinds).reached
        expected = self._chart.forest(kinds[:at], open_ended=True).expected
        names = [terminal.name for terminal in self.grammar.terminals] + ["the end"]
        options = [name for index, name in enumerate(names) if expected >> index & 1]
        listed = ", ".join(options[:12]) + (", ..." if options[12:] else "") or "nothing"
        before = " ".join(["..."] * (at > 6) + words[max(0, at - 6) : at])
        place = f"at word {at + 1}, {words[at]!r}" if words[at:] else "at the end"
        after = f", after {before!r}" if at else ""
        return ParseError(f"No parse: stopped {place}{after}. Could come next: {listed}.")
