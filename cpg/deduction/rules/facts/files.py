"""Reading facts from tab-separated files and workbooks."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg import limits
from cpg.deduction.rules.facts.batches import Batch
from cpg.deduction.rules.facts.cells import Cells
from cpg.deduction.rules.facts.columns import Coded, Indices
from cpg.deduction.rules.facts.weights import Weights
from cpg.deduction.rules.language.terms import (
    MAX_NUMBER_LENGTH,
    NUMBER,
    Constant,
    Predicate,
    as_argument,
    at_line,
    line_error,
    normalized,
    read_number,
)
from cpg.deduction.semirings import Weight
from cpg.errors import DataError, DeductionError
from cpg.files import StrPath, read_blocks, split_lines
from cpg.tables import QUOTED_TSV, is_workbook, require_text, split_rows, workbook_rows

_SIMPLY_QUOTED = r'"[^"]*"|[^"]*'
_COLUMN_NAME = re.compile(
    r"(from|to|source|target|src|dst|dest|destination|origin|start|end|head|tail|parent|child"
    r"|node|vertex|id|name|word|symbol|position|weight|cost|value|predicate|arg|column)"
    r"([ _]?(id|node|name))?[ _]?[0-9]?",
    re.IGNORECASE,
)


class _Rows(NamedTuple):
    """For each row of a table, the place of its first cell, how many it has, and its line."""

    cells: Cells
    starts: Indices
    widths: Indices
    lines: Indices

    def where(self, rows: slice | NDArray[Any]) -> "_Rows":
        return _Rows(self.cells, self.starts[rows], self.widths[rows], self.lines[rows])

    def row(self, number: int) -> Cells:
        return self.cells.take(self.starts[number] + np.arange(self.widths[number]))

    def column(self, number: int) -> Cells:
        return self.cells.take(self.starts + number)


class FactFile:
    """Each row is a name (unless one is given), the arguments, and perhaps a weight.

    The number of arguments that the program uses tells whether the last cell is a weight.
    """

    def __init__(
        self, path: StrPath, name: str | None, used: Collection[Predicate], header: bool | None
    ) -> None:
        self._source, self._used = str(path), used
        self.numerals: set[str] = set()  # The cells that look like numbers but are text, as 007 is.
        self.guessed_header = ""  # The first row, if it was left out unasked.
        rows = _read_rows(path)
        if header is None and len(rows.lines) and self._has_header(rows, name):
            words = ", ".join(rows.row(0).texts())
            self.guessed_header = f"{path}, line {rows.lines[0]} ({words[:60]})"
        if header or self.guessed_header:
            rows = rows.where(slice(1, None))
        if name:
            names = Coded.repeated(name, len(rows.lines))
        else:
            names = rows.column(0).coded()
            rows = rows._replace(starts=rows.starts + 1, widths=rows.widths - 1)
        try:
            self.batches = [self._batch(name, rows.where(group)) for name, group in names.groups()]
        except DeductionError as problem:
            raise DataError(str(problem)) from None

    def _has_header(self, rows: _Rows, name: str | None) -> bool:
        """A header is words that come nowhere else: usual names, or over a column of numbers."""
        words, below = rows.row(0).texts(), rows.where(slice(1, None))
        if not name and any(words[0] == predicate for predicate, _ in self._used):
            return False
        if any(map(NUMBER.fullmatch, words)):
            return False
        ends = rows.starts + rows.widths
        if rows.cells.take(np.arange(ends[0], ends[-1])).shares_any(rows.row(0)):
            return False
        if all(map(_COLUMN_NAME.fullmatch, words)):
            return len(below.lines) > 0 or len(words) > 1  # A lone `start` is more likely a fact.
        if not name or not len(below.lines) or below.widths.min() < len(words):
            return False
        return any(below.column(i).all_match(NUMBER.pattern) for i in range(len(words)))

    def _batch(self, name: str, rows: _Rows) -> Batch:
        cells, starts, widths, lines = rows
        with at_line(self._source, lines[0]):
            arity = _arity(name, widths[0], self._used)
        if len(uneven := np.flatnonzero(widths != widths[0])):
            row = uneven[0]
            message = f"{name} has {widths[row]} values here, but {widths[0]} in earlier rows."
            raise line_error(self._source, lines[row], message)
        values, codes = cells.take(starts[:, None] + np.arange(arity)).coded()
        args = Coded(values, codes.reshape(len(lines), arity))
        args = args.convert(self._constant, self._source, lines)
        if arity < widths[0]:
            weights = self._weights(rows.column(arity), lines)
        else:
            weights = Weights.all_true(len(lines))
        return Batch(Coded.repeated(name, len(lines)), ":=", args, weights, self._source, lines)

    def _weights(self, cells: Cells, lines: Indices) -> Weights:
        if numbers := cells.ordinary_numbers():
            return numbers
        return Weights.of(cells.coded().convert(_weight, self._source, lines))

    def _constant(self, cell: str) -> Constant:
        """A number if that prints as the cell does, or else text."""
        if cell.isdigit() and cell.isascii() and cell[0] != "0" and len(cell) <= MAX_NUMBER_LENGTH:
            return int(cell)  # This case is only for speed.
        if not cell:
            raise DeductionError("A cell is empty.")
        if "\n" in cell:
            raise DeductionError("A quotation mark is not closed on its line.")
        if NUMBER.fullmatch(cell):
            with suppress(DeductionError):  # An identifier such as 1e999 is too large a number.
                if str(number := as_argument(read_number(cell))) == cell:
                    return number
            self.numerals.add(cell)
        return cell


def _read_rows(path: StrPath) -> _Rows:
    """The rows that have any text, without the empty cells at their ends."""
    cells, widths, lines = _read_cells(path)
    starts = np.cumsum(widths) - widths
    if not (filled := cells.filled()).all():
        ends = np.where(filled, np.arange(len(filled)) + 1, 0)
        widths = np.maximum.reduceat(ends, starts) - starts
    return _Rows(cells, starts, widths, lines).where(widths > 0)


def _read_cells(path: StrPath) -> tuple[Cells, Indices, Indices]:
    """All the cells, stripped and in order, with each row's width and line."""
    if is_workbook(path):
        rows = list(workbook_rows(path))
        for line, row in rows:
            require_text(row, path, line)
    else:
        text = "".join(read_blocks(path)).replace("\r\n", "\n").removesuffix("\n")
        if plain := _split_plain(text):
            return plain
        rows = list(split_rows(split_lines(text.splitlines(keepends=True), path), QUOTED_TSV, path))
    cells = Cells.split(normalized("\0".join(cell for _, row in rows for cell in row)), "\0")
    widths = np.array([len(row) for _, row in rows], np.intp)
    return cells, widths, np.array([line for line, _ in rows], np.intp)


