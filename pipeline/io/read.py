"""The one reader of examples and predictions. It finds the format, and streams the rows."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

from cpg.errors import DataError
from cpg.example import Example
from cpg.files import StrPath

from .columns import Wanted
from .layout import MAX_ROW, find_layout
from .records import hub_rows, json_rows, parquet_rows, saved_rows
from .table import Row, table_rows

_HEAD = 50  # Lines with text that the format is told from.
_PIECE = 1 << 16
_PAIRED = {".src": ".tgt", ".SRC": ".TGT", ".source": ".target"}
_SCAN = re.compile(r"\s*IN:(.*?)\sOUT:(.*)", re.DOTALL)
_HUB = re.compile(r"(hf:)?((\w[\w.-]*)/(\w[\w.-]*))(?:(?::([\w.-]+))?:([\w.-]+))?")


def read_examples(
    source: StrPath,
    *,
    targets: StrPath | None = None,
    input_column: str | None = None,
    output_column: str | None = None,
    unlabelled: bool = False,
) -> Iterator[Example]:
    """Yield the rows of a file, a saved dataset (FOLDER[:SPLIT]) or OWNER/NAME[:SPLIT] on the Hub.

    `targets` holds the outputs, one a line, of a `source` that holds the inputs. A column is a
    name or a number from 1. With `unlabelled`, rows need no output.
    """
    wanted = Wanted("sentences" if unlabelled else "examples", input_column, output_column)
    path = Path(source)
    if targets is None and (beside := paired_targets(path)):
        targets = beside if os.path.exists(beside) or not unlabelled else None
    if targets is not None and wanted.chose_columns:
        raise DataError(f"{source} and {targets} are paired line by line, and have no columns.")
    rows = _rows(source, wanted) if targets is None else _paired_rows(path, Path(targets))
    line = 0
    for text, output, category, line in rows:
        if not text:
            raise DataError(f"{source}, line {line}: the input is empty.")
        yield Example(text, output or "", category, line)
    if not line:
        raise DataError(f"{source} has no {wanted.kind}.")


def paired_targets(path: Path) -> Path | None:
    """Where the outputs are, if the file's name says that it holds only inputs."""
    return path.with_suffix(_PAIRED[path.suffix]) if path.suffix in _PAIRED else None


def read_predictions(
    source: StrPath, *, input_column: str | None = None, output_column: str | None = None
) -> Iterator[tuple[str | None, str | None]]:
    """Yield (input, prediction) from a table, or (None, prediction) for every line of a file.

    A null prediction, which is how `cpg predict --json` writes a refusal, is None.
    """
    for text, output, _, _ in _rows(source, Wanted("predictions", input_column, output_column)):
        yield text, output


def _rows(source: StrPath, wanted: Wanted) -> Iterator[Row]:
    path, name = Path(source), os.fspath(source)
    if os.path.isdir(path):
        return saved_rows(path, None, wanted)
    if os.path.exists(path):
        is_parquet = path.suffix.lower() in (".parquet", ".pq")
        return parquet_rows(path, wanted) if is_parquet else _text_rows(path, wanted)
    folder, _, split = name.rpartition(":")
    if os.path.isdir(folder):
        return saved_rows(Path(folder), split, wanted)
    # A suffix, or a folder that is here, means a mistyped file, which must not reach the network.
    hub = _HUB.fullmatch(name)
    if hub and (hub[1] or not ("." in hub[4] or os.path.exists(hub[3]))):
        return hub_rows(hub[2], hub[5], hub[6], wanted)
    raise DataError(f"There is no such file: {source}.")


def _pieces(path: Path) -> Iterator[str]:
    """The lines of a file, a long one in several pieces. One pass, so that a pipe works too."""
    line = 1
    try:
        # Bad bytes are let through as surrogates only so that the message can name their line.
        with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            while piece := file.readline(_PIECE):
                if "\0" in piece or (not piece.isascii() and re.search("[\udc80-\udcff]", piece)):
                    raise DataError(
                        f"{path}, line {line}: this is not UTF-8 text, or has a NUL in it. Save it "
                        "as UTF-8 (from a spreadsheet, as 'CSV UTF-8'), and not compressed."
                    )
                line += piece[-1] in "\r\n"
                yield piece
    except OSError as problem:
        raise DataError(f"Cannot read {path}: {problem.strerror}.") from None


