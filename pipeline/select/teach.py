"""Machine teaching: few rows from which the exact learner reproduces the whole training split.

This reads the training labels. Its effort is counted in search steps, not seconds, so it gives
the same rows on every machine.
"""

import math
from itertools import islice
from random import Random

from cpg import limits
from cpg.errors import LearningError
from cpg.learn.cases import Case, parse_cases
from cpg.learn.conflicts import learn_despite
from cpg.learn.cover import min_cover
from cpg.learn.exact import Exact, translates
from cpg.learn.search import Budget, OutOfTime
from cpg.model.model import Model

from .covers import new_types
from .pool import SAMPLE_ROWS, Pool, Row, shortest_first

TRIES = 60
COLUMNS = 200  # The rows that one try picks its cover from.
STEPS_A_TRIAL = 20_000
STEPS_IN_ALL = 150_000


def teach(pool: Pool, smallest: list[Row]) -> list[Row]:
    """Complete the `new-types` rows, then try random small covers, down to the smallest's size."""
    teacher = _Teacher(pool)
    best = teacher.pruned(teacher.completed(new_types(pool), math.inf) or [])
    rng = Random(0)
    for _ in range(TRIES):
        if len(best) <= len(smallest) or teacher.steps < 0:
            break
        rows = [*rng.sample(pool.sample, min(COLUMNS, len(pool.sample))), *smallest, *best]
        rows = [row for row in dict.fromkeys(rows) if teacher.may_use(row)]
        sizes = [row.length * rng.random() for row in rows]
        cover = [rows[index] for index in min_cover([row.types for row in rows], sizes)]
        if found := teacher.completed(cover, len(best) - 1):
            best = teacher.pruned(found)
    return sorted(teacher.checked_on_all(best), key=shortest_first)


class _Teacher:
    def __init__(self, pool: Pool) -> None:
        self._pool, describer = pool, pool.describer
        self._rows = {row.example[:2]: row for row in pool.sample}
        cases, _ = parse_cases([row.example for row in pool.sample], describer.parser)
        self._cases = {case.example[:2]: case for case in cases}
        try:
            self._whole, _ = learn_despite(self._exact(math.inf), cases, 0)
        except OutOfTime:
            raise LearningError(
                "The exact learner found no model of the whole training split in time, so "
                "there is nothing to teach. Try --strategy new-types."
            ) from None
        # Where the labels read one ambiguous shape in two ways, no subset can teach both.
        self._lessons = [case for case in cases if translates(self._whole, case)]
        self._usable = {case.example[:2] for case in self._lessons}
        self._types = {name for key in self._usable for name in self._rows[key].types}
        self.steps: float = STEPS_IN_ALL

    def may_use(self, row: Row) -> bool:
        return row.example[:2] in self._usable

    def completed(self, rows: list[Row], most: float) -> list[Row] | None:
        """Add rows that the learner gets wrong until there is none. None if that takes too many."""
        rows = [row for row in rows if self.may_use(row)]
        while len(rows) <= most:
            model = self._learn(rows, STEPS_A_TRIAL if most < math.inf else 5 * STEPS_A_TRIAL)
            if model is None and most < math.inf:
                return None
            if model is None:  # More rows make the search easier.
                rows = self._with_more(rows)
            elif wrong := self._first_wrong(model, rows):
                rows = [*rows, wrong]
            else:
                return rows
        return None

    def pruned(self, rows: list[Row]) -> list[Row]:
        for row in sorted(rows, key=shortest_first):
            rest = [other for other in rows if other is not row]
            covers = self._types <= {name for other in rest for name in other.types}
            if rest and covers and self.steps >= 0:
                rows = self.completed(rest, len(rest)) or rows
        return rows

    def checked_on_all(self, rows: list[Row]) -> list[Row]:
        """A large split was taught from a sample, so go through the rest of it too."""
        if len(self._pool.sample) < SAMPLE_ROWS:
            return rows
        model, describer = self._learn(rows, math.inf), self._pool.describer
        for example in self._pool.split.examples("parsed"):
            case = Case(example, describer.parser)
            if model and not translates(model, case) and case.parses == 1:
                types = describer.types(describer.shape(case.derivation), case.words)
                rows = [*rows, Row(example, len(case.words), tuple(types))]
                self._cases[example[:2]] = case
                model, _ = learn_despite(self._exact(math.inf), self._cases_of(rows), 0)
        return rows

    def _exact(self, steps: float) -> Exact:
        describer = self._pool.describer
        return Exact(describer.grammar, describer.semantics, Budget(limits.SEARCH_SECONDS, steps))

    def _cases_of(self, rows: list[Row]) -> list[Case]:
        """In the order that `learn` will give them to the search."""
        cases = [self._cases[row.example[:2]] for row in sorted(rows, key=shortest_first)]
        return sorted(cases, key=lambda case: case.parses)

    def _learn(self, rows: list[Row], steps: float) -> Model | None:
        exact = self._exact(steps)
        try:
            model = exact.learn(self._cases_of(rows))
        except OutOfTime:
            return None
        finally:
            self.steps -= steps - exact.budget.steps if steps < math.inf else 0
        return model if isinstance(model, Model) else None

    def _with_more(self, rows: list[Row]) -> list[Row]:
        known = (self._rows[example[:2]] for example in self._whole.examples)
        more = list(islice((r for r in known if r not in rows and self.may_use(r)), len(rows) + 1))
        if not more:
            raise LearningError("The search is too slow on these rows to teach from fewer.")
        return rows + more

    def _first_wrong(self, model: Model, rows: list[Row]) -> Row | None:
        for case in self._lessons:
            if not translates(model, case):
                row = self._rows[case.example[:2]]
                if row not in rows:
                    return row
        return None
