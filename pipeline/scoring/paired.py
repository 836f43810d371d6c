"""Test the difference between two systems that were scored on the same rows."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import polars as pl

from cpg.errors import DataError
from cpg.files import StrPath

from ..tasks.task import Task
from ..workspace.workspace import Workspace
from .result import Report
from .score import Scored, scored
from .split_report import held_out, signature_of
from .tally import with_verdicts

RESAMPLES = 9_999
SIGNIFICANCE = 0.05
MOST_LISTED = 100_000  # Of the rows that only one system gets right.
PLACEHOLDER = "{split}"

Predictions = TypeVar("Predictions", bound=StrPath | Iterable[Any])


class Difference(NamedTuple):
    """Accuracies and differences are in per cent, and a difference is A's less B's."""

    rows: int
    accuracy_a: float
    accuracy_b: float
    only_a: int  # Rows that A gets right and B gets wrong.
    only_b: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    adjusted_p_value: float


class Disagreement(NamedTuple):
    line: int
    category: str
    input: str
    target: str
    prediction: str | None  # Of the system that is wrong.


@dataclass(frozen=True)
class PairedSplit:
    total: Difference
    groups: dict[str, Difference]
    categories: dict[str, Difference]
    only_a: list[Disagreement]
    only_b: list[Disagreement]
    protected: bool  # Its authors want its rows kept off the web.

    def sides(self) -> Iterator[tuple[str, str, int, list[Disagreement]]]:
        """Yield the system that is right, the one that is wrong, how often, and the rows."""
        if self.total.only_a:
            yield "A", "B", self.total.only_a, self.only_a
        if self.total.only_b:
            yield "B", "A", self.total.only_b, self.only_b

    def to_dict(self) -> dict[str, Any]:
        def listed(rows: list[Disagreement]) -> list[dict[str, Any]]:
            shown = 2 if self.protected else None
            return [dict(zip(Disagreement._fields[:shown], row)) for row in rows]

        return {
            **self.total._asdict(),
            "groups": {name: each._asdict() for name, each in self.groups.items()},
            "categories": {name: each._asdict() for name, each in self.categories.items()},
            "only_a_rows": listed(self.only_a),
            "only_b_rows": listed(self.only_b),
        }


@dataclass(frozen=True, repr=False)
class Paired:
    a: Report
    b: Report
    splits: dict[str, PairedSplit]

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.a.task.name,
            "a": self.a.system,
            "b": self.b.system,
            "signature": self.a.signature,
            "swapped": self.a.swapped,
            "splits": {name: split.to_dict() for name, split in self.splits.items()},
        }

    def to_frame(self) -> pl.DataFrame:
        """A row for each split, whose category is null, and one for each of its categories."""
        rows = [
            {"split": name, "category": category} | each._asdict()
            for name, split in self.splits.items()
            for category, each in [(None, split.total), *split.categories.items()]
        ]
        return pl.DataFrame(rows, schema_overrides={"category": pl.String})

    def __repr__(self) -> str:
        totals = (f"{name} {each.total.difference:+.1f}" for name, each in self.splits.items())
        return f"<{self.a.system} less {self.b.system} on {self.a.task.name}: {', '.join(totals)}>"


def compare(
    task: Task,
    space: Workspace,
    a: StrPath | Iterable[Any],
    b: StrPath | Iterable[Any],
    splits: Sequence[str] | None = None,
    ignore_case: bool = False,
    seed: int = 0,
    **columns: str | None,
) -> Paired:
    firsts, seconds, tested = [], [], {}
    for name, (of_a, of_b) in files_by_split(task, space, a, b, splits).items():
        with (
            scored(task, space, of_a, name, ignore_case, **columns) as first,
            scored(task, space, of_b, name, ignore_case, **columns) as second,
        ):
            tested[first.split.name] = _paired_split(task, first, second, seed)
        firsts.append(first)
        seconds.append(second)

    def whole(parts: list[Scored], predictions: object, default_name: str) -> Report:
        reports = [part.report for part in parts]
        signature = reports[0].signature | signature_of(task, [part.split for part in parts])
        return replace(
            reports[0],
            system=str(predictions) if isinstance(predictions, str | os.PathLike) else default_name,
            splits={name: split for each in reports for name, split in each.splits.items()},
            swapped={name: file for each in reports for name, file in each.swapped.items()},
            signature=signature | {"resamples": RESAMPLES, "seed": seed},
        )

    return Paired(whole(firsts, a, "A"), whole(seconds, b, "B"), tested)


def files_by_split(
    task: Task, space: Workspace, a: Predictions, b: Predictions, splits: Sequence[str] | None
) -> dict[str | None, tuple[Predictions | str, Predictions | str]]:
    """Each split's predictions. None stands for the task's only test split."""
    if all(isinstance(each, str | os.PathLike) and PLACEHOLDER in str(each) for each in (a, b)):
        return {
            name: (str(a).replace(PLACEHOLDER, name), str(b).replace(PLACEHOLDER, name))
            for name in splits or held_out(task, space)
        }
    if splits and len(set(splits)) > 1:
        raise DataError(f"To compare on several splits, put {PLACEHOLDER} in both files' names.")
    return {splits[0] if splits else None: (a, b)}


def difference(rows: int, both: int, only_a: int, only_b: int, seed: int) -> Difference:
    """McNemar's exact test, and the percentile interval of a paired bootstrap.

    A row adds 1, -1 or 0 to the difference. So drawing the rows again is one draw from a
    multinomial, which takes the same time for any number of rows.
    """
    import numpy as np
    from scipy import stats

    p_value = float(stats.binomtest(only_a, only_a + only_b).pvalue) if only_a or only_b else 1.0
    shares = np.array([only_a, only_b, rows - only_a - only_b]) / rows
    drawn = stats.multinomial.rvs(rows, shares, RESAMPLES, np.random.default_rng(seed))
    differences = 100 * (drawn[:, 0] - drawn[:, 1]) / rows
    low, high = np.quantile(differences, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2]).tolist()
    accuracies = 100 * (both + only_a) / rows, 100 * (both + only_b) / rows
    gap = 100 * (only_a - only_b) / rows
    return Difference(rows, *accuracies, only_a, only_b, gap, (low, high), p_value, p_value)


def _paired_split(task: Task, first: Scored, second: Scored, seed: int) -> PairedSplit:
    a, b = pl.col("a"), pl.col("b")
    verdicts = pl.DataFrame({"a": first.is_right, "b": second.is_right})
    kinds = {"rows": a.is_not_null(), "both": a & b, "only_a": a & ~b, "only_b": b & ~a}
    parts = []
    only_a: list[Disagreement] = []
    only_b: list[Disagreement] = []
    for frame in with_verdicts(first.split, verdicts, "line", "category", "input", "output"):
        parts.append(frame.select("category", **kinds).group_by("category").sum())
        for listed, kind, wrong in (only_a, "only_a", second), (only_b, "only_b", first):
            found = frame.filter(kinds[kind]).head(MOST_LISTED - len(listed)).drop("a", "b")
            for row, line, category, text, target in found.iter_rows():
                listed.append(
                    Disagreement(line, category, text, target, wrong.answer(row, text)[0])
                )
    counts = {name: rest for name, *rest in pl.concat(parts).group_by("category").sum().rows()}

    def over(categories: Iterable[str]) -> Difference:
        rows, both, a_alone, b_alone = map(sum, zip(*(counts[name] for name in categories)))
        return difference(rows, both, a_alone, b_alone, seed)

    report = first.report.splits[first.split.name]
    categories = {name: over([name]) for name in report.by["categories"]}
    groups = {group: over(names) for group, names in task.groups(categories).items()}
    return PairedSplit(
        over(counts), _adjusted(groups), _adjusted(categories), only_a, only_b, report.protected
    )


def _adjusted(family: dict[str, Difference]) -> dict[str, Difference]:
    """Correct for the number of tests, by the method of Benjamini and Hochberg."""
    from scipy.stats import false_discovery_control

    if len(family) < 2:
        return family
    values = false_discovery_control([each.p_value for each in family.values()]).tolist()
    return {name: family[name]._replace(adjusted_p_value=p) for name, p in zip(family, values)}
