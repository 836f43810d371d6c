"""A command line's set-up, its standard streams, and how it ends."""

import gc
import io
import os
import re
import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cpg.errors import CPGError
from cpg.files import escape_controls, writing_to
from cpg.version import VERSION

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# A progress bar, on standard error, starts a write with a carriage return or writes only "line up".
_BAR_MOVEMENT = re.compile(r"\r|(\x1b\[A)+\Z")


class _StandardOutput(io.FileIO):
    def write(self, data: "ReadableBuffer") -> int:
        with writing_to("standard output"):
            return super().write(data)


class _Escaped(io.TextIOWrapper):
    """A stream that spells out control characters, so that users' text cannot drive a terminal."""

    def write(self, text: str) -> int:
        movement = _BAR_MOVEMENT.match(text) if self.buffer.name == 2 else None
        start = movement.end() if movement else 0
        return super().write(text[:start] + escape_controls(text[start:]))

    def fileno(self) -> int:
        if self.buffer.name == 1:  # Given it, `input` would write its prompt past this class.
            raise io.UnsupportedOperation("fileno")
        return super().fileno()


def new_app(help: str) -> typer.Typer:
    app = typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )

    def version(asked: bool) -> None:
        if asked:
            print(f"cpg-toolkit {VERSION}")
            raise typer.Exit

    flag = typer.Option("--version", callback=version, is_eager=True, help="Print the version.")

    @app.callback()
    def options(_: Annotated[bool, flag] = False) -> None:
        pass

    return app


def run_app(app: typer.Typer) -> None:
    """A user's mistake, a full disk, Ctrl-C and a closed pipe all end with no traceback."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    _open_streams()
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except BaseException as error:
        if interrupted:  # A library that is being imported may turn Ctrl-C into any other error.
            sys.exit(130)
        if not isinstance(error, CPGError | OSError | MemoryError):
            raise
        # Python would try again at exit to write what is left, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, OSError) and error.filename:
            print(f"Error: Cannot use {error.filename}: {error.strerror}.", file=sys.stderr)
        elif not isinstance(error, BrokenPipeError):
            print(f"Error: {str(error) or 'out of memory.'}", file=sys.stderr)
        sys.exit(1)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Only Python's own clean-up is left.
        gc.freeze()  # That would spend a tenth of a short command in looking for garbage.


def _open_streams() -> None:
    # A closed stream's descriptor would go to the next file opened, so the null device takes it.
    # For standard output that is opened to be read, so that writing a result still fails.
    modes = [os.O_RDONLY, os.O_RDONLY, os.O_WRONLY]
    for stream, mode in zip([sys.stdin, sys.stdout, sys.stderr], modes):
        if stream is None:
            os.set_inheritable(os.open(os.devnull, mode), True)
    sys.stdin = sys.stdin or io.StringIO()
    # Results stay exact in a file or a pipe. Messages are always escaped, as logs get shown too.
    output = io.BufferedWriter(_StandardOutput(1, "w", closefd=False))
    by_line = output.isatty() or "PYTHONUNBUFFERED" in os.environ
    kind = _Escaped if output.isatty() else io.TextIOWrapper
    sys.stdout = kind(output, "utf-8", "backslashreplace", line_buffering=by_line)
    messages = io.BufferedWriter(io.FileIO(2, "w", closefd=False))
    sys.stderr = _Escaped(messages, "utf-8", "backslashreplace", line_buffering=True)
