"""The parts of a report that are made alike for a model and for a file of predictions."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from cpg.errors import DataError
from cpg.model.store import digest, grammar_digest
from cpg.version import VERSION

from ..tasks.task import TRAIN, Task
from ..workspace.build import Split
from ..workspace.workspace import Workspace
from .blame import Answer, failures
from .coverage import coverage
from .judge import CAUSES
from .predictions import input_keys
from .result import SplitReport
from .tally import tally, total


def held_out(task: Task, space: Workspace) -> list[str]:
    """The names of every split but train, with those that only a local file gives."""
    if names := [name for name in task.splits | space.swaps(task) if name != TRAIN]:
        return names
    raise DataError(
        f"The task {task.name} has no split to test on. Add one under [splits] in its task.toml, "
        "or with `cpg-data build --split test=FILE`."
    )


def swapped_files(task: Task, space: Workspace, splits: list[str]) -> dict[str, str]:
    """The local files that stand in for train or for these splits."""
    swaps = space.swaps(task)
    return {name: Path(swaps[name]).name for name in [TRAIN, *splits] if name in swaps}


def split_report(
    task: Task,
    split: Split,
    verdicts: pl.DataFrame,
    answer: Answer,
    trained_on: pl.DataFrame | None,
) -> SplitReport:
    if verdicts.is_empty():
        raise DataError(f"The split {split.name} has no rows.")
    causes = dict(verdicts["cause"].value_counts().rows())
    return SplitReport(
        split.name,
        total(verdicts),
        tally(task, split, verdicts),
        {cause: causes.get(cause, 0) for cause in CAUSES},
        failures(split, verdicts, answer),
        None if trained_on is None else len(input_keys(split).join(trained_on, "key", "semi")),
        split.record["source"],
        split.record["swapped"],
        split.name in task.protected,
        coverage(verdicts),
    )


def signature_of(task: Task, splits: Iterable[Split]) -> dict[str, Any]:
    data = digest({split.name: split.digest for split in splits})
    grammar = grammar_digest(task.grammar) if task.has_grammar else None
    return {"version": VERSION, "task": task.name, "data": data, "grammar": grammar}


def ranges(rows: pl.LazyFrame) -> dict[str, tuple[int, int]]:
    found = rows.select(lengths="length", depths="depth").unique().collect()
    columns = (column.drop_nulls() for column in found)
    return {column.name: (min(column), max(column)) for column in columns if len(column)}
