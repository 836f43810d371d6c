"""The folders `raw/` and `derived/`, under the working directory."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cpg.errors import DataError
from cpg.files import write_text
from cpg.model.store import digest

from ..io.executor import Workers
from ..tasks.task import Task, built_in_names, load_task


@dataclass(frozen=True)
class Workspace:
    root: Path = Path()
    workers: Workers = field(default_factory=Workers)

    @property
    def raw(self) -> Path:
        return self.root / "raw"

    def folder(self, task: Task) -> Path:
        """Where everything made from the task goes. No two tasks share one."""
        here = task.folder.parent == self.root.resolve() and task.name not in built_in_names()
        suffix = "" if task.is_built_in or here else f"-{digest(str(task.folder))[:6]}"
        return self.root / "derived" / (task.name + suffix)

    def manifest(self, task: Task) -> dict[str, Any]:
        return read_record(self.folder(task) / "manifest.json")

    def swaps(self, task: Task) -> dict[str, str]:
        """The local files that the last build took in place of splits."""
        return dict(self.manifest(task).get("swapped", {}))

    def inputs(self, task: Task) -> list[Path]:
        """The user's own files, which no output may replace."""
        return [*task.inputs, *map(Path, self.swaps(task).values())]

    @contextmanager
    def lock(self, task: Task) -> Iterator[Path]:
        """The task's folder, for this process alone. The lock dies with the process."""
        from filelock import FileLock

        folder = self.folder(task)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.resolve() / ".lock", is_singleton=True):
            yield folder

    def remember(self, task: Task) -> None:
        write_record(self.root / "derived" / ".last.json", {"task": task.reference})

    def last_task(self) -> Task:
        if not (name := read_record(self.root / "derived" / ".last.json").get("task")):
            raise DataError("No task was built in this folder yet. Name one, such as scan or cogs.")
        return load_task(name)


@contextmanager
def temporary_workspace(workers: Workers) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="cpg-") as folder:
        yield Workspace(Path(folder), workers)


def write_record(path: Path, record: dict[str, Any]) -> None:
    text = json.dumps(record | {"checksum": digest(record)}, indent=1, ensure_ascii=False)
    write_text(path, text + "\n")


def read_record(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged: what it recorded is then made again."""
    try:
        record: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        return record if record.pop("checksum") == digest(record) else {}
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}
