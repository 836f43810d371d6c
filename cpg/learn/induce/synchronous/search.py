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
from cpg.learn.induce.trees.parses import Sentences
from cpg.learn.induce.trees.rules import Analysis
from cpg.learn.induce.trees.types import Typed, with_types

_OTHER_ROWS = 350  # Rules are looked for in a sample of the shortest rows and so many others.
_COMPLETE = 0.98  # The share of the rows to explain, short of which other settings are tried.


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
        rows = segment(rows)
        margins, signs, corpus, results = self._resume(rows) or self._start(rows)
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

    def _resume(self, rows: list[Row]) -> _Setting | None:
        """The last call's results with these rows, unless the rows have other margins."""
        if not self._last:
            return None
        margins = Margins(rows, self._codes, self._last.margins.is_wide)
        if margins.marks != self._last.margins.marks:
            return None
        return self._last._replace(margins=margins, corpus=self._corpus(margins, self._last.signs))

    def _start(self, rows: list[Row]) -> _Setting:
        """Words may stand for signs if rows are left out, and margins be wider if rules clash."""
        margins = Margins(rows, self._codes, wide=False)
        corpus = self._corpus(margins, signs=False)
        sample = self._sample(corpus)
        best = _Setting(margins, False, corpus, self._attempts(corpus, sample).run([]))
        first = best.results[0].analyses
        share = corpus.share(first, sample)
        if share < _COMPLETE:
            with_signs = self._corpus(margins, signs=True)
            if with_signs.has_signs:
                best = self._better(best, margins, True, with_signs)
        if share - Sentences(first).ambiguous / len(sample) < _COMPLETE:
            wide = Margins(rows, self._codes, wide=True)
            if wide.marks != margins.marks:
                best = self._better(best, wide, best.signs, self._corpus(wide, best.signs))
        require_most(best.results[0].analyses, sample)
        return best

    def _better(self, known: _Setting, margins: Margins, signs: bool, corpus: Corpus) -> _Setting:
        """The setting with these parts if it gives a simpler grammar, and else the known one."""
        to_beat = known.results[0].cost
        results = self._attempts(corpus, self._sample(corpus)).run([], to_beat)
        return _Setting(margins, signs, corpus, results) if results[0].cost < to_beat else known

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
