"""Open the task, the model and the output that a command is given."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from cpg.errors import CPGError
from cpg.tables import without_sheet

from .output import note

if TYPE_CHECKING:
    from cpg.model.interface import AnyModel
    from cpg.model.model import Model

    from ...tasks.task import Task
    from ...workspace.workspace import Workspace


def open_task(
    name: str | None, jobs: int | None = None, scheduler: str | None = None
) -> tuple["Task", "Workspace"]:
    from ...execution.workers import Workers
    from ...tasks.task import load_task
    from ...workspace.workspace import Workspace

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
    from ...workspace.workspace import Workspace

    space = Workspace()
    last = space.last_model()
    if isinstance(last, Path):
        note(f"Model: {last} (trained last)")
        return load(last)
    from ...training.current import current_model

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
