"""The `cpg eval` and `cpg score` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from .common import (
    AsJson,
    Jobs,
    Scheduler,
    TaskName,
    note,
    open_task,
    option,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from ..report.tables import Comparison
    from ..task import Task
    from ..training import Trained
    from ..workspace import Workspace

_ROWS_SHOWN = 40


def evaluate(
    task: TaskName = None,
    model: Annotated[
        Path | None, option("FILE", "The model. By default the task's own, trained if need be.")
    ] = None,
    split: Annotated[
        list[str] | None, option("NAME", "By default every split but train. May be repeated.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Show a model's accuracy by split, group and category, and blame its errors on rules.

    Writes report.json, report.md and report.html in derived/TASK.

    Example: cpg eval cogs --split gen
    """
    from ..training import current_model

    opened, space = open_task(task, jobs, scheduler)
    show_evaluation(opened, space, current_model(opened, space, model), as_json, split)


def show_evaluation(
    task: "Task",
    space: "Workspace",
    trained: "Trained",
    as_json: bool,
    splits: list[str] | None = None,
) -> None:
    from ..report.evaluate import evaluate
    from ..report.save import save_report
    from ..report.tables import Comparison

    shown = Comparison([evaluate(task, space, trained, splits)])
    with space.lock(task) as folder:  # So that the three files are of one report.
        page = save_report(shown, folder)
    _show(shown, as_json)
    note(f"\nWrote {page}")


def _show(shown: "Comparison", as_json: bool) -> None:
    from ..report import wording
    from ..report.formats import cell_text
    from ..report.tables import causes

    if as_json:
        print_json(shown.to_dict())
        return
    summary, *details = shown.tables()
    for table in *details, summary:  # The headline is last, where a terminal leaves it in view.
        rows = [list(map(cell_text, row)) for row in table.rows[:_ROWS_SHOWN]]
        print_table(table.header, rows, table.title)
        if more := len(table.rows) - len(rows):
            print(f"... and {more:,} more, which --json lists")
        print()
    for report in shown.reports:
        for name, split in report.splits.items():
            if split.failures:
                print(f"Wrong in {name if shown.is_single else report.system}: {causes(split)}")
    for key, text in wording.facts(shown.first).items():
        print(f"{key}: {text}")
    for text in wording.notes(shown.first):
        print(text)
