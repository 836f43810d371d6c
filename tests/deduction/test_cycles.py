"""Generated programs whose cycles break even, or nearly, beside iteration in exact fractions."""

import math
import operator
import random
from decimal import Decimal
from fractions import Fraction
from functools import reduce

import pytest

from cpg.deduction import Diverges, Program

FACTORS = ["0.1", "0.2", "0.4", "0.5", "0.8", "1", "1.25", "2", "2.5", "5", "10", "1e-30", "1e40"]
COSTS = ["0", "0.1", "0.2", "0.3", "-0.1", "-0.7", "1.1", "-2.35", "1000000.1", "1e-6"]
# The sum, the product, its inverse, the items' values, and how far a weight is from breaking even.
KINDS = {
    ("max=", "*"): (max, operator.mul, operator.truediv, FACTORS, ["0.5", "0.9", "1.0000000001"]),
    ("min=", "+"): (min, operator.add, operator.sub, COSTS, ["0.1", "3", "-0.000001"]),
    ("max=", "+"): (max, operator.add, operator.sub, COSTS, ["-0.1", "-3", "0.000001"]),
}


def random_rules(seed, kind):
    """Each item has a value in mind, and most rules give exactly that value."""
    _, times, divide, values, changes = KINDS[kind]
    rng = random.Random(seed)
    meant = [Fraction(rng.choice(values)) for _ in range(rng.randint(1, 5))]
    rules = []
    for head, value in enumerate(meant):
        for size in [0, *rng.choices([1, 2, 2, 3], k=rng.randint(1, 2))]:
            tails = rng.choices(range(len(meant)), k=size)
            weight = reduce(divide, (meant[tail] for tail in tails), value)
            if rng.random() < 0.25:
                weight = times(weight, Fraction(rng.choice(changes)))
            rules.append((head, weight, tails))
    rng.shuffle(rules)
    return rules


def exact_values(rules, kind):
    """None if the values still change once every derivation without a cycle has been tried."""
    plus, times, *_ = KINDS[kind]
    values = {}
    for _ in range(len({head for head, _, _ in rules}) + 1):
        earlier = dict(values)
        for head, weight, tails in rules:
            if all(tail in earlier for tail in tails):
                value = reduce(times, (earlier[tail] for tail in tails), weight)
                values[head] = plus(values.get(head, value), value)
    return values if values == earlier else None


def program(rules, kind):
    lines = []
    for head, weight, tails in rules:
        factors = [str(Decimal(weight.numerator) / weight.denominator), *map("x({})".format, tails)]
        lines.append(f"x({head}) {kind[0]} {f' {kind[1]} '.join(factors)}.")
    return Program("\n".join(lines))


@pytest.mark.parametrize("kind", KINDS, ids="".join)
def test_values_and_proofs_match_exact_fractions(kind):
    outcomes = set()
    for seed in range(300):
        rules = random_rules(seed, kind)
        expected, solution = exact_values(rules, kind), program(rules, kind).solve()
        outcomes.add(expected is None)
        if expected is None:
            with pytest.raises(Diverges):
                solution.query()
            continue
        values = [float(expected[head]) for head in sorted(expected)]
        answers = solution.query()
        assert list(answers.values()) == values
        assert [proofs[0].value for proofs in solution.proofs_of(answers, 3)] == values
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("rule", "weigh"),
    [
        ("at(0) max= 1. at(Y) max= at(X) * rate(X, Y).", float),
        ("at(0) min= 0. at(Y) min= at(X) + rate(X, Y).", math.log),
    ],
)
def test_rates_that_were_rounded_to_floats_break_even(rule, weigh):
    for seed in range(50):
        rng = random.Random(seed)
        prices = [rng.uniform(0.5, 2) for _ in range(5)]
        rates = {(i, j): weigh(prices[j] / prices[i]) for i in range(5) for j in range(5)}
        value = Program(rule).add("rate", rates).solve().value("at(4)")
        assert value == pytest.approx(rates[0, 4], abs=1e-13)
