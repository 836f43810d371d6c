"""Write a report's files."""

import json
from pathlib import Path

from cpg.files import write_text

from . import wording
from .formats import as_markdown, markdown_text
from .tables import Comparison


def save_report(shown: Comparison, folder: Path) -> Path:
    """Write report.json, report.md and report.html, and return the path of the last."""
    record = json.dumps(shown.to_dict(), indent=1, ensure_ascii=False)
    write_text(folder / "report.json", record + "\n")
    write_text(folder / "report.md", markdown(shown))
    return folder / "report.md"


def markdown(shown: Comparison) -> str:
    facts = wording.facts(shown.first).items()
    parts = [
        f"# {markdown_text(wording.title(shown))}\n",
        "".join(f"- **{key}:** {markdown_text(text)}\n" for key, text in facts),
        *(f"{markdown_text(note)}\n" for note in wording.notes(shown.first)),
        *(f"## {table.title}\n\n{as_markdown(table, [])}" for table in shown.tables()),
    ]
    return "\n".join(parts)
