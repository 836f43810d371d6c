"""Write a report's files, and print its tables."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cpg.files import write_text

from ...report.cells import cell_text, plural
from .output import joined, note, print_json, print_table

if TYPE_CHECKING:
    from ...report.tables import Comparison, Table
    from ...scoring.paired import Paired
    from ...scoring.result import Report
    from ...tasks.task import Task
    from ...training.recipe import Trained
    from ...workspace.workspace import Workspace


_ROWS_SHOWN = 40
_DISAGREEMENTS_SHOWN = 5


def show_evaluation(
    task: "Task",
    space: "Workspace",
    trained: "Trained",
    as_json: bool,
    splits: list[str] | None = None,
    html: Path | None = None,
    export: Path | None = None,
) -> None:
    from ...report.save import save_report
    from ...report.tables import Comparison
    from ...scoring.evaluate import evaluate

    shown = Comparison([evaluate(task, space, trained, splits)])
    with space.lock(task) as folder:  # So that the three files are of one report.
        page = save_report(shown, folder)
    show_report(shown, as_json, html, export, page)


def show_report(
    shown: "Comparison",
    as_json: bool,
    html: Path | None,
    folder: Path | None,
    saved: Path | None = None,
) -> None:
    """Files come first, so that a closed pipe does not cost them."""
    from ...report.page import page
    from ...report.save import export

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
    if paths := [path for path in (saved, html, folder) if path]:
        sys.stdout.flush()
        note(f"Wrote {joined(paths)}")


def _show(shown: "Comparison") -> None:
    from ...report.tables import causes

    summary, *details = shown.tables()
    for table in *details, summary:  # The headline is last, where a terminal leaves it in view.
        _show_table(table)
    for report in shown.reports:
        for name, split in report.splits.items():
            if split.failures:
                print(f"Errors in {shown.label(report, name)}: {causes(split)}")
    _show_facts(shown.first)


def _show_paired(paired: "Paired") -> None:
    from ...report.paired import tables, verdict

    for name, split in paired.splits.items():
        for right, wrong, count, rows in split.sides():
            print(f"{name}, {plural(count, 'row')} that only {right} gets right")
            for row in rows[:_DISAGREEMENTS_SHOWN]:
                if split.protected:
                    print(f"  line {row.line}")
                    continue
                given = "(no output)" if row.prediction is None else row.prediction
                print(f"  line {row.line} {cell_text(row.input)[:300]}")
                print(f"    target: {cell_text(row.target)[:300]}")
                print(f"    {wrong:>6}: {cell_text(given)[:300]}")
            if count > _DISAGREEMENTS_SHOWN:
                print(f"  ... and {count - _DISAGREEMENTS_SHOWN:,} more, which --json lists")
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
    from ...report import wording

    for key, text in wording.facts(report).items():
        print(f"{key}: {text}")
    for text in wording.notes(report):
        print(text)
