"""The `cpg-data build` command."""

from typing import Any

from ..shared.opening import open_task
from ..shared.options import (
    AsJson,
    InputColumn,
    Jobs,
    OutputColumn,
    Scheduler,
    Swaps,
    TaskName,
    parse_swaps,
)
from ..shared.output import print_json, print_table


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
    from ...workspace.build import build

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
