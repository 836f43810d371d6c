"""The `cpg show` command."""

from pathlib import Path
from typing import Annotated

from .shared.opening import open_exact_model
from .shared.options import (
    AsJson,
    option,
)
from .shared.output import print_json


def show(
    model: Annotated[Path | None, option("FILE", "By default the model trained last.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a model's programs, in the notation that `cpg train --programs` reads.

    Example: cpg show --model robot.json > programs.txt
    """
    opened = open_exact_model(model)
    if as_json:
        programs = {module: opened.show(module) for module in opened.programs}
        print_json({"programs": programs, "open": sorted(opened.open_modules)})
    else:
        print(opened.show_all(), end="")
