"""Read the best derivation out of a chart that was filled by maximising."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np

from cpg.weighted.automaton import Automaton
from cpg.weighted.chart import SILENT_NODES, Factors, Row
from cpg.weighted.modules import ROOT, Node

_ANCHOR = -1  # In place of a slot, this marks a node's anchor among its children.

_Found = list[tuple[int, Node]]  # Children with their slots, in the order of the sentence.


@dataclass
class Backtrace:
    """Each method finds which term of its line of the recurrence was the greatest."""

    automaton: Automaton
    factors: Factors
    rows: list[Row]
    sentence: int  # Its place in the batch.

    def best(self) -> Node:
        root, end = self.automaton.roots[0], len(self.rows)
        return self._node(ROOT, root, self._state(root, 0, 0, end), 0, end)

    def _filled(self, slot: int, start: int, end: int, silent: int = SILENT_NODES) -> Node:
        factors, at, here = self.factors, end - start - 1, (start, self.sentence)
        row, link = self.rows[at], factors.state_link[:, slot]
        ended = row.partial[start, :, self.sentence] * factors.close[at][start, :, self.sentence]
        terms = [row.whole[here] * factors.node_link[:, slot], ended.max(0) * link]
        if silent:
            below = row.filled[silent - 1][here] * factors.silent[at][here]
            terms.append(below * link[: len(below)])
        best = int(np.concatenate(terms).argmax())
        nodes, states = len(terms[0]), len(link)
        if best < nodes:
            anchor = start + int(factors.whole_anchor[start:end, self.sentence, best].argmax())
            return self._node(best, states + best, _anchor(anchor), start, end)
        state = best - nodes
        if state < states:
            anchored = int(ended[:, state].argmax())
            found = self._state(state, anchored, start, end, may_be_entered=False)
        else:
            state -= states
            found = [(state, self._filled(state, start, end, silent - 1))]
        return self._node(self.automaton.state_node[state], state, found, start, end)

    def _state(
        self, state: int, anchored: int, start: int, end: int, may_be_entered: bool = True
    ) -> _Found:
        factors, rows, at, sentence = self.factors, self.rows, end - start - 1, self.sentence
        terms: list[tuple[float, Callable[[], _Found]]] = []
        if at:
            shorter = rows[at - 1].state[start, :, sentence, state]
            weight = shorter[anchored] * factors.own[end - 1, 0, sentence, state]
            terms.append((weight, lambda: self._state(state, anchored, start, end - 1)))
            weight = shorter[0] * factors.own_anchor[end - 1, anchored, sentence, state]
            terms.append((weight, lambda: self._state(state, 0, start, end - 1) + _anchor(end - 1)))
        if state < len(self.automaton.slot_column):
            weight = rows[at].waiting[start, anchored, sentence, state]
            terms.append((weight, lambda: self._waiting(state, anchored, start, end)))
            if may_be_entered:
                weight = self._entered(state, start, end)[anchored]
                terms.append((weight, lambda: [(state, self._filled(state, start, end))]))
        for arc in np.flatnonzero(self.automaton.arc_target == state).tolist():
            source, slot = self.automaton.arc_source[arc], self.automaton.arc_slot[arc]
            for middle in range(start + 1, end):
                weight = rows[middle - start - 1].state[start, anchored, sentence, source]
                weight *= rows[end - middle - 1].filled[-1][middle, sentence, slot]
                terms.append((weight, partial(self._join, arc, anchored, start, middle, end)))
        return max(terms, key=itemgetter(0))[1]()

    def _join(self, arc: int, anchored: int, start: int, middle: int, end: int) -> _Found:
        source, slot = self.automaton.arc_source[arc], self.automaton.arc_slot[arc]
        earlier = self._state(source, anchored, start, middle)
        return [*earlier, (slot, self._filled(slot, middle, end))]

    def _waiting(self, slot: int, anchored: int, start: int, end: int) -> _Found:
        waiting = self.rows[end - start - 2].waiting[start + 1, :, self.sentence, slot]
        entered = self._entered(slot, start + 1, end)
        rest = np.maximum(waiting, entered)
        as_anchor = rest[0] * self.factors.left_anchor[start, anchored, self.sentence, slot]
        found = []
        if as_anchor > rest[anchored] * self.factors.left[start, 0, self.sentence, slot]:
            found, anchored = _anchor(start), 0
        if waiting[anchored] > entered[anchored]:
            return found + self._waiting(slot, anchored, start + 1, end)
        return [*found, (slot, self._filled(slot, start + 1, end))]

    def _entered(self, slot: int, start: int, end: int) -> list[float]:
        filled = self.rows[end - start - 1].filled[-1][start, self.sentence, slot]
        return list(filled * self.factors.enter[:, 0, slot])

    def _node(self, node: int, ending: int, found: _Found, start: int, end: int) -> Node:
        modules = self.automaton.node_module
        for slot in self.automaton.missing[ending]:
            if slot >= 0:
                implied = self.factors.implied[self.sentence] * self.factors.node_link[:, slot]
                found.append((slot, Node(int(modules[implied.argmax()]))))
        found.sort(key=itemgetter(0))  # A list keeps its order, as it has one slot.
        children = tuple(child for slot, child in found if slot != _ANCHOR)
        anchor = next((child.start for slot, child in found if slot == _ANCHOR), None)
        return Node(int(modules[node]), children, "", start, end, anchor)


def _anchor(word: int) -> _Found:
    return [(_ANCHOR, Node(ROOT, start=word))]
