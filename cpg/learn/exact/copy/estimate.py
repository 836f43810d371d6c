"""An estimate of what the unfinished programs will still cost, to order the search.

It forgets the order of the output and counts pieces. If each child is copied once, a piece occurs
in a label as often as the row's modules write it. So each piece has a cheapest set of modules
that could write it, and a program that takes a piece from them, or ends without one, looks worse.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from cpg.learn.exact.copy.costs import PIECE
from cpg.learn.exact.problem import Variable

# A count for each row, side by side in one integer, so that one subtraction serves all the rows.
# The top bit of each field is spare, and shows whether the field has gone below zero.
_Counts = int
_BITS = 16
_FIELD = (1 << _BITS) - 1
_MOST = 255  # Of one count.

# For each row in which no module can write a piece, or whose label lacks one that is written. A
# sign counts for less, as its many possible writers are not all tried.
_MISSING_WORD, _MISSING_OTHER = 14.0, 3.0
_NEVER = 1e6
_WORST_ROWS = 3  # More such rows than this show that the assumption is wrong, not the program.
_MOST_WRITERS = 40  # It is slow to choose among more, and any of them is then as likely.
_EXTRA_TRIES = 25  # To improve on the greedy choice of modules.

_Key = TypeVar("_Key")


class Row(NamedTuple):
    unexplained: Counter[str]  # The label's pieces, less those that are known to be written.
    uses: Counter[Variable]


class _Writer(NamedTuple):
    bit: int
    uses: _Counts
    rows: int  # The spare bit of each row that uses it.
    cost: float
    tolerance: int  # How many of its rows may lack the piece, as wrong labels do.


class _Plan(NamedTuple):
    cost: float
    unwritten: _Counts
    writers: tuple[_Writer, ...]


class Estimate(NamedTuple):
    value: float
    plans: Mapping[str, _Plan]
    unfinished: int  # A bit for each variable.


def pieces_of(text: str) -> list[str]:
    return [piece for piece in PIECE.findall(text) if piece != " "]


class Estimator:
    def __init__(
        self,
        rows: Sequence[Row],
        cost: Callable[[Variable, str], int],
        group: Callable[[Variable], str],
    ) -> None:
        """The variables of one group pay for a piece once."""
        self._tops = sum(1 << (_BITS * k + _BITS - 1) for k in range(len(rows)))
        self._uses = _packed(row.uses for row in rows)
        self._bits = {variable: 1 << k for k, variable in enumerate(self._uses)}
        ones = self._tops >> _BITS - 1
        rows_of = {v: ((uses | self._tops) - ones) & self._tops for v, uses in self._uses.items()}
        sizes = Counter(variable for row in rows for variable in row.uses)
        beside: dict[str, Counter[Variable]] = {}
        for row in rows:
            for piece in row.unexplained:
                beside.setdefault(piece, Counter()).update(row.uses.keys())
        self._writers: dict[str, list[_Writer]] = {}
        # For each piece that a variable could write, how much worse a writer it is than the best.
        self.regrets: dict[Variable, dict[str, float]] = {variable: {} for variable in self._uses}
        for piece, counts in beside.items():
            able = [v for v, count in counts.most_common() if count >= sizes[v] - sizes[v] // 4]
            sharing = Counter(map(group, able))
            self._writers[piece] = [
                _Writer(
                    self._bits[v],
                    self._uses[v],
                    rows_of[v],
                    cost(v, piece) / sharing[group(v)],
                    sizes[v] // 4,
                )
                for v in able
            ]
            self._writers[piece].sort(key=lambda w: (-(w.uses % _FIELD), w.cost))
            for variable in able:
                share = counts[variable] / counts[able[0]]
                self.regrets[variable][piece] = (
                    cost(variable, piece) * (1 - share) / sharing[group(variable)]
                )
        self._able = {piece: sum(w.bit for w in each) for piece, each in self._writers.items()}
        self._solved: dict[tuple[str, _Counts, int], _Plan] = {}
        self._common = {
            p: own[0].cost for p, own in self._writers.items() if len(own) > _MOST_WRITERS
        }
        unwritten = _packed(row.unexplained for row in rows)
        unwritten = {piece: own for piece, own in unwritten.items() if piece not in self._common}
        # A run that the modules cannot write just so often may be computed or repeated.
        self._unsure = {
            piece
            for piece, counts in unwritten.items()
            if piece.isalnum()
            and self._cover(counts, _by_size(self._writers[piece]), _NEVER)[0] >= _NEVER
        }
        plans = {piece: self._plan(piece, counts, -1) for piece, counts in unwritten.items()}
        self.start = Estimate(sum(plan.cost for plan in plans.values()), plans, -1)

    def missing_cost(self, piece: str) -> float:
        is_sure = piece[0].isalpha() or (piece.isdigit() and piece in self._writers)
        return _MISSING_WORD if is_sure and piece not in self._unsure else _MISSING_OTHER

    def after(self, old: Estimate, variable: Variable, text: str, finished: bool) -> Estimate:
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
            rest, surplus = self._minus(plan.unwritten, uses)
            at = next((at for at, writer in enumerate(plan.writers) if writer.bit == bit), None)
            if at is None:
                if not piece.isdigit():  # In the other rows, a number may go into a formula.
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

    def _minus(self, counts: _Counts, uses: _Counts) -> tuple[_Counts, int]:
        """The difference, with no count below zero, and the number of rows that would be."""
        difference = (counts | self._tops) - uses
        kept = difference & self._tops
        return difference & (kept - (kept >> _BITS - 1)), (kept ^ self._tops).bit_count()

    def _plan(self, piece: str, unwritten: _Counts, unfinished: int) -> _Plan:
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
        self, unwritten: _Counts, writers: list[_Writer], missing: float
    ) -> tuple[float, tuple[_Writer, ...]]:
        """Depth first: the row with the fewest modules that fit gets each of them in turn."""
        best: tuple[float, tuple[_Writer, ...]] = math.inf, ()
        stack: list[tuple[_Counts, float, int, tuple[_Writer, ...], list[_Writer]]]
        stack = [(unwritten, 0, 0, (), writers)]
        tops, ones, tries = self._tops, self._tops >> _BITS - 1, _EXTRA_TRIES
        while stack and tries:
            counts, cost, misses, chosen, allowed = stack.pop()
            if cost + missing * min(misses, _WORST_ROWS) >= best[0]:
                continue
            if best[0] < math.inf:
                tries -= 1
            fitting, once, twice = [], 0, 0
            for writer in allowed:
                surplus = (((counts | tops) - writer.uses) & tops ^ tops).bit_count()
                if surplus <= writer.tolerance:
                    fitting.append(writer)
                    twice |= once & writer.rows
                    once |= writer.rows
            wanting = ((counts | tops) - ones) & tops
            misses += (wanting & ~once).bit_count()
            wanting &= once
            if not wanting:
                best = min(best, (cost + missing * min(misses, _WORST_ROWS), chosen))
                continue
            counts &= wanting - (wanting >> _BITS - 1)
            rows = wanting & ~twice or wanting
            row = rows & -rows
            # Each branch rules out the modules of the branches before it.
            for at, writer in enumerate(fitting):
                if writer.rows & row:
                    others = [w for k, w in enumerate(fitting) if k <= at or not w.rows & row]
                    rest, surplus = self._minus(counts, writer.uses)
                    stack.append(
                        (
                            rest,
                            cost + writer.cost,
                            misses + surplus,
                            (*chosen, writer),
                            others,
                        )
                    )
        return best


def _by_size(writers: list[_Writer]) -> list[_Writer]:
    return sorted(writers, key=lambda writer: writer.uses % _FIELD)


def _packed(rows: Iterable[Mapping[_Key, int]]) -> dict[_Key, _Counts]:
    packed: dict[_Key, _Counts] = {}
    for k, counts in enumerate(rows):
        for key, count in counts.items():
            packed[key] = packed.get(key, 0) | min(count, _MOST) << _BITS * k
    return packed
