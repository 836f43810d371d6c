"""Telling from its first lines whether a text is a table, its separator and where its header is."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cpg.errors import DataError

from .columns import Wanted

Cells = tuple[int, list[str]]

MAX_ROW = 1 << 24  # Characters.
SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}


class Layout(NamedTuple):
    separator: str
    quoted: bool
    start: int = 0  # How many lines come before the table.
    has_header: bool = False


def find_layout(head: list[str], path: Path, wanted: Wanted) -> Layout | None:
    """How the first lines of a file are laid out; None if they are not a table."""
    separators, start = "".join(SEPARATORS), 0
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE):
        separators, start = declared[1], 1
    if layout := _find_header(head, start, separators, path, wanted):
        return layout
    separator = separators if declared else _find_separator(head, path, wanted)
    return Layout(separator, separator != "\t", start) if separator else None


def split_rows(lines: Iterable[str], layout: Layout, path: object) -> Iterator[Cells]:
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


def sample_rows(head: list[str], layout: Layout) -> list[Cells]:
    rows: list[Cells] = []
    with suppress(DataError):  # The head may end inside a cell; real faults show in the full read.
        rows.extend(split_rows(head[layout.start :], layout, ""))
    return rows


def trimmed(cells: list[str]) -> list[str]:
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
            found = sample_rows(head[: index + 1], layout)
            if not found or not wanted.is_header(found[0][1]):
                continue
            above = sample_rows(head[:index], layout._replace(start=start))
            if above and not _is_below_title(head, layout, wanted):
                continue
            for line, cells in above:
                if sum(map(bool, cells)) > 1 and not cells[0].startswith("#"):
                    raise DataError(
                        f"{path}, line {index + 1} looks like a header, but line {line} above it "
                        "looks like data. Make the header the first line."
                    )
            return layout
    return None


def _is_below_title(head: list[str], layout: Layout, wanted: Wanted) -> bool:
    """Lines are skipped only for a header with two known names and a table under it."""
    (_, names), *below = sample_rows(head, layout)
    filled = sum(len(cells) >= len(trimmed(names)) for _, cells in below)
    return wanted.count_names(names) > 1 and 2 * filled > len(below)


def _find_separator(head: list[str], path: Path, wanted: Wanted) -> str | None:
    """The separator of a table with no known header; None for one sentence or prediction a line."""
    lines = [line for line in head if line.strip()]
    must_split = wanted.kind == "examples" or wanted.chose_columns
    is_csv = path.suffix.lower() == ".csv"
    tabs = sum("\t" in line.lstrip() for line in lines)
    if any("\t" in line.strip() for line in lines) and 2 * tabs >= len(lines):
        return "\t"
    if not must_split and (not is_csv or wanted.is_header([lines[0].strip()])):
        return None
    scores = {}
    for separator in ",;":
        widths = Counter(len(cells) for _, cells in sample_rows(head, Layout(separator, True)))
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        # A program writes no space after a separator; a sentence or a logical form has one.
        is_tight = any(re.search(f"{separator}(?! )", line) for line in lines)
        if width > 1 and (is_csv or not tabs) and (is_tight or (is_csv and must_split)):
            scores[separator] = (is_tight, count)
        elif width > 1 and count == len(lines) and wanted.kind == "sentences":
            raise DataError(
                f"{path}: its {SEPARATORS[separator]} could separate columns, or be part of the "
                "sentences. Add a header, such as 'input' or 'input,output', as line 1."
            )
    if len(scores) == 2 and scores[","] == scores[";"]:
        raise DataError(
            f"{path}: both commas and semicolons could separate the columns. "
            "Add a header, such as 'input;output', as line 1."
        )
    if scores:
        return max(scores, key=scores.__getitem__)
    return None if not must_split else "," if is_csv and not tabs else "\t"
