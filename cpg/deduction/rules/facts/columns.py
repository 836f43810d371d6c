"""Facts in bulk. Each distinct value is kept and converted once, and arrays do the rest."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.rules.language.terms import line_error
from cpg.errors import DeductionError

Indices = NDArray[np.integer[Any]]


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
    def repeated(cls, value: object, times: int) -> "Coded":
        return cls([value], np.zeros(times, np.intp))

    def take(self, places: Indices) -> "Coded":
        """The values at some places, without those that are then unused."""
        codes = self.codes[places]
        used = np.bincount(codes.ravel()) > 0
        values = list(compress(self.values, used.tolist()))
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


def concatenate(columns: Sequence[Coded]) -> Coded:
    values: list[Any] = []
    codes = []
    for column in columns:
        codes.append(column.codes + len(values))
        values += column.values
    return Coded(values, np.concatenate(codes))
