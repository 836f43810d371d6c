"""Train and score many models, each from its own subset, keeping each result as it comes."""

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

from cpg.errors import CPGError, LearningError
from cpg.learn.choice import INDUCERS
from cpg.learn.train import LEARNERS
from cpg.model.store import digest

from ..execution.progress import progress
from ..selection.pool import Pool
from ..selection.subset import check_strategy, choose
from ..tasks.task import Task
from ..training.recipe import learn_task
from ..workspace.build import Split, build
from ..workspace.records import is_fresh, read_record, stamp, write_record
from ..workspace.workspace import Workspace
from .judge import judge_frame


class Run(NamedTuple):
    strategy: str
    size: int | None  # None: as many as the strategy selects.
    learner: str
    seed: int


class Outcome(NamedTuple):
    run: Run
    examples: int
    right: int  # For a weighted model, with its best guesses.
    rows: int
    error: str  # Why the learner gave no model. Every row is then wrong.

    @property
    def accuracy(self) -> float:
        return 100 * self.right / self.rows

    def to_dict(self) -> dict[str, Any]:
        record = self.run._asdict() | self._asdict() | {"accuracy": self.accuracy}
        del record["run"]
        return record


def plan(sizes: dict[str, list[int | None]], learners: list[str], seeds: int) -> list[Run]:
    """Each strategy at its sizes, with one seed only where nothing is drawn at random."""
    known = dict.fromkeys([*LEARNERS, *INDUCERS])
    for learner in learners:
        if learner not in known:
            raise CPGError(f"There is no learner {learner!r}. Choose from {', '.join(known)}.")
    runs = []
    for strategy, some in sizes.items():
        check_strategy(strategy)
        for size, learner in dict.fromkeys(itertools.product(some, learners)):
            count = seeds if strategy == "random" or learner != "exact" else 1
            runs += [Run(strategy, size, learner, seed) for seed in range(count)]
    return runs


def sweep(
    task: Task,
    space: Workspace,
    runs: list[Run],
    split: str,
    time_limit: float | None = None,
) -> tuple[list[Outcome], int]:
    """The outcome of each run on the split, and how many were kept from an earlier sweep."""
    space = replace(space, root=space.root.resolve())  # A cluster works in another folder.
    test, pool = build(task, space, [split])[split], Pool(task, space)
    inputs = pool.split.record["stamp"], test.record["stamp"]
    folder = space.folder(task) / "sweep"
    paths = {run: folder / f"{digest([run, split, time_limit])}.json" for run in runs}
    records = {run: read_record(path) for run, path in paths.items()}
    todo = [run for run in runs if not is_fresh(records[run], inputs)]
    with progress("Sweeping", len(todo), "runs") as advance:
        results = space.workers.map(_run, todo, shared=(pool, test, time_limit))
        for outcome, run in zip(results, todo):
            records[run] = {"stamp": stamp(inputs), "outcome": outcome}
            write_record(paths[run], records[run])
            advance(1)
    return [Outcome(run, **records[run]["outcome"]) for run in runs], len(runs) - len(todo)


def _run(shared: tuple[Pool, Split, float | None], run: Run) -> dict[str, Any]:
    pool, test, time_limit = shared
    examples = choose(pool, run.strategy, size=run.size, seed=run.seed).examples
    record = {"examples": len(examples), "rows": test.record["rows"]}
    limit = {} if time_limit is None else {"time_limit": time_limit}
    try:
        model = learn_task(pool.task, examples, learner=run.learner, seed=run.seed, **limit)
    except LearningError as error:
        return record | {"right": 0, "error": str(error).partition("\n")[0]}
    frames = test.frames("input", "output")
    verdicts = (judge_frame((model, pool.task.semantics), frame) for frame in frames)
    return record | {"right": sum(int(v["guess_is_right"].sum()) for v in verdicts), "error": ""}
