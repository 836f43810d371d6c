"""The folders `raw/` and `derived/`, under the working directory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cpg.errors import DataError
from cpg.example import Example
from cpg.files import is_stream
from cpg.model.store import digest

from ..execution.workers import Workers
from ..io.read import read_examples
from ..tasks.task import TRAIN, Task, built_in_names, load_task
from .records import Record, read_record, write_record


@dataclass(frozen=True)
class Workspace:
    root: Path = Path()
    workers: Workers = field(default_factory=Workers)

    @property
    def raw(self) -> Path:
        return self.root / "raw"

    @property
    def derived(self) -> Path:
        return self.root / "derived"

    def folder(self, task: Task) -> Path:
        """Where everything made from the task goes. No two tasks share one."""
        here = task.folder.parent == self.root.resolve() and task.name not in built_in_names()
        suffix = "" if task.is_built_in or here else f"-{digest(str(task.folder))[:6]}"
        return self.derived / (task.name + suffix)

    def manifest(self, task: Task) -> Record:
        return read_record(self.folder(task) / "manifest.json")

    def swaps(self, task: Task) -> dict[str, str]:
        """The local files that the last build took in place of splits."""
        return dict(self.manifest(task).get("swapped", {}))

    def inputs(self, task: Task) -> list[Path]:
        """The user's own files, which no output may replace."""
        return [*task.inputs, *map(Path, self.swaps(task).values())]

    def training_rows(self, task: Task) -> Iterator[Example]:
        """Read from their source and not parsed, so the task's lexicon need not exist yet."""
        if swapped := self.swaps(task).get(TRAIN):
            yield from read_examples(swapped, **self.manifest(task)["columns"])
        else:
            yield from task.source(TRAIN).rows(self.raw)

    @contextmanager
    def lock(self, task: Task) -> Iterator[Path]:
        """The task's folder, for this process alone. The lock dies with the process."""
        from filelock import FileLock

        folder = self.folder(task)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.resolve() / ".lock", is_singleton=True):
            yield folder

    def remember_task(self, task: Task) -> None:
        write_record(self.derived / ".last.json", {"task": task.reference})

    def last_task(self) -> Task:
        if not (name := read_record(self.derived / ".last.json").get("task")):
            raise DataError("No task was built in this folder yet. Name one, such as scan or cogs.")
        return load_task(name)

    def remember_model(self, model: Task | Path) -> None:
        """Note what was trained last: a task's own model, or a file."""
        record: Record
        if isinstance(model, Task):
            record = {"task": model.reference}
        else:
            record = {"file": None if is_stream(model) else str(model)}
        with suppress(OSError):  # `cpg train --out` also works in a read-only folder.
            write_record(self.derived / ".last-model.json", record)

    def last_model(self) -> Task | Path:
        """What was trained last or, before any training, the task that was built last."""
        match read_record(self.derived / ".last-model.json"):
            case {"task": str(name)}:
                return load_task(name)
            case {"file": str(file)}:
                return self.root / file
            case {"file": None}:
                raise DataError("The model trained last went to a pipe. Name one with --model.")
        if not (self.derived / ".last.json").exists():
            raise DataError("No model was trained in this folder yet. Name one with --model.")
        return self.last_task()


@contextmanager
def temporary_workspace(workers: Workers) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="cpg-") as folder:
        yield Workspace(Path(folder), workers)
