"""A small network that gives each word its scores, from the word and its context."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from cpg.weighted.automaton import Trees
from cpg.weighted.chart import Array, matrix_product

CONTEXT_VIEWS = 5
MODULE_SCORES = 5  # So many of the `Columns` have a score for each module.
_FADING = 0.7  # How much a word of the context counts, next to the one that is a step nearer.
_PADDING_SCORE = -30.0


class Weights(NamedTuple):
    lexical: Array  # (feature, module): a word with the feature is the module's anchor.
    embedding: Array  # (feature, dimension)
    hidden: Array  # (dimension of a view of the context, unit)
    output: Array  # (unit, dimension or bias; column)
    link: Array  # (module, slot): the module fills the slot.
    unanchored: Array  # (module): no word stands for it.
    enter: Array  # (slot): its child comes before the others.


class Columns(NamedTuple):
    """One value for each kind of score that a word gets."""

    # These have a score for each module. The last three are for nodes that have no anchor.
    anchor: Any  # The word stands for the module.
    owner: Any  # The module owns the word.
    first: Any  # The word opens the module's span.
    last: Any
    cue: Any  # The word calls for the module from inside a child, or for an implied leaf.
    # These have one for each state, in which a node takes the word.
    own: Any
    own_anchor: Any
    # These have one for each slot.
    left: Any  # The word comes before this first child.
    left_anchor: Any
    slot_first: Any  # The word opens the child's span.
    slot_last: Any

    @classmethod
    def of(cls, modules: Any, states: Any, slots: Any) -> "Columns":
        """Give each kind of score the value for what it has a score for."""
        return cls(*[modules] * MODULE_SCORES, *[states] * 2, *[slots] * 4)


def column_counts(trees: Trees) -> Columns:
    modules, slots = trees.all.links.shape
    return Columns.of(modules, len(trees.all.state_node), slots)


def column_starts(trees: Trees) -> Columns:
    return Columns(0, *accumulate(column_counts(trees)[:-1]))


def encode(sentences: Sequence[list[list[str]]], numbers: Mapping[str, int]) -> Array:
    """Return numbered features, with the axes (word, sentence, feature). Number 0 is no feature."""
    most = max(len(word) for sentence in sentences for word in sentence)
    features = np.zeros((max(map(len, sentences)), len(sentences), most), np.intp)
    for index, sentence in enumerate(sentences):
        for place, word in enumerate(sentence):
            features[place, index, : len(word)] = [numbers.get(feature, 0) for feature in word]
    return features


@cache
def _context(length: int) -> Array:
    """Return the matrices that give each word itself, its neighbours and a sum of each side."""
    ahead = np.arange(length)[None] - np.arange(length)[:, None]
    fading = _FADING ** np.abs(ahead)
    views = [ahead == 0, ahead == -1, ahead == 1, fading * (ahead < -1), fading * (ahead > 1)]
    return np.stack(views).astype(np.float32)


def score_words(
    xp: Any,
    weights: Weights,
    features: Array,
    present: Array,
    dropout: Callable[[Array], Array] = lambda values: values,
) -> Array:
    """Return the scores, with the axes (word, sentence, column).

    `present` says which of the features count. A word with none is padding.
    """
    length, batch, _ = features.shape
    vectors = dropout((weights.embedding[features] * present[..., None]).sum(2))
    views = xp.asarray(_context(length)) @ vectors.reshape(length, -1)
    context = xp.moveaxis(views.reshape(CONTEXT_VIEWS, length, batch, -1), 0, 2)
    units = dropout(matrix_product(context.reshape(length, batch, -1), weights.hidden).clip(0))
    inputs = xp.concatenate([units, vectors, xp.ones_like(units[..., :1])], -1)
    scores = matrix_product(inputs, weights.output)
    modules = weights.lexical.shape[1]
    anchor = scores[..., :modules] + (weights.lexical[features] * present[..., None]).sum(2)
    # Each word has one owner, so this changes no probability. It keeps products within range.
    owner = scores[..., modules : 2 * modules] - xp.amax(anchor, -1).clip(0)[..., None]
    scores = xp.concatenate([anchor, owner, scores[..., 2 * modules :]], -1)
    return xp.where(present.any(2)[..., None], scores, _PADDING_SCORE)
