"""A sweep as a table, and as a chart of accuracy against the number of examples."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..scoring.sweep import Outcome
from .charts import Point, Series, line_chart
from .tables import SPREAD_HEADER, Table, spread, spread_cells

Summary = list[dict[str, Any]]


def summarise(outcomes: list[Outcome]) -> Summary:
    """One row over the seeds, for each strategy, learner and number of examples."""
    groups: dict[tuple[str, str], dict[int, dict[int, Outcome]]] = defaultdict(dict)
    for each in outcomes:
        # Two sizes that come to the same number of examples are one run.
        by_size = groups[each.run.strategy, each.run.learner]
        by_size.setdefault(each.examples, {}).setdefault(each.run.seed, each)
    return [
        {"strategy": strategy, "learner": learner, "examples": examples, "runs": len(runs)}
        | {"perfect": sum(run.right == run.rows for run in runs.values())}
        | {"failed": len([run for run in runs.values() if run.error])}
        | spread([run.accuracy for run in runs.values()])
        for (strategy, learner), by_size in groups.items()
        for examples, runs in sorted(by_size.items())
    ]


def sweep_table(title: str, summary: Summary) -> Table:
    keys = "strategy", "learner", "examples", "runs", "perfect"
    rows = [[*(row[key] for key in keys), *spread_cells(row)] for row in summary]
    header = ["Strategy", "Learner", "Examples", "Runs", "All right", *SPREAD_HEADER]
    return Table("sweep", title, header, rows)


def sweep_chart(title: str, summary: Summary, notes: Sequence[str]) -> str:
    lines = defaultdict(list)
    has_two_learners = len({row["learner"] for row in summary}) > 1
    for row in summary:
        label = f"{row['strategy']}, {row['learner']}" if has_two_learners else row["strategy"]
        lines[label].append(Point(row["examples"], row["mean"], row["min"], row["max"]))
    series = [
        Series(label if len(points) > 1 else f"{label} ({points[0].x:,} examples)", points)
        for label, points in lines.items()
    ]
    if (seeds := max(row["runs"] for row in summary)) > 1:
        notes = [f"A line is the mean of {seeds} seeds, and its band is their range.", *notes]
    return line_chart(title, "Training examples", series, log=True, width=600, notes=notes)
