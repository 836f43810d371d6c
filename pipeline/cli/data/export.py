"""The `cpg-data export` command."""

from pathlib import Path
from typing import Annotated

from ..shared.opening import claim_output, open_task
from ..shared.options import AsJson, Format, TaskName, option
from ..shared.output import joined, print_json


def export(
    out: Annotated[Path, option("PATH", "A file, or a folder for a DatasetDict.")],
    task: TaskName = None,
    split: Annotated[
        list[str] | None,
        option(
            "NAME",
            "A split, or fewshot for the subset selected last. May be repeated. By default "
            "fewshot for a file, and all of them for a DatasetDict.",
        ),
    ] = None,
    format: Format = None,
    as_json: AsJson = False,
) -> None:
    """Write splits or the subset for other tools. Their provenance goes beside them.

    Example: cpg-data export cogs --split fewshot --out prompt.txt
    """
    from ...selection.current import export_rows

    opened, space = open_task(task)
    claim_output(out, space.inputs(opened))
    written = export_rows(opened, space, split, out, format)
    if as_json:
        print_json({"written": written})
    else:
        print(f"Wrote {joined(written)}")
