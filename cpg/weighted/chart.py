"""The chart of a sentence's derivations: one recurrence, over any semiring and array library.

A node covers a span of words, and owns those that its children do not cover. One word that it
owns may be its anchor, the word that stands for it. With + as the semiring's sum:

    waiting(s, i, j) = left(s, i) * (waiting(s, i+1, j) + entered(s, i+1, j))
    partial(q, i, j) = state(q, i, j-1) * own(q, j-1)
                       + waiting(q, i, j)                             if q is a single slot
                       + state(p, i, k) * filled(s, k, j)             for each arc p -s-> q
    filled(s, i, j)  = edge(s, i, j) * (partial(q, i, j) * close(q, i, j) * link(q, s)
                                        + whole(m, i, j) * link(m, s)
                                        + filled(t, i, j) * silent(t, i, j) * link(t, s))
    entered(s, i, j) = filled(s, i, j) * enter(s)
    state(q, i, j)   = partial(q, i, j) + entered(q, i, j)            if q is a single slot

Items of a node that is not finished come in two, without an anchor and with one. A silent node
owns no word, so it has the span of its child. That term is a cycle, unrolled a fixed number of
times. Training sums in torch. Translation maximises and then sums, in numpy.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Array = Any  # A numpy array or a torch tensor.

SILENT_NODES = 3  # The most that may stand directly above one another.
_CACHED_NUMBERS = 60_000  # About this many stay in a core's own cache.


class Semiring(NamedTuple):
    """A way to add weights, which are never negative and are multiplied as usual."""

    plus: Callable[[Array, Array], Array]
    total: Callable[[Array, int], Array]  # Along an axis.
    dot: Callable[[Array, Array], Array]  # Of the last axis with a matrix.


def matrix_product(array: Array, matrix: Array) -> Array:
    """Return `array @ matrix` as one product, where numpy would make one for each first index."""
    *axes, last = array.shape
    return (array.reshape(math.prod(axes), last) @ matrix).reshape(*axes, matrix.shape[1])


def _max_dot(array: Array, matrix: Array) -> Array:
    *axes, last = array.shape
    # With the summed axis first, numpy compares long runs of memory, which is much faster.
    columns = np.ascontiguousarray(array.reshape(math.prod(axes), last).T)
    greatest = np.zeros((columns.shape[1], matrix.shape[1]))
    step = 1 + _CACHED_NUMBERS // max(1, greatest.size)
    for at in range(0, last, step):
        terms = np.einsum("ij,ik->ijk", columns[at : at + step], matrix[at : at + step])
        np.maximum(greatest, terms.max(0), out=greatest)
    return greatest.reshape(*axes, matrix.shape[1])


SUM = Semiring(lambda a, b: a + b, lambda a, axis: a.sum(axis), matrix_product)
MAX = Semiring(np.maximum, lambda a, axis: a.max(axis), _max_dot)


class Factors(NamedTuple):
    """The weights of a batch. A list has an array for each width of span.

    Arrays of words and of spans have the axes (start, sentence, item). Those marked * have one
    more after the first, which says whether the node has its anchor.
    """

    left: Array  # * A word before the child in this slot, which is its parent's first.
    left_anchor: Array  # * The same word as the anchor.
    own: Array  # * A word that a node takes in this state.
    own_anchor: Array  # *
    whole: list[Array]  # A node that owns the whole span.
    whole_anchor: Array
    close: list[Array]  # * A node that ends in this state, with the children that it implies.
    silent: list[Array]
    edge: list[Array]  # A span that fills this slot.
    enter: Array  # (anchored, 1, slot)
    implied: Array  # (sentence, node): a leaf that covers no word.
    node_link: Array  # (node, slot)
    state_link: Array  # (state, slot)
    arc_source: Array
    arc_slot: Array
    arc_target: Array  # A matrix of zeros and ones, from arcs to the states of several slots.


class Row(NamedTuple):
    """The items of one width."""

    waiting: Array
    partial: Array
    whole: Array
    filled: list[Array]  # With at most 0, 1, ... silent nodes on top.
    state: Array


def fill_chart(xp: Any, semiring: Semiring, factors: Factors) -> list[Row]:
    """Return the rows of the chart, from width 1. `xp` is numpy or torch."""
    plus, total, dot = semiring

    def with_word(items: Array, word: Array, anchor: Array) -> Array:
        return plus(items * word, items[:, :1] * anchor)

    slots = factors.left.shape[-1]
    silent_link = factors.state_link[:slots]
    state = partial = xp.zeros_like(factors.own_anchor)
    waiting = entered = state[..., :slots]
    anchors = factors.whole_anchor
    # For each way to split a span in two, these hold the arcs' sources and their children.
    sources = state[None][:0, ..., factors.arc_source]
    children = sources[:, :, :1]
    rows = []
    for at in range(len(factors.whole)):
        if at:
            rest = plus(waiting, entered)[1:]
            waiting = with_word(rest, factors.left[:-at], factors.left_anchor[:-at])
            joined = dot(total(sources * children, 0), factors.arc_target)
            longer = with_word(state[:-1], factors.own[at:], factors.own_anchor[at:])
            partial = plus(longer, xp.concatenate([waiting, joined], -1))
            anchors = plus(anchors[:-1], factors.whole_anchor[at:])
        ended = total(partial * factors.close[at], 1)
        whole = factors.whole[at] * anchors
        with_words = plus(dot(ended, factors.state_link), dot(whole, factors.node_link))
        filled = [with_words * factors.edge[at]]
        for _ in range(SILENT_NODES):
            above = dot(filled[-1] * factors.silent[at], silent_link)
            filled.append(plus(with_words, above) * factors.edge[at])
        child = filled[-1][:, None]
        entered = child * factors.enter
        state = xp.concatenate([plus(partial[..., :slots], entered), partial[..., slots:]], -1)
        sources = xp.concatenate([sources, state[None, ..., factors.arc_source]])[:, :-1]
        children = xp.concatenate([child[None, ..., factors.arc_slot], children])[:, 1:]
        rows.append(Row(waiting, partial, whole, filled, state))
    return rows