def _lines(pieces: Iterator[str], path: Path) -> Iterator[str]:
    for number, line in enumerate(pieces, 1):
        while len(line) % _PIECE == 0 and line[-1] != "\n" and (more := next(pieces, "")):
            line += more
            if len(line) > MAX_ROW:
                raise DataError(f"{path}, line {number}: longer than {MAX_ROW:,} characters.")
        yield line


def _head(lines: Iterator[str]) -> list[str]:
    head, filled = [], 0
    for line in lines:
        head.append(line)
        filled += not line.isspace()
        if filled == _HEAD:
            break
    return head


def _text_rows(path: Path, wanted: Wanted) -> Iterator[Row]:
    pieces = _pieces(path)
    head = _head(pieces)
    pieces = chain(head, pieces)
    if _is_json("".join(head), path, wanted):
        return json_rows(pieces, path, wanted)
    rest = _lines(pieces, path)
    head = _head(rest)
    filled = [line for line in head if not line.isspace()]
    if any(_SCAN.match(line) for line in filled[:2]):
        return _scan_rows(chain(head, rest), path, wanted)
    if filled and (layout := find_layout(head, path, wanted)):
        return table_rows(head, rest, layout, path, wanted)
    return _plain_rows(head, rest, path, wanted)


def _is_json(start: str, path: Path, wanted: Wanted) -> bool:
    start = start.lstrip()
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return wanted.kind == "examples" or start.startswith(("{", "[", '"'))
    # Under another name it takes known keys, since a sentence or a prediction may be JSON itself.
    if not re.match(r'(\[\s*)?\{\s*"', start) or re.search(r"\} *\t", start):
        return False
    keys = re.findall(r'"([^"\n]{1,80})"\s*:', start.partition("}")[0])
    is_table = wanted.kind == "examples" or wanted.chose_columns or "input" in keys
    return is_table and wanted.is_header(keys)


def _scan_rows(lines: Iterable[str], path: Path, wanted: Wanted) -> Iterator[Row]:
    if wanted.chose_columns:
        raise DataError(f"{path} has lines of 'IN: ... OUT: ...', and no columns to choose from.")
    for number, line in enumerate(lines, 1):
        if found := _SCAN.match(line):
            yield found[1].strip(), found[2].strip(), "", number
        elif not line.isspace():
            raise DataError(f"{path}, line {number}: expected 'IN: ... OUT: ...'.")


def _plain_rows(head: list[str], rest: Iterable[str], path: Path, wanted: Wanted) -> Iterator[Row]:
    """One sentence or prediction a line, under the column's name or not."""
    start = 1 if head and wanted.is_header([head[0].strip().strip('"')]) else 0
    is_csv = path.suffix.lower() == ".csv"
    for number, line in enumerate(chain(head[start:], rest), start + 1):
        text = line.strip()
        if is_csv and re.fullmatch(r'"([^"]|"")*"', text):
            text = text[1:-1].replace('""', '"').strip()
        if wanted.kind == "predictions":
            yield None, text, "", number
        elif "\t" in text:
            raise DataError(f"{path}, line {number}: a tab, in a file of one sentence a line.")
        elif text:
            yield text, "", "", number


def _paired_rows(source: Path, targets: Path) -> Iterator[Row]:
    inputs, outputs = (map(str.strip, _lines(_pieces(path), path)) for path in (source, targets))
    for line, (text, output) in enumerate(zip_longest(inputs, outputs), 1):
        if not text and not output:
            continue
        if text is None or output is None:
            short, long = (source, targets) if text is None else (targets, source)
            raise DataError(f"{long}, line {line}: it has no partner, as {short} ends before it.")
        yield text, output, "", line
