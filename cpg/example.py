"""One row of training or test data."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from cpg.errors import DataError
from cpg.tables import frame_rows


class Example(NamedTuple):
    input: str
    output: str
    category: str = ""
    line: int = 0  # In the file that it came from, counted from 1; messages name rows by it.


def examples_of(data: Iterable[Any]) -> Iterator[Example]:
    """Pairs, or rows with `input` and `output` columns: dicts, a frame or a Dataset."""
    for number, row in enumerate(frame_rows(data), 1):
        if isinstance(row, Example):
            yield row if row.line else row._replace(line=number)
            continue
        cells = _cells(row) if isinstance(row, Mapping) else row
        shaped = isinstance(cells, list | tuple) and len(cells) in (2, 3)
        if not shaped or not all(isinstance(cell, str) for cell in cells):
            raise DataError(
                f"Row {number} should be a pair of strings, or have the text columns `input` and "
                f"`output`, but is {str(row)[:100]}."
            )
        yield Example(cells[0].strip(), cells[1].strip(), "".join(cells[2:]), number)


def _cells(row: Mapping[Any, Any]) -> list[Any]:
    """The input, the output and perhaps the category. Two columns may have any other names."""
    if "input" in row and "output" in row:
        return [row["input"], row["output"], row.get("category") or ""]
    if len(row) == 2 and "input" not in row and "output" not in row:
        return list(row.values())
    return []


def clipped(text: str, most: int = 200) -> str:
    return text if len(text) <= most else text[:most] + " ..."
