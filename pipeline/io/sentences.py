"""Sentences to translate, in numbered chunks. Each line is answered, so none is ever skipped."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from cpg import limits
from cpg.files import BLOCK_BYTES, STDIN, decode, is_stream, open_binary
from cpg.tables import is_workbook

from ..execution.workers import chunks
from .layout import TEXT_TABLE_SUFFIXES
from .read import JSON_SUFFIXES, PARQUET_SUFFIXES, SCAN_LINE, read_examples

Chunk = list[tuple[int, str]]  # Each sentence comes after the number of its line.

_TABLE_SUFFIXES = (*TEXT_TABLE_SUFFIXES, *JSON_SUFFIXES, *PARQUET_SUFFIXES)


def sentence_batches(source: str, column: str | None = None) -> Iterator[Iterator[Chunk]]:
    """Yield batches of chunks.

    A batch ends where the input pauses, as its writer may be waiting for the answers so far.
    """
    if column or (source != STDIN and _is_table(source)):
        rows = read_examples(source, input_column=column, unlabelled=True)
        yield chunks(((row.line, row.input) for row in rows), 1000)
        return
    reads = _reads(source)

    def batch(first: tuple[Chunk, bool]) -> Iterator[Chunk]:
        for chunk, more_is_waiting in chain([first], reads):
            if chunk:
                yield chunk
            if not more_is_waiting:
                return

    yield from map(batch, reads)


def _is_table(name: str) -> bool:
    """A name that is no file is left to the reader of tables too: it may be a dataset's."""
    if name.lower().endswith(_TABLE_SUFFIXES) or is_workbook(name):
        return True
    if is_stream(Path(name)):  # A pipe can be read only once.
        return False
    if not os.path.isfile(name):
        return True
    with open_binary(name) as file:
        line = next(decode(file))[0].partition("\n")[0].strip()
    return "\t" in line or bool(SCAN_LINE.match(line))


def _reads(source: str) -> Iterator[tuple[Chunk, bool]]:
    """Yield the lines that each read completes, and whether more is surely waiting."""
    number, unfinished = 1, ""
    with open_binary(source) as file:
        for text, size in decode(file):
            *lines, unfinished = (unfinished + text).split("\n")
            unfinished = unfinished[: limits.SENTENCE_CHARACTERS + 1]  # That is refused already.
            if not size and unfinished:
                lines.append(unfinished)
            yield (
                list(enumerate([line.rstrip("\r") for line in lines], number)),
                size == BLOCK_BYTES,
            )
            number += len(lines)
