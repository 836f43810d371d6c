"""Demonstrations for a language model: a given number of rows, or the rows for one query."""

import heapq
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from .pool import Pool, Row, shortest_first


class _Parts(NamedTuple):
    types: frozenset[str]
    pairs: frozenset[str]
    words: frozenset[str]


_Gain = Callable[[_Parts, Counter[str]], tuple[float, ...]]


def to_size(pool: Pool, rows: list[Row], size: int) -> list[Row]:
    """Cut or fill the rows, preferring new types, then new rule pairs, then rarely used parts."""

    def gain(parts: _Parts, used: Counter[str]) -> tuple[float, ...]:
        every = parts.pairs | parts.words
        novelty = sum(sorted(1 / (1 + used[part]) for part in every)) / max(1, len(every))
        return _unused(parts.types, used), _unused(parts.pairs, used), novelty

    start, candidates = ([], rows) if len(rows) >= size else (rows, pool.sample)
    return _greedy(pool, start, candidates, size, gain)


def for_query(pool: Pool, query: str, size: int | None) -> list[Row]:
    """Cover the query's types, pairs and words. Up to `size`, then add the rows most like it."""
    wanted = _parts(pool, query)
    asked = frozenset().union(*wanted)

    def gain(parts: _Parts, used: Counter[str]) -> tuple[float, ...]:
        new = [_unused(have & want, used) for have, want in zip(parts, wanted)]
        own = frozenset().union(*parts)
        return *new, len(own & asked) / len(own | asked) if size or any(new) else 0

    parse = pool.describer.parser.parse
    words = parse(query).words
    # The query itself would give its answer away.
    others = [
        r for r in pool.sample if r.length != len(words) or parse(r.example.input).words != words
    ]
    return _greedy(pool, [], others, size, gain)


def _unused(parts: frozenset[str], used: Counter[str]) -> int:
    return len([part for part in parts if part not in used])


def _greedy(
    pool: Pool, start: list[Row], candidates: list[Row], size: int | None, gain: _Gain
) -> list[Row]:
    """Add the row of most gain, and so on. Gains only fall, so only the best is computed again."""
    chosen = {row.example.input: row for row in start}
    used = Counter(p for text in chosen for some in _parts(pool, text) for p in some)
    parts = [_parts(pool, row.example.input) for row in candidates]

    def entry(index: int) -> tuple[list[float], int]:
        return [-value for value in gain(parts[index], used)], index

    queue = sorted(map(entry, range(len(candidates))))
    while queue and len(chosen) != size:
        stale = heapq.heappop(queue)
        loss, index = fresh = entry(stale[1])
        if queue and fresh > queue[0]:
            heapq.heappush(queue, fresh)
        elif size is None and not any(loss):
            break
        elif (row := candidates[index]).example.input not in chosen:
            chosen[row.example.input] = row
            used.update(part for some in parts[index] for part in some)
    return sorted(chosen.values(), key=shortest_first)


def _parts(pool: Pool, sentence: str) -> _Parts:
    describer = pool.describer
    words, derivation, _ = describer.parser.parse(sentence)
    return _Parts(
        frozenset(describer.types(describer.shape(derivation), words)),
        frozenset(describer.pairs(derivation, words)),
        frozenset(f" {word}" for word in words),  # The space keeps it apart from a module's name.
    )
