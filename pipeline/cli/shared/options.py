"""The options that several commands take, and the checks of how they go together."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from cpg import limits
from cpg.errors import CPGError


def option(metavar: str, help: str, **settings: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, **settings)


TaskName = Annotated[
    str | None,
    typer.Argument(
        metavar="TASK", help="A built-in task or a task folder. By default the one built last."
    ),
]
ModelFile = Annotated[Path | None, option("FILE", "The model. By default the one trained last.")]
GrammarFile = Annotated[Path | None, option("FILE", "A Lark grammar, in place of a task.")]
InputGrammar = Annotated[Path | None, option("FILE", "A Lark grammar of the inputs.")]
LexiconFile = Annotated[Path | None, option("FILE", "The words of --grammar's classes.")]
StartType = Annotated[
    str | None, option("TYPE", "The type of a sentence. By default start, or else the first.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[
    int | None, option("N", "Processes to use. By default every core, once that pays.", min=1)
]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on this Dask cluster.")]
InputColumn = Annotated[str | None, option("NAME", "The column of inputs, by name or number.")]
OutputColumn = Annotated[str | None, option("NAME", "The column of outputs, by name or number.")]
TimeLimit = Annotated[
    float | None,
    option(
        "SECONDS",
        f"For learning a model. By default a search has {limits.SEARCH_SECONDS:g}, or "
        f"{limits.INDUCTION_SECONDS:g} with no grammar.",
        min=0,
    ),
]
Swaps = Annotated[
    list[str] | None, option("NAME=FILE", "Take this split from a local file. May be repeated.")
]
Learner = Annotated[
    str | None,
    option(
        "exact|gumbel|weighted",
        "Search, the paper's gradient trainer, or the model for free wording. By default as the "
        "task says, or exact.",
    ),
]
Seed = Annotated[int, option("N", "For the Gumbel trainer and random selection.", min=0, max=2**32)]
Html = Annotated[Path | None, option("FILE", "Write the report here as a web page.")]
Export = Annotated[
    Path | None, option("FOLDER", "Write tables as Markdown, CSV and LaTeX, and charts as SVG.")
]
Format = Annotated[
    str | None,
    option("NAME", "dataset, jsonl, json, parquet, tsv, csv or prompt. By default by suffix."),
]


def parse_swaps(swaps: list[str] | None, *columns: str | None) -> dict[str, str]:
    if any(columns) and not swaps:
        raise CPGError(
            "A column goes with --split NAME=FILE. For the task's own files, set input_column and "
            "output_column under [splits] in task.toml."
        )
    files = {}
    for swap in swaps or []:
        name, _, file = swap.partition("=")
        if not (name and file):
            raise CPGError(f"--split takes NAME=FILE, such as train=rows.tsv, not {swap!r}.")
        files[name] = os.path.expanduser(file)
    return files


def check_task_or_grammar(
    task: str | None, grammar: Path | None, lexicon: Path | None, start: str | None = None
) -> None:
    if grammar and task:
        raise CPGError("Give a task or --grammar, not both.")
    if lexicon and not grammar:
        raise CPGError("--lexicon goes with --grammar. A task names its own in task.toml.")
    if start and not grammar:
        raise CPGError("--start goes with --grammar. A task names its own in task.toml.")
