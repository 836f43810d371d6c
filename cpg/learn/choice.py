"""Learn from pairs alone: an exact model if the rows follow a grammar, and else a weighted one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from cpg import limits
from cpg.errors import CPGError, LearningError
from cpg.example import Example, examples_of
from cpg.files import StrPath
from cpg.grammar.lexicon import read_lexicon
from cpg.learn.induce.learner import HeldOut, Induction, induce_grammar
from cpg.model.interface import AnyModel
from cpg.trees import read_tree

INDUCERS = ("auto", "exact", "weighted")

_FEWEST_ROWS = 50  # With fewer, the held-out rows cannot tell two models apart.
_GOOD_ENOUGH = 0.9
_WRONG_COST = 2  # A wrong answer is this much worse than none.
# Wording looks free if this share of the sentences has a pair of words that no other has.
_FREE_SHARE, _FREE_SECONDS = 0.08, 2.0
_FREE_ROWS, _MAYBE_FREE_SECONDS = 150, 30.0  # Fewer rows of a grammar may look free too.


class Choice(NamedTuple):
    model: AnyModel
    induction: Induction | None  # Of an exact model.
    reason: str  # Why this kind was chosen. It is empty if there was no choice.


def induce(
    examples: Iterable[Any],
    *,
    learner: str = "auto",
    lexicon: StrPath | None = None,
    seed: int = 0,
    time_limit: float | None = None,
) -> AnyModel:
    """Learn a translator from pairs, a data frame or a `datasets.Dataset`, with no grammar.

    The model's signature has its learner, its counts on held-out rows, and the rows left out.
    A `lexicon` file lists names for the weighted learner.
    """
    return choose_model(
        examples, learner=learner, lexicon=lexicon, seed=seed, time_limit=time_limit
    ).model


def choose_model(
    examples: Iterable[Any],
    *,
    learner: str = "auto",
    lexicon: StrPath | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Callable[[str], Any] = lambda _: None,
) -> Choice:
    """With no time limit, the search for a grammar has its usual one, and training has none."""
    if learner not in INDUCERS:
        raise CPGError(f"With no grammar, the learner is {' or '.join(INDUCERS)}, not {learner!r}.")
    if lexicon and learner == "exact":
        raise CPGError("A lexicon of names is for the weighted learner, not the exact one.")
    rows = list(examples_of(examples))
    seconds = limits.INDUCTION_SECONDS if time_limit is None else time_limit

    def exact(seconds: float, reason: str = "") -> Choice:
        induction = induce_grammar(rows, seed=seed, time_limit=seconds, progress=progress)
        return Choice(induction.model, induction, reason)

    def weighted(seconds: float | None) -> AnyModel:
        from cpg.learn.weighted.learner import learn_weighted  # This imports torch.

        names = read_lexicon(lexicon) if lexicon else {}
        return learn_weighted(rows, names, seed, seconds, progress)

    if learner == "weighted" or lexicon:
        return Choice(weighted(time_limit), None, "")
    if learner == "exact":
        return exact(seconds)
    if len({row[:2] for row in rows}) < _FEWEST_ROWS:
        return exact(seconds, "there are too few rows for a weighted one")
    if not _are_trees(rows):
        return exact(seconds, "a weighted one needs outputs that are trees")
    is_free, share = _looks_free(rows), seconds / 2
    if is_free:
        are_many = len({row.input for row in rows}) >= _FREE_ROWS
        share = min(share, _FREE_SECONDS if are_many else _MAYBE_FREE_SECONDS)
    time_left = None if time_limit is None else time_limit - share
    try:
        first = exact(share, "it gets nearly all the held-out rows right")
    except LearningError:
        reason = "no grammar was found"
        if is_free:
            reason = "the wording is free, and a short search found no grammar"
        return Choice(weighted(time_left), None, reason)
    if _merit(first.model) >= _GOOD_ENOUGH:
        return first
    with suppress(CPGError):
        if _merit(second := weighted(time_left)) > _merit(first.model):
            return Choice(second, None, "it does better on held-out rows than an exact one")
    return first._replace(reason="a weighted one does no better on held-out rows")


def _merit(model: AnyModel) -> float:
    held_out = HeldOut(**model.signature["held_out"])
    return (held_out.right - _WRONG_COST * held_out.wrong) / max(1, sum(held_out))


def _are_trees(rows: Sequence[Example]) -> bool:
    try:
        return sum(bool(read_tree(row.output).children) for row in rows) > len(rows) / 2
    except CPGError:
        return False


def _looks_free(rows: Sequence[Example]) -> bool:
    """A grammar soon runs out of new pairs of words, names apart. People do not."""
    sentences = []
    for sentence, output in {row.input: row.output.casefold() for row in rows}.items():
        words = re.findall(r"\w+", sentence.casefold())
        kept = ["" if word[:3] in output or word.isdigit() else word for word in words]
        sentences.append(set(pairwise(kept)))
    counts = Counter(pair for pairs in sentences for pair in pairs)
    novel = sum(any(counts[pair] == 1 for pair in pairs) for pairs in sentences)
    return novel > _FREE_SHARE * len(sentences)
