"""Branch and bound over the decisions that make up programs.

Every row is matched against its label until it needs a decision. The decision that most rows wait
for is made next, so that a wrong option fails at once. Partial fits are queued by their number of
decisions, and a pass goes down these levels and extends the most promising one of each. This is
cyclic best-first search: it finds a fit early, and rules none out if it is given enough passes.
"""

import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any, Generic, NamedTuple

from cpg.learn.exact.problem import (
    ROW,
    Budget,
    Cursor,
    Draft,
    Need,
    Option,
    Problem,
    Style,
    Variable,
)

# These are in the units of the guide, and only order the search.
_LOST_ROW = 5.0
_CREDIT = 0.3  # For progress in a label.
_LEEWAY = 3.0  # A move waits one pass for each time that it is this much worse than its level.
_POWER = 4  # How much more a row counts for having fewer unknown variables.
_RECENT = 3.0  # A choice shows itself wrong soonest if the rows that made it go on.
_MOST_DEAD_ENDS = 8  # That one pass goes through at one level.
_WORDS_A_STEP = 25  # Matching a long row is as much work as matching several short ones.


@dataclass(slots=True)
class _Waiting:
    """The cursors that wait for one decision. Many states share it."""

    cursors: list[Cursor]
    scope: int  # A bit for each variable of their rows.
    weights: dict[int, float] = field(default_factory=dict)  # By which of those are unknown.


@dataclass(slots=True)
class _State(Generic[Draft]):
    guide: float
    cost: int
    table: dict[Variable, Draft]
    waiting: dict[Need, _Waiting]
    unparsed: int  # The ambiguous rows from this one on have no parse chosen yet.
    complete: int  # A bit for each variable that has no decision left.
    outlook: Any
    recent: frozenset[Need | None] = frozenset()  # What the rows that moved last wait for.


class _Move(NamedTuple, Generic[Draft]):
    """A step from a state. It is made into a state only when its turn comes."""

    guide: float
    cost: int
    parent: _State[Draft]
    need: Need | None  # None where a parse is chosen.
    option: Option[Draft] | None
    cursors: list[Cursor]
    outlook: Any


@dataclass(slots=True)
class _Level(Generic[Draft]):
    queue: list[tuple[float, int, _Move[Draft]]] = field(default_factory=list)
    order: Iterator[int] = field(default_factory=itertools.count)
    best: float = math.inf  # The lowest guide that it has had.

    def add(self, move: _Move[Draft]) -> None:
        heapq.heappush(self.queue, (move.guide, next(self.order), move))
        self.best = min(self.best, move.guide)

    def take(self, bound: int, leeway: float) -> _Move[Draft] | None:
        while self.queue and self.queue[0][0] <= self.best + leeway:
            *_, move = heapq.heappop(self.queue)
            if move.cost <= bound:
                return move
        return None


