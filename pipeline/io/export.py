"""Writing examples for other tools, in order, with their provenance beside them."""

import csv
import io
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cpg.errors import DataError
from cpg.example import Example
from cpg.files import is_stream, replacing, write_lines, write_text, writing_to

from ..execution.workers import chunks
from .columns import may_be_header
from .table import CSV_HEADER, CSV_QUOTED, FORMULA

if TYPE_CHECKING:
    import datasets
    import polars as pl

SUFFIXES = {
    "": "dataset",
    ".jsonl": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".tsv": "tsv",
    ".csv": "csv",
    ".txt": "prompt",
}
FORMATS = tuple(SUFFIXES.values())


def export(
    splits: Mapping[str, Iterable[Example]],
    out: Path,
    format: str | None,
    provenance: Mapping[str, object],
    query: str | None = None,
    categories: bool = True,
) -> list[Path]:
    """Write the splits to `out`, and return the paths written: `out`, then its provenance.

    The provenance is read after the rows, so it may count them. Without `categories`, a TSV
    file has two columns.
    """
    format = format_of(out, format)
    if query is not None and format != "prompt":
        raise DataError(f"Only a prompt can end with a query, and {out} is written as {format}.")
    if not splits:
        raise DataError(f"There is no split to write to {out}.")
    named = Path(os.path.abspath(out)) if out.name in ("", "..") else out
    beside = named.parent / f"{named.name}.provenance.json"
    # The old provenance goes just before the old rows, so that it never describes the new ones.
    remove_provenance = partial(beside.unlink, missing_ok=True)
    if format == "dataset":
        with writing_to(out):
            _write_dataset(splits, out.resolve(), remove_provenance)
    elif len(splits) > 1:
        raise DataError(
            f"A {format} file holds one split, not {', '.join(splits)}. "
            "Choose one with --split, or use the format dataset."
        )
    elif out.is_dir():
        raise DataError(f"{out} is a folder. Give the name of a file.")
    else:
        (examples,) = splits.values()
        with replacing(out) as temporary:
            _write_file(examples, temporary, format, query, categories)
            if temporary != out:
                remove_provenance()
    if not provenance or is_stream(out):  # Nothing can stand beside a pipe.
        return [out]
    record = json.dumps(dict(provenance), indent=2, ensure_ascii=False, default=str)
    write_text(beside, record + "\n")
    return [out, beside]


def dataset_dict(splits: Mapping[str, Iterable[Example]]) -> "datasets.DatasetDict":
    import datasets

    features = datasets.Features({name: datasets.Value("string") for name in CSV_HEADER})
    result = datasets.DatasetDict()
    for name, examples in splits.items():
        rows = list(examples)
        columns = {column: [getattr(row, column) for row in rows] for column in CSV_HEADER}
        result[name] = datasets.Dataset.from_dict(columns, features=features)
    return result


def frame_of(examples: Iterable[Example]) -> "pl.DataFrame":
    import polars as pl

    schema = dict.fromkeys(CSV_HEADER, pl.String)
    return pl.DataFrame(dict(zip(schema, zip(*examples))) or None, schema=schema)


def format_of(out: Path, format: str | None) -> str:
    choices = ", ".join(FORMATS)
    if format is None:
        if is_stream(out) and not out.suffix:
            return "tsv"
        if out.suffix.lower() not in SUFFIXES:
            raise DataError(f"Cannot tell a format from the name {out}. Give --format: {choices}.")
        return SUFFIXES[out.suffix.lower()]
    if format not in FORMATS:
        raise DataError(f"There is no format {format!r}. The formats are {choices}.")
    return format


