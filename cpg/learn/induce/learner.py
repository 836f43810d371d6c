"""From pairs alone to a model: find a grammar, and give it to the exact learner."""

import random
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from cpg import limits
from cpg.deduction.hypergraph import collector_paused
from cpg.errors import CPGError, LearningError
from cpg.example import Example, examples_of
from cpg.learn.cases import quote
from cpg.learn.induce import dependencies
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.rows import Analysis, Row, tokenize
from cpg.learn.induce.search import Search
from cpg.learn.induce.types import generalise, witnesses
from cpg.learn.induce.writing import Draft, write
from cpg.learn.train import learn
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy
from cpg.programs.substitution.kind import Substitution

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 1000
_ROUNDS, _ROWS_A_ROUND = 6, 40


class HeldOut(NamedTuple):
    """How a model that was learned without these rows did on them."""

    right: int
    refused: int
    wrong: int


class Induction(NamedTuple):
    model: Model
    draft: Draft
    held_out: HeldOut
    examples: list[Example]  # The rows from which the exact learner learned the programs.
    unexplained: list[Example]  # The rows that the model refuses, or translates otherwise.


def induce(
    examples: Iterable[Any], *, seed: int = 0, time_limit: float = limits.INDUCTION_SECONDS
) -> Model:
    """Learn a translator from pairs, a polars frame or a `datasets.Dataset`, with no grammar.

    The model's signature has the counts on held-out rows, and the rows that it does not explain.
    """
    return induce_grammar(examples, seed=seed, time_limit=time_limit).model


def induce_grammar(
    examples: Iterable[Any],
    *,
    seed: int = 0,
    time_limit: float = limits.INDUCTION_SECONDS,
    progress: Callable[[str], None] = lambda _: None,
) -> Induction:
    """As `induce`, with the grammar as text. Raises NoGrammarError if most rows follow no rules."""
    clock = Clock(time_limit)
    distinct: dict[tuple[str, str], Example] = {}
    for example in examples_of(examples):
        distinct.setdefault(example[:2], example)
    if not distinct:
        raise LearningError("There are no examples to learn from.")
    with collector_paused():
        rows = [tokenize(example) for example in distinct.values()]
        search = Search(rows, seed, clock, progress)
        size = min(round(_HELD_OUT_SHARE * len(rows)), _MOST_HELD_OUT)
        held = set(random.Random(seed).sample(rows, size))
        verdicts: Counter[bool | None] = Counter()
        if held:
            trial = _fit(search, [row for row in rows if row not in held], clock, progress, False)
            verdicts.update(_is_right(trial.model, row.example) for row in held)
        result = _fit(search, rows, clock, progress, True)
    held_out = HeldOut(verdicts[True], verdicts[None], verdicts[False])
    signature = dict(result.model.signature, induced_from=len(rows), seed=seed)
    signature["held_out"] = held_out._asdict()
    signature["left_out"] = [quote(example) for example in result.unexplained]
    if not result.unexplained:
        del signature["left_out"]
    return result._replace(model=replace(result.model, signature=signature), held_out=held_out)


def _fit(
    search: Search, rows: list[Row], clock: Clock, progress: Callable[[str], None], is_final: bool
) -> Induction:
    from cpg.grammar.from_lark import from_lark  # Translating with a saved model needs no Lark.

    analyses = search.trees(rows)
    progress(f"Finding the types of {len(analyses):,} trees")
    accepts = generalise(analyses, clock)
    draft = write(
        analyses, accepts, dependencies.entries_of(list(accepts)) if search.layout else {}
    )
    semantics = Substitution(draft.dictionary, search.layout) if search.layout else Copy()
    grammar = from_lark(draft.grammar, "the induced grammar", draft.lexicon)
    taught = _teaching_rows(analyses, draft)
    for _ in range(_ROUNDS):
        clock.check()
        progress(f"Learning the programs from {len(taught):,} rows")
        model = learn(grammar, taught, semantics=semantics, time_limit=clock.left)
        failed = [a.row.example for a in analyses if not _is_right(model, a.row.example)]
        new = [example for example in failed if example not in taught]
        if not new:
            break
        taught += new[:_ROWS_A_ROUND]
    explained = {analysis.row for analysis in analyses}
    others = [row.example for row in rows if row not in explained and is_final]
    failed += [example for example in others if not _is_right(model, example)]
    failed.sort(key=lambda example: example.line)
    return Induction(model, draft, HeldOut(0, 0, 0), taught, failed)


def _teaching_rows(analyses: list[Analysis], draft: Draft) -> list[Example]:
    """Short rows that show each rule in each place, and each sense of each word to be learned."""
    known = {word for words in draft.lexicon.values() for word, lemma in words.items() if lemma}
    chosen = set(witnesses(analyses, rows_a_filling=1, words_a_slot=3))
    senses: set[tuple[str, str | None]] = set()
    for analysis in analyses:
        row = analysis.row
        own = {
            (w, t)
            for w, t, kind in zip(row.words, row.links, row.kinds)
            if w == kind and w not in known
        }
        if not own <= senses:
            chosen.add(analysis)
            senses |= own
    return [analysis.row.example for analysis in analyses if analysis in chosen]


def _is_right(model: Model, example: Example) -> bool | None:
    """None if the model refuses."""
    try:
        return model.translate(example.input).split() == example.output.split()
    except CPGError:
        return None
