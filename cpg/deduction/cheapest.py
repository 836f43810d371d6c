"""The cheapest derivation of every node."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from math import inf
from sys import float_info
from typing import Any

from cpg.deduction.hypergraph import (
    Diverges,
    Edge,
    Goal,
    Hypergraph,
    Schedule,
    first_cycle,
    schedule,
)
from cpg.errors import LimitError

MAX_RELAXATIONS = 20_000_000  # Beyond one for each tail, which is all that costs >= 0 need.

# An edge as one of its tails in a cycle sees it: the head, the cost with all the tails outside
# the cycle, the other tails inside, and the edge itself.
_Inner = tuple[int, float, tuple[int, ...], Edge]


def best(
    graph: Hypergraph, cost: Callable[[Any], float], goal: Goal = None
) -> tuple[list[float], list[Edge | None]]:
    """Each node's least cost (inf if it has no derivation) and the edge that gives it.

    Costs may be negative, but a cycle that lowers a cost raises Diverges. The chosen edges form
    no cycle. Outside cycles, a tie goes to the earliest edge.
    """
    return best_in_order(graph, cost, schedule(graph, goal))


def best_in_order(
    graph: Hypergraph, cost: Callable[[Any], float], steps: Schedule
) -> tuple[list[float], list[Edge | None]]:
    costs = [inf] * len(graph)
    chosen: list[Edge | None] = [None] * len(graph)
    for step in steps:
        if isinstance(step, list):
            _best_first(graph, cost, step, costs, chosen)
            continue
        least = inf
        for edge in graph[step]:
            total = cost(edge[0])
            for tail in edge[1]:
                total += costs[tail]
            if total < least:
                least = costs[step] = total
                chosen[step] = edge
    return costs, chosen


def _best_first(
    graph: Hypergraph,
    cost: Callable[[Any], float],
    nodes: list[int],
    costs: list[float],
    chosen: list[Edge | None],
) -> None:
    """Solve one cycle by Knuth's generalization of Dijkstra's algorithm.

    A negative cost can improve a node that has left the queue. It then waits for another pass,
    which bounds the work as in Bellman and Ford's algorithm.
    """
    users = _enter(graph, cost, nodes, costs, chosen)
    waiting = {node for node in nodes if costs[node] < inf}
    rounding = dict.fromkeys(nodes, 0.0)
    limit = MAX_RELAXATIONS + sum(map(len, users.values()))
    work = checked = passes = 0
    while waiting:
        queue = [(costs[node], node) for node in waiting]
        heapify(queue)
        waiting, settled = set(), set()
        while queue:
            reached, node = heappop(queue)
            if node in settled:
                continue
            settled.add(node)
            work += len(users[node])
            for head, base, others, edge in users[node]:
                total = base + reached
                for tail in others:
                    total += costs[tail]
                if not total < costs[head]:
                    continue
                if isinstance(total, float):
                    # 0.3 - 0.1 - 0.2 is below zero in floats, but it is not a negative cycle.
                    error = rounding[node] + float_info.epsilon * (1 + abs(base) + abs(total))
                    for tail in others:
                        error += rounding[tail]
                    if (passes or head in settled) and total + error >= costs[head]:
                        continue
                    rounding[head] = error
                costs[head], chosen[head] = total, edge
                if head in settled:
                    waiting.add(head)
                else:
                    heappush(queue, (total, head))
        # The check costs as much as a full pass, so short passes share one.
        if (waiting and work - checked >= len(nodes)) or (passes and not waiting):
            _refuse_cycle(nodes, chosen)
            checked = work
        passes += 1
        if work > limit:
            raise LimitError(f"Negative costs did not settle in {MAX_RELAXATIONS:,} steps.")


def _enter(
    graph: Hypergraph,
    cost: Callable[[Any], float],
    nodes: list[int],
    costs: list[float],
    chosen: list[Edge | None],
) -> dict[int, list[_Inner]]:
    """Apply the edges that come from outside a cycle, and list the others under their tails."""
    users: dict[int, list[_Inner]] = {node: [] for node in nodes}
    for head in nodes:
        for edge in graph[head]:
            base = cost(edge[0])
            inside: tuple[int, ...] = ()
            for tail in edge[1]:
                if tail in users:
                    inside += (tail,)
                else:
                    base += costs[tail]
            if len(inside) == 1:  # As in every ordinary graph, so it is worth a case.
                users[inside[0]].append((head, base, (), edge))
            elif inside:
                for i, tail in enumerate(inside):
                    users[tail].append((head, base, inside[:i] + inside[i + 1 :], edge))
            elif base < costs[head]:
                costs[head], chosen[head] = base, edge
    return users


def _refuse_cycle(nodes: list[int], chosen: list[Edge | None]) -> None:
    """Every choice was a strict gain, so a cycle of chosen edges gains each time round."""
    place = {node: index for index, node in enumerate(nodes)}
    local: Hypergraph = [
        [(None, tuple(place[tail] for tail in edge[1] if tail in place))] if edge else []
        for edge in (chosen[node] for node in nodes)
    ]
    if cycle := first_cycle(schedule(local)):
        raise Diverges(
            "There is no best value: a negative cycle improves it every time round.",
            nodes[cycle[0]],
        )
