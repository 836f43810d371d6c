"""The order in which searches are run. It decides how soon a fit is found, not which is best."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from random import Random
from typing import Any

from cpg.learn.exact.optimise import Optimiser
from cpg.learn.exact.problem import MARGIN, ROW, Budget, Problem, Reach
from cpg.learn.exact.search import Beam

# Beams that make their decisions in different orders fail on different jobs.
_STRICT = (
    (Beam(6, deep=True), Reach.USUAL),
    (Beam(12, deep=False, estimates=False), Reach.USUAL),
    (Beam(6, deep=True), Reach.ALL),
    (Beam(48, deep=False, estimates=False), Reach.COPYING),
    (Beam(16, deep=True), Reach.ALL),
    (Beam(32, deep=False), Reach.ALL),
)
_LENIENT = 12, 48, 192, 768
_WIDEST, _STEPS_OF_THE_WIDEST = Beam(4096, deep=False, estimates=False), 300_000
_QUESTION_MARGIN = 10
_PATIENCE = 40_000  # Steps.
_FRONTIER = 2
_ROW_TO_COME = 20  # About what one more variant costs.

_Search = Callable[[], None]


class Strategy:
    """Holds an optimiser for each problem that was tried, so one is best whenever time runs out."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._tried: list[Optimiser[Any]] = []

    @property
    def best(self) -> Optimiser[Any]:
        return min(self._tried, key=lambda each: each.objective)

    def close_to_best(self) -> list[Optimiser[Any]]:
        """The best, and then other problems' fits that explain the same rows about as simply."""
        best, *others = sorted(self._tried, key=lambda each: each.objective)
        # Nothing but the examples can tell which question about the context is the right one.
        margin = _QUESTION_MARGIN if best.problem.surcharge(best.best) else MARGIN
        close = [each for each in others if each.objective <= best.objective + margin]
        return [best, *(each for each in close if each.left_out == best.left_out)]

    def settle(self) -> None:
        """Settling a fit may simplify it, and so change which are the best."""
        while unsettled := [each for each in self.close_to_best() if each.unexamined]:
            optimiser = unsettled[0].unshared()
            self._tried[self._tried.index(unsettled[0])] = optimiser
            optimiser.settle()

    def run(self, problems: Iterable[Problem[Any]]) -> None:
        """`problems` are the readings of one set of rows."""
        readings = [self._started(problem) for problem in problems]
        last_step = math.inf
        stages = self._strict(readings), self._lenient(readings), self._widest(readings[0])
        for search in itertools.chain(*stages):
            search()
            if not self.best.left_out:
                # A fit that looks odd may be beaten, but it may as well be right.
                last_step = min(last_step, self._budget.spent + _PATIENCE)
                if self.best.is_plain or self._budget.spent > last_step:
                    return

    def _strict(self, readings: list[Optimiser[Any]]) -> Iterator[_Search]:
        """Searches for a fit of every row."""
        first = readings[0]
        yield first.prove
        for beam, reach in _STRICT:
            for optimiser in [first] if reach == Reach.USUAL else readings:
                yield partial(optimiser.fit_all, beam, self.best.objective + MARGIN, reach)
        for problem in filter(None, [each.problem.unshared() for each in readings]):
            optimiser = self._started(problem)
            for beam, reach in _STRICT[0], *_STRICT[-2:]:
                yield partial(optimiser.fit_all, beam, self.best.objective, reach)

    def _lenient(self, readings: list[Optimiser[Any]]) -> Iterator[_Search]:
        """Rounds of ever wider searches, which may leave rows out or ask about the context."""
        rows = len(readings[0].problem.cases)
        for width in _LENIENT:
            before, is_first = len(self.best.left_out), width == _LENIENT[0]
            for search in _round(readings, width):
                if not self._is_good():
                    yield search
            plain = min(readings, key=lambda each: each.objective)
            if not is_first or 2 * len(plain.left_out) <= rows:
                yield partial(self._refine, plain)
            # The more rows fail, the likelier it is that the search is at fault and not they.
            failing = 100 * len(self.best.left_out) / rows
            is_stuck = len(self.best.left_out) == before
            if (self._is_good() or not is_first) and failing <= (4 * width if is_stuck else width):
                return

    def _widest(self, optimiser: Optimiser[Any]) -> Iterator[_Search]:
        """A few long rows give a beam little to go by, and most of them then fail together."""
        most_fail = 2 * len(self.best.left_out) > len(optimiser.problem.cases)
        if most_fail and self._budget.steps_left > _STEPS_OF_THE_WIDEST:
            yield partial(optimiser.fit_all, _WIDEST, ROW)

    def _is_good(self) -> bool:
        """Whether the best fit is so good that the few rows which it leaves out look wrong."""
        best = self.best
        are_few = len(best.left_out) * 7 <= len(best.problem.cases)
        return are_few and not best.problem.may_memorise(best.best)

    def _is_done(self) -> bool:
        return not self.best.left_out and self._is_good()

    def _started(self, problem: Problem[Any]) -> Optimiser[Any]:
        self._tried.append(Optimiser(problem, self._budget))
        return self._tried[-1]

    def _refine(self, optimiser: Optimiser[Any]) -> None:
        """Add one question about the context at a time, for as long as that pays."""
        frontier = [optimiser] if optimiser.left_out else []
        while frontier and not self._is_done():
            refined = []
            for old in frontier:
                for problem in old.problem.refinements(old.best):
                    # Once a sound fit has every row, only its rivals are of interest.
                    bound = self.best.objective if self._is_done() else ROW * len(problem.cases)
                    new = self._started(problem)
                    new.start_from(old, bound)
                    if new.objective < old.objective or new.size < old.size:
                        refined.append(new)
            # A fit that memorises may explain more rows than one that is a step from the answer.
            hopeful = [
                new
                for new in refined
                if new.left_out and new.size + _ROW_TO_COME < self.best.objective
            ]
            hopeful.sort(key=lambda each: each.size + _ROW_TO_COME * len(each.left_out))
            frontier = hopeful[:_FRONTIER]


def _round(readings: list[Optimiser[Any]], width: int) -> Iterator[_Search]:
    for optimiser, estimates in itertools.product(readings, (False, True)):
        if width > _LENIENT[0]:
            yield partial(optimiser.fit_all, Beam(3 * width, estimates, estimates), ROW)
    cases = readings[0].problem.cases
    # Rows are often added to a file that had a model, so its start is tried first.
    rows = sorted(range(len(cases)), key=lambda row: cases[row].example.line)
    starts = [rows[: len(rows) * share // 10] for share in (7, 5)]
    halves = [Random(width + k).sample(rows, len(rows) // 2) for k in range(2)]
    beams = Beam(width, deep=True), Beam(2 * width, deep=False, estimates=False)
    for beam, parts in zip(beams, (starts, halves)):
        for optimiser in readings:
            if optimiser.left_out:
                yield partial(optimiser.fit_most, beam)
            if optimiser.left_out:
                yield partial(optimiser.fit_some, parts, beam._replace(width=2 * width))
