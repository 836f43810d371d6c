"""The value of each node of a hypergraph, in any semiring. Nothing here recurses."""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import cast

from cpg.deduction.arithmetic import MAX_INTEGER_BITS
from cpg.deduction.hypergraph import (
    Diverges,
    Edge,
    Goal,
    Hypergraph,
    Label,
    Schedule,
    first_cycle,
    goal_nodes,
    schedule,
)
from cpg.deduction.ranking import Ranking
from cpg.deduction.semirings import Semiring, V
from cpg.errors import LimitError

MAX_UPDATES = 10_000  # Of one node, when a cycle is iterated to a fixed point.
MAX_ITERATED_EDGES = 5_000_000


def solve(
    graph: Hypergraph,
    semiring: Semiring[V],
    weigh: Callable[[Label], V],
    goal: Goal = None,
    steps: Schedule | None = None,
) -> list[V]:
    """Each node's sum, over its edges, of weigh(label) times the values of the edge's tails.

    With a goal, a node that adds nothing to the goal's value may be left at zero.
    `steps` is a schedule for the goal, if one is already known.
    Raises Diverges if a cycle leaves a node without a finite value.
    """
    steps = steps or schedule(graph, goal)
    if semiring.keep or first_cycle(steps):
        graph = _prune(graph, semiring, weigh, goal, steps)
        steps = schedule(graph, goal)
    plus, times = semiring.plus, semiring.times
    zero, one = semiring.zero, semiring.one
    values = [zero] * len(graph)

    def total(edges: list[Edge]) -> V:
        result = zero
        for label, tails in edges:
            product = weigh(label)
            for tail in tails:
                product = values[tail] if product is one else times(product, values[tail])
            result = product if result is zero else plus(result, product)
        return result

    for step in steps:
        if isinstance(step, int):
            values[step] = total(graph[step])
        elif semiring.numbers == "counts" or semiring.keep == "ties":
            raise Diverges("The sum diverges: a cycle gives infinitely many derivations.", step[0])
        elif semiring.numbers:
            from cpg.deduction.series import sum_cycle  # It loads SciPy, which is slow to import.

            sum_cycle(graph, weigh, step, values, logs=semiring.numbers == "logs")
        else:
            _iterate(graph, total, step, values)
    return values


def _prune(
    graph: Hypergraph,
    semiring: Semiring[V],
    weigh: Callable[[Label], V],
    goal: Goal,
    steps: Schedule,
) -> Hypergraph:
    """The edges that matter. Dropping the others removes most cycles."""
    value_cost = semiring.cost

    def cost(label: Label) -> float:
        if value_cost:
            return cast(float, value_cost(weigh(label)))
        return inf if weigh(label) == semiring.zero else 0

    ranking = Ranking(graph, cost, goal, steps)
    # Without costs, the edges that tie for best are all those whose value is not zero.
    if semiring.keep == "ties" or not value_cost:
        return ranking.ties()
    if semiring.keep:
        for node in goal_nodes(graph, goal):
            ranking.top(node, semiring.keep)
    return ranking.used()


def _iterate(
    graph: Hypergraph, total: Callable[[list[Edge]], V], nodes: list[int], values: list[V]
) -> None:
    """Recompute the nodes of a cycle until none changes."""
    users: dict[int, list[int]] = {node: [] for node in nodes}
    for head in nodes:
        for tail in {tail for _, tails in graph[head] for tail in tails if tail in users}:
            users[tail].append(head)
    updates = dict.fromkeys(nodes, 0)
    queue, queued = deque(reversed(nodes)), set(nodes)
    work = 0
    while queue:
        node = queue.popleft()
        queued.remove(node)
        value = total(graph[node])
        work += len(graph[node])
        if work > MAX_ITERATED_EDGES:
            raise LimitError(f"A cycle did not settle in {MAX_ITERATED_EDGES:,} steps.")
        if value == values[node]:
            continue
        values[node] = value
        updates[node] += 1
        huge = isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS
        if updates[node] > MAX_UPDATES or huge:
            raise Diverges(f"The sum diverges, or needs over {MAX_UPDATES:,} rounds.", node)
        queue.extend(head for head in users[node] if head not in queued)
        queued.update(users[node])
