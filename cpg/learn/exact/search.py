"""Branch and bound, one level at a time, for all the fits that cost no more than a bound.

Every row is matched against its label until it needs a decision. The decision that most rows wait
for is made next, so that a wrong option fails at once. If a level has more partial fits than the
search's width, it goes on with the most promising, and is then a beam search and not a proof.
"""

import heapq
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from cpg.learn.exact.problem import (
    ROW,
    Budget,
    Cursor,
    Draft,
    Need,
    Option,
    Problem,
    Reach,
    Variable,
)

_LOST_ROW = 16.0  # In the units of the guide: about as bad as four unlikely constants.
_CREDIT, _CREDIT_WITH_ESTIMATE = 0.2, 0.1  # For progress in a label.
_POWER = 4  # How much more a row counts for having fewer unknown variables.
_ALIKE = 1.0  # For each better move that differs from this one only in details.
_LEEWAY = 16.0  # A move that is much worse than the level's best is not worth its place.
_WORDS_A_STEP = 25  # Matching a long row is as much work as matching several short ones.
_RECENT = 3.0  # A choice shows itself wrong soonest if the rows that made it go on.


class Beam(NamedTuple):
    width: int
    deep: bool  # Whether the rows that have just moved go on before the others.
    estimates: bool = True  # Whether to go by the problem's estimate, or by progress alone.


@dataclass(slots=True)
class _State(Generic[Draft]):
    guide: float
    cost: int
    table: dict[Variable, Draft]
    waiting: dict[Need, list[Cursor]]
    unparsed: int  # The ambiguous rows from this one on have no parse chosen yet.
    complete: int  # A bit for each variable that has no decision left.
    outlook: Any
    recent: frozenset[Need | None] = frozenset()  # What the rows that moved last wait for.
    gist: int = 0  # A hash of the gists of its decisions.


class _Move(NamedTuple, Generic[Draft]):
    """A step from a state. Only those that stay in the beam are made into states."""

    guide: float
    cost: int
    parent: _State[Draft]
    need: Need | None  # None where a parse is chosen.
    option: Option[Draft] | None
    cursors: list[Cursor]
    outlook: Any


