"""The command lines. Python runs this file first, before the slow imports of any command."""

import sys
from types import TracebackType


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Ctrl-C needs no traceback, even before a command has started."""
    if not isinstance(error.__cause__ or error, KeyboardInterrupt):
        sys.__excepthook__(kind, error, trace)


sys.excepthook = _report
