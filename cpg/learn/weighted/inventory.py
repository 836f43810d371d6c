"""Find the modules that a set of output trees is made of, and the types of their slots."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from cpg import limits
from cpg.errors import LimitError
from cpg.grammar.lexicon import Lexicon
from cpg.learn.partition import merge_overlapping
from cpg.learn.weighted.copying import Copying
from cpg.learn.weighted.shapes import Shape, shapes_of
from cpg.trees import Tree
from cpg.weighted.modules import Module, Node
from cpg.weighted.words import Phrase, Sentence

_FEWEST_USES_OF_A_HEAD = 8

_Seen = dict[tuple[int, int], set[int]]  # For a module and one of its slots, what filled it.


class Inventory(NamedTuple):
    modules: list[Module]
    fillers: list[list[int]]  # For each slot of each module in turn.
    trees: list[Node]
    names: list[list[tuple[Phrase, str]]]  # For each row, what it copies, and of which class.


def take_inventory(
    sentences: Sequence[Sentence], outputs: Sequence[Tree], lexicon: Lexicon
) -> Inventory:
    shapes = shapes_of(outputs)
    copying = Copying(sentences, shapes, lexicon)
    numbers: dict[Module, int] = {}

    def convert(shape: Shape, sentence: Sentence, names: list[tuple[Phrase, str]]) -> Node:
        module, value = shape.module, ""
        if not shape.children and (source := copying.source(shape, sentence)):
            module, value = Module(shape.place, spelling=source[0]), module.texts[0]
            names.append((source[1], shape.place))
        number = numbers.setdefault(module, len(numbers))
        return Node(number, tuple(convert(c, sentence, names) for c in shape.children), value)

    names: list[list[tuple[Phrase, str]]] = [[] for _ in shapes]
    trees = [convert(*row) for row in zip(shapes, sentences, names)]
    modules = list(numbers)
    if len(modules) > limits.WEIGHTED_MODULES:
        raise LimitError(
            f"The outputs have {len(modules):,} symbols that are not copied from their sentences. "
            f"A weighted model takes at most {limits.WEIGHTED_MODULES:,}."
        )
    seen: _Seen = defaultdict(set)
    for tree in trees:
        for parent, slot, child in links_of(tree, modules):
            seen[parent, slot].add(child)
    _add_other_arities(modules, seen)
    # Slots that share a filler have one type, so each may take the fillers of the others.
    type_of = merge_overlapping(seen.values())
    slots = [
        [sorted(type_of[min(seen[number, slot])]) for slot in range(module.slots)]
        for number, module in enumerate(modules)
    ]
    return Inventory(*_split_by_head(modules, slots, trees), names)


def links_of(node: Node, modules: Sequence[Module]) -> Iterator[tuple[int, int, int]]:
    """Yield each parent in a tree with one of its slots, and the child there."""
    for slot, child in enumerate(node.children):
        yield node.module, 0 if modules[node.module].is_list else slot, child.module
        yield from links_of(child, modules)


def _add_other_arities(modules: list[Module], seen: _Seen) -> None:
    """Where functions are passed by name, any function may be, and any such name may be called."""
    calls = {m.symbol: n for n, m in enumerate(modules) if len(m.texts) == 2 and m.symbol}
    leaves = {m.symbol: n for n, m in enumerate(modules) if m.texts == (m.symbol,)}
    if not (passed := sorted(calls.keys() & leaves.keys())):
        return
    like = calls[passed[0]]  # A new call is written and typed as this one is.
    slots = [found for found in seen.values() if any(leaves[name] in found for name in passed)]
    for name, leaf in leaves.items():
        if name not in calls and any(leaf in found for found in slots):
            texts = [text.replace(passed[0], name, 1) for text in modules[like].texts]
            calls[name] = len(modules)
            modules.append(Module(name, tuple(texts)))
            seen[calls[name], 0] = set(seen[like, 0])
            next(found for found in seen.values() if like in found).add(calls[name])
    for name in calls:
        if name not in leaves:
            leaves[name] = len(modules)
            modules.append(Module(name, (name,)))
        for found in slots:
            found.add(leaves[name])


def _split_by_head(
    modules: list[Module], slots: list[list[list[int]]], trees: list[Node]
) -> tuple[list[Module], list[list[int]], list[Node]]:
    """Give a module a variant for each leaf that is often the first of its children.

    In `and(state, ...)` that leaf says what the node is, so its parent and its other children
    should see it.
    """

    def head_of(node: Node) -> tuple[int, int] | None:
        if modules[node.module].slots < 2 or node.children[0].children or node.children[0].value:
            return None
        return node.module, node.children[0].module

    counts = Counter(pair for tree in trees for node in tree.nodes() if (pair := head_of(node)))
    common = [pair for pair, count in counts.items() if count >= _FEWEST_USES_OF_A_HEAD]
    variants = {pair: len(modules) + number for number, pair in enumerate(common)}
    for module, head in common:
        modules.append(replace(modules[module], head=modules[head].symbol))
        slots.append([[head], *slots[module][1:]])
        slots[module][0] = [filler for filler in slots[module][0] if filler != head]
    fillers = [
        found + [number for (module, _), number in variants.items() if module in found]
        for of_module in slots
        for found in of_module
    ]

    def convert(node: Node) -> Node:
        pair = head_of(node)
        number = variants.get(pair, node.module) if pair else node.module
        return Node(number, tuple(map(convert, node.children)), node.value)

    return modules, fillers, [convert(tree) for tree in trees]
