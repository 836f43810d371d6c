"""The Python API. Each call imports only what it needs, as polars and scipy are slow to load."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpg.errors import DataError
from cpg.files import StrPath, require_new_folder
from cpg.grammar.grammar import Grammar
from cpg.model.interface import AnyModel
from cpg.model.model import exact_part
from cpg.programs.copy.kind import Copy

if TYPE_CHECKING:
    import datasets
    import polars as pl

    from .scoring.paired import Paired
    from .scoring.result import Report
    from .selection.subset import Subset
    from .splits.split import Partition
    from .tasks.task import Task
    from .workspace.workspace import Workspace

# A task's name or folder; or else rows: pairs, a frame, a Dataset or a DatasetDict.
Data = StrPath | Iterable[Any]


def load(task: StrPath, *, root: StrPath = ".") -> "datasets.DatasetDict":
    """A task's splits, with the columns input, output and category. `root` holds `derived/`."""
    from .io.export import dataset_dict
    from .workspace.build import build

    splits = build(*_opened(task, root))
    return dataset_dict({name: each.examples() for name, each in splits.items()})


def select(
    data: Data,
    strategy: str = "new-types",
    *,
    grammar: Grammar | None = None,
    size: int | None = None,
    seed: int = 0,
    query: str | None = None,
    root: StrPath = ".",
) -> "Subset":
    """A few rows to learn from: of a task's training split, or of rows with their `grammar`."""
    from .execution.workers import Workers
    from .selection.subset import select
    from .tasks.sources import given_sources
    from .tasks.task import TRAIN, given_task
    from .workspace.workspace import temporary_workspace

    if isinstance(data, str | os.PathLike) or grammar is None:
        return select(*_opened(data, root), strategy, size=size, seed=seed, query=query)
    task = given_task("rows", grammar, Copy(), given_sources(data, TRAIN))
    with temporary_workspace(Workers()) as space:
        return select(task, space, strategy, size=size, seed=seed, query=query)


def train(
    task: StrPath, examples: Iterable[Any] | None = None, *, root: StrPath = ".", **options: Any
) -> AnyModel:
    """`cpg.learn` with a task's grammar and programs. By default the task selects the examples."""
    from .io.memory import given_examples
    from .selection.subset import select
    from .training.recipe import learn_task
    from .workspace.build import training_split

    opened, space = _opened(task, root)
    if examples is None:
        chosen = select(opened, space, opened.strategy).examples
        examples = training_split(opened, space).with_contradictions(chosen)
    return learn_task(opened, given_examples(examples), **options)


def evaluate(
    model: AnyModel, data: Data, splits: list[str] | None = None, *, root: StrPath = "."
) -> "Report":
    """Strict match on every row of a task's test splits, or of rows, whose split is `test`."""
    from .execution.workers import Workers
    from .scoring.evaluate import evaluate, evaluate_rows
    from .tasks.sources import given_sources

    if isinstance(data, str | os.PathLike):
        return evaluate(*_opened(data, root), model, splits)
    return evaluate_rows(model, "rows", given_sources(data, "test"), Workers(), splits)


def score(
    task: Data,
    predictions: Data,
    split: str | None = None,
    *,
    ignore_case: bool = False,
    root: StrPath = ".",
) -> "Report":
    """The same report for any other system's predictions: a file, strings in order, or rows.

    In place of a task, it takes the gold rows or outputs themselves, in a file or in memory.
    """
    from .scoring.gold import open_gold
    from .scoring.score import score
    from .workspace.workspace import Workspace

    with open_gold(task, Workspace(Path(root)), split) as (opened, space):
        return score(opened, space, predictions, split, ignore_case)


def compare(
    task: Data,
    a: Data,
    b: Data,
    split: str | None = None,
    *,
    ignore_case: bool = False,
    seed: int = 0,
    root: StrPath = ".",
) -> "Paired":
    """Test the difference between two systems' predictions. It takes what `score` takes."""
    from .scoring.gold import open_gold
    from .scoring.paired import compare
    from .workspace.workspace import Workspace

    with open_gold(task, Workspace(Path(root)), split) as (opened, space):
        return compare(opened, space, a, b, [split] if split else None, ignore_case, seed)


def split(
    data: Data,
    by: str = "random",
    *,
    test_share: float | None = None,
    test_size: int | None = None,
    grammar: Grammar | StrPath | None = None,
    lexicon: StrPath | None = None,
    seed: int = 0,
    out: StrPath | None = None,
    root: StrPath = ".",
    **settings: Any,
) -> "Partition":
    """Divide rows, a file or a whole task into train and test. `out` is a task folder to write.

    The `settings` are those of `cpg-data split`, such as `word="jump"`.
    """
    from .splits.corpus import open_corpus
    from .splits.folder import write_folder
    from .splits.kinds import Settings
    from .splits.split import split
    from .workspace.workspace import Workspace

    if out is not None:
        require_new_folder(Path(out))  # Before work that may be long.
    space = Workspace(Path(root))
    corpus = open_corpus([data], space, grammar, lexicon)
    made = split(corpus, by, test_share, test_size, seed, Settings(**settings), space.workers)
    if out is not None:
        write_folder(made, corpus, Path(out))
    return made


def stats(
    train: Data, test: Data, *, grammar: Grammar | None = None, measure: str | None = None
) -> dict[str, Any]:
    """What the test rows have that the training rows lack, their overlap, and both divergences."""
    from .execution.workers import Workers
    from .splits.corpus import rows_in
    from .splits.stats import compare_all
    from .workspace.describe import Describer

    describer = Describer(grammar, Copy()) if grammar else None
    trains, tests = {"train": rows_in(train)}, {"test": rows_in(test)}
    return compare_all(trains, tests, measure, describer, Workers())["train"]["test"]


def sample(
    model: AnyModel, size: int, *, seed: int = 0, exclude: Data = (), **bounds: Any
) -> "pl.DataFrame":
    """Distinct rows that the model labels. There are fewer than `size` if no more are found.

    The `bounds` are min_length, max_length, min_depth, max_depth and a list of `rules`.
    """
    from cpg.grammar.analysis.sampling import Bounds

    from .io.export import frame_of
    from .splits.corpus import rows_in
    from .splits.sample import sampled_rows

    if not (exact := exact_part(model)):
        raise DataError("Rows are drawn from a grammar, and a weighted model has none.")
    excluded = [row.input for row in rows_in(exclude, unlabelled=True)]
    return frame_of(sampled_rows(exact, size, Bounds(**bounds), seed, excluded, None))


def _opened(task: Data, root: StrPath) -> tuple["Task", "Workspace"]:
    from .tasks.task import load_task
    from .workspace.workspace import Workspace

    if not isinstance(task, str | os.PathLike):
        raise DataError("Rows need their grammar: pass grammar=, or the name of a task.")
    return load_task(task), Workspace(Path(root))
