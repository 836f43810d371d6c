"""Score any system's predictions against every row of a task's test split."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import polars as pl

from cpg.errors import DataError
from cpg.files import StrPath

from ..io.memory import given_predictions
from ..io.read import read_predictions
from ..tasks.task import Task
from ..workspace.build import Split, build, training_split
from ..workspace.workspace import Workspace
from .blame import Answer
from .judge import RIGHT, judge
from .predictions import input_keys, matched, respelled
from .result import Report
from .split_report import held_out, ranges, signature_of, split_report, swapped_files


class Scored(NamedTuple):
    report: Report
    split: Split
    is_right: pl.Series  # For each row.
    answer: Answer


def score(
    task: Task,
    space: Workspace,
    predictions: StrPath | Iterable[Any],
    split: str | None = None,
    ignore_case: bool = False,
    **columns: Any,
) -> Report:
    """Score a file that `read_predictions` reads with the `columns`, or predictions in memory."""
    with scored(task, space, predictions, split, ignore_case, **columns) as found:
        return found.report


@contextlib.contextmanager
def scored(
    task: Task,
    space: Workspace,
    predictions: StrPath | Iterable[Any],
    split: str | None,
    ignore_case: bool,
    **columns: Any,
) -> Iterator[Scored]:
    """The same, with the verdict on each row. Its prediction can be read until the block ends."""
    if split is None:
        split, *others = held_out(task, space)
        if others:
            raise DataError(f"Say which split was predicted: {', '.join([split, *others])}.")
    built = build(task, space, [split])[split]
    if isinstance(predictions, str | os.PathLike):
        system = name = os.fspath(predictions)
        rows = read_predictions(predictions, **columns)
    else:
        system, name, rows = "predictions", "The list", given_predictions(predictions)
    with matched(rows, built, name) as given:
        frames = given.beside_targets(built)
        if ignore_case:
            frames = map(respelled, frames)
        verdicts = judge(frames, built.record["rows"], None, task.semantics, space.workers)
        trained_on, seen = None, {}
        with contextlib.suppress(DataError):  # A score needs no training split.
            train = training_split(task, space)
            trained_on, seen = input_keys(train), ranges(train.scan().filter(status="parsed"))

        def answer(row: int, _: str) -> tuple[str | None, str]:
            (text,) = given.read(row, 1)
            return text, "The system gave no output." if text is None else ""

        report = Report(
            task,
            system,
            {split: split_report(task, built, verdicts, answer, trained_on)},
            signature_of(task, [built]) | ({"case": "ignored"} if ignore_case else {}),
            {},
            swapped_files(task, space, [split]),
            seen,
        )
        yield Scored(report, built, verdicts["cause"] == RIGHT, answer)
