"""The `cpg induce` command."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..report.cells import plural
from .shared.opening import claim_output, open_task
from .shared.options import (
    AsJson,
    InputColumn,
    OutputColumn,
    option,
)
from .shared.output import note, print_json, print_list
from .shared.summaries import (
    ROWS_SHOWN,
    show_held_out,
    show_weighted,
    weighted_record,
)

if TYPE_CHECKING:
    from cpg.learn.induce.learner import Induction

_LINES_SHOWN = 60


def induce(
    rows: Annotated[
        str,
        typer.Argument(metavar="ROWS", help="A file of pairs, or a task for its training rows."),
    ],
    out: Annotated[Path | None, option("MODEL", "By default derived/NAME.json.")] = None,
    write: Annotated[
        Path | None, option("FOLDER", "Also write a task folder, to edit and run.")
    ] = None,
    targets: Annotated[str | None, option("FILE", "The outputs, if ROWS has none.")] = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    learner: Annotated[
        str | None,
        option("exact|weighted", "A grammar, or a model for free wording. By default it chooses."),
    ] = None,
    lexicon: Annotated[Path | None, option("FILE", "Your own names, for a weighted model.")] = None,
    seed: Annotated[int, option("N", "The same seed gives the same model.", min=0, max=2**32)] = 0,
    time_limit: Annotated[
        float | None, option("SECONDS", "Give up after this long.", min=0)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Learn a model from pairs alone: an exact one with its grammar, or a weighted one.

    Example: cpg induce pairs.tsv --out model.json --write my-task
    """
    from cpg.errors import CPGError
    from cpg.files import require_new_folder
    from cpg.learn.choice import choose_model

    from ..io.read import read_examples
    from ..tasks.task import folder_reference, is_task, load_task
    from ..training.induced import write_task, write_weighted_task
    from ..training.recipe import distinct
    from ..workspace.workspace import Workspace

    if write:
        require_new_folder(write)
    reading: dict[str, Any]
    reading = {"input_column": input_column, "output_column": output_column, "targets": targets}
    if is_task(rows):
        if any(reading.values()):
            raise CPGError("A task names its own columns and targets, under [splits] in task.toml.")
        task, space = open_task(rows)
        name, inputs = task.name, space.inputs(task)
        examples = space.training_rows(task)
        if task.learner == "weighted":
            learner, lexicon = learner or task.learner, lexicon or task.names_file
    else:
        name, inputs = Path(rows).stem, [Path(each) for each in (rows, targets) if each]
        examples = read_examples(rows, **reading)
    path = out or Path("derived", f"{name}.json")
    claim_output(path, [*inputs, lexicon])
    pairs = distinct(examples, rows)
    progress = note if sys.stderr.isatty() else lambda _: None
    model, result, reason = choose_model(
        pairs,
        learner=learner or "auto",
        lexicon=lexicon,
        seed=seed,
        time_limit=time_limit,
        progress=progress,
    )
    model.save(path)
    Workspace().remember_model(path)
    if write and result:
        write_task(result, pairs, name, write)
    elif write:
        write_weighted_task(pairs, lexicon, name, write)
    kind = "exact" if result else "weighted"
    if as_json:
        record = {"model": str(path), "task": write and folder_reference(write)}
        record |= {"learner": kind, "reason": reason}
        print_json(record | (_record(result) if result else weighted_record(model)))
        return
    if reason:
        print(f"Chose the {kind} model, as {reason}. --learner overrides this.")
    if result:
        _show(result, len(pairs))
        print(f"Saved the model in {path}")
    else:
        show_weighted(model, path)
    if write:
        has_test_rows = len(load_task(write.resolve()).settings.splits) > 1
        command = "run" if has_test_rows else "train"
        print(f"Wrote {write}\nNext: cpg {command} {shlex.quote(folder_reference(write))}")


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
    show_held_out(*result.held_out)
    if unexplained := result.unexplained:
        print(f"No general rule explains {plural(len(unexplained), 'row')}:")
        print_list([quote(row) for row in unexplained], ROWS_SHOWN)
    else:
        print("The rules explain every row.")
    if questions := result.model.questions():
        print(f"Still open: {len(questions):,}. `cpg check --model` lists what would settle them.")
