"""Several attempts to find rules for one sample of rows, each judged by its description length."""

import math
from collections.abc import Callable
from typing import NamedTuple

from cpg.errors import NoGrammarError
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.drafts.classes import senses_of
from cpg.learn.induce.rows import Row, shortest_first
from cpg.learn.induce.synchronous.corpus import Corpus
from cpg.learn.induce.synchronous.inventory import Inventory
from cpg.learn.induce.trees.chart import Matcher
from cpg.learn.induce.trees.length import COST_OF_AMBIGUITY, length_of
from cpg.learn.induce.trees.outliers import drop_doubtful, drop_outliers, drop_singletons
from cpg.learn.induce.trees.parses import Sentences
from cpg.learn.induce.trees.reshape import inline, split_operators
from cpg.learn.induce.trees.rules import Analysis, Rule
from cpg.learn.induce.trees.types import generalise

SHORT_ROWS = 150  # A sample has this many of the shortest rows. One with more rows is large.
_ATTEMPTS = 4
_COST_A_TOKEN = 3.0  # Of a row that has to be spelt out.
_COST_A_TYPE = 40.0
_RIVAL_MARGIN = 40.0  # A grammar that costs no more than this above the best is about as simple.
# Operators group as is likeliest, or else to the left where they can.
_USUALLY_LEFT, _ALWAYS_LEFT = 0.8, 1e-12
_HOPELESS, _NEARLY_ALL = 0.2, 0.9  # Shares of the rows that an attempt explains.
_MANY_RULES = 60


class Result(NamedTuple):
    cost: float
    analyses: list[Analysis]


class Attempts:
    def __init__(
        self, corpus: Corpus, rows: list[Row], seed: int, clock: Clock, say: Callable[[str], None]
    ) -> None:
        self._corpus, self._rows = corpus, shortest_first(list(dict.fromkeys(rows)))
        self._seed, self._clock, self._say = seed, clock, say
        self._results: list[Result] = []
        self._costs: dict[frozenset[Rule], float] = {}  # Of the rules that each attempt found.

    def run(self, known: list[Result], to_beat: float = math.inf) -> list[Result]:
        """Return the best result, and then those that are about as simple.

        It starts from the known results, and gives up as soon as it is behind `to_beat`.
        """
        corpus, rows = self._corpus, self._rows
        self._results = [self._judged(corpus.extend(each.analyses, rows)) for each in known]
        is_large = len(rows) > SHORT_ROWS
        for number in range(1 if known and is_large else _ATTEMPTS):
            start = known[0].analyses if known and number == 0 else []
            if self._attempt(number, start):
                break
            if self._best.cost > to_beat:
                return [self._best]
            share = corpus.share(self._best.analyses, rows)
            # Many rows leave less to luck, and each attempt takes longer.
            if is_large and (share < _HOPELESS or (number > 0 and share >= _NEARLY_ALL)):
                break
        # A doubtful rule may have been found before the others, which would now explain its rows.
        best = None
        while best is not self._best:
            best, number = self._best, number + 1
            common = drop_doubtful(best.analyses)
            if 0 < len(common) < len(best.analyses):
                self._attempt(number, common)
        near = [each for each in self._results if each.cost <= self._best.cost + _RIVAL_MARGIN]
        return sorted(near, key=lambda each: each.cost)

    @property
    def _best(self) -> Result:
        return min(self._results, key=lambda each: each.cost)

    def _attempt(self, number: int, start: list[Analysis]) -> bool:
        """Add the results of one search. Return whether it only found the best rules again."""
        corpus, rows, results = self._corpus, self._rows, self._results
        self._say(f"Looking for rules in {len(rows):,} rows, attempt {number + 1}")
        seed = self._seed * _ATTEMPTS + number
        found = corpus.find_rules(rows, seed, start)
        if not results and len(found) > max(_MANY_RULES, len(rows) / 5):
            raise NoGrammarError(
                f"No grammar was found: {len(rows):,} rows took {len(found):,} rules, so their "
                "wording is too free, or they are too few."
            )
        analyses = corpus.trees(rows, found.matcher(), seed, _USUALLY_LEFT)
        rules = Inventory.of(inline(drop_singletons(analyses)))
        rules.factor(operators_only=True)
        key = frozenset(rules)
        if key in self._costs:
            return self._costs[key] == self._best.cost
        matcher = Matcher(rules, rules.phrase_slots() | found.phrase_slots())
        options = [corpus.trees(rows, matcher, seed, w) for w in (_USUALLY_LEFT, _ALWAYS_LEFT)]
        if _unclear_words(analyses) and len(finer := rules.specialised()) > len(rules):
            options.append(corpus.trees(rows, finer.matcher(), seed, 1))
        distinct = {tuple(each.tree for each in option): option for option in options}
        for option in distinct.values():
            results.append(self._judged(option, self._best.cost if results else math.inf))
        self._costs[key] = min(each.cost for each in results[-len(distinct) :])
        return False

    def _judged(self, analyses: list[Analysis], to_beat: float = math.inf) -> Result:
        clock = self._clock
        analyses = drop_outliers(split_operators(drop_singletons(analyses), clock), clock)
        explained = {analysis.row for analysis in analyses}
        left_out = sum(len(r.words) + len(r.tokens) for r in self._rows if r not in explained)
        unclear = Sentences(analyses).ambiguous + _unclear_words(analyses)
        cost = length_of(analyses) + _COST_A_TOKEN * left_out + COST_OF_AMBIGUITY * unclear
        if cost > to_beat + _RIVAL_MARGIN:  # Types take long to find, and only add to the cost.
            return Result(math.inf, analyses)
        types = {frozenset(fillers) for fillers in generalise(analyses, clock).values()}
        return Result(cost + _COST_A_TYPE * len(types), analyses)


def _unclear_words(analyses: list[Analysis]) -> int:
    """How many words write different things in one slot."""
    in_slots = [own for (slot, _), own in senses_of(analyses).items() if slot]
    return sum(len(own) - len({word for word, _ in own}) for own in in_slots)
