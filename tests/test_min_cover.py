"""The minimum set cover, against brute force and an integer program."""

import itertools
import subprocess
import sys
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, milp

from cpg_data.selection.min_cover import min_cover


def union(sets, indices):
    return set().union(*(sets[index] for index in indices))


@given(st.lists(st.tuples(st.frozensets(st.integers(0, 7)), st.integers(0, 5)), max_size=9))
def test_the_cover_has_the_fewest_sets_and_then_the_least_size(sized):
    sets, sizes = [each for each, _ in sized], [size for _, size in sized]
    everything = range(len(sets))

    def cost(indices):
        return len(indices), sum(sizes[index] for index in indices)

    choices = (some for count in range(10) for some in itertools.combinations(everything, count))
    best = min(cost(some) for some in choices if union(sets, some) == union(sets, everything))
    cover = min_cover(sets, sizes)
    assert union(sets, cover.chosen) == union(sets, everything)
    assert (cost(cover.chosen), cover.lower_bound) == (best, best[0])


@pytest.mark.parametrize("seed", range(12))
def test_the_optimum_lies_between_the_bound_and_the_cover_at_any_effort(seed):
    rng = Random(seed)
    sets = [rng.sample(range(30), rng.randint(1, 5)) for _ in range(70)]
    elements = union(sets, range(len(sets)))
    matrix = [[element in each for each in sets] for element in elements]
    ones = [1] * len(sets)
    optimum = round(milp(ones, constraints=LinearConstraint(matrix, lb=1), integrality=ones).fun)
    for steps in 0, 2_000, 200_000:
        cover = min_cover(sets, steps=steps)
        assert union(sets, cover.chosen) == elements
        assert cover.lower_bound <= optimum <= len(cover.chosen)
    assert cover.lower_bound == len(cover.chosen)


def test_an_unfinished_search_gives_the_same_cover_under_any_hash_seed():
    code = (
        "from cpg_data.selection.min_cover import min_cover; "
        "from random import Random; rng = Random(0); "
        "cover = min_cover([[str(n) for n in rng.sample(range(150), 8)] for _ in range(1000)]); "
        "assert cover.lower_bound < len(cover.chosen); print(cover)"
    )
    command = [sys.executable, "-c", code]
    assert len({subprocess.check_output(command, env={"PYTHONHASHSEED": n}) for n in "12"}) == 1
