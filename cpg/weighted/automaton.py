"""The grammars that the chart runs: that of all trees, and that of one given tree.

A node takes its children in the order that the sentence has them, so it is a small automaton
whose states are the sets of slots filled so far. State number s, for each slot s, is the state in
which only that slot is filled. The states of two or more slots come after those.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpg.weighted.modules import MAX_SLOTS, Module, Node

Indices = NDArray[np.intp]

# These stand for a slot in `Automaton.missing`, and index two columns that follow the slots.
NOTHING, IMPOSSIBLE = -2, -1
_MAX_SHUFFLED = 7  # The children of a longer list must come in the order of the output.


class Automaton(NamedTuple):
    node_module: Indices
    node_sentence: Indices  # Which sentence of the batch the node belongs to.
    slot_column: Indices  # The same slot in the grammar of all trees, whose weights it has.
    state_node: Indices
    state_column: Indices
    arc_source: Indices  # An arc fills one more slot.
    arc_slot: Indices
    arc_target: Indices
    missing: Indices  # The slots still to fill, for each state and then for each node's start.
    links: NDArray[np.bool_]  # Whether a node may fill a slot.
    roots: Indices  # For each sentence, the state in which the root has its child.
    values: list[str]  # What each node must copy, or "" for anything.
    is_given: bool  # Whether each sentence has its own nodes.


class _Shape(NamedTuple):
    """The automaton of one node. A state is a set of slots, as a bit mask."""

    states: list[int]  # Those of two or more slots.
    arcs: list[tuple[int, int, int]]  # Source, slot and target.
    missing: dict[int, list[int]]  # For the states in which the node may end.


_LATER = 0b11  # The state of a list with two or more children.


@cache
def _fixed(slots: int) -> _Shape:
    sets = range(1 << slots)
    missing = {state: [slot for slot in range(slots) if not state >> slot & 1] for state in sets}
    arcs = [(state, slot, state | 1 << slot) for state in sets[1:] for slot in missing[state]]
    return _Shape([state for state in sets if state.bit_count() > 1], arcs, missing)


def _any_list(fewest: int) -> _Shape:
    ends: dict[int, list[int]] = {_LATER: [], 1: []} if fewest == 1 else {_LATER: []}
    return _Shape([_LATER], [(1, 0, _LATER), (_LATER, 0, _LATER)], ends)


def _given_list(children: Sequence[Node]) -> _Shape:
    """Equal children come in one order only, so that no derivation is counted twice."""
    size = len(children)
    ends: dict[int, list[int]] = {(1 << size) - 1: []}
    if size > _MAX_SHUFFLED:
        arcs = [((1 << slot) - 1, slot, (2 << slot) - 1) for slot in range(1, size)]
        return _Shape([target for _, _, target in arcs], arcs, ends)
    equal = [(a, b) for a, b in combinations(range(size), 2) if children[a] == children[b]]

    def in_order(state: int) -> bool:
        return all(state >> early & 1 or not state >> late & 1 for early, late in equal)

    shape = _fixed(size)
    arcs = [arc for arc in shape.arcs if in_order(arc[0]) and in_order(arc[2])]
    return _Shape([state for state in shape.states if in_order(state)], arcs, ends)


class Trees:
    """The grammar of all well-typed trees, and a maker of grammars for single trees."""

    def __init__(self, modules: Sequence[Module], fillers: Sequence[Sequence[int]]) -> None:
        """`fillers` has, for each slot of each module in turn, the modules that may fill it."""
        self.modules = modules
        self.first_slot = [0, *accumulate(module.slots for module in modules)]
        slots = self.first_slot[-1]
        self._shapes = [_any_list(m.fewest) if m.is_list else _fixed(m.slots) for m in modules]
        later = [(m, state) for m, shape in enumerate(self._shapes) for state in shape.states]
        self._column = {key: slots + number for number, key in enumerate(later)}
        self._links = np.zeros((len(modules), slots), bool)
        for slot, allowed in enumerate(fillers):
            self._links[allowed, slot] = True
        self.all = self.some(range(len(modules)))

    def some(self, modules: Sequence[int]) -> Automaton:
        """Return the grammar of all trees that are made of these modules. The root is the first."""
        builder = _Builder()
        for module in modules:
            shape = self._shapes[module]
            builder.add(module, 0, shape, *self._columns(module, self.modules[module].slots, shape))
        links = self._links[np.ix_(modules, builder.slot_column)]
        return builder.finish(links, [0], is_given=False)

    def only(self, trees: Sequence[Node]) -> Automaton:
        """Return the grammar in which each sentence of a batch has just the tree given for it."""
        builder = _Builder()
        roots = []
        for sentence, tree in enumerate(trees):
            roots.append(len(builder.slot_node))
            self._add(builder, tree, sentence)
        links = np.zeros((len(builder.node_module), len(builder.slot_node)), bool)
        links[builder.children, range(len(builder.slot_node))] = True
        return builder.finish(links, roots, is_given=True)

    def _add(self, builder: "_Builder", node: Node, sentence: int) -> None:
        size = len(node.children)
        shape = _given_list(node.children) if self.modules[node.module].is_list else _fixed(size)
        first = len(builder.slot_node)
        columns = self._columns(node.module, size, shape)
        builder.add(node.module, sentence, shape, *columns, value=node.value)
        builder.children += [0] * size
        for slot, child in enumerate(node.children, first):
            builder.children[slot] = len(builder.node_module)
            self._add(builder, child, sentence)

    def _columns(self, module: int, slots: int, shape: _Shape) -> tuple[list[int], list[int]]:
        first = self.first_slot[module]
        if self.modules[module].is_list:
            return [first] * slots, [self._column[module, _LATER]] * len(shape.states)
        return [*range(first, first + slots)], [self._column[module, s] for s in shape.states]


class _Builder:
    def __init__(self) -> None:
        self.node_module: list[int] = []
        self.node_sentence: list[int] = []
        self.values: list[str] = []
        self.shapes: list[_Shape] = []
        self.slot_node: list[int] = []
        self.slot_column: list[int] = []
        self.later_column: list[int] = []
        self.sizes: list[int] = []
        self.children: list[int] = []  # In given trees, the node in each slot.

    def add(
        self,
        module: int,
        sentence: int,
        shape: _Shape,
        slot_columns: list[int],
        state_columns: list[int],
        value: str = "",
    ) -> None:
        self.slot_node += [len(self.node_module)] * len(slot_columns)
        self.slot_column += slot_columns
        self.later_column += state_columns
        self.node_module.append(module)
        self.node_sentence.append(sentence)
        self.values.append(value)
        self.shapes.append(shape)
        self.sizes.append(len(slot_columns))

    def finish(self, links: NDArray[np.bool_], roots: list[int], is_given: bool) -> Automaton:
        slots, nodes = len(self.slot_node), len(self.node_module)
        states = slots + len(self.later_column)
        state_node = list(self.slot_node)
        arcs = []
        missing = np.full((states + nodes, MAX_SLOTS), IMPOSSIBLE)
        first = 0
        for node, (shape, size) in enumerate(zip(self.shapes, self.sizes)):
            number = {0: states + node} | {1 << slot: first + slot for slot in range(size)}
            for state in shape.states:
                number[state] = len(state_node)
                state_node.append(node)
            arcs += [(number[old], first + slot, number[new]) for old, slot, new in shape.arcs]
            for state, unfilled in shape.missing.items():
                row = [first + slot for slot in unfilled]
                missing[number[state]] = row + [NOTHING] * (MAX_SLOTS - len(row))
            first += size
        source, slot, target = np.array(arcs, np.intp).reshape(-1, 3).T.copy()
        return Automaton(
            np.array(self.node_module),
            np.array(self.node_sentence),
            np.array(self.slot_column),
            np.array(state_node),
            np.array(self.slot_column + self.later_column),
            source,
            slot,
            target,
            missing,
            links,
            np.array(roots),
            self.values,
            is_given,
        )
