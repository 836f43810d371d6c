"""Many short texts, kept in Arrow, as making a Python string of each would take most of the time.

Arrays are handed over as buffers, since Arrow's plainer conversions would load pandas.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from cpg.deduction.rules.facts.columns import Coded, Indices
from cpg.deduction.rules.facts.weights import Weights

_ORDINARY_NUMBER = r"-?[0-9]{1,99}(\.[0-9]{1,99})?([eE][-+]?[0-9]{1,2})?"  # It is in range.


class Cells:
    def __init__(self, array: Any) -> None:
        self._array = array

    @classmethod
    def split(cls, text: str, separator: str) -> "Cells":
        data = np.frombuffer((text + separator).encode(errors="replace"), np.uint8)
        is_end = data == ord(separator)
        ends = np.flatnonzero(is_end)
        offsets = np.concatenate([[0], ends - np.arange(len(ends))])
        buffers = pa.py_buffer(offsets), pa.py_buffer(data[~is_end])
        return cls(pa.LargeStringArray.from_buffers(len(ends), *buffers))

    def take(self, places: Indices) -> "Cells":
        buffer = pa.py_buffer(np.ascontiguousarray(places, np.int64))
        return Cells(
            self._array.take(pa.Array.from_buffers(pa.int64(), places.size, [None, buffer]))
        )

    def without_quotes(self) -> "Cells":
        return Cells(compute.utf8_trim(self._array, '"'))

    def stripped(self) -> "Cells":
        return Cells(compute.utf8_trim_whitespace(self._array))

    def filled(self) -> NDArray[np.bool_]:
        return np.from_dlpack(compute.binary_length(self._array)) > 0

    def all_match(self, pattern: str) -> bool:
        matches = compute.match_substring_regex(self._array, f"^(?:{pattern})$")
        return not matches.false_count

    def shares_any(self, other: "Cells") -> bool:
        return bool(compute.is_in(self._array, other._array).true_count)

    def texts(self) -> list[str]:
        texts: list[str] = self._array.to_pylist()
        return texts

    def coded(self) -> Coded:
        distinct, codes = self._encoded()
        return Coded(distinct.texts(), codes)

    def ordinary_numbers(self) -> Weights | None:
        """The cells as weights, if all are numbers whose reading cannot fail, and so can wait."""
        distinct, codes = self._encoded()
        if not distinct.all_match(_ORDINARY_NUMBER):
            return None
        floats = np.asarray(np.from_dlpack(distinct._array.cast(pa.float64())), np.float64)
        return Weights(np.array(distinct.texts(), object), floats, codes)

    def _encoded(self) -> tuple["Cells", Indices]:
        encoded = self._array.dictionary_encode()
        return Cells(encoded.dictionary), np.asarray(np.from_dlpack(encoded.indices), np.int32)
