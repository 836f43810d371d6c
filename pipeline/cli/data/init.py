"""The `cpg-data init` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from cpg.files import new_folder

from ..shared.options import AsJson
from ..shared.output import print_json

_TEMPLATE = "robot"


def init(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to make.")],
    as_json: AsJson = False,
) -> None:
    """Write a commented task folder that runs as it is.

    Example: cpg-data init mytask && cpg run mytask
    """
    import shutil

    from ...tasks.task import BUILT_IN, folder_reference

    with new_folder(name, last="task.toml") as folder:
        for file in (BUILT_IN / _TEMPLATE).iterdir():
            shutil.copyfile(file, folder / file.name)
    files = sorted(file.name for file in name.iterdir())
    reference = folder_reference(name)
    if as_json:
        print_json({"task": reference, "files": files})
    else:
        print(f"Wrote {', '.join(files)} in {name}\nNext: cpg run {shlex.quote(reference)}")
