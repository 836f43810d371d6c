"""Line and bar charts as SVG. A plotting library would take longer to load than a report takes."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..scoring.result import per_cent
from .render import clipped, render

# These can be told apart with any common kind of colour blindness.
COLOURS = "#1f66b0", "#d9730d", "#13866b", "#b4509b", "#5b6470", "#7a5c00", "#56a8d8"
_DASHES = "none", "6 3", "2 3"
_LEFT, _RIGHT, _PLOT_HEIGHT = 52, 18, 170
_LETTER, _LINE = 6.6, 18  # The width and height of text, in pixels.
_MOST_DOTS = 45


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float


class Series(NamedTuple):
    label: str
    points: list[Point]


class Mark(NamedTuple):
    """A labelled stretch of the x axis, or a dashed line if it has no width."""

    start: float
    end: float
    label: str


def line_chart(
    title: str,
    x_label: str,
    series: Sequence[Series],
    *,
    y_label: str = "Accuracy %",
    y_most: float = 100,
    x_range: Sequence[float] = (),  # The axis reaches at least this far.
    marks: Sequence[Mark] = (),
    log: bool = False,
    width: int = 440,
    notes: Sequence[str] = (),
) -> str:
    xs = [p.x for each in series for p in each.points] + [x for m in marks for x in m[:2]]
    xs += x_range
    x_ticks = (_log_ticks if log else _ticks)(min(xs), max(xs))
    legend, legend_height = _legend(series, width)
    top = legend_height + (48 if marks else 40)
    to_x = _scale(min(xs), max(xs), _LEFT + 8, width - _RIGHT - 8, math.log if log else float)
    to_y = _scale(0, y_most, top + _PLOT_HEIGHT, top, float)
    lines = [[Point(to_x(p.x), *map(to_y, p[1:])) for p in sorted(each.points)] for each in series]
    return render(
        "lines.svg",
        **_frame(title, width, top + _PLOT_HEIGHT + 46, notes),
        left=_LEFT,
        right=width - _RIGHT,
        top=top,
        bottom=top + _PLOT_HEIGHT,
        x_label=x_label,
        y_label=y_label,
        x_ticks=[(to_x(tick), f"{tick:,}") for tick in x_ticks],
        y_ticks=[(to_y(tick), f"{tick:,}") for tick in _ticks(0, y_most)],
        marks=_without_overlaps([Mark(to_x(m.start), to_x(m.end), m.label) for m in marks]),
        legend=legend,
        lines=[(points, len(points) <= _MOST_DOTS) for points in lines],
        style=_style,
    )


def bar_chart(
    title: str, labels: list[tuple[str, bool]], series: Sequence[Series], notes: Sequence[str]
) -> str:
    """Each label says whether it is bold. A point's x is the index of its label."""
    labels = [(clipped(label, 60), bold) for label, bold in labels]
    left = 28 + round(_LETTER * max(len(label) for label, _ in labels))
    width, step = left + 380, 8 + 13 * len(series)
    legend, legend_height = _legend(series, width)
    top = legend_height + 38
    bottom = top + step * len(labels)
    to_x = _scale(0, 100, left, width - 60, float)
    bars = [
        (number, top + step * p.x + 13 * number + 5, *map(to_x, p[1:]), per_cent(p.y))
        for number, each in enumerate(series)
        for p in each.points
    ]
    return render(
        "bars.svg",
        **_frame(title, width, bottom + 46, notes),
        left=left,
        top=top,
        bottom=bottom,
        x_ticks=[(to_x(tick), tick) for tick in _ticks(0, 100)],
        labels=[(top + step * (at + 0.5), *label) for at, label in enumerate(labels)],
        legend=legend,
        bars=bars,
        style=_style,
    )


def _style(number: int) -> tuple[str, str]:
    return COLOURS[number % len(COLOURS)], _DASHES[number // len(COLOURS) % len(_DASHES)]


def _frame(title: str, width: int, height: int, notes: Sequence[str]) -> dict[str, object]:
    lines = [line for note in notes for line in textwrap.wrap(note, int(width / 6) - 5)]
    return {"title": title, "width": width, "height": height + 15 * len(lines), "notes": lines}


def _scale(
    low: float, high: float, start: float, end: float, transform: Callable[[float], float]
) -> Callable[[float], float]:
    length = transform(high) - transform(low)
    return lambda x: (
        start + (end - start) * ((transform(x) - transform(low)) / length if length else 0.5)
    )


def _ticks(low: float, high: float) -> list[int]:
    """At most 8 round numbers in the range."""
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    step = next(step for step in steps if (high - low) / step <= 7)
    return list(range(math.ceil(low / step) * step, math.floor(high) + 1, step))


def _log_ticks(low: float, high: float) -> list[int]:
    digits = (1, 2, 5) if high / low <= 1000 else (1,)
    found = [tick for p in range(12) for d in digits if low <= (tick := d * 10**p) <= high]
    return found if len(found) > 2 else _ticks(low, high)


def _legend(series: Sequence[Series], width: int) -> tuple[list[tuple[str, float, int]], int]:
    """Each label with its place, in as many lines as that takes, and the height of them all."""
    placed, x, y = [], 0.0, 0
    for label in (clipped(each.label, 50) for each in series if each.label):
        size = 36 + _LETTER * len(label)
        if x and x + size > width - 20:
            x, y = 0.0, y + _LINE
        placed.append((label, x, y))
        x += size
    return placed, y + _LINE if placed else 0


def _without_overlaps(marks: list[Mark]) -> list[Mark]:
    """Blank each label that would run into the one before it."""
    kept, free = [], 0.0
    for mark in marks:
        fits = mark.start >= free
        kept.append(mark if fits else mark._replace(label=""))
        free = mark.start + _LETTER * len(mark.label) + 4 if fits else free
    return kept
