"""From rows to a draft of their grammar. Several attempts are made, and the simplest is kept."""

import random
from collections.abc import Callable

from cpg.errors import NoGrammarError
from cpg.learn.induce import dependencies, reshape
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.links import link
from cpg.learn.induce.rows import MOST_WORDS, Analysis, Row, shortest_first
from cpg.learn.induce.synchronous.corpus import Corpus
from cpg.learn.induce.synchronous.forests import Codes
from cpg.learn.induce.types import as_seen
from cpg.programs.substitution.program import Layout

_ATTEMPTS = 4
_SHORT_ROWS, _OTHER_ROWS = 200, 600  # The rules are looked for in a sample of these sizes.
_COST_A_TOKEN = 3.0  # Of a row that has to be spelt out.
_COST_OF_AMBIGUITY = 50.0
_LEAST_SHARE = 0.5


class Search:
    """Finds the trees of some rows. A second call starts from the rules of the first."""

    def __init__(
        self, rows: list[Row], seed: int, clock: Clock, say: Callable[[str], None]
    ) -> None:
        self.layout: Layout | None = dependencies.find_layout(rows)
        self._seed, self._clock, self._say = seed, clock, say
        self._codes = Codes()
        self._best: list[Analysis] = []
        self._unexplained: set[object] = set()

    def trees(self, rows: list[Row]) -> list[Analysis]:
        rows = shortest_first([row for row in rows if len(row.words) <= MOST_WORDS])
        if self.layout:
            analyses = reshape.drop_singletons(dependencies.analyse(rows, self.layout))
            analyses = reshape.drop_misleading(analyses, self._clock)
        else:
            analyses = self._synchronous(link(rows))
        _require_most(analyses, rows)
        return analyses

    def _synchronous(self, rows: list[Row]) -> list[Analysis]:
        corpus = Corpus(rows, self._codes, self._clock)
        sample = rows
        if len(rows) > _SHORT_ROWS + _OTHER_ROWS:
            others = random.Random(self._seed).sample(rows[_SHORT_ROWS:], _OTHER_ROWS)
            sample = corpus.varied(rows)[:_SHORT_ROWS] + others
        for is_last in False, False, True:
            analyses = self._tidy(corpus.extend(self._best, rows)) if self._best else []
            explained = {analysis.row for analysis in analyses}
            missing = [row for row in rows if row not in explained]
            new = [row for row in missing if row.example not in self._unexplained]
            if is_last or (self._best and not new):
                break
            if self._best:
                sample = sample + corpus.varied(new)[:_SHORT_ROWS]
            self._best = self._simplest(corpus, shortest_first(list(dict.fromkeys(sample))))
            # The attempts have seen rows like these, so another round would do no better.
            tried = corpus.alike(sample, rows)
            self._unexplained.update(row.example for row in tried)
        return analyses

    def _simplest(self, corpus: Corpus, rows: list[Row]) -> list[Analysis]:
        results: list[tuple[float, int, list[Analysis]]] = []
        for attempt in range(_ATTEMPTS):
            self._say(f"Looking for rules in {len(rows):,} rows, attempt {attempt + 1}")
            found = []
            for analyses in corpus.analyse(rows, self._seed * _ATTEMPTS + attempt):
                analyses = reshape.drop_singletons(analyses)
                if not results:
                    _require_most(analyses, rows)
                analyses = self._tidy(
                    reshape.split_operators(reshape.inline(analyses), self._clock)
                )
                found.append((_cost(rows, analyses), attempt, analyses))
            latest = min(found, key=lambda each: each[0])
            is_confirmed = results and abs(latest[0] - results[0][0]) < 1e-6
            results = sorted([*results, latest], key=lambda each: each[:2])
            if is_confirmed:
                break
        return results[0][2]

    def _tidy(self, analyses: list[Analysis]) -> list[Analysis]:
        return reshape.drop_misleading(reshape.drop_singletons(analyses), self._clock)


def _cost(rows: list[Row], analyses: list[Analysis]) -> float:
    explained = {analysis.row for analysis in analyses}
    left_out = sum(len(row.words) + len(row.tokens) for row in rows if row not in explained)
    ambiguous = as_seen(analyses).ambiguous
    return reshape.length(analyses) + _COST_A_TOKEN * left_out + _COST_OF_AMBIGUITY * ambiguous


def _require_most(analyses: list[Analysis], rows: list[Row]) -> None:
    if not analyses or len(analyses) < _LEAST_SHARE * len(rows):
        raise NoGrammarError(
            f"No grammar was found: general rules explain only {len(analyses):,} of {len(rows):,} "
            f"rows of up to {MOST_WORDS} words. Each construction needs at least two rows, and "
            "short rows help most. You can also write a grammar, and use `cpg train`."
        )
