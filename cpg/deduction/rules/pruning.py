"""Dropping the edges of a large graph that cannot be in a best proof.

The solver is exact but slow, and SciPy's shortest paths are quick but in floats. So SciPy finds
each node's cost roughly, and the solver gets the edges that come within rounding of it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.rules.facts.columns import Indices
from cpg.deduction.rules.facts.weights import Weights
from cpg.deduction.semirings import COST, LOG_VITERBI, VITERBI, Semiring

WORTH_PRUNING = 50_000  # Edges beyond one for each node. Fewer do not repay loading SciPy.
_TOLERANCE = 1e-8  # This is more than the rounding along a path through every item.
# For each semiring whose value is that of a best proof, the costs of an array of weights.
COSTS: dict[Semiring[Any], Callable[[NDArray[np.float64]], NDArray[np.float64]]] = {
    COST: np.positive,
    LOG_VITERBI: np.negative,
    VITERBI: lambda probabilities: -np.log(probabilities),
}


class Edges(NamedTuple):
    """Edges with the same number of tails. `tails` has a row for each."""

    heads: Indices
    weights: Weights
    tails: Indices

    def where(self, kept: NDArray[np.bool_]) -> "Edges":
        return Edges(self.heads[kept], self.weights.take(kept), self.tails[kept])


class Pruner:
    def __init__(self, size: int, semiring: Semiring[Any]) -> None:
        self._semiring = COST if semiring.keep else semiring
        self._costs = np.full(size, np.nan)  # Where it is not known, or may be negative.

    def prune(
        self, given: list[tuple[int, Weights]], strata: list[list[Edges]]
    ) -> list[list[Edges]]:
        """The edges of each stratum that are worth solving, given the facts.

        Those come as the weights of a run of nodes, with the first of them.
        """
        edges = sum(len(weights.codes) for _, weights in given)
        edges += sum(len(group.heads) for groups in strata for group in groups)
        if self._semiring not in COSTS or edges - len(self._costs) < WORTH_PRUNING:
            return strata
        for start, weights in given:
            self._costs[start : start + len(weights.codes)] = self._cost(weights)
        with np.errstate(over="ignore"):
            return list(map(self._prune_stratum, strata))

    def _cost(self, weights: Weights) -> NDArray[np.float64]:
        """It is NaN for a weight that gains, or that the solver may refuse."""
        rough = weights.rough()
        with np.errstate(divide="ignore", invalid="ignore"):
            costs = COSTS[self._semiring](rough)
        return np.where(np.isnan(rough), 0, np.where(costs >= 0, costs, np.nan))

    def _prune_stratum(self, groups: list[Edges]) -> list[Edges]:
        """A stratum is an ordinary graph if each edge has at most one tail inside it."""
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
            start = places.sum(axis=1, dtype=np.int32)
            if np.count_nonzero(places) > np.count_nonzero(start):
                return groups
            length = np.where(places, 0, self._costs[tails]).sum(axis=1) + self._cost(weights)
            if not np.isfinite(length).all():
                return groups
            starts.append(start)
            lengths.append(length)
        from scipy.sparse import csgraph, csr_array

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
