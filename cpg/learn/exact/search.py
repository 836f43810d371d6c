"""Branch and bound for all the cheapest ways to fit some examples.

Every example runs until it needs a choice that has not been made: the next step of a program,
say. The choice that most examples wait for is made first, so that a wrong one fails at once.
Examples that no longer share an open module are solved apart, which keeps independent ties from
multiplying.
"""

import itertools
import math
import time
from collections import Counter
from collections.abc import Generator, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from cpg.model.model import MOST_RIVALS

MOST_RIVALS_OF_ONE = 32  # A rule whose children write the same can order them in any way.
Learned = dict[Any, Any]


@dataclass(slots=True, eq=False)
class Run:
    """An example, part of the way through its output."""

    scope: int  # Its modules, a bit each.
    state: Any
    need: Hashable = None  # The choice that it waits for.
    urgency: int = 0  # That choice comes before any with less.
    parses: tuple["Run", ...] = ()  # Instead of a state, if its parse is still to be chosen.


class Problem(Protocol):
    @property
    def closed(self) -> int:
        """The modules that have no choice left to make."""

    def advance(self, run: Run) -> Run | bool:
        """Go on to the next open choice, or say whether the example came out right."""

    def options(self, need: Any, waiting: list[Run]) -> Iterable[tuple[int, Any]]:
        """Each way to make the choice, with its cost."""

    def choose(self, need: Any, option: Any) -> Learned:
        """Make the choice, and return what it finishes."""

    def undo(self, need: Any) -> None: ...

    def at_least(self, scope: int) -> int:
        """A lower bound on what these modules will still cost."""


@dataclass
class Fits:
    """The cheapest models: what they agree on, and independent sets of alternatives."""

    cost: int = 0
    agreed: Learned = field(default_factory=dict)
    doubts: list[list[Learned]] = field(default_factory=list)
    undecided: set[Any] = field(default_factory=set)

    def each(self) -> Iterable[Learned]:
        for picks in itertools.product(*self.doubts):
            yield self.agreed | {key: value for pick in picks for key, value in pick.items()}


class OutOfTime(Exception):
    def __init__(self) -> None:
        self.open: list[Any] = []  # The choices that the search tried hardest to make.


class _Overrun(Exception):
    pass


class Budget:
    """A limit in seconds, and for searches that must end the same way everywhere, in steps."""

    def __init__(self, seconds: float, steps: float = math.inf) -> None:
        self.seconds = seconds
        self._deadline = time.monotonic() + seconds
        self.steps = steps
        self._left = math.inf  # Of the innermost `at_most`.

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        self._left -= steps
        if self.steps < 0 or time.monotonic() > self._deadline:
            raise OutOfTime
        if self._left < 0:
            raise _Overrun

    @contextmanager
    def at_most(self, steps: float) -> Iterator[None]:
        """Leave the block, with no error, once it has spent this many steps."""
        before = self._left
        self._left = share = min(steps, before)
        try:
            yield
        except _Overrun:
            if before <= steps:  # It is an outer block's steps that ran out.
                raise
        finally:
            self._left += before - share if share < before else 0


_Search = Generator[Any, Fits | None, Fits | None]


