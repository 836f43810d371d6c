"""Every way to derive a short row by synchronous rules, whether or not they are known yet.

A node is a span of the input with the text that it writes. The text must hold the tokens of the
span's words, and no other word's.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from cpg.learn.induce.rows import Pattern, is_balanced
from cpg.learn.induce.synchronous.alphabet import Alphabet, Coded
from cpg.learn.induce.trees.chart import Span
from cpg.learn.induce.trees.rules import Rule, child

_MOST_CHILDREN = 5
_MOST_PHRASES = 3  # Among the children of one rule.
_MOST_SYMBOLS = 12
_MOST_EDGES, _MOST_WORK = 3_000, 30_000
_MOST_CUTS = 60  # Of one span, those into the fewest parts first.
_MOST_OUTPUTS = 6  # For one choice of children.
_NEVER_FIRST, _NEVER_LAST = frozenset(",:;.="), frozenset(",:=\\")


class Edge(NamedTuple):
    rule: Rule
    words: tuple[str | None, ...]  # For each child, None if it is a node.
    tails: tuple[int, ...]


Forest = list[list[Edge]]  # The edges into each node, children first.
_Child = int | str  # A node, or a word.
_Items = dict[Span, list[tuple[str, _Child]]]  # The texts of a span, each with what writes it.
_Way = tuple[Rule, tuple[_Child, ...]]
_Cut = tuple[Pattern, tuple[Span, ...]]  # A rule's pattern, and the spans of its children.


class Forests(dict[Coded, Forest | None]):
    """Builds each row's forest when it is first asked for, as attempts meet the same rows."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet

    def __missing__(self, row: Coded) -> Forest | None:
        found = _forest(row, self.alphabet, tight=False)
        if found is None:
            found = _forest(row, self.alphabet, tight=True)
        self[row] = found
        return found


def _forest(row: Coded, alphabet: Alphabet, tight: bool) -> Forest | None:
    """Empty if the row has no derivation, and None if it has too many.

    If `tight`, a phrase writes no constants outside the tokens of its words.
    """
    size = len(row.words)
    owned = {c for c in row.links if c and (c in alphabet.owned or c not in alphabet.tokens)}
    forbidden = "".join(sorted(owned))
    items: _Items = {}
    nodes: list[list[_Way]] = []
    cuts = _Cuts(row, items)
    work = edges = 0
    for length in range(1, size + 1):
        for start in range(size - length + 1):
            span = start, start + length
            texts = [row.text] if length == size else _texts(row, span, alphabet, owned, tight)
            found: dict[str, list[_Way]] = defaultdict(list)
            if length == 1 and row.links[start]:
                items[span] = [(row.links[start], row.words[start])]
                texts = [text for text in texts if alphabet.may_wrap(text, row.links[start])]
                if row.links[start] not in alphabet.tokens:  # It is a phrase that was shrunk.
                    texts = []
            if not texts:
                continue
            for pattern, spans in cuts.of(span):
                for choice in product(*map(items.__getitem__, spans)):
                    parts, children = zip(*choice) if choice else ((), ())
                    for text in texts:
                        for output in _outputs(text, parts, forbidden):
                            found[text].append((Rule(pattern, output), children))
                    work += len(texts)
                    if work > _MOST_WORK:
                        return None
            for text, ways in found.items():
                items.setdefault(span, []).append((text, len(nodes)))
                nodes.append(ways)
                edges += len(ways)
            if edges > _MOST_EDGES:
                return None
    return _trimmed(nodes) if found else []


