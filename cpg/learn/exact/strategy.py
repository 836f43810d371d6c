"""The order in which searches are run. It decides how soon a fit is found, not which is best.

Different searches fail on different jobs, so they take turns. Each is a generator that yields
after a little work, and the one that is furthest behind goes next.
"""

import heapq
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from cpg.learn.exact.optimise import Optimiser
from cpg.learn.exact.problem import (
    COMPUTING,
    COPYING,
    COUNTING,
    MARGIN,
    PAPER,
    ROW,
    UNGUIDED,
    Budget,
    Doubt,
    Problem,
)


class _Timing(NamedTuple):
    """On a clock whose unit is the work of one pass."""

    start: float
    delay: float  # How much later the next turn is, for each unit that a turn has used.


_STRICT = {  # These must fit every row.
    COPYING: _Timing(0, 1),
    PAPER: _Timing(2, 0.2),
    COMPUTING: _Timing(8, 2),
    UNGUIDED: _Timing(12, 3),
    COUNTING: _Timing(24, 1),
}
_DIVE, _COUNTING_DIVE = _Timing(5, 0.5), _Timing(25, 0.5)
_LENIENT = _Timing(30, 2)
_EVIDENT, _UNSHARED, _REVIEW = _Timing(10, 2), _Timing(20, 4), _Timing(80, 0.7)
_BEST_REFINED, _SIMPLIFY = _Timing(0, 0.7), _Timing(0, 0.2)
_PASSES_AFRESH, _FAILURES_IF_REFINED = 6, 3

# The steps for which the searches go on after the best fit last became much better.
_PATIENCE = {Doubt.NONE: 0, Doubt.ODD: 10_000, Doubt.MEMORISES: 30_000}
_IF_FEW_FAIL, _IF_MANY_FAIL = 30_000, 400_000
_FEW = 1 / 7  # Of the rows.
_QUESTION_MARGIN = 10
_ROW_TO_COME = 20  # About what one more variant costs.

_Stage = tuple[Optimiser[Any], frozenset[int]]  # With the rows that it left out at some time.


