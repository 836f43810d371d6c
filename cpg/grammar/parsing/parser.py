"""Recognise a sentence, count its parses, and find the best ones."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple, NoReturn

from cpg import limits
from cpg.deduction.hypergraph import Diverges, Hypergraph, collector_paused
from cpg.deduction.ranking import Ranking
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.chart import TOKEN, Chart, Forest, Label
from cpg.grammar.parsing.dots import Dots, Kind
from cpg.grammar.parsing.evaluator import Evaluator, Functions
from cpg.grammar.parsing.failure import explain_failure
from cpg.grammar.parsing.lattice import Place, Token
from cpg.grammar.parsing.lexer import Lexer, Split, check_length
from cpg.grammar.parsing.shortcut import Shortcut
from cpg.grammar.parsing.ties import FEW_TIES, count_derivations, representatives
from cpg.grammar.parsing.vocabulary import Vocabulary

# A rule, (rule,), or a rule under another: (parent rule, position in its body, rule).
Feature = tuple[int, ...]
Weights = Mapping[Feature, float]
PRIORITY_WEIGHT = 3.0  # One step of priority outweighs what a single example says.

_Shape = tuple[Kind, ...]  # The kinds of a sentence's words. Sentences of one shape parse alike.
_Source = _Shape | str  # A forest is built from a shape, or else from all the splits of a sentence.


class Parse(NamedTuple):
    words: list[str]
    derivation: Derivation
    parses: float  # How many the sentence has: an exact int, or infinity.


class _Solved(NamedTuple):
    forest: Forest
    ranking: Ranking
    best: list[Label]
    parses: float


class Parser:
    """The best parse has the highest sum of priorities and weights. Ties always go the same way."""

    def __init__(self, grammar: Grammar, weights: Weights | None = None) -> None:
        self.grammar = grammar
        self.weights = dict(weights or {})
        self._dots = Dots(grammar)
        self.lexer = Lexer(Vocabulary(grammar, self._dots))
        self._chart = Chart(self._dots, by_rule=any(len(feature) > 1 for feature in self.weights))
        self._shortcut = Shortcut(self._dots)
        self._cost = cache(self._edge_cost)
        self._parse_short_shape = lru_cache(limits.CACHE_ENTRIES)(self._parse_shape)
        self._ties: dict[_Shape, list[Derivation]] = {}
        # A caller often asks about one sentence twice: for its best parse, and then for others.
        self._last: tuple[_Source, _Solved] | None = None

    def __reduce__(self) -> tuple[type["Parser"], tuple[Grammar, Weights]]:
        return Parser, (self.grammar, self.weights)  # Workers get no caches.

    def parse(self, sentence: str) -> Parse:
        """The best parse. Raises ParseError, with the reason, if there is none."""
        return self._read(sentence)[0]

    def recognise(self, sentence: str) -> bool:
        return self.try_parse(sentence) is not None

    def try_parse(self, sentence: str) -> Parse | None:
        """The best parse, or None. This saves the work of finding the reason for a failure."""
        found = self._find(sentence, self.lexer.split(sentence))
        return found[0] if found else None

    def evaluator(self, functions: Functions) -> Callable[[str], str | Parse]:
        """Like `parse`, but it gives the sentence's value wherever parsing alone finds that."""
        evaluate, split_words = Evaluator(self._dots, functions).evaluate, self.lexer.split

        def value_or_parse(sentence: str) -> str | Parse:
            split = split_words(sentence)
            if split and (value := evaluate(*split)) is not None:
                return value
            return (self._find(sentence, split) or self._fail(sentence))[0]

        return value_or_parse

    def parses(self, sentence: str, most: int) -> list[Derivation]:
        """The best derivations of the words that `parse` gives, best first."""
        best, source = self._read(sentence)
        if best.parses == 1:
            return [best.derivation]
        forest, ranking, labels, _ = self._solved(source)
        if isinstance(source, str):
            ranking = self._rank(forest.only_split(labels), forest.goal)
        ranked = ranking.derivations(forest.goal, most)
        others = [self._chart.derivation(labels) for _, labels in ranked]
        return list(dict.fromkeys([best.derivation, *others]))[:most]

    def tied_parses(self, sentence: str) -> Iterator[Parse]:
        """Yield the best parse, and then others with the same score, each with its own words.

        These are all of them if they are few. Otherwise they are enough that each way to build
        each phrase is used by one. Raises LimitError on the way if even those are too many.
        """
        best, source = self._read(sentence)
        yield best
        if best.parses == 1:
            return
        if isinstance(source, tuple) and source in self._ties:
            yield from (Parse(best.words, each, best.parses) for each in self._ties[source])
            return
        forest, ranking, _, _ = self._solved(source)
        derivations = []
        for labels in representatives(ranking, forest.goal):
            words = forest.words(labels) if isinstance(source, str) else best.words
            other = Parse(words, self._chart.derivation(labels), best.parses)
            if other != best:
                derivations.append(other.derivation)
                yield other
        if isinstance(source, tuple) and len(source) <= limits.CACHED_WORDS:
            if len(self._ties) * FEW_TIES > limits.CACHE_ENTRIES:
                self._ties.clear()
            if len(derivations) <= FEW_TIES:
                self._ties[source] = derivations

    def _read(self, sentence: str) -> tuple[Parse, _Source]:
        return self._find(sentence, self.lexer.split(sentence)) or self._fail(sentence)

    def _fail(self, sentence: str) -> NoReturn:
        lattices = [each for each in self.lexer.lattices(sentence) if each.lenient]
        stops = [(each, self._chart.stop(each.start, each.tokens)) for each in lattices]
        lattice, stop = max(stops, key=lambda pair: pair[0].spelling.offset(pair[1].position))
        raise explain_failure(self.grammar, self.lexer.vocabulary, lattice, stop)

    def _find(self, sentence: str, split: Split | None) -> tuple[Parse, _Source] | None:
        """The best parse, with the source of its forest."""
        if split:
            words, shape = split
            is_short = len(shape) <= limits.CACHED_WORDS
            if found := self._parse_short_shape(shape) if is_short else self._parse_shape(shape):
                return Parse(words, *found), shape
        if solved := self._solve(sentence):
            forest, _, labels, count = solved
            words = forest.words(labels)
            check_length(len(words))
            return Parse(words, self._chart.derivation(labels), count), sentence
        return None

    def _parse_shape(self, shape: _Shape) -> tuple[Derivation, float] | None:
        """The best derivation, and the number of parses."""
        if derivation := self._shortcut.only_parse(shape):
            return derivation, 1
        if solved := self._solve(shape):
            return self._chart.derivation(solved.best), solved.parses
        return None

    def _solved(self, source: _Source) -> _Solved:
        solved = self._solve(source)
        assert solved
        return solved

    def _solve(self, source: _Source) -> _Solved | None:
        if self._last and self._last[0] == source:
            return self._last[1]
        with collector_paused():
            if not (forest := self._forest(source)):
                return None
            graph, goal, _ = forest
            ranking = self._rank(graph, goal)
            count = count_derivations(graph, goal, ranking.steps)
            self._last = source, _Solved(forest, ranking, ranking.labels(goal, 0), count)
        return self._last[1]

    def _forest(self, source: _Source) -> Forest | None:
        """The forest of one shape, or of the cheapest splits of a sentence that parse."""
        if isinstance(source, tuple):
            return self._chart.forest(Place(0), _chain((*source, self._dots.end)))
        lattices = self.lexer.lattices(source)
        forests = (self._chart.forest(each.start, each.tokens) for each in lattices)
        return next((each.cheapest_splits() for each in forests if each), None)

    def _rank(self, graph: Hypergraph, goal: int) -> Ranking:
        try:
            return Ranking(graph, self._cost, goal)
        except Diverges:  # Going round a cycle of rules gains priority, so take the fewest steps.
            return Ranking(graph, lambda _: 1, goal)

    def _edge_cost(self, label: Label) -> float:
        dot, over = label
        score = 0.0
        if dot == TOKEN:
            return score
        if over is not None and over < 0:
            score += PRIORITY_WEIGHT * self.grammar.terminals[~over].priority
        elif over is not None:
            parent = self._dots.rule[dot]
            score += self.weights.get((parent, dot - self._dots.first_dot[parent], over), 0)
        if (rule := self._chart.completed(dot)) is not None:
            score += PRIORITY_WEIGHT * self.grammar.rules[rule].priority
            score += self.weights.get((rule,), 0)
        return -score


def _chain(kinds: _Shape) -> Callable[[Place], list[Token]]:
    """The lattice of a single split."""

    def tokens(place: Place) -> list[Token]:
        return [Token("", kinds[place.position], 0, place.position, Place(place.position + 1))]

    return tokens
