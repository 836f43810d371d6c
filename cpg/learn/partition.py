"""Connected components of sets that overlap. Slots that share a filler get one type this way."""

from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def merge_overlapping(sets: Iterable[set[_Item]]) -> dict[_Item, set[_Item]]:
    """Unite the sets that share a member, and return the union that each member is in."""
    union_of: dict[_Item, set[_Item]] = {}
    for members in sets:
        distinct = {id(union_of[each]): union_of[each] for each in members if each in union_of}
        union = members.union(*distinct.values())
        union_of.update(dict.fromkeys(union, union))
    return union_of
