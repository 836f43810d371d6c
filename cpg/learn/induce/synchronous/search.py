"""The grammar of rows whose outputs are built from the outputs of their phrases."""

from collections.abc import Callable, Hashable
from random import Random
from typing import NamedTuple

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.links import link
from cpg.learn.induce.rows import Row, require_most
from cpg.learn.induce.synchronous.alphabet import Codes
from cpg.learn.induce.synchronous.attempts import SHORT_ROWS, Attempts, Result
from cpg.learn.induce.synchronous.corpus import Corpus
from cpg.learn.induce.synchronous.margins import Margins
from cpg.learn.induce.synchronous.rivals import with_rivals
from cpg.learn.induce.synchronous.segments import segment
from cpg.learn.induce.trees.outliers import drop_outliers, drop_word_tables
from cpg.learn.induce.trees.rules import Analysis
from cpg.learn.induce.trees.types import Typed, with_types

_OTHER_ROWS = 350  # Rules are looked for in a sample of the shortest rows and so many others.
_COMPLETE = 0.98  # Of the rows.


class _Setting(NamedTuple):
    """One way to prepare the rows, with the results that it gave, the best first."""

    margins: Margins
    signs: bool  # Whether words may stand for signs such as `+`.
    corpus: Corpus
    results: list[Result]


class SynchronousSearch:
    def __init__(self, seed: int, clock: Clock, say: Callable[[str], None]) -> None:
        self._seed, self._clock, self._say = seed, clock, say
        self._codes = Codes()
        self._last: _Setting | None = None
        self._tried: set[Hashable] = set()  # The shapes of the rows that attempts have seen.

    def find(self, rows: list[Row]) -> Typed:
        """A second call starts from the rules of the first."""
        margins = Margins(segment(rows), self._codes)
        if self._last and self._last.margins.marks == margins.marks:
            _, signs, _, results = self._last
            corpus = self._corpus(margins, signs)
        else:  # Rules that were found inside other margins would not derive these rows.
            _, signs, corpus, results = self._start(margins)
        analyses = self._extended(results[0], corpus)
        explained = {analysis.row for analysis in analyses}
        missing = corpus.varied([row for row in corpus.rows if row not in explained])
        if any(corpus.shapes[row] not in self._tried for row in missing):
            sample = self._sample(corpus) + missing[:SHORT_ROWS]
            results = self._attempts(corpus, sample).run(results)
            analyses = self._extended(results[0], corpus)
        self._last = _Setting(margins, signs, corpus, results)
        require_most(analyses, rows)
        others = [self._extended(each, corpus) for each in results[1:]]
        best, *rivals = (
            with_types(each, self._clock, self._say)
            for each in [analyses, *others]
            if len(each) >= len(analyses)
        )
        return margins.restored(with_rivals(best, rivals, self._codes))

    def _start(self, margins: Margins) -> _Setting:
        """If some rows are left out, it also tries letting words stand for signs."""
        corpus = self._corpus(margins, signs=False)
        sample = self._sample(corpus)
        best = _Setting(margins, False, corpus, self._attempts(corpus, sample).run([]))
        cost, analyses = best.results[0]
        if corpus.share(analyses, sample) < _COMPLETE:
            corpus = self._corpus(margins, signs=True)
            if corpus.has_signs:
                results = self._attempts(corpus, self._sample(corpus)).run([], to_beat=cost)
                if results[0].cost < cost:
                    best = _Setting(margins, True, corpus, results)
        require_most(best.results[0].analyses, sample)
        return best

    def _corpus(self, margins: Margins, signs: bool) -> Corpus:
        return Corpus(link(margins.inner, self._clock, signs), self._codes, self._clock)

    def _sample(self, corpus: Corpus) -> list[Row]:
        if len(corpus.rows) <= SHORT_ROWS + _OTHER_ROWS:
            return corpus.rows
        others = Random(self._seed).sample(corpus.rows, _OTHER_ROWS)
        return list(dict.fromkeys(corpus.varied(corpus.rows)[:SHORT_ROWS] + others))

    def _attempts(self, corpus: Corpus, rows: list[Row]) -> Attempts:
        self._tried.update(corpus.shapes[row] for row in rows)
        return Attempts(corpus, rows, self._seed, self._clock, self._say)

    def _extended(self, result: Result, corpus: Corpus) -> list[Analysis]:
        """The trees that the result's rules give to all the rows."""
        analyses = corpus.extend(result.analyses, corpus.rows)
        return drop_outliers(drop_word_tables(analyses, corpus.rows), self._clock)
