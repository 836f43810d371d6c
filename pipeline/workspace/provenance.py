"""A task's splits and subset by name, and the record of where they came from."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from cpg.example import Example
from cpg.model.store import grammar_digest
from cpg.version import VERSION

from ..io.export import export, format_of
from ..tasks.task import SUBSET, TRAIN, Task
from .build import build
from .training import current_subset, subset_options
from .workspace import Workspace

_SOURCE_KEYS = ("source", "sha256", "member", "recipe", "swapped", "rows")


def rows_of(
    task: Task, space: Workspace, name: str, sentences_only: bool = False
) -> Iterable[Example]:
    if name == SUBSET:
        return current_subset(task, space).examples
    rows = build(task, space, [name])[name].examples()
    return (r for r in rows if r.category not in task.set_aside) if sentences_only else rows


def export_rows(
    task: Task, space: Workspace, names: Sequence[str] | None, out: Path, format: str | None
) -> list[Path]:
    """By default the subset and, if the format holds several, every split too."""
    format = format_of(out, format)
    names = names or [*(build(task, space) if format == "dataset" else ()), SUBSET]
    splits = {name: rows_of(task, space, name) for name in names}
    sources = build(task, space, [TRAIN if name == SUBSET else name for name in names])
    provenance: dict[str, Any] = {
        "task": task.name,
        "credit": task.text("credit"),
        "version": VERSION,
        "grammar": grammar_digest(task.grammar),
        "splits": list(names),
        "sources": {
            name: {key: split.record[key] for key in _SOURCE_KEYS if key in split.record}
            for name, split in sources.items()
        },
    }
    options = subset_options(task, space) if SUBSET in names else {}
    if options:
        provenance["selection"] = options | {"lines": [row.line for row in splits[SUBSET]]}
    return export(
        splits, out, format, provenance, options.get("query") if format == "prompt" else None
    )
