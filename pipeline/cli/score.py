"""The `cpg score` and `cpg compare` commands, which read other systems' predictions."""

from typing import Annotated

import typer

from .shared.opening import claim_output
from .shared.options import AsJson, Export, Html, InputColumn, Jobs, OutputColumn, Scheduler, option
from .shared.reports import show_report

Gold = Annotated[
    str,
    typer.Argument(metavar="TASK", help="A task, or a gold file of rows or of one output a line."),
]
GoldInputs = Annotated[str | None, option("NAME", "The gold file's column of inputs.")]
GoldOutputs = Annotated[str | None, option("NAME", "The gold file's column of outputs.")]
IgnoreCase = Annotated[bool, typer.Option("--ignore-case", help="Overlook letter case in outputs.")]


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
    show_report(Comparison(reports, seeds), as_json, html, export)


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
    show_report(Comparison([paired.a, paired.b], paired=paired), as_json, html, export)
