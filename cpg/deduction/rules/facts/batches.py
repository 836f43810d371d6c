"""Batches of facts from any source, and merging them into the facts of each predicate."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.rules.facts.columns import Coded, Indices, concatenate
from cpg.deduction.rules.facts.weights import Weights, concatenate_weights
from cpg.deduction.rules.language.symbols import BareFact
from cpg.deduction.rules.language.terms import Item, Predicate, line_error, show


class Batch(NamedTuple):
    """Facts from one source, with one operator and as many arguments. `args` has a row for each."""

    names: Coded
    operator: str
    args: Coded
    weights: Weights
    source: str
    lines: Indices

    @property
    def arity(self) -> int:
        return int(self.args.codes.shape[1])

    def bare_facts(self) -> list[BareFact]:
        if self.arity:
            return []
        weights = self.weights.exact().array().tolist()
        return list(zip(self.names.array().tolist(), repeat(self.operator), weights))

    def predicates(self) -> dict[Predicate, int]:
        """Each predicate, with the line of its first fact."""
        codes, firsts = np.unique(self.names.codes, return_index=True)
        names, arity = self.names.values, self.arity
        pairs = zip(codes.tolist(), self.lines[firsts].tolist())
        return {(names[code], arity): line for code, line in pairs}


def make_batch(
    names: Iterable[str],
    operator: str,
    rows: Sequence[Sequence[Hashable]],
    weights: Coded,
    source: str,
    lines: Iterable[int],
) -> Batch:
    values, codes = Coded.of(value for row in rows for value in row)
    args = Coded(values, codes.reshape(len(rows), len(rows[0])))
    places = np.fromiter(lines, np.intp)
    return Batch(Coded.of(names), operator, args, Weights.of(weights), source, places)


class Facts(NamedTuple):
    """The items that a predicate's facts give, and each weight with the row of its item."""

    args: NDArray[Any]
    rows: Indices
    weights: Weights
    least: float  # Of the weights, or NaN if each is just true.


def merge(layers: Iterable[Iterable[Batch]]) -> dict[Predicate, Facts]:
    """Facts with `:=` must agree within a layer, and replace those of earlier layers.

    Those with a rule's operator all count, as in `x += 1. x += 1.` Predicates with as many
    arguments are merged together, since a program may have thousands with one fact each.
    """
    by_arity: dict[int, list[tuple[int, Batch]]] = defaultdict(list)
    for layer, batches in enumerate(layers):
        for batch in batches:
            by_arity[batch.arity].append((layer, batch))
    return {
        (name, arity): facts
        for arity, group in by_arity.items()
        for name, facts in _merge(*zip(*group))
    }


def _merge(layers: Sequence[int], batches: Sequence[Batch]) -> Iterator[tuple[str, Facts]]:
    """Items are sorted by their codes, so that a join finds those that start alike together."""
    sizes = [len(batch.lines) for batch in batches]
    names = concatenate([batch.names for batch in batches]).distinct()
    args = concatenate([batch.args for batch in batches]).distinct()
    weights = concatenate_weights([batch.weights for batch in batches])
    layer = np.repeat(layers, sizes)
    assigned = np.repeat([batch.operator == ":=" for batch in batches], sizes)
    keys = _keys(names, args)
    order = np.argsort(keys * len(keys) + np.arange(len(keys)))  # It is a quicker stable sort.

    # These are the pairs of facts that assign to one item, one after the other.
    assignments = order[assigned[order]]
    repeats = np.flatnonzero(np.diff(keys[assignments]) == 0)
    earlier, later = assignments[repeats], assignments[repeats + 1]
    pairs = np.stack([earlier, later], axis=1)[layer[earlier] == layer[later]]
    conflicts = pairs[_differ(weights.take(pairs[:, 0]), weights.take(pairs[:, 1]))]
    if len(conflicts):
        lines = np.concatenate([batch.lines for batch in batches])
        first, second = sorted(conflicts[0], key=lines.__getitem__)
        batch = batches[np.searchsorted(np.cumsum(sizes), second, "right")]
        old, new = show(weights.at(first)), show(weights.at(second))
        item = Item(names.array()[first], tuple(args.array()[first]))
        message = f"{item} is given the weight {new}, but already has {old}. Keep one of them."
        raise line_error(batch.source, lines[second], message)

    kept = weights.not_false()
    kept[earlier] = False
    order = order[kept[order]]
    is_new = np.diff(keys[order], prepend=-1) != 0
    items = Coded(args.values, args.codes[order[is_new]]).array()
    rows = np.cumsum(is_new) - 1
    return _by_name(Coded(names.values, names.codes[order]), items, rows, weights.take(order))


def _differ(one: Weights, other: Weights) -> NDArray[np.bool_]:
    """True equals 1 in Python, but only its float is NaN."""
    differ: NDArray[np.bool_] = one.exact().array() != other.exact().array()
    differ |= np.isnan(one.rough()) != np.isnan(other.rough())
    return differ


def _by_name(
    names: Coded, items: NDArray[Any], rows: Indices, weights: Weights
) -> Iterator[tuple[str, Facts]]:
    """Cut facts that are sorted by name into those of each name."""
    starts = np.flatnonzero(np.diff(names.codes, prepend=-1))
    sizes = np.diff(starts, append=len(rows))
    own_rows = rows - np.repeat(rows[starts], sizes)
    least = np.fmin.reduceat(weights.rough(), starts).tolist()
    bounds = np.stack([starts, starts + sizes, rows[starts], rows[starts + sizes - 1] + 1], axis=1)
    for code, (start, end, top, bottom), low in zip(names.codes[starts], bounds.tolist(), least):
        part = slice(start, end)
        yield names.values[code], Facts(items[top:bottom], own_rows[part], weights.take(part), low)


def _keys(names: Coded, args: Coded) -> Indices:
    """A number for each row, in the order of their codes, with room for one more factor."""
    keys = names.codes.astype(np.int64)
    for column in args.codes.T:
        keys = keys * len(args.values) + column
        if int(keys.max()) * max(len(args.values), len(keys)) > 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
    return keys
