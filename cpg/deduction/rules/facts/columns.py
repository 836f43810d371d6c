"""Facts in bulk. Each distinct value is kept and converted once, and arrays do the rest."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.rules.language.terms import Item, Predicate, line_error, show
from cpg.deduction.semirings import Weight
from cpg.errors import DeductionError

Indices = NDArray[np.integer[Any]]

_WORTH_ARROW = 200_000  # Characters. Python splits fewer in the time that Arrow takes to load.


class Coded(NamedTuple):
    """A column or a matrix of values, as indices into a list of them."""

    values: list[Any]
    codes: Indices

    @classmethod
    def of(cls, values: Iterable[Any]) -> "Coded":
        codes: dict[Hashable, int] = defaultdict(count().__next__)
        column = np.fromiter(map(codes.__getitem__, values), np.int32)
        return cls(list(codes), column)

    @classmethod
    def split(cls, text: str, separator: str) -> "Coded":
        if len(text) < _WORTH_ARROW:
            return cls.of(text.split(separator))
        import pyarrow as pa
        from pyarrow import compute

        # Arrow's plainer conversions from Python and to NumPy would load pandas.
        data = text.encode(errors="replace")
        offsets = np.array([0, len(data)], np.int64)
        whole = pa.LargeStringArray.from_buffers(1, pa.py_buffer(offsets), pa.py_buffer(data))
        cells = compute.split_pattern(whole, separator).flatten().dictionary_encode()
        return cls(
            cells.dictionary.to_pylist(), np.asarray(np.from_dlpack(cells.indices), np.int32)
        )

    def take(self, places: Indices) -> "Coded":
        """The values at some places, without those that are then unused."""
        codes = self.codes[places]
        used = np.bincount(codes.ravel()) > 0
        values = list(map(self.values.__getitem__, np.flatnonzero(used).tolist()))
        return Coded(values, (np.cumsum(used, dtype=np.int32) - 1)[codes])

    def map(self, function: Callable[[Any], Any]) -> "Coded":
        return Coded(list(map(function, self.values)), self.codes)

    def distinct(self) -> "Coded":
        """The same, with one code for equal values."""
        values, codes = Coded.of(self.values)
        return Coded(values, codes[self.codes])

    def array(self, kind: type = object) -> NDArray[Any]:
        return np.fromiter(self.values, kind, len(self.values))[self.codes]

    def groups(self) -> Iterator[tuple[Any, Indices]]:
        """Each value of a column, with its places."""
        values, codes = self.distinct()
        places = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
        return ((value, group) for value, group in zip(values, places) if len(group))

    def convert(self, function: Callable[[Any], Any], source: str, lines: Indices) -> "Coded":
        """As `map`, with an error naming the line of the first row that has the value."""
        values: list[Any] = []
        try:
            values.extend(map(function, self.values))
        except DeductionError as problem:
            row = np.argwhere(self.codes == len(values))[0, 0]
            raise line_error(source, lines[row], problem) from None
        return Coded(values, self.codes)


def coded_weights(weights: Iterable[Any]) -> Coded:
    """True equals 1 in Python, so the types keep them apart."""
    return Coded.of((weight, type(weight)) for weight in weights).map(lambda pair: pair[0])


def concatenate(columns: Sequence[Coded]) -> Coded:
    values: list[Any] = []
    codes = []
    for column in columns:
        codes.append(column.codes + len(values))
        values += column.values
    return Coded(values, np.concatenate(codes))


class Batch(NamedTuple):
    """Facts of one predicate with one operator, from one source. `args` has a row for each."""

    name: str
    operator: str
    args: Coded
    weights: Coded
    source: str
    lines: Indices

    @property
    def predicate(self) -> Predicate:
        return self.name, self.args.codes.shape[1]


def make_batch(
    name: str,
    operator: str,
    rows: Sequence[Sequence[Hashable]],
    weights: Iterable[Any],
    source: str,
    lines: Iterable[int],
) -> Batch:
    values, codes = Coded.of(value for row in rows for value in row)
    args = Coded(values, codes.reshape(len(rows), len(rows[0])))
    return Batch(name, operator, args, coded_weights(weights), source, np.fromiter(lines, np.intp))


class Facts(NamedTuple):
    """The items that a predicate's facts give, and each weight with the row of its item."""

    args: Coded
    rows: Indices
    weights: Coded


def merge(layers: Sequence[Sequence[Batch]]) -> Facts:
    """Facts with `:=` must agree within a layer, and replace those of earlier layers.

    Those with a rule's operator all count, as in `x += 1. x += 1.` The items come out sorted by
    their codes, so that a join finds those with the same first argument close together.
    """
    batches = [batch for layer in layers for batch in layer]
    sizes = [len(batch.lines) for batch in batches]
    args = concatenate([batch.args for batch in batches]).distinct()
    weights = concatenate([batch.weights for batch in batches])
    layer = np.repeat([i for i, layer in enumerate(layers) for _ in layer], sizes)
    assigned = np.repeat([batch.operator == ":=" for batch in batches], sizes)
    keys = _keys(args)
    order = np.argsort(keys * len(keys) + np.arange(len(keys)))  # It is a quicker stable sort.
    kept = weights.map(lambda weight: weight is not False).array(bool)

    assignments = order[assigned[order]]
    repeats = np.flatnonzero(np.diff(keys[assignments]) == 0)
    earlier, later = assignments[repeats], assignments[repeats + 1]
    kept[earlier] = False
    doubtful = (layer[earlier] == layer[later]) & (weights.codes[earlier] != weights.codes[later])
    for pair in zip(earlier[doubtful].tolist(), later[doubtful].tolist()):
        if not _same(*(weights.values[weights.codes[place]] for place in pair)):
            lines = np.concatenate([batch.lines for batch in batches])
            first, second = sorted(pair, key=lines.__getitem__)
            batch = batches[np.searchsorted(np.cumsum(sizes), second, "right")]
            old, new = map(show, weights.array()[[first, second]])
            item = Item(batch.name, tuple(args.array()[first]))
            message = f"{item} is given the weight {new}, but already has {old}. Keep one of them."
            raise line_error(batch.source, lines[second], message)

    order = order[kept[order]]
    is_new = np.diff(keys[order], prepend=-1) != 0
    items = Coded(args.values, args.codes[order[is_new]])
    return Facts(items, np.cumsum(is_new) - 1, weights.take(order))


def _keys(args: Coded) -> Indices:
    """A number for each row, in the order of their codes, with room for one more factor."""
    keys = np.zeros(len(args.codes), np.int64)
    for column in args.codes.T:
        keys = keys * len(args.values) + column
        if int(keys.max()) * max(len(args.values), len(keys)) > 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
    return keys


def _same(a: Weight, b: Weight) -> bool:
    return a == b and isinstance(a, bool) == isinstance(b, bool)
