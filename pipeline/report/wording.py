"""The sentences that every form of a report says around its tables."""

from ..scoring.result import Report
from .cells import plural
from .tables import Comparison


def title(shown: Comparison) -> str:
    if shown.is_single:
        return f"{shown.first.system} on {shown.first.task.name}"
    if shown.paired:
        a, b = (report.system for report in shown.reports)
        return f"{a} against {b} on {shown.first.task.name}"
    systems = plural(len(shown.reports), "seed" if shown.seeds else "system")
    return f"{systems} on {shown.first.task.name}"


def facts(report: Report) -> dict[str, str]:
    """What was given and what was learned, and how to get the same figures again."""
    found = {key.capitalize(): text for key, text in report.knowledge.items()}
    if count := report.signature.get("examples"):
        found["Learned"] += f", from {plural(count, 'example')}"
    strict = "the string in any letter case" if report.ignores_case else "the exact string"
    found["Match"] = f"strict is {strict}; loose overlooks {report.task.semantics.forgiven}"
    parts = [f"{key}:{'none' if v is None else v}" for key, v in report.signature.items()]
    found["Signature"] = " | ".join(parts)
    return {key: text for key, text in found.items() if text}


def swap_notes(swapped: dict[str, str]) -> list[str]:
    return [
        f"The split {name} was swapped for the local file {file}." for name, file in swapped.items()
    ]


def notes(report: Report) -> list[str]:
    """What a reader must know before comparing these figures with others."""
    found = swap_notes(report.swapped)
    among = "the training examples" if report.model or report.examples else "the training split"
    for name, split in report.splits.items():
        if split.overlap:
            found.append(
                f"Overlap: {split.overlap:,} of the {split.total.rows:,} rows of {name} "
                f"{'has' if split.overlap == 1 else 'have'} an input that is in {among}."
            )
    return found
