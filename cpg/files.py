"""Reading text as people save it, and writing files so that none is ever seen half-written."""

import codecs
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from itertools import chain
from pathlib import Path

from cpg import limits
from cpg.errors import CPGError, DataError

StrPath = str | os.PathLike[str]

BLOCK_BYTES = 1 << 16  # This is what a full pipe holds.
NOT_TEXT = (
    "this is not UTF-8 text, or has a NUL in it. Save it as UTF-8 (from a spreadsheet, as "
    "'CSV UTF-8' or .xlsx), and not compressed."
)
STRAY_RETURN = "there is a stray carriage return inside the line. Remove it."

# No text may hold a NUL. Bad bytes are decoded as one, so that a message can name their line.
codecs.register_error("cpg-nul", lambda problem: ("\0", problem.end))


def read_text(path: StrPath, error: type[CPGError] = DataError) -> str:
    """The whole of a text file, with every line ending as a line feed."""
    try:
        with open_binary(path) as file:
            text = "".join(checked(decode(file), path))
        lines = enumerate(text.split("\n"), 1)
        return "\n".join(whole_line(line, path, number) for number, line in lines)
    except DataError as problem:
        raise error(str(problem)) from None


@contextmanager
def open_binary(path: StrPath) -> Iterator[BufferedReader]:
    try:
        with open(path, "rb", BLOCK_BYTES) as file:
            assert isinstance(file, BufferedReader)
            yield file
    except OSError as problem:
        raise DataError(f"Cannot read {path}: {problem.strerror}.") from None


def decode(file: BufferedReader) -> Iterator[str]:
    """Yield the text of a file in blocks, each as soon as it arrives, so that a pipe works too."""
    first = file.read1(BLOCK_BYTES)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(first))("cpg-nul")
    # Old Macs end their lines with a carriage return. In any other file it does not end a line.
    line_end = "\n" if b"\n" in first or b"\r" not in first[:-1] else "\r"
    if first:
        for block in chain([first], iter(partial(file.read1, BLOCK_BYTES), b"")):
            yield decoder.decode(block).replace(line_end, "\n")
    yield decoder.decode(b"", final=True)


def checked(blocks: Iterable[str], name: StrPath) -> Iterator[str]:
    """Pass the blocks on, and stop at the first line that is not text."""
    number = 1
    for block in blocks:
        text, nul, _ = block.partition("\0")
        number += text.count("\n")
        if nul:
            raise DataError(f"{name}, line {number}: {NOT_TEXT}")
        yield block


def split_lines(blocks: Iterable[str], name: StrPath) -> Iterator[str]:
    """Yield each line without its line feed."""
    number, unfinished = 1, ""
    for block in blocks:
        *lines, unfinished = (unfinished + block).split("\n")
        if len(lines[0] if lines else unfinished) > limits.LINE_CHARACTERS:
            raise DataError(
                f"{name}, line {number}: longer than {limits.LINE_CHARACTERS:,} characters."
            )
        number += len(lines)
        yield from lines
    if unfinished:
        yield unfinished


def whole_line(line: str, name: StrPath, number: int) -> str:
    """The line without the carriage returns at its end. One inside it is an error."""
    line = line.rstrip("\r")
    if "\r" in line.strip():
        raise DataError(f"{name}, line {number}: {STRAY_RETURN}")
    return line


def is_stream(path: Path) -> bool:
    """A device or a pipe. /dev/stdout is one even when the shell points it at a file."""
    special = path.exists() and not path.is_file() and not path.is_dir()
    return special or path.parent in (Path("/dev"), Path("/dev/fd"))


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary name to write to, which becomes `path` if the block ends well."""
    final = Path(path)
    if is_stream(final):
        yield final  # It must not be renamed over.
        return
    final = final.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    temporary = final.with_name(f".{final.name}.{os.urandom(6).hex()}.part")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(final)
    except OSError as problem:
        if problem.filename == str(temporary):  # The user knows only the final name.
            problem.filename = os.fspath(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