class Search(Generic[Draft]):
    def __init__(
        self,
        problem: Problem[Draft],
        fixed: dict[Variable, Draft],
        rows: list[int],
        budget: Budget,
        style: Style,
    ) -> None:
        self._part, self._budget = problem.restricted(fixed, rows, style), budget
        self._bits: dict[Variable, int] = {}
        self._scopes: dict[int, int] = {}
        self._efforts = {r: max(1, len(problem.cases[r].words) // _WORDS_A_STEP) for r in rows}
        self._ambiguous: list[list[Cursor]] = []
        self._root = _State[Draft](0, 0, {}, {}, 0, 0, None)
        cursors = []
        for row in rows:
            budget.spend()
            free = problem.variables_of[row] - fixed.keys()
            self._scopes[row] = sum(self._bits.setdefault(v, 1 << len(self._bits)) for v in free)
            starts = self._part.starts(row)
            if len(starts) > 1:
                self._ambiguous.append(starts)
            elif not (cursor := starts and self._part.advance(starts[0], {})):
                self._root.cost += ROW
            else:
                cursors.append(cursor)
        self._add(self._root, cursors)
        self._estimates = style.estimates
        self._levels: list[_Level[Draft]] = []
        self._passes = 0
        self._failures: dict[Need, int] = {}

    @property
    def is_exhausted(self) -> bool:
        return self._passes > 0 and not any(level.queue for level in self._levels)

    def fits(self, bound: int, passes: int) -> list[dict[Variable, Draft]]:
        """The fits within the bound that these further passes find, cheapest first.

        The bound may be lowered from one call to the next, but not raised.
        """
        done: list[_State[Draft]] = []
        for _ in range(passes):
            self._passes += 1
            if self._passes == 1 and self._root.cost <= bound:
                if self._estimates:
                    self._root.outlook = self._part.first_outlook(self._budget)
                self._extend(self._root, 0, bound, done)
            for depth, level in enumerate(self._levels, 1):
                for _ in range(_MOST_DEAD_ENDS):
                    move = level.take(bound, _LEEWAY * self._passes)
                    if not move or self._extend(self._make(move), depth, bound, done):
                        break
        return _cheapest_first(done)

    def exhaustive(self, bound: int, width: int) -> list[dict[Variable, Draft]] | None:
        """All of the fits, a level at a time. None as soon as a level is wider than this."""
        states = [self._root] if self._root.cost <= bound else []
        done: list[_State[Draft]] = []
        while states:
            moves: list[_Move[Draft]] = []
            for state in states:
                if self._is_done(state):
                    done.append(state)
                else:
                    moves += self._moves(state, bound)
                if len(moves) > width:
                    return None
            states = [self._make(move) for move in moves]
        return _cheapest_first(done)

    def _is_done(self, state: _State[Draft]) -> bool:
        return not state.waiting and state.unparsed == len(self._ambiguous)

    def _extend(
        self, state: _State[Draft], depth: int, bound: int, done: list[_State[Draft]]
    ) -> bool:
        """Queue the state's moves. False at a dead end, where each loses several rows."""
        if self._is_done(state):
            done.append(state)
            return True
        if depth == len(self._levels):
            self._levels.append(_Level())
        moves = self._moves(state, bound)
        for move in moves:
            self._levels[depth].add(move)
        return any(move.cost - state.cost < 2 * ROW for move in moves)

    def _moves(self, state: _State[Draft], bound: int) -> list[_Move[Draft]]:
        need = self._next(state)
        if need is None:
            return self._parse_moves(state, bound)
        cursors, variable = state.waiting[need].cursors, need[0]
        if state.unparsed < len(self._ambiguous) and all(cursor.passive for cursor in cursors):
            return self._parse_moves(state, bound)
        table, advance = dict(state.table), self._part.advance
        spare = min((bound - state.cost) // ROW, len(cursors))
        before = state.guide + _CREDIT * sum(cursor.progress for cursor in cursors)
        effort = max(self._efforts[cursor.row] for cursor in cursors)
        moves = []
        for option in self._part.options(need, cursors, state.table, spare):
            cost = state.cost + option.cost
            if cost > bound:
                continue
            table[variable] = option.draft
            guide, moved = before + option.guide, []
            for cursor in cursors:
                if after := advance(cursor, table):
                    guide -= _CREDIT * after.progress
                    moved.append(after)
                elif (cost := cost + ROW) > bound:
                    break
                else:
                    guide += _LOST_ROW
            self._budget.spend(effort + len(moved))
            if moved and cost <= bound:
                outlook = None
                if state.outlook is not None:
                    outlook, rise = self._part.outlook(state.outlook, need, option, cursors, table)
                    guide += rise
                moves.append(_Move(guide, cost, state, need, option, moved, outlook))
        if not any(2 * len(move.cursors) > len(cursors) for move in moves):
            self._failures[need] = self._failures.get(need, 0) + 1
        if spare == len(cursors):
            guide, cost = before + _LOST_ROW * spare, state.cost + ROW * spare
            moves.append(_Move(guide, cost, state, need, None, [], state.outlook))
        return moves

    def _next(self, state: _State[Draft]) -> Need | None:
        """Rows with few unknowns go first, and so do decisions that have often failed."""
        best: tuple[Need | None, float] = None, -1.0
        for need, waiting in state.waiting.items():
            unknown = waiting.scope & ~state.complete
            if (weight := waiting.weights.get(unknown)) is None:
                weight = 0.0
                for cursor in waiting.cursors:
                    unknowns = (self._scopes[cursor.row] & unknown).bit_count() or 1
                    weight += cursor.weight * unknowns**-_POWER
                waiting.weights[unknown] = weight
            if self._estimates and need in state.recent:
                weight *= _RECENT
            weight *= 1 + self._failures.get(need, 0)
            if weight > best[1]:
                best = need, weight
        return best[0]

    def _parse_moves(self, state: _State[Draft], bound: int) -> list[_Move[Draft]]:
        moves: list[_Move[Draft]] = []
        for start in self._ambiguous[state.unparsed]:
            self._budget.spend()
            if cursor := self._part.advance(start, state.table):
                move = _Move(state.guide, state.cost, state, None, None, [cursor], state.outlook)
                if cursor.need is None:
                    return [move]
                moves.append(move)
        if state.cost + ROW <= bound:
            guide, cost = state.guide + _LOST_ROW, state.cost + ROW
            moves.append(_Move(guide, cost, state, None, None, [], state.outlook))
        return moves

    def _make(self, move: _Move[Draft]) -> _State[Draft]:
        old = move.parent
        new = _State(
            move.guide,
            move.cost,
            old.table,
            dict(old.waiting),
            old.unparsed,
            old.complete,
            move.outlook,
        )
        new.recent = frozenset([cursor.need for cursor in move.cursors])
        if move.need is None:
            new.unparsed += 1
        else:
            del new.waiting[move.need]
            if move.option:
                new.table = {**old.table, move.need[0]: move.option.draft}
                if move.option.complete:
                    new.complete |= self._bits.get(move.need[0], 0)
        self._add(new, move.cursors)
        return new

    def _add(self, state: _State[Draft], cursors: list[Cursor]) -> None:
        by_need: dict[Need, list[Cursor]] = {}
        for cursor in cursors:
            if cursor.need:
                by_need.setdefault(cursor.need, []).append(cursor)
        for need, own in by_need.items():
            old = state.waiting.get(need) or _Waiting([], 0)
            scope = reduce(or_, [self._scopes[cursor.row] for cursor in own], old.scope)
            state.waiting[need] = _Waiting(old.cursors + own, scope)


def _cheapest_first(states: list[_State[Draft]]) -> list[dict[Variable, Draft]]:
    return [state.table for state in sorted(states, key=lambda state: (state.cost, state.guide))]
