"""The charts of a report: by phenomenon, by length and depth, and over training."""

import itertools
import math
import statistics
from collections.abc import Sequence

from cpg.learn.curriculum import Progress

from ..execution.workers import chunks
from ..scoring.result import Score
from .cells import plural
from .charts import Mark, Point, Series, bar_chart, line_chart
from .tables import Breakdown, Comparison, binned

_AXES = {
    "lengths": ("input length", "Words in the input"),
    "depths": ("recursion depth", "Times a type stands inside itself"),
}
_MOST_POINTS = 32
_MOST_STEPS = 400
_MOST_BARS = 200


def by_phenomenon(shown: Comparison, breakdown: Breakdown, notes: Sequence[str]) -> str:
    lines = breakdown.lines[:_MOST_BARS]
    series = _series(shown, "", dict(enumerate(line.scores for line in lines)))
    labels = [(line.label, line.is_total) for line in lines]
    return bar_chart(f"{shown.first.task.name} {breakdown.title}", labels, series, notes)


def by_size(shown: Comparison, notes: Sequence[str] = ()) -> dict[str, str]:
    """Accuracy against length and depth, wherever these vary."""
    charts = {}
    # The largest split is drawn first, so that it does not hide the others.
    names = sorted(shown.first.splits, key=lambda name: -shown.first.splits[name].total.rows)
    for facet, (what, x_label) in _AXES.items():
        series = []
        for name in names:
            bins = [binned(split.by[facet], _MOST_POINTS) for split in shown.splits(name)]
            scores = {sum(ends) / 2: [each[ends] for each in bins] for ends in bins[0]}
            series += _series(shown, name, scores)
        if not shown.seeds:  # The intervals of a few long sentences would hide the lines.
            series = [Series(s.label, [_mean(p.x, [p.y]) for p in s.points]) for s in series]
        seen = shown.first.seen.get(facet)
        if len({point.x for each in series for point in each.points}.union(seen or ())) > 1:
            marks = [Mark(seen[0] - 0.4, seen[1] + 0.4, "seen in training")] if seen else []
            title = f"Accuracy by {what}"
            charts[what.replace(" ", "-")] = line_chart(
                title, x_label, series, marks=marks, notes=notes
            )
    return charts


def by_coverage(shown: Comparison, notes: Sequence[str] = ()) -> dict[str, str]:
    """Accuracy against the share answered, as the threshold falls. A mark shows the model's own."""
    series, marks = [], []
    for name, split in shown.first.splits.items():
        if found := split.coverage:
            shares = [(c.answered / found.rows, c.right / c.answered) for c in found.curve]
            series.append(Series(name, [_mean(100 * x, [100 * y]) for x, y in shares]))
            own = 100 * found.answered / found.rows
            marks.append(Mark(own, own, "by default"))
    if not series:
        return {}
    title = "Accuracy against the share answered"
    marks.sort()
    chart = line_chart(
        title,
        "Rows answered %",
        series,
        y_label="Answers right %",
        x_range=(0, 100),
        marks=marks,
        notes=notes,
    )
    return {"coverage-curve": chart}


def over_training(curve: Sequence[Progress], notes: Sequence[str] = ()) -> dict[str, str]:
    """The paper's Figure 6: a dashed line stands where each stage that needed training begins."""
    if not curve:
        return {}
    starts = [next(stage) for _, stage in itertools.groupby(curve, lambda p: p.stage)]
    marks = [Mark(p.step, p.step, plural(p.stage, "word")) for p in starts]
    size = math.ceil(len(curve) / _MOST_STEPS)
    runs = list(chunks(curve, size))
    accuracy = [_mean(run[0].step, [100 * p.accuracy for p in run]) for run in runs]
    loss = [_mean(run[0].step, [p.loss for p in run]) for run in runs]
    series = [Series("", accuracy)]
    if scores := [_mean(p.step, [100 * p.validation]) for p in curve if p.validation is not None]:
        series = [Series("the stage's examples", accuracy), Series("validation", scores)]
    return {
        "training-accuracy": line_chart(
            "Accuracy of each draw", "Step", series, marks=marks, notes=notes
        ),
        "training-loss": line_chart(
            "Loss of each draw",
            "Step",
            [Series("", loss)],
            y_label="Cross-entropy",
            y_most=max(1.0, *(point.high for point in loss)),
            marks=marks,
            notes=notes,
        ),
    }


def _mean(x: float, values: list[float]) -> Point:
    return Point(x, statistics.fmean(values), min(values), max(values))


def points(shown: Comparison, x: float, scores: list[Score]) -> list[Point]:
    """Each system's accuracy with its interval, or the mean of seeds with their range."""
    if shown.seeds:
        return [_mean(x, [score.accuracy for score in scores])]
    return [Point(x, score.accuracy, *score.interval) for score in scores]


def _series(shown: Comparison, label: str, scores: dict[float, list[Score]]) -> list[Series]:
    labels = [label]
    if not (shown.is_single or shown.seeds):
        labels = [shown.label(each, label) if label else each.system for each in shown.reports]
    columns = zip(*(points(shown, x, some) for x, some in scores.items()))
    return [Series(name, list(column)) for name, column in zip(labels, columns)]
