"""The `cpg eval` and `cpg score` commands."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cpg.errors import CPGError
from cpg.files import write_text

from .common import (
    AsJson,
    InputColumn,
    Jobs,
    OutputColumn,
    Scheduler,
    TaskName,
    claim_output,
    note,
    open_task,
    option,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from ..execution.workers import Workers
    from ..report.tables import Comparison
    from ..tasks.task import Task
    from ..training.recipe import Trained
    from ..workspace.workspace import Workspace

Html = Annotated[Path | None, option("FILE", "Write the report here as a web page.")]
Export = Annotated[
    Path | None, option("FOLDER", "Write tables as Markdown, CSV and LaTeX, and charts as SVG.")
]
_ROWS_SHOWN = 40


def evaluate(
    task: TaskName = None,
    model: Annotated[
        Path | None, option("FILE", "The model. By default the task's own, trained if need be.")
    ] = None,
    split: Annotated[
        list[str] | None, option("NAME", "By default every split but train. May be repeated.")
    ] = None,
    examples: Annotated[
        str | None, option("FILE", "Score --model on these rows, in place of a task.")
    ] = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    html: Html = None,
    export: Export = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Show a model's accuracy by split, group and category.

    It blames errors on rules and, for a task, writes report.json, report.md and report.html in
    derived/TASK.

    Example: cpg eval cogs --split gen
    """
    from ..execution.workers import Workers
    from ..training.current import current_model

    claim_output(html, [model, examples])
    if examples:
        if task or split or not model:
            raise CPGError("--examples goes with --model, and with no task or --split.")
        columns = {"input_column": input_column, "output_column": output_column}
        shown = _on_rows(model, examples, columns, Workers(jobs, scheduler))
        _deliver(shown, as_json, html, export, [])
        return
    opened, space = open_task(task, jobs, scheduler)
    claim_output(html, space.inputs(opened))
    trained = current_model(opened, space, model, tell=note)
    show_evaluation(opened, space, trained, as_json, split, html, export)


def score(
    task: Annotated[str, typer.Argument(metavar="TASK", help="A built-in task or a task folder.")],
    predictions: Annotated[
        list[str],
        typer.Argument(
            metavar="PREDICTIONS",
            help="One prediction a line, or a table with an input and a prediction column.",
        ),
    ],
    split: Annotated[
        str | None, option("NAME", "The split that was predicted, if the task has several.")
    ] = None,
    seeds: Annotated[
        bool,
        typer.Option("--seeds", help="The files are runs of one system: give mean and spread."),
    ] = False,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    html: Html = None,
    export: Export = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Give any system's predictions the report of eval.

    Several files are compared side by side.

    Example: cpg score cogs transformer.txt lstm.txt --split gen --html report.html
    """
    from ..report.tables import Comparison
    from ..scoring.evaluate import score

    opened, space = open_task(task, jobs, scheduler)
    claim_output(html, [*predictions, *space.inputs(opened)])
    columns = {"input_column": input_column, "output_column": output_column}
    reports = [score(opened, space, file, split, **columns) for file in predictions]
    _deliver(Comparison(reports, seeds), as_json, html, export, [])


def show_evaluation(
    task: "Task",
    space: "Workspace",
    trained: "Trained",
    as_json: bool,
    splits: list[str] | None = None,
    html: Path | None = None,
    export: Path | None = None,
) -> None:
    from ..report.save import save_report
    from ..report.tables import Comparison
    from ..scoring.evaluate import evaluate

    shown = Comparison([evaluate(task, space, trained, splits)])
    with space.lock(task) as folder:  # So that the three files are of one report.
        page = save_report(shown, folder)
    _deliver(shown, as_json, html, export, [page])


def _on_rows(
    file: Path, examples: str, columns: dict[str, str | None], workers: "Workers"
) -> "Comparison":
    from cpg.model.store import load

    from ..report.tables import Comparison
    from ..scoring.evaluate import evaluate
    from ..tasks.sources import named_source
    from ..tasks.task import given_task
    from ..workspace.workspace import temporary_workspace

    model, splits = load(file), {"test": named_source(examples, **columns)}
    task = given_task(Path(examples).name, model.grammar, model.semantics, splits)
    with temporary_workspace(workers) as space:
        return Comparison([evaluate(task, space, model)])


def _deliver(
    shown: "Comparison", as_json: bool, html: Path | None, folder: Path | None, written: list[Path]
) -> None:
    """Files come first, so that a closed pipe does not cost them."""
    from ..report.page import page
    from ..report.save import export

    if html:
        write_text(html, page(shown))
    if folder:
        export(shown, folder)
    if as_json:
        print_json(shown.to_dict())
    else:
        _show(shown)
    if paths := [str(path) for path in (*written, html, folder) if path]:
        sys.stdout.flush()
        note(f"Wrote {' and '.join(paths)}")


def _show(shown: "Comparison") -> None:
    from ..report import wording
    from ..report.tables import causes

    summary, *details = shown.tables()
    for table in *details, summary:  # The headline is last, where a terminal leaves it in view.
        rows = table.rows[:_ROWS_SHOWN]
        print_table(table.header, rows, table.title)
        if more := len(table.rows) - len(rows):
            print(f"... and {more:,} more, which --json lists")
        print()
    for report in shown.reports:
        for name, split in report.splits.items():
            if split.failures:
                print(f"Errors in {name if shown.is_single else report.system}: {causes(split)}")
    for key, text in wording.facts(shown.first).items():
        print(f"{key}: {text}")
    for text in wording.notes(shown.first):
        print(text)
