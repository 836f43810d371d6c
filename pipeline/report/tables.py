"""The tables of one report, or of several on the same split: side by side, or as seeds."""

import statistics
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..scoring.paired import Paired
from ..scoring.result import Report, Score, SplitReport, per_cent, share, summed
from ..tasks.task import Task

SPREAD_HEADER = ["Mean %", "SD", "Min", "Max"]
_HEADER = ["Rows", "Right", "Accuracy %", "95% interval", "Loose %"]
_MOST_BINS = 12


class Table(NamedTuple):
    name: str  # It names the table's files.
    title: str
    header: list[str]
    rows: list[list[str | int]]

    @property
    def grid(self) -> list[list[str | int]]:
        return [[*self.header], *self.rows]


class Line(NamedTuple):
    label: str
    scores: list[Score]  # One for each report.
    description: str = ""
    is_total: bool = False


class Breakdown(NamedTuple):
    name: str
    title: str
    by: str  # What tells the lines apart, such as Category.
    lines: list[Line]


def spread(values: list[float]) -> dict[str, float]:
    """The mean, the sample standard deviation (0 for one value) and the range."""
    sd = statistics.stdev(values) if len(values) > 1 else 0.0
    return {"mean": statistics.fmean(values), "sd": sd, "min": min(values), "max": max(values)}


def spread_cells(of: dict[str, float]) -> list[str]:
    return [per_cent(of["mean"]), f"{of['sd']:.1f}", per_cent(of["min"]), per_cent(of["max"])]


