"""The records of delimited text or a workbook, each checked against the width of the table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice

from cpg.errors import DataError
from cpg.tables import (
    HEAD_ROWS,
    TSV,
    Dialect,
    Row,
    require_text,
    sample_rows,
    split_rows,
    workbook_rows,
)

from .columns import Columns, Record, Wanted, may_be_header
from .layout import SEPARATORS, filled_width, header_line

CSV_HEADER = ["input", "output", "category"]
# This matches what a spreadsheet would run, after any apostrophes, so that one can be added.
FORMULA = re.compile(r"['\s]*[=+\-@]")
# This matches a cell with quotes in it, as a CSV writer saves it: "say ""hi""".
CSV_QUOTED = re.compile(r'"[^"]*+(""[^"]*+)++"$')


def delimited_records(
    head: list[str], rest: Iterable[str], dialect: Dialect, start: int, name: str, wanted: Wanted
) -> Iterator[Record]:
    sample = sample_rows(head, dialect, start)
    start = _line_after_title(sample, name, wanted) or start
    rows = split_rows(chain(head[start - 1 :], rest), dialect, name, start)
    return table_records(rows, dialect, name, wanted)


def workbook_records(name: str, wanted: Wanted) -> Iterator[Record]:
    rest = workbook_rows(name)
    head = list(islice(rest, HEAD_ROWS))
    width = max((filled_width(cells) for _, cells in head), default=0)
    if width == 1 and wanted.kind == "examples":
        raise DataError(f"{name} has one column, but an input and an output are needed.")

    def padded(rows: Iterable[Row]) -> Iterator[Row]:
        """A workbook does not store the empty cells at the end of a row."""
        return ((line, cells + [""] * (width - len(cells))) for line, cells in rows)

    start = _line_after_title(list(padded(head)), name, wanted) or 1
    rows = dropwhile(lambda row: row[0] < start, padded(chain(head, rest)))
    return table_records(rows, None, name, wanted)


def table_records(
    rows: Iterator[Row], dialect: Dialect | None, name: str, wanted: Wanted, headed: bool = False
) -> Iterator[Record]:
    """`dialect` is None for a workbook. With `headed`, the first row is known to be a header."""
    if (first := next(rows, None)) is None:
        return
    where, header = f"{name}, line {first[0]}", None
    # One known name is enough to doubt that the row is data; by_name then asks for the other.
    if headed or wanted.is_header(first[1]) or may_be_header(first[1]):
        least = width = filled_width(first[1])
        header = first[1][:width]
        columns = wanted.by_name(header, where)
    else:
        sample = [first, *islice(rows, HEAD_ROWS - 1)]
        least, width = _widths(sample, wanted)
        columns = wanted.by_position(width, where)
        _refuse_doubtful(sample, columns, name, wanted)
        rows = chain(sample, rows)
    if header == CSV_HEADER and dialect and dialect.quoted:  # This is how `export` writes a CSV.
        rows = ((line, list(map(_without_apostrophe, cells))) for line, cells in rows)
    source, target, category = columns
    is_tsv = dialect == TSV
    for line, cells in rows:
        if len(cells) != width:
            if len(cells) < least or any(cells[width:]):
                raise _wrong_width(f"{name}, line {line}", len(cells), width, dialect)
            cells = (cells + [""] * width)[:width]
        if cells == header:
            raise DataError(f"{name}, line {line}: the header is repeated. Remove this line.")
        text = None if source is None else cells[source]
        output = "" if target is None else cells[target]
        label = "" if category is None else cells[category]
        if dialect is None:
            require_text([text, output, label], name, line)
        elif is_tsv and (CSV_QUOTED.match(text or "") or CSV_QUOTED.match(output)):
            raise DataError(
                f"{name}, line {line}: a cell has doubled quotes, as spreadsheets and pandas write "
                "them, but in TSV quotes are text. Save it as CSV, .xlsx or JSON Lines."
            )
        yield text, output, label, line


def _line_after_title(sample: list[Row], name: str, wanted: Wanted) -> int | None:
    """The line of the header, if there is one. Only a title or comments may stand above it."""
    start = header_line(sample, wanted)
    for line, cells in sample:
        if start and line < start and sum(map(bool, cells)) > 1 and not cells[0].startswith("#"):
            raise DataError(
                f"{name}, line {start} looks like a header, but line {line} above it looks like "
                "data. Make the header the first line."
            )
    return start


def _widths(sample: list[Row], wanted: Wanted) -> tuple[int, int]:
    """The least number of fields in a row with no header, and the most that may have text."""
    usual = Counter(len(cells) for _, cells in sample).most_common(1)[0][0]
    if usual == 1 and wanted.kind == "examples":
        return 2, max(2, min(3, max(len(cells) for _, cells in sample)))
    filled = max(filled_width(cells) for _, cells in sample if len(cells) == usual)
    most = 2 if wanted.kind == "predictions" else 3  # An example may have a category further down.
    return max(filled, min(usual, 2)), max(filled, min(usual, most))


def _refuse_doubtful(sample: list[Row], columns: Columns, name: str, wanted: Wanted) -> None:
    """Stop where a table with no header could be read in two ways."""
    line, first = sample[0]
    cells = [cell for _, row in sample for cell in row[: filled_width(row)]]
    if len(sample) > 1 and all(re.fullmatch('".*"', cell) for cell in cells):
        raise DataError(
            f"{name}, line {line}: every cell is in quotes, which may or may not be text. "
            "Add a header, with its names in quotes only if the quotes are not text."
        )
    # A spreadsheet pads a title with empty cells, and then it reads as a row with no output.
    below = [filled_width(row) for _, row in sample[1:]]
    if wanted.kind == "predictions" or not filled_width(first) == 1 < len(first):
        return
    if columns.category is None:
        is_odd = wanted.kind == "examples" and len(below) > 1 and 1 not in below
    else:
        is_odd = 2 * below.count(3) > len(sample) and 2 not in below
    if is_odd:
        raise DataError(
            f"{name}, line {line} looks like a title, as it has only one cell. "
            "Remove it, or add a header above the first row of data."
        )


def _without_apostrophe(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _wrong_width(where: str, found: int, width: int, dialect: Dialect | None) -> DataError:
    if dialect is None:
        return DataError(f"{where}: there is text to the right of the table's {width} columns.")
    name = SEPARATORS.get(dialect.separator, repr(dialect.separator))
    advice = " Put quotes around a cell that has one." if dialect.quoted and found > width else ""
    return DataError(
        f"{where}: expected {width} fields separated by {name}, found {found}.{advice}"
    )
