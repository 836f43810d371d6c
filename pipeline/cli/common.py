"""What the commands share: their options and their output.

A command imports what it needs when it runs, so that `--help` is quick.
"""

import json
import math
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cpg import limits
from cpg.errors import CPGError
from cpg.tables import without_sheet
from cpg.version import VERSION

if TYPE_CHECKING:
    from cpg.model.interface import AnyModel
    from cpg.model.model import Model

    from ..tasks.task import Task
    from ..workspace.workspace import Workspace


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


def parse_swaps(swaps: list[str] | None, *columns: str | None) -> dict[str, str]:
    if any(columns) and not swaps:
        raise CPGError(
            "A column goes with --split NAME=FILE. For the task's own files, set input_column and "
            "output_column under [splits] in task.toml."
        )
    for swap in swaps or []:
        if not all(swap.partition("=")):
            raise CPGError(f"--split takes NAME=FILE, such as train=rows.tsv, not {swap!r}.")
    return {name: os.path.expanduser(file) for name, file in (s.split("=", 1) for s in swaps or [])}


def check_task_or_grammar(
    task: str | None, grammar: Path | None, lexicon: Path | None, start: str | None = None
) -> None:
    if grammar and task:
        raise CPGError("Give a task or --grammar, not both.")
    if lexicon and not grammar:
        raise CPGError("--lexicon goes with --grammar. A task names its own in task.toml.")
    if start and not grammar:
        raise CPGError("--start goes with --grammar. A task names its own in task.toml.")


def open_task(
    name: str | None, jobs: int | None = None, scheduler: str | None = None
) -> tuple["Task", "Workspace"]:
    from ..execution.workers import Workers
    from ..tasks.task import load_task
    from ..workspace.workspace import Workspace

    space = Workspace(workers=Workers(jobs, scheduler))
    if name is not None:
        return load_task(name), space
    task = space.last_task()
    note(f"Task: {task.reference} (built last)")
    return task, space


def open_model(path: Path | None) -> "AnyModel":
    """By default the model trained last. A task's own is first brought up to date."""
    from cpg.loading import load

    if path is not None:
        return load(path)
    from ..workspace.workspace import Workspace

    space = Workspace()
    last = space.last_model()
    if isinstance(last, Path):
        note(f"Model: {last} (trained last)")
        return load(last)
    from ..training.current import current_model

    trained = current_model(last, space, tell=note)
    note(f"Model: {trained.path} (trained last)")
    return trained.model


def open_exact_model(path: Path | None) -> "Model":
    from cpg.errors import ModelError
    from cpg.model.model import exact_part
    from cpg.model.store import NOT_EXACT

    if model := exact_part(open_model(path)):
        return model
    raise ModelError(f"{path or 'The model trained last'} {NOT_EXACT}")


def claim_output(out: Path | None, inputs: Iterable[Path | str | None]) -> None:
    """Refuse to write over an input. A file sent to standard output has it to itself."""
    for given in map(without_sheet, filter(None, inputs)):
        if out and out.is_file() and given.is_file() and out.samefile(given):
            raise CPGError(f"That would overwrite {given}. Give the output another name.")
    if out == Path("/dev/stdout"):
        sys.stdout = sys.stderr


def note(message: str) -> None:
    """Say something that is not a result."""
    print(message, file=sys.stderr)


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def some_of(names: Sequence[str], most: int = 8) -> str:
    shown, more = "; ".join(names[:most]), len(names) - most
    return f"{shown}; and {more:,} more" if more > 0 else shown


def for_json(value: Any) -> Any:
    """Named tuples become objects, sets become lists in order, and infinity becomes null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: for_json(part) for key, part in value.items()}
    if isinstance(value, frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return list(map(for_json, value))
    return None if value in (math.inf, -math.inf) else value


def print_json(data: object) -> None:
    print(json.dumps(data, indent=1, ensure_ascii=False, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Numbers stand to the right. Cells are text, never markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from ..report.cells import cell_text, numeric_columns

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, numeric in zip(map(cell_text, header), numeric_columns(header, rows)):
        table.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell_text(cell)) for cell in row))
    # In a pipe, a row stays on one line.
    console = Console(color_system=None, width=None if sys.stdout.isatty() else 10_000)
    if title:
        print(title)
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n")


def new_app(help: str) -> typer.Typer:
    app = typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )

    def version(asked: bool) -> None:
        if asked:
            print(f"cpg-toolkit {VERSION}")
            raise typer.Exit

    flag = typer.Option("--version", callback=version, is_eager=True, help="Print the version.")

    @app.callback()
    def options(_: Annotated[bool, flag] = False) -> None:
        pass

    return app
