"""Which modules can write each token, and how often, for the counts to come out right.

Once the repeats are known, a token's counts are linear equations with few solutions in whole
numbers. Listing them prunes the copy search, and gives it a lower bound that is nearly exact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from cpg.learn.exact.copy_table import Table
from cpg.learn.exact.repeats import Array, Equations
from cpg.learn.exact.search import Budget

MOST_SOLUTIONS = 20_000  # A token that has more is left to the search.
_MOST_CELLS = 5_000_000
_MOST_HINTS = 3
_TOLERANCE = 1e-5


class Bags(NamedTuple):
    columns: dict[int, int]  # Of the modules that the equations have.
    tokens: frozenset[int]  # Those whose solutions are listed.
    owners: Array  # The token that each solution is for, in order.
    left: Array  # For each solution, how often each module has still to write its token.

    def paid(self, module: int, token: int) -> "Bags | None":
        if module not in self.columns or token not in self.tokens:
            return self
        left = self.left.copy()
        left[:, self.columns[module]] -= self.owners == token
        return self._where(left, left[:, self.columns[module]] >= 0)

    def without(self, module: int) -> "Bags | None":
        if module not in self.columns:
            return self
        return self._where(self.left, self.left[:, self.columns[module]] == 0)

    def fewest_constants(self, scope: int) -> dict[int, int]:
        totals = self.left[:, [at for m, at in self.columns.items() if scope >> m & 1]].sum(1)
        starts = _starts(self.owners)
        fewest = np.minimum.reduceat(totals, starts)
        return dict(zip(self.owners[starts].tolist(), fewest.tolist()))

    def _where(self, left: Array, kept: Array) -> "Bags | None":
        owners = self.owners[kept]
        if len(_starts(owners)) < len(self.tokens):
            return None
        return Bags(self.columns, self.tokens, owners, left[kept])


def _starts(owners: Array) -> Array:
    changed = np.ones(len(owners), bool)
    changed[1:] = owners[1:] != owners[:-1]
    return changed.nonzero()[0]


class Hint(NamedTuple):
    repeats: dict[int, int]  # By link.
    bags: Bags
    sure: set[str]  # The modules that are seen so often that no other repeats would fit.


def hints(table: Table, budget: Budget) -> Iterator[Hint]:
    """What the counts suggest, fewest constants first: for all links, then for the sure ones."""
    if not 0 < len(table.links) * sum(len(tally.nodes) for tally in table.tallies) <= _MOST_CELLS:
        return
    equations = Equations(table, budget)
    if not (estimate := equations.estimate()):
        return
    every, shown, common = estimate
    sure = {n.name for n in table.modules if n.module in common and shown.issuperset(n.links)}
    cautious = [{link: n for link, n in each.items() if link in shown} for each in every]
    for candidates in every, [each for each in cautious if each not in every]:
        found = []
        for repeats in {frozenset(each.items()): each for each in candidates}.values():
            budget.spend(len(table.tallies))
            if bags := _bags(equations.open, *equations.linear(repeats)):
                found.append(Hint(repeats, bags, sure))
        found.sort(key=lambda h: (-len(h.repeats), sum(h.bags.fewest_constants(-1).values())))
        yield from found[:_MOST_HINTS]


def _bags(modules: Array, uses: Array, counts: Array) -> Bags | None:
    """None if some token's equations have no solution."""
    if (counts < 0).any():
        return None
    seen = uses.any(0)
    listed = {}
    for token in np.flatnonzero(counts.sum(0)).tolist():
        if (solutions := _solutions(uses[:, seen], counts[:, token])) is not None:
            if not len(solutions):
                return None
            listed[token] = solutions
    return Bags(
        {int(module): at for at, module in enumerate(modules[seen])},
        frozenset(listed),
        np.repeat(list(listed), [len(each) for each in listed.values()]),
        np.concatenate([np.zeros((0, seen.sum())), *listed.values()]).astype(np.int16),
    )


def _solutions(uses: Array, counts: Array) -> Array | None:
    """Every x >= 0 in whole numbers with uses @ x == counts; None if there are too many."""
    most = np.where(uses > 0, counts[:, None] // np.maximum(uses, 1), np.inf).min(0)
    writers = most.nonzero()[0]
    if not len(writers):
        return np.zeros((0, len(most)))
    q, r, order = qr(uses[:, writers], mode="economic", pivoting=True)
    rank = int((abs(r.diagonal()) > _TOLERANCE).sum())
    basic, free = writers[order[:rank]], writers[order[rank:]]
    # From one solution, a step in each free unknown moves the basic ones to match.
    points, steps = np.zeros((1, len(most))), np.eye(len(most))[free]
    points[0, basic] = np.linalg.solve(r[:rank, :rank], q[:, :rank].T @ counts)
    steps[:, basic] = -np.linalg.solve(r[:rank, :rank], r[:rank, rank:]).T
    reach = steps * most[free, None]
    for at, step in enumerate(steps):
        moves = np.arange(most[free[at]] + 1)[:, None] * step
        if len(points) * len(moves) > 5 * MOST_SOLUTIONS:
            return None
        points = (points[:, None] + moves).reshape(-1, len(most))
        up, down = reach[at + 1 :].clip(min=0).sum(0), reach[at + 1 :].clip(max=0).sum(0)
        points = points[((points + up > -_TOLERANCE) & (points + down < most + _TOLERANCE)).all(1)]
    points = points.round()[(abs(points - points.round()) < _TOLERANCE).all(1)]
    points = points[(points >= 0).all(1) & (points @ uses.T == counts).all(1)]
    return points if len(points) <= MOST_SOLUTIONS else None
