"""Reading examples and predictions: find the format, and stream the records."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

from cpg.errors import DataError
from cpg.example import Example
from cpg.files import STDIN, StrPath, read_blocks, read_lines, split_lines, whole_line
from cpg.tables import first_lines, is_workbook

from .columns import Record, Wanted
from .huggingface import hub_records, saved_records
from .layout import TEXT_TABLE_SUFFIXES, find_dialect, refuse_columns
from .records import json_records, parquet_records
from .table import delimited_records, workbook_records

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
PARQUET_SUFFIXES = (".parquet", ".pq")
SCAN_LINE = re.compile(r"\s*IN:(.*?)\sOUT:(.*)", re.DOTALL)
_PAIRED = {".src": ".tgt", ".SRC": ".TGT", ".source": ".target"}


def read_examples(
    source: StrPath,
    *,
    targets: StrPath | None = None,
    input_column: str | None = None,
    output_column: str | None = None,
    unlabelled: bool = False,
) -> Iterator[Example]:
    """Yield the rows of a file, a saved dataset (FOLDER[:SPLIT]) or hf:OWNER/NAME[:SPLIT].

    `targets` holds the outputs, one a line, of a `source` that holds the inputs. A column is a
    name or a number from 1. With `unlabelled`, only the inputs are needed and meant to be used.
    """
    wanted = Wanted("sentences" if unlabelled else "examples", input_column, output_column)
    beside = paired_targets(Path(source))
    if targets is None and beside and (beside.exists() or not unlabelled):
        targets = beside
    if targets is not None and wanted.chose_columns:
        raise DataError(f"{source} and {targets} are paired line by line, and have no columns.")
    records = _records(source, wanted) if targets is None else _paired_records(source, targets)
    line = 0
    for text, output, category, line in records:
        if not text:
            raise DataError(f"{source}, line {line}: the input is empty.")
        yield Example(text, output or "", category, line)
    if not line:
        raise DataError(f"{source} has no {wanted.kind}.")


def paired_targets(path: Path) -> Path | None:
    """Where the outputs are, if the file's name says that it holds only inputs."""
    return path.with_suffix(_PAIRED[path.suffix]) if path.suffix in _PAIRED else None


def read_predictions(
    source: StrPath,
    *,
    input_column: str | None = None,
    output_column: str | None = None,
    is_gold: bool = False,
) -> Iterator[tuple[str | None, str | None]]:
    """Yield (input, prediction) from a table, or (None, prediction) for every line of a file.

    A null prediction, which is how `cpg predict --json` writes a refusal, is None. With `is_gold`,
    the file holds the right outputs, and is more likely to be a table.
    """
    wanted = Wanted("predictions", input_column, output_column, is_gold)
    return ((text, output) for text, output, _, _ in _records(source, wanted))


def _records(source: StrPath, wanted: Wanted) -> Iterator[Record]:
    name = os.fspath(source)
    folder, _, split = name.rpartition(":")
    if name.startswith("hf:"):
        yield from hub_records(name, wanted)
    elif is_workbook(name):
        yield from workbook_records(name, wanted)
    elif os.path.isdir(name):
        yield from saved_records(name, None, wanted)
    elif os.path.exists(name) and name.lower().endswith(PARQUET_SUFFIXES):
        yield from parquet_records(name, wanted)
    elif os.path.exists(name) or name == STDIN:
        yield from _text_records(name, wanted)
    elif os.path.isdir(folder):
        yield from saved_records(folder, split, wanted)
    else:
        may_be_on_hub = re.fullmatch(r"[\w-]+/[\w:-]+", name)
        advice = (
            f" For a dataset on the Hugging Face Hub, write hf:{name}." if may_be_on_hub else ""
        )
        raise DataError(f"There is no such file: {name}.{advice}")


def _text_records(name: str, wanted: Wanted) -> Iterator[Record]:
    """The file is read once, so that a pipe works too."""
    blocks, start = read_blocks(name), ""
    while len(start) < 4096 and (block := next(blocks, None)) is not None:
        start += block
    blocks = chain([start], blocks)
    if _is_json(start.lstrip(), name, wanted):
        return json_records(blocks, name, wanted)
    rest = split_lines(blocks, name)
    head = first_lines(rest)
    if any(map(SCAN_LINE.match, list(filter(str.strip, head))[:2])):
        return _scan_records(chain(head, rest), name, wanted)
    dialect, line = find_dialect(head, name, wanted)
    if dialect:
        return delimited_records(head, rest, dialect, line, name, wanted)
    is_named_as_table = name.lower().endswith(TEXT_TABLE_SUFFIXES)
    if wanted.is_gold or (wanted.kind == "predictions" and is_named_as_table):
        refuse_columns(head, name)
    return _plain_records(chain(head, rest), name, wanted)


def _is_json(start: str, name: str, wanted: Wanted) -> bool:
    if name.lower().endswith(JSON_SUFFIXES):
        return wanted.kind == "examples" or start.startswith(("{", "[", '"'))
    # Under another name it takes known keys, since a sentence or a prediction may be JSON itself.
    if not re.match(r'(\[\s*)?\{\s*"', start) or re.search(r"\} *\t", start):
        return False
    first = re.match(r'(?:[^"}]|"(?:[^"\\]|\\.)*+")*+', start)  # Up to a brace outside quotes.
    keys = re.findall(r'"([^"\n]{1,80})"\s*:', first[0] if first else "")
    is_table = wanted.kind == "examples" or wanted.chose_columns or "input" in keys
    is_nested = any(column.partition(".")[0] in keys for column in wanted.names)
    return is_nested or (is_table and wanted.is_header(keys))


def _scan_records(lines: Iterable[str], name: str, wanted: Wanted) -> Iterator[Record]:
    if wanted.chose_columns:
        raise DataError(f"{name} has lines of 'IN: ... OUT: ...', and no columns to choose from.")
    for number, line in enumerate(lines, 1):
        if found := SCAN_LINE.match(whole_line(line, name, number)):
            yield found[1].strip(), found[2].strip(), "", number
        elif line.strip():
            raise DataError(f"{name}, line {number}: expected 'IN: ... OUT: ...'.")


def _plain_records(lines: Iterable[str], name: str, wanted: Wanted) -> Iterator[Record]:
    """Read one sentence or prediction a line, under the column's name or not."""
    is_csv = name.lower().endswith(".csv")
    for number, line in enumerate(lines, 1):
        text = whole_line(line, name, number).strip()
        if number == 1 and wanted.is_header([text.strip('"')]):
            continue
        if is_csv and re.fullmatch(r'"([^"]|"")*"', text):
            text = text[1:-1].replace('""', '"').strip()
        if wanted.kind == "predictions":
            yield None, text, "", number
        elif "\t" in text:
            raise DataError(f"{name}, line {number}: a tab, in a file of one sentence a line.")
        elif text:
            yield text, "", "", number


def _paired_records(source: StrPath, targets: StrPath) -> Iterator[Record]:
    inputs, outputs = (map(str.strip, read_lines(path)) for path in (source, targets))
    for line, (text, output) in enumerate(zip_longest(inputs, outputs), 1):
        if not text and not output:
            continue
        if text is None or output is None:
            short, long = (source, targets) if text is None else (targets, source)
            raise DataError(f"{long}, line {line}: it has no partner, as {short} ends before it.")
        yield text, output, "", line
