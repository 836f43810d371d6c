"""The derivations that tie for best in a forest: all of them, or enough to use every edge."""

import math
from collections.abc import Iterator

from cpg import limits
from cpg.deduction.hypergraph import (
    Diverges,
    Edge,
    Hypergraph,
    Label,
    Schedule,
    collector_paused,
    schedule,
)
from cpg.deduction.ranking import Ranking
from cpg.deduction.semirings import COUNTING
from cpg.deduction.solver import solve
from cpg.errors import LimitError

FEW_TIES = 64
_TOO_MANY = (
    "The sentence has too many equally good parses to compare. Give the grammar's rules a "
    "precedence, or split the sentence."
)


def count_derivations(graph: Hypergraph, goal: int, steps: Schedule) -> float:
    """An exact int, or infinity."""
    try:
        count: float = solve(graph, COUNTING, lambda _: 1, goal, steps)[goal]
    except Diverges:
        return math.inf
    return count


def representatives(ranking: Ranking, goal: int) -> Iterator[list[Label]]:
    """Yield every cheapest derivation if they are few, and otherwise enough to use every edge.

    Each is given as its labels in post-order.
    """
    with collector_paused():
        graph = ranking.ties()
    if max(map(len, graph)) <= FEW_TIES:
        order = schedule(graph, goal)
        if count_derivations(graph, goal, order) <= FEW_TIES:
            few = Ranking(graph, lambda _: 0, goal, order).derivations(goal, FEW_TIES)
            yield from (labels for _, labels in few)
            return
    if sum(len(edges) - 1 for edges in graph if edges) > limits.TIED_CHOICES:
        raise LimitError(_TOO_MANY)
    unused = [list(edges) for edges in graph]
    parents: dict[int, tuple[int, Edge, int] | None] = {goal: None}
    queue, steps = [goal], 0
    for node in queue:
        for edge in graph[node]:
            for position, tail in enumerate(edge[1]):
                if tail not in parents:
                    parents[tail] = node, edge, position
                    queue.append(tail)
        while unused[node]:
            labels = _derivation_through(node, parents, unused, ranking.chosen)
            steps += len(labels)
            if steps > limits.TIED_STEPS:
                raise LimitError(_TOO_MANY)
            yield labels


def _derivation_through(
    node: int,
    parents: dict[int, tuple[int, Edge, int] | None],
    unused: Hypergraph,
    chosen: list[Edge | None],
) -> list[Label]:
    """A derivation that reaches the node, and takes unused edges wherever it can."""

    def below(*nodes: int) -> list[Label]:
        labels: list[Label] = []
        todo = list(nodes)
        while todo:
            top = todo.pop()
            edge = unused[top].pop() if unused[top] else chosen[top]
            assert edge
            labels.append(edge[0])
            todo += edge[1]
        return labels[::-1]

    before: list[list[Label]] = []
    after = below(node)
    while parent := parents[node]:
        node, (label, tails), position = parent
        before.append(below(*tails[:position]))
        after += below(*tails[position + 1 :])
        after.append(label)
    return [label for labels in reversed(before) for label in labels] + after
