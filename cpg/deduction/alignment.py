"""Aligning a prediction with its target, as a cheapest path through the edit lattice."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from operator import itemgetter

from cpg.deduction.hypergraph import Edge, Hypergraph, collector_paused
from cpg.deduction.ranking import Ranking
from cpg.errors import LimitError

MAX_CELLS = 3_000_000

Pair = tuple[str | None, str | None]


def align(prediction: Sequence[str], target: Sequence[str]) -> list[Pair]:
    """Pair up the tokens with the fewest edits. None stands opposite an extra or missing token."""
    prefix = _shared(prediction, target)
    x, y = prediction[len(prefix) :], target[len(prefix) :]
    suffix = _shared(x[::-1], y[::-1])[::-1]
    x, y = x[: len(x) - len(suffix)], y[: len(y) - len(suffix)]
    gap = abs(len(x) - len(y))
    # Tokens that the other side lacks must be edited, so the search can start that wide.
    slack = (min(len(x), len(y)) - (Counter(x) & Counter(y)).total()) // 2 + 4
    while True:
        with collector_paused():
            edits, pairs = _align_in_band(x, y, slack)
        # Leaving the band and coming back takes gap + 2 * (slack + 1) edits.
        if edits <= gap + 2 * (slack + 1):
            return prefix + pairs + suffix
        slack = min(4 * slack, int(edits - gap) // 2)


def _shared(x: Sequence[str], y: Sequence[str]) -> list[Pair]:
    return list(takewhile(lambda pair: pair[0] == pair[1], zip(x, y)))


def _align_in_band(x: Sequence[str], y: Sequence[str], slack: int) -> tuple[float, list[Pair]]:
    """The best of the alignments that stray at most `slack` beyond the two corners' diagonals."""
    low, high = min(0, len(y) - len(x)) - slack, max(0, len(y) - len(x)) + slack
    if (len(x) + 1) * min(high - low, len(y)) > MAX_CELLS:
        raise LimitError(f"Aligning {len(x):,} differing tokens with {len(y):,} is too much work.")
    graph: Hypergraph = []  # A label is a cost, and how many tokens of x and of y it takes.
    above = 0  # The cell for x[:i - 1] and y[:j] is node above + j.
    for i in range(len(x) + 1):
        columns = range(max(0, i + low), min(len(y), i + high) + 1)
        row = len(graph) - columns.start
        for j in columns:
            if i and j and x[i - 1] == y[j - 1]:  # Some best alignment pairs equal last tokens.
                graph.append([((0, 1, 1), (above + j - 1,))])
                continue
            edges: list[Edge] = [((1, 1, 1), (above + j - 1,))] if i and j else []
            if i and j - i < high:
                edges.append(((1, 1, 0), (above + j,)))
            if j > columns.start:
                edges.append(((1, 0, 1), (row + j - 1,)))
            graph.append(edges if i or j else [((0, 0, 0), ())])
        above = row
    goal = len(graph) - 1
    ((edits, steps),) = Ranking(graph, itemgetter(0), goal).derivations(goal, 1)
    left, right = iter(x), iter(y)
    return edits, [(next(left) if a else None, next(right) if b else None) for _, a, b in steps[1:]]
