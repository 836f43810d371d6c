"""`cpg deduce` as a whole process on one core, beside clingo and plain Python."""

import random
import re

from timing import process, temporary_folder

ONE_CORE = "OMP_NUM_THREADS=1"
REACHABILITY = "reachable(0). reachable(Y) :- reachable(X), edge(X, Y).\n"
SHORTEST_PATH = "far(0) min= 0. far(V) min= far(U) + road(U, V). goal min= far(77777).\n"

DIJKSTRA = """
import collections, heapq, math, sys
number = float if "decimal" in sys.argv[1] else int
leaving = collections.defaultdict(list)
for line in open(sys.argv[1]):
    u, v, length = line.split()
    leaving[int(u)].append((int(v), number(length)))
far, queue = {0: 0}, [(0, 0)]
while queue:
    cost, u = heapq.heappop(queue)
    for v, length in leaving.pop(u, ()):
        if cost + length < far.get(v, math.inf):
            far[v] = cost + length
            heapq.heappush(queue, (far[v], v))
print(f"goal = {far[77777]:.12g}")
"""


def measure():
    with temporary_folder() as folder:
        row = _reachability(folder, "Reachability, 500,000 edges", _roads(500_000))
        yield row | {"target": "level with clingo", "met": row["seconds"] <= row["peer_seconds"]}
        chain = [(u, u + 1) for u in range(200_000)]
        yield _reachability(folder, "Reachability, a chain of 200,000 steps", chain)
        yield from _shortest_path(folder, _roads(1_000_000))
        yield _edit_distance(folder, 300)


def _roads(edges):
    """A ring, so that every vertex can be reached, with four random roads for each vertex."""
    rng, size = random.Random(0), edges // 5
    roads = {(u, (u + 1) % size): rng.randint(1, 99) for u in range(size)}
    while len(roads) < edges:
        roads[rng.randrange(size), rng.randrange(size)] = rng.randint(1, 99)
    return dict(rng.sample(list(roads.items()), edges))


def _run(command, folder, name=None, most_seconds=None):
    return process(f"{ONE_CORE} {command}", folder, name, most_seconds, repeat=2)


def _reachability(folder, name, edges):
    (folder / "reach.dyna").write_text(REACHABILITY)
    (folder / "edges.tsv").write_text("".join(f"{u}\t{v}\n" for u, v in edges))
    facts = "".join(f"edge({u},{v}).\n" for u, v in edges)
    (folder / "reach.lp").write_text(f"{REACHABILITY}{facts}#show reachable/1.\n")
    ours = _run("cpg deduce reach.dyna --facts edge=edges.tsv", folder, name)
    peer = _run("python -m clingo reach.lp", folder)
    found, expected = (set(re.findall(r"reachable\(\d+\)", run["output"])) for run in (ours, peer))
    assert found and found == expected
    return ours | {"peer": "clingo", "peer_seconds": peer["seconds"]}


def _shortest_path(folder, roads):
    rng = random.Random(0)
    decimals = {road: round(length + rng.random(), 6) for road, length in roads.items()}
    for file, lengths in ("roads.tsv", roads), ("decimal.tsv", decimals):
        (folder / file).write_text("".join(f"{u}\t{v}\t{w}\n" for (u, v), w in lengths.items()))
    (folder / "far.dyna").write_text(SHORTEST_PATH)
    facts = "".join(f"road({u}, {v}) := {w}.\n" for (u, v), w in roads.items())
    (folder / "all.dyna").write_text(SHORTEST_PATH + facts)
    (folder / "dijkstra.py").write_text(DIJKSTRA)
    peers = [process(f"python dijkstra.py {file}", folder) for file in ("roads.tsv", "decimal.tsv")]
    for how, arguments, peer in [
        ("from a file", "far.dyna --facts road=roads.tsv", peers[0]),
        ("in the program", "all.dyna", peers[0]),
        ("to every vertex", "far.dyna --facts road=roads.tsv --query 'far(X)'", peers[0]),
        ("with distinct decimal lengths", "far.dyna --facts road=decimal.tsv", peers[1]),
    ]:
        ours = _run(f"cpg deduce {arguments}", folder, f"Shortest path, 1,000,000 edges, {how}", 4)
        assert peer["output"] in ours["output"].replace("far(77777)", "goal")
        yield ours | {"peer": "Dijkstra in Python", "peer_seconds": peer["seconds"]}


def _edit_distance(folder, length):
    rng = random.Random(0)
    rows = [f"{name}\t{rng.choice('acgt')}\t{i + 1}\n" for name in "xy" for i in range(length)]
    (folder / "strings.tsv").write_text(f"xlen\t{length}\nylen\t{length}\n" + "".join(rows))
    command = "cpg deduce edit-distance --facts strings.tsv"
    return _run(command, folder, f"Edit distance, {length} x {length}")
