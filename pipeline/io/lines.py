"""Sentences to translate, in numbered chunks. Each line is answered, so none is ever skipped."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

from cpg import limits

from ..execution.workers import chunks

Chunk = list[tuple[int, str]]

_TABLES = (".tsv", ".csv", ".jsonl", ".ndjson", ".json", ".parquet", ".pq")
_READ = 1 << 16  # What a full pipe holds.


def sentence_bursts(source: str | None, column: str | None = None) -> Iterator[Iterator[Chunk]]:
    """Runs of chunks from a file, or from standard input if `source` is None.

    A run ends where the input pauses, as its writer may be waiting for the answers so far.
    """
    if column or (source is not None and _is_table(Path(source))):
        from .read import read_examples

        rows = read_examples(source or "/dev/stdin", input_column=column, unlabelled=True)
        yield chunks(((row.line, row.input) for row in rows), 1000)
        return
    with nullcontext(sys.stdin.buffer) if source is None else open(source, "rb") as file:
        reads = _reads(file)

        def burst(first: tuple[Chunk, bool]) -> Iterator[Chunk]:
            for chunk, more in chain([first], reads):
                if chunk:
                    yield chunk
                if not more:
                    return

        yield from map(burst, reads)


def _is_table(path: Path) -> bool:
    """A name that is no file is left to the reader too: it may be a dataset's."""
    if path.suffix.lower() in _TABLES or not path.exists() or path.is_dir():
        return True
    if not path.is_file():  # A pipe can be read only once.
        return False
    with path.open("rb") as file:
        start = file.readline(_READ).removeprefix(codecs.BOM_UTF8).strip()
    return b"\t" in start or (start.startswith(b"IN:") and b" OUT:" in start)


def _reads(file: Any) -> Iterator[tuple[Chunk, bool]]:
    """The lines that each read completes, and whether more is surely waiting."""
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), translate=True
    )
    number, unfinished = 1, ""
    while data := file.read1(_READ):
        *lines, unfinished = (unfinished + decoder.decode(data)).split("\n")
        unfinished = unfinished[: limits.SENTENCE_CHARACTERS + 1]  # Enough to be refused.
        yield list(enumerate(lines, number)), len(data) == _READ
        number += len(lines)
    if rest := unfinished + decoder.decode(b"", final=True):
        yield [(number, rest.removesuffix("\n"))], False
