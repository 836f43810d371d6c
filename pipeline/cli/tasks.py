"""The commands that make and build tasks."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cpg.files import new_folder, write_text

from .common import (
    AsJson,
    InputColumn,
    Jobs,
    OutputColumn,
    Scheduler,
    Swaps,
    TaskName,
    claim_output,
    note,
    open_task,
    option,
    parse_swaps,
    print_json,
    print_table,
)

_TEMPLATE = "robot"


def build(
    task: TaskName = None,
    split: Swaps = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Download, verify and parse a task's splits.

    The rows go to derived/ as Parquet. CPG_MIRROR, a folder or URL laid out as OWNER/REPO/PATH,
    replaces GitHub. A file given with --split stays in use until the next build.

    Example: cpg-data build cogs
    """
    from ..workspace.build import build

    opened, space = open_task(task, jobs, scheduler)
    files = parse_swaps(split, input_column, output_column)
    splits = build(
        opened, space, None, files, input_column=input_column, output_column=output_column
    )
    records: dict[str, Any] = {n: s.record | {"file": str(s.path)} for n, s in splits.items()}
    if as_json:
        print_json({"task": opened.name, "splits": records})
        return
    rows = [
        (name, r["rows"], r["parsed"], r["ambiguous"], sum(r["set_aside"].values()), r["unparsed"])
        for name, r in records.items()
    ]
    print_table(("Split", "Rows", "Parsed", "Ambiguous", "Set aside", "Unparsed"), rows)
    print()
    if not opened.has_grammar:
        print("The task has no grammar, so its rows were only read.")
    for name, record in records.items():
        if record["swapped"]:
            new = "" if name in opened.splits else ", which the task does not have,"
            print(f"{name}{new} is from the local file {record['source']}")
        for reason, count in record["set_aside"].items():
            print(f"Set aside in {name} ({count:,}): {reason}")
        for reason in record["first_unparsed"]:
            print(f"Unparsed in {name}, {reason}")
        if lines := record.get("two_outputs"):
            print(f"One input has two different outputs in {name}: lines {lines[0]} and {lines[1]}")
    print(f"Built {opened.name} in {space.folder(opened)}")


def lexicon(
    task: TaskName = None,
    out: Annotated[Path | None, option("FILE", "Write it here, and not on the screen.")] = None,
    as_json: AsJson = False,
) -> None:
    """Derive word classes and lemmas from the training split.

    Example: cpg-data lexicon cogs --out lexicon.tsv
    """
    from cpg.grammar.lexicon import format_lexicon

    from ..tasks.lexicon import derive_lexicon

    opened, space = open_task(task)
    claim_output(out, set(space.inputs(opened)) - {opened.lexicon_file})
    derived = derive_lexicon(opened, space.training_rows(opened))
    if out:
        write_text(out, format_lexicon(derived))
        note(f"Wrote {sum(map(len, derived.values())):,} entries to {out}")
    if as_json:
        print_json(derived)
    elif not out:
        print(format_lexicon(derived), end="")


def init(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to make.")],
    as_json: AsJson = False,
) -> None:
    """Write a commented task folder that runs as it is.

    Example: cpg-data init mytask && cpg run mytask
    """
    import shlex
    import shutil

    from ..tasks.task import BUILT_IN, folder_reference

    with new_folder(name, last="task.toml") as folder:
        for file in (BUILT_IN / _TEMPLATE).iterdir():
            shutil.copyfile(file, folder / file.name)
    files = sorted(file.name for file in name.iterdir())
    reference = folder_reference(name)
    if as_json:
        print_json({"task": reference, "files": files})
    else:
        print(f"Wrote {', '.join(files)} in {name}\nNext: cpg run {shlex.quote(reference)}")


def tasks(as_json: AsJson = False) -> None:
    """List the built-in tasks.

    Example: cpg-data tasks
    """
    from ..tasks.task import built_in_names, load_task

    described = {name: load_task(name).settings.description for name in built_in_names()}
    if as_json:
        print_json(described)
    else:
        print_table(("Task", "Description"), described.items())
