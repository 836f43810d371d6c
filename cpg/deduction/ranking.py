"""Derivations in order of cost, found lazily (Huang and Chiang 2005, algorithm 3)."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from math import inf

from cpg.deduction.arithmetic import tied
from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import (
    Goal,
    Hypergraph,
    Label,
    Schedule,
    goal_nodes,
    schedule,
    subgraph,
)
from cpg.errors import LimitError

MAX_DERIVATION_EDGES = 2_000_000  # Shared nodes can make a derivation exponentially large.

# A cost, the place of an edge in its head's list, and which derivation each tail uses.
_Derivation = tuple[float, int, tuple[int, ...]]


class Ranking:
    """The derivations found so far of each node under a goal.

    `steps` is a schedule for the goal, if one is already known. `chosen` is as in `best`.
    """

    def __init__(
        self,
        graph: Hypergraph,
        cost: Callable[[Label], float],
        goal: Goal,
        steps: Schedule | None = None,
    ) -> None:
        self._graph, self._cost, self._goal = graph, cost, goal
        self.steps = steps or schedule(graph, goal)
        self._costs, self.chosen = best(graph, cost, goal, self.steps)
        self._found: dict[int, list[_Derivation]] = {}
        self._candidates: dict[int, list[_Derivation]] = {}
        self._exhausted: set[int] = set()

    def derivations(self, node: int, k: int) -> list[tuple[float, list[Label]]]:
        """Up to k derivations, cheapest first, each as its cost and its labels in post-order."""
        found = self.top(node, k)
        return [(total, self.labels(node, rank)) for rank, (total, _, _) in enumerate(found)]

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
        part = subgraph(self.chosen)
        for node, found in self._found.items():
            places = {place for _, place, _ in found}
            part[node] = [self._graph[node][place] for place in sorted(places)]
        return part

    def ties(self) -> Hypergraph:
        """The part of the graph that holds all the cheapest derivations of the goal."""
        cost, costs = self._cost, self._costs
        part: Hypergraph = [[] for _ in self._graph]
        todo = list(goal_nodes(self._graph, self._goal))
        while todo:
            node = todo.pop()
            least, kept = costs[node], part[node]
            if kept or least == inf:
                continue
            for edge in self._graph[node]:
                total = cost(edge[0])
                for tail in edge[1]:
                    total += costs[tail]
                if total == least or edge is self.chosen[node] or tied(total, least):
                    kept.append(edge)
            todo += {tail for _, tails in kept for tail in tails if not part[tail]}
        return part

    def _derivations(self, node: int) -> list[_Derivation]:
        if node not in self._found:
            self._found[node] = [
                (self._costs[node], place, (0,) * len(edge[1]))
                for place, edge in enumerate(self._graph[node])
                if edge is self.chosen[node]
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
