"""Score a model, or any system's predictions, against every row of a task's test splits."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cpg.errors import CPGError, DataError
from cpg.example import Example
from cpg.files import StrPath
from cpg.model.interface import AnyModel
from cpg.model.model import Model, exact_part
from cpg.model.store import digest, grammar_digest
from cpg.version import VERSION

from ..io.read import read_predictions
from ..tasks.task import TRAIN, Task
from ..training.recipe import Trained
from ..workspace.build import Split, build, training_split
from ..workspace.describe import Describer
from ..workspace.workspace import Workspace
from .blame import Answer, failures
from .coverage import coverage
from .judge import CAUSES, RIGHT, judge
from .predictions import INPUT_KEY, input_keys, matched, respelled
from .result import Report, SplitReport
from .tally import tally, total


def evaluate(
    task: Task, space: Workspace, model: AnyModel | Trained, splits: Iterable[str] | None = None
) -> Report:
    """Score the model, by default on every split but train. A row with no output is wrong."""
    examples = model.examples
    opened, curve = (model.model, model.curve) if isinstance(model, Trained) else (model, [])
    names = [splits] if isinstance(splits, str) else list(splits or held_out(task, space))
    built = build(task, space, names)
    trained_on = pl.DataFrame({"input": [row.input for row in examples]}, {"input": pl.String})

    def answer(_: int, sentence: str) -> tuple[str | None, str]:
        try:
            return opened.translate(sentence), ""
        except CPGError as error:
            return None, str(error)

    reports = {}
    for name, split in built.items():
        frames = split.frames("input", "output")
        verdicts = judge(frames, split.record["rows"], opened, task.semantics, space.workers)
        reports[name] = _split_report(task, split, verdicts, answer, trained_on.select(INPUT_KEY))
    signature, made = signature_of(task, built.values()), opened.signature
    for key in "grammar", "subset", "examples", "learner", "seed":
        signature[key] = made.get(key)
    shown = {"strategy": "strategy", "resumed": "resumed", "given": "given", "data": "train"}
    for key, name in shown.items():
        if key in made:
            signature[name] = made[key]
    exact = exact_part(opened)
    return Report(
        task,
        "CPG",
        reports,
        signature,
        _knowledge(task, exact) if exact else _weighted_knowledge(opened),
        swapped_files(task, space, names),
        _ranges(_lengths_and_depths(exact, examples)) if exact else {},
        exact,
        examples,
        tuple(curve),
    )


class Scored(NamedTuple):
    report: Report
    split: Split
    is_right: pl.Series  # For each row.
    answer: Answer


def score(
    task: Task,
    space: Workspace,
    predictions: StrPath | Iterable[Any],
    split: str | None = None,
    ignore_case: bool = False,
    **columns: str | None,
) -> Report:
    """Score a file that `read_predictions` reads with the `columns`, or predictions in memory."""
    with scored(task, space, predictions, split, ignore_case, **columns) as found:
        return found.report


@contextlib.contextmanager
def scored(
    task: Task,
    space: Workspace,
    predictions: StrPath | Iterable[Any],
    split: str | None,
    ignore_case: bool,
    **columns: str | None,
) -> Iterator[Scored]:
    """The same, with the verdict on each row. Its prediction can be read until the block ends."""
    if split is None:
        split, *others = held_out(task, space)
        if others:
            raise DataError(f"Say which split was predicted: {', '.join([split, *others])}.")
    built = build(task, space, [split])[split]
    if isinstance(predictions, str | os.PathLike):
        name, rows = os.fspath(predictions), read_predictions(predictions, **columns)
    else:
        items = predictions.to_dicts() if isinstance(predictions, pl.DataFrame) else predictions
        name, rows = "The list", map(_prediction, items)
    with matched(rows, built, name) as given:
        frames = given.beside_targets(built)
        if ignore_case:
            frames = map(respelled, frames)
        verdicts = judge(frames, built.record["rows"], None, task.semantics, space.workers)
        trained_on, seen = None, {}
        with contextlib.suppress(DataError):  # A score needs no training split.
            train = training_split(task, space)
            trained_on, seen = input_keys(train), _ranges(train.scan().filter(status="parsed"))

        def answer(row: int, _: str) -> tuple[str | None, str]:
            (text,) = given.read(row, 1)
            return text, "The system gave no output." if text is None else ""

        report = Report(
            task,
            name if isinstance(predictions, str | os.PathLike) else "predictions",
            {split: _split_report(task, built, verdicts, answer, trained_on)},
            signature_of(task, [built]) | ({"case": "ignored"} if ignore_case else {}),
            {},
            swapped_files(task, space, [split]),
            seen,
        )
        yield Scored(report, built, verdicts["cause"] == RIGHT, answer)


def held_out(task: Task, space: Workspace) -> list[str]:
    """The names of every split but train, with those that only a local file gives."""
    if names := [name for name in task.splits | space.swaps(task) if name != TRAIN]:
        return names
    raise DataError(
        f"The task {task.name} has no split to test on. Add one under [splits] in its task.toml, "
        "or with `cpg-data build --split test=FILE`."
    )


def swapped_files(task: Task, space: Workspace, splits: list[str]) -> dict[str, str]:
    """The local files that stand in for train or for these splits."""
    swaps = space.swaps(task)
    return {name: Path(swaps[name]).name for name in [TRAIN, *splits] if name in swaps}


def _prediction(item: object) -> tuple[str | None, str | None]:
    """An error, as `translate_many` gives in place of an output, is a refusal."""
    text: str | None
    match item:
        case {"input": str(text), "prediction": output} | (str(text), output):
            pass
        case {"prediction": output} | output:
            text = None
    if output is None or isinstance(output, str | CPGError):
        return text, output.strip() if isinstance(output, str) else None
    raise DataError(
        "A prediction must be a string, a pair of input and prediction, or a row with those "
        f"columns, not {str(item)[:100]}."
    )


def _split_report(
    task: Task,
    split: Split,
    verdicts: pl.DataFrame,
    answer: Answer,
    trained_on: pl.DataFrame | None,
) -> SplitReport:
    if verdicts.is_empty():
        raise DataError(f"The split {split.name} has no rows.")
    causes = dict(verdicts["cause"].value_counts().rows())
    return SplitReport(
        split.name,
        total(verdicts),
        tally(task, split, verdicts),
        {cause: causes.get(cause, 0) for cause in CAUSES},
        failures(split, verdicts, answer),
        None if trained_on is None else len(input_keys(split).join(trained_on, "key", "semi")),
        split.record["source"],
        split.record["swapped"],
        split.name in task.protected,
        coverage(verdicts),
    )


def signature_of(task: Task, splits: Iterable[Split]) -> dict[str, Any]:
    data = digest({split.name: split.digest for split in splits})
    grammar = grammar_digest(task.grammar) if task.has_grammar else None
    return {"version": VERSION, "task": task.name, "data": data, "grammar": grammar}


def _knowledge(task: Task, model: Model) -> dict[str, str]:
    """The task's own account of what was given, or else what the kind of program implies."""
    supplied, learned = "the grammar", f"each rule's {model.semantics.name} program"
    if model.semantics.supplied():
        supplied += " and the dictionary"
    else:
        learned = f"the dictionary and {learned}"
    if "induced_from" in model.signature:
        return {"supplied": "only the pairs", "derived": "", "learned": f"the grammar, {learned}"}
    by_hand = f", and {len(model.given)} of the programs" if model.given else ""
    # The signature has the grammar that the learner was given, before it split any word class.
    grammars = model.signature.get("grammar"), grammar_digest(model.grammar)
    if task.has_grammar and grammar_digest(task.grammar) not in grammars:
        supplied += " in the model file, not the task's"
        return {"supplied": supplied + by_hand, "derived": "", "learned": learned}
    return {
        "supplied": (task.settings.supplied or supplied) + by_hand,
        "derived": task.settings.derived,
        "learned": task.settings.learned or learned,
    }


def _weighted_knowledge(model: AnyModel) -> dict[str, str]:
    supplied = (
        "the pairs and a lexicon of names" if model.signature.get("lexicon") else "only the pairs"
    )
    learned = "a weighted model: its modules, their types and weights, and when to refuse"
    return {"supplied": supplied, "derived": "", "learned": learned}


def _lengths_and_depths(model: Model, examples: tuple[Example, ...]) -> pl.LazyFrame:
    describer, rows = Describer(model.grammar, model.semantics), set()
    for example in examples:
        with contextlib.suppress(CPGError):  # A row that was left out as wrong may not parse.
            words, derivation, _ = model.parser.parse(example.input)
            rows.add((len(words), describer.shape(derivation).depth))
    return pl.LazyFrame(list(rows), {"length": pl.Int32, "depth": pl.Int32}, orient="row")


def _ranges(rows: pl.LazyFrame) -> dict[str, tuple[int, int]]:
    found = rows.select(lengths="length", depths="depth").unique().collect()
    columns = (column.drop_nulls() for column in found)
    return {column.name: (min(column), max(column)) for column in columns if len(column)}
