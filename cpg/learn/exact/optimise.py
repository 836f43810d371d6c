"""Lowering the objective: the whole problem is searched, and then small parts of the best fit.

Searching a neighbourhood again, with the rest fixed, repairs rows that were left out, makes
programs simpler, and finds the rivals. This is known as large neighbourhood search.
"""

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic

from cpg.learn.exact.neighbourhoods import Neighbourhood, Neighbourhoods
from cpg.learn.exact.problem import MARGIN, ROW, Budget, Draft, Fit, Problem, Reach, Variable
from cpg.learn.exact.search import Beam, Search

_ROWS_A_VARIABLE = 12  # A search sees about this many, and its fits are checked on the others.
_MOST_FAILURES = 12  # Of repairs in a row.
_REPAIR_WIDTH, _RIVAL_WIDTH = 12, 20


class Optimiser(Generic[Draft]):
    """Holds the best fit so far, so that there is one whenever the time runs out."""

    def __init__(self, problem: Problem[Draft], budget: Budget) -> None:
        self.problem, self._budget = problem, budget
        self._neighbourhoods = Neighbourhoods(problem)
        self._uses: dict[int, Iterable[Hashable] | None] = {}
        self.best = self._adopt({})
        self._surcharge: tuple[Fit[Draft] | None, int] = None, 0
        self._estimates = True  # Whether the estimate led to the best fit.
        self._reach = Reach.ALL
        self._too_wide = math.inf  # A bound for which the fits are too many to list.
        self.proved = False
        self.rivals: list[Fit[Draft]] = []
        self.unexamined: list[Neighbourhood] = [self._everything]

    @property
    def _everything(self) -> Neighbourhood:
        return frozenset(self.problem.rows_of)

    @property
    def objective(self) -> int:
        if self._surcharge[0] is not self.best:
            self._surcharge = self.best, self.problem.surcharge(self.best)
        return self.best.objective + self._surcharge[1]

    @property
    def size(self) -> int:
        """The objective without the rows that are left out."""
        return self.objective - ROW * len(self.left_out)

    @property
    def left_out(self) -> frozenset[int]:
        return self.best.left_out

    @property
    def is_plain(self) -> bool:
        """Whether the fit is so natural that no other reading of the labels need be tried."""
        doubts = self.problem.may_memorise, self.problem.is_ragged, self.problem.computes
        return not self.left_out and not any(doubt(self.best) for doubt in doubts)

    def prove(self) -> None:
        """List every fit of all the rows within ever higher bounds, while they are few enough."""
        for bound in self.problem.low_bounds:
            search = Search(self.problem, {}, list(range(len(self.problem.cases))), self._budget)
            tables = search.exhaustive(bound, self.problem.proof_width)
            if tables is None:
                self._too_wide = bound
                return
            if tables:
                self._keep(map(self._checked, tables))
                if self.best.objective + MARGIN <= bound and not self.problem.unshared():
                    self.proved, self.unexamined = True, []
                return

    def fit_all(self, beam: Beam, bound: int, reach: Reach = Reach.ALL) -> None:
        """Look for a fit within the bound that leaves no row out, so that wrong turns end early."""
        while True:
            before, rows = self.best, self._rows(self._everything)
            most = min(bound, self.best.objective - 1, ROW - 1)
            tables = Search(self.problem, {}, rows, self._budget, reach).beam(most, beam)
            self._keep(map(self._checked, tables[:3]))
            if self.best is not before:
                self._estimates = beam.estimates
            # The search saw only some of the rows, and will now see those that the fit fails.
            if self.best is before or not self.left_out:
                return

    def fit_most(self, beam: Beam) -> None:
        """Look for a fit that leaves fewer rows out, and then repair it a row at a time."""
        if self._improve(self._everything, beam):
            self._estimates = beam.estimates
            self._repair()

    def fit_some(self, parts: Iterable[list[int]], beam: Beam) -> None:
        """Fit the first of these sets of rows that has no odd one, and repair the other rows."""
        seen = set(self._rows(self._everything))
        for rows in parts:
            search = Search(self.problem, {}, sorted(seen.intersection(rows)), self._budget)
            if tables := search.beam(ROW - 1, beam):
                # It may be worse than the best fit until it has been repaired.
                other = Optimiser(self.problem, self._budget)
                other._estimates = beam.estimates
                other._keep(map(other._checked, tables[:3]))
                other._repair()
                if other.objective < self.objective:
                    self._estimates = beam.estimates
                    self._keep([other.best])
                return

    def _local(self, width: int) -> Beam:
        """A beam for a neighbourhood, of the kind that has worked on this problem."""
        return Beam(width, deep=self._estimates, estimates=self._estimates)

    def _repair(self, most_failures: int = _MOST_FAILURES) -> None:
        tried: set[Neighbourhood] = set()
        failures = 0
        while failures < most_failures and 3 * len(self.left_out) <= 2 * len(self.problem.cases):
            around = self._neighbourhoods.around_left_out(self.best)
            free = next((each for each in around if each not in tried), None)
            if free is None:
                return
            tried.add(free)
            before = len(self.left_out)
            self._improve(free, self._local(_REPAIR_WIDTH))
            failures += 1
            if len(self.left_out) < before:
                tried, failures = {each for each in tried if each.isdisjoint(free)}, 0

    def start_from(self, other: "Optimiser[Draft]", bound: int) -> None:
        """Keep what another problem's fit says. If that fit was poor, try without it too."""
        old, rows_of, beam = other.best, self.problem.rows_of, self._local(_REPAIR_WIDTH)
        kept = {variable: draft for variable, draft in old.table.items() if variable in rows_of}
        if 4 * len(old.left_out) > len(self.problem.cases) or other.problem.may_memorise(old):
            self.fit_all(beam, bound)
            if self.left_out and bound >= ROW:
                self._improve(self._everything, beam)
        if self.left_out:
            free = self._everything - kept.keys()
            most = min(bound, self.best.objective) - self.problem.cost(kept)
            tables = Search(self.problem, kept, self._rows(free), self._budget).beam(most, beam)
            self._keep(self._checked(kept | table) for table in tables[:3])
        if bound >= ROW:
            self._repair(_MOST_FAILURES // 4)

    def unshared(self) -> "Optimiser[Draft]":
        """An optimiser of the problem with no variables tied together, which starts at this fit."""
        old, new = self.problem, self.problem.unshared()
        if new is None:
            return self
        table = {
            new.variable(row, parse, node): draft
            for row, case in enumerate(old.cases)
            for parse, nodes in enumerate(case.trees)
            for node in nodes
            if (draft := self.best.table.get(old.variable(row, parse, node))) is not None
        }
        other = Optimiser(new, self._budget)
        other.best, other._estimates = other._adopt(table), self._estimates
        return other

    def settle(self) -> None:
        """Simplify the best fit until no neighbourhood can, and collect its rivals."""
        rows = [row for row in range(len(self.problem.cases)) if row not in self.left_out]
        # Steps that compute are for what plain copying does not explain.
        if not (self.problem.may_memorise(self.best) or self.problem.computes(self.best)):
            self._reach = Reach.COPYING
        whole = Search(self.problem, {}, rows, self._budget, self._reach)
        bound = self.problem.cost(self.best.table) + MARGIN
        tables = (
            whole.exhaustive(bound, self.problem.proof_width) if bound < self._too_wide else None
        )
        if tables is not None:
            self._keep(map(self._checked, tables))
            self.proved, self.unexamined = True, []
            return
        everywhere = self._neighbourhoods.for_rivals(self.best)
        self.unexamined = list(everywhere)
        while self.unexamined:
            old = self.best
            self._keep(
                self._fits(self.unexamined[0], self._local(_RIVAL_WIDTH), MARGIN, believed=True)
            )
            del self.unexamined[0]
            changed = {v for v, draft in self.best.table.items() if old.table.get(v) != draft}
            again = [n for n in everywhere if n & changed and n not in self.unexamined]
            self.unexamined += again

    def simplest_rivals(self) -> list[Fit[Draft]]:
        """Without those that only combine the changes of others."""
        best = self.best.table
        changes = {
            frozenset(
                (v, fit.table.get(v))
                for v in {*best, *fit.table}
                if fit.table.get(v) != best.get(v)
            ): fit
            for fit in self.rivals
        }
        kept: list[frozenset[tuple[Variable, Draft | None]]] = []
        for change in sorted(filter(None, changes), key=len):
            if not any(part < change and change - part in changes for part in kept):
                kept.append(change)
        return [changes[change] for change in kept]

    def other_suspects(self, row: int) -> frozenset[int]:
        """The rows that could as well be left out in place of this one."""
        free = self.problem.variables_of[row]
        fixed = {v: draft for v, draft in self.best.table.items() if v not in free}
        suspects: set[int] = set()
        others = [r for r in self._rows(free) if r not in self.left_out]
        support = Counter(v for other in others for v in self.problem.variables_of[other])
        for variable in free:
            sharing = [r for r in others if variable in self.problem.variables_of[r]]
            if support[variable] > 2:
                continue
            for other in sharing:
                rows = [row, *(r for r in others if r != other)]
                search = Search(self.problem, fixed, rows, self._budget)
                for table in search.beam(ROW - 1, self._local(_RIVAL_WIDTH))[:1]:
                    fit = self._checked(fixed | table)
                    is_close = fit.objective <= self.best.objective + 3 * MARGIN
                    if is_close and row not in fit.left_out:
                        suspects |= fit.left_out - self.left_out
        return frozenset(suspects)

    def _improve(self, free: Neighbourhood, beam: Beam) -> bool:
        before = self.best.objective
        self._keep(itertools.islice(self._fits(free, beam, -1), 3))
        return self.best.objective < before

    def _fits(
        self,
        free: Neighbourhood,
        beam: Beam,
        slack: int,
        *,
        believed: bool = False,
    ) -> Iterator[Fit[Draft]]:
        """Fits that differ from the best only in these variables, and cost at most `slack` more."""
        problem, best = self.problem, self.best
        fixed = {v: draft for v, draft in best.table.items() if v not in free}
        rows = self._rows(free)
        if believed:
            rows = [row for row in rows if row not in best.left_out]
        lost = len(best.left_out.intersection(rows))
        own_cost = problem.cost(best.table) - problem.cost(fixed)
        bound = ROW * lost - 1 if lost else own_cost + slack
        search = Search(problem, fixed, rows, self._budget, self._reach)
        tables = search.exhaustive(bound, _RIVAL_WIDTH) if believed else None
        for table in search.beam(bound, beam) if tables is None else tables:
            if fixed | table != best.table:
                yield self._checked(fixed | table)

    def _rows(self, free: Neighbourhood) -> list[int]:
        """The simplest rows of each variable, and some that are left out."""
        rows: set[int] = set()
        for variable in free:
            own = self.problem.rows_of[variable]
            rows.update(own[:_ROWS_A_VARIABLE])
            rows.update([row for row in own if row in self.left_out][: _ROWS_A_VARIABLE // 3])
        return sorted(rows)

    def _checked(self, table: dict[Variable, Draft]) -> Fit[Draft]:
        """The table's objective on all the rows. Only rows that it may change are run again."""
        old = self.best.table
        changed = [v for v in table.keys() | old.keys() if table.get(v) != old.get(v)]
        rows = {row for variable in changed for row in self.problem.rows_of.get(variable, ())}
        self._budget.spend(len(rows))
        return self._fit(table, self._uses | {row: self.problem.used(table, row) for row in rows})

    def _fit(
        self, table: dict[Variable, Draft], uses: dict[int, Iterable[Hashable] | None]
    ) -> Fit[Draft]:
        left_out = frozenset(row for row, used in uses.items() if used is None)
        table = self.problem.trimmed(table, set().union(*filter(None, uses.values())))
        return Fit(self.problem.cost(table) + ROW * len(left_out), table, left_out)

    def _adopt(self, table: dict[Variable, Draft]) -> Fit[Draft]:
        self._uses = {row: self.problem.used(table, row) for row in range(len(self.problem.cases))}
        return self._fit(table, self._uses)

    def _keep(self, fits: Iterable[Fit[Draft]]) -> None:
        """The cheapest becomes the best fit, and those that are nearly as cheap its rivals."""
        fits = list(fits)
        best = min(fits, key=lambda fit: fit.objective, default=self.best)
        if best.objective < self.best.objective:
            fits.append(self.best)
            self.best = self._adopt(best.table)
        self.rivals = [
            fit
            for fit in self.rivals + fits
            if fit.objective <= self.best.objective + MARGIN and fit.left_out == self.left_out
        ]
