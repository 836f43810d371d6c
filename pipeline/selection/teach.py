"""Machine teaching: few rows from which the exact learner reproduces the whole training split.

This reads the training labels. Its effort is counted in search steps, not seconds, so it gives
the same rows on every machine.
"""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

from cpg.errors import LearningError
from cpg.example import Example
from cpg.learn.cases import Case, parse_cases
from cpg.learn.train import learn
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy

from .covers import new_types
from .min_cover import min_cover
from .pool import SAMPLE_ROWS, Pool, Row, shortest_first

TRIES = 40  # Since the last one that found fewer rows.
REPLACED = (2, 2, 3, 3, 4, 6, 1000)  # How many of the best rows so far one try may replace.
ROWS_AN_ADDITION = 16  # A large set is completed by several rows at a time.
SWAPS = 8  # In one try.
COLUMNS = 200  # The rows that one try picks its cover from.
STEPS_A_TRIAL, STEPS_IN_ALL = 60_000, 750_000
# Programs with constants have so many rivals that each row saved would take seconds.
STEPS_A_TRIAL_WITH_CONSTANTS, STEPS_WITH_CONSTANTS = 20_000, 55_000
STEPS_A_ROW = 8  # A larger split is worth more, and a tenth of that more for each trial.
ROWS_A_TYPE = 3  # If the search is too slow on fewer rows, it is given this many more of each type.
CHECKS_IN_ALL = 100_000  # Of one model on one row, in search of swaps.
FAILURES_IN_A_ROW = 5  # Trials that run out of steps: fewer rows are then too hard to search.


def teach(pool: Pool, smallest: list[Row]) -> list[Row]:
    """Complete the `new-types` rows, then replace some with fewer, down to the smallest cover."""
    teacher = _Teacher(pool)
    best = teacher.pruned(teacher.completed(new_types(pool), math.inf) or [])
    rng, tries = Random(0), 0
    while tries < TRIES and len(best) > len(smallest) and not teacher.is_spent:
        tries += 1
        kept = rng.sample(best, max(0, len(best) - rng.choice(REPLACED)))
        rows = [*rng.sample(pool.sample, min(COLUMNS, len(pool.sample))), *smallest, *best]
        cover = kept + teacher.covering(kept, rows, rng)
        if len(cover) < len(best) and (found := teacher.improved(cover, len(best) - 1, rng)):
            best, tries = teacher.pruned(found), 0
    return sorted(teacher.checked_on_all(best), key=shortest_first)


