"""Parse every row of a task's splits into Parquet, and keep a manifest of what it came from."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from cpg.errors import CPGError, DataError
from cpg.example import Example
from cpg.files import StrPath, is_stream, replacing, write_text
from cpg.model.store import digest

from ..execution.progress import progress
from ..execution.workers import chunks
from ..io.parquet import frames_of, write_frames
from ..tasks.sources import Source, named_source
from ..tasks.task import TRAIN, Task, check_split_name
from .describe import Describer
from .records import Record, is_fresh, stamp, write_record
from .workspace import Workspace

SCHEMA: dict[str, Any] = {
    "input": pl.String,
    "output": pl.String,
    "category": pl.String,
    "line": pl.Int64,
    "length": pl.Int32,  # In words.
    "types": pl.List(pl.String),
    "signature": pl.String,
    "parses": pl.Float64,
    "depth": pl.Int32,
    "status": pl.String,  # parsed, unparsed or set aside.
    "reason": pl.String,  # Why it is not parsed.
}
ROWS_A_CHUNK = 10_000
_REASONS_KEPT = 5


@dataclass(frozen=True)
class Split:
    """One split as built: its Parquet file and its entry in the manifest."""

    name: str
    path: Path
    record: Record

    @property
    def digest(self) -> str:
        """It changes with the source's bytes, and not with its name or the grammar."""
        return digest([self.record.get(key) for key in ("sha256", "recipe", "member", "columns")])

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.path, glob=False)

    def frames(self, *columns: str, numbered: bool = False) -> Iterator[pl.DataFrame]:
        return frames_of(self.scan().select(columns), numbered)

    def examples(self, status: str | None = None) -> Iterator[Example]:
        for frame in self.frames(*Example._fields, "status"):
            chosen = frame.filter(pl.col("status") == status) if status else frame
            yield from map(Example._make, chosen.drop("status").iter_rows())

    def with_contradictions(self, examples: Sequence[Example]) -> tuple[Example, ...]:
        """Add the rows that give one of these inputs another output, for the learner to name."""
        rows = {row[:2]: row for row in examples}
        if self.record.get("two_outputs"):
            inputs = {row.input for row in examples}
            for row in self.examples("parsed"):
                if row.input in inputs:
                    rows.setdefault(row[:2], row)
        return tuple(rows.values())


def build(
    task: Task,
    space: Workspace,
    only: Sequence[str] | None = None,
    files: Mapping[str, StrPath] | None = None,
    **columns: str | None,
) -> dict[str, Split]:
    """Build the splits that are missing or stale, among `only` or else among them all.

    `files` maps splits to local files that replace them from now on, read with the `columns`. If it
    is None, the replacements made before are kept.
    """
    made_with = task.digest, task.settings.set_aside
    sources = dict(task.splits)  # Before the lock, so that a faulty task leaves no folder behind.
    with space.lock(task) as folder:
        manifest = space.manifest(task)
        swaps = manifest.get("swapped", {})
        if files is None:
            columns = manifest.get("columns", {})
        else:
            swaps = {check_split_name(name): _absolute(file) for name, file in files.items()}
        if not (names := list(sources | swaps)):
            raise task.error("splits", 'is missing. Name the rows there, as in train = "rows.tsv"')
        records = {name: each for name, each in manifest.get("splits", {}).items() if name in names}
        built = {}
        for name in names if only is None else only:
            if name not in names:
                known = ", ".join(names)
                raise DataError(f"The task {task.name} has no split {name!r}. It has: {known}.")
            if name in swaps:
                if files is None:
                    _require(task, name, swaps[name])
                sources[name] = named_source(swaps[name], **columns)
            path, record = folder / f"{name}.parquet", records.get(name, {})
            origin = sources[name].identify(space.raw) | {"swapped": name in swaps}
            # The source's name is left out, as it changes with how the task was named.
            inputs = origin | {"source": ""}, made_with
            if not is_fresh(record, inputs, path):
                record = _write(task, space, name, sources[name], path)
                record["stamp"] = stamp(inputs, path)
            records[name] = record | origin
            current: Record = {"task": task.reference, "swapped": swaps, "columns": columns}
            current["splits"] = dict(records)
            if current != manifest:
                manifest = current
                write_record(folder / "manifest.json", manifest)
            built[name] = Split(name, path, records[name])
    space.remember_task(task)
    return built


def describer_of(task: Task) -> Describer | None:
    return Describer(task.grammar, task.semantics) if task.has_grammar else None


def training_split(task: Task, space: Workspace) -> Split:
    return build(task, space, [TRAIN])[TRAIN]