def _texts(row: Coded, span: Span, alphabet: Alphabet, owned: set[str], tight: bool) -> list[str]:
    """What the span might write."""
    start, end = span
    needed = "".join(row.links[start:end])
    if not needed or (not is_balanced(row.words[start:end]) and is_balanced(row.words)):
        return []
    foreign = owned.difference(needed)
    own = owned.difference(row.links[:start] + row.links[end:])
    outermost = set(needed)  # The codes that the text may have at its ends.
    if not tight:
        outermost.update(*map(alphabet.companions, row.words[start:end]))
    whole, found = row.text, []
    tokens = [alphabet.tokens.get(code) for code in whole]
    first = min(map(whole.index, own), default=len(whole))
    for left in range(min(first + 1, len(whole))):
        if whole[left] not in outermost or tokens[left] in _NEVER_FIRST:
            continue
        for right in range(left, len(whole)):
            if whole[right] in foreign:
                break
            can_end = whole[right] in outermost and tokens[right] not in _NEVER_LAST
            if can_end and (not own or right >= first):
                found.append((whole[left : right + 1], left))

    def is_possible(text: str, left: int) -> bool:
        if any(text.count(code) < needed.count(code) for code in needed):
            return False
        # All that only this span can write must lie in copies of its text.
        if not own.isdisjoint(whole.replace(text, "")):
            return False
        inner = [at for at, code in enumerate(text) if code in needed]
        if not outermost.issuperset(text[: inner[0]] + text[inner[-1] :]):
            return False
        piece = tokens[left : left + len(text)]
        for quote in "\"'":
            if quote in piece and (piece.count(quote) % 2 or tokens[:left].count(quote) % 2):
                return False
        return not alphabet.is_balanced or is_balanced(piece)

    return [text for text, left in dict(found).items() if is_possible(text, left)]


class _Cuts:
    """The ways to cut a span into literal words and children."""

    def __init__(self, row: Coded, items: _Items) -> None:
        self._row, self._items = row, items
        self._known: dict[Span, list[_Cut]] = {}

    def of(self, span: Span) -> list[_Cut]:
        start, end = span
        if start == end:
            return [((), ())]
        found: list[_Cut] = []
        if not self._row.links[start]:
            word = self._row.words[start]
            found += [((word, *pattern), spans) for pattern, spans in self._rest(start + 1, end)]
        for middle in range(start + 1, end + 1):
            if (first := (start, middle)) in self._items:
                rest = self._rest(middle, end)
                found += [((None, *pattern), (first, *spans)) for pattern, spans in rest]
        found = [
            (pattern, spans)
            for pattern, spans in found
            if len(pattern) <= _MOST_SYMBOLS
            and len(spans) <= _MOST_CHILDREN
            and sum(right - left > 1 for left, right in spans) <= _MOST_PHRASES
        ]
        return sorted(found, key=lambda cut: len(cut[0]))[:_MOST_CUTS]

    def _rest(self, start: int, end: int) -> list[_Cut]:
        if (start, end) not in self._known:
            self._known[start, end] = self.of((start, end))
        return self._known[start, end]


@lru_cache(100_000)
def _outputs(text: str, parts: tuple[str, ...], owned: str) -> list[str]:
    """The ways to write the text from all of the parts, and from constants that no word owns."""
    if not all(part in text for part in parts):
        return []
    longest_first = sorted(enumerate(parts), key=lambda each: -len(each[1]))
    dead = set()

    def ways(at: int, unused: int) -> Iterator[str]:
        """`unused` has a bit for each part that is not written yet."""
        if at == len(text) and not unused:
            yield ""
        if at == len(text) or (at, unused) in dead:
            return
        is_dead = True
        for k, part in longest_first:
            if text.startswith(part, at):
                for rest in ways(at + len(part), unused & ~(1 << k)):
                    is_dead = False
                    yield child(k) + rest
        if text[at] not in owned:
            for rest in ways(at + 1, unused):
                is_dead = False
                yield text[at] + rest
        if is_dead:
            dead.add((at, unused))

    found = islice(ways(0, (1 << len(parts)) - 1), 8 * _MOST_OUTPUTS)
    return sorted(found, key=len)[:_MOST_OUTPUTS]


def _trimmed(nodes: list[list[_Way]]) -> Forest:
    """Without the edges that the root does not use."""
    used = {len(nodes) - 1}
    found: Forest = [[] for _ in nodes]
    for node in reversed(range(len(nodes))):
        if node not in used:
            continue
        for rule, children in nodes[node]:
            words = tuple([each if isinstance(each, str) else None for each in children])
            tails = tuple([each for each in children if isinstance(each, int)])
            found[node].append(Edge(rule, words, tails))
            used.update(tails)
    return found
