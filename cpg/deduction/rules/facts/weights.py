"""A column of weights, each both exact and as a float."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.rules.facts.columns import Coded, Indices
from cpg.deduction.rules.language.terms import read_number
from cpg.deduction.semirings import Weight


class Weights(NamedTuple):
    """`codes` has a place in `values` and `floats` for each weight. A boolean's float is NaN.

    A number from a file is still text here, as most never need their exact value.
    """

    values: NDArray[Any]
    floats: NDArray[np.float64]
    codes: Indices

    @classmethod
    def of(cls, weights: Coded) -> "Weights":
        values, codes = weights
        floats = np.fromiter(map(_as_float, values), float, len(values))
        return cls(np.fromiter(values, object, len(values)), floats, codes)

    @classmethod
    def all_true(cls, count: int) -> "Weights":
        return cls.of(Coded.repeated(True, count))

    def take(self, places: slice | list[int] | NDArray[Any]) -> "Weights":
        return Weights(self.values, self.floats, self.codes[places])

    def rough(self) -> NDArray[np.float64]:
        return self.floats[self.codes]

    def has_strings(self) -> bool:
        return tuple in map(type, self.values)

    def not_false(self) -> NDArray[np.bool_]:
        booleans = np.flatnonzero(np.isnan(self.floats))
        return ~np.isin(self.codes, booleans[~self.values[booleans].astype(bool)])

    def at(self, place: int) -> Weight:
        return _exact(self.values[self.codes[place]])

    def exact(self) -> Coded:
        used, codes = np.unique(self.codes, return_inverse=True)
        return Coded(list(map(_exact, self.values[used])), codes)


def concatenate_weights(columns: Sequence[Weights]) -> Weights:
    starts = accumulate((len(column.values) for column in columns), initial=0)
    return Weights(
        np.concatenate([column.values for column in columns]),
        np.concatenate([column.floats for column in columns]),
        np.concatenate([column.codes + start for column, start in zip(columns, starts)]),
    )


def coded_weights(weights: Iterable[Any]) -> Coded:
    """True equals 1 in Python, so the types keep them apart."""
    return Coded.of((weight, type(weight)) for weight in weights).map(lambda pair: pair[0])


def _exact(weight: Weight | str) -> Weight:
    return read_number(weight) if isinstance(weight, str) else weight


def _as_float(weight: Any) -> float:
    if type(weight) is bool:
        return math.nan
    try:
        return float(weight[0] if type(weight) is tuple else weight)
    except OverflowError:
        return math.inf if weight > 0 else -math.inf
