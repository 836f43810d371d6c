"""The cheapest derivation of every node."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from math import inf
from typing import cast

from cpg.deduction.arithmetic import is_rounded, upper_bound
from cpg.deduction.hypergraph import (
    Diverges,
    Edge,
    Goal,
    Hypergraph,
    Label,
    Schedule,
    first_cycle,
    schedule,
    scheduled_nodes,
    subgraph,
)
from cpg.errors import LimitError

MAX_RELAXATIONS = 20_000_000  # Beyond one for each tail, which is all that costs >= 0 need.

# An edge of a cycle, listed under one of its tails: the head, the cost of the edge with its tails
# outside the cycle, its other tails inside, and the edge itself.
_Use = tuple[int, float, tuple[int, ...], Edge]


def best(
    graph: Hypergraph,
    cost: Callable[[Label], float],
    goal: Goal = None,
    steps: Schedule | None = None,
) -> tuple[list[float], list[Edge | None]]:
    """Each node's least cost (inf if it has no derivation) and the edge that gives it.

    Costs may be negative, but a cycle that lowers a cost raises Diverges. The chosen edges form
    no cycle. Outside cycles, a tie goes to the earliest edge. Costs may also be decimals, if
    every node has a derivation. `steps` is a schedule for the goal, if one is already known.
    """
    steps = steps or schedule(graph, goal)
    try:
        return _least_costs(graph, cost, steps)
    except Diverges:
        labels = (label for node in scheduled_nodes(steps) for label, _ in graph[node])
        if not any(is_rounded(cost(label)) for label in labels):
            raise
    # Rounding can make a cycle of cost 0 look negative, as with log 2 + log 5 - log 10. A cycle
    # is surely negative only if it stays so in exact sums of the costs' upper bounds.
    _, chosen = _least_costs(graph, lambda label: cast(float, upper_bound(cost(label))), steps)
    tree = subgraph(chosen)
    return _least_costs(tree, cost, schedule(tree))


def _least_costs(
    graph: Hypergraph, cost: Callable[[Label], float], steps: Schedule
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
    cost: Callable[[Label], float],
    nodes: list[int],
    costs: list[float],
    chosen: list[Edge | None],
) -> None:
    """Solve one cycle by Knuth's generalization of Dijkstra's algorithm.

    A negative cost can improve a node that has left the queue. It then waits for another pass,
    which bounds the work as in Bellman and Ford's algorithm.
    """
    users = _index_cycle(graph, cost, nodes, costs, chosen)
    waiting = {node for node in nodes if costs[node] < inf}
    visited: set[int] = set()  # In any pass.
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
            visited.add(node)
            work += len(users[node])
            for head, base, others, edge in users[node]:
                total = base + reached
                if others:
                    if not visited.issuperset(others):
                        continue
                    for tail in others:
                        total += costs[tail]
                if total >= costs[head]:
                    continue
                costs[head], chosen[head] = total, edge
                if head in settled:
                    waiting.add(head)
                else:
                    heappush(queue, (total, head))
        # The check costs as much as a full pass, so short passes share one.
        is_due = work - checked >= len(nodes) if waiting else passes > 0
        if is_due:
            _refuse_negative_cycle(nodes, chosen)
            checked = work
        passes += 1
        if work > limit:
            raise LimitError(f"Negative costs did not settle in {MAX_RELAXATIONS:,} steps.")


def _index_cycle(
    graph: Hypergraph,
    cost: Callable[[Label], float],
    nodes: list[int],
    costs: list[float],
    chosen: list[Edge | None],
) -> dict[int, list[_Use]]:
    """Apply the edges that come from outside a cycle, and list the others under their tails."""
    users: dict[int, list[_Use]] = {node: [] for node in nodes}
    for head in nodes:
        for edge in graph[head]:
            base = cost(edge[0])
            inside: tuple[int, ...] = ()
            for tail in edge[1]:
                if tail in users:
                    inside += (tail,)
                else:
                    base += costs[tail]
            if len(inside) == 1:  # This case is only for speed: it is all that a graph has.
                users[inside[0]].append((head, base, (), edge))
            elif inside:
                for i, tail in enumerate(inside):
                    users[tail].append((head, base, inside[:i] + inside[i + 1 :], edge))
            elif base < costs[head]:
                costs[head], chosen[head] = base, edge
    return users


def _refuse_negative_cycle(nodes: list[int], chosen: list[Edge | None]) -> None:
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
