"""One row of training or test data."""

from typing import NamedTuple


class Example(NamedTuple):
    input: str
    output: str
    category: str = ""
    line: int = 0  # In the file that it came from, counted from 1; messages name rows by it.
