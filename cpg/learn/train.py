"""From examples to a model, by either learner."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from cpg import limits
from cpg.errors import CPGError, GrammarError, LearningError
from cpg.example import examples_of
from cpg.files import read_text
from cpg.grammar.grammar import Grammar
from cpg.learn.cases import Case, contradictions, parse_cases, quote, simplest_first
from cpg.learn.curriculum import Progress
from cpg.learn.diagnosis import misfit, no_fit
from cpg.learn.exact.learner import Outcome, learn_exactly
from cpg.learn.exact.problem import Budget
from cpg.learn.resume import carried_over
from cpg.learn.rivals import held_to
from cpg.learn.weights import choose_parses, reproduces_by_some_parse
from cpg.model.model import Model
from cpg.model.store import digest, grammar_digest, subset_digest
from cpg.programs.copy.kind import Copy
from cpg.programs.notation import Given, read_programs
from cpg.programs.semantics import AnySemantics
from cpg.version import VERSION

LEARNERS = ("exact", "gumbel")


def learn(
    grammar: Grammar,
    examples: Iterable[Any],
    *,
    semantics: AnySemantics | None = None,
    programs: str | os.PathLike[str] = "",
    learner: str = "exact",
    seed: int = 0,
    resume: Model | None = None,
    allow_errors: int = 0,
    time_limit: float = limits.SEARCH_SECONDS,
    step_limit: float = math.inf,
    validation: Iterable[Any] = (),
    progress: Callable[[Progress], None] = lambda _: None,
) -> Model:
    """Learn a translator from pairs, a data frame or a `datasets.Dataset`.

    By default the programs copy children, write constants, compute and choose. `programs` gives
    some of them, as text or as the `Path` of a file. `seed`, `validation` and `progress` are for
    the Gumbel learner, and `allow_errors` for the exact one. A limit on steps, unlike one on time,
    gives the same model on every machine.
    """
    if learner not in LEARNERS:
        raise CPGError(f"Unknown learner {learner!r}: choose exact or gumbel.")
    if learner == "gumbel" and allow_errors:
        raise CPGError("Only the exact learner can leave out wrong rows.")
    semantics = semantics or (resume.semantics if resume else Copy())
    given = _given(grammar, semantics, programs)
    rows = list(examples_of(examples))
    if not rows and not resume and not given:
        raise LearningError("There are no examples to learn from.")
    start = Model(grammar, semantics, {})
    cases, left_out = parse_cases(rows, start.parser, allow_errors)
    by_hand = frozenset(given)
    if resume:
        kept, earlier = carried_over(resume, start, cases)
        by_hand |= resume.given.intersection(kept)
        given = {module: Given(p, "the resumed model") for module, p in kept.items()} | given
        cases = simplest_first(earlier + cases)
    start = replace(start, programs={m: each.program for m, each in given.items()}, given=by_hand)
    budget = Budget(time_limit, step_limit)
    places = {module: each.place for module, each in given.items()}
    if learner == "gumbel":
        from cpg.learn.gumbel.trainer import train_gumbel  # It loads torch, which takes seconds.

        drawn = train_gumbel(start, cases, seed, list(examples_of(validation)), progress)
        outcome = _exactly(start, cases, places, 0, budget)
        outcome = outcome._replace(model=held_to(drawn, outcome.model), proved=False)
    else:
        outcome = _exactly(start, cases, places, allow_errors - len(left_out), budget)
    left_out += [case.example for case in outcome.left_out]
    signature = {
        "version": VERSION,
        "learner": learner,
        "seed": seed if learner == "gumbel" else None,
        "grammar": grammar_digest(grammar),
        "subset": subset_digest(rows),
        "examples": len(rows),
        "given": digest([(m, start.show(m)) for m in sorted(by_hand)]) if by_hand else None,
        "resumed": resume and resume.signature.get("subset"),
        "left_out": [quote(row) for row in sorted(left_out, key=lambda row: row.line)] or None,
        "proved_simplest": outcome.proved,
        "stopped_early": budget.ran_out or None,
        "steps": budget.spent,
    }
    return replace(outcome.model, signature={k: v for k, v in signature.items() if v is not None})


def _given(
    grammar: Grammar, semantics: AnySemantics, programs: str | os.PathLike[str]
) -> dict[str, Given]:
    if isinstance(programs, str):
        return read_programs(grammar, semantics, programs, "the programs") if programs else {}
    return read_programs(grammar, semantics, read_text(programs, GrammarError), str(programs))


def _exactly(
    start: Model, cases: list[Case], places: Mapping[str, str], allowed: int, budget: Budget
) -> Outcome:
    if not allowed and (pair := next(contradictions(cases), None)):
        pair.sort(key=lambda case: case.example.line)
        raise LearningError(
            f"One input has two different outputs:\n  {pair[0]}\n  {pair[1]}\n"
            "Correct one of them, or leave rows out with --allow-errors N.",
            tuple(case.example.line for case in pair),
        )
    outcome = learn_exactly(start, cases, not allowed, budget)
    # A label that differs only in its spaces is no mistake.
    left_out = [c for c in outcome.left_out if not reproduces_by_some_parse(outcome.model, c)]
    outcome = outcome._replace(left_out=left_out)
    if budget.ran_out and len(left_out) > allowed:
        return outcome._replace(model=_unsure_of(outcome.model, cases, left_out), left_out=[])
    if len(left_out) > allowed:
        raise no_fit(outcome, cases, places, allowed)
    # If another row could just as well be the wrong one, neither is believed.
    doubted = dict.fromkeys(
        [*left_out, *(c for row in left_out for c in outcome.suspects.get(row, ()))]
    )
    believed = [case for case in cases if case not in doubted]
    if len(doubted) > len(left_out):
        outcome = learn_exactly(start, believed, False, budget)
    model, misparsed = choose_parses(outcome.model, believed)
    if len(left_out) + len(misparsed) > allowed and not budget.ran_out:
        raise LearningError(
            f"No rule weights choose the right parse of every ambiguous row. {len(misparsed)} "
            "come out wrong:\n" + "".join(f"  {case}\n" for case in misparsed[:10]) + "Make the "
            "grammar less ambiguous, or accept them with --allow-errors N.",
            tuple(case.example.line for case in misparsed),
        )
    examples = tuple(row for row in model.examples if row not in {c.example for c in misparsed})
    return outcome._replace(
        model=replace(model, examples=examples), left_out=[*doubted, *misparsed]
    )


def _unsure_of(model: Model, cases: list[Case], unexplained: list[Case]) -> Model:
    """A search that was cut short leaves open each module that fails a row, or is in many such."""
    uses, failures = (
        Counter(m for case in rows for m in model.modules_of(case.derivation, case.words))
        for rows in (cases, unexplained)
    )
    blamed = {misfit(model, case).module for case in unexplained} - {""}
    blamed |= {module for module, count in failures.items() if 3 * count >= uses[module]}
    blamed -= model.given
    examples = (*model.examples, *(case.example for case in unexplained))
    return replace(model, undecided=model.undecided | blamed, examples=examples)
