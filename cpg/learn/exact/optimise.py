"""Lowering the objective: the whole problem is searched, and then small parts of the best fit.

Searching a neighbourhood again, with the rest fixed, repairs rows that were left out, makes
programs simpler, and finds the rivals. This is known as large neighbourhood search.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic

from cpg.learn.exact.neighbourhoods import Neighbourhood, Neighbourhoods
from cpg.learn.exact.problem import (
    COMPUTING,
    COPYING,
    MARGIN,
    ROW,
    Budget,
    Doubt,
    Draft,
    Fit,
    Problem,
    Style,
    Variable,
)
from cpg.learn.exact.search import Search

_ROWS_A_VARIABLE = 12  # A search sees about this many, and its fits are checked on the others.
_MOST_FAILURES = 12  # Of repairs in a row.
_PASSES = 12  # Of the search of a neighbourhood.
_REPAIRS_CHECKED = 3
# A neighbourhood with no more partial fits at a time is searched to the end.
_WIDTH, _WIDTH_IF_LOOSE = 20, 256


class Optimiser(Generic[Draft]):
    """Holds the best fit so far, so that there is one whenever the time runs out."""

    def __init__(
        self, problem: Problem[Draft], budget: Budget, parent: "Optimiser[Draft] | None" = None
    ) -> None:
        """`parent` has the problem that this one refines."""
        self.problem, self._budget, self._parent = problem, budget, parent
        self._neighbourhoods = Neighbourhoods(problem)
        self._uses: dict[int, Iterable[Hashable] | None] = {}
        self._adopt({})
        self._style = COMPUTING  # Of the searches of neighbourhoods.
        self._tried: set[Neighbourhood] = set()  # Those that could not improve the best fit.
        self._too_wide = math.inf  # A bound for which the fits are too many to list.
        self.proved = False
        self.rivals: list[Fit[Draft]] = []
        self.unexamined: list[Neighbourhood] = [self._everything]

    @property
    def _everything(self) -> Neighbourhood:
        return frozenset(self.problem.rows_of)

    @property
    def objective(self) -> int:
        return self.fit.objective

    @property
    def size(self) -> int:
        """The objective without the rows that are left out."""
        return self.fit.cost + self.fit.surcharge

    @property
    def left_out(self) -> frozenset[int]:
        return self.fit.left_out

    @property
    def is_sound(self) -> bool:
        """Once a fit has every row and memorises none, only its rivals are of interest."""
        return not self.left_out and self.doubt < Doubt.MEMORISES

    @property
    def pays(self) -> bool:
        """Whether the fit is better in some way than that of the problem with fewer variables."""
        old = self._parent
        if old is None or self.objective < old.objective:
            return True
        return bool(self.fit.table) and self.size < old.size

    @property
    def fails_together(self) -> bool:
        """Whether a third of some variable's rows are left out. Wrong labels are more scattered."""
        failures = Counter(v for row in self.left_out for v in self.problem.variables_of[row])
        rows_of = self.problem.rows_of
        return any(count > 3 and 3 * count > len(rows_of[v]) for v, count in failures.items())

    def prove(self) -> None:
        """List every fit of all the rows within ever higher bounds, while they are few enough."""
        for bound in self.problem.low_bounds:
            search = self._local({}, list(range(len(self.problem.cases))))
            tables = search.exhaustive(bound, self.problem.proof_width)
            if tables is None:
                self._too_wide = bound
                return
            if tables:
                self._keep(map(self._checked, tables))
                if self.objective + MARGIN <= bound and not self.problem.unshared():
                    self.proved, self.unexamined = True, []
                return

    @property
    def work(self) -> int:
        """About the steps of one pass of a search."""
        return sum(len(self.problem.variables_of[row]) for row in self._rows(self._everything))

    def attempt(self, style: Style, ceiling: Callable[[], float]) -> Iterator[None]:
        """Search the whole problem, a pass at a time, for better fits below a falling ceiling.

        Below the price of a row, a wrong turn ends at the first row that it fails.
        """
        search, rows = None, set[int]()
        while not (search and search.is_exhausted):
            # The search sees only some of the rows, which must include some that the fit fails.
            if search is None or (self.left_out and rows.isdisjoint(self.left_out)):
                wanted = set(self._rows(self._everything))
                if search is None or not wanted <= rows:
                    rows = wanted
                    search = Search(self.problem, {}, sorted(rows), self._budget, style)
            lost = len(rows & self.left_out)
            bound = min(ceiling(), ROW * lost - 1 if lost else self.fit.objective - 1)
            before = self.fit
            self._keep(map(self._checked, search.fits(int(bound), 1)))
            if self.fit is not before:
                self._style = self._style._replace(estimates=style.estimates, counts=style.counts)
            yield

    def _local(self, fixed: dict[Variable, Draft], rows: list[int]) -> Search[Draft]:
        """A search of a neighbourhood, in the style that has worked on this problem."""
        return Search(self.problem, fixed, rows, self._budget, self._style)

    def repair(self, most_failures: int = _MOST_FAILURES) -> Iterator[None]:
        """Search the neighbourhoods of the rows that are left out, unless most of them are."""
        failures = 0
        while failures < most_failures and 3 * len(self.left_out) <= 2 * len(self.problem.cases):
            around = self._neighbourhoods.around_left_out(self.fit)
            free = next((each for each in around if each not in self._tried), None)
            if free is None:
                return
            self._tried.add(free)
            before, fixed, rows = len(self.left_out), self._outside(free), self._rows(free)
            bound = ROW * len(self.left_out.intersection(rows)) - 1
            tables = self._local(fixed, rows).fits(bound, _PASSES)
            self._keep(self._checked(fixed | table) for table in tables[:_REPAIRS_CHECKED])
            failures = 0 if len(self.left_out) < before else failures + 1
            yield

    def dive(self, style: Style) -> Iterator[None]:
        """Make one pass that leaves out the rows where it goes wrong, and then repair them.

        A large problem has too many such places for any one pass to get them all right.
        """
        other = Optimiser(self.problem, self._budget)
        other._style = COPYING
        next(other.attempt(style, lambda: math.inf))
        for _ in other.repair():
            yield
        self._keep([self._checked(other.fit.table)])
        yield

    def simplify(self) -> Iterator[None]:
        """Search each neighbourhood for a cheaper fit of the same rows, until none has one."""
        barren: set[Neighbourhood] = set()
        while todo := [
            n for n in self._neighbourhoods.for_simplifying(self.fit) if n not in barren
        ]:
            for free in todo:
                old = self.fit
                # The estimate may be what led to this fit.
                self._keep(self._alike(free, -1, self._style._replace(estimates=False)))
                barren = self._unaffected({*barren, free}, old)
                yield

    def _unaffected(self, searched: set[Neighbourhood], old: Fit[Draft]) -> set[Neighbourhood]:
        """The neighbourhoods that need no new search, now that the old fit has been replaced."""
        if self.fit is old:
            return searched
        changed = _changed(old.table, self.fit.table)
        return {each for each in searched if each.isdisjoint(changed)}

    def inherit(self, other: "Optimiser[Draft]") -> None:
        """Take over the fit of a problem with fewer variables, if it is better."""
        old, new = other.problem, self.problem
        table = {
            new.variable(row, parse, node): draft
            for row, case in enumerate(old.cases)
            for parse, nodes in enumerate(case.trees)
            for node in nodes
            if (draft := other.fit.table.get(old.variable(row, parse, node))) is not None
        }
        self._style = other._style._replace(computes=True)
        self._keep([self._checked(table)])

    def unshared(self) -> "Optimiser[Draft]":
        """An optimiser of the problem with no variables tied together, which starts at this fit."""
        if not (problem := self.problem.unshared()):
            return self
        other = Optimiser(problem, self._budget)
        other.inherit(self)
        return other

    def settle(self) -> None:
        """Simplify the best fit until no neighbourhood can, and collect its rivals."""
        rows = [row for row in range(len(self.problem.cases)) if row not in self.left_out]
        # Steps that compute are for what plain copying does not explain.
        computes = self.doubt == Doubt.MEMORISES or self.problem.computes(self.fit)
        self._style = self._style._replace(computes=computes)
        bound = self.fit.cost + MARGIN
        tables = None
        if bound < self._too_wide:
            tables = self._local({}, rows).exhaustive(bound, self.problem.proof_width)
        if tables is not None:
            self._keep(map(self._checked, tables))
            self.proved, self.unexamined = True, []
            return
        self.unexamined = self._neighbourhoods.for_rivals(self.fit)
        barren: set[Neighbourhood] = set()
        while self.unexamined:
            old, free = self.fit, self.unexamined[0]
            if fits := self._alike(free, MARGIN, self._style):
                self._keep(fits)
            else:
                barren.add(free)
            del self.unexamined[0]
            if self.fit is not old:
                # The rivals of the old fit now cost too much, so they must be found again.
                barren = self._unaffected(barren, old)
                around = self._neighbourhoods.for_rivals(self.fit)
                self.unexamined = [each for each in around if each not in barren]

    def simplest_rivals(self) -> list[Fit[Draft]]:
        """Without those that only combine the changes of others."""
        changes = {
            frozenset((v, fit.table.get(v)) for v in _changed(self.fit.table, fit.table)): fit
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
        fixed = self._outside(free)
        suspects: set[int] = set()
        others = [r for r in self._rows(free) if r not in self.left_out]
        support = Counter(v for other in others for v in self.problem.variables_of[other])
        for variable in free:
            sharing = [r for r in others if variable in self.problem.variables_of[r]]
            if support[variable] > 2:
                continue
            for other in sharing:
                rows = [row, *(r for r in others if r != other)]
                for table in self._local(fixed, rows).fits(ROW - 1, _PASSES)[:1]:
                    fit = self._checked(fixed | table)
                    is_close = fit.objective <= self.fit.objective + 3 * MARGIN
                    if is_close and row not in fit.left_out:
                        suspects |= fit.left_out - self.left_out
        return frozenset(suspects)

    def _outside(self, free: Neighbourhood) -> dict[Variable, Draft]:
        return {v: draft for v, draft in self.fit.table.items() if v not in free}

    def _alike(self, free: Neighbourhood, slack: int, style: Style) -> list[Fit[Draft]]:
        """Fits of the same rows, different only in these variables, at most `slack` dearer."""
        fixed = self._outside(free)
        rows = [row for row in self._rows(free) if row not in self.left_out]
        bound = self.fit.cost - self.problem.cost(fixed) + slack
        search = Search(self.problem, fixed, rows, self._budget, style)
        tables = search.exhaustive(bound, self._width(free))
        if tables is None:
            tables = search.fits(bound, _PASSES)
        return [self._checked(fixed | t) for t in tables if fixed | t != self.fit.table]

    def _width(self, free: Neighbourhood) -> int:
        """Where a variable that one row alone has is known to have a rival, there may be more."""
        lone = [v for v in free if len(self.problem.rows_of[v]) == 1]
        is_loose = any(r.table.get(v) != self.fit.table.get(v) for r in self.rivals for v in lone)
        return _WIDTH_IF_LOOSE if is_loose else _WIDTH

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
        changed = _changed(self.fit.table, table)
        rows = {row for variable in changed for row in self.problem.rows_of.get(variable, ())}
        self._budget.spend(len(rows))
        return self._fit(table, self._uses | {row: self.problem.used(table, row) for row in rows})

    def _fit(
        self, table: dict[Variable, Draft], uses: dict[int, Iterable[Hashable] | None]
    ) -> Fit[Draft]:
        left_out = frozenset(row for row, used in uses.items() if used is None)
        table = self.problem.trimmed(table, set().union(*filter(None, uses.values())))
        fit = Fit(table, left_out, self.problem.cost(table))
        return fit._replace(surcharge=self.problem.surcharge(fit))

    def _adopt(self, table: dict[Variable, Draft]) -> None:
        self._uses = {row: self.problem.used(table, row) for row in range(len(self.problem.cases))}
        self.fit: Fit[Draft] = self._fit(table, self._uses)
        self.choosing: int = self.problem.choosing(self.fit)
        least = Doubt.ODD if self.fit.surcharge else Doubt.NONE
        self.doubt: Doubt = max(least, self.problem.doubt(self.fit))

    def _keep(self, fits: Iterable[Fit[Draft]]) -> None:
        """The cheapest becomes the best fit, and those that are nearly as cheap its rivals."""
        fits = list(fits)
        # A choice gains its evidence a row at a time, so here more rows always come first.
        best = min([self.fit, *fits], key=lambda fit: (len(fit.left_out), fit.objective))
        if best is not self.fit:
            fits.append(old := self.fit)
            self._adopt(best.table)
            self._tried = self._unaffected(self._tried, old)
        self.rivals = [
            fit
            for fit in self.rivals + fits
            if fit.objective <= self.fit.objective + MARGIN and fit.left_out == self.left_out
        ]


def _changed(old: dict[Variable, Draft], new: dict[Variable, Draft]) -> set[Variable]:
    return {v for v in old.keys() | new.keys() if old.get(v) != new.get(v)}
