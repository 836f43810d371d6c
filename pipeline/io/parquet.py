"""Parquet files of any size, written and read a frame at a time."""

import signal
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path

import polars as pl

ROWS_A_FRAME = 50_000

# Once polars is imported, Ctrl-C no longer ends a wait for input. This restores Python's default.
if hasattr(signal, "siginterrupt"):  # Windows lacks it.
    signal.siginterrupt(signal.SIGINT, True)


def write_frames(
    frames: Iterable[pl.DataFrame],
    schema: Mapping[str, type[pl.DataType] | pl.DataType],
    path: Path,
) -> None:
    beside = None if path.exists() else path.parent  # What exists already is a device or a pipe.
    with tempfile.TemporaryDirectory(".part", f"{path.name}.", beside) as folder:
        # polars streams from files and not from Python, so the rows wait on disk.
        parts = []
        try:
            for number, frame in enumerate(frames):
                parts.append(Path(folder) / f"{number}.parquet")
                frame.write_parquet(parts[-1], compression="lz4")
            whole = pl.scan_parquet(parts, glob=False) if parts else pl.LazyFrame(schema=schema)
            whole.sink_parquet(path, row_group_size=ROWS_A_FRAME)
        except pl.exceptions.ComputeError as problem:  # This is how polars reports a full disk.
            raise OSError(f"the disk may be full ({problem})") from None


def frames_of(table: pl.LazyFrame, numbered: bool = False) -> Iterator[pl.DataFrame]:
    """With `numbered`, the first column is `row`, which counts the table's rows from 0."""
    for start in count(0, ROWS_A_FRAME):
        frame = table.slice(start, ROWS_A_FRAME).collect()
        if frame.is_empty():
            return
        yield frame.with_row_index("row", start) if numbered else frame


def rows_at(table: pl.LazyFrame, numbers: pl.Series) -> pl.DataFrame:
    """The rows with these numbers, in order. Only the frames that hold them are read."""
    parts, numbers = [table.head(0).collect()], numbers.sort()
    for frame in (numbers // ROWS_A_FRAME).unique(maintain_order=True):
        places = numbers.filter(numbers // ROWS_A_FRAME == frame) % ROWS_A_FRAME
        rows = table.slice(frame * ROWS_A_FRAME, ROWS_A_FRAME).collect()[places]
        # The frame is built anew, as picked text would keep the whole frame's buffers alive.
        parts.append(pl.DataFrame(rows.to_dict(as_series=False), rows.schema))
    return pl.concat(parts)
