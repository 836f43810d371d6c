"""The strategies that read only the inputs."""

from collections.abc import Container
from typing import NamedTuple

import polars as pl

from .min_cover import min_cover
from .pool import Pool, Row, shortest_first

_SETS_AT_ONCE = 400  # Past this many, sets that are part of another are dropped.
_COVER_STEPS = 2_100_000


class _Set(NamedTuple):
    row: int
    length: int
    types: list[str]


def new_types(pool: Pool) -> list[Row]:
    """As in the paper: shortest first, each sentence that has a type which none before it has.

    At first a word counts only where it is a whole sentence, and a sentence that does not show the
    order of a rule's arguments, such as `look after look`, is passed over. Further passes drop
    these two conditions in turn, to cover what is left.
    """
    modules = pool.describer.grammar.modules
    chosen: list[Row] = []
    seen: set[str] = set()
    counted: set[str] = set()
    for row in pool.shortest_by_type:
        own = {name for name in row.types if name in modules or row.length == 1}
        if own - counted and pool.shows_order(row):
            chosen.append(row)
            counted |= own
            seen.update(row.types)
    for needs_order in True, False:
        for row in pool.shortest_by_type:
            if not seen.issuperset(row.types) and (not needs_order or pool.shows_order(row)):
                chosen = [*_without_replaced(chosen, row, modules), row]
                seen.update(row.types)
    return sorted(chosen, key=shortest_first) or pool.shortest_by_type[:1]


def _without_replaced(chosen: list[Row], row: Row, modules: Container[str]) -> list[Row]:
    """`look right` takes the place of `look left`, if another sentence has `left`."""
    for old in chosen:
        differing = set(old.types) ^ set(row.types)
        if old.length == row.length and not any(name in modules for name in differing):
            rest = [each for each in chosen if each is not old]
            if not differing.difference(row.types, *(each.types for each in rest)):
                return rest
    return chosen


def new_parses(pool: Pool) -> list[Row]:
    """The shortest sentence with each parse signature, and then any for a word that is left."""
    chosen = pool.rows(pool.shortest_of_each(pl.col("signature").hash())["row"])
    seen = {name for row in chosen for name in row.types}
    for row in pool.shortest_by_type:
        if not seen.issuperset(row.types):
            chosen.append(row)
            seen.update(row.types)
    return sorted(chosen, key=shortest_first)


def smallest_cover(pool: Pool) -> tuple[list[Row], int]:
    """The fewest sentences found that have every type, and a lower bound on their number."""
    sets: list[_Set] = []
    seen = pl.Series(dtype=pl.UInt64)
    types = pl.col("types")
    for frame in pool.frames(types=types, key=types.list.join("\0").hash()):
        frame = frame.sort("length", "row").unique("key", keep="first", maintain_order=True)
        frame = frame.filter(~pl.col("key").is_in(seen.implode()))
        seen.append(frame["key"])
        sets += map(_Set._make, frame.select(_Set._fields).iter_rows())
        if len(sets) > _SETS_AT_ONCE:
            sets = _maximal(sets)
    # Ties go to fewer words, and then to earlier lines.
    one_word = sum(each.row for each in sets) + 1
    sizes = [each.length * one_word + each.row for each in sets]
    cover = min_cover([each.types for each in sets], sizes, _COVER_STEPS)
    numbers = [sets[index].row for index in cover.chosen or [0]]  # With no types, any row will do.
    return pool.rows(pl.Series(numbers, dtype=pl.UInt32)), max(1, cover.lower_bound)


def _maximal(rows: list[_Set]) -> list[_Set]:
    """A row whose types another row has too is never needed in a smallest cover."""
    kept: list[_Set] = []
    having: dict[str, int] = {}  # The kept rows that have each type, as bits.
    for row in sorted(rows, key=lambda row: -len(row.types)):
        supersets = (1 << len(kept)) - 1
        for name in row.types:
            supersets &= having.get(name, 0)
        if not supersets:
            having |= {name: having.get(name, 0) | 1 << len(kept) for name in row.types}
            kept.append(row)
    return kept
