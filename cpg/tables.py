"""The one reader of tables: delimited text, Excel workbooks, and frames."""

import csv
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cpg import limits
from cpg.errors import DataError
from cpg.files import StrPath, open_binary, read_blocks, split_lines, whole_line

if TYPE_CHECKING:
    from openpyxl.cell import Cell, MergedCell

Row = tuple[int, list[str]]  # The line on which a row starts, and its stripped cells.

HEAD_ROWS = 50  # A table's layout is told from this many rows.
_WORKBOOK = re.compile(r"(.*\.xls[xm])(?::(.+))?", re.IGNORECASE)


class Dialect(NamedTuple):
    separator: str
    quoted: bool  # If not, a quotation mark is text like any other.


TSV = Dialect("\t", quoted=False)
QUOTED_TSV = Dialect("\t", quoted=True)
COMMAS = Dialect(",", quoted=True)
SEMICOLONS = Dialect(";", quoted=True)


class NotText(str):
    """A workbook's cell whose text cannot be known. It is an error only if the cell is used."""


def read_rows(
    path: StrPath,
    dialects: Sequence[Dialect],
    fits: Callable[[list[str]], bool] = any,
    comment: str | None = None,
) -> Iterator[Row]:
    """Yield each row that has any text. Pass the cells that you use to `require_text`.

    A text file is read in the first of the dialects in which the most of its first rows fit.
    """
    if is_workbook(path):
        rows = workbook_rows(path)
        yield from (row for row in rows if not (comment and row[1][0].startswith(comment)))
        return
    lines = split_lines(read_blocks(path), path)
    if comment:
        lines = ("" if line.startswith(comment) else line for line in lines)
    head = first_lines(lines)
    best = max(dialects, key=lambda d: sum(fits(cells) for _, cells in sample_rows(head, d)))
    yield from split_rows(chain(head, lines), best, path)


def first_lines(lines: Iterator[str]) -> list[str]:
    """Take enough lines to tell the layout from."""
    head, filled = [], 0
    for line in lines:
        head.append(line)
        if line.strip():
            filled += 1
        if filled == HEAD_ROWS:
            break
    return head


def split_rows(
    lines: Iterable[str], dialect: Dialect, name: StrPath, start: int = 1, strict: bool = True
) -> Iterator[Row]:
    """Yield each row that has any text. The first of the lines has the number `start`."""
    if not dialect.quoted:
        for number, line in enumerate(lines, start):
            if "\r" in line:
                line = whole_line(line, name, number)
            if any(cells := list(map(str.strip, line.split(dialect.separator)))):
                yield number, cells
        return
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    number, last = start, ""
    ended = ((last := line) + "\n" for line in lines)
    try:
        reader = csv.reader(
            ended, delimiter=dialect.separator, skipinitialspace=True, strict=strict
        )
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield number, cells
            number = start + reader.line_num
    except (csv.Error, ValueError):
        whole_line(last, name, number)  # This is the other fault that csv reports.
        raise DataError(
            f"{name}, line {number}: a quote is not closed at the end of its cell. Put quotes "
            "around the whole cell, and double the quotes inside it."
        ) from None


def sample_rows(head: list[str], dialect: Dialect, start: int = 1) -> list[Row]:
    """What the first lines would hold in this dialect. Faults are left to the full reading."""
    rows: list[Row] = []
    lines = (line.replace("\r", "") for line in head[start - 1 :])
    with suppress(DataError):
        rows.extend(split_rows(lines, dialect, "", start, strict=False))
    return rows


def is_workbook(path: StrPath) -> bool:
    return bool(_WORKBOOK.fullmatch(os.fspath(path)))


def without_sheet(path: StrPath) -> Path:
    """The file that a name stands for, which for FILE.xlsx:SHEET is FILE.xlsx."""
    found = _WORKBOOK.fullmatch(os.fspath(path))
    return Path(found[1] if found else path)


def workbook_rows(path: StrPath) -> Iterator[Row]:
    """Yield the rows of FILE.xlsx:SHEET, or of the only visible sheet with text in FILE.xlsx."""
    import openpyxl

    found = _WORKBOOK.fullmatch(os.fspath(path))
    assert found
    name, title = found.groups()

    def rows_of(title: str) -> Iterator[Row]:
        sheet = book[title]
        sheet.reset_dimensions()  # Some programs record too small a size, which would hide rows.
        for number, row in enumerate(sheet.iter_rows(), 1):
            if any(cells := list(map(_cell_text, row))):
                yield number, cells

    with open_binary(name) as file:
        try:
            # It warns of styles and extensions that it would drop if it saved the workbook.
            warnings.filterwarnings("ignore", module="openpyxl")
            with closing(openpyxl.load_workbook(file, read_only=True)) as book:
                visible = [s.title for s in book.worksheets if s.sheet_state == "visible"]
                titles = [each for each in visible if next(rows_of(each), None)]
                if title not in book.sheetnames and (title or len(titles) > 1):
                    raise DataError(
                        f"{name} has the sheets {', '.join(titles)}. Choose one as {name}:SHEET."
                    )
                if title or titles:
                    yield from rows_of(title or titles[0])
        except DataError:
            raise
        except Exception as problem:  # A damaged workbook raises many kinds, with no common base.
            raise DataError(f"Cannot read {name} as an Excel workbook: {problem}.") from None


def _cell_text(cell: "Cell | MergedCell") -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "s":
        return str(value).replace("_x000D_", "\r").strip()  # openpyxl leaves this escape in.
    if isinstance(value, bool):
        return str(value).upper()
    # A workbook keeps 50% as 0.5 and 9:30 as a time, and only 15 digits of any number.
    is_plain = cell.number_format in ("General", "@")
    if isinstance(value, int | float) and is_plain and abs(value) < 1e15:
        return format(Decimal(f"{value:.15g}"), "f")
    return NotText(value)


def require_text(cells: Iterable[str | None], name: StrPath, number: int) -> None:
    for cell in cells:
        if isinstance(cell, NotText):
            raise DataError(
                f"{name}, line {number}: the cell that holds {cell[:40]} is a formula, a date or "
                "a formatted or long number, so its text is not known. Format its column as Text "
                "and type it again, or save the sheet as 'CSV UTF-8' to use what it shows."
            )


def frame_rows(data: Any) -> Iterable[Any]:
    """The rows of a polars or pandas frame, as dicts. Anything else is returned as it is."""
    if hasattr(data, "collect_schema"):  # A polars frame, which may be lazy.
        data = data.lazy().collect().iter_rows(named=True)
    elif hasattr(data, "itertuples"):  # pandas has NaN for a missing cell.
        data = data.astype(object).where(data.notna(), None).to_dict("records")
    rows: Iterable[Any] = data
    return rows
