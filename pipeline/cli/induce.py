"""The `cpg induce` command."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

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
    from cpg.model.interface import AnyModel

_ROWS_SHOWN = 10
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
    from ..tasks.task import folder_reference, is_task
    from ..training.induced import training_rows, write_task, write_weighted_task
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
        if task.learner == "weighted":
            learner, lexicon = learner or task.learner, lexicon or task.names_file
    else:
        name, inputs = Path(rows).stem, [Path(each) for each in (rows, targets) if each]
        examples = read_examples(
            rows, input_column=input_column, output_column=output_column, targets=targets
        )
    claim_output(path := out or Path("derived", f"{name}.json"), [*inputs, lexicon])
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
        print_json(record | (_record(result) if result else _weighted_record(model)))
        return
    if reason:
        print(f"Chose the {kind} model, as {reason}. --learner overrides this.")
    if result:
        _show(result, len(pairs))
        print(f"Saved the model in {path}")
    else:
        show_weighted(model, path, as_json=False)
    if write:
        command = "run" if result else "train"  # A weighted model's folder has no rows to test on.
        print(f"Wrote {write}\nNext: cpg {command} {shlex.quote(folder_reference(write))}")


def _weighted_record(model: "AnyModel") -> dict[str, Any]:
    signature = model.signature
    left_out = signature.get("left_out", [])
    return {"signature": signature, "held_out": signature["held_out"], "left_out": left_out}


def show_weighted(model: "AnyModel", path: Path, as_json: bool) -> None:
    record = _weighted_record(model)
    if as_json:
        print_json({"model": str(path)} | record)
        return
    print(f"Learned a weighted model from {plural(len(model.examples), 'distinct row')}.")
    _show_held_out(**record["held_out"])
    if sum(record["held_out"].values()):
        print(f"With --best-guess, {model.signature['held_out_best_guess']:,} were right.")
    print(f"It refuses a translation whose probability is below {model.signature['threshold']}.")
    if left_out := record["left_out"]:
        print(f"It could not learn from {plural(len(left_out), 'row')}:")
        _show_rows(left_out)
    print(f"Saved the model in {path}")


def _show_held_out(right: int, refused: int, wrong: int) -> None:
    if total := right + refused + wrong:
        counts = f"{right:,} right, {refused:,} refused, {wrong:,} wrong"
        print(f"\nOn {plural(total, 'held-out row')}, before learning from them: {counts}.")
    else:
        print("\nThere are too few rows to hold any out.")


def _show_rows(rows: list[str]) -> None:
    print(*(f"  {row}" for row in rows[:_ROWS_SHOWN]), sep="\n")
    if len(rows) > _ROWS_SHOWN:
        print(f"  ... and {len(rows) - _ROWS_SHOWN:,} more, which --json lists")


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
    _show_held_out(*result.held_out)
    if unexplained := result.unexplained:
        print(f"No general rule explains {plural(len(unexplained), 'row')}:")
        _show_rows([quote(row) for row in unexplained])
    else:
        print("The rules explain every row.")
    if questions := result.model.questions():
        print(f"Still open: {len(questions):,}. `cpg check --model` lists what would settle them.")
