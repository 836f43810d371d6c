"""A task's current model, which is trained again when what it came from has changed."""

import os
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from cpg.errors import DataError
from cpg.example import Example
from cpg.files import is_stream, read_text
from cpg.loading import load
from cpg.model.store import digest, subset_digest

from ..selection.current import current_subset, saved_examples
from ..tasks.task import Task
from ..workspace.build import training_split
from ..workspace.records import is_fresh, read_record, stamp, write_record
from ..workspace.workspace import Workspace
from .recipe import Recipe, Trained, examples_in, train, train_without_grammar

_PIPE = "read from a pipe"  # It stands in a recipe for examples that cannot be read again.


def train_task(task: Task, space: Workspace, recipe: Recipe, out: Path | None = None) -> Trained:
    examples, provenance = _examples(task, space, recipe)
    own = space.folder(task) / "model.json"
    path = out or own
    if task.induces(recipe.learner):
        trained = train_without_grammar(examples, recipe, path, provenance, task.names_file)
    else:
        trained = train(
            task.grammar, task.semantics, examples, recipe, path, provenance, task.programs_file
        )
    if recipe.examples and is_stream(Path(recipe.examples)):
        recipe = replace(recipe, examples=_PIPE)
    with space.lock(task) as folder:
        replace(trained, path=own).save()  # Under the lock, so that the stamp is of this model.
        rows = _digest(examples, provenance, recipe)
        record = {"recipe": asdict(recipe), "rows": rows, "stamp": stamp([task.digest, rows], own)}
        write_record(folder / "training.json", record)
    space.remember_task(task)
    space.remember_model(task)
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
        model, subset = load(path), saved_examples(task, space)
        is_of_subset = model.signature.get("subset") == subset_digest(subset)
        return Trained.of_file(model, path, subset if is_of_subset else model.examples)
    record = read_record(space.folder(task) / "training.json")
    recipe = Recipe(**record.get("recipe", {"learner": task.learner}))
    path = space.folder(task) / "model.json"
    if recipe.examples and not os.path.exists(recipe.examples):
        if not is_fresh(record, [task.digest, record.get("rows")], path):
            raise DataError(
                f"The model of {task.name} must be trained again, and its examples are gone "
                f"({recipe.examples}). Run `cpg train`, or use it as it is with --model {path}."
            )
        model = load(path)
        return Trained.of_file(model, path, model.examples)
    examples, provenance = _examples(task, space, recipe)
    if is_fresh(record, [task.digest, _digest(examples, provenance, recipe)], path):
        return Trained.of_file(load(path), path, examples)
    why = "its grammar or examples have changed" if path.exists() else "it has no model yet"
    tell(f"Training {task.name} ({recipe.learner}, {provenance['strategy']}), as {why}")
    return train_task(task, space, recipe)


def _examples(
    task: Task, space: Workspace, recipe: Recipe
) -> tuple[tuple[Example, ...], dict[str, str]]:
    """The rows to learn from, and what the model's signature says of where they came from."""
    if recipe.examples:
        set_aside = task.settings.set_aside
        rows = tuple(row for row in examples_in(recipe) if row.category not in set_aside)
        return rows, {"task": task.name, "strategy": f"file {Path(recipe.examples).name}"}
    split = training_split(task, space)
    subset = current_subset(task, space, split)
    provenance = {"task": task.name, "strategy": subset.strategy, "data": split.digest}
    return split.with_contradictions(subset.examples), provenance


def _digest(examples: tuple[Example, ...], provenance: dict[str, str], recipe: Recipe) -> str:
    parts = [subset_digest(examples), provenance]
    return digest([*parts, read_text(recipe.programs)] if recipe.programs else parts)
