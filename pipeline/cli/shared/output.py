"""Print notes, lists, tables and JSON."""

import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from cpg.files import json_text

from ...report.cells import cell_text, numeric_columns


def note(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


def some_of(names: Sequence[str], most: int = 8) -> str:
    shown, more = "; ".join(names[:most]), len(names) - most
    return f"{shown}; and {more:,} more" if more > 0 else shown


def joined(paths: Iterable[Path]) -> str:
    return " and ".join(map(str, paths))


def print_list(items: Sequence[str], most: int) -> None:
    for item in items[:most]:
        print(f"  {item}")
    if len(items) > most:
        print(f"  ... and {len(items) - most:,} more, which --json lists")


def for_json(value: Any) -> Any:
    """Named tuples become objects, sets become lists in order, and infinity becomes null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: for_json(part) for key, part in value.items()}
    if isinstance(value, frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return list(map(for_json, value))
    return None if value in (math.inf, -math.inf) else value


def print_json(data: object) -> None:
    print(json_text(data), end="")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Numbers stand to the right. Cells are text, never markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, numeric in zip(map(cell_text, header), numeric_columns(header, rows)):
        table.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell_text(cell)) for cell in row))
    # In a pipe, a row stays on one line.
    console = Console(color_system=None, width=None if sys.stdout.isatty() else 10_000)
    if title:
        print(title)
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n")
