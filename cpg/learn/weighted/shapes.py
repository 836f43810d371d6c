"""Put output trees in the shape of modules: one root, lists, fixed keys and few children."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cpg.learn.partition import merge_overlapping
from cpg.trees import Tree
from cpg.weighted.modules import MAX_SLOTS, Module, is_member

_BRACKETS = "()", "[]", "{}"


class Shape(NamedTuple):
    module: Module
    children: tuple["Shape", ...]
    place: str  # The function or key that it is under, as the name of a class.

    def nodes(self) -> Iterator["Shape"]:
        yield self
        for child in self.children:
            yield from child.nodes()


def shapes_of(trees: Sequence[Tree]) -> list[Shape]:
    # A call that wraps every output, as `answer(...)` may, is the root. Otherwise one is added.
    if len({tree.texts for tree in trees}) == 1 and len(trees[0].children) == 1:
        trees = [tree._replace(symbol="") for tree in trees]
    else:
        trees = [Tree("", (tree,), ("", "")) for tree in trees]
    shaper = _Shaper(trees)
    return [shaper.shape(tree, "", "") for tree in trees]


def _class_name(symbol: str) -> str:
    """Return a symbol as a lexicon names it: `"city":` is CITY."""
    return re.sub(r"[^A-Z0-9]+", "_", symbol.upper()).strip("_") or "VALUE"


def _keys(tree: Tree) -> tuple[str, ...]:
    return tuple(child.symbol for child in tree.children if is_member(child.symbol, child.texts))


def _without_spaces(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple("".join(text.split()) for text in texts)


class _Shaper:
    def __init__(self, trees: Sequence[Tree]) -> None:
        nodes = [node for tree in trees for node in tree.nodes() if node.children]
        objects = dict.fromkeys(_keys(node) for node in nodes if node.symbol == "{}")
        self.related_keys = merge_overlapping(map(set, objects))
        # Outputs may differ in their spaces alone. Those are all written the usual way.
        self.layouts: dict[tuple[str, ...], tuple[str, ...]] = {}
        for texts, _ in Counter(node.texts for node in nodes).most_common():
            self.layouts.setdefault(_without_spaces(texts), texts)
        groups: dict[tuple[str, str], list[Tree]] = defaultdict(list)
        for parent in nodes:
            for child in parent.children:
                if child.children:
                    groups[child.symbol, self._kind(child, parent.symbol)].append(child)
        self.lists = {key: _as_list(some, key[1]) for key, some in groups.items()}

    def shape(self, tree: Tree, above: str, place: str) -> Shape:
        if not tree.children:
            return Shape(Module(tree.symbol, tree.texts), (), _class_name(place))
        inner = place if tree.symbol in _BRACKETS else tree.symbol
        if module := self.lists.get((tree.symbol, self._kind(tree, above))):
            items = (self.shape(child, tree.symbol, inner) for child in tree.children)
            return Shape(module, tuple(items), _class_name(place))
        texts, children = list(self._layout(tree)), []
        for index, child in enumerate(tree.children):
            if is_member(child.symbol, child.texts):  # A key that is always there is just text.
                texts[index] += self._layout(child)[0]
                children.append(self.shape(child.children[0], child.symbol, child.symbol))
            else:
                children.append(self.shape(child, tree.symbol, inner))
        symbol = " ".join([tree.symbol, *_keys(tree)])
        while len(children) > MAX_SLOTS:
            first = len(children) - MAX_SLOTS
            rest = Module(f"{symbol} from {first + 1}", ("", *texts[first + 1 : -1], ""))
            children[first:] = [Shape(rest, tuple(children[first:]), "")]
            del texts[first + 1 : -1]
        return Shape(Module(symbol, tuple(texts)), tuple(children), _class_name(place))

    def _layout(self, tree: Tree) -> tuple[str, ...]:
        return self.layouts[_without_spaces(tree.texts)]

    def _kind(self, tree: Tree, above: str) -> str:
        """Tell apart brackets with no name: objects by their keys, and others by their place."""
        if tree.symbol == "{}" and (keys := _keys(tree)):
            return min(self.related_keys[keys[0]])
        return above if tree.symbol in _BRACKETS else ""


def _as_list(nodes: list[Tree], kind: str) -> Module | None:
    """Nodes are a list if their keys vary, or if they have several numbers of children."""
    symbol, sizes = nodes[0].symbol, {len(node.children) for node in nodes}
    # A function may well take one argument or two, as `-` does, without being a list.
    is_open = len(sizes if symbol == "[]" else sizes - {1}) > 1
    if max(sizes) == 1 or not (is_open or len(set(map(_keys, nodes))) > 1):
        return None
    layouts = Counter((*node.texts[:2], node.texts[-1]) for node in nodes if node.children[1:])
    return Module(symbol, layouts.most_common(1)[0][0], kind, min(2, *sizes))
