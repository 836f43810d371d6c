"""Train a model by a recipe, and save it with its training curve."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cpg import limits
from cpg.errors import CPGError, DataError
from cpg.example import Example
from cpg.files import is_stream
from cpg.grammar.grammar import Grammar
from cpg.learn.choice import choose_model, induce
from cpg.learn.curriculum import Progress
from cpg.learn.train import learn
from cpg.model.interface import AnyModel
from cpg.model.model import load
from cpg.programs.semantics import AnySemantics

from ..execution.progress import progress
from ..io.read import read_examples
from ..tasks.task import Task
from ..workspace.records import is_fresh, read_record, stamp, write_record

MOST_EXAMPLES = 1_000_000


@dataclass(frozen=True)
class Recipe:
    """How a model is trained: what is needed to train it again."""

    learner: str = "exact"
    seed: int = 0
    examples: str | None = None  # A file, in place of the subset selected last.
    reading: dict[str, Any] = field(default_factory=dict)  # The options of `read_examples`.
    resume: str | None = None
    validation: str | None = None
    allow_errors: int = 0
    time_limit: float | None = None  # By default, each learner's own.
    programs: str | None = None  # A file of programs that are given, in place of the task's.


@dataclass(frozen=True)
class Trained:
    model: AnyModel
    path: Path
    examples: tuple[Example, ...]
    curve: list[Progress]  # Only the Gumbel trainer has one.

    @classmethod
    def of_file(cls, model: AnyModel, path: Path, examples: tuple[Example, ...]) -> "Trained":
        """A model that was loaded from the path, with the curve beside it if that is its own."""
        record = read_record(curve_path(path))
        steps = record["steps"] if record and is_fresh(record, None, path) else []
        return cls(model, path, examples, [Progress(*step) for step in steps])

    @property
    def saves_curve(self) -> bool:
        return bool(self.curve) and not is_stream(self.path)

    def save(self) -> None:
        self.model.save(self.path)
        if self.saves_curve:
            record = {"stamp": stamp(None, self.path), "columns": Progress._fields}
            write_record(curve_path(self.path), record | {"steps": self.curve})


def curve_path(model: Path) -> Path:
    return model.with_name(f"{model.stem}.curve.json")


def learn_task(task: Task, examples: Iterable[Any], **options: Any) -> AnyModel:
    """Call `cpg.learn` or `cpg.induce` with what the task supplies, and with these options."""
    if task.induces(options.setdefault("learner", task.learner)):
        options.setdefault("lexicon", task.names_file)
        return induce(examples, **options)
    options.setdefault("programs", task.programs_file or "")
    return learn(task.grammar, examples, semantics=task.semantics, **options)


def train(
    grammar: Grammar,
    semantics: AnySemantics | None,
    examples: tuple[Example, ...],
    recipe: Recipe,
    path: Path,
    provenance: dict[str, str] | None = None,
    programs: Path | None = None,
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
            programs=Path(recipe.programs) if recipe.programs else programs or "",
            learner=recipe.learner,
            seed=recipe.seed,
            resume=load(recipe.resume) if recipe.resume else None,
            allow_errors=recipe.allow_errors,
            time_limit=limits.SEARCH_SECONDS if recipe.time_limit is None else recipe.time_limit,
            validation=read_examples(recipe.validation, **columns) if recipe.validation else (),
            progress=record,
        )
    return _saved(model, path, examples, curve, provenance or {})


def train_without_grammar(
    examples: tuple[Example, ...],
    recipe: Recipe,
    path: Path,
    provenance: dict[str, str],
    lexicon: Path | None,
) -> Trained:
    if recipe.resume or recipe.programs or recipe.validation or recipe.allow_errors:
        raise CPGError("--resume, --programs, --validation and --allow-errors need a grammar.")
    with progress("Training", unit="stages") as advance:
        choice = choose_model(
            examples,
            learner=recipe.learner,
            lexicon=lexicon,
            seed=recipe.seed,
            time_limit=recipe.time_limit,
            progress=lambda _: advance(1),
        )
    return _saved(choice.model, path, examples, [], provenance)


def _saved(
    model: AnyModel,
    path: Path,
    examples: tuple[Example, ...],
    curve: list[Progress],
    provenance: dict[str, str],
) -> Trained:
    trained = Trained(model.signed(provenance), path, examples, curve)
    trained.save()
    return trained


def examples_in(recipe: Recipe) -> tuple[Example, ...]:
    """The distinct rows of the recipe's file, if it has one."""
    if not recipe.examples:
        return ()
    return distinct(read_examples(recipe.examples, **recipe.reading), recipe.examples)


def distinct(examples: Iterable[Example], source: str) -> tuple[Example, ...]:
    rows: dict[tuple[str, str], Example] = {}
    for row in examples:
        rows.setdefault(row[:2], row)
        if len(rows) > MOST_EXAMPLES:
            raise DataError(
                f"{source} has more than {MOST_EXAMPLES:,} distinct rows. "
                "Make it a task's training split, and select a subset."
            )
    return tuple(rows.values())
