"""An estimate of what the unfinished programs will still cost, to order the search.

Each piece of the labels has a cheapest set of modules that could write it just so often. A program
that takes a piece from them, or ends without one, looks worse.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from cpg.learn.exact.copy.choices import Variant
from cpg.learn.exact.copy.guide.counts import Counts, Fields, Tally, pieces_of, total
from cpg.learn.exact.problem import Variable

# For each row in which no module can write a piece, or whose label lacks one that is written. A
# sign counts for less, as its many possible writers are not all tried.
_MISSING_WORD, _MISSING_OTHER = 14.0, 3.0
_NEVER = 1e6
_WORST_ROWS = 3  # More such rows than this show that the assumption is wrong, not the program.
_MOST_WRITERS = 40  # It is slow to choose among more, and any of them is then as likely.
_EXTRA_TRIES = 25  # To improve on the greedy choice of modules.


class _Writer(NamedTuple):
    bit: int
    uses: Counts
    rows: int  # The spare bit of each row that uses it.
    cost: float
    tolerance: int  # How many of its rows may lack the piece, as wrong labels do.


class _Plan(NamedTuple):
    cost: float
    unwritten: Counts
    writers: tuple[_Writer, ...]


class Estimate(NamedTuple):
    value: float
    plans: Mapping[str, _Plan]
    unfinished: int  # A bit for each variable.


class Estimator:
    def __init__(self, fields: Fields, tally: Tally, cost: Callable[[Variable, str], int]) -> None:
        self._fields, self._uses = fields, tally.uses
        self._bits = {variable: 1 << k for k, variable in enumerate(self._uses)}
        rows_of = {variable: fields.nonzero(uses) for variable, uses in self._uses.items()}
        sizes = {variable: rows.bit_count() for variable, rows in rows_of.items()}
        self._writers: dict[str, list[_Writer]] = {}
        # For each piece that a variable could write, how much worse a writer it is than the best.
        self.regrets: dict[Variable, dict[str, float]] = {variable: {} for variable in self._uses}
        for piece, unwritten in tally.unexplained.items():
            rows = fields.nonzero(unwritten)
            counts = Counter({v: (own & rows).bit_count() for v, own in rows_of.items()})
            able = [v for v, count in counts.most_common() if count >= sizes[v] - sizes[v] // 4]
            sharing = Counter(v.group for v in able)  # These pay for a piece once.
            self._writers[piece] = [
                _Writer(
                    self._bits[v],
                    self._uses[v],
                    rows_of[v],
                    cost(v, piece) / sharing[v.group],
                    sizes[v] // 4,
                )
                for v in able
            ]
            self._writers[piece].sort(key=lambda w: (-total(w.uses), w.cost))
            for variable in able:
                share = counts[variable] / counts[able[0]]
                self.regrets[variable][piece] = (
                    cost(variable, piece) * (1 - share) / sharing[variable.group]
                )
        self._able = {piece: sum(w.bit for w in each) for piece, each in self._writers.items()}
        self._solved: dict[tuple[str, Counts, int], _Plan] = {}
        self._common = {
            p: own[0].cost for p, own in self._writers.items() if len(own) > _MOST_WRITERS
        }
        wanted = {p: counts for p, counts in tally.unexplained.items() if p not in self._common}
        # A run that the modules cannot write just so often may be computed or repeated.
        self._unsure = {
            piece
            for piece, counts in wanted.items()
            if piece.isalnum()
            and self._cover(counts, _by_size(self._writers[piece]), _NEVER)[0] >= _NEVER
        }
        plans = {piece: self._plan(piece, counts, -1) for piece, counts in wanted.items()}
        self.start = Estimate(sum(plan.cost for plan in plans.values()), plans, -1)

    def missing_cost(self, piece: str) -> float:
        is_sure = piece[0].isalpha() or (piece.isdigit() and piece in self._writers)
        return _MISSING_WORD if is_sure and piece not in self._unsure else _MISSING_OTHER

    def after(self, old: Estimate, variable: Variant, text: str, finished: bool) -> Estimate:
        """The estimate once the variable has written some text."""
        if variable not in self._bits or not (text or finished):
            return old
        value, plans, unfinished = old.value, dict(old.plans), old.unfinished
        bit, uses = self._bits[variable], self._uses[variable]
        stale: dict[str, None] = {}
        for piece in pieces_of(text):
            if piece in self._common:
                value += -self._common[piece] if piece in self.regrets[variable] else _MISSING_OTHER
                continue
            plan = plans.get(piece) or _Plan(0, 0, ())
            rest = self._fields.minus(plan.unwritten, uses)
            at = next((at for at, writer in enumerate(plan.writers) if writer.bit == bit), None)
            if at is None:
                if not piece.isdigit():  # In the other rows, a number may go into a formula.
                    surplus = self._fields.less(plan.unwritten, uses).bit_count()
                    value += self.missing_cost(piece) * min(surplus, _WORST_ROWS)
                plans[piece], stale[piece] = plan._replace(unwritten=rest), None
            else:
                saved, others = plan.writers[at].cost, plan.writers[:at] + plan.writers[at + 1 :]
                plans[piece] = _Plan(plan.cost - saved, rest, others)
                value -= saved
        if finished:
            unfinished &= ~bit
            for piece in self.regrets[variable]:
                if piece in plans and any(writer.bit == bit for writer in plans[piece].writers):
                    stale[piece] = None
        for piece in stale:
            plan = self._plan(piece, plans[piece].unwritten, unfinished)
            value += plan.cost - plans[piece].cost
            plans[piece] = plan
        return Estimate(value, plans, unfinished)

    def _plan(self, piece: str, unwritten: Counts, unfinished: int) -> _Plan:
        key = piece, unwritten, unfinished & self._able.get(piece, 0)
        if key not in self._solved:
            # Of the modules that are used alike, only the cheapest need be tried.
            writers = {
                w.uses: w for w in reversed(self._writers.get(piece, ())) if w.bit & unfinished
            }
            cost, chosen = self._cover(
                unwritten, _by_size(list(writers.values())), self.missing_cost(piece)
            )
            self._solved[key] = _Plan(cost, unwritten, chosen)
        return self._solved[key]

    def _cover(
        self, unwritten: Counts, writers: list[_Writer], missing: float
    ) -> tuple[float, tuple[_Writer, ...]]:
        """Depth first: the row with the fewest modules that fit gets each of them in turn."""
        best: tuple[float, tuple[_Writer, ...]] = math.inf, ()
        stack: list[tuple[Counts, float, int, tuple[_Writer, ...], list[_Writer]]]
        stack = [(unwritten, 0, 0, (), writers)]
        fields, tries = self._fields, _EXTRA_TRIES
        while stack and tries:
            counts, cost, misses, chosen, allowed = stack.pop()
            if cost + missing * min(misses, _WORST_ROWS) >= best[0]:
                continue
            if best[0] < math.inf:
                tries -= 1
            fitting, once, twice = [], 0, 0
            for writer in allowed:
                if fields.less(counts, writer.uses).bit_count() <= writer.tolerance:
                    fitting.append(writer)
                    twice |= once & writer.rows
                    once |= writer.rows
            wanting = fields.nonzero(counts)
            misses += (wanting & ~once).bit_count()
            wanting &= once
            if not wanting:
                best = min(best, (cost + missing * min(misses, _WORST_ROWS), chosen))
                continue
            counts = fields.only(counts, wanting)
            rows = wanting & ~twice or wanting
            row = rows & -rows
            # Each branch rules out the modules of the branches before it.
            for at, writer in enumerate(fitting):
                if writer.rows & row:
                    others = [w for k, w in enumerate(fitting) if k <= at or not w.rows & row]
                    rest = fields.minus(counts, writer.uses)
                    missed = misses + fields.less(counts, writer.uses).bit_count()
                    stack.append((rest, cost + writer.cost, missed, (*chosen, writer), others))
        return best


def _by_size(writers: list[_Writer]) -> list[_Writer]:
    return sorted(writers, key=lambda writer: total(writer.uses))
