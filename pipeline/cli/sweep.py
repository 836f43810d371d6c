"""The `cpg sweep` command."""

from pathlib import Path
from typing import Annotated

from cpg.errors import CPGError
from cpg.files import json_text, write_text

from ..report.cells import plural
from .shared.opening import claim_output, open_task
from .shared.options import AsJson, Jobs, Scheduler, TaskName, TimeLimit, option
from .shared.output import joined, note, print_json, print_table

_SUFFIXES = ".svg", ".md", ".csv", ".tex", ".json"


def sweep(
    task: TaskName = None,
    strategies: Annotated[
        str | None, option("A,B", "How to select. By default as the task says, and random.")
    ] = None,
    sizes: Annotated[
        str,
        option(
            "N,N",
            "Numbers of examples. `own` is as many as a strategy selects, and `random:50` is a "
            "size for one strategy only.",
        ),
    ] = "own,random:10,random:30,random:100,random:300",
    seeds: Annotated[
        int, option("N", "How many seeds, for random, gumbel and weighted.", min=1, max=10_000)
    ] = 5,
    learners: Annotated[
        str | None, option("A,B", "Of exact, gumbel and weighted. By default the task's.")
    ] = None,
    split: Annotated[str | None, option("NAME", "To score on. By default the task's last.")] = None,
    time_limit: TimeLimit = None,
    out: Annotated[
        list[Path] | None,
        option(
            "FILE", "Write the chart (.svg) or the table (.md, .csv, .tex, .json). May be repeated."
        ),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Plot accuracy against the number of examples.

    It trains a model for each strategy, size, seed and learner. Each run is kept as it ends, so
    the same command goes on after an interruption.

    Example: cpg sweep cogs --strategies new-types,random --sizes 22,100,500 --seeds 5
    """
    from ..report.curves import summarise, sweep_chart, sweep_table
    from ..report.formats import FORMATS
    from ..report.wording import swap_notes
    from ..scoring.split_report import held_out, swapped_files
    from ..scoring.sweep import plan, sweep

    for path in out or []:
        if path.suffix.lower() not in _SUFFIXES:
            raise CPGError(f"Cannot tell a format from {path}. End it in {', '.join(_SUFFIXES)}.")
    opened, space = open_task(task, jobs, scheduler)
    for path in out or []:
        claim_output(path, space.inputs(opened))
    names = _items(strategies or f"{opened.strategy},random")
    chosen = _items(learners or opened.learner)
    runs = plan({name: _sizes(sizes, name, opened.has_grammar) for name in names}, chosen, seeds)
    split = split or held_out(opened, space)[-1]
    outcomes, kept = sweep(opened, space, runs, split, time_limit)
    title, swapped = f"Accuracy on {opened.name} {split}", swapped_files(opened, space, [split])
    summary, notes = summarise(outcomes), swap_notes(swapped)
    table = sweep_table(title, summary)
    if {"weighted", "auto"}.intersection(chosen):
        notes.append("A weighted model is scored by its best guesses.")
    if failed := [outcome for outcome in outcomes if outcome.error]:
        notes.append(f"{plural(len(failed), 'run')} gave no model, and scored 0.")
    record = {
        "task": opened.name,
        "split": split,
        "swapped": swapped,
        "summary": summary,
        "runs": [outcome.to_dict() for outcome in outcomes],
    }
    texts = {suffix: write(table, notes) for suffix, write in FORMATS.items()}
    texts[".svg"] = sweep_chart(title, summary, notes)
    texts[".json"] = json_text(record)
    paths = out or [space.folder(opened) / f"sweep{suffix}" for suffix in (".svg", ".csv")]
    for path in paths:
        write_text(path, texts[path.suffix.lower()])
    if as_json:
        print_json(record)
    else:
        print_table(table.header, table.rows, table.title)
        for text in notes:
            print(text)
        if failed:
            print(f"The first: {failed[0].error}")
    earlier = f" ({kept:,} kept from an earlier sweep)" if kept else ""
    note(f"{plural(len(runs), 'run')}{earlier}. Wrote {joined(paths)}")


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _sizes(text: str, strategy: str, has_grammar: bool) -> list[int | None]:
    from ..selection.subset import check_strategy

    sizes = []
    for item in _items(text):
        only, _, size = item.rpartition(":")
        check_strategy(only or strategy)
        if size != "own" and not (size.isdecimal() and len(size) < 10 and int(size)):
            raise CPGError(
                f"--sizes takes numbers from 1, such as own,20,random:100, not {item!r}."
            )
        # It takes a grammar to give `random` a size of its own, or another strategy any other.
        suits = has_grammar or (size == "own") != (strategy == "random")
        if only == strategy or (not only and suits):
            sizes.append(None if size == "own" else int(size))
    return sizes or [None]
