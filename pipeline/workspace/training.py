"""A task's current subset and model, each made again when what it came from has changed."""

import contextlib
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpg import limits
from cpg.errors import DataError, ModelError
from cpg.example import Example
from cpg.files import is_stream
from cpg.grammar.grammar import Grammar
from cpg.learn.curriculum import Progress
from cpg.learn.train import learn
from cpg.model.model import Model
from cpg.model.store import digest, load, subset_digest
from cpg.programs.semantics import Semantics

from ..io.progress import progress
from ..io.read import read_examples
from ..tasks.task import TRAIN, Task
from .workspace import Workspace, read_record, write_record

if TYPE_CHECKING:
    from ..selection.subset import Subset
    from .build import Split

MOST_EXAMPLES = 1_000_000
_GONE = "read from a pipe"  # In a recipe, in place of the name of a file.


@dataclass(frozen=True)
class Recipe:
    """How a model is trained: what is needed to train it again."""

    learner: str = "exact"
    seed: int = 0
    examples: str | None = None  # A file, in place of the subset selected last.
    reading: dict[str, str | None] = field(default_factory=dict)  # For `read_examples`.
    resume: str | None = None
    validation: str | None = None
    allow_errors: int = 0
    time_limit: float = limits.SEARCH_SECONDS


@dataclass(frozen=True)
class Trained:
    model: Model
    path: Path
    examples: tuple[Example, ...]
    curve: list[Progress]  # Of the Gumbel trainer.

    @property
    def saves_curve(self) -> bool:
        return bool(self.curve) and not is_stream(self.path)

    def save(self) -> None:
        self.model.save(self.path)
        if self.saves_curve:
            record = {"model": _identity(self.model), "columns": Progress._fields}
            write_record(curve_path(self.path), record | {"steps": self.curve})


def curve_path(model: Path) -> Path:
    return model.with_name(f"{model.stem}.curve.json")


def fewshot(task: Task, space: Workspace, strategy: str, **options: Any) -> "Subset":
    """Select a subset, and keep it as the one to train from."""
    from ..selection.pool import Pool
    from ..selection.subset import check_strategy, choose

    check_strategy(strategy)  # Before a build that may be long.
    pool = Pool(task, space)
    subset = choose(pool, strategy, **options)
    record = {"from": pool.split.record["inputs"], "options": {"strategy": strategy} | options}
    write_record(space.folder(task) / "subset.json", record | subset.to_dict())
    return subset


def current_subset(task: Task, space: Workspace) -> "Subset":
    return _subset_of(task, space, _train_split(task, space))


def _subset_of(task: Task, space: Workspace, split: "Split") -> "Subset":
    from ..selection.subset import Subset

    record = read_record(space.folder(task) / "subset.json")
    if record.get("from") == split.record["inputs"]:
        return Subset.from_dict(record)
    return fewshot(task, space, **record.get("options", {"strategy": task.strategy}))


def subset_options(task: Task, space: Workspace) -> dict[str, Any]:
    """How the last subset was selected; empty if none was."""
    return dict(read_record(space.folder(task) / "subset.json").get("options", {}))


def train(
    grammar: Grammar,
    semantics: Semantics | None,
    examples: tuple[Example, ...],
    recipe: Recipe,
    path: Path,
    provenance: dict[str, Any] | None = None,
) -> Trained:
    """Learn a model, and save it. If learning fails, the file that was there stays."""
    curve: list[Progress] = []
    columns: dict[str, Any] = recipe.reading | {"targets": None}
    with progress("Training", unit="steps") as advance:

        def record(step: Progress) -> None:
            curve.append(step)
            advance(1)

        model = learn(
            grammar,
            examples,
            semantics=semantics,
            learner=recipe.learner,
            seed=recipe.seed,
            resume=load(recipe.resume) if recipe.resume else None,
            allow_errors=recipe.allow_errors,
            time_limit=recipe.time_limit,
            validation=read_examples(recipe.validation, **columns) if recipe.validation else (),
            progress=record,
        )
    model = replace(model, signature={**model.signature, **(provenance or {})})
    trained = Trained(model, path, examples, curve)
    trained.save()
    return trained


