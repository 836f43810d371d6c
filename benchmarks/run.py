"""Time every command and public call, beside the peers that are installed.

    python benchmarks/run.py [SECTION ...] [--write]

With --write, the tables in docs/performance.md are replaced.
"""

import compileall
import importlib
import sys
import time

from timing import DOCS, duration, hardware, markdown, publish

SECTIONS = (
    "first_steps",
    "commands",
    "calls",
    "sentences",
    "parsing",
    "learning",
    "everyday",
    "deduction",
    "scale",
    "data_sets",
)
COLUMNS = ("What", "Time", "Peak MB", "Peer", "Its time", "Ratio", "Target", "Small", "Large")


def cells(row):
    seconds, other = row.get("seconds"), row.get("peer_seconds")
    verdict = "met" if row.get("met") else "**missed**"
    return (
        row["name"],
        duration(seconds) if seconds else "",
        megabytes(row["megabytes"]) if row.get("megabytes") else "",
        row.get("peer") or "",
        duration(other) if other else "",
        ratio(other / seconds) if other and seconds else "",
        f"{row['target']}: {verdict}" if row.get("target") else "",
        *(summary(row[size]) if size in row else "" for size in ("small", "large")),
    )


def megabytes(size):
    return f"{size:.1f}" if size < 10 else f"{size:,.0f}"


def ratio(value):
    return f"{value:,.0f}" if value > 20 else f"{value:.2f}"


def summary(row):
    return f"{row['size']}: {duration(row['seconds'])}, {row['megabytes']:,.0f} MB"


def table(rows):
    columns = [column for column in zip(COLUMNS, *map(cells, rows)) if any(column[1:])]
    header, *lines = zip(*columns)
    return f"{markdown(header, lines)}\nMeasured on {hardware()}.\n"


if __name__ == "__main__":
    for package in "cpg", "pipeline":  # As pip does on installing, and has done for the peers.
        compileall.compile_dir(DOCS.parent / package, quiet=1)
    for section in [name for name in sys.argv[1:] if name != "--write"] or SECTIONS:
        start = time.perf_counter()
        text = table(list(importlib.import_module(section).measure()))
        print(f"## {section}, in {duration(time.perf_counter() - start)}\n\n{text}", flush=True)
        if "--write" in sys.argv:
            publish("performance.md", section, text)
