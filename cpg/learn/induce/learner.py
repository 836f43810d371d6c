"""From pairs alone to a model: find a grammar, and give it to the exact learner."""

import random
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from cpg import limits
from cpg.deduction.hypergraph import collector_paused
from cpg.errors import CPGError, GrammarError, LearningError, NoGrammarError
from cpg.example import Example, examples_of
from cpg.grammar.grammar import Grammar
from cpg.learn.cases import quote
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.drafts.writing import Draft
from cpg.learn.induce.rows import Row, tokenize
from cpg.learn.induce.search import Search, search_for, usable
from cpg.learn.train import learn
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy
from cpg.programs.notation import write_programs

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 1000
_MOST_WRONG = 0.25  # More than wrong labels would explain.
_MOST_MISPARSED, _MOST_MISTRANSLATED = 0.005, 0.08
FEW_ROWS = 50
_STEPS = 200_000  # Of the exact learner's search in one round.
_ROUNDS, _ROWS_A_ROUND = 6, 40


class HeldOut(NamedTuple):
    """How a model that was learned without these rows did on them."""

    right: int
    refused: int
    wrong: int


_UNTESTED = HeldOut(0, 0, 0)


class Induction(NamedTuple):
    model: Model
    draft: Draft
    programs: str  # Those that came with the grammar, as a programs file.
    held_out: HeldOut
    examples: list[Example]  # The rows from which the exact learner learned the programs.
    unexplained: list[Example]  # The rows that the model refuses, or translates otherwise.


def induce_grammar(
    examples: Iterable[Any],
    *,
    seed: int = 0,
    time_limit: float = limits.INDUCTION_SECONDS,
    progress: Callable[[str], None] = lambda _: None,
    hold_out: bool = True,
) -> Induction:
    """A model, with its grammar as text. Raises NoGrammarError if most rows follow no rules.

    With few rows, the model is the same whether or not some are first held out to test on.
    """
    clock = Clock(time_limit)
    distinct: dict[tuple[str, str], Example] = {}
    for example in examples_of(examples):
        distinct.setdefault(example[:2], example)
    if not distinct:
        raise LearningError("There are no examples to learn from.")

    def learner(rows: list[Row]) -> Callable[[list[Row]], Induction]:
        return partial(_fit, search_for(rows, seed, clock, progress), clock, progress)

    with collector_paused():
        rows = [tokenize(example) for example in distinct.values()]
        fit = learner(rows)
        held_out = _held_out(fit, rows, seed) if hold_out else _UNTESTED
        if len(rows) <= FEW_ROWS:  # A rule may have rested on the rows that were held out.
            fit = learner(rows)
        result = fit(rows)
    facts = {"induced_from": len(rows), "seed": seed, "held_out": held_out._asdict()}
    if result.unexplained:
        facts["left_out"] = [quote(example) for example in result.unexplained]
    return result._replace(model=result.model.signed(facts), held_out=held_out)


def _held_out(fit: Callable[[list[Row]], Induction], rows: list[Row], seed: int) -> HeldOut:
    size = min(round(_HELD_OUT_SHARE * len(rows)), _MOST_HELD_OUT)
    if not size:
        return _UNTESTED
    held = set(random.Random(seed).sample(rows, size))
    try:
        model = fit([row for row in rows if row not in held]).model
    except NoGrammarError:
        if len(rows) > FEW_ROWS:
            raise
        return HeldOut(right=0, refused=size, wrong=0)
    verdicts = Counter(is_right(model, row.example) for row in held)
    right, wrong = verdicts[True], verdicts[False]
    if wrong > max(2, _MOST_WRONG * (right + wrong)):
        raise NoGrammarError(
            f"No grammar was found: the best one is wrong on {wrong:,} of the {right + wrong:,} "
            "held-out rows that it translates. You can write a grammar, and use `cpg train`."
        )
    return HeldOut(right, verdicts[None], wrong)


