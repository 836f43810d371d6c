"""The `cpg induce` command."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cpg import limits

from .common import (
    AsJson,
    InputColumn,
    OutputColumn,
    claim_output,
    note,
    open_task,
    option,
    plural,
    print_json,
)

if TYPE_CHECKING:
    from cpg.learn.induce.learner import Induction

_ROWS_SHOWN = 10
_LINES_SHOWN = 60


def induce(
    rows: Annotated[
        str,
        typer.Argument(metavar="ROWS", help="A file of pairs, or a task for its training rows."),
    ],
    out: Annotated[Path | None, option("MODEL", "By default derived/NAME.json.")] = None,
    write: Annotated[
        Path | None, option("FOLDER", "Also write the grammar as a task folder, to edit and run.")
    ] = None,
    targets: Annotated[str | None, option("FILE", "The outputs, if ROWS has none.")] = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    seed: Annotated[int, option("N", "The same seed gives the same model.", min=0, max=2**32)] = 0,
    time_limit: Annotated[
        float, option("SECONDS", "Give up after this long.", min=0)
    ] = limits.INDUCTION_SECONDS,
    as_json: AsJson = False,
) -> None:
    """Learn a grammar and its model from pairs alone.

    Example: cpg induce pairs.tsv --out model.json --write my-task
    """
    from cpg.errors import CPGError
    from cpg.files import require_new_folder
    from cpg.learn.induce.learner import induce_grammar

    from ..io.read import read_examples
    from ..tasks.task import folder_reference, is_task
    from ..training.induced import training_rows, write_task
    from ..training.recipe import distinct
    from ..workspace.workspace import Workspace

    if write:
        require_new_folder(write)
    reading = {"input_column": input_column, "output_column": output_column, "targets": targets}
    if is_task(rows):
        if any(reading.values()):
            raise CPGError("A task names its own columns and targets, under [splits] in task.toml.")
        task, space = open_task(rows)
        name, inputs = task.name, space.inputs(task)
        examples = training_rows(task, space)
    else:
        name, inputs = Path(rows).stem, [Path(each) for each in (rows, targets) if each]
        examples = read_examples(
            rows, input_column=input_column, output_column=output_column, targets=targets
        )
    claim_output(path := out or Path("derived", f"{name}.json"), inputs)
    pairs = distinct(examples, rows)
    progress = note if sys.stderr.isatty() else lambda _: None
    result = induce_grammar(pairs, seed=seed, time_limit=time_limit, progress=progress)
    result.model.save(path)
    Workspace().remember_model(path)
    if write:
        write_task(result, pairs, name, write)
    if as_json:
        print_json(
            {"model": str(path), "task": write and folder_reference(write)} | _record(result)
        )
        return
    _show(result, len(pairs))
    print(f"Saved the model in {path}")
    if write:
        print(f"Wrote {write}\nNext: cpg run {shlex.quote(folder_reference(write))}")


def _record(result: "Induction") -> dict[str, Any]:
    return {
        "signature": result.model.signature,
        "grammar": result.draft.grammar,
        "held_out": result.held_out._asdict(),
        "unexplained": [row._asdict() for row in result.unexplained],
        "open": [question._asdict() for question in result.model.questions()],
    }


def _show(result: "Induction", rows: int) -> None:
    from cpg.learn.cases import quote

    print(f"Found {plural(len(result.model.grammar.rules), 'rule')} in {plural(rows, 'row')}:\n")
    lines = [line for line in result.draft.grammar.split("\n") if not line.startswith(("%", "//"))]
    lines = "\n".join(lines).strip().split("\n")
    print(*(f"  {line}".rstrip() for line in lines[:_LINES_SHOWN]), sep="\n")
    if len(lines) > _LINES_SHOWN:
        print("  ... and more, which --write saves")
    right, refused, wrong = result.held_out
    if total := sum(result.held_out):
        counts = f"{right:,} right, {refused:,} refused, {wrong:,} wrong"
        print(f"\nOn {plural(total, 'held-out row')}, before learning from them: {counts}.")
    else:
        print("\nThere are too few rows to hold any out.")
    if unexplained := result.unexplained:
        print(f"No general rule explains {plural(len(unexplained), 'row')}:")
        print(*(f"  {quote(row)}" for row in unexplained[:_ROWS_SHOWN]), sep="\n")
        if len(unexplained) > _ROWS_SHOWN:
            print(f"  ... and {len(unexplained) - _ROWS_SHOWN:,} more, which --json lists")
    else:
        print("The rules explain every row.")
    if questions := result.model.questions():
        print(f"Still open: {len(questions):,}. `cpg check --model` lists what would settle them.")