class _Teacher:
    def __init__(self, pool: Pool) -> None:
        self._pool, describer = pool, pool.describer
        self._rows = {row.example[:2]: row for row in pool.sample}
        cases, _ = parse_cases([row.example for row in pool.sample], describer.parser)
        self._cases = {case.example[:2]: case for case in cases}
        self._ambiguous_rows = sum(case.parses > 1 for case in cases)
        self._whole = self._learn_all([row.example for row in pool.sample])
        # Where the labels read one ambiguous shape in two ways, no subset can teach both.
        self._lessons = [case for case in cases if case.is_translated_by(self._whole)]
        self._ambiguous = [case for case in self._lessons if case.parses > 1]
        self._usable = {case.example[:2] for case in self._lessons}
        self._types = {name for key in self._usable for name in self._rows[key].types}
        self._last: tuple[object, Model | None] = None, None
        self._trial, self._steps = STEPS_A_TRIAL, STEPS_IN_ALL
        if isinstance(semantics := pool.task.semantics, Copy) and semantics.constants:
            self._trial = STEPS_A_TRIAL_WITH_CONSTANTS + STEPS_A_ROW * len(cases) // 10
            self._steps = STEPS_WITH_CONSTANTS + STEPS_A_ROW * len(cases)
        self._checks = CHECKS_IN_ALL
        self._failures = 0

    @property
    def is_spent(self) -> bool:
        return self._steps < 0 or self._checks < 0 or self._failures >= FAILURES_IN_A_ROW

    def may_use(self, row: Row) -> bool:
        return row.example[:2] in self._usable

    def covering(self, kept: list[Row], rows: list[Row], rng: Random) -> list[Row]:
        """The fewest of the rows that have the types which the kept ones lack."""
        needed = self._lacking(kept)
        rows = [row for row in dict.fromkeys(rows) if self.may_use(row)]
        sets = [[name for name in row.types if name in needed] for row in rows]
        cover = min_cover(sets, [row.length * rng.random() for row in rows])
        return [rows[index] for index in cover.chosen]

    def _lacking(self, rows: list[Row]) -> set[str]:
        return self._types - {name for row in rows for name in row.types}

    def completed(self, rows: list[Row], most: float) -> list[Row] | None:
        """Add rows that the learner gets wrong until there is none. None if that takes too many."""
        rows = [row for row in rows if self.may_use(row)]
        steps, each = self._trial, 0
        while len(rows) <= most:
            model = self._learn(rows, steps)
            if model is None and most < math.inf:
                return None
            if model is None:  # More rows make the search easier.
                each += ROWS_A_TYPE
                rows = self._with_more(rows, each)
                steps += 2 * self._whole.signature["steps"]
            elif wrong := self._some_wrong(model, rows, 1 + len(rows) // ROWS_AN_ADDITION):
                rows = [*rows, *wrong]
            else:
                return rows
        return None

    def improved(self, rows: list[Row], most: int, rng: Random) -> list[Row] | None:
        """While other models fit the cover, swap a row for one that rules them out."""
        wrong: list[Model] = []
        for _ in range(SWAPS):
            model = self._learn(rows, self._trial)
            if model is None:
                return None
            new = [each for each in _alternatives(model) if self._some_wrong(each, rows)]
            wrong += new
            if not new or not (swapped := self._swapped(rows, wrong, rng)):
                break
            rows = swapped
        return self.completed(rows, most)

    def _swapped(self, rows: list[Row], wrong: list[Model], rng: Random) -> list[Row] | None:
        def fits(model: Model, row: Row) -> bool:
            self._checks -= 1
            return self._cases[row.example[:2]].is_translated_by(model)

        for out in rng.sample(rows, len(rows)):
            rest = [row for row in rows if row is not out]
            needed = self._lacking(rest)
            left = [model for model in wrong if all(fits(model, row) for row in rest)]
            others = [r for r in self._pool.sample if needed.issubset(r.types) and r is not out]
            for row in rng.sample(others, min(COLUMNS, len(others))):
                if self.may_use(row) and not any(fits(model, row) for model in left):
                    return [*rest, row]
        return None

    def pruned(self, rows: list[Row]) -> list[Row]:
        for row in sorted(rows, key=shortest_first):
            rest = [other for other in rows if other is not row]
            if rest and not self._lacking(rest) and self._steps >= 0:
                rows = self.completed(rest, len(rest)) or rows
        return rows

    def checked_on_all(self, rows: list[Row]) -> list[Row]:
        """A large split was taught from a sample, so go through the rest of it too."""
        if len(self._pool.sample) < SAMPLE_ROWS:
            return rows
        model, describer = self._learn(rows, math.inf), self._pool.describer
        for example in self._pool.split.examples("parsed"):
            case = Case(example, describer.parser)
            if model and not case.is_translated_by(model) and case.parses == 1:
                types = describer.types(describer.shape(case.derivation), case.words)
                rows = [*rows, Row(example, len(case.words), tuple(types))]
                self._cases[example[:2]] = case
                model = self._learn_all(_examples(rows))
        return rows

    def _learn_all(self, examples: list[Example]) -> Model:
        # Where the labels read one ambiguous shape in two ways, some rows must be left out.
        model = self._learned(examples, allow_errors=self._ambiguous_rows)
        if model.signature.get("stopped_early"):
            raise LearningError(
                "The exact learner found no model of the whole training split in time, so "
                "there is nothing to teach. Try --strategy new-types."
            )
        return model

    def _learned(self, examples: list[Example], **options: Any) -> Model:
        task = self._pool.task
        programs = task.programs_file or ""
        return learn(task.grammar, examples, semantics=task.semantics, programs=programs, **options)

    def _learn(self, rows: list[Row], steps: float) -> Model | None:
        if self._last[0] != (rows, steps):
            model, spent = None, self._trial // 4
            with contextlib.suppress(LearningError):
                learned = self._learned(_examples(rows), step_limit=steps, time_limit=math.inf)
                spent = learned.signature["steps"]
                model = None if learned.signature.get("stopped_early") else learned
            self._steps -= spent if steps < math.inf else 0
            self._failures = 0 if model else self._failures + 1
            self._last = (rows, steps), model
        return self._last[1]

    def _with_more(self, rows: list[Row], each: int) -> list[Row]:
        """Add the simplest rows, until there are this many with each type."""
        if len(rows) >= len(self._lessons):
            raise LearningError("The search is too slow on these rows to teach from fewer.")
        chosen = dict.fromkeys(rows)
        counts = Counter(name for row in rows for name in row.types)
        for row in (self._rows[case.example[:2]] for case in self._lessons):
            if row not in chosen and any(counts[name] < each for name in row.types):
                chosen[row] = None
                counts.update(row.types)
        return list(chosen)

    def _some_wrong(self, model: Model, rows: list[Row], most: int = 1) -> list[Row]:
        """The first rows that the model fails, no two of which share a doubtful module."""
        same = model.programs == self._whole.programs and not model.rivals
        found: list[Row] = []
        # With the programs of the whole split, only the choice of a parse can go wrong.
        for case in self._ambiguous if same else self._lessons:
            row = self._rows[case.example[:2]]
            if any(model.doubtful.intersection(row.types, other.types) for other in found):
                continue
            if not case.is_translated_by(model) and row not in rows:
                found.append(row)
                if len(found) == most:
                    break
        return found


def _examples(rows: list[Row]) -> list[Example]:
    """In the order in which the subset will have them."""
    return [row.example for row in sorted(rows, key=shortest_first)]


def _alternatives(model: Model) -> Iterator[Model]:
    """Some of the models that fit, each without its rivals."""
    for changes in islice([{}, *model.rivals], COLUMNS):
        programs = {m: p for m, p in {**model.programs, **changes}.items() if p is not None}
        yield replace(model, programs=programs, rivals=())
