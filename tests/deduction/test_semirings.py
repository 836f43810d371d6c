"""One suite of laws that every semiring passes."""

import math
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpg.deduction.arithmetic import MAX_INTEGER_BITS
from cpg.deduction.semirings import (
    COUNTING,
    DERIVATION,
    FOREST,
    SEMIRINGS,
    semiring_named,
)
from cpg.errors import DeductionError, LimitError

ALL = [*SEMIRINGS.values(), semiring_named("3-best")]

# Few weights and words, so that ties are common. A value is a sum of up to three of them.
WEIGHTS = st.tuples(st.sampled_from([0, 0.5, 1, 2]), st.sampled_from([(), ("a",), ("b", "a")]))
SUMS = st.lists(WEIGHTS, max_size=3)


def same(a, b):
    return a == b or (isinstance(a, float) and math.isclose(a, b, abs_tol=1e-12))


@pytest.mark.parametrize("semiring", ALL, ids=lambda semiring: semiring.name)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(SUMS, SUMS, SUMS)
def test_laws(semiring, xs, ys, zs):
    plus, times, zero, one = semiring.plus, semiring.times, semiring.zero, semiring.one
    x, y, z = (reduce(plus, (semiring.lift(*w) for w in ws), zero) for ws in (xs, ys, zs))
    assert same(plus(plus(x, y), z), plus(x, plus(y, z)))
    assert same(plus(x, y), plus(y, x))
    assert same(plus(x, zero), x)
    assert same(times(times(x, y), z), times(x, times(y, z)))
    assert same(times(x, one), x) and same(times(one, x), x)
    assert times(x, zero) == times(zero, x) == zero
    assert same(times(x, plus(y, z)), plus(times(x, y), times(x, z)))
    assert same(times(plus(y, z), x), plus(times(y, x), times(z, x)))
    if cost := semiring.cost:
        assert same(cost(times(x, y)), cost(x) + cost(y))
        assert cost(plus(x, y)) == min(cost(x), cost(y))


def test_the_product_of_derivations_does_not_commute():
    a, b = (1, ("a",)), (2, ("b",))
    assert DERIVATION.times(a, b) == (3, ("a", "b"))
    assert DERIVATION.times(b, a) == (3, ("b", "a"))


def test_a_forest_keeps_costs_that_differ_only_by_rounding():
    forest = FOREST.plus(FOREST.lift(0.1 + 0.2, ("a",)), FOREST.lift(0.3, ("b",)))
    assert forest == (0.3, {("a",), ("b",)})


def test_counts_are_bounded():
    with pytest.raises(LimitError):
        COUNTING.times(2**MAX_INTEGER_BITS, 2)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(DeductionError, match="log-sum"):
        semiring_named("tropical")
