"""Learning with no grammar: strict match on every test row, and the time that `cpg.induce` takes.

    python benchmarks/induction.py [PART ...] [--write]

With no PART, it runs them all, which takes about half an hour. With --write, each part's table in
docs/results.md is replaced.
"""

import sys
from collections import Counter
from functools import partial
from random import Random
from typing import NamedTuple

import computing_jobs
import more_jobs
from num2words import num2words
from timing import (
    JOBS,
    MIRROR,
    duration,
    hardware,
    markdown,
    percent,
    publish,
    temporary_folder,
    timed,
)

import cpg
from cpg.example import examples_of
from cpg.learn.induce.learner import induce_grammar
from cpg_data.io.read import read_examples
from cpg_data.selection.subset import select
from cpg_data.tasks.task import load_task
from cpg_data.workspace.workspace import Workspace

SCAN = ["simple", "length", "addjump", "addturnleft", "aroundright", "mcd1", "mcd2", "mcd3"]
STRUCTURAL = ["obj_pp_to_subj_pp", "pp_recursion", "cp_recursion"]
LANGUAGES = {"en": "English", "fr": "French", "es": "Spanish", "ru": "Russian"}
SEEDS, SCAN_SEEDS = 3, 20


class Target(NamedTuple):
    """The longest time that a run may take, and the percentages of right and wrong rows."""

    seconds: float
    right: float = 100
    wrong: float = 0
    misses: int = 0  # So many runs may fall short.


class Result(NamedTuple):
    cells: list[str]
    missed: str  # The target, if it was not met.


JOB_TARGET = Target(30, right=98, wrong=0.5)


def rows_of(task, split, space):
    return list(load_task(task).splits[split].rows(space.raw))


def verdict(model, row):
    try:
        return model and model.decide(row.input) == row.output
    except cpg.CPGError:
        return None


def induced(rows):
    try:
        return induce_grammar(rows).model
    except cpg.LearningError:  # It found no grammar, or none in time.
        return None


def trial(train, test):
    """The seconds of induction, and the verdicts by category. None is a refusal."""
    model, seconds = timed(induced, train)
    return seconds, Counter((row.category, verdict(model, row)) for row in examples_of(test))


def share(verdicts, wanted, category=None):
    own = Counter({key: n for key, n in verdicts.items() if category in (None, key[0])})
    return 100 * sum(n for key, n in own.items() if key[1] is wanted) / own.total()


def result(name, rows, trials, target=None, note="", is_otherwise_met=True):
    """One line of a table. With several trials, it has their mean accuracy and longest time."""
    verdicts = sum((each for _, each in trials), Counter())
    seconds = max(each for each, _ in trials)
    on_target = missed = ""
    if target:
        good = sum(
            share(v, True) >= target.right and share(v, False) <= target.wrong for _, v in trials
        )
        on_target = f"{good} of {len(trials)}"
        if good < len(trials) - target.misses or seconds > target.seconds or not is_otherwise_met:
            missed = f"missed {target.right:g}% in {target.seconds:g} s"
    right = percent(share(verdicts, True)) + note
    wrong = sum(n for key, n in verdicts.items() if key[1] is False)
    cells = [name, rows, right, f"{wrong:,} of {verdicts.total():,}", on_target, duration(seconds)]
    return Result(cells, missed)


def scan(space):
    for name in SCAN:
        task = f"scan-{name}"
        pool = list({row.input: row for row in rows_of(task, "train", space)}.values())
        test = rows_of(task, "test", space)
        extra = [row for row in pool if row.input == "jump" and name == "addjump"]
        trials = [trial(Random(s).sample(pool, 100) + extra, test) for s in range(SCAN_SEEDS)]
        rows = "100 random and `jump`" if extra else "100 random"
        yield result(f"`{task}`", rows, trials, Target(5, misses=1))
    trials = [trial(rows_of("colors", "train", space), rows_of("colors", "test", space))]
    yield result("`colors`", "14", trials, Target(1))


def cogs(space):
    for task in "cogs", "cogs-vf":
        seconds, verdicts = trial(rows_of(task, "train", space), rows_of(task, "gen", space))
        least = min(share(verdicts, True, category) for category in STRUCTURAL)
        note = f" (each structural category at least {percent(least)})"
        target = Target(60, right=99.5, wrong=0.5)
        yield result(f"`{task}`, gen", "24,155", [(seconds, verdicts)], target, note, least >= 99)


def selected(space):
    for task, split, most_rows, target in [
        ("scan-length", "test", 25, Target(5)),
        ("scan-addjump", "test", 25, Target(5)),
        ("cogs", "gen", 500, Target(20, right=99, wrong=1)),
    ]:
        subset = select(load_task(task), space, "no-grammar")
        trials = [trial(subset, rows_of(task, split, space))]
        name, rows = f"`{task}`, {split}", f"{len(subset)} selected"
        yield result(name, rows, trials, target, is_otherwise_met=len(subset) <= most_rows)


def on_300_rows(name, orders, target):
    """Each order of the rows is one trial, which learns from the first 300."""
    return result(name, "300 random", [trial(rows[:300], rows[300:]) for rows in orders], target)


def drawn(draw, size):
    """Yield, for each seed, this many rows with distinct inputs."""
    for seed in range(SEEDS):
        random, rows = Random(seed), {}
        while len(rows) < size:
            rows.setdefault(*draw(random))
        yield list(rows.items())


def jobs(_):
    for folder in sorted(JOBS.iterdir()):
        if folder.name != "globs":
            rows = list({row.input: row for row in read_examples(folder / "test.tsv")}.values())
            orders = [Random(seed).sample(rows, len(rows)) for seed in range(SEEDS)]
            yield on_300_rows(f"`{folder.name}`", orders, JOB_TARGET)


def drawn_jobs(_):
    for name, job in (more_jobs.JOBS | computing_jobs.JOBS).items():
        yield on_300_rows(f"`{name}`", drawn(job.draw, 400), JOB_TARGET)


def number_name(code, random):
    """The number of digits, up to nine, is drawn first, so that short names occur too."""
    number = random.randrange(10 ** random.randint(1, 9))
    return num2words(number, lang=code), str(number)


def numbers(_):
    for code, language in LANGUAGES.items():
        orders = drawn(partial(number_name, code), 10_300)
        yield on_300_rows(f"Number names in {language}", orders, Target(30))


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
    with temporary_folder() as root:
        for name in [each for each in sys.argv[1:] if each != "--write"] or PARTS:
            lines = []
            for cells, missed in PARTS[name](Workspace(root)):
                print(*cells, missed, sep=" | ", flush=True)
                lines.append(cells)
            if "--write" in sys.argv:
                text = f"{markdown(COLUMNS, lines)}\nMeasured on {hardware()}.\n"
                publish("results.md", f"induced {name}", text)
