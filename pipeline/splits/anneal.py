"""Search for the split with the greatest compound divergence, by simulated annealing.

Swapping two rows at a time would take too long on a large set. So a step draws a batch of groups
from two sides, computes what moving each one would cost if nothing else moved, adds noise, and
assigns the batch again in that order. Steps are counted and not timed, so a seed has one result.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..execution.progress import progress
from .groups import REST, TEST, TRAIN, Ints, first_fit, random_sides
from .parts import ATOM_ALPHA, COMPOUND_ALPHA

Floats = NDArray[np.float64]

_BATCH_SHARE = 0.3
_HOT, _COLD = 0.15, 0.005  # The noise, as a multiple of the spread of a batch's costs.
_PRICE_STEP = 1.05  # A constraint's price rises by this while it is broken, and falls otherwise.
# The search is given about this many steps times entries of the matrices, within the bounds below.
_WORK = 400_000_000
_LEAST_STEPS, _MOST_STEPS, _MOST_RESTARTS = 200, 800, 4


class Problem(NamedTuple):
    atoms: csr_array  # A row for each group.
    compounds: csr_array
    weights: Ints  # The number of rows in each group.
    sizes: Sequence[int]  # Of each side, in rows.
    most_atom_divergence: float


class _Quality(NamedTuple):
    """Less is better, and an earlier field matters more."""

    has_an_empty_side: bool
    unseen_atoms: int
    rows_off_size: int
    excess_atom_divergence: float
    compound_coefficient: float


def anneal(problem: Problem, rng: np.random.Generator) -> Ints:
    """The side of each group in the best split found."""
    affordable = _WORK // max(1, problem.atoms.nnz + problem.compounds.nnz)
    restarts = min(max(affordable // (2 * _LEAST_STEPS), 1), _MOST_RESTARTS)
    steps = min(max(affordable // restarts, _LEAST_STEPS), _MOST_STEPS)
    with progress("Searching", restarts * steps, "steps") as advance:
        runs = [_run(problem, steps, rng, advance) for _ in range(restarts)]
    return min(runs, key=lambda run: run[0])[1]


def _run(
    problem: Problem, steps: int, rng: np.random.Generator, advance: Callable[[int], object]
) -> tuple[_Quality, Ints]:
    weights, sizes = problem.weights, problem.sizes
    sides = random_sides(weights, sizes, rng)
    atoms = _Counts(problem.atoms, ATOM_ALPHA, sides)
    compounds = _Counts(problem.compounds, COMPOUND_ALPHA, sides)

    def quality() -> _Quality:
        train, test = np.bincount(sides, weights, 2)[:2].astype(int).tolist()
        excess = max(0.0, 1 - atoms.coefficient() - problem.most_atom_divergence)
        off = abs(train - sizes[TRAIN]) + abs(test - sizes[TEST])
        return _Quality(not (train and test), atoms.unseen(), off, excess, compounds.coefficient())

    best = quality(), sides.copy()
    pairs = list(combinations([TEST, TRAIN, REST] if sizes[REST] else [TEST, TRAIN], 2))
    divergence_price, unseen_price = 1.0, 0.001
    for step, temperature in enumerate(np.geomspace(_HOT, _COLD, steps)):
        advance(1)
        first, second = pairs[step % len(pairs)]
        is_drawn = rng.random(len(weights)) < _BATCH_SHARE
        batch = np.flatnonzero(is_drawn & ((sides == first) | (sides == second)))
        if not len(batch):
            continue
        old = sides[batch]
        change = _change(old, first + second - old)
        atom_rise, unseen_rise = atoms.if_moved(batch, change)
        compound_rise, _ = compounds.if_moved(batch, change)
        cost = compound_rise - divergence_price * atom_rise + unseen_price * unseen_rise
        # From here on, it is the cost for each row of being on the first side and not the second.
        cost *= np.where(old == first, -1, 1) / weights[batch]
        # The noise has long tails, so that a group sometimes moves whatever it costs.
        spread = np.median(abs(cost - np.median(cost)))
        cost += temperature * spread * rng.standard_cauchy(len(cost))
        sides[batch] = second
        room = sizes[first] - weights[sides == first].sum()
        sides[first_fit(batch[np.argsort(cost, kind="stable")], weights, room)] = first
        moved = sides[batch] != old
        atoms.move(batch[moved], change[:, moved])
        compounds.move(batch[moved], change[:, moved])
        now = quality()
        if now < best[0]:
            best = now, sides.copy()
        divergence_price = _adjusted(divergence_price, now.excess_atom_divergence > 0, 0.01, 1000)
        unseen_price = _adjusted(unseen_price, now.unseen_atoms > 0, 0.1 / len(weights), 1000)
    return best


def _adjusted(price: float, is_broken: bool, least: float, most: float) -> float:
    return min(price * _PRICE_STEP, most) if is_broken else max(price / _PRICE_STEP, least)


def _change(old: Ints, new: Ints) -> Ints:
    """For train and for test, 1 where a group joins that side and -1 where it leaves."""
    return np.stack([(new == side).astype(np.int64) - (old == side) for side in (TRAIN, TEST)])


class _Counts:
    """How often train and test have each atom, or each compound."""

    def __init__(self, matrix: csr_array, alpha: float, sides: Ints) -> None:
        self._matrix = matrix
        self._totals = matrix.sum(axis=1)
        self._counts: Ints = np.stack([(sides == side) @ matrix for side in (TRAIN, TEST)])
        every_count = np.arange(matrix.sum() + 1)
        self._powers = every_count**alpha, every_count ** (1 - alpha)

    def coefficient(self) -> float:
        """Chernoff's, which is one less the divergence. With an empty side it is the worst, 1."""
        scale = self._terms(self._counts.sum(axis=1))
        return float(self._terms(self._counts).sum() / scale) if scale else 1.0

    def unseen(self) -> int:
        return int(_is_unseen(self._counts).sum())

    def if_moved(self, groups: Ints, change: Ints) -> tuple[Floats, Floats]:
        """How much the coefficient and the number unseen would rise if each group alone moved."""
        rows = self._matrix[groups]
        owners = np.repeat(np.arange(len(groups)), np.diff(rows.indptr))
        after = self._counts.take(rows.indices, axis=1) + change.take(owners, axis=1) * rows.data
        terms = self._terms(self._counts)
        rises = np.bincount(owners, self._terms(after) - terms[rows.indices], len(groups))
        scales = self._terms(self._counts.sum(axis=1)[:, None] + change * self._totals[groups])
        coefficients = np.where(scales > 0, (terms.sum() + rises) / np.maximum(scales, 1), 1)
        unseen = _is_unseen(after).astype(float) - _is_unseen(self._counts)[rows.indices]
        more_unseen = np.bincount(owners, unseen, len(groups)).astype(float)
        return coefficients - self.coefficient(), more_unseen

    def move(self, groups: Ints, change: Ints) -> None:
        self._counts += change @ self._matrix[groups]

    def _terms(self, counts: Ints) -> Floats:
        terms: Floats = self._powers[TRAIN][counts[TRAIN]] * self._powers[TEST][counts[TEST]]
        return terms


def _is_unseen(counts: Ints) -> NDArray[np.bool_]:
    unseen: NDArray[np.bool_] = (counts[TRAIN] == 0) & (counts[TEST] > 0)
    return unseen
