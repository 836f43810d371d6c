"""The solver, beside slow and obvious twins on small random hypergraphs."""

import itertools
import math
import random
from decimal import Decimal
from functools import reduce
from operator import itemgetter

import pytest

from cpg.deduction import Diverges, Semiring
from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import first_cycle, schedule, subgraph
from cpg.deduction.ranking import Ranking
from cpg.deduction.semirings import COST, COUNTING, INSIDE, LOG_SUM, SEMIRINGS, semiring_named
from cpg.deduction.solver import solve
from cpg.errors import LimitError

weight = itemgetter(0)


def k_best(graph, cost, goal, k):
    return Ranking(graph, cost, goal).derivations(goal, k)


def inside(graph, weigh=float):
    """Sums over cycles are worked out in decimals."""
    return list(map(float, solve(graph, INSIDE, lambda label: Decimal(str(weigh(label))))))


def random_graph(seed, weights, cyclic=True):
    """Labels are a weight and a name."""
    rng = random.Random(seed)
    size = rng.randint(1, 5)

    def edge(head, place):
        choices = range(size if cyclic else head)
        tails = rng.choices(choices, k=rng.choice([0, 1, 1, 2])) if choices else ()
        return (rng.choice(weights), f"{head}.{place}"), tuple(tails)

    return [[edge(head, place) for place in range(rng.randint(0, 3))] for head in range(size)]


def iterate(graph, semiring, weigh, rounds):
    """The sum over all derivations no deeper than `rounds`."""
    values = [semiring.zero] * len(graph)
    for _ in range(rounds):
        products = [
            [reduce(semiring.times, (values[t] for t in ts), weigh(label)) for label, ts in edges]
            for edges in graph
        ]
        values = [reduce(semiring.plus, terms, semiring.zero) for terms in products]
    return values


def derivations(graph, node, budget):
    """Every derivation within a budget, in post-order. Weights must be positive."""
    for label, tails in graph[node]:
        if (left := budget - label[0]) >= 0:
            for parts in itertools.product(*(derivations(graph, t, left) for t in tails)):
                labels = [*itertools.chain(*parts), label]
                if sum(map(weight, labels)) <= budget:
                    yield labels


@pytest.mark.parametrize("name", [*SEMIRINGS, "3-best"])
def test_acyclic_values_match_iteration(name):
    semiring = semiring_named(name)

    def weigh(label):
        return semiring.lift(label[0], label[1:])

    for seed in range(100):
        graph = random_graph(seed, [0.5, 1, 2], cyclic=False)
        found, expected = solve(graph, semiring, weigh), iterate(graph, semiring, weigh, 5)
        if name == "derivation":  # Ties may go either way.
            found, expected = list(map(weight, found)), list(map(weight, expected))
        if name == "3-best":
            found, expected = ([list(map(weight, v)) for v in vs] for vs in (found, expected))
        assert found == expected


def test_best_matches_iteration_with_negative_costs_and_cycles():
    outcomes = set()
    for seed in range(1500):
        graph = random_graph(seed, [-2, -1, 0, 0, 1, 2, 3, 5])
        expected = iterate(graph, COST, weight, 6)
        settles = expected == iterate(graph, COST, weight, 7)
        outcomes.add(settles)
        if not settles:
            with pytest.raises(Diverges, match="negative cycle"):
                best(graph, weight)
            continue
        costs, chosen = best(graph, weight)
        assert costs == expected == solve(graph, COST, weight)
        assert first_cycle(schedule(subgraph(chosen))) is None
        assert iterate(subgraph(chosen), COST, weight, 6) == expected
    assert outcomes == {True, False}


def test_ties_go_to_the_earliest_edge():
    graph = [[((1, "x"), ())], [((1, "first"), (0,)), ((2, "second"), ())]]
    assert best(graph, weight, 1)[1][1] == ((1, "first"), (0,))


def test_rounding_is_not_a_negative_cycle():
    for a, b, c in itertools.permutations([0.3, -0.1, -0.2]):
        graph = [[(0, ()), (c, (2,))], [(a, (0,))], [(b, (1,))]]
        assert best(graph, float)[0] == pytest.approx([0, a, a + b])
    with pytest.raises(Diverges):
        best([[(0, ()), (-0.300000001, (1,))], [(0.3, (0,))]], float)


