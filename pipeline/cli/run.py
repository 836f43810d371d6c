"""The `cpg run` command."""

from typing import Annotated, Any

import typer

from ..report.cells import plural
from .shared.opening import open_task
from .shared.options import (
    AsJson,
    InputColumn,
    Jobs,
    Learner,
    OutputColumn,
    Scheduler,
    Seed,
    Swaps,
    option,
    parse_swaps,
)
from .shared.output import note
from .shared.reports import show_evaluation
from .shared.summaries import subset_summary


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

    opened, space = open_task(task, jobs, scheduler)
    check_strategy(strategy := strategy or opened.strategy)
    files = parse_swaps(split, input_column, output_column) or None
    splits = build(
        opened, space, None, files, input_column=input_column, output_column=output_column
    )
    note("Built " + ", ".join(f"{name} ({_rows(each.record)})" for name, each in splits.items()))
    subset = fewshot(opened, space, strategy, seed=seed)
    note(subset_summary(subset))
    trained = train_task(opened, space, Recipe(learner or opened.learner, seed))
    exact = exact_part(trained.model)
    learned = plural(len(exact.programs), "program") if exact else "a weighted model"
    note(f"Learned {learned}, saved in {trained.path}\n")
    show_evaluation(opened, space, trained, as_json)


def _rows(record: dict[str, Any]) -> str:
    unparsed = record["unparsed"]
    return plural(record["rows"], "row") + (f", {unparsed:,} unparsed" if unparsed else "")
