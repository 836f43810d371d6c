"""How often each rule uses each child, estimated from the token counts of the outputs.

Whatever the order, an output has each token as often as its modules write it:

    count(example, token) = the sum over nodes of uses(node) * bag(node's module, token)
    uses(node) = the product of repeats(link) over the links from the root to the node

This is solved by least squares: bags that are not negative for given repeats, and a damped
Gauss-Newton step on the repeats.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import nnls

from cpg.learn.exact.copy_table import Table
from cpg.learn.exact.search import Budget

Array = NDArray[Any]

_ENOUGH_EXAMPLES = 3  # With fewer, or only one phrase, constants could stand in for a child.
_MOST_ITERATIONS = 40
_NEVER = 1e-7  # Stands for no use, as the slope is found by dividing by the repeats.
_SOLVED = 1e-11
_NEAR = 0.02
_LIKELY_REPEATS = 1, 2, 3, 4
_MOST_SCALES = 256


class Estimate(NamedTuple):
    repeats: list[dict[int, int]]  # Alternatives, by link.
    shown: set[int]  # The links that are seen often enough to be sure of,
    common: set[int]  # and the modules.


class Equations:
    def __init__(self, table: Table, budget: Budget) -> None:
        self._budget, tallies = budget, table.tallies
        self._given = {
            link: table.programs[need.module].count(child)
            for need in table.modules
            for child, link in enumerate(need.links)
            if table.programs[need.module]
        }
        self._nodes = [(row, *node) for row, tally in enumerate(tallies) for node in tally.nodes]
        self._rows, self._modules = np.array([node[:2] for node in self._nodes]).T
        self._paths = np.zeros((len(self._nodes), len(table.links)))
        for at, (_, _, back, link) in enumerate(self._nodes):
            if back:
                self._paths[at] = self._paths[at - back]
                self._paths[at, link] += 1
        written = [tally.tokens for tally in tallies] + list(map(table.constants, table.programs))
        width = 1 + max(token for tokens in written for token in [0, *tokens])
        counts = np.array([np.bincount(np.array(t, int), minlength=width) for t in written])
        self._counts, self._known = counts[: len(tallies)], counts[len(tallies) :]
        self.open = np.flatnonzero([not program for program in table.programs])
        self._scale = 1 / (1 + self._counts.sum(1, keepdims=True))
        # A token that is only ever in outputs whose sentence supplies it is taken as copied.
        supplied: Array = self._uses(np.ones(len(self._nodes))) @ self._known > 0
        self._constant: Array = np.asarray(((self._counts > 0) & ~supplied).any(0))

    def estimate(self) -> Estimate | None:
        given, values = self._given, np.ones(self._paths.shape[1])
        values[list(given)] = list(given.values())
        solved = self._solve(values, np.array([link not in given for link in range(len(values))]))
        if solved is None:
            return None
        reached = self._weights(solved) > _NEAR
        seen, shown = self._evidence(reached)
        dropped = {link: 0 for link in seen if solved[link] < _NEAR}
        kept = {link: float(solved[link]) for link in seen if link not in dropped}
        examples = (self._uses(reached) > 0).sum(0)
        return Estimate(
            [dropped | whole | given for whole in self._rescaled(kept)],
            shown | given.keys(),
            set(np.flatnonzero(examples >= _ENOUGH_EXAMPLES).tolist()),
        )

    def _rescaled(self, repeats: dict[int, float]) -> list[dict[int, int]]:
        """A type that is used twice as often and writes half as much gives the same counts.

        So each type is scaled, from the top down, in the ways that make most repeats whole.
        """
        types = DisjointSet(range(len(self._known)))
        ends: dict[int, tuple[int, int]] = {}
        fixed = set(range(len(self._known))) - set(self.open)
        for at, (_, module, back, link) in enumerate(self._nodes):
            if not back or self._given.get(link):
                fixed.add(module)
            if back:
                types.merge(module, ends.setdefault(link, (self._modules[at - back], module))[1])
        ends = {link: (types[ends[link][0]], types[ends[link][1]]) for link in repeats}

        def whole(scale: dict[int, float]) -> dict[int, int]:
            known = {k: end for k, end in ends.items() if end[0] in scale and end[1] in scale}
            times = {k: repeats[k] * scale[low] / scale[high] for k, (high, low) in known.items()}
            return {k: round(n) for k, n in times.items() if n > 0.5 and abs(n - round(n)) < _NEAR}

        scales = [{types[module]: 1.0 for module in fixed}]
        while below := [k for k, (a, b) in ends.items() if a in scales[0] and b not in scales[0]]:
            (high, low), times = ends[below[0]], repeats[below[0]]
            scales = [s | {low: n * s[high] / times} for s in scales for n in _LIKELY_REPEATS]
            sizes = [len(whole(scale)) for scale in scales]
            best = max(sizes)
            scales = [s for s, size in zip(scales, sizes) if size == best][:_MOST_SCALES]
        # Where the counts leave a link free, the likeliest repeat is one.
        once = dict.fromkeys(repeats, 1)
        return [each for scale in scales for each in (once | whole(scale), whole(scale))]

    def linear(self, repeats: dict[int, int]) -> tuple[Array, Array]:
        """The open modules' uses and the counts left to them, in the examples that these settle."""
        values = np.array([repeats.get(link, 1) for link in range(self._paths.shape[1])])
        weights = self._weights(values).round()
        unsettled = self._paths[:, [link not in repeats for link in range(len(values))]].any(1)
        rows = np.setdiff1d(self._rows, self._rows[unsettled & (weights > 0)])
        uses = self._uses(weights)[rows]
        return uses[:, self.open], self._counts[rows] - uses @ self._known

    def _evidence(self, reached: Array) -> tuple[list[int], set[int]]:
        """The links that are seen, commonest first, and those of them that are shown."""
        rows, phrases = defaultdict(set), defaultdict(set)
        shapes = [module for _, module, _, _ in self._nodes]
        for at in reversed(range(len(shapes))):
            row, _, back, link = self._nodes[at]
            if back and reached[at - back]:
                shapes[at - back] = hash((shapes[at - back], shapes[at]))
                rows[link].add(row)
                phrases[link].add(shapes[at])
        copied = (self._known @ ~self._constant)[self._modules] > 0
        marked = self._paths[copied & reached].sum(0)  # No constant can stand in for these.
        varied = {k for k in rows if len(rows[k]) >= _ENOUGH_EXAMPLES and len(phrases[k]) > 1}
        return sorted(rows, key=lambda link: -len(rows[link])), varied | {
            link for link in rows if marked[link]
        }

    def _weights(self, values: Array) -> Array:
        # Capped, as a step in the wrong direction would overflow in a deep sentence.
        weights: Array = np.exp(np.minimum(self._paths @ np.log(np.maximum(values, _NEVER)), 30))
        return weights

    def _uses(self, weights: Array) -> Array:
        uses = np.zeros((len(self._counts), len(self._known)))
        np.add.at(uses, (self._rows, self._modules), weights)
        return uses

    def _solve(self, values: Array, free: Array) -> Array | None:
        free = np.flatnonzero(free)
        values, damping = np.maximum(values, _NEVER), 1e-3
        error, curvature, slope = self._fit(values, free)
        for _ in range(_MOST_ITERATIONS):
            if error < _SOLVED:
                return values
            moving = np.flatnonzero((values[free] > _NEVER) | (slope > 0))
            system = curvature[np.ix_(moving, moving)] + damping * np.eye(len(moving))
            trial = values.copy()
            trial[free[moving]] += np.linalg.solve(system, slope[moving]).clip(-0.5, 1)
            trial = np.maximum(trial, _NEVER)
            fitted = self._fit(trial, free)
            if abs(fitted[0] - error) < 1e-4 * error:
                break
            if fitted[0] < error:
                values, damping = trial, max(damping / 5, 1e-9)
                error, curvature, slope = fitted
            else:
                damping *= 8
        return None

    def _fit(self, values: Array, free: Array) -> tuple[float, Array, Array]:
        """The squared error with the best bags, and the normal equations of the free links."""
        self._budget.spend(len(self._counts))
        weights = self._weights(values)
        uses = self._uses(weights) * self._scale
        errors = self._counts * self._scale - uses @ self._known
        bags, columns = self._known.astype(float), uses[:, self.open]
        unseen = columns.max(0, initial=0) < 1000 * _NEVER * self._scale.min()
        columns[:, unseen] = 0
        changes = self._paths[:, free] * (weights[:, None] * self._scale[self._rows]) / values[free]
        curvature, slope = np.zeros((len(free), len(free))), np.zeros(len(free))
        for token in range(errors.shape[1]):
            error, writers = errors[:, token], columns[:, :0]
            if self._constant[token] and len(self.open):
                bag = bags[self.open, token] = nnls(columns, error, maxiter=10_000)[0]
                error -= columns @ bag
                writers = columns[:, bag > 1e-9]
            nodes = np.flatnonzero(bags[self._modules, token] > 1e-9)
            change = np.zeros((len(error), len(free)))
            written = bags[self._modules[nodes], token, None]
            np.add.at(change, self._rows[nodes], written * changes[nodes])
            if writers.size:  # What the bags can make up for is no reason to move.
                basis = np.linalg.qr(writers)[0]
                change -= basis @ (basis.T @ change)
            curvature += change.T @ change
            slope += change.T @ error
        return float((errors**2).sum()), curvature, slope
