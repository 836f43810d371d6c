"""The `cpg train` command."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cpg.errors import CPGError, DataError

from ..report.cells import plural
from .shared.opening import claim_output, open_task
from .shared.options import (
    AsJson,
    GrammarFile,
    InputColumn,
    Learner,
    LexiconFile,
    OutputColumn,
    Seed,
    StartType,
    TaskName,
    TimeLimit,
    check_task_or_grammar,
    option,
)
from .shared.output import print_json, print_list
from .shared.summaries import show_weighted, weighted_record

if TYPE_CHECKING:
    from cpg.model.model import Model
    from cpg.model.questions import Question

    from ..training.recipe import Trained


_SHOWN = 60


def train(
    task: TaskName = None,
    grammar: GrammarFile = None,
    lexicon: LexiconFile = None,
    start: StartType = None,
    examples: Annotated[
        str | None, option("FILE", "Rows to learn from. By default the subset selected last.")
    ] = None,
    targets: Annotated[str | None, option("FILE", "The outputs, if --examples has none.")] = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    programs: Annotated[
        str | None, option("FILE", "Take these programs as given. `cpg show` prints such a file.")
    ] = None,
    learner: Learner = None,
    seed: Seed = 0,
    resume: Annotated[
        str | None, option("MODEL", "Keep this model's programs, and learn only what is new.")
    ] = None,
    allow_errors: Annotated[int, option("N", "Leave out up to N wrong rows.", min=0)] = 0,
    validation: Annotated[
        str | None, option("FILE", "Rows to score between the Gumbel trainer's stages.")
    ] = None,
    time_limit: TimeLimit = None,
    out: Annotated[
        Path | None,
        option("MODEL", "By default derived/TASK/model.json, or derived/NAME.json for NAME.lark."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Learn a model, and list what its examples leave open.

    Example: cpg train --grammar robot.lark --examples train.tsv --out robot.json
    """
    from cpg.grammar.load import load_grammar
    from cpg.model.model import load

    from ..training.recipe import Recipe, examples_in, train
    from ..workspace.workspace import Workspace

    check_task_or_grammar(task, grammar, lexicon, start)
    if not examples and ((grammar and not programs) or targets or input_column or output_column):
        raise CPGError("Give the rows to learn from with --examples FILE.")
    claim_output(out, [grammar, lexicon, examples, targets, validation, programs])
    columns = {"input_column": input_column, "output_column": output_column}
    recipe = Recipe(
        learner or "exact",
        seed,
        examples,
        columns | {"targets": targets},
        resume,
        validation,
        allow_errors,
        time_limit,
        programs,
    )
    rules = None
    if grammar:
        rules = load_grammar(grammar, lexicon, start=start)
        path = out or Path("derived", f"{grammar.stem}.json")
    elif resume and (examples or programs) and not task:
        old = load(resume)
        if not old.signature.get("task"):  # A task's model goes on with the task's grammar.
            rules, path = old.grammar, out or Path("derived", Path(resume).name)
    if rules is not None:
        trained = train(rules, None, examples_in(recipe), recipe, path)
        Workspace().remember_model(path)
    else:
        from ..training.current import train_task

        try:
            opened, space = open_task(task)
        except DataError:
            if task or not examples:
                raise
            raise CPGError(
                "Name a task or --grammar FILE. To learn the grammar from the rows too, run "
                f"`cpg induce {shlex.quote(examples)}`."
            ) from None
        claim_output(out, space.inputs(opened))
        recipe = replace(recipe, learner=learner or opened.learner)
        trained = train_task(opened, space, recipe, out)
    _show(trained, as_json)


def _show(trained: "Trained", as_json: bool) -> None:
    from cpg.learn.ask import computes_with_numbers
    from cpg.model.model import exact_part

    from ..training.recipe import curve_path

    if not (model := exact_part(trained.model)):
        if as_json:
            print_json({"model": str(trained.path)} | weighted_record(trained.model))
        else:
            show_weighted(trained.model, trained.path)
        return
    programs = {module: model.show(module) for module in model.programs}
    questions, left_out = model.questions(), model.signature.get("left_out", [])
    scores = [
        (step.stage, step.validation) for step in trained.curve if step.validation is not None
    ]
    if as_json:
        record: dict[str, Any] = {"model": str(trained.path), "signature": model.signature}
        open_ = [question._asdict() for question in questions]
        print_json(record | {"programs": programs, "open": open_, "left_out": left_out})
        return
    examples = plural(len(trained.examples) - len(left_out), "example")
    given = f", and kept {len(model.given):,} as given" if model.given else ""
    print(f"Learned {plural(len(programs) - len(model.given), 'program')} from {examples}{given}:")
    print_list([line for module in programs for line in _lines(model, module)], _SHOWN)
    if model.signature.get("stopped_early"):
        print(
            "\nThe search stopped at its time limit. With a higher --time-limit it may settle more."
        )
    for stage, score in scores:
        print(f"Validation after the {stage}-word stage: {int(1000 * score) / 10}%")
    if left_out:
        print(f"\nLeft out as wrong ({len(left_out)}):")
        print(*(f"  {row}" for row in left_out), sep="\n")
    if questions:
        print(f"\nStill open ({len(questions)}). Sentences that need these get no output:")
        print_list([_question(model, question) for question in questions], _SHOWN)
    elif computes_with_numbers(model):
        print(
            "\nEvery rule is settled, but arithmetic may have exceptions that no example shows.\n"
            "`cpg ask --sentences FILE` picks the least and greatest numbers for you to check."
        )
    elif not model.signature.get("stopped_early"):
        print("\nNothing is left open.")
    curve = f", and its training curve in {curve_path(trained.path)}" if trained.saves_curve else ""
    print(f"Saved the model in {trained.path}{curve}")


def _question(model: "Model", question: "Question") -> str:
    remedy = "extend it for" if question.module in model.given else "add"
    sentence = question.sentence or "(the empty sentence)"
    return f"{question.reason}\n    To settle it, {remedy}: {sentence}"


def _lines(model: "Model", module: str) -> list[str]:
    """A rule with no word of its own is told from others by its name."""
    lines, rules = model.show(module).split("\n"), model.grammar.modules.get(module)
    if rules and len(rules[0].body) == len(rules[0].arguments):
        lines[-1] += f"    [{module}]"
    return lines
