"""The HTML report: one file, with no script and nothing to fetch."""

import contextlib
from functools import partial
from typing import NamedTuple

from cpg.errors import CPGError
from cpg.example import Example
from cpg.model.model import Model

from ..scoring.differences import differences
from ..scoring.predictions import in_one_case
from ..scoring.result import Report
from . import figures, paired, wording
from .cells import numeric_columns
from .charts import COLOURS
from .render import render
from .tables import Comparison, causes, spread

_MOST_EXAMPLES = _MOST_MODULES = 40
_MOST_LINES = 200
_MOST_FAILURES = 12  # With their rows aligned, over the whole page.


class Grid(NamedTuple):
    modules: list[str]
    rows: list[tuple[Example, list[str]]]  # A mark for each module: teaches, uses or "".


def page(shown: Comparison) -> str:
    report = shown.first
    failing = [
        (shown.label(each, name), split)
        for each in shown.reports
        for name, split in each.splits.items()
        if split.failures
    ]

    def aligned(target: str, prediction: str) -> list[tuple[str, str]]:
        if report.ignores_case:
            prediction, target = in_one_case(prediction, target)
        return differences(report.task.semantics, target, prediction)

    return render(
        "page.html",
        shown=shown,
        report=report,
        title=wording.title(shown),
        facts=wording.facts(report),
        notes=wording.notes(report),
        protected=[name for name, split in report.splits.items() if split.protected],
        breakdowns=[each for name in report.splits for each in shown.breakdowns(name)],
        by_size=figures.by_size(shown).values(),
        by_coverage=figures.by_coverage(shown).values(),
        training=figures.over_training(report.curve).values(),
        failing=failing,
        most_failures=max(1, _MOST_FAILURES // max(1, len(failing))),
        most_lines=_MOST_LINES,
        grid=report.model and _grid(report.model, report),
        paired=paired,
        colours=COLOURS,
        points=partial(figures.points, shown, 0),
        differences=aligned,
        numeric_columns=numeric_columns,
        causes=causes,
        spread=spread,
    )


def _grid(model: Model, report: Report) -> Grid:
    """Of many examples, those that the learner needed."""
    examples = report.examples if len(report.examples) <= _MOST_EXAMPLES else model.examples
    used = {}
    for example in examples[:_MOST_EXAMPLES]:
        with contextlib.suppress(CPGError):  # A row that was left out as wrong may not parse.
            words, derivation, _ = model.parser.parse(example.input)
            used[example] = model.modules_of(derivation, words)
    modules = list(dict.fromkeys(m for some in used.values() for m in some))[:_MOST_MODULES]

    def mark(example: Example, module: str) -> str:
        teacher = model.taught_by.get(module)
        if teacher and teacher.input == example.input:
            return "teaches"
        return "uses" if module in used[example] else ""

    return Grid(modules, [(row, [mark(row, module) for module in modules]) for row in used])
