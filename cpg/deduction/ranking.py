"""Derivations in order of cost, found lazily (Huang and Chiang 2005, algorithm 3)."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from math import inf

from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import Goal, Hypergraph, Label, subgraph
from cpg.errors import LimitError

MAX_DERIVATION_EDGES = 2_000_000  # Shared nodes can make a derivation exponentially large.

# A cost, the place of an edge in its head's list, and which derivation each tail uses.
_Derivation = tuple[float, int, tuple[int, ...]]


def k_best(
    graph: Hypergraph, cost: Callable[[Label], float], goal: int, k: int
) -> list[tuple[float, list[Label]]]:
    """Up to k derivations, cheapest first, each as its cost and its labels in post-order."""
    ranking = Ranking(graph, cost, goal)
    return [
        (total, ranking.labels(goal, rank))
        for rank, (total, _, _) in enumerate(ranking.top(goal, k))
    ]


class Ranking:
    """The derivations found so far of each node under a goal."""

    def __init__(self, graph: Hypergraph, cost: Callable[[Label], float], goal: Goal) -> None:
        self._graph, self._cost = graph, cost
        self._costs, self._chosen = best(graph, cost, goal)
        self._found: dict[int, list[_Derivation]] = {}
        self._candidates: dict[int, list[_Derivation]] = {}
        self._exhausted: set[int] = set()

    def top(self, node: int, k: int) -> list[_Derivation]:
        """Up to k derivations of a node, cheapest first."""
        found = self._derivations(node)
        while 0 < len(found) < k and node not in self._exhausted:
            # A request passes only to proper parts of a derivation, so it ends on cycles too.
            requests = [self._find_next(node)]
            while requests:
                tail = next(requests[-1], None)
                if tail is None:
                    requests.pop()
                else:
                    requests.append(self._find_next(tail))
        return found[: max(k, 0)]

    def labels(self, node: int, rank: int) -> list[Label]:
        """The labels of a derivation that has been found, in post-order."""
        labels = []
        todo = [(node, rank)]
        while todo:
            node, rank = todo.pop()
            _, place, ranks = self._derivations(node)[rank]
            label, tails = self._graph[node][place]
            labels.append(label)
            todo += zip(tails, ranks)
            if len(labels) > MAX_DERIVATION_EDGES:
                raise LimitError(f"A derivation has more than {MAX_DERIVATION_EDGES:,} steps.")
        return labels[::-1]

    def used(self) -> Hypergraph:
        """A part of the graph that holds every derivation found so far."""
        part = subgraph(self._chosen)
        for node, found in self._found.items():
            part[node] = [self._graph[node][place] for place in sorted({d[1] for d in found})]
        return part

    def _derivations(self, node: int) -> list[_Derivation]:
        if node not in self._found:
            self._found[node] = [
                (self._costs[node], place, (0,) * len(edge[1]))
                for place, edge in enumerate(self._graph[node])
                if edge is self._chosen[node]
            ][:1]
        return self._found[node]

    def _find_next(self, node: int) -> Iterator[int]:
        """Add a node's next derivation, first yielding each tail whose next one it needs."""
        found = self._derivations(node)
        _, place, ranks = found[-1]
        if node not in self._candidates:
            self._candidates[node] = []
            for other, (_, tails) in enumerate(self._graph[node]):
                if other != place:
                    self._offer(node, other, (0,) * len(tails))
        tails = self._graph[node][place][1]
        for i in reversed(range(len(tails))):
            known, rank = self._derivations(tails[i]), ranks[i] + 1
            if len(known) == rank and tails[i] not in self._exhausted:
                yield tails[i]
            if len(known) > rank:
                self._offer(node, place, (*ranks[:i], rank, *ranks[i + 1 :]))
            if ranks[i]:
                break  # Raising ranks from left to right reaches each combination just once.
        if self._candidates[node]:
            found.append(heappop(self._candidates[node]))
        else:
            self._exhausted.add(node)

    def _offer(self, node: int, place: int, ranks: tuple[int, ...]) -> None:
        label, tails = self._graph[node][place]
        total = self._cost(label)
        for tail, rank in zip(tails, ranks):
            total += self._found[tail][rank][0] if rank else self._costs[tail]
        if total < inf:
            heappush(self._candidates[node], (total, place, ranks))
