"""Expectation maximisation over the derivations of many rows at once.

An edge's weight is the product of the probabilities of its events, such as "this slot holds that
word". For each row, they are estimated from the other rows only. Otherwise the best explanation of
a row would be a rule that repeats it.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.hypergraph import Hypergraph

_Array = NDArray[Any]

_TINY = 1e-300
_STEPS = 20


class Event(NamedTuple):
    context: Hashable
    outcome: Hashable
    prior: float  # A count that is added to those from the rows.
    discount: float = 1  # What its probability is always multiplied by.


class Events(dict[Event, int]):
    """Numbers each event when it is first asked for."""

    def __missing__(self, event: Event) -> int:
        self[event] = number = len(self)
        return number


class Estimator:
    """The inside-outside algorithm, on arrays of all the edges of one height.

    Each row has a hypergraph with tails before heads and the root last. An edge's label has the
    numbers of its events as `events`.
    """

    def __init__(self, graphs: Sequence[Hypergraph], events: Events) -> None:
        edges, roots = [], []
        heights: list[int] = []
        for row, graph in enumerate(graphs):
            base = len(heights)
            for incoming in graph:
                height = 0
                for label, tails in incoming:
                    shifted = [base + tail for tail in tails]
                    height = max([height, *(heights[tail] + 1 for tail in shifted)])
                    edges.append((row, len(heights), shifted, label.events))
                heights.append(height)
            roots.append(len(heights) - 1)
        rows, heads, all_tails, all_events = zip(*edges)
        self._roots, self._heads, self._nodes = np.array(roots), np.array(heads), len(heights)
        self._tails = _padded(all_tails, self._nodes)
        levels = np.array(heights)[self._heads]
        self._layers = [np.flatnonzero(levels == level) for level in np.unique(levels)]
        # A use is an event in one row, and a setting is a context in one row.
        self._padding = len(events)  # The number of one more event, which has probability 1.
        kinds = len(events) + 1
        keys = _padded(all_events, self._padding) + kinds * np.array(rows)[:, None]
        uses, inverse = np.unique(keys, return_inverse=True)
        self._uses = inverse.reshape(keys.shape)
        self._row, self._event = np.divmod(uses, kinds)
        numbers: dict[Hashable, int] = {}
        contexts = [numbers.setdefault(event.context, len(numbers)) for event in events]
        self._context = np.array([*contexts, len(numbers)])[self._event]
        self._setting = np.unique(self._row * kinds + self._context, return_inverse=True)[1]
        self._prior = np.array([*(event.prior for event in events), 1.0])[self._event]
        self._discount = np.array([*(event.discount for event in events), 1.0])[self._event]

    def run(self, seed: int, noise: float) -> list[dict[int, float]]:
        """Return, for each row, minus the log probability of each of its events.

        The first guess is the prior, with normal noise of this size on each log probability.
        """

        def summed(counts: _Array, group: _Array) -> _Array:
            return np.bincount(group, counts)[group]

        offsets = np.random.default_rng(seed).normal(0, noise, self._event.max() + 1)
        offsets[self._padding :] = 0
        probabilities = self._discount * self._prior * np.exp(offsets[self._event])
        for _ in range(_STEPS):
            posteriors = self._posteriors(probabilities[self._uses].prod(axis=1))
            counts = np.bincount(self._uses.ravel(), posteriors.repeat(self._uses.shape[1]))
            seen = np.maximum(summed(counts, self._event) - counts, 0)
            total = np.maximum(summed(counts, self._context) - summed(counts, self._setting), 0)
            probabilities = self._discount * (seen + self._prior) / (total + 1)
        costs: list[dict[int, float]] = [{} for _ in self._roots]
        logs = np.log(probabilities + _TINY).tolist()
        for row, event, log in zip(self._row.tolist(), self._event.tolist(), logs):
            costs[row][event] = -log
        return costs

    def _posteriors(self, weights: _Array) -> _Array:
        size = self._nodes + 1
        inside = np.zeros(size)
        inside[-1] = 1
        values = np.empty(len(weights))
        for layer in self._layers:
            values[layer] = weights[layer] * inside[self._tails[layer]].prod(axis=1)
            inside += np.bincount(self._heads[layer], values[layer], size)
        # Each edge takes its share of its head's posterior, and passes it on to its tails.
        values /= inside[self._heads] + _TINY
        posteriors = np.zeros(size)
        posteriors[self._roots] = 1
        for layer in reversed(self._layers):
            values[layer] *= posteriors[self._heads[layer]]
            tails = self._tails[layer]
            posteriors += np.bincount(tails.ravel(), values[layer].repeat(tails.shape[1]), size)
        return values


def _padded(rows: Sequence[Sequence[int]], filler: int) -> _Array:
    width = max(1, *map(len, rows))
    padding = [filler] * width
    return np.array([[*row, *padding[len(row) :]] for row in rows])
