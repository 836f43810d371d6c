"""The rows of a table in text, each checked against the width of the table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from cpg.errors import DataError

from .columns import Columns, Wanted, may_be_header
from .layout import SEPARATORS, Cells, Layout, sample_rows, split_rows, trimmed

# Input (None where predictions come without one), output (None where a system refused to
# predict one), category and line.
Row = tuple[str | None, str | None, str, int]

CSV_HEADER = ["input", "output", "category"]
# What a spreadsheet would run, with any apostrophes before it, so that one more can be undone.
FORMULA = re.compile(r"['\s]*[=+\-@]")
# A cell with quotes in it, as a CSV writer saves it: "say ""hi""".
CSV_QUOTED = re.compile(r'"[^"]*+(""[^"]*+)++"$')


def table_rows(
    head: list[str], rest: Iterable[str], layout: Layout, path: Path, wanted: Wanted
) -> Iterator[Row]:
    rows = split_rows(chain(head[layout.start :], rest), layout, path)
    first = next(rows, None)
    if first is None:
        return
    where = f"{path}, line {first[0]}"
    header = None
    # One known name is enough to doubt that the row is data; by_name then asks for the other.
    if layout.has_header or may_be_header(first[1]):
        header = trimmed(first[1])
        least = width = len(header)
        columns = wanted.by_name(header, where)
    else:
        sample = sample_rows(head, layout)
        least, width = _widths(sample or [first], wanted)
        columns = wanted.by_position(width, where)
        _refuse_doubtful(sample, columns, path, wanted)
        rows = chain([first], rows)
    if header == CSV_HEADER and layout.quoted:
        rows = ((line, [_unguarded(cell) for cell in cells]) for line, cells in rows)
    source, target, category = columns
    for line, cells in rows:
        if len(cells) != width:
            if len(cells) < least or any(cells[width:]):
                raise _wrong_width(f"{path}, line {line}", len(cells), width, layout)
            cells = (cells + [""] * width)[:width]
        if cells == header:
            raise DataError(f"{path}, line {line}: the header is repeated. Remove this line.")
        text = None if source is None else cells[source]
        output = "" if target is None else cells[target]
        if not layout.quoted and (CSV_QUOTED.match(text or "") or CSV_QUOTED.match(output)):
            raise DataError(
                f"{path}, line {line}: a cell has doubled quotes, as spreadsheets and pandas write "
                "them, but in TSV quotes are text. Save it as CSV or JSON Lines."
            )
        yield text, output, "" if category is None else cells[category], line


def _widths(sample: list[Cells], wanted: Wanted) -> tuple[int, int]:
    """The least number of fields in a row with no header, and the most that may have text."""
    usual = Counter(len(cells) for _, cells in sample).most_common(1)[0][0]
    if usual == 1 and wanted.kind == "examples":
        return 2, max(2, min(3, max(len(cells) for _, cells in sample)))
    filled = max(len(trimmed(cells)) for _, cells in sample if len(cells) == usual)
    return max(filled, min(usual, 2)), max(filled, min(usual, 3))


def _refuse_doubtful(sample: list[Cells], columns: Columns, path: Path, wanted: Wanted) -> None:
    """Stop where a table with no header could be read in two ways."""
    if len(sample) > 1 and all(
        re.fullmatch('".*"', cell) for _, cells in sample for cell in trimmed(cells)
    ):
        raise DataError(
            f"{path}, line {sample[0][0]}: every cell is in quotes, which may or may not be text. "
            "Add a header, with its names in quotes only if the quotes are not text."
        )
    if columns.category is None or wanted.kind == "predictions":
        return
    widths = [len(trimmed(cells)) for _, cells in sample]
    is_padded = widths[:1] == [1] and len(sample[0][1]) > 1
    if is_padded and widths.count(3) > len(widths) / 2 and 2 not in widths:
        raise DataError(
            f"{path}, line {sample[0][0]} looks like a title, as it has no output or category. "
            "Remove it, or add a header above the first row of data."
        )


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _wrong_width(where: str, found: int, width: int, layout: Layout) -> DataError:
    name = SEPARATORS.get(layout.separator, repr(layout.separator))
    advice = " Put quotes around a cell that has one." if layout.quoted and found > width else ""
    return DataError(
        f"{where}: expected {width} fields separated by {name}, found {found}.{advice}"
    )
