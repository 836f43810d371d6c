"""The parsed training rows that a selection chooses from. No other split is ever read."""

from collections.abc import Iterator
from functools import cached_property
from random import Random
from typing import NamedTuple

import polars as pl

from cpg.errors import DataError, LimitError
from cpg.example import Example
from cpg.model.questions import has_equal_arguments

from ..io.parquet import frames_of, rows_at
from ..tasks.task import Task
from ..workspace.build import training_split
from ..workspace.describe import Describer
from ..workspace.workspace import Workspace

MOST_ROWS = 200_000  # In a subset.
SAMPLE_ROWS = 50_000  # A strategy that looks inside rows looks at this many.
_SHORTEST_A_TYPE = 100


class Row(NamedTuple):
    example: Example
    length: int
    types: tuple[str, ...]


class Pool:
    """Rows are handled by their numbers, and their text is read last, so a split may be huge."""

    def __init__(self, task: Task, space: Workspace) -> None:
        self.split = training_split(task, space)
        self.task = task
        if not self.split.record["parsed"]:
            why = "".join(f"\n  {reason}" for reason in self.split.record["first_unparsed"])
            raise DataError(f"No training row of {task.name} parses.{why}")

    @cached_property
    def describer(self) -> Describer:
        if not self.task.has_grammar:
            raise DataError(
                f"This needs a grammar, and {self.task.name} has none. Without one, rows are "
                "selected by all, no-grammar, or random with a size. See `cpg induce --write`."
            )
        return Describer(self.task.grammar, self.task.semantics)

    @cached_property
    def shortest_by_type(self) -> list[Row]:
        """The shortest distinct sentences that have each type, shortest first."""
        names = pl.Enum(list(self.split.record["types"]))
        kept: list[pl.DataFrame] = []
        for frame in self.frames(type=pl.col("types"), text=pl.col("input").hash()):
            uses = frame.explode("type").drop_nulls().cast({"type": names})
            if kept:  # Most uses are no shorter than enough earlier ones, and need no sorting.
                full = kept[0].group_by("type").agg(pl.len(), longest=pl.max("length"))
                uses = uses.join(full.filter(len=_SHORTEST_A_TYPE), "type", how="left")
                short = pl.col("length").lt(pl.col("longest")).fill_null(True)
                uses = uses.filter(short).select(kept[0].columns)
            uses = pl.concat([*kept, uses]).sort("length", "row")
            uses = uses.unique(["type", "text"], keep="first", maintain_order=True)
            kept = [uses.filter(pl.int_range(pl.len()).over("type") < _SHORTEST_A_TYPE)]
        return self.rows(kept[0]["row"].unique() if len(kept[0]) else self.distinct().head(1))

    def shortest_of_each(self, key: pl.Expr) -> pl.DataFrame:
        """The number and length of the shortest row with each value of the key, shortest first."""
        keyed = pl.concat(self.frames(key=key)).sort("length", "row")
        return keyed.unique("key", keep="first", maintain_order=True)

    def distinct(self, labelled: bool = False) -> pl.Series:
        """The number of the first row with each sentence, or each sentence and label, in order."""
        key = pl.struct("input", "output") if labelled else pl.col("input")
        return self.shortest_of_each(key.hash())["row"].sort()

    @cached_property
    def sample(self) -> list[Row]:
        """Every distinct row or, of a large split, a fixed sample that has every type."""
        some = self.rows(drawn(self.distinct(labelled=True), SAMPLE_ROWS, 0))
        if len(some) < SAMPLE_ROWS:
            return some
        return sorted(dict.fromkeys([*some, *self.shortest_by_type]), key=shortest_first)

    def rows(self, wanted: pl.Series) -> list[Row]:
        """The rows with these numbers, shortest first and then in the order of the file."""
        if len(wanted) > MOST_ROWS:
            raise LimitError(f"A subset may have {MOST_ROWS:,} rows, not {len(wanted):,}.")
        columns = [*Example._fields, "length", "types"]
        found = rows_at(self.split.scan().select(columns), wanted)
        found = found.sort("length", maintain_order=True)
        return [Row(Example(*row[:4]), row[4], tuple(row[5])) for row in found.iter_rows()]

    def shows_order(self, row: Row) -> bool:
        words, derivation, _ = self.describer.parser.parse(row.example.input)
        return not has_equal_arguments(self.describer.grammar.nodes(derivation, words), words)

    def frames(self, **columns: pl.Expr) -> Iterator[pl.DataFrame]:
        """The parsed rows, with their `row` number, their `length` and these columns."""
        table = self.split.scan().select("status", "length", **columns)
        for frame in frames_of(table, numbered=True):
            yield frame.filter(status="parsed").drop("status")


def shortest_first(row: Row) -> tuple[int, int]:
    return row.length, row.example.line


def drawn(numbers: pl.Series, size: int, seed: int) -> pl.Series:
    """Draw with Python's generator, as what polars draws for a seed changes between releases."""
    return numbers.gather(Random(seed).sample(range(len(numbers)), min(size, len(numbers))))
