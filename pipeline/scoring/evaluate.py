"""Score a model against every row of a task's test splits."""

import contextlib
from collections.abc import Iterable, Mapping

import polars as pl

from cpg.errors import CPGError
from cpg.example import Example
from cpg.model.interface import AnyModel
from cpg.model.model import Model, exact_part
from cpg.model.store import grammar_digest

from ..execution.workers import Workers
from ..tasks.sources import Source
from ..tasks.task import Task, given_task
from ..training.recipe import Trained
from ..workspace.build import build
from ..workspace.describe import Describer
from ..workspace.workspace import Workspace, temporary_workspace
from .judge import judge
from .predictions import INPUT_KEY
from .result import Report
from .split_report import held_out, ranges, signature_of, split_report, swapped_files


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
        reports[name] = split_report(task, split, verdicts, answer, trained_on.select(INPUT_KEY))
    signature, made = signature_of(task, built.values()), opened.signature
    for key in "grammar", "subset", "examples", "learner", "seed":
        signature[key] = made.get(key)
    signature |= {key: made[key] for key in ("strategy", "resumed", "given") if key in made}
    if "data" in made:  # In a report, `data` stands for the splits that were scored.
        signature["train"] = made["data"]
    exact = exact_part(opened)
    return Report(
        task,
        "CPG",
        reports,
        signature,
        _knowledge(task, exact) if exact else _weighted_knowledge(opened),
        swapped_files(task, space, names),
        ranges(_lengths_and_depths(exact, examples)) if exact else {},
        exact,
        examples,
        tuple(curve),
    )


def evaluate_rows(
    model: AnyModel,
    name: str,
    sources: Mapping[str, Source],
    workers: Workers,
    splits: Iterable[str] | None = None,
) -> Report:
    """Score the model on rows that belong to no task. They are parsed with its own grammar."""
    exact = exact_part(model)
    task = given_task(name, exact.grammar if exact else None, model.semantics, sources)
    with temporary_workspace(workers) as space:
        return evaluate(task, space, model, splits)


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
