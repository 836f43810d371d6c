"""Run every task with each learner, and write the tables of docs/results.md.

    python benchmarks/results.py [TASK:SPLIT=FILE ...]

A `TASK:SPLIT=FILE` swaps a local file in, also for every other task that has the same split, and
the page then says so.
"""

import sys
from pathlib import Path

import torch  # noqa: F401 (Its import is no part of any one task's time.)
from timing import duration, hardware, markdown, percent, publish, temporary_folder, timed

import cpg
from cpg_data.scoring.evaluate import evaluate
from cpg_data.selection.subset import select
from cpg_data.tasks.task import built_in_names, load_task
from cpg_data.workspace.build import build
from cpg_data.workspace.workspace import Workspace

PAPER = ("scan-length", "scan-addjump", "cogs")
SEEDS = 20
# The headline comes first.
SLOG = {
    "slog-base": "Without that rule",
    "slog": "With the rule written from the generalization set",
}


def learned(task, subset, learner, seed=0):
    return timed(
        cpg.learn, task.grammar, subset, semantics=task.semantics, learner=learner, seed=seed
    )


def accuracies(task, space, model):
    report = evaluate(task, space, model)
    return {name: report.accuracy(name) for name in report.splits}


def in_words(scores):
    return ", ".join(f"{name} {percent(score)}" for name, score in scores.items())


def runs(task, space):
    """The Gumbel trainer needs short sentences first, which `teach` does not give it."""
    if task.strategy == "all":
        plan = [("exact", "all"), ("gumbel", "all")]
    else:
        plan = [("exact", "new-types"), ("gumbel", "new-types"), ("exact", "teach")]
    for learner, strategy in plan:
        subset, selecting = timed(select, task, space, strategy)
        count = f"{len(subset)} ({subset.lower_bound})" if subset.lower_bound else str(len(subset))
        try:
            model, training = learned(task, subset, learner)
            outcome, to_train = in_words(accuracies(task, space, model)), duration(training)
        except cpg.LearningError as error:
            outcome, to_train = f"No model. {str(error).split('.')[0]}.", ""
        yield f"`{task.name}`", learner, strategy, count, outcome, duration(selecting), to_train


def seeds(task, space):
    subset = select(task, space, "new-types")
    models = [learned(task, subset, "gumbel", seed) for seed in range(SEEDS)]
    scores = [accuracies(task, space, model) for model, _ in models]
    worst = {name: min(each[name] for each in scores) for name in scores[0]}
    return f"`{task.name}`", len(subset), in_words(worst), duration(max(t for _, t in models))


def swapped_files(task, swaps):
    files = {}
    for swap in swaps:
        name, rest = swap.split(":", 1)
        split, file = rest.split("=", 1)
        if task.splits.get(split) == load_task(name).splits[split]:
            files[split] = file
    return files


def main(space, swaps):
    tasks = [load_task(name) for name in [*(n for n in built_in_names() if n not in SLOG), *SLOG]]
    tasks = [task for task in tasks if task.has_grammar]
    rows, notes = [], ""
    for task in tasks:
        files = swapped_files(task, swaps)
        build(task, space, files=files)
        for split, file in files.items():
            swap = f"The {split} split of `{task.name}` was `{Path(file).name}`"
            notes += f"\n{swap}, not the official file.\n"
        for row in runs(task, space):
            print(*row, sep="\t", flush=True)
            rows.append(row)
    header = "Task", "Learner", "Selection", "Examples", "Accuracy, %", "To select", "To train"
    publish(
        "results.md", "accuracy", f"{markdown(header, rows)}{notes}\nMeasured on {hardware()}.\n"
    )
    taught = {row[0]: row[3:5] for row in rows if row[2] == "teach"}
    slog = [(f"`{name}`", grammar, *taught[f"`{name}`"]) for name, grammar in SLOG.items()]
    publish("results.md", "slog", markdown(("Task", "Grammar", "Examples", "Accuracy, %"), slog))
    header = "Task", "Examples", f"Lowest accuracy of {SEEDS} seeds, %", "Longest training"
    publish("results.md", "seeds", markdown(header, [seeds(load_task(n), space) for n in PAPER]))
    given = {}
    for task in tasks:
        texts = task.settings.supplied, task.settings.derived or "nothing", task.settings.learned
        given.setdefault(texts, []).append(f"`{task.name}`")
    header = "Task", "Supplied", "Derived from the full training split", "Learned from the examples"
    publish("results.md", "given", markdown(header, [(", ".join(n), *t) for t, n in given.items()]))


if __name__ == "__main__":
    with temporary_folder() as root:
        main(Workspace(root), sys.argv[1:])
