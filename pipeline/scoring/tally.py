"""Count the verdicts on a split by group, category, construction, length and depth."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ..tasks.task import Task
from ..workspace.build import Split
from .judge import FORM_ONLY, RIGHT
from .result import Score, summed

_KEYS = {
    "categories": pl.col("category"),
    "constructions": pl.col("types"),
    "output_lengths": pl.col("output").str.count_matches(r"\S+"),
    "lengths": pl.col("length"),
    "depths": pl.col("depth"),
}
_COUNTS = {
    "rows": pl.col("cause").is_not_null(),
    "right": pl.col("cause") == RIGHT,
    "loose": pl.col("cause").is_in([RIGHT, FORM_ONLY]),
}


def with_verdicts(split: Split, verdicts: pl.DataFrame, *columns: str) -> Iterator[pl.DataFrame]:
    for frame in split.frames(*columns, numbered=True):
        yield frame.hstack(verdicts.slice(frame["row"][0], len(frame)))


def total(verdicts: pl.DataFrame) -> Score:
    return Score(*verdicts.select(**_COUNTS).sum().row(0))


def tally(task: Task, split: Split, verdicts: pl.DataFrame) -> dict[str, dict[Any, Score]]:
    so_far: dict[str, pl.DataFrame] = {}
    columns = "input", "output", "category", "types", "length", "depth"
    for frame in with_verdicts(split, verdicts, *columns):
        counts = frame.select(*(v.cast(pl.Int64).alias(k) for k, v in _COUNTS.items()), "input")
        for facet, key in _KEYS.items():
            keyed = frame.select(key=key).hstack(counts)
            keyed = keyed.explode("key") if facet == "constructions" else keyed
            so_far[facet] = _grouped(pl.concat([so_far.get(facet, keyed.clear()), keyed]))
    by: dict[str, dict[Any, Score]] = {facet: {} for facet in ("groups", *_KEYS)}
    for facet, table in so_far.items():
        by[facet] = {key: Score(*rest) for key, *rest in table.sort("key").rows() if key != ""}
    # The task's own order of categories comes first.
    found = by["categories"]
    by["categories"] = {
        name: found[name] for name in task.settings.categories if name in found
    } | found
    for group, names in task.groups(found).items():
        by["groups"][group] = summed([found[name] for name in names])
    return by


def _grouped(keyed: pl.DataFrame) -> pl.DataFrame:
    shortest = pl.col("input").get(pl.col("input").str.len_bytes().arg_min())
    return keyed.drop_nulls("key").group_by("key").agg(pl.col(*_COUNTS).sum(), shortest)
