"""The `cpg train` and `cpg run` commands."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cpg.errors import CPGError, DataError

from .common import (
    AsJson,
    GrammarFile,
    InputColumn,
    Jobs,
    LexiconFile,
    OutputColumn,
    Scheduler,
    StartType,
    Swaps,
    TaskName,
    TimeLimit,
    check_task_or_grammar,
    claim_output,
    note,
    open_task,
    option,
    parse_swaps,
    plural,
    print_json,
)
from .induce import show_weighted

if TYPE_CHECKING:
    from cpg.model.model import Model
    from cpg.model.questions import Question

    from ..training.recipe import Trained

Learner = Annotated[
    str | None,
    option(
        "exact|gumbel|weighted",
        "Search, the paper's gradient trainer, or the model for free wording. By default as the "
        "task says, or exact.",
    ),
]
Seed = Annotated[int, option("N", "For the Gumbel trainer and random selection.", min=0, max=2**32)]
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

    from ..training import recipe as training
    from ..workspace.workspace import Workspace

    check_task_or_grammar(task, grammar, lexicon, start)
    if not examples and ((grammar and not programs) or targets or input_column or output_column):
        raise CPGError("Give the rows to learn from with --examples FILE.")
    claim_output(out, [grammar, lexicon, examples, targets, validation, programs])
    columns = {"input_column": input_column, "output_column": output_column}
    recipe = training.Recipe(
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
    if grammar:
        rows = training.examples_in(recipe)
        path = out or Path("derived", f"{grammar.stem}.json")
        trained = training.train(
            load_grammar(grammar, lexicon, start=start), None, rows, recipe, path
        )
        Workspace().remember_model(path)
    elif (
        resume
        and (examples or programs)
        and not task
        and not (old := load(resume)).signature.get("task")
    ):
        rows = training.examples_in(recipe)  # The model has its grammar inside it.
        path = out or Path("derived", Path(resume).name)
        trained = training.train(old.grammar, None, rows, recipe, path)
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


def run(
    task: Annotated[str, typer.Argument(metavar="TASK", help="A task or its folder.")] = "scan",
    strategy: Annotated[
        str | None, option("NAME", "How to select. By default as the task says.")
    ] = None,
    learner: Learner = None,
    seed: Seed = 0,
    split: Swaps = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Build, select, train, evaluate and report. With no TASK: scan, which needs no network.

    Example: cpg run cogs
    """
    from cpg.model.model import exact_part

    from ..selection.current import fewshot
    from ..selection.subset import check_strategy
    from ..training.current import train_task
    from ..training.recipe import Recipe
    from ..workspace.build import build
    from .reports import show_evaluation
    from .subsets import summary

    opened, space = open_task(task, jobs, scheduler)
    check_strategy(strategy := strategy or opened.strategy)
    files = parse_swaps(split, input_column, output_column) or None
    splits = build(
        opened, space, None, files, input_column=input_column, output_column=output_column
    )
    note("Built " + ", ".join(f"{name} ({_rows(each.record)})" for name, each in splits.items()))
    subset = fewshot(opened, space, strategy, seed=seed)
    note(summary(subset))
    trained = train_task(opened, space, Recipe(learner or opened.learner, seed))
    exact = exact_part(trained.model)
    learned = plural(len(exact.programs), "program") if exact else "a weighted model"
    note(f"Learned {learned}, saved in {trained.path}\n")
    show_evaluation(opened, space, trained, as_json)


def _rows(record: dict[str, Any]) -> str:
    unparsed = record["unparsed"]
    return plural(record["rows"], "row") + (f", {unparsed:,} unparsed" if unparsed else "")


def _show(trained: "Trained", as_json: bool) -> None:
    from cpg.learn.ask import computes_with_numbers
    from cpg.model.model import exact_part

    from ..training.recipe import curve_path

    if not (model := exact_part(trained.model)):
        show_weighted(trained.model, trained.path, as_json)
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
    _print_list([line for module in programs for line in _lines(model, module)])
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
        _print_list([_question(model, question) for question in questions])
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


def _print_list(items: list[str]) -> None:
    for item in items[:_SHOWN]:
        print(f"  {item}")
    if len(items) > _SHOWN:
        print(f"  ... and {len(items) - _SHOWN:,} more, which --json lists")
