"""What predictions are scored against: a task, or gold rows that have no task and no grammar."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpg.errors import DataError
from cpg.example import Example
from cpg.files import StrPath, is_stream, open_binary
from cpg.programs.copy.kind import Copy
from cpg.tables import without_sheet

from ..io.columns import may_be_header
from ..io.download import sha256_of
from ..io.huggingface import is_saved_dataset
from ..io.layout import MayBeColumnsError
from ..io.read import paired_targets, read_predictions
from ..tasks.sources import Source, given_sources, named_source
from ..tasks.task import Task, given_task, is_task, load_task
from ..workspace.workspace import Workspace, temporary_workspace


@dataclass(frozen=True)
class Outputs:
    """A file of one gold output a line. Its rows have empty inputs."""

    file: Path

    def identify(self, raw: Path) -> dict[str, Any]:
        return {"source": str(self.file), "sha256": sha256_of(without_sheet(self.file))}

    def rows(self, raw: Path) -> Iterator[Example]:
        blank: list[Example] = []  # Blank lines are rows, unless they end the file.
        for line, (_, text) in enumerate(read_predictions(self.file), 1):
            if line == 1 and may_be_header([text or ""]):
                continue
            blank.append(Example("", text or "", "", line))
            if text:
                yield from blank
                blank.clear()


@contextmanager
def open_gold(
    gold: StrPath | Iterable[Any],
    space: Workspace,
    split: str | None,
    input_column: str | None = None,
    output_column: str | None = None,
) -> Iterator[tuple[Task, Workspace]]:
    """Rows with no task become the one split of a task that lasts until the block ends."""
    if isinstance(gold, str | os.PathLike) and not _names_rows(os.fspath(gold)):
        if input_column or output_column:
            raise DataError("Gold columns go with a gold file. A task names its own in task.toml.")
        yield load_task(gold), space
        return
    split = split or "test"
    with temporary_workspace(space.workers) as temporary:
        if isinstance(gold, str | os.PathLike):
            name, file = Path(gold).name, os.fspath(gold)
            if is_stream(Path(file)):  # It is read more than once.
                with open_binary(file) as pipe, open(temporary.root / name, "wb") as copy:
                    shutil.copyfileobj(pipe, copy)
                file = copy.name
            splits = {split: _in_file(file, input_column, output_column)}
        else:
            name, splits = "rows", given_sources(gold, split, bare="output")
        yield given_task(name, None, Copy(), splits), temporary


def _names_rows(name: str) -> bool:
    """A bare name that is not there is taken for a task's, so that the message lists the tasks."""
    is_file = os.path.exists(name) and not os.path.isdir(name)
    is_missing_file = not os.path.exists(name) and (":" in name or bool(Path(name).suffix))
    return not is_task(name) and (is_file or is_saved_dataset(name) or is_missing_file)


def _in_file(file: str, input_column: str | None, output_column: str | None) -> Source:
    is_table = input_column or output_column or paired_targets(Path(file))
    if without_sheet(file).is_file() and not is_table and _has_only_outputs(file):
        return Outputs(Path(file))
    return named_source(file, input_column=input_column, output_column=output_column)


def _has_only_outputs(file: str) -> bool:
    try:
        text, _ = next(read_predictions(file, is_gold=True), (None, None))
    except MayBeColumnsError:
        raise
    except DataError:  # The reader of rows then says what is wrong, if anything is.
        return False
    return text is None