def _split_plain(text: str) -> tuple[Cells, Indices, Indices] | None:
    """Split a text in one go, if every tab ends a cell and no line needs checking."""
    data = np.frombuffer(f"{text}\n".encode(), np.uint8)
    line_ends = data == ord("\n")
    longest = np.diff(np.flatnonzero(line_ends), prepend=-1).max()
    if "\r" in text or longest > limits.LINE_CHARACTERS:
        return None
    cells = Cells.split(normalized(text).replace("\n", "\t"), "\t")
    if '"' in text:
        if not cells.all_match(_SIMPLY_QUOTED):
            return None
        cells = cells.without_quotes()
    cell_ends = line_ends[line_ends | (data == ord("\t"))]
    # Stripping takes as long as splitting, and most files have no spaces.
    if not text.isascii() or np.count_nonzero(data <= ord(" ")) > len(cell_ends):
        cells = cells.stripped()
    widths = np.diff(np.flatnonzero(cell_ends), prepend=-1)
    return cells, widths, np.arange(len(widths)) + 1


def _weight(text: str) -> Weight:
    if NUMBER.fullmatch(text):
        return read_number(text)
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    raise DeductionError(
        f"The weight {text[:40]!r} is not a number such as 1234.5. "
        "If the file starts with a header, use --header."
    )


def _arity(name: str, width: int, used: Collection[Predicate]) -> int:
    arities = sorted(arity for other, arity in used if other == name)
    if not arities:
        raise DeductionError(
            f"The program has no predicate {name[:40]!r}. Separate the cells with tabs, and start "
            "each row with a predicate, or name one as in NAME=FILE. For a header, use --header."
        )
    if width in arities and width - 1 in arities:
        raise DeductionError(
            f"The program uses {name} with both {width - 1} and {width} arguments, so the last "
            "cell may or may not be a weight. Rename one of them."
        )
    if width not in arities and width - 1 not in arities:
        raise DeductionError(
            f"{name} takes {arities[0]} arguments and perhaps a weight, separated by tabs, "
            f"but this row has {width} values."
        )
    return width if width in arities else width - 1
