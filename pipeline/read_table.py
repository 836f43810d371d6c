"""Tables in text: finding the separator and the header, and checking the width of every row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from cpg.errors import DataError

from .read_columns import Columns, Wanted, has_column_name

# Input (None where predictions come without one), output, category and line.
Row = tuple[str | None, str, str, int]
Cells = tuple[int, list[str]]

CSV_HEADER = ["input", "output", "category"]
# What a spreadsheet would run, with any apostrophes before it, so that one more can be undone.
FORMULA = re.compile(r"['\s]*[=+\-@]")
MAX_ROW = 1 << 24  # Characters.
_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}


class Layout(NamedTuple):
    separator: str
    quoted: bool
    start: int = 0  # How many lines come before the table.
    has_header: bool = False


def find_layout(head: list[str], path: Path, wanted: Wanted) -> Layout | None:
    """How the first lines of a file are laid out; None if they are not a table."""
    separators, start = "".join(_SEPARATORS), 0
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE):
        separators, start = declared[1], 1
    if layout := _find_header(head, start, separators, path, wanted):
        return layout
    separator = separators if declared else _find_separator(head, path, wanted)
    return Layout(separator, separator != "\t", start) if separator else None


def table_rows(
    head: list[str], rest: Iterable[str], layout: Layout, path: Path, wanted: Wanted
) -> Iterator[Row]:
    rows = _split(chain(head[layout.start :], rest), layout, path)
    first = next(rows, None)
    if first is None:
        return
    where = f"{path}, line {first[0]}"
    header = None
    # One known name is enough to doubt that the row is data; by_name then asks for the other.
    if layout.has_header or has_column_name(first[1][:2]):
        header = _trimmed(first[1])
        least = width = len(header)
        columns = wanted.by_name(header, where)
    else:
        sample = _sample(head, layout)
        least, width = _widths(sample or [first], wanted)
        columns = wanted.by_position(width, where)
        if wanted.kind == "predictions":
            _refuse_gold_column(sample, columns, path)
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
        yield (
            None if source is None else cells[source],
            "" if target is None else cells[target],
            "" if category is None else cells[category],
            line,
        )


def _split(lines: Iterable[str], layout: Layout, path: object) -> Iterator[Cells]:
    """The stripped cells of each row that has any text, with the line that it starts on."""
    line = layout.start + 1
    if not layout.quoted:
        for number, text in enumerate(lines, line):
            if not text.isspace():
                yield number, list(map(str.strip, text.split(layout.separator)))
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    try:
        reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield line, cells
            line = layout.start + reader.line_num + 1
    except (csv.Error, ValueError):
        raise DataError(
            f"{path}, line {line}: a quote is not closed at the end of its cell. In CSV, put "
            "quotes around the whole cell, and double the quotes inside it."
        ) from None


def _sample(head: list[str], layout: Layout) -> list[Cells]:
    rows: list[Cells] = []
    with suppress(DataError):  # The head may end inside a cell; real faults show in the full read.
        rows.extend(_split(head[layout.start :], layout, ""))
    return rows


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(index for index, cell in enumerate(cells, 1) if cell)]


def _find_header(
    head: list[str], start: int, separators: str, path: Path, wanted: Wanted
) -> Layout | None:
    for index in range(start, len(head)):
        for separator in separators:
            if separator not in head[index]:
                continue
            # Quotes in TSV are text, unless even the header is in quotes.
            quoted = separator != "\t" or head[index].startswith('"')
            layout = Layout(separator, quoted, index, has_header=True)
            found = _sample(head[: index + 1], layout)
            if not found or not wanted.is_header(found[0][1]):
                continue
            above = _sample(head[:index], layout._replace(start=start))
            if above and not _is_below_title(head, layout):
                continue
            for line, cells in above:
                if sum(map(bool, cells)) > 1 and not cells[0].startswith("#"):
                    raise DataError(
                        f"{path}, line {index + 1} looks like a header, but line {line} above it "
                        "looks like data. Make the header the first line."
                    )
            return layout
    return None


def _is_below_title(head: list[str], layout: Layout) -> bool:
    """Lines are skipped only for a header with two known names and a table under it."""
    (_, names), *below = _sample(head, layout)
    filled = sum(len(cells) >= len(_trimmed(names)) for _, cells in below)
    is_table = 2 * filled > len(below)
    known = sum(has_column_name([name]) for name in names)
    return is_table and (known > 1 or len(names) > 1 and layout.separator == "\t" and known == 0)


def _find_separator(head: list[str], path: Path, wanted: Wanted) -> str | None:
    lines = [line for line in head if line.strip()]
    must_split = wanted.kind == "examples" or wanted.chose_columns
    is_csv = path.suffix.lower() == ".csv"
    tabs = sum("\t" in (line if must_split else line.strip()) for line in lines)
    if 2 * tabs >= len(lines) > 0 or (tabs and must_split and not is_csv):
        return "\t"
    if not must_split and not is_csv:
        return None
    scores = {}
    for separator in ",;":
        widths = Counter(len(cells) for _, cells in _sample(head, Layout(separator, True)))
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        # A program writes no space after a separator; a sentence or a logical form has one.
        is_tight = any(re.search(f"{separator}(?! )", line) for line in lines)
        if width > 1 and (is_tight or (is_csv and wanted.kind != "predictions")):
            scores[separator] = (is_tight, count)
    if len(scores) == 2 and scores[","] == scores[";"]:
        raise DataError(
            f"{path}: both commas and semicolons could separate the columns. "
            "Add a header, such as 'input;output', as line 1."
        )
    if scores:
        return max(scores, key=scores.__getitem__)
    return "," if is_csv and must_split else "\t" if must_split else None


def _widths(sample: list[Cells], wanted: Wanted) -> tuple[int, int]:
    """The least number of fields in a row with no header, and the most that may have text."""
    usual = Counter(len(cells) for _, cells in sample).most_common(1)[0][0]
    if usual == 1 and wanted.kind == "examples":
        return 2, max(2, min(3, max(len(cells) for _, cells in sample)))
    filled = max(len(_trimmed(cells)) for _, cells in sample if len(cells) == usual)
    return max(filled, min(usual, 2)), max(filled, min(usual, 3))


def _refuse_gold_column(sample: list[Cells], columns: Columns, path: Path) -> None:
    """Input, gold, prediction would be read as input, prediction, category, and score 100%."""
    for line, cells in sample:
        if columns.category and len(cells) > 2 and cells[2] and cells[1] == cells[2]:
            raise DataError(
                f"{path}, line {line}: columns 2 and 3 both look like outputs. "
                "Add a header that calls one 'prediction', or choose it with --output-column."
            )


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _wrong_width(where: str, found: int, width: int, layout: Layout) -> DataError:
    name = _SEPARATORS.get(layout.separator, repr(layout.separator))
    advice = " Put quotes around a cell that has one." if layout.quoted and found > width else ""
    return DataError(
        f"{where}: expected {width} fields separated by {name}, found {found}.{advice}"
    )
