"""Write the files of a new task folder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cpg.errors import DataError, WriteError
from cpg.example import Example
from cpg.files import write_text

from ..io.export import export
from .schema import FORMAT


def write_task_file(folder: Path, keys: Mapping[str, Any], comments: Iterable[str] = ()) -> None:
    text = toml_text({"format": FORMAT, **keys})
    write_text(folder / "task.toml", text + "".join(f"# {comment}\n" for comment in comments))


def toml_text(keys: Mapping[str, Any]) -> str:
    """A value that is a dict becomes a table, and must come after the plain values."""
    lines = []
    for key, value in keys.items():
        if isinstance(value, dict):
            lines.append(f"\n[{key}]\n{toml_text(value)}")
        else:
            # JSON's strings and lists are TOML's too, once the delete character is escaped.
            text = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
            lines.append(f"{key} = {text}\n")
    return "".join(lines).lstrip()


def write_rows(rows: Sequence[Example], stem: Path) -> str:
    """Write TSV, or JSON Lines if a row has what TSV cannot hold, and return the file's name."""
    has_categories = any(row.category for row in rows)
    try:
        (path,) = export({"": rows}, stem.with_suffix(".tsv"), None, {}, categories=has_categories)
    except WriteError:
        raise
    except DataError:
        (path,) = export({"": rows}, stem.with_suffix(".jsonl"), None, {})
    return path.name
