"""Rows that must stay on one side of a split form a group. A side is filled with whole groups."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

Ints = NDArray[np.int64]

SIDES = ("train", "test", "rest")
TRAIN, TEST, REST = range(3)


def numbered(keys: Iterable[Hashable]) -> Ints:
    """Give equal keys one number, in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def joined(first: Ints, second: Ints) -> Ints:
    """Each row's group, if rows that share a group in either grouping stay together."""
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = csr_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    _, components = connected_components(links, directed=False)
    return numbered(components[first])


def count_matrix(groups: Ints, names: Sequence[Sequence[str]]) -> csr_array:
    """How often each group has each name, given the names in each row."""
    columns = numbered(name for some in names for name in some)
    owners = np.repeat(groups, list(map(len, names)))
    shape = groups.max() + 1, columns.max(initial=0) + 1
    return csr_array((np.ones(len(columns), np.int64), (owners, columns)), shape=shape)


def first_fit(order: Ints, weights: Ints, room: int) -> Ints:
    """Take, in order, each group that still fits in `room` rows."""
    taken = [order[:0]]
    while len(order := order[weights[order] <= room]):
        count = np.searchsorted(np.cumsum(weights[order]), room, side="right")
        taken.append(order[:count])
        room -= int(weights[order[:count]].sum())
        order = order[count:]
    return np.concatenate(taken)


def random_sides(weights: Ints, sizes: Sequence[int], rng: np.random.Generator) -> Ints:
    """A random side for each group, so that the sides come as near to `sizes` as first fit can."""
    order = rng.permutation(len(weights))
    sides = np.full(len(weights), TRAIN)
    for side in TEST, REST:
        sides[first_fit(order[sides[order] == TRAIN], weights, sizes[side])] = side
    if not (sides == TEST).any():  # Every group is too large, so the smallest comes nearest.
        sides[order[weights[order].argmin()]] = TEST
    return sides
