"""The `cpg eval` command."""

from pathlib import Path
from typing import Annotated

from cpg.errors import CPGError

from .shared.opening import claim_output, open_task
from .shared.options import (
    AsJson,
    Export,
    Html,
    InputColumn,
    Jobs,
    OutputColumn,
    Scheduler,
    TaskName,
    option,
)
from .shared.output import note
from .shared.reports import show_evaluation, show_report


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
        show_report(Comparison([report]), as_json, html, export)
        return
    opened, space = open_task(task, jobs, scheduler)
    claim_output(html, space.inputs(opened))
    trained = current_model(opened, space, model, tell=note)
    show_evaluation(opened, space, trained, as_json, split, html, export)