def binned(scores: dict[int, Score], most: int) -> dict[tuple[int, int], Score]:
    """Sum the scores in at most `most` ranges of equal width, keyed by their first and last key."""
    width = 1 if len(scores) <= most else (max(scores) - min(scores)) // most + 1
    bins, first = defaultdict(list), min(scores, default=0)
    for key in scores:
        bins[(key - first) // width].append(key)
    return {(keys[0], keys[-1]): summed([scores[key] for key in keys]) for keys in bins.values()}


def by_group(task: Task, categories: Collection[str]) -> list[tuple[str, bool]]:
    """Each group followed by its categories, and then the others. True marks a group."""
    found = []
    for group, names in task.groups(categories).items():
        found += [(group, True), *((name, False) for name in names)]
    return found + [(name, False) for name in categories if (name, False) not in found]


@dataclass(frozen=True)
class Comparison:
    """The reports that are shown together. With `seeds`, they are runs of one system."""

    reports: list[Report]
    seeds: bool = False
    paired: Paired | None = None  # The tests of the difference, if there are two systems.

    @property
    def first(self) -> Report:
        return self.reports[0]

    @property
    def is_single(self) -> bool:
        return len(self.reports) == 1 and not self.seeds

    def splits(self, name: str) -> list[SplitReport]:
        return [report.splits[name] for report in self.reports]

    def label(self, report: Report, split: str) -> str:
        """What tells one system's result on one split from the others that are shown."""
        if self.is_single:
            return split
        return report.system if len(report.splits) == 1 else f"{report.system}, {split}"

    def tables(self) -> list[Table]:
        tables = [self.summary()]
        for name in self.first.splits:
            tables += [self.table(breakdown) for breakdown in self.breakdowns(name)]
        if not self.is_single:
            return tables
        if coverage := self.coverage():
            tables.append(coverage)
        return tables + [_blame(split) for split in self.first.splits.values() if split.failures]

    def coverage(self) -> Table | None:
        """Both ways to use a model that gives probabilities."""
        rows: list[list[str | int]] = []
        for name, split in self.first.splits.items():
            if found := split.coverage:
                shares = (
                    share(found.best_guess_right, found.rows),
                    share(found.answered, found.rows),
                    share(found.right, found.answered),
                )
                rows.append([name, found.rows, *map(per_cent, shares)])
        header = ["Split", "Rows", "Best guess right %", "Answered %", "Answers right %"]
        return Table("coverage", "With and without refusals", header, rows) if rows else None

    def summary(self) -> Table:
        if self.is_single:
            lines = [Line(name, [split.total]) for name, split in self.first.splits.items()]
            return self.table(Breakdown("accuracy", "Accuracy by split", "Split", lines))
        names = list(self.first.splits)
        totals = [split.total for split in self.splits(names[0])]
        rows: list[list[str | int]] = [
            [self.label(report, name), *_cells(report.splits[name].total)]
            for name in names
            for report in self.reports
        ]
        if self.seeds:
            strict = spread_cells(spread([total.accuracy for total in totals]))
            loose = spread_cells(spread([total.loose_accuracy for total in totals]))
            rows += [[k, "", "", a, "", b] for k, a, b in zip(("Mean", "SD"), strict, loose)]
        return Table("accuracy", f"Accuracy on {' and '.join(names)}", ["System", *_HEADER], rows)

    def breakdowns(self, name: str) -> list[Breakdown]:
        """A split by category. If the task describes none, also by construction and length."""
        splits, named = self.splits(name), self.first.task.settings.categories

        def line(facet: str, key: str) -> Line:
            is_described = facet == "categories" and key in named
            description = named[key].description if is_described else ""
            return Line(key, [s.by[facet][key] for s in splits], description, facet == "groups")

        found = []
        categories = splits[0].by["categories"]
        if len(categories) > 1 or splits[0].by["groups"]:
            keys = by_group(self.first.task, categories)
            lines = [line("groups" if is_group else "categories", key) for key, is_group in keys]
            found.append(("category", lines))
        if not named:
            lines = [line("constructions", key) for key in splits[0].by["constructions"]]
            found.append(("construction", lines))
            bins = [binned(split.by["output_lengths"], _MOST_BINS) for split in splits]
            lines = [Line(_span(*ends), [each[ends] for each in bins]) for ends in bins[0]]
            found.append(("output length", lines))
        return [
            Breakdown(f"{name}-{by.replace(' ', '-')}", f"{name}, by {by}", by.capitalize(), lines)
            for by, lines in found
            if lines
        ]

    def table(self, breakdown: Breakdown) -> Table:
        rows: list[list[str | int]] = [
            [f"{line.label} (all)" if line.is_total else line.label, *self.cells(line.scores)]
            for line in breakdown.lines
        ]
        return Table(breakdown.name, breakdown.title, [breakdown.by, *self.header], rows)

    @property
    def header(self) -> list[str]:
        if self.is_single:
            return _HEADER
        return ["Rows", *(SPREAD_HEADER if self.seeds else (r.system for r in self.reports))]

    def cells(self, scores: list[Score]) -> list[str | int]:
        if self.is_single:
            return _cells(scores[0])
        values = [score.accuracy for score in scores]
        cells = spread_cells(spread(values)) if self.seeds else map(per_cent, values)
        return [scores[0].rows, *cells]

    def to_dict(self) -> dict[str, Any]:
        if self.paired:
            return self.paired.to_dict()
        if self.is_single:
            return self.first.to_dict()
        record: dict[str, Any] = {"reports": [report.to_dict() for report in self.reports]}
        if self.seeds:
            record["seeds"] = {name: _spreads(self.splits(name)) for name in self.first.splits}
        return record


def causes(split: SplitReport) -> str:
    return ", ".join(f"{cause} ({count:,})" for cause, count in split.causes.items() if count)


def _span(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}–{high}"


def _cells(score: Score) -> list[str | int]:
    strict, loose = per_cent(score.accuracy), per_cent(score.loose_accuracy)
    return [score.rows, score.right, strict, "–".join(map(per_cent, score.interval)), loose]


def _blame(split: SplitReport) -> Table:
    rows: list[list[str | int]] = []
    for cause, module, count, _ in split.failures:
        accuracies = ["-", "-"]
        if module:
            scores = split.with_and_without(module)
            accuracies = [per_cent(score.accuracy) if score.rows else "-" for score in scores]
        rows.append([cause, module or "(none)", count, *accuracies])
    header = ["Cause", "Blamed module", "Wrong rows", "Right with it %", "Right without %"]
    return Table(f"{split.name}-errors", f"{split.name}, errors", header, rows)


def _spreads(splits: list[SplitReport]) -> dict[str, Any]:
    def over(scores: list[Score]) -> dict[str, Any]:
        return {
            "rows": scores[0].rows,
            "accuracy": spread([score.accuracy for score in scores]),
            "loose_accuracy": spread([score.loose_accuracy for score in scores]),
        }

    return over([split.total for split in splits]) | {
        facet: {str(key): over([split.by[facet][key] for split in splits]) for key in keys}
        for facet, keys in splits[0].by.items()
    }
