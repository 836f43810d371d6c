"""The rows as counts of pieces, with their order forgotten.

A piece occurs in a label as often as the row's modules write it, and a module is written as often
as the rules above it copy it. These counts are much quicker to fit than the labels are, so they
show how often each rule copies each child before any program is known.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from cpg.learn.exact.copy import costs
from cpg.learn.exact.copy.choices import Variant
from cpg.learn.exact.copy.rows import CopyRows, Table
from cpg.learn.exact.problem import Budget
from cpg.programs.copy.program import Step

# A count for each row, side by side in one integer, so that one subtraction serves all the rows.
# The top bit of each field is spare, and shows whether the field has gone below zero.
Counts = int
BITS = 30
_MOST_TIMES = 255  # That one node is written, so that no field overflows.

Slot = tuple[str, int]  # A group of modules, and one of its children.
Copies = dict[Slot, int]  # How often each child is written. It is once if it is not listed.

_UNEXPLAINED = 5  # For each piece that a label has too many or too few of.
_FIRST_WRITERS = 3  # The greedy choice of a piece's writers is started from this many.
_ROWS_A_MISTAKE = 6
_SUMS_A_STEP = 48
_MOST_STEPS = 7500  # For one round of trials. A larger problem has rows enough to do without.
_STEPS_FOR_RESTARTS = 2500


def pieces_of(text: str) -> list[str]:
    return [piece for piece in costs.PIECE.findall(text) if piece != " "]


def total(counts: Counts) -> int:
    return counts % ((1 << BITS) - 1)


class Fields:
    """Arithmetic on the counts of some rows. A set of rows is given by their spare bits."""

    def __init__(self, rows: int) -> None:
        self._ones = sum(1 << BITS * row for row in range(rows))
        self._all = self._ones << BITS - 1

    def nonzero(self, counts: Counts) -> int:
        return ((counts | self._all) - self._ones) & self._all

    def less(self, counts: Counts, other: Counts) -> int:
        """The rows in which the first count is less than the other."""
        return ((counts | self._all) - other) & self._all ^ self._all

    def only(self, counts: Counts, rows: int) -> Counts:
        return counts & (rows - (rows >> BITS - 1))

    def minus(self, counts: Counts, other: Counts) -> Counts:
        """The difference, with no count below zero."""
        difference = (counts | self._all) - other
        return self.only(difference, difference & self._all)


class Tally(NamedTuple):
    uses: dict[Variant, Counts]  # How often each variable is written.
    unexplained: dict[str, Counts]  # The labels' pieces, less those that are known to be written.
    surplus: int  # How many pieces are known to be written, and are not in the labels.


class _Writer(NamedTuple):
    variable: Variant
    uses: Counts
    tolerance: int  # How many of its rows may lack a piece, as wrong labels do.


class Counting:
    def __init__(self, problem: CopyRows, fixed: Table, rows: Sequence[int]) -> None:
        self._problem, self.fields = problem, Fields(len(rows))
        # A path is the open slots from the root down to a node. Path 0 is empty, and each later
        # one extends an earlier one.
        self._paths: dict[tuple[int, Slot], int] = {}
        self._uses: Counter[tuple[int, Variant]] = Counter()
        self._known: Counter[tuple[int, str]] = Counter()
        self._wanted: Counter[str] = Counter()
        for field, row in enumerate(rows):
            self._add(fixed, row, 1 << BITS * field)

    def _add(self, fixed: Table, row: int, one: Counts) -> None:
        parts = self._problem.parts[row][0]
        outputs = self._problem.outputs(fixed, parts)
        for piece in pieces_of(" ".join(self._problem.labels[row].pieces)):
            self._wanted[piece] += one
        todo = [(len(parts) - 1, 0, 1)]
        for at, path, times in todo:
            variable, template, children, _ = parts[at]
            template = fixed[variable].template if variable in fixed else template
            steps: Sequence[Step] = [outputs[at] or ""]
            if outputs[at] is None and template:
                steps = template.steps
            elif outputs[at] is None and variable:
                self._uses[path, variable] += times * one
                for slot, child in enumerate(children):
                    key = path, (variable.group, slot)
                    todo.append((child, self._paths.setdefault(key, len(self._paths) + 1), times))
            for step, count in Counter(steps).items():
                if isinstance(step, int):
                    todo.append((children[step], path, min(times * count, _MOST_TIMES)))
                for piece in pieces_of(step) if isinstance(step, str) else ():
                    self._known[path, piece] += times * count * one

    def tally(self, copies: Copies) -> Tally:
        times = [1]
        for above, slot in self._paths:
            times.append(min(times[above] * copies.get(slot, 1), _MOST_TIMES))
        uses: dict[Variant, Counts] = {}
        for (path, variable), counts in self._uses.items():
            if times[path]:
                uses[variable] = uses.get(variable, 0) + times[path] * counts
        known: dict[str, Counts] = {}
        for (path, piece), counts in self._known.items():
            known[piece] = known.get(piece, 0) + times[path] * counts
        unexplained, surplus = dict(self._wanted), 0
        for piece, counts in known.items():
            wanted = self._wanted[piece]
            unexplained[piece] = self.fields.minus(wanted, counts)
            surplus += total(counts + unexplained[piece] - wanted)
        return Tally(uses, {piece: left for piece, left in unexplained.items() if left}, surplus)

    def likely_copies(self, budget: Budget) -> Copies:
        """A local search, which starts again from its near misses while that is cheap."""
        once = {slot: 1 for _, slot in self._paths}
        variables = {variable for _, variable in self._uses}
        sums = len(self._uses) + len(self._known) + len(self._wanted) * len(variables)
        effort = 1 + sums // _SUMS_A_STEP
        if 3 * len(once) * effort > _MOST_STEPS:
            return {}
        last_start = budget.spent + _STEPS_FOR_RESTARTS

        def cost(copies: Copies) -> int:
            budget.spend(effort)
            return self._cost(copies)

        best = _descended(once, cost)
        for change in sorted(_changes(best), key=lambda change: cost(best | change)):
            if budget.spent < last_start:
                other = _descended(best | change, cost, frozen=change)
                best = min(best, other, key=cost)
        return best

    def _cost(self, copies: Copies) -> int:
        """About what the simplest programs that copy so would cost."""
        uses, unexplained, surplus = self.tally(copies)
        cost = _UNEXPLAINED * surplus
        cost += sum(costs.REPEAT * (each - 1) if each else costs.DROP for each in copies.values())
        silent = {variable for variable in uses if not self._problem.modules[variable.group].arity}
        writers = [
            _Writer(variable, own, self.fields.nonzero(own).bit_count() // _ROWS_A_MISTAKE)
            for variable, own in sorted(uses.items(), key=lambda item: -total(item[1]))
        ]
        for piece, counts in unexplained.items():
            able = [writer for writer in writers if self._can_write(writer, counts)]
            covers = [self._cover(piece, counts, [first, *able]) for first in able[:_FIRST_WRITERS]]
            least, chosen = min([(_UNEXPLAINED * total(counts), []), *covers])
            cost += least
            silent.difference_update(chosen)
        return cost + costs.EMPTY * len(silent)

    def _can_write(self, writer: _Writer, counts: Counts) -> bool:
        return self.fields.less(counts, writer.uses).bit_count() <= writer.tolerance

    def _cover(self, piece: str, counts: Counts, able: list[_Writer]) -> tuple[int, list[Variant]]:
        """Each variable in turn writes the piece as often as it can."""
        cost, chosen, surplus = 0, [], 0
        for writer in able:
            while self._can_write(writer, counts):
                rest = self.fields.minus(counts, writer.uses)
                counts, surplus = rest, surplus + rest + writer.uses - counts
                cost += self._problem.constant(writer.variable, piece)
                chosen.append(writer.variable)
        return cost + _UNEXPLAINED * total(counts + surplus), chosen


def _descended(
    copies: Copies, cost: Callable[[Copies], int], frozen: Collection[Slot] = ()
) -> Copies:
    """Change one slot at a time, the best changes first, for as long as the cost falls."""
    least, before = cost(copies), None
    while least != before:
        before = least
        trials = [(cost(copies | change), change) for change in _changes(copies, frozen)]
        for first_cost, change in sorted(trials, key=lambda trial: trial[0]):
            if first_cost < before and (new := cost(copies | change)) < least:
                least, copies = new, copies | change
    return copies


def _changes(copies: Copies, frozen: Collection[Slot] = ()) -> Iterator[Copies]:
    for slot, old in copies.items():
        if slot not in frozen:
            yield from ({slot: new} for new in range(max(4, old + 3)) if new != old)
