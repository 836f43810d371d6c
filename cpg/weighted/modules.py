"""The modules of a weighted model: one for each symbol of the outputs."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
import regex

from cpg.trees import interleave
from cpg.weighted.words import NUMBER

ROOT = 0  # This module writes what all outputs have around them, which may be nothing.
MAX_SLOTS = 4  # The chart has a state for each subset of a module's slots.

Case = Literal["lower", "upper", "same", "title"]
_QUOTABLE = regex.compile(r"\w(?:[^\\\p{C}]*\w)?")
_BARE = regex.compile(r"\w(?:[\w.:/@+-]*\w)?")
_KEY_MARK = regex.compile(r"""(?<=[\w"']):(?= |$)""")
_JSON_NUMBER = regex.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


class Spelling(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How words that are copied from the sentence are written in the output."""

    quote: str = ""
    space: str = " "
    case: Case = "same"
    number: bool = False

    def write(self, words: str) -> str | None:
        """Return None if the words would not make one well-formed value."""
        if self.number:
            return words if _JSON_NUMBER.fullmatch(words) else None
        cased: str = words if self.case == "same" else getattr(words, self.case)()
        value = cased.replace(" ", self.space)
        if not self.quote:
            return value if _BARE.fullmatch(value) else None
        if self.quote in value or not (_QUOTABLE.fullmatch(value) or NUMBER.fullmatch(value)):
            return None
        return self.quote + value + self.quote


def is_member(symbol: str, texts: tuple[str, ...]) -> bool:
    return symbol.endswith((":", "=")) and texts[1:] == ("",)


class Module(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A symbol with a fixed number of children, a list, or a value copied from the sentence."""

    symbol: str  # For a copied value, this is its class.
    texts: tuple[str, ...] = ("",)  # Around the children. Of a list: opening, comma and end.
    kind: str = ""  # This tells apart lists whose brackets have no name.
    fewest: int = 0  # A list has at least this many children, one or two. Other modules have 0.
    spelling: Spelling | None = None
    head: str = ""  # If not empty, this is a variant whose first child is always that leaf.

    @property
    def name(self) -> str:
        """How an explanation shows it. Fixed keys follow the symbol, as in `{} "from" "to"`."""
        return _KEY_MARK.sub("", self.symbol) or "sentence"

    @property
    def is_list(self) -> bool:
        return self.fewest > 0

    @property
    def is_member(self) -> bool:
        """Whether this is a key with its value, in an object or among named arguments."""
        return is_member(self.symbol, self.texts)

    @property
    def slots(self) -> int:
        """All the children of a list share one slot."""
        return 1 if self.is_list else len(self.texts) - 1

    def write(self, children: list[str]) -> str:
        if not self.is_list:
            return interleave(self.texts, children)
        opening, comma, end = self.texts
        return opening + comma.join(children) + end


class Node(NamedTuple):
    """A module in a tree. In a derivation it covers some words, or none if it is implied."""

    module: int
    children: tuple["Node", ...] = ()
    value: str = ""  # What a copying module writes.
    start: int = 0
    end: int = 0
    anchor: int | None = None  # The word that stands for it.

    def nodes(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.nodes()

    def bare(self) -> "Node":
        """Return the tree without its words."""
        return Node(self.module, tuple(child.bare() for child in self.children), self.value)


class Habit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the outputs write one kind of list. It is parsed in the order of the sentence."""

    module: int
    ranks: list[tuple[int, float]]  # Of its children's modules, if it is kept sorted.
    is_set: bool  # Whether it has no child twice.

    def arrange(self, children: list[Node], modules: Sequence[Module]) -> list[Node]:
        kept: dict[object, Node] = {}
        for index, child in enumerate(children):
            if modules[child.module].is_member:  # An object has each key once.
                kept.setdefault(("key", child.module), child)
            else:
                kept.setdefault(child.bare() if self.is_set else index, child)
        has_keys = any(modules[child.module].is_member for child in children)
        if has_keys or len(kept) >= modules[self.module].fewest:
            children = list(kept.values())
        ranks = dict(self.ranks)
        return sorted(children, key=lambda child: ranks.get(sort_key(child, modules), 0.0))


def sort_key(node: Node, modules: Sequence[Module]) -> int:
    """Return the module that a child is sorted by. A list within a list goes by its first item."""
    while modules[node.module].is_list:
        node = node.children[0]
    return node.module