def train_task(task: Task, space: Workspace, recipe: Recipe, out: Path | None = None) -> Trained:
    examples, provenance = _examples(task, space, recipe)
    own = space.folder(task) / "model.json"
    trained = train(task.grammar, task.semantics, examples, recipe, out or own, provenance)
    with space.lock(task) as folder:
        if out:  # It is also the task's current model, so that `cpg eval` scores it.
            replace(trained, path=own).save()
        if recipe.examples and is_stream(Path(recipe.examples)):  # It cannot be read again.
            recipe = replace(recipe, examples=_GONE)
        made = {"model": _identity(trained.model), "recipe": asdict(recipe), "task": task.digest}
        write_record(folder / "training.json", made | {"from": _inputs(task, examples)})
    space.remember(task)
    return trained


def current_model(
    task: Task,
    space: Workspace,
    path: Path | None = None,
    *,
    tell: Callable[[str], None] = lambda _: None,
) -> Trained:
    """The model in the file or, by default, the task's own, trained first if need be."""
    if path is not None:
        model = load(path)
        record = read_record(space.folder(task) / "subset.json")
        rows = [Example(*(r[k] for k in Example._fields)) for r in record.get("examples", ())]
        same = model.signature.get("subset") == subset_digest(rows)
        return _opened(model, path, tuple(rows) if same else model.examples)
    record = read_record(space.folder(task) / "training.json")
    recipe, path = Recipe(**record.get("recipe", {})), space.folder(task) / "model.json"
    saved = _saved(path, record.get("model"))
    if recipe.examples and not os.path.exists(recipe.examples):
        if saved and record.get("task") == task.digest:
            return _opened(saved, path, saved.examples)
        raise DataError(
            f"The model of {task.name} must be trained again, and its examples are gone "
            f"({recipe.examples}). Run `cpg train`."
        )
    examples, provenance = _examples(task, space, recipe)
    if saved and record.get("from") == _inputs(task, examples):
        return _opened(replace(saved, signature={**saved.signature, **provenance}), path, examples)
    why = "its grammar or examples have changed" if saved else "it has no model yet"
    tell(f"Training {task.name} ({recipe.learner}, {provenance['strategy']}), as {why}")
    return train_task(task, space, recipe)


def examples_in(recipe: Recipe) -> tuple[Example, ...]:
    assert recipe.examples
    rows: dict[tuple[str, str], Example] = {}
    for row in read_examples(recipe.examples, **recipe.reading):  # type: ignore[arg-type]
        rows.setdefault(row[:2], row)
        if len(rows) > MOST_EXAMPLES:
            raise DataError(
                f"{recipe.examples} has more than {MOST_EXAMPLES:,} distinct rows. "
                "Make it a task's training split, and select a subset."
            )
    return tuple(rows.values())


def _examples(
    task: Task, space: Workspace, recipe: Recipe
) -> tuple[tuple[Example, ...], dict[str, Any]]:
    if recipe.examples:
        rows = tuple(row for row in examples_in(recipe) if row.category not in task.set_aside)
        return rows, {"task": task.name, "strategy": f"file {Path(recipe.examples).name}"}
    split = _train_split(task, space)
    subset = _subset_of(task, space, split)
    provenance = {"task": task.name, "strategy": subset.strategy, "data": split.digest}
    return split.with_rivals(subset.examples), provenance


def _saved(path: Path, identity: str | None) -> Model | None:
    with contextlib.suppress(ModelError):
        if identity == _identity(model := load(path)):
            return model
    return None


def _opened(model: Model, path: Path, examples: tuple[Example, ...]) -> Trained:
    record = read_record(curve_path(path))
    steps = record["steps"] if record.get("model") == _identity(model) else []
    return Trained(model, path, examples, [Progress(*step) for step in steps])


def _train_split(task: Task, space: Workspace) -> "Split":
    from .build import build

    return build(task, space, [TRAIN])[TRAIN]


def _inputs(task: Task, examples: Iterable[Example]) -> str:
    return digest([task.digest, subset_digest(examples)])


def _identity(model: Model) -> str:
    keys = "version", "learner", "seed", "grammar", "subset", "resumed", "left_out"
    return digest([model.signature.get(key) for key in keys])
