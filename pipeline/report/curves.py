"""A sweep as a table, and as a chart of accuracy against the number of examples."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..scoring.sweep import Outcome
from .charts import Point, Series, line_chart
from .tables import SPREAD_HEADER, Table, spread, spread_cells


def summary(outcomes: list[Outcome]) -> list[dict[str, Any]]:
    return [
        {"strategy": strategy, "learner": learner, "examples": examples, "runs": len(runs)}
        | {"perfect": _perfect(runs), "failed": sum(bool(run.error) for run in runs)}
        | spread([run.accuracy for run in runs])
        for (strategy, learner, examples), runs in _over_seeds(outcomes).items()
    ]


def sweep_table(title: str, outcomes: list[Outcome]) -> Table:
    rows: list[list[str | int]] = [
        [*key, len(runs), _perfect(runs), *spread_cells([run.accuracy for run in runs])]
        for key, runs in _over_seeds(outcomes).items()
    ]
    header = ["Strategy", "Learner", "Examples", "Runs", "All right", *SPREAD_HEADER]
    return Table("sweep", title, header, rows)


def sweep_chart(title: str, outcomes: list[Outcome], notes: Sequence[str]) -> str:
    lines = defaultdict(list)
    several = len({outcome.run.learner for outcome in outcomes}) > 1
    for row in summary(outcomes):
        label = row["strategy"] + f", {row['learner']}" * several
        lines[label].append(Point(*(row[key] for key in ("examples", "mean", "min", "max"))))
    series = [
        Series(label if points[1:] else f"{label} ({points[0].x:,} examples)", points)
        for label, points in lines.items()
    ]
    if (seeds := len({outcome.run.seed for outcome in outcomes})) > 1:
        notes = [f"A line is the mean of {seeds} seeds, and its band is their range.", *notes]
    return line_chart(title, "Training examples", series, log=True, width=600, notes=notes)


def _over_seeds(outcomes: list[Outcome]) -> dict[tuple[str, str, int], list[Outcome]]:
    """Two sizes that come to the same number of examples are one run."""
    groups: dict[tuple[str, str, int], dict[int, Outcome]] = defaultdict(dict)
    for each in outcomes:
        groups[each.run.strategy, each.run.learner, each.examples].setdefault(each.run.seed, each)
    order = list(dict.fromkeys(key[:2] for key in groups))
    keys = sorted(groups, key=lambda key: (order.index(key[:2]), key[2]))
    return {key: list(groups[key].values()) for key in keys}


def _perfect(runs: list[Outcome]) -> int:
    return sum(run.right == run.rows for run in runs)