def test_k_best_matches_enumeration():
    for seed in range(300):
        graph = random_graph(seed, [1, 2, 3])
        expected = sorted(derivations(graph, 0, 7))
        found = k_best(graph, weight, 0, len(expected) + 1)
        assert [cost for cost, _ in found] == sorted(sum(map(weight, d)) for _, d in found)
        assert sorted(labels for cost, labels in found if cost <= 7) == expected


def test_k_best_ends_on_a_free_cycle():
    assert k_best([[(0, (0,)), (1, ())]], int, 0, 3) == [(1, [1]), (1, [1, 0]), (1, [1, 0, 0])]


def test_an_exponential_derivation_is_refused(monkeypatch):
    monkeypatch.setattr("cpg.deduction.ranking.MAX_DERIVATION_EDGES", 1000)
    graph = [[(1, ())]] + [[(1, (node, node))] for node in range(60)]
    with pytest.raises(LimitError):
        k_best(graph, int, 60, 1)


def test_counting_diverges_only_on_productive_cycles():
    capped = Semiring(0, 1, lambda a, b: min(a + b, 10**99), lambda a, b: min(a * b, 10**99))
    for seed in range(300):
        graph = random_graph(seed, [1])
        expected = iterate(graph, capped, weight, 6)[0]
        if expected == iterate(graph, capped, weight, 20)[0] < 10**99:
            assert solve(graph, COUNTING, weight, 0)[0] == expected
        else:
            with pytest.raises(Diverges):
                solve(graph, COUNTING, weight, 0)


def test_cyclic_sums_match_iteration():
    floats = Semiring(0.0, 1.0, float.__add__, float.__mul__)
    outcomes = set()
    for seed in range(200):
        graph = random_graph(seed, [0.11, 0.23, 0.47, 1.3])
        expected = iterate(graph, floats, weight, 250)
        if not all(value < 1e9 for value in expected):
            outcomes.add("diverges")
            with pytest.raises(Diverges):
                inside(graph, weight)
        elif expected == pytest.approx(iterate(graph, floats, weight, 200), rel=1e-12):
            outcomes.add("converges")
            assert inside(graph, weight) == pytest.approx(expected, rel=1e-9)
            logs = solve(graph, LOG_SUM, lambda label: math.log(label[0]))
            assert list(map(math.exp, logs)) == pytest.approx(expected, rel=1e-9)
    assert outcomes == {"converges", "diverges"}


@pytest.mark.parametrize("direct_work", [0, 10**10], ids=["iterative", "direct"])
def test_a_large_cyclic_sum(monkeypatch, direct_work):
    monkeypatch.setattr("cpg.deduction.series._DIRECT_WORK", direct_work)
    rng = random.Random(0)

    def graph(share):
        return [
            [(1, ()), (share, ((node + 1) % 200,)), (share, (rng.randrange(200),))]
            for node in range(200)
        ]

    assert inside(graph(0.4995)) == pytest.approx([1000] * 200, rel=1e-11)
    for share in (0.5, 0.5001):
        with pytest.raises((Diverges, LimitError), match="diverges"):
            inside(graph(share))


@pytest.mark.parametrize("forward", [0.5, 0.4])
def test_visits_in_a_long_random_walk(forward):
    """No single derivation of the far end is within the range of a float."""
    size, back = 2500, 1 - forward
    graph = [[(forward, (node - 1,)), (back, (node + 1,))] for node in range(size)]
    graph[0][0] = (1, ())
    graph[-1].pop()
    first, last = 1 / back, size * math.log(forward / back) + math.log(0.2 / (forward * back))
    if forward == back:
        first, last = 2 * size / (size + 1), math.log(2 / (size + 1))
    assert inside(graph)[0] == pytest.approx(first, rel=1e-11)
    assert solve(graph, LOG_SUM, math.log)[-1] == pytest.approx(last, rel=1e-9)


def test_depth_needs_no_recursion():
    depth = 20_000
    chain = [[(1, (node + 1,))] for node in range(depth)] + [[(0, ())]]
    ring = [*chain[:-1], [(0, ()), (1, (0,))]]
    for graph in (chain, ring):
        assert solve(graph, COST, int, 0)[0] == depth
    assert [cost for cost, _ in k_best(ring, int, 0, 2)] == [depth, 2 * depth + 1]
