"""Score and time the weighted model on GeoQuery and ATIS.

    python benchmarks/weighted.py [NAME ...] [--splits FOLDER] [--seeds N] [--write]

FOLDER has the four splits of Shaw et al. 2021, each as NAME/train.tsv and NAME/test.tsv. By default
it is geoquery-anonymised in CPG_MIRROR, and the splits are left out if that is not there. Runs are
made one at a time, as each is timed on all the cores. With --write, the table in docs/weighted.md
is replaced.
"""

import argparse
import shlex
import statistics
from pathlib import Path

from timing import MIRROR, duration, hardware, markdown, process, publish, temporary_folder, timed

import cpg
from cpg_data.io.read import read_examples
from cpg_data.tasks.task import load_task

SPLITS, TASKS = ("standard", "template", "length", "tmcd"), ("geoquery", "atis")
TARGETS = {"standard": 88, "template": 84, "length": 55, "tmcd": 52, "geoquery": 80, "atis": 75}
HEADER = (
    "Data",
    "Best guess right, %",
    "Range",
    "Target",
    "Answered, %",
    "Answers right, %",
    "To train",
    "Peak MB",
    "Questions a second",
)


def run(source, rows, seed, folder):
    """Train as a user would, with the choice of model left to `cpg induce`."""
    trained = process(f"cpg induce {source} --out model.json --seed {seed}", folder)
    model = cpg.load(folder / "model.json")
    assert model.signature["learner"] == "weighted"
    guesses, seconds = timed(model.guesses, [row.input for row in rows])
    right = [guess.output == row.output for guess, row in zip(guesses, rows)]
    answers = [is_right for is_right, guess in zip(right, guesses) if not guess.refusal]
    shares = statistics.fmean(right), len(answers) / len(rows), sum(answers) / max(1, len(answers))
    return (
        *(100 * share for share in shares),
        trained["seconds"],
        trained["megabytes"],
        len(rows) / seconds,
    )


def line(name, splits, seeds, folder):
    if name in TASKS:
        source, label = name, f"The task `{name}`"
        rows = list(load_task(name).splits["test"].rows(folder / "raw"))
    else:
        source, label = shlex.quote(str(splits / name / "train.tsv")), f"GeoQuery, {name} split"
        rows = list(read_examples(splits / name / "test.tsv"))
    runs = [run(source, rows, seed, folder) for seed in range(seeds)]
    right, answered, sure, seconds, _, speed = map(statistics.fmean, zip(*runs))
    megabytes = max(peak for *_, peak, _ in runs)
    spread = f"{min(runs)[0]:.1f} to {max(runs)[0]:.1f}"
    cells = f"{right:.1f}", spread, TARGETS[name], f"{answered:.1f}", f"{sure:.1f}"
    return label, *cells, duration(seconds), f"{megabytes:,.0f}", f"{speed:,.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--splits", type=Path, default=MIRROR / "geoquery-anonymised")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    splits, lines = arguments.splits.resolve(), []
    with temporary_folder() as root:
        for name in arguments.names or [*(SPLITS if splits.is_dir() else ()), *TASKS]:
            lines.append(line(name, splits, arguments.seeds, root))
            print(*lines[-1], sep="\t", flush=True)
    if arguments.write:
        method = (
            f"The mean of {arguments.seeds} seeds, and their greatest memory. The time is that "
            f"of the whole `cpg induce` command.\nMeasured on {hardware()}."
        )
        publish("weighted.md", "weighted", f"{markdown(HEADER, lines)}\n{method}\n")
