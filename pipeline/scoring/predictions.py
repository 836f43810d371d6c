"""Another system's predictions, in the order of a split's rows. Their text is kept on disk."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import polars as pl

from cpg.errors import DataError
from cpg.files import writing_to

from ..execution.workers import chunks
from ..io.parquet import ROWS_A_FRAME
from ..workspace.build import Split

# A hash of a sentence that ignores its spacing. Millions of these can be joined in memory.
INPUT_KEY = pl.col("input").str.strip_chars().str.replace_all(r"\s+", " ").hash().alias("key")
_NO_KEYS = pl.DataFrame(schema={"key": pl.UInt64})
_LETTERS = re.compile(r"[^\W\d_]+")


def input_keys(split: Split) -> pl.DataFrame:
    keys = [frame.select(INPUT_KEY) for frame in split.frames("input")]
    return pl.concat(keys or [_NO_KEYS])


@dataclass(frozen=True)
class Predictions:
    file: IO[bytes]
    places: pl.DataFrame  # The start and size of each prediction. A refusal has no size.

    def read(self, first: int, count: int) -> list[str | None]:
        texts = []
        for start, size in self.places.slice(first, count).iter_rows():
            self.file.seek(start)
            texts.append(None if size is None else self.file.read(size).decode())
        return texts

    def beside_targets(self, split: Split) -> Iterator[pl.DataFrame]:
        for frame in split.frames("output", numbered=True):
            texts = self.read(frame["row"][0], len(frame))
            yield frame.select(pl.Series("prediction", texts, pl.String), "output")


def respelled(frame: pl.DataFrame) -> pl.DataFrame:
    """Predictions and targets for which neither match depends on letter case."""
    rows = [
        (None, target) if text is None else in_one_case(text, target)
        for text, target in frame.iter_rows()
    ]
    return pl.DataFrame(rows, frame.schema, orient="row")


def in_one_case(prediction: str, target: str) -> tuple[str, str]:
    """Spell each word of both as the target does. Lower case would hide a separator like AND."""
    if prediction.casefold() == target.casefold():
        return target, target
    spellings = {word.casefold(): word for word in _LETTERS.findall(target)}

    def spelling(word: re.Match[str]) -> str:
        return str(spellings.get(word[0].casefold(), word[0]))

    return _LETTERS.sub(spelling, prediction), _LETTERS.sub(spelling, target)


@contextmanager
def matched(
    rows: Iterable[tuple[str | None, str | None]], split: Split, name: str
) -> Iterator[Predictions]:
    """Rows of (input, prediction) are joined on the input; those with None go by position."""
    # The file has no name, so a kill leaves nothing behind; /tmp may be held in memory.
    folder = split.path.parent
    with writing_to(f"a temporary file in {folder}"), tempfile.TemporaryFile(dir=folder) as file:
        parts = []
        # `cpg predict --json` answers a blank line with an empty input and an empty output.
        for chunk in chunks((row for row in rows if row != ("", "")), ROWS_A_FRAME):
            frame = pl.DataFrame(
                list(zip(*chunk)), {"input": pl.String, "text": pl.String}, orient="col"
            )
            size = pl.col("text").str.len_bytes().cast(pl.Int64)
            parts.append(
                frame.select(
                    pl.when(pl.col("input").is_not_null()).then(INPUT_KEY),
                    pl.col("text").hash(),
                    start=size.fill_null(0).cum_sum().shift(fill_value=0) + file.tell(),
                    size=size,
                )
            )
            file.write("".join(text or "" for _, text in chunk).encode())
        if not parts:
            raise DataError(f"{name} has no predictions.")
        yield Predictions(file, _in_order(pl.concat(parts), split, name).select("start", "size"))


def _in_order(given: pl.DataFrame, split: Split, name: str) -> pl.DataFrame:
    has_inputs = split.scan().select("input").head(1).collect().rows() != [("",)]
    if given["key"].has_nulls() or not has_inputs:
        surplus = given.slice(split.record["rows"])  # Blank last lines are overlooked.
        if len(given) < split.record["rows"] or not surplus["size"].eq_missing(0).all():
            table = ", or a table with the columns input and prediction" if has_inputs else ""
            raise DataError(
                f"{name} has {len(given):,} predictions, but {split.name} has "
                f"{split.record['rows']:,} rows. Give one a line, with an empty line for none"
                f"{table}."
            )
        return given.head(split.record["rows"])
    wanted = input_keys(split)
    if given["key"].equals(wanted["key"]):  # A repeated input may then have two predictions.
        return given
    given = given.with_row_index("number", 1)
    joined = wanted.join(
        given.filter(pl.col("key").is_first_distinct()), "key", "left", maintain_order="left"
    )
    if len(missing := joined["number"].is_null().arg_true()):
        line, text = split.scan().select("line", "input").slice(missing[0], 1).collect().row(0)
        raise DataError(
            f"{name} has no prediction for {len(missing):,} of the {len(wanted):,} rows of "
            f"{split.name}. The first is line {line}: {text[:200]}"
        )
    if len(extra := given.join(wanted, "key", "anti")["number"].sort()):
        raise DataError(
            f"{name} has inputs that are not in {split.name}: {len(extra):,}, of which the first "
            f"is in prediction {extra[0]:,}."
        )
    repeated = given.filter(pl.col("key").is_duplicated())
    clashes = repeated.with_columns(first=pl.col("number").first().over("key")).filter(
        pl.col("text") != pl.col("text").first().over("key")
    )
    if len(clashes):
        first, second = clashes["first", "number"].row(0)
        raise DataError(f"{name}: predictions {first:,} and {second:,} differ for the same input.")
    return joined