class Strategy:
    """Holds an optimiser for each problem that was tried, so one is best whenever time runs out."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._tried: dict[Hashable, Optimiser[Any]] = {}
        self._turns: list[tuple[float, int, float, Iterator[None]]] = []
        self._now, self._order = 0.0, itertools.count()

    @property
    def best(self) -> Optimiser[Any]:
        return self._ranked()[0]

    def _ranked(self) -> list[Optimiser[Any]]:
        """One odd row may show an exception in one module, but not that several agree."""
        ranked = sorted(self._tried.values(), key=lambda each: each.objective)
        plain = next(each for each in ranked if not each.fit.surcharge)
        if plain.doubt == Doubt.MEMORISES:
            return ranked
        return [
            each
            for each in ranked
            if not each.fit.surcharge
            or each.choosing < 2
            or len(plain.left_out - each.left_out) != 1
        ]

    def close_to_best(self) -> list[Optimiser[Any]]:
        """The best, and then other problems' fits that explain the same rows about as simply."""
        best, *others = self._ranked()
        # Nothing but the examples can tell which question about the context is the right one.
        margin = _QUESTION_MARGIN if best.fit.surcharge else MARGIN
        close = [
            each
            for each in others
            if each.objective <= best.objective + margin and each.left_out == best.left_out
            if each.pays and not (each.fit.surcharge and each.doubt > best.doubt)
        ]
        return [best, *close]

    def settle(self) -> None:
        """Settling a fit may simplify it, and so change which are the best."""
        while unsettled := [each for each in self.close_to_best() if each.unexamined]:
            key = next(key for key, each in self._tried.items() if each is unsettled[0])
            self._tried[key] = unsettled[0].unshared()
            self._tried[key].settle()

    def run(self, problems: Iterable[Problem[Any]]) -> None:
        """`problems` are the readings of one set of rows, the likeliest first."""
        readings, budget = [self._optimiser(problem) for problem in problems], self._budget
        readings[0].prove()
        if readings[0].proved:
            return
        for k, reading in enumerate(readings):
            # The counts are much the same in every reading, so only the first is worth them.
            styles = [style for style in reading.problem.styles if not (k and style.counts)]
            for style in styles:
                # The paper's programs are so few that their search soon ends, in any reading.
                rank = 0 if style == PAPER else k
                self._schedule(reading.attempt(style, self._strict_bound), _STRICT[style], rank)
            self._schedule(self._lenient(reading, self._bound), _LENIENT, k)
            self._schedule(reading.dive(COPYING), _DIVE, 3 * k)
            if COUNTING in styles:
                self._schedule(reading.dive(COUNTING), _COUNTING_DIVE)
            self._schedule(self._unshared(reading), _UNSHARED, k)
        self._schedule(self._evident(readings[0]), _EVIDENT)
        self._schedule(self._review(readings), _REVIEW)
        work, objective = max(1, readings[0].work), self.best.objective
        start = gained = budget.spent
        searched = set(readings)
        while self._turns and budget.spent - gained <= (gained - start) / 2 + self._patience():
            self._now, _, delay, search = heapq.heappop(self._turns)
            before = budget.spent
            for _ in itertools.islice(search, 1):
                used = max(0.1, (budget.spent - before) / work)
                self._schedule(search, _Timing(delay * used, delay))
            if self.best.objective < objective - min(ROW / 2, objective / 10):
                objective, gained = self.best.objective, budget.spent
                self._follow_up(self.best, searched)

    def _follow_up(self, best: Optimiser[Any], searched: set[Optimiser[Any]]) -> None:
        """A new best fit may have programs that were bent to suit its rows."""
        if best not in searched:
            searched.add(best)
            self._schedule(best.attempt(COMPUTING, self._strict_bound), _BEST_REFINED)
        if best.doubt == Doubt.MEMORISES and len(best.left_out) <= _FEW * len(best.problem.cases):
            self._schedule(itertools.chain(best.simplify(), best.repair()), _SIMPLIFY)

    def _schedule(self, search: Iterator[None], timing: _Timing, reading: int = 0) -> None:
        slowness = 1 + reading  # The less likely readings have fewer turns.
        time = self._now + (timing.start + 2 * reading) * slowness
        heapq.heappush(self._turns, (time, next(self._order), timing.delay * slowness, search))

    def _bound(self) -> int:
        """The most that a fit may cost, to be the best or a rival."""
        return self.best.objective + _QUESTION_MARGIN

    def _strict_bound(self) -> int:
        return min(self._bound(), ROW - 1)

    def _patience(self) -> int:
        best = self.best
        if not best.left_out:
            return _PATIENCE[best.doubt]
        # The more rows fail, the likelier it is that the search is at fault and not they.
        share = len(best.left_out) / len(best.problem.cases)
        are_few = share <= _FEW and not best.fails_together
        are_few = are_few or (share <= 1 / 2 and best.problem.blames_given(best.fit))
        return _IF_FEW_FAIL if are_few and best.doubt < Doubt.MEMORISES else _IF_MANY_FAIL

    def _lenient(self, optimiser: Optimiser[Any], bound: Callable[[], int]) -> Iterator[None]:
        """A search that may leave rows out."""
        search = optimiser.attempt(COMPUTING, bound)
        while not self.best.is_sound and list(itertools.islice(search, 1)):
            yield

    def _optimiser(
        self, problem: Problem[Any], parent: Optimiser[Any] | None = None
    ) -> Optimiser[Any]:
        if problem.key not in self._tried:
            self._tried[problem.key] = Optimiser(problem, self._budget, parent)
        return self._tried[problem.key]

    def _unshared(self, reading: Optimiser[Any]) -> Iterator[None]:
        if problem := reading.problem.unshared():
            yield from self._optimiser(problem, reading).attempt(COMPUTING, self._strict_bound)

    def _evident(self, reading: Optimiser[Any]) -> Iterator[None]:
        for problem in reading.problem.evident_refinements():
            strict = self._optimiser(problem, reading).attempt(COMPUTING, self._strict_bound)
            yield from itertools.islice(strict, _PASSES_AFRESH)

    def _review(self, readings: list[Optimiser[Any]]) -> Iterator[None]:
        """Repair the most hopeful fit, and then add to it each question about the context."""
        reviewed: set[_Stage] = set()
        untried: dict[_Stage, Iterator[Problem[Any]]] = {}
        while True:
            plain = min(readings, key=lambda each: each.objective)
            # A fit that memorises may explain more rows than one that is a step from the answer.
            hopeful = [
                each
                for each in self._tried.values()
                if each is plain or (each not in readings and each.pays)
                if each.left_out and (each, each.left_out) not in reviewed
                if each.size + _ROW_TO_COME < self.best.objective
            ]
            if not hopeful and not self._turns:
                return
            if hopeful:
                old = min(hopeful, key=lambda each: each.size + _ROW_TO_COME * len(each.left_out))
                if (stage := (old, old.left_out)) not in untried:
                    yield from old.repair()
                    untried[old, old.left_out] = old.problem.refinements(old.fit)
                elif problem := next(untried[stage], None):
                    yield from self._refine(self._optimiser(problem, old), old)
                else:
                    reviewed.add(stage)
            yield

    def _refine(self, new: Optimiser[Any], old: Optimiser[Any]) -> Iterator[None]:
        new.inherit(old)
        yield from new.repair(_FAILURES_IF_REFINED)
        if 4 * len(old.left_out) > len(old.problem.cases) or old.doubt == Doubt.MEMORISES:
            yield from itertools.islice(new.attempt(COMPUTING, self._strict_bound), _PASSES_AFRESH)
            lenient = self._lenient(new, lambda: old.objective)
            yield from itertools.islice(lenient, _PASSES_AFRESH)
