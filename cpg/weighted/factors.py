"""From the scores of words to the weights that the chart multiplies, in numpy or in torch."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from cpg.weighted.automaton import Automaton, Trees
from cpg.weighted.chart import Array, Factors, Semiring
from cpg.weighted.modules import Module
from cpg.weighted.scores import Columns, Weights, column_counts, column_starts
from cpg.weighted.words import NAME_WORDS, Sentence

# A word that could stand for a module is also a cue for it, though a weaker one.
_CUE_SHARE, _CUE_WEIGHT = 0.5, 0.1
_COPY_COST = 2.0  # For each word that is copied.

# What a module writes for some words of a sentence, or None if it cannot copy them.
Copier = Callable[[Module, Sentence, int, int], str | None]


class Plan(NamedTuple):
    """An automaton, as the arrays that its weights are made with."""

    columns: Array  # Of the scores, kind after kind.
    counts: list[int]
    is_plain_leaf: Array
    copies: Array
    node_module: Array
    state_node: Array
    slot_column: Array
    links: Array
    missing: Array
    arc_source: Array
    arc_slot: Array
    arc_target: Array

    def converted(self, convert: Callable[[Array], Array]) -> "Plan":
        """Return the plan with its arrays in another library."""
        return Plan._make(each if isinstance(each, list) else convert(each) for each in self)


def plan(trees: Trees, automaton: Automaton) -> Plan:
    slots, states = len(automaton.slot_column), len(automaton.state_node)
    # The grammar of given trees reads the scores of a batch as one long row.
    offset = automaton.node_sentence * sum(column_counts(trees))
    nodes = automaton.node_module + offset
    of_state = automaton.state_column + offset[automaton.state_node]
    items = Columns.of(nodes, of_state, of_state[:slots])
    modules = [trees.modules[index] for index in automaton.node_module]
    return Plan(
        np.concatenate([some + start for some, start in zip(items, column_starts(trees))]),
        [len(some) for some in items],
        np.array([not module.slots and not module.spelling for module in modules]),
        np.array([float(module.spelling is not None) for module in modules]),
        automaton.node_module,
        automaton.state_node,
        automaton.slot_column,
        automaton.links,
        automaton.missing[:, : max(1, int((automaton.missing >= 0).sum(1).max()))],
        automaton.arc_source,
        automaton.arc_slot,
        (automaton.arc_target[:, None] == np.arange(slots, states)).astype(float),
    )


def may_own(
    trees: Trees, automaton: Automaton, sentences: Sequence[Sentence], copier: Copier
) -> Array:
    """Return whether each node may own the whole of each span, by (span, sentence, node).

    A node that copies may own only words that it can write, and in a given tree only its value.
    """
    length = max(len(sentence.words) for sentence in sentences)
    first_span = [0, *accumulate(range(length, 0, -1))]  # Of each width.
    batch = 1 if automaton.is_given else len(sentences)
    allowed = np.ones((first_span[-1], batch, len(automaton.values)), bool)
    for node, (number, value) in enumerate(zip(automaton.node_module, automaton.values)):
        module = trees.modules[number]
        if not module.spelling:
            continue
        allowed[..., node] = False
        own = [sentences[automaton.node_sentence[node]]] if automaton.is_given else sentences
        for index, sentence in enumerate(own):
            for start, end in sentence.spans(NAME_WORDS):
                written = copier(module, sentence, start, end)
                if written and value in ("", written):
                    allowed[first_span[end - start - 1] + start, index, node] = True
    return allowed


def factors_of(
    xp: Any, semiring: Semiring, weights: Weights, plan: Plan, scores: Array, allowed: Array
) -> Factors:
    length, batch = len(scores), allowed.shape[1]
    chosen = _take(xp, scores.reshape(length, batch, -1), plan.columns)
    word = Columns(*_split(xp, _double(xp, chosen), plan.counts, -1))
    slots, states = len(plan.slot_column), len(plan.state_node)
    cue = xp.exp(word.cue + _CUE_SHARE * word.anchor) * _CUE_WEIGHT
    by_node = xp.stack([word.anchor, word.owner, word.first, word.last, cue])
    anchor, owner, first, last, state_cue = _take(xp, by_node, plan.state_node)
    opens, closes, holds = (xp.asarray(matrix) for matrix in _span_matrices(length))

    def over_spans(matrix: Array, values: Array) -> Array:
        return (matrix @ values.reshape(length, -1)).reshape(len(matrix), batch, -1)

    def of_ends(first: Array, last: Array) -> Array:
        return over_spans(opens, first) + over_spans(closes, last)

    link = _take(xp, weights.link[plan.node_module], plan.slot_column)
    link = xp.exp(_double(xp, link)) * plan.links
    unanchored = xp.exp(_double(xp, weights.unanchored[plan.node_module]))
    implied = (1 + cue.sum(0)) * unanchored * plan.is_plain_leaf
    implying = _weight_of_implying(xp, semiring.dot(implied, link), plan.missing)

    # Every word of a copied value counts as its anchor.
    copied = of_ends(word.first, word.last) + over_spans(holds, word.anchor - _COPY_COST)
    whole = xp.exp(over_spans(holds, word.owner) + copied * plan.copies)
    close = xp.exp(of_ends(first, last)) * (1 + over_spans(holds, state_cue))
    close = close * unanchored[plan.state_node]
    close = xp.stack([close, xp.ones_like(close)], 1) * implying[:, :states]
    enter = xp.exp(_double(xp, weights.enter[plan.slot_column]))

    def by_width(spans: Array) -> list[Array]:
        return _split(xp, spans, list(range(length, 0, -1)), 0)

    def anchored(scores: Array) -> Array:
        return xp.stack([xp.zeros_like(scores), xp.exp(scores)], 1)

    return Factors(
        left=xp.exp(word.left + owner[..., :slots])[:, None],
        left_anchor=anchored(word.left_anchor + (owner + anchor)[..., :slots]),
        own=xp.exp(word.own + owner)[:, None],
        own_anchor=anchored(word.own_anchor + owner + anchor),
        whole=by_width(whole * implying[:, states:] * allowed),
        whole_anchor=xp.exp(word.anchor * (1 - plan.copies)),
        close=by_width(close),
        silent=by_width(close[:, 0, :, :slots] * enter),
        edge=by_width(xp.exp(of_ends(word.slot_first, word.slot_last))),
        enter=xp.stack([enter, xp.zeros_like(enter)])[:, None],
        implied=implied,
        node_link=link,
        state_link=link[plan.state_node],
        arc_source=plan.arc_source,
        arc_slot=plan.arc_slot,
        arc_target=plan.arc_target,
    )


def _weight_of_implying(xp: Any, by_slot: Array, missing: Array) -> Array:
    """Return, for each way to end a node, the weight of implying the children that it lacks."""
    one = xp.ones_like(by_slot[:, :1])
    each = xp.concatenate([by_slot, one, xp.zeros_like(one)], -1)[:, missing]
    product = each[..., 0]
    for column in range(1, missing.shape[1]):
        product = product * each[..., column]
    return product


@cache
def _span_matrices(length: int) -> list[Array]:
    """Return which word opens each span, which closes it, and which words it holds."""
    spans = [(i, i + width) for width in range(1, length + 1) for i in range(length - width + 1)]
    start, end = np.array(spans).T[..., None]
    word = np.arange(length)
    matrices = word == start, word == end - 1, (start <= word) & (word < end)
    return [matrix.astype(float) for matrix in matrices]


# numpy and torch spell these three differently.


def _double(xp: Any, array: Array) -> Array:
    return array.astype(float) if xp is np else array.double()


def _take(xp: Any, array: Array, columns: Array) -> Array:
    return array.take(columns, -1) if xp is np else array.index_select(-1, columns)


def _split(xp: Any, array: Array, sizes: list[int], axis: int) -> list[Array]:
    if xp is np:
        return np.split(array, list(accumulate(sizes[:-1])), axis)
    return list(array.split(sizes, axis))
