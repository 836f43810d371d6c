"""Rule programs beside clingo and plain Python."""

import heapq
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import clingo

from cpg.deduction import Program

REACHABILITY = "reachable(X) :- initial(X). reachable(Y) :- reachable(X), edge(X, Y). initial(0).\n"
SHORTEST_PATH = "far(0) min= 0. far(V) min= far(U) + road(U, V).\n"

Roads = dict[tuple[int, int], int]


def measure() -> list[dict[str, Any]]:
    """Each time runs from the program's text to its answer, which must equal the peer's."""
    Program("warm.")  # Lark builds its tables once a process.
    small, large = _shortest_path(100_000), _shortest_path(1_000_000)
    short, long = _edit_distance(100), _edit_distance(300)
    return [
        _row(_reachability(200_000), "within 5x of clingo", lambda ours, peer: ours <= 5 * peer),
        _row(large, "within 20 s", lambda ours, _: ours <= 20),
        _row(long, "within 20 s", lambda ours, _: ours <= 20),
        _growth("Shortest path, 10x the edges", large, small, 10),
        _growth("Edit distance, 9x the cells", long, short, 9),
    ]


def _row(race: dict[str, Any], target: str, met: Callable[[float, float], bool]) -> dict[str, Any]:
    return {**race, "target": target, "met": met(race["seconds"], race["peer_seconds"])}


def _growth(name: str, large: dict[str, Any], small: dict[str, Any], ratio: int) -> dict[str, Any]:
    """Twice the ratio allows for a graph that outgrows the processor's caches."""
    race = {**large, "name": name, "peer": small["name"], "peer_seconds": small["seconds"]}
    return _row(race, f"within {2 * ratio}x", lambda ours, peer: ours <= 2 * ratio * peer)


def _race(
    name: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any]
) -> dict[str, Any]:
    answers, seconds = [], []
    for run in (ours, theirs):
        start = time.perf_counter()
        answers.append(run())
        seconds.append(time.perf_counter() - start)
    assert answers[0] == answers[1], f"{name}: {answers}"
    return {"name": name, "seconds": seconds[0], "peer": peer, "peer_seconds": seconds[1]}


def _roads(edges: int) -> Roads:
    """A ring, so that every vertex can be reached, with four random roads for each vertex."""
    rng, size = random.Random(0), edges // 5
    roads = {(u, (u + 1) % size): rng.randint(1, 99) for u in range(size)}
    while len(roads) < edges:
        roads[rng.randrange(size), rng.randrange(size)] = rng.randint(1, 99)
    return roads


def _reachability(edges: int) -> dict[str, Any]:
    text = REACHABILITY + "".join(f"edge({u}, {v}).\n" for u, v in _roads(edges))

    def with_clingo() -> int:
        control = clingo.Control()
        control.add(text)
        control.ground()
        control.solve()
        return sum(1 for _ in control.symbolic_atoms.by_signature("reachable", 1))

    return _race(
        f"Reachability, {edges:,} edges",
        lambda: len(Program(text).solve().query("reachable(X)")),
        "clingo",
        with_clingo,
    )


def _shortest_path(edges: int) -> dict[str, Any]:
    roads, end = _roads(edges), edges // 10
    text = SHORTEST_PATH + "".join(f"road({u}, {v}) := {w}.\n" for (u, v), w in roads.items())

    def dijkstra() -> float:
        leaving = defaultdict(list)
        for (u, v), length in roads.items():
            leaving[u].append((v, length))
        far, queue = {0: 0}, [(0, 0)]
        while queue:
            cost, u = heapq.heappop(queue)
            for v, length in leaving.pop(u, ()):
                if cost + length < far.get(v, math.inf):
                    far[v] = cost + length
                    heapq.heappush(queue, (far[v], v))
        return far[end]

    return _race(
        f"Shortest path, {edges:,} edges",
        lambda: Program(text).solve().value(f"far({end})"),
        "Dijkstra in Python, with no text to read",
        dijkstra,
    )


def _edit_distance(length: int) -> dict[str, Any]:
    rng = random.Random(0)
    x, y = (rng.choices("acgt", k=length) for _ in range(2))

    def with_rules() -> Any:
        program = Program.shipped("edit-distance")
        for name, symbols in (("x", x), ("y", y)):
            program.add(name, zip(symbols, range(1, length + 1))).add(f"{name}len", [length])
        return program.solve().value()

    def loop() -> int:
        row = list(range(length + 1))
        for i, a in enumerate(x, 1):
            above, row = row, [i]
            for j, b in enumerate(y):
                row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
        return row[-1]

    return _race(f"Edit distance, {length} x {length}", with_rules, "a Python loop", loop)
