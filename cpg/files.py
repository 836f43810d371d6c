"""Reading text, and writing files so that none is ever seen half-written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cpg.errors import CPGError, DataError

StrPath = str | os.PathLike[str]


def read_text(path: StrPath, error: type[CPGError] = DataError) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise error(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as problem:
        raise error(f"Cannot read {path}: {problem.strerror}.") from None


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