def _programs_text(grammar: Grammar, draft: Draft) -> str:
    names = {module: rules[0].alias for module, rules in grammar.modules.items()}
    names |= {module: module for module in grammar.word_modules}
    given = {module: draft.programs[n] for module, n in names.items() if n in draft.programs}
    return write_programs(grammar, Copy(), given)


def _fit(search: Search, clock: Clock, say: Callable[[str], None], rows: list[Row]) -> Induction:
    """The exact learner starts from a few rows, and is then given those that it gets wrong."""
    from cpg.grammar.from_lark import from_lark  # Translating with a saved model needs no Lark.

    draft, semantics, explained, taught = search(usable(rows))
    try:
        grammar = from_lark(draft.grammar, "the induced grammar", draft.lexicon)
    except GrammarError:
        raise NoGrammarError(
            "No grammar was found: sentences of one form have outputs of different forms, and "
            "nothing in them says which. You can write a grammar, and use `cpg train`."
        ) from None
    programs = _programs_text(grammar, draft)
    refuted: set[Example] = set()
    for round_ in range(_ROUNDS):
        clock.check()
        say(f"Learning the programs from {len(taught):,} rows")
        try:
            model = learn(
                grammar,
                taught,
                semantics=semantics,
                programs=programs,
                time_limit=clock.left,
                step_limit=_STEPS,
            )
        except LearningError as error:
            # Trees overlook spacing and agreement, so a row with a tree may still be wrong.
            blamed = {example for example in taught if example.line in error.lines}
            if not blamed or round_ == _ROUNDS - 1:
                raise NoGrammarError(
                    f"No programs fit the grammar that was found. {error}"
                ) from None
            refuted |= blamed
            taught = [example for example in taught if example not in blamed]
            continue
        failed = [each for each in clock.watching(explained) if not is_right(model, each)]
        new = [example for example in failed if example not in refuted and example not in taught]
        if not new or round_ == _ROUNDS - 1:
            break
        taught = taught + new[:_ROWS_A_ROUND]
    model, failed = _checked(model, rows, explained, failed)
    return Induction(model, draft, programs, _UNTESTED, taught, failed)


def _checked(
    model: Model, rows: list[Row], explained: list[Example], failed: list[Example]
) -> tuple[Model, list[Example]]:
    """Return the model with all the rows that it fails, or raise NoGrammarError if it is poor.

    The `explained` rows are those that the grammar derives, and `failed` is a part of them.
    """
    # A wrong label seldom has a tree. So if the model gets rows with one wrong, it is at fault.
    if model.weights and _wrong(model, failed) > _MOST_MISPARSED * len(explained):
        model = replace(model, weights={})  # It then refuses what has two translations.
        failed = [example for example in explained if not is_right(model, example)]
    if (wrong := _wrong(model, failed)) > max(2, _MOST_MISTRANSLATED * len(explained)):
        raise NoGrammarError(
            f"No grammar was found: the best one is wrong on {wrong:,} of the rows that its own "
            "rules derive. You can add rows, or write a grammar and use `cpg train`."
        )
    derived = set(explained)
    others = [row.example for row in rows if row.example not in derived]
    failed = failed + [example for example in others if not is_right(model, example)]
    if 2 * len(failed) > len(rows):
        raise NoGrammarError(
            f"No grammar was found: the best one translates only {len(rows) - len(failed):,} of "
            f"{len(rows):,} rows. You can write a grammar, and use `cpg train`."
        )
    return model, sorted(failed, key=lambda example: example.line)


def _wrong(model: Model, examples: list[Example]) -> int:
    """How many get another output, and not just other spacing."""
    outputs = [guess.output for guess in model.guesses([e.input for e in examples], advise=False)]
    return sum(
        output is not None and "".join(output.split()) != "".join(example.output.split())
        for output, example in zip(outputs, examples)
    )


def is_right(model: Model, example: Example) -> bool | None:
    """None if the model refuses."""
    try:
        return model.decide(example.input).split() == example.output.split()
    except CPGError:
        return None
