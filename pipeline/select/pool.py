"""The parsed training rows that a selection chooses from. No other split is ever read."""

from collections.abc import Callable, Iterator
from functools import cached_property
from random import Random
from typing import NamedTuple

import polars as pl

from cpg.errors import DataError, LimitError
from cpg.example import Example
from cpg.model.questions import has_equal_arguments

from ..build import build
from ..describe import Describer
from ..parquet import frames_of
from ..task import TRAIN, Task
from ..workspace import Workspace

MOST_ROWS = 200_000  # In a subset.
SAMPLE_ROWS = 50_000  # A strategy that looks inside rows looks at this many.
_SHORTEST_A_TYPE = 100


class Row(NamedTuple):
    example: Example
    length: int
    types: tuple[str, ...]


class Pool:
    """Rows are known by number and light columns until they are wanted, so any size streams."""

    def __init__(self, task: Task, space: Workspace) -> None:
        self.split = build(task, space, [TRAIN])[TRAIN]
        self.describer = Describer(task.grammar, task.semantics)
        if not self.split.record["parsed"]:
            why = "".join(f"\n  {reason}" for reason in self.split.record["first_unparsed"])
            raise DataError(f"No training row of {task.name} parses.{why}")

    @cached_property
    def shortest_by_type(self) -> list[Row]:
        """The shortest distinct sentences that have each type, shortest first."""

        def shortest(frame: pl.DataFrame) -> pl.DataFrame:
            uses = frame.explode("types").unique(
                ["types", "text"], keep="first", maintain_order=True
            )
            first = uses.group_by("types").head(_SHORTEST_A_TYPE)["row"]
            return frame.filter(pl.col("row").is_in(first.implode()))

        return self.rows(self._reduced(shortest, "types", text=pl.col("input").hash())["row"])

    def shortest_of_each(self, key: pl.Expr) -> pl.DataFrame:
        """The number and length of the shortest row with each value of the key, shortest first."""
        light = pl.concat(self._frames(key=key)).sort("length", "row")
        return light.unique("key", keep="first", maintain_order=True)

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
        """Shortest first, with ties in the order of the file."""
        if len(wanted) > MOST_ROWS:
            raise LimitError(f"A subset may have {MOST_ROWS:,} rows, not {len(wanted):,}.")
        chosen = pl.col("row").is_in(wanted.implode())
        frames = [frame.filter(chosen) for frame in self._frames(*Example._fields, "types")]
        table = pl.concat(frames).sort("length", "row").select(*Example._fields, "length", "types")
        return [Row(Example(*row[:4]), row[4], tuple(row[5])) for row in table.iter_rows()]

    def shows_order(self, row: Row) -> bool:
        words, derivation, _ = self.describer.parser.parse(row.example.input)
        return not has_equal_arguments(self.describer.grammar.nodes(derivation, words), words)

    def _frames(self, *columns: str, **made: pl.Expr) -> Iterator[pl.DataFrame]:
        start = 0
        for frame in frames_of(self.split.scan().select("status", "length", *columns, **made)):
            yield frame.with_row_index("row", start).filter(status="parsed").drop("status")
            start += len(frame)

    def _reduced(
        self, keep: Callable[[pl.DataFrame], pl.DataFrame], *columns: str, **made: pl.Expr
    ) -> pl.DataFrame:
        kept: list[pl.DataFrame] = []
        for frame in self._frames(*columns, **made):
            kept = [keep(pl.concat([*kept, frame]).sort("length", "row"))]
        return kept[0]


def shortest_first(row: Row) -> tuple[int, int]:
    return row.length, row.example.line


def drawn(numbers: pl.Series, size: int, seed: int) -> pl.Series:
    """By Python's generator, as what polars draws for a seed may change between its releases."""
    return numbers.gather(Random(seed).sample(range(len(numbers)), min(size, len(numbers))))
