"""From examples to a model, by either learner."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from cpg import limits
from cpg.errors import CPGError, LearningError
from cpg.example import examples_of
from cpg.grammar.grammar import Grammar
from cpg.grammar.parsing.parser import Parser
from cpg.learn.cases import Case, parse_cases, quote, simplest_first
from cpg.learn.curriculum import Progress
from cpg.learn.exact.conflicts import learn_despite
from cpg.learn.exact.learner import Exact
from cpg.learn.exact.search import Budget, OutOfTime
from cpg.learn.resume import carried_over
from cpg.learn.weights import choose_parses
from cpg.model.model import Model
from cpg.model.store import grammar_digest, subset_digest
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Programs, Semantics
from cpg.version import VERSION

LEARNERS = ("exact", "gumbel")


def learn(
    grammar: Grammar,
    examples: Iterable[Any],
    *,
    semantics: Semantics | None = None,
    learner: str = "exact",
    seed: int = 0,
    resume: Model | None = None,
    allow_errors: int = 0,
    time_limit: float = limits.SEARCH_SECONDS,
    validation: Iterable[Any] = (),
    progress: Callable[[Progress], None] = lambda _: None,
) -> Model:
    """Learn a translator from pairs, a polars frame or a `datasets.Dataset`.

    By default the programs copy children and write constants. `seed`, `validation` and `progress`
    are for the Gumbel learner, and `allow_errors` and `time_limit` for the exact one.
    """
    if learner not in LEARNERS:
        raise CPGError(f"Unknown learner {learner!r}: choose exact or gumbel.")
    if learner == "gumbel" and allow_errors:
        raise CPGError("Only the exact learner can leave out wrong rows.")
    semantics = semantics or (resume.semantics if resume else Copy())
    rows = list(examples_of(examples))
    if not rows and not resume:
        raise LearningError("There are no examples to learn from.")
    parser = Parser(grammar)
    cases, left_out = parse_cases(rows, parser, allow_errors)
    frozen: Programs = {}
    if resume:
        semantics, frozen, earlier = carried_over(resume, parser, semantics, cases)
        cases = simplest_first(earlier + cases)
    if learner == "exact":
        exact = Exact(grammar, semantics, Budget(time_limit), frozen)
        model, dropped = _exactly(exact, cases, allow_errors - len(left_out))
        left_out += [case.example for case in dropped]
    else:
        from cpg.learn.gumbel.trainer import train_gumbel  # It loads torch, which takes seconds.

        start = Model(grammar, semantics, frozen)
        model = train_gumbel(start, cases, seed, list(examples_of(validation)), progress)
    signature = {
        "version": VERSION,
        "learner": learner,
        "seed": seed if learner == "gumbel" else None,
        "grammar": grammar_digest(grammar),
        "subset": subset_digest(rows),
        "examples": len(rows),
        "resumed": resume and resume.signature.get("subset"),
        "left_out": [quote(row) for row in sorted(left_out, key=lambda row: row.line)] or None,
    }
    return replace(model, signature={k: v for k, v in signature.items() if v is not None})


def _exactly(exact: Exact, cases: list[Case], allowed: int) -> tuple[Model, list[Case]]:
    try:
        model, dropped = learn_despite(exact, cases, allowed)
    except OutOfTime as stopped:
        modules = list(dict.fromkeys(need[0] for need in stopped.open))[:10]
        raise LearningError(
            f"The search passed its time limit of {exact.budget.seconds:g} s. Still open: "
            f"{'; '.join(modules) or 'every rule'}. Add short examples that use these, check "
            "their rows for wrong labels, or raise --time-limit."
        ) from None
    except LearningError as error:
        kept = "\nThe programs of the resumed model were kept as they are." * bool(exact.frozen)
        raise LearningError(f"{error}{kept}", error.lines) from None
    believed = [case for case in cases if case not in dropped]
    model, misparsed = choose_parses(model, believed)
    if len(dropped) + len(misparsed) > allowed:
        raise LearningError(
            f"No rule weights choose the right parse of every ambiguous row. {len(misparsed)} "
            "come out wrong:\n" + "".join(f"  {case}\n" for case in misparsed[:10]) + "Make the "
            "grammar less ambiguous, or accept them with --allow-errors N.",
            tuple(case.example.line for case in misparsed),
        )
    return model, dropped + misparsed