class Search:
    def __init__(self, problem: Problem, budget: Budget, follow_up: bool = False) -> None:
        """With `follow_up`, what a choice leads to is chosen next, until something is finished."""
        self._problem, self._follow_up = problem, follow_up
        self._budget = budget
        self._failures: Counter[Hashable] = Counter()
        self._cut = False
        self._recent: set[Hashable] = set()  # What the last choice led to.

    def cheapest(self, examples: list[list[Run]]) -> Fits | None:
        """Each example is given as one run for each of its parses."""
        runs = self._advance([self._either(parses) for parses in examples])
        if runs is None:
            return None
        slack = 4
        try:
            while True:
                self._cut = False
                fits = _unrolled(self._apart(runs, self._problem.at_least(scope_of(runs)) + slack))
                if fits or not self._cut:
                    return fits
                slack += slack // 2
        except OutOfTime as stopped:
            stopped.open = [need for need, _ in self._failures.most_common()]
            stopped.open += [run.need for run in runs if not run.parses]
            raise

    @staticmethod
    def _either(parses: list[Run]) -> Run:
        return Run(scope_of(parses), None, parses=tuple(parses)) if parses[1:] else parses[0]

    def _advance(self, runs: Iterable[Run]) -> list[Run] | None:
        moved = []
        for run in runs:
            result = run if run.parses else self._problem.advance(run)
            if result is False:
                return None
            if result is not True:
                moved.append(result)
        return moved

    def _apart(self, runs: list[Run], bound: float) -> _Search:
        groups: list[tuple[int, list[Run]]] = []
        unclosed = ~self._problem.closed
        for run in runs:
            scope, members, others = run.scope & unclosed, [run], []
            for group in groups:
                if group[0] & scope:
                    scope, members = scope | group[0], group[1] + members
                else:
                    others.append(group)
            groups = [*others, (scope, members)]
        groups.sort(key=lambda group: (group[0] & unclosed).bit_count())
        floors = [self._problem.at_least(scope) for scope, _ in groups]
        whole, reserved = Fits(), sum(floors)
        for (_, members), floor in zip(groups, floors):
            reserved -= floor
            part = yield self._together(members, bound - whole.cost - reserved)
            if part is None:
                return None
            whole.cost += part.cost
            whole.agreed = part.agreed | whole.agreed if whole.agreed else part.agreed
            whole.doubts += part.doubts
            whole.undecided |= part.undecided
        return whole

    def _together(self, runs: list[Run], bound: float) -> _Search:
        problem = self._problem
        if not runs:
            return Fits()
        if problem.at_least(scope_of(runs)) > bound:
            self._cut = True
            return None
        need, waiting = self._next(runs)
        rest = [run for run in runs if run.need != need] if need is not None else runs[:]
        options: Iterable[tuple[int, Any]]
        if need is None:
            rest.remove(waiting[0])
            options = [(0, parse) for parse in waiting[0].parses]
        else:
            options = problem.options(need, waiting)
        ties: list[Fits] = []
        for cost, option in options:
            self._budget.spend()
            if cost > bound:
                self._cut = True
                continue
            learned = {} if need is None else problem.choose(need, option)
            moved = self._advance([option] if need is None else waiting)
            if moved is not None:
                self._recent = {run.need for run in moved if self._follow_up and not learned}
                solve = self._apart if learned or len(moved) < len(waiting) else self._together
                fits = yield solve(moved + rest, bound - cost)
                if fits:
                    fits.cost += cost
                    fits.agreed.update(learned)
                    ties = [*ties, fits] if fits.cost == bound else [fits]
                    bound = fits.cost
            if need is not None:
                problem.undo(need)
                if ties and not bound and need[0] in ties[-1].undecided:
                    # It has too many fits to list, so rather than look for more, trust none.
                    return Fits(undecided=_modules(ties))
        if not ties and need is not None:
            self._failures[need] += 1
        return merge(ties) if ties else None

    def _next(self, runs: list[Run]) -> tuple[Any, list[Run]]:
        waiting: dict[Hashable, list[Run]] = {}
        for run in runs:
            waiting.setdefault(run.need, []).append(run)
        unparsed = waiting.pop(None, [])
        if not waiting:
            return None, [min(unparsed, key=lambda run: len(run.parses))]
        needs, recent, failures = list(waiting.items()), self._recent, self._failures
        ranks = [
            (some[0].urgency, need in recent, len(some) * (1 + failures.get(need, 0)))
            for need, some in needs
        ]
        return needs[ranks.index(max(ranks))]


def scope_of(runs: Iterable[Run]) -> int:
    scope = 0
    for run in runs:
        scope |= run.scope
    return scope


def _modules(ties: list[Fits]) -> set[Any]:
    picks = (pick for fits in ties for doubt in fits.doubts for pick in doubt)
    return set().union(*picks, *(fits.undecided.union(fits.agreed) for fits in ties))


def merge(ties: list[Fits]) -> Fits:
    """The union of sets of models."""
    if len(ties) == 1:
        return ties[0]
    first = ties[0].agreed
    agreed = {k: v for k, v in first.items() if all(f.agreed.get(k, ...) == v for f in ties[1:])}
    undecided = set().union(*(fits.undecided for fits in ties))
    shared = [doubt for doubt in ties[0].doubts if all(doubt in fits.doubts for fits in ties[1:])]
    own = [
        Fits(
            agreed={k: v for k, v in fits.agreed.items() if k not in agreed},
            doubts=[doubt for doubt in fits.doubts if doubt not in shared],
        )
        for fits in ties
    ]
    differing = _modules(own)
    most = MOST_RIVALS if len(differing) > 1 else MOST_RIVALS_OF_ONE
    if sum(math.prod(map(len, fits.doubts)) for fits in own) > most:
        return Fits(ties[0].cost, agreed, shared, undecided | differing)
    models = ({k: v for k, v in m.items() if k not in undecided} for f in own for m in f.each())
    distinct = list({frozenset(model.items()): model for model in models}.values())
    if len(distinct) == 1:
        return Fits(ties[0].cost, agreed | distinct[0], shared, undecided)
    return Fits(ties[0].cost, agreed, [*shared, distinct], undecided)


def _unrolled(search: _Search) -> Fits | None:
    """Run nested searches on a list and not on Python's stack, as there is a level a choice."""
    stack, result = [search], None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
    return result
