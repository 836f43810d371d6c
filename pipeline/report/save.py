"""Write a report's files."""

from pathlib import Path

from cpg.files import write_json, write_text

from . import figures, paired, wording
from .formats import FORMATS, as_markdown, markdown_text
from .page import page
from .tables import Comparison


def save_report(shown: Comparison, folder: Path) -> Path:
    """Write report.json, report.md and report.html, and return the path of the last."""
    write_json(folder / "report.json", shown.to_dict())
    write_text(folder / "report.md", markdown(shown))
    write_text(folder / "report.html", page(shown))
    return folder / "report.html"


def export(shown: Comparison, folder: Path) -> None:
    """Write each table in every format, and each chart as SVG."""
    report = shown.first
    notes = wording.swap_notes(report.swapped)
    for table in *shown.tables(), *(paired.tables(shown.paired) if shown.paired else ()):
        for suffix, write in FORMATS.items():
            write_text(folder / f"{table.name}{suffix}", write(table, notes))
    charts = figures.by_size(shown, notes) | figures.over_training(report.curve, notes)
    charts |= figures.by_coverage(shown, notes)
    for name in report.splits:
        for breakdown in shown.breakdowns(name):
            charts[breakdown.name] = figures.by_phenomenon(shown, breakdown, notes)
    for name, chart in charts.items():
        write_text(folder / f"{name}.svg", chart)


def markdown(shown: Comparison) -> str:
    facts = wording.facts(shown.first).items()
    parts = [
        f"# {markdown_text(wording.title(shown))}\n",
        "".join(f"- **{key}:** {markdown_text(text)}\n" for key, text in facts),
        *(f"{markdown_text(note)}\n" for note in wording.notes(shown.first)),
        *(f"## {table.title}\n\n{as_markdown(table, [])}" for table in shown.tables()),
    ]
    return "\n".join(parts)
