"""Reading text as people save it, and writing files so that none is ever seen half-written."""

import codecs
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from cpg import limits
from cpg.errors import CPGError, DataError, WriteError

StrPath = str | os.PathLike[str]

STDIN = "<stdin>"  # Give this in place of a path to read standard input.
BLOCK_BYTES = 1 << 16  # This is what a full pipe holds.
NOT_TEXT = (
    "this is not UTF-8 text, or has a NUL in it. Save it as UTF-8 (from a spreadsheet, as "
    "'CSV UTF-8' or .xlsx), and not compressed."
)
STRAY_RETURN = "there is a stray carriage return inside the line. Remove it."
_CONTROL = re.compile(r"(?![\t\n]|\r\n)[\x00-\x1f\x7f-\x9f]")

# No text may hold a NUL. Bad bytes are decoded as one, so that a message can name their line.
codecs.register_error("cpg-nul", lambda problem: ("\0", problem.end))


def read_text(path: StrPath, error: type[CPGError] = DataError) -> str:
    """The whole of a text file, with every line ending as a line feed."""
    try:
        text = "".join(read_blocks(path))
        if "\r" not in text:
            return text
        lines = enumerate(text.split("\n"), 1)
        return "\n".join(whole_line(line, path, number) for number, line in lines)
    except DataError as problem:
        raise error(str(problem)) from None


def read_lines(path: StrPath) -> Iterator[str]:
    """Yield each line of a text file, without its line ending."""
    for number, line in enumerate(split_lines(read_blocks(path), path), 1):
        yield whole_line(line, path, number)


def read_blocks(path: StrPath, name: str | None = None) -> Iterator[str]:
    """Yield a text file in blocks, and stop at the first line that is not text."""
    number = 1
    with open_binary(path) as file:
        for block, _ in decode(file):
            text, nul, _rest = block.partition("\0")
            yield text
            number += text.count("\n")
            if nul:
                raise DataError(f"{name or path}, line {number}: {NOT_TEXT}")


@contextmanager
def open_binary(path: StrPath) -> Iterator[BufferedReader]:
    # Standard input is read by its descriptor, since a socket or another user's pipe has no name.
    is_stdin = os.fspath(path) in (STDIN, "/dev/stdin")
    if is_stdin and sys.__stdin__ is None:
        raise DataError("Standard input is closed. Give a file to read.")
    try:
        with open(0 if is_stdin else path, "rb", closefd=not is_stdin) as file:
            yield file
    except OSError as problem:
        raise DataError(f"Cannot read {path}: {problem.strerror}.") from None


def decode(file: BufferedReader) -> Iterator[tuple[str, int]]:
    """Yield the text of each read as soon as it arrives, with its bytes. The last has none."""
    block = file.read1(BLOCK_BYTES)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(block))("cpg-nul")
    # Old Macs end their lines with a carriage return. In any other file it does not end a line.
    line_end = "\r" if b"\n" not in block and b"\r" in block[:-1] else "\n"
    while block:
        yield decoder.decode(block).replace(line_end, "\n"), len(block)
        block = file.read1(BLOCK_BYTES)
    yield decoder.decode(b"", final=True), 0


def split_lines(blocks: Iterable[str], name: StrPath) -> Iterator[str]:
    """Yield each line without its line feed. A carriage return stays, as a CSV may quote one."""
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


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as temporary:
        write_lines(temporary, [text])


def write_json(path: StrPath, data: object) -> None:
    write_text(path, json_text(data))


def json_text(data: object) -> str:
    """Indented JSON that ends its last line. A path is written as a string."""
    return json.dumps(data, indent=1, ensure_ascii=False, default=str) + "\n"


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write the strings as they are, unless the path is a terminal's."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(map(escape_controls, lines) if file.isatty() else lines)


def escape_controls(text: str) -> str:
    """The text with each control character spelled out, except for tabs and line endings."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary name to write to, which becomes `path` if the block ends well."""
    with writing_to(path):
        final = Path(path)
        if is_stream(final):
            yield final  # It must not be renamed over.
            return
        final = final.resolve()
        if not final.parent.exists():
            final.parent.mkdir(parents=True, exist_ok=True)
        temporary = final.with_name(f".{final.name}.{os.urandom(6).hex()}.part")
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(final)
        finally:
            temporary.unlink(missing_ok=True)


def require_new_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DataError(f"{folder} is already there, so it was left alone. Choose another name.")


@contextmanager
def new_folder(folder: Path, last: str) -> Iterator[Path]:
    """Yield a temporary folder to fill, which becomes `folder` if the block ends well.

    An empty folder that is already there may be the working directory, and must not be replaced.
    The files then move into it one by one, with the one named `last` at the end.
    """
    import tempfile

    require_new_folder(folder)
    parent = folder.resolve().parent
    with writing_to(folder):
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", ".new.", parent) as temporary:
            filled = Path(temporary, "folder")
            filled.mkdir()
            yield filled
            require_new_folder(folder)
            if folder.exists():
                for file in sorted(filled.iterdir(), key=lambda file: file.name == last):
                    file.rename(folder / file.name)
            else:
                filled.rename(folder)


@contextmanager
def writing_to(name: StrPath) -> Iterator[None]:
    """Name the file in any failure to write it. The system names none, or a temporary one."""
    try:
        yield
    except (BrokenPipeError, WriteError):  # A closed pipe's reader has all that it wants.
        raise
    except OSError as problem:
        raise WriteError(f"Cannot write {name}: {problem.strerror or problem}.") from problem