def _require(task: Task, name: str, file: str) -> None:
    """A saved dataset is named FOLDER:SPLIT, and one on the Hub has no absolute path."""
    if os.path.isabs(file) and not any(map(os.path.exists, (file, file.rpartition(":")[0]))):
        raise DataError(
            f"The split {name} was swapped for {file}, which is gone. "
            f"`cpg-data build {task.reference}` goes back to the task's own files."
        )


def _absolute(name: StrPath) -> str:
    if is_stream(Path(name)):
        raise DataError(f"Later commands read a split again, so it cannot be the pipe {name}.")
    return os.path.abspath(name) if os.path.exists(name) else str(name)


def _write(task: Task, space: Workspace, name: str, source: Source, path: Path) -> Record:
    statuses: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    types: Counter[str] = Counter()
    samples: list[str] = []
    ambiguous = 0
    # A test row is always scored, so only training rows can be set aside.
    set_aside = task.settings.set_aside if name == TRAIN else {}
    shared = describer_of(task), set_aside
    rows = chunks(map(tuple, source.rows(space.raw)), ROWS_A_CHUNK)

    def counted() -> Iterator[pl.DataFrame]:
        nonlocal ambiguous
        with progress(f"Parsing {name}") as advance:
            for frame in space.workers.map(_parse_rows, rows, shared=shared):
                statuses.update(_counts(frame["status"]))
                ambiguous += int((frame["parses"] > 1).sum())
                reasons.update(_counts(frame.filter(status="set aside")["reason"]))
                types.update(_counts(frame["types"].explode().drop_nulls()))
                unparsed = frame.filter(status="unparsed").head(_REASONS_KEPT - len(samples))
                samples.extend(f"line {n}: {r}" for n, r in unparsed["line", "reason"].iter_rows())
                advance(len(frame))
                yield frame

    if name in task.protected:
        write_text(path.parent / ".gitignore", "*\n")
    for left in path.parent.glob(".*.parquet.*.part"):  # A killed build leaves these.
        if left.is_dir():
            shutil.rmtree(left)
        else:
            left.unlink()
    with replacing(path) as temporary:
        write_frames(counted(), SCHEMA, temporary)
    return {
        "rows": statuses.total(),
        "parsed": statuses["parsed"],
        "ambiguous": ambiguous,
        "set_aside": dict(reasons),
        "two_outputs": _two_outputs(path),
        "unparsed": statuses["unparsed"],
        "first_unparsed": samples,
        "types": dict(sorted(types.items())),  # With how many rows have each.
    }


def _two_outputs(path: Path) -> list[int]:
    """The first two lines that give one input different outputs, if any do."""
    rows = pl.scan_parquet(path, glob=False)
    hashed = rows.select("line", "status", pl.col("input", "output").hash())
    parts = [frame.filter(status="parsed").drop("status") for frame in frames_of(hashed)]
    if not parts:
        return []
    # Sorting one column to find the repeats takes far less memory than grouping every row.
    keys = pl.concat([part["input"] for part in parts]).sort()
    repeated = keys.filter(keys == keys.shift()).unique().implode()
    ordered = pl.concat(parts).filter(pl.col("input").is_in(repeated)).sort("input", "line")
    ordered = ordered.with_columns(before=pl.col("line").shift())
    same = {name: pl.col(name) == pl.col(name).shift() for name in ("input", "output")}
    found = ordered.filter(same["input"], ~same["output"]).bottom_k(1, by="line")
    return [line for row in found["before", "line"].rows() for line in row]


def _counts(values: pl.Series) -> dict[str, int]:
    return dict(values.value_counts().iter_rows())


def _parse_rows(shared: tuple[Describer | None, dict[str, str]], rows: list[Any]) -> pl.DataFrame:
    described = [row + _describe(*shared, row[0], row[2]) for row in rows]
    # polars makes lists of text far faster by splitting than from Python's lists.
    frame = pl.DataFrame(dict(zip(SCHEMA, zip(*described))), SCHEMA | {"types": pl.String})
    types = pl.col("types").replace("", None).str.split("\0").fill_null([])
    return frame.with_columns(types)


def _describe(
    describer: Describer | None, set_aside: dict[str, str], sentence: str, category: str
) -> tuple[object, ...]:
    """The row's cells in the columns of `SCHEMA` from `length` on."""

    def without_parse(status: str, reason: str | None) -> tuple[object, ...]:
        return len(sentence.split()), "", None, 0.0, None, status, reason

    if category in set_aside:
        return without_parse("set aside", set_aside[category])
    if describer is None:  # With no grammar, every row is usable as it is.
        return without_parse("parsed", None)
    try:
        words, derivation, parses = describer.parser.parse(sentence)
    except CPGError as error:
        return without_parse("unparsed", str(error))
    shape = describer.shape(derivation)
    types, count = "\0".join(describer.types(shape, words)), float(min(parses, 1e308))
    return len(words), types, shape.signature, count, shape.depth, "parsed", None
