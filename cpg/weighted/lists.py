"""Lists are parsed in the sentence's order, and written as the training outputs write them."""

from collections.abc import Sequence

import msgspec

from cpg.weighted.modules import Module, Node


class Habit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the outputs write one kind of list."""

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
