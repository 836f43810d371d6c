"""The tables and the sentence that say whether two systems differ."""

from typing import NamedTuple

from ..scoring.paired import SIGNIFICANCE, Difference, Paired
from ..scoring.result import per_cent
from .tables import Table, by_group

HEADER = ["Rows", "A %", "B %", "Only A", "Only B", "A - B", "95% interval", "p"]


class Line(NamedTuple):
    label: str
    result: Difference
    is_total: bool = False


def tables(paired: Paired) -> list[Table]:
    """One for the splits, and then one for each split that has several categories."""
    rows: list[list[str | int]]
    rows = [[name, *cells(split.total)] for name, split in paired.splits.items()]
    found = [Table("difference", "Difference by split", ["Split", *HEADER], rows)]
    for name in paired.splits:
        rows = [
            [f"{label} (all)" if is_total else label, *cells(each), p_text(each.adjusted_p_value)]
            for label, each, is_total in lines(paired, name)
        ]
        header = ["Category", *HEADER, "Adjusted p"]
        if rows:
            found.append(Table(f"{name}-difference", f"{name}, by category", header, rows))
    return found


def lines(paired: Paired, name: str) -> list[Line]:
    """Each group of a split with its categories, and then the categories that are in none."""
    split = paired.splits[name]
    if len(split.categories) < 2:
        return []
    return [
        Line(key, split.groups[key] if is_group else split.categories[key], is_group)
        for key, is_group in by_group(paired.a.task, split.categories)
    ]


def cells(result: Difference) -> list[str | int]:
    return [
        result.rows,
        per_cent(result.accuracy_a),
        per_cent(result.accuracy_b),
        result.only_a,
        result.only_b,
        signed(result.difference),
        " to ".join(map(signed, result.interval)),
        p_text(result.p_value),
    ]


def verdict(name: str, result: Difference) -> str:
    if not (result.only_a or result.only_b):
        return f"On {name}, A and B get the same rows right."
    p = p_text(result.p_value)
    test = f"p < {p[1:]}" if p.startswith("<") else f"p = {p}"
    if not is_significant(result):
        return f"On {name}, the difference may be chance ({test})."
    better = "A" if result.difference > 0 else "B"
    return (
        f"On {name}, {better} is better, by {signed(abs(result.difference))[1:]} points ({test})."
    )


def is_significant(result: Difference) -> bool:
    return result.adjusted_p_value < SIGNIFICANCE


def signed(points: float) -> str:
    """With one decimal, or as many as it takes to show that it is not zero."""
    if not points:
        return "0.0"
    decimals = next(count for count in range(1, 20) if round(points, count))
    return f"{points:+.{decimals}f}"


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
