"""The `cpg eval`, `cpg score` and `cpg compare` commands."""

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
    plural,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from ..report.tables import Comparison, Table
    from ..scoring.paired import Paired
    from ..scoring.result import Report
    from ..tasks.task import Task
    from ..training.recipe import Trained
    from ..workspace.workspace import Workspace

Html = Annotated[Path | None, option("FILE", "Write the report here as a web page.")]
Export = Annotated[
    Path | None, option("FOLDER", "Write tables as Markdown, CSV and LaTeX, and charts as SVG.")
]
Gold = Annotated[
    str,
    typer.Argument(metavar="TASK", help="A task, or a gold file of rows or of one output a line."),
]
GoldInputs = Annotated[str | None, option("NAME", "The gold file's column of inputs.")]
GoldOutputs = Annotated[str | None, option("NAME", "The gold file's column of outputs.")]
IgnoreCase = Annotated[bool, typer.Option("--ignore-case", help="Overlook letter case in outputs.")]
_ROWS_SHOWN = 40
_DISAGREEMENTS_SHOWN = 5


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
    from cpg.loading import load

    from ..execution.workers import Workers
    from ..report.tables import Comparison
    from ..scoring.evaluate import evaluate_rows
    from ..tasks.sources import named_source
    from ..training.current import current_model

    claim_output(html, [model, examples])
    if examples:
        if task or split or not model:
            raise CPGError("--examples goes with --model, and with no task or --split.")
        columns = {"input_column": input_column, "output_column": output_column}
        loaded, sources = load(model), {"test": named_source(examples, **columns)}
        report = evaluate_rows(loaded, Path(examples).name, sources, Workers(jobs, scheduler))
        _deliver(Comparison([report]), as_json, html, export, [])
        return
    opened, space = open_task(task, jobs, scheduler)
    claim_output(html, space.inputs(opened))
    trained = current_model(opened, space, model, tell=note)
    show_evaluation(opened, space, trained, as_json, split, html, export)


def score(
    task: Gold,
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
    ignore_case: IgnoreCase = False,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    gold_input_column: GoldInputs = None,
    gold_output_column: GoldOutputs = None,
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
    from ..execution.workers import Workers
    from ..report.tables import Comparison
    from ..scoring.gold import open_gold
    from ..scoring.score import score
    from ..workspace.workspace import Workspace

    here = Workspace(workers=Workers(jobs, scheduler))
    with open_gold(task, here, split, gold_input_column, gold_output_column) as (opened, space):
        claim_output(html, [task, *predictions, *space.inputs(opened)])
        columns = {"input_column": input_column, "output_column": output_column}
        reports = [
            score(opened, space, file, split, ignore_case, **columns) for file in predictions
        ]
    _deliver(Comparison(reports, seeds), as_json, html, export, [])


def compare(
    task: Gold,
    a: Annotated[str, typer.Argument(metavar="A", help="One system's predictions.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The other's.")],
    split: Annotated[
        list[str] | None,
        option("NAME", "The split that was predicted. To repeat it, put {split} in A and B."),
    ] = None,
    ignore_case: IgnoreCase = False,
    seed: Annotated[int, option("N", "For the bootstrap.", min=0)] = 0,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    gold_input_column: GoldInputs = None,
    gold_output_column: GoldOutputs = None,
    html: Html = None,
    export: Export = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Test whether two systems differ, and list the rows that only one gets right.

    Example: cpg compare cogs transformer.txt lstm.txt --split gen --html both.html
    """
    from ..execution.workers import Workers
    from ..report.tables import Comparison
    from ..scoring.gold import open_gold
    from ..scoring.paired import compare, files_by_split
    from ..workspace.workspace import Workspace

    here, name = Workspace(workers=Workers(jobs)), split[0] if split else None
    with open_gold(task, here, name, gold_input_column, gold_output_column) as (opened, space):
        files = [
            file for pair in files_by_split(opened, space, a, b, split).values() for file in pair
        ]
        claim_output(html, [task, *files, *space.inputs(opened)])
        columns = {"input_column": input_column, "output_column": output_column}
        paired = compare(opened, space, a, b, split, ignore_case, seed, **columns)
    _deliver(Comparison([paired.a, paired.b], paired=paired), as_json, html, export, [])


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
    elif shown.paired:
        _show_paired(shown.paired)
    else:
        _show(shown)
    if paths := [str(path) for path in (*written, html, folder) if path]:
        sys.stdout.flush()
        note(f"Wrote {' and '.join(paths)}")


def _show(shown: "Comparison") -> None:
    from ..report.tables import causes

    summary, *details = shown.tables()
    for table in *details, summary:  # The headline is last, where a terminal leaves it in view.
        _show_table(table)
    for report in shown.reports:
        for name, split in report.splits.items():
            if split.failures:
                print(f"Errors in {shown.label(report, name)}: {causes(split)}")
    _show_facts(shown.first)


def _show_paired(paired: "Paired") -> None:
    from ..report.cells import cell_text
    from ..report.paired import tables, verdict

    for name, split in paired.splits.items():
        for right, wrong, count, rows in split.sides():
            if count:
                print(f"{name}, {plural(count, 'row')} that only {right} gets right")
            for row in rows[:_DISAGREEMENTS_SHOWN]:
                print(f"  line {row.line}", "" if split.protected else cell_text(row.input)[:300])
                if not split.protected:
                    given = "(no output)" if row.prediction is None else row.prediction
                    print(f"    target: {cell_text(row.target)[:300]}")
                    print(f"    {wrong:>6}: {cell_text(given)[:300]}")
            if count > _DISAGREEMENTS_SHOWN:
                print(f"  ... and {count - _DISAGREEMENTS_SHOWN:,} more, which --json lists")
            if count:
                print()
    summary, *details = tables(paired)
    for table in *details, summary:
        _show_table(table)
    print(f"A: {paired.a.system}\nB: {paired.b.system}")
    for name, split in paired.splits.items():
        print(verdict(name, split.total))
    _show_facts(paired.a)


def _show_table(table: "Table") -> None:
    rows = table.rows[:_ROWS_SHOWN]
    print_table(table.header, rows, table.title)
    if more := len(table.rows) - len(rows):
        print(f"... and {more:,} more, which --json lists")
    print()


def _show_facts(report: "Report") -> None:
    from ..report import wording

    for key, text in wording.facts(report).items():
        print(f"{key}: {text}")
    for text in wording.notes(report):
        print(text)
