"""Hypergraphs as plain lists, and the order in which to visit their nodes."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cpg.errors import DeductionError

Label = Any  # Each builder of hypergraphs has its own kind, which the solver only hands back.
Edge = tuple[Label, tuple[int, ...]]  # A label and the tails.
Hypergraph = list[list[Edge]]  # Nodes are indices; each entry lists a node's incoming edges.
Goal = int | Sequence[int] | None  # One node, several, or all.
Schedule = list[int | list[int]]  # Single nodes, and strongly connected components.


class Diverges(DeductionError):
    """A cycle leaves `node` without a finite value."""

    def __init__(self, message: str, node: int = 0) -> None:
        super().__init__(message)
        self.node = node


def goal_nodes(graph: Hypergraph, goal: Goal) -> Sequence[int]:
    if goal is None:
        return range(len(graph))
    return [goal] if isinstance(goal, int) else goal


def schedule(graph: Hypergraph, goal: Goal = None) -> Schedule:
    """The nodes under the goal, tails before heads.

    This is Gabow's path-based search for strongly connected components.
    """
    steps: Schedule = []
    depth = [0] * len(graph)  # 0 until visited, then a place on the path, then -1.
    path: list[int] = []
    starts: list[int] = []
    on_cycle = set()
    todo = list(reversed(goal_nodes(graph, goal)))
    while todo:
        node = todo.pop()
        if node < 0:  # Everything under ~node has been visited.
            node = ~node
            if starts[-1] != depth[node]:
                continue
            start = starts.pop() - 1
            if node in on_cycle:
                steps.append(path[start:])
                while len(path) > start:
                    depth[path.pop()] = -1
            else:
                steps.append(path.pop())
                depth[node] = -1
        elif (place := depth[node]) == 0:
            edges = graph[node]
            if len(edges) == 1 and not edges[0][1]:  # This case is only for speed: facts are many.
                steps.append(node)
                depth[node] = -1
                continue
            path.append(node)
            depth[node] = place = len(path)
            starts.append(place)
            todo.append(~node)
            for _, tails in edges:
                for tail in tails:
                    if depth[tail] >= 0:
                        todo.append(tail)
        elif place > 0:
            on_cycle.add(node)
            while starts[-1] > place:
                starts.pop()
    return steps


def scheduled_nodes(steps: Schedule) -> list[int]:
    return [node for step in steps for node in (step if isinstance(step, list) else [step])]


def first_cycle(steps: Schedule) -> list[int] | None:
    return next((step for step in steps if type(step) is list), None)


def subgraph(chosen: Sequence[Edge | None]) -> Hypergraph:
    """The hypergraph in which each node has just its chosen edge."""
    return [[edge] if edge else [] for edge in chosen]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Hypergraphs hold no reference cycles, and looking for them takes most of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
