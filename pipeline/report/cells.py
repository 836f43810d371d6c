"""How a table's cells are shown, in the terminal and in files."""

import re
from collections.abc import Sequence

_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


def cell_text(cell: object) -> str:
    """On one line, with no character that a terminal or XML would act on."""
    return f"{cell:,}" if type(cell) is int else _UNSAFE.sub(" ", str(cell))


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def numeric_columns(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[bool]:
    """Which columns hold numbers, and so stand to the right. The first one never does."""
    return [
        at > 0
        and all(re.fullmatch(r"[-+<]?[\d.,–-]*( to [-+]?[\d.]+)?", str(row[at])) for row in rows)
        for at in range(len(header))
    ]
