"""Dropping the edges of a large graph that cannot be in a best proof.

The solver is exact but slow, and SciPy's shortest paths are quick but in floats. So SciPy finds
each node's cost roughly, and the solver gets the edges that come within rounding of it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.rules.facts.columns import Coded, Indices
from cpg.deduction.semirings import Semiring, Weight
from cpg.errors import DeductionError

WORTH_PRUNING = 50_000  # Edges beyond one for each node. Fewer do not repay loading SciPy.
_TOLERANCE = 1e-8  # This is more than the rounding along a path through every item.


class Edges(NamedTuple):
    """Edges with the same number of tails. `tails` has a row for each."""

    heads: Indices
    weights: Coded
    tails: Indices

    def where(self, kept: NDArray[np.bool_]) -> "Edges":
        weights = Coded(self.weights.values, self.weights.codes[kept])
        return Edges(self.heads[kept], weights, self.tails[kept])


class Pruner:
    def __init__(self, size: int, semiring: Semiring[Any]) -> None:
        self._semiring = semiring
        self._costs = np.full(size, np.nan)  # Where it is not known, or may be negative.

    def prune(self, given: list[Edges], strata: list[list[Edges]]) -> list[list[Edges]]:
        """The edges of each stratum that are worth solving, given those of the facts."""
        edges = sum(len(group.heads) for groups in [given, *strata] for group in groups)
        if not self._semiring.cost or edges - len(self._costs) < WORTH_PRUNING:
            return strata
        for heads, weights, _ in given:
            self._costs[heads] = weights.map(self._cost).array(float)
        with np.errstate(over="ignore"):
            return list(map(self._prune_stratum, strata))

    def _cost(self, weight: Weight) -> float:
        assert self._semiring.cost
        try:
            cost = float(self._semiring.cost(self._semiring.weigh(weight)))
        except (DeductionError, OverflowError):  # The solver says so, if the weight matters.
            return np.nan
        return cost if cost >= 0 else np.nan

    def _prune_stratum(self, groups: list[Edges]) -> list[Edges]:
        """A stratum is an ordinary graph if each edge has at most one tail inside it."""
        from scipy.sparse import csgraph, csr_array

        heads = np.concatenate([np.zeros(0, np.intp), *(group.heads for group in groups)])
        if not len(heads):
            return groups
        # Nodes are numbered from 1 inside the stratum. Node 0 is all that is outside it.
        nodes = heads.min() + np.flatnonzero(np.bincount(heads - heads.min()))
        inside = np.zeros(len(self._costs), np.int32)
        inside[nodes] = np.arange(1, len(nodes) + 1)
        starts, lengths = [], []
        for _, weights, tails in groups:
            places = inside[tails]
            length = np.where(places, 0, self._costs[tails]).sum(axis=1)
            lengths.append(length + weights.map(self._cost).array(float))
            starts.append(places.sum(axis=1, dtype=np.int32))
            if (np.count_nonzero(places, axis=1) > 1).any() or not np.isfinite(lengths[-1]).all():
                return groups
        start, end, length = np.concatenate(starts), inside[heads], np.concatenate(lengths)
        # The matrix is built by hand, as SciPy would add up parallel edges.
        order = np.argsort(start)
        offsets = np.searchsorted(start[order], np.arange(len(nodes) + 2)).astype(np.int32)
        graph = csr_array((length[order], end[order], offsets), shape=(len(nodes) + 1,) * 2)
        costs = csgraph.dijkstra(graph, indices=[0])[0]
        self._costs[nodes] = costs[1:]
        kept = costs[start] + length <= costs[end] * (1 + _TOLERANCE) + _TOLERANCE
        ends = np.cumsum([len(group.heads) for group in groups])
        return [group.where(part) for group, part in zip(groups, np.split(kept, ends))]