def csv_line(cells: Iterable[str | float]) -> str:
    """A row for a spreadsheet, with an apostrophe before each text that it would run."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in cells
    )
    return line.getvalue()


def _write_file(
    examples: Iterable[Example], path: Path, format: str, query: str | None, categories: bool
) -> None:
    if format == "parquet":
        _write_parquet(examples, path)
    elif format == "prompt":
        write_lines(path, _prompt(examples, query))
    elif format == "tsv":
        write_lines(path, _tsv(examples, 3 if categories else 2))
    else:
        lines_of = {"csv": _csv, "json": _json, "jsonl": _jsonl}[format]
        write_lines(path, lines_of(examples))


def _csv(examples: Iterable[Example]) -> Iterator[str]:
    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    yield "\ufeff" + csv_line(CSV_HEADER)
    yield from (csv_line(example[:3]) for example in examples)


def _jsonl(examples: Iterable[Example]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return (encode(dict(zip(CSV_HEADER, example))) + "\n" for example in examples)


def _json(examples: Iterable[Example]) -> Iterator[str]:
    yield "["
    separator = ""
    for line in _jsonl(examples):
        yield f"{separator}\n  {line.rstrip()}"
        separator = ","
    yield "\n]\n"


def _tsv(examples: Iterable[Example], width: int) -> Iterator[str]:
    for number, example in enumerate(examples, 1):
        _refuse("".join(example[:3]), "\t\r\n", number, example, "a tab or a line break")
        if number == 1 and may_be_header(example[:3]):
            raise DataError(f"Row 1 ({example.input!r}) would be read as a header. Use jsonl.")
        if any(CSV_QUOTED.match(cell.strip()) for cell in example[:2]):
            raise DataError(f"Row {number} has quotes that would look like CSV's. Use jsonl.")
        yield "\t".join(example[:3][:width]) + "\n"


def _prompt(examples: Iterable[Example], query: str | None) -> Iterator[str]:
    gap = ""
    for number, example in enumerate(examples, 1):
        _refuse(example.input + example.output, "\r\n", number, example, "a line break")
        yield f"{gap}Input: {example.input}\nOutput: {example.output}\n"
        gap = "\n"
    if query is not None:
        yield f"{gap}Input: {' '.join(query.splitlines())}\nOutput:"


def _refuse(text: str, characters: str, number: int, example: Example, what: str) -> None:
    if any(map(text.__contains__, characters)):
        raise DataError(
            f"Row {number} ({example.input[:60]!r}) has {what}, which this format cannot hold. "
            "Use jsonl."
        )


def _write_parquet(examples: Iterable[Example], path: Path) -> None:
    from .parquet import write_frames

    write_frames(map(frame_of, chunks(examples, 100_000)), frame_of([]).schema, path)


def _write_dataset(
    splits: Mapping[str, Iterable[Example]], out: Path, remove_provenance: Callable[[], None]
) -> None:
    for name in splits:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise DataError(f"The split name {name!r} must be letters, digits, '_', '-' and '.'.")
    _refuse_other_contents(out)
    import datasets

    data = dataset_dict(splits)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", suffix=".part", dir=out.parent) as at:
        new, old = Path(at) / "new", Path(at) / "old"
        had_bars = datasets.is_progress_bar_enabled()
        datasets.disable_progress_bars()
        try:
            # An empty split gets no shard by default, and then cannot be loaded.
            data.save_to_disk(str(new), num_shards={name: 1 for name in data if not data[name]})
        finally:
            if had_bars:
                datasets.enable_progress_bars()
        _refuse_other_contents(out)
        remove_provenance()
        try:
            if out.exists():
                out.rename(old)
            new.rename(out)
        finally:
            if old.exists() and not out.exists():
                old.rename(out)


def _refuse_other_contents(out: Path) -> None:
    """Only an empty folder, or a saved dataset with nothing added to it, may be replaced."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    own = r"dataset_dict\.json|[^/]+/(state\.json|dataset_info\.json|(data|cache)-[\w-]+\.arrow)"
    if not (out / "dataset_dict.json").is_file() or not all(
        (path / "state.json").is_file() or re.fullmatch(own, path.relative_to(out).as_posix())
        for path in out.rglob("*")
    ):
        raise DataError(
            f"{out} is already there, and is not just a saved dataset, so it was left alone. "
            "Choose another name."
        )
