"""The strategies that read only the inputs."""

import polars as pl

from cpg.learn.cover import min_cover

from .pool import SAMPLE_ROWS, Pool, Row, shortest_first

_SETS_AT_ONCE = 1000


def new_types(pool: Pool) -> list[Row]:
    """The paper's: shortest first, each sentence that has a type which none before it has.

    A word counts as a type where it is a whole sentence, and `look after look` is passed over.
    What that leaves uncovered is then covered by any sentence.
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
    for careful in True, False:
        for row in pool.shortest_by_type:
            if not seen.issuperset(row.types) and (not careful or pool.shows_order(row)):
                chosen.append(row)
                seen.update(row.types)
    return sorted(chosen, key=shortest_first) or pool.shortest_by_type[:1]


def new_parses(pool: Pool) -> list[Row]:
    """The shortest sentence with each parse signature, and then any for a word that is left."""
    chosen = pool.rows(pool.shortest_of_each(pl.col("signature").hash())["row"])
    seen = {name for row in chosen for name in row.types}
    for row in pool.shortest_by_type:
        if not seen.issuperset(row.types):
            chosen.append(row)
            seen.update(row.types)
    return sorted(chosen, key=shortest_first)


def smallest_cover(pool: Pool) -> list[Row]:
    """The fewest sentences that have every type: an integer program, solved to optimality."""
    numbers = pool.shortest_of_each(pl.col("types").list.join("\0").hash())["row"]
    rows: list[Row] = []
    for start in range(0, len(numbers), SAMPLE_ROWS):
        rows += pool.rows(numbers.slice(start, SAMPLE_ROWS))
        if len(rows) > _SETS_AT_ONCE:
            rows = _maximal(rows)
    chosen = min_cover([row.types for row in rows], [row.length for row in rows])
    return sorted([rows[index] for index in chosen], key=shortest_first) or rows[:1]


def _maximal(rows: list[Row]) -> list[Row]:
    """A row whose types another row has too is never needed in a smallest cover."""
    kept: list[Row] = []
    having: dict[str, int] = {}  # The kept rows that have each type, as bits.
    for row in sorted(rows, key=lambda row: -len(row.types)):
        supersets = (1 << len(kept)) - 1
        for name in row.types:
            supersets &= having.get(name, 0)
        if not supersets:
            having |= {name: having.get(name, 0) | 1 << len(kept) for name in row.types}
            kept.append(row)
    return kept
