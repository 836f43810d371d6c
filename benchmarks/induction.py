"""Learning with no grammar: strict match on every test row, and the time that `cpg.induce` takes.

    python benchmarks/induction.py [PART ...] [--write]

With no PART, it runs them all, which takes about half an hour. With --write, each part's table in
docs/results.md is replaced. `python benchmarks/run.py induction` is a short run of one seed each.
"""

import math
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

import computing_jobs
import more_jobs
from num2words import num2words
from timing import duration, hardware, markdown, publish

import cpg
from cpg.example import examples_of
from cpg.learn.induce.learner import induce_grammar
from cpg_data.io.read import read_examples
from cpg_data.selection.subset import select
from cpg_data.tasks.task import load_task
from cpg_data.workspace.workspace import Workspace

SCAN = ["simple", "length", "addjump", "addturnleft", "aroundright", "mcd1", "mcd2", "mcd3"]
STRUCTURAL = ["obj_pp_to_subj_pp", "pp_recursion", "cp_recursion"]
JOBS = Path(__file__).parent / "jobs"
MIRROR = Path(os.environ.get("CPG_MIRROR", "raw"))


def rows_of(task, split, space):
    return list(load_task(task).splits[split].rows(space.raw))


def verdict(model, row):
    try:
        return model and model.decide(row.input) == row.output
    except cpg.CPGError:
        return None


def trial(train, test):
    """The seconds of induction, and the verdicts by category. None is a refusal."""
    start = time.perf_counter()
    try:
        model = induce_grammar(train).model
    except cpg.LearningError:  # It found no grammar, or none in time.
        model = None
    seconds = time.perf_counter() - start
    test = list(examples_of(test))
    return seconds, Counter((row.category, verdict(model, row)) for row in test)


def share(verdicts, wanted, category=None):
    own = Counter({key: n for key, n in verdicts.items() if category in (None, key[0])})
    return 100 * sum(n for key, n in own.items() if key[1] is wanted) / own.total()


def percent(value):
    return f"{math.floor(100 * value) / 100:g}"


def result(name, rows, trials, most_seconds=math.inf, least=100.0, most_wrong=0.0, misses=0):
    """One line of a table. With several trials, it has their mean accuracy and longest time."""
    verdicts = sum((each for _, each in trials), Counter())
    seconds = max(each for each, _ in trials)
    good = sum(share(v, True) >= least and share(v, False) <= most_wrong for _, v in trials)
    target = f"{least:g}% in {most_seconds:g} s" if most_seconds < math.inf else ""
    wrong = sum(n for key, n in verdicts.items() if key[1] is False)
    cells = [name, rows, percent(share(verdicts, True)), f"{wrong:,} of {verdicts.total():,}"]
    return {
        "name": f"{name}, {rows} rows: {cells[2]}% right",
        "cells": [*cells, f"{good} of {len(trials)}" if target else "", duration(seconds)],
        "seconds": seconds,
        "target": target,
        "met": good >= len(trials) - misses and seconds <= most_seconds,
        "verdicts": verdicts,
    }


def scan(space, seeds=20, splits=SCAN):
    for name in splits:
        task = f"scan-{name}"
        pool = list({row.input: row for row in rows_of(task, "train", space)}.values())
        test = rows_of(task, "test", space)
        extra = [row for row in pool if row.input == "jump" and name == "addjump"]
        trials = [trial(Random(s).sample(pool, 100) + extra, test) for s in range(seeds)]
        rows = "100 random" + " and `jump`" * len(extra)
        yield result(f"`{task}`", rows, trials, 5, misses=seeds // 20)
    trials = [trial(rows_of("colors", "train", space), rows_of("colors", "test", space))]
    yield result("`colors`", "14", trials, 1)


def cogs(space):
    for task in "cogs", "cogs-vf":
        trials = [trial(rows_of(task, "train", space), rows_of(task, "gen", space))]
        row = result(f"`{task}`, gen", "24,155", trials, 60, 99.5, 0.5)
        least = min(share(row["verdicts"], True, category) for category in STRUCTURAL)
        row["cells"][2] += f" (each structural category at least {percent(least)})"
        row["met"] &= least >= 99
        yield row


def selected(space):
    for task, split, most, limits in [
        ("scan-length", "test", 25, (5,)),
        ("scan-addjump", "test", 25, (5,)),
        ("cogs", "gen", 500, (20, 99, 1)),
    ]:
        subset = select(load_task(task), space, "no-grammar")
        trials = [trial(subset, rows_of(task, split, space))]
        row = result(f"`{task}`, {split}", f"{len(subset)} selected", trials, *limits)
        yield row | {"met": row["met"] and len(subset) <= most}


def jobs(_, seeds=3):
    for folder in sorted(JOBS.iterdir()):
        if folder.name != "globs":
            rows = list({row.input: row for row in read_examples(folder / "test.tsv")}.values())
            orders = [Random(seed).sample(rows, len(rows)) for seed in range(seeds)]
            trials = [trial(order[:300], order[300:]) for order in orders]
            yield result(f"`{folder.name}`", "300 random", trials, 30, 98, 0.5)


def drawn_jobs(_, seeds=3):
    for name, job in (more_jobs.JOBS | computing_jobs.JOBS).items():
        trials = []
        for seed in range(seeds):
            r, drawn = Random(seed), {}
            while len(drawn) < 400:
                drawn.setdefault(*job.draw(r))
            rows = list(drawn.items())
            trials.append(trial(rows[:300], rows[300:]))
        yield result(f"`{name}`", "300 random", trials, 30, 98, 0.5)


def numbers(_, seeds=3):
    """The number of digits, up to nine, is drawn first, so that short names occur too."""
    for code, language in {
        "en": "English",
        "fr": "French",
        "es": "Spanish",
        "ru": "Russian",
    }.items():
        trials = []
        for seed in range(seeds):
            r, drawn = Random(seed), {}
            while len(drawn) < 10_300:
                drawn[r.randrange(10 ** r.randint(1, 9))] = None
            rows = [(num2words(number, lang=code), str(number)) for number in drawn]
            trials.append(trial(rows[:300], rows[300:]))
        yield result(f"Number names in {language}", "300 random", trials, 30)


def others(space):
    if (rebuilt := MIRROR / "slog-train-rebuilt.tsv").exists():
        train = list(read_examples(rebuilt))
        trials = [trial(train, rows_of("slog", "gen", space))]
        yield result("`slog`, gen", f"{len(train):,}, rebuilt", trials)
    train = rows_of("pcfg-set", "train", space)
    trials = [trial(train, rows_of("pcfg-set", "test", space))]
    yield result("`pcfg-set`, test", f"{len(train):,}", trials)


PARTS = {part.__name__: part for part in (scan, cogs, selected, jobs, drawn_jobs, numbers, others)}
COLUMNS = ("Data", "Rows", "Right, %", "Wrong", "Runs on target", "Longest time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        for name in [each for each in sys.argv[1:] if each != "--write"] or PARTS:
            lines = []
            for row in PARTS[name](Workspace(Path(root))):
                missed = "" if row["met"] or not row["target"] else f"missed {row['target']}"
                print(*row["cells"], missed, sep=" | ", flush=True)
                lines.append(row["cells"])
            if "--write" in sys.argv:
                text = f"{markdown(COLUMNS, lines)}\nMeasured on {hardware()}.\n"
                publish("results.md", f"induced {name}", text)
