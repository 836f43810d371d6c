"""Telling from a table's first lines what separates its cells, and where its header is."""

import re
from collections import Counter
from pathlib import PurePath

from cpg.errors import DataError
from cpg.tables import COMMAS, QUOTED_TSV, SEMICOLONS, TSV, Dialect, Row, sample_rows

from .columns import Wanted

TEXT_TABLE_SUFFIXES = (".tsv", ".csv")
SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
# Quotes between tabs are text, unless even the header is in quotes.
_DIALECTS = [TSV, QUOTED_TSV, COMMAS, SEMICOLONS, Dialect("|", quoted=True)]


class MayBeColumnsError(DataError):
    """A file could hold one output a line, or a table with no header."""


def find_dialect(head: list[str], name: str, wanted: Wanted) -> tuple[Dialect | None, int]:
    """The dialect, or None for one sentence or prediction a line, and the first line in it."""
    if not any(map(str.strip, head)):
        return None, 1
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE):
        return Dialect(declared[1], quoted=declared[1] != "\t"), 2
    headers = {d: line for d in _DIALECTS if (line := header_line(sample_rows(head, d), wanted))}
    if headers:
        return min(headers, key=headers.__getitem__), 1
    return _dialect_without_header(head, name, wanted), 1


def header_line(sample: list[Row], wanted: Wanted) -> int | None:
    """Below a title, a header needs two known names and a table under it."""
    for index, (line, cells) in enumerate(sample):
        if len(cells) > 1 and wanted.is_header(cells):
            below = [len(row) >= filled_width(cells) for _, row in sample[index + 1 :]]
            if index == 0 or (wanted.count_names(cells) > 1 and 2 * sum(below) > len(below)):
                return line
    return None


def filled_width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return max(number for number, cell in enumerate(cells, 1) if cell)


def refuse_columns(head: list[str], name: str) -> None:
    """Stop if lines that are to be read whole, as outputs, could just as well be rows of a table.

    That is so if one separator splits each line into the same two or three cells, none of which
    has an unclosed bracket. Logical forms have a space before a separator, and prose has one after
    it, which is overlooked only in a file that is named as a table.
    """
    lines = [line for line in head if line.strip()]
    may_be_spaced = name.lower().endswith(TEXT_TABLE_SUFFIXES)
    for dialect in COMMAS, SEMICOLONS:
        separator = re.compile(rf"\S{dialect.separator}" + ("" if may_be_spaced else "(?! )"))
        rows = [cells for _, cells in sample_rows(lines, dialect)]
        if (
            {len(cells) for cells in rows} in ({2}, {3})
            and all(map(separator.search, lines))
            and all(_is_balanced(cell) for cells in rows for cell in cells)
        ):
            raise MayBeColumnsError(
                f"{name}: its {SEPARATORS[dialect.separator]} could separate columns, or be part "
                "of the outputs. Add a header as line 1: "
                f"'input{dialect.separator}output', or for one column 'gold' or 'prediction'."
            )


def _is_balanced(text: str) -> bool:
    return all(text.count(opener) == text.count(closer) for opener, closer in ("()", "[]", "{}"))


def _dialect_without_header(head: list[str], name: str, wanted: Wanted) -> Dialect | None:
    lines = [line for line in head if line.strip()]
    needs_columns = wanted.kind == "examples" or wanted.chose_columns
    is_csv = PurePath(name).suffix.lower() == ".csv"
    with_tabs = sum("\t" in line.lstrip() for line in lines)
    if any("\t" in line.strip() for line in lines) and 2 * with_tabs >= len(lines):
        return TSV
    if not needs_columns and (not is_csv or wanted.is_header([lines[0].strip()])):
        return None
    scores = {}
    for dialect in COMMAS, SEMICOLONS:
        widths = Counter(len(cells) for _, cells in sample_rows(head, dialect))
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        if width == 1:
            continue
        # A program writes no space after a separator; a sentence or a logical form has one.
        is_unspaced = any(re.search(f"{dialect.separator}(?! )", line) for line in lines)
        if (is_csv or not with_tabs) and (is_unspaced or (is_csv and needs_columns)):
            scores[dialect] = (is_unspaced, count)
        elif count == len(lines) and wanted.kind == "sentences":
            raise DataError(
                f"{name}: its {SEPARATORS[dialect.separator]} could separate columns, or be part "
                "of the sentences. Add a header, such as 'input' or 'input,output', as line 1."
            )
    if len(scores) == 2 and scores[COMMAS] == scores[SEMICOLONS]:
        raise DataError(
            f"{name}: both commas and semicolons could separate the columns. "
            "Add a header, such as 'input;output', as line 1."
        )
    if scores:
        return max(scores, key=scores.__getitem__)
    if not needs_columns:
        return None
    return COMMAS if is_csv and not with_tabs else TSV