class Search(Generic[Draft]):
    def __init__(
        self,
        problem: Problem[Draft],
        fixed: dict[Variable, Draft],
        rows: list[int],
        budget: Budget,
        reach: Reach = Reach.ALL,
    ) -> None:
        self._part, self._budget = problem.restricted(fixed, rows, reach), budget
        self._is_deep = False
        self._bits: dict[Variable, int] = {}
        self._scopes: dict[int, int] = {}
        self._efforts = {r: max(1, len(problem.cases[r].words) // _WORDS_A_STEP) for r in rows}
        self._ambiguous: list[list[Cursor]] = []
        self._root = _State[Draft](0, 0, {}, {}, 0, 0, None)
        for row in rows:
            budget.spend()
            free = problem.variables_of[row] - fixed.keys()
            self._scopes[row] = sum(self._bits.setdefault(v, 1 << len(self._bits)) for v in free)
            starts = self._part.starts(row)
            if len(starts) > 1:
                self._ambiguous.append(starts)
            elif not (cursor := starts and self._part.advance(starts[0], {})):
                self._root.cost += ROW
            elif cursor.need:
                self._root.waiting.setdefault(cursor.need, []).append(cursor)

    def beam(self, bound: int, beam: Beam) -> list[dict[Variable, Draft]]:
        """Some of the fits, cheapest first."""
        return self._run(bound, beam, only_proof=False) or []

    def exhaustive(self, bound: int, width: int) -> list[dict[Variable, Draft]] | None:
        """All of the fits, or None if some level is wider than this."""
        return self._run(bound, Beam(width, deep=False, estimates=False), only_proof=True)

    def _run(self, bound: int, beam: Beam, only_proof: bool) -> list[dict[Variable, Draft]] | None:
        width, self._is_deep = beam.width, beam.deep
        self._root.outlook = self._part.first_outlook() if beam.estimates else None
        states = [self._root] if self._root.cost <= bound else []
        done: list[_State[Draft]] = []
        while states:
            moves: list[_Move[Draft]] = []
            for state in states:
                if state.waiting or state.unparsed < len(self._ambiguous):
                    moves += self._moves(state, bound)
                    if only_proof and len(moves) > width:
                        return None
                else:
                    done.append(state)
            if moves and not only_proof:
                moves = _varied(moves, width)
            states = [self._make(move) for move in moves]
        done.sort(key=lambda state: (state.cost, state.guide))
        return [state.table for state in done]

    def _moves(self, state: _State[Draft], bound: int) -> list[_Move[Draft]]:
        need, weight = self._next(state)
        if need is None or (not weight and state.unparsed < len(self._ambiguous)):
            return self._parse_moves(state, bound)
        cursors, variable = state.waiting[need], need[0]
        table, advance = dict(state.table), self._part.advance
        spare = min((bound - state.cost) // ROW, len(cursors))
        credit = _CREDIT if state.outlook is None else _CREDIT_WITH_ESTIMATE
        before = state.guide + credit * sum(cursor.progress for cursor in cursors)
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
                    guide -= credit * after.progress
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
        if spare == len(cursors):
            guide, cost = before + _LOST_ROW * spare, state.cost + ROW * spare
            moves.append(_Move(guide, cost, state, need, None, [], state.outlook))
        return moves

    def _next(self, state: _State[Draft]) -> tuple[Need | None, float]:
        """A row counts for more the fewer unknown variables it has."""
        best: tuple[Need | None, float] = None, -1.0
        unknown, scopes = ~state.complete, self._scopes
        for need, cursors in state.waiting.items():
            weight = 0.0
            for cursor in cursors:
                if not cursor.passive:
                    weight += ((scopes[cursor.row] & unknown).bit_count() or 1) ** -_POWER
            if self._is_deep and need in state.recent:
                weight *= _RECENT
            if weight > best[1]:
                best = need, weight
        return best

    def _parse_moves(self, state: _State[Draft], bound: int) -> list[_Move[Draft]]:
        moves: list[_Move[Draft]] = []
        for start in self._ambiguous[state.unparsed]:
            self._budget.spend()
            if cursor := self._part.advance(start, state.table):
                move = _Move(
                    state.guide,
                    state.cost,
                    state,
                    None,
                    None,
                    [cursor],
                    state.outlook,
                )
                if cursor.need is None:
                    return [move]
                moves.append(move)
        if state.cost + ROW <= bound:
            moves.append(
                _Move(
                    state.guide + _LOST_ROW, state.cost + ROW, state, None, None, [], state.outlook
                )
            )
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
        new.gist, new.recent = _gist(move), frozenset([cursor.need for cursor in move.cursors])
        if move.need is None:
            new.unparsed += 1
        else:
            del new.waiting[move.need]
            if move.option:
                new.table = {**old.table, move.need[0]: move.option.draft}
                if move.option.complete:
                    new.complete |= self._bits.get(move.need[0], 0)
        for cursor in move.cursors:
            if cursor.need:
                new.waiting[cursor.need] = [*new.waiting.get(cursor.need, ()), cursor]
        return new


def _gist(move: _Move[Draft]) -> int:
    return hash((move.parent.gist, move.need, move.option and move.option.gist))


def _varied(moves: list[_Move[Draft]], width: int) -> list[_Move[Draft]]:
    """The most promising moves, but not so many alike that they crowd out the others."""
    alike: Counter[int] = Counter()

    def rank(move: _Move[Draft]) -> float:
        gist = _gist(move)
        alike[gist] += 1
        return move.guide + _ALIKE * min(alike[gist] - 1, 12)

    moves.sort(key=lambda move: move.guide)
    worst = math.inf if moves[0].outlook is None else moves[0].guide + _LEEWAY + width / 2
    moves = [move for move in moves if move.guide <= worst]
    return heapq.nsmallest(width, moves, key=rank)
