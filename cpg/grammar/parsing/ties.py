"""The derivations that tie for best in a forest: all of them, or enough to use every edge."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

from cpg import limits
from cpg.deduction.arithmetic import tied
from cpg.deduction.hypergraph import Edge, Hypergraph
from cpg.deduction.semirings import COUNTING
from cpg.deduction.solver import Diverges, best, k_best, solve
from cpg.errors import LimitError

FEW_TIES = 64

Label = TypeVar("Label")


def count_derivations(graph: Hypergraph, goal: int) -> float:
    """An exact int, or infinity."""
    try:
        count: float = solve(graph, COUNTING, lambda _: 1, goal)[goal]
    except Diverges:
        return math.inf
    return count


def cheapest_part(graph: Hypergraph, cost: Callable[[Label], float], goal: int) -> Hypergraph:
    """The forest with only those edges that some cheapest derivation uses."""
    costs, chosen = best(graph, cost, goal)
    part: Hypergraph = [[] for _ in graph]
    todo = [goal]
    while todo:
        node = todo.pop()
        if part[node]:
            continue
        for edge in graph[node]:
            total = cost(edge[0])
            for tail in edge[1]:
                total += costs[tail]
            if edge is chosen[node] or tied(total, costs[node]):
                part[node].append(edge)
                todo += edge[1]
    return part


def representatives(graph: Hypergraph, goal: int) -> Iterator[list[Label]]:
    """Yield every derivation if they are few, and otherwise enough to use every edge.

    Each is given as its labels in post-order.
    """
    if max(map(len, graph)) <= FEW_TIES and count_derivations(graph, goal) <= FEW_TIES:
        yield from (labels for _, labels in k_best(graph, lambda _: 0, goal, FEW_TIES))
        return
    _, smallest = best(graph, lambda _: 1, goal)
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
            labels: list[Label] = _derivation_through(node, parents, unused, smallest)
            steps += len(labels)
            if steps > limits.TIED_STEPS:
                raise LimitError(
                    "The sentence has too many equally good parses to compare. Give the "
                    "grammar's rules a precedence, or split the sentence."
                )
            yield labels


def _derivation_through(
    node: int,
    parents: dict[int, tuple[int, Edge, int] | None],
    unused: Hypergraph,
    smallest: list[Edge | None],
) -> list[Label]:
    """A derivation that reaches the node, and takes unused edges wherever it can."""

    def below(*nodes: int) -> list[Label]:
        labels: list[Label] = []
        todo = list(nodes)
        while todo:
            top = todo.pop()
            edge = unused[top].pop() if unused[top] else smallest[top]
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
