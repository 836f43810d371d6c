"""A task's current subset, which is selected again when the training split has changed."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from cpg.example import Example
from cpg.model.store import grammar_digest
from cpg.version import VERSION

from ..io.export import export, format_of
from ..tasks.task import SUBSET, TRAIN, Task
from ..workspace.build import Split, build, training_split
from ..workspace.records import Record, is_fresh, read_record, stamp, write_record
from ..workspace.workspace import Workspace
from .pool import Pool
from .subset import Subset, check_strategy, choose

_SOURCE_KEYS = ("source", "sha256", "member", "recipe", "swapped", "rows")


def fewshot(task: Task, space: Workspace, strategy: str, **options: Any) -> Subset:
    """Select a subset with the options of `choose`, and keep it as the one to train from."""
    check_strategy(strategy)  # Before a build that may be long.
    pool = Pool(task, space)
    subset = choose(pool, strategy, **options)
    record = {
        "stamp": stamp(pool.split.record["stamp"]),
        "options": {"strategy": strategy} | options,
        "task_strategy": task.settings.strategy,
    }
    write_record(space.folder(task) / "subset.json", record | subset.to_dict())
    return subset


def current_subset(task: Task, space: Workspace, train: Split) -> Subset:
    record = _record(task, space)
    if is_fresh(record, train.record["stamp"]):
        return Subset.from_dict(record)
    return fewshot(task, space, **record.get("options", {"strategy": task.strategy}))


def saved_examples(task: Task, space: Workspace) -> tuple[Example, ...]:
    """The rows that were selected last, even if they are stale."""
    record = read_record(space.folder(task) / "subset.json")
    return Subset.from_dict(record).examples if record else ()


def rows_of(task: Task, space: Workspace, name: str) -> Iterable[Example]:
    """The rows of a split, or of the current subset."""
    if name == SUBSET:
        return current_subset(task, space, training_split(task, space)).examples
    return build(task, space, [name])[name].examples()


def export_rows(
    task: Task, space: Workspace, names: Sequence[str] | None, out: Path, format: str | None
) -> list[Path]:
    """Write the rows with their provenance: by default the subset, and in a dataset every split."""
    format = format_of(out, format)
    if not names:
        names = [*build(task, space), SUBSET] if format == "dataset" else [SUBSET]
    splits = {name: rows_of(task, space, name) for name in names}
    sources = build(task, space, [TRAIN if name == SUBSET else name for name in names])
    provenance: dict[str, Any] = {
        "task": task.name,
        "credit": task.settings.credit,
        "version": VERSION,
        "grammar": grammar_digest(task.grammar) if task.has_grammar else None,
        "splits": list(names),
        "sources": {
            name: {key: split.record[key] for key in _SOURCE_KEYS if key in split.record}
            for name, split in sources.items()
        },
    }
    query = None
    if SUBSET in names:
        options = _record(task, space)["options"]
        provenance["selection"] = options | {"lines": [row.line for row in splits[SUBSET]]}
        query = options.get("query")
    return export(splits, out, format, provenance, query if format == "prompt" else None)


def _record(task: Task, space: Workspace) -> Record:
    """An edit of the task's `strategy` overrules every selection that was made before it."""
    record = read_record(space.folder(task) / "subset.json")
    strategy = task.settings.strategy
    return record if record.get("task_strategy", strategy) == strategy else {}
