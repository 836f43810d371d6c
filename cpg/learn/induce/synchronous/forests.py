"""Every way to derive a short row by synchronous rules, whether or not they are known yet.

A node is a span of the input with the text that it writes. The text must hold the tokens of the
span's words, and no other word's. Each token is coded as one character, so that the work is done by
searching strings. A rule's output is such a string too, with `child(k)` where child k is written.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from cpg.learn.induce.chart import Span
from cpg.learn.induce.rows import Pattern, Row, Rule, child, is_balanced, kind_of

MOST_CHILDREN = 5
MOST_PHRASES = 3  # Among the children of one rule.
_MOST_SYMBOLS = 12
_MOST_EDGES = 3_000
_MOST_CUTS = 60  # Of one span, those into the fewest parts first.
_MOST_OUTPUTS = 6  # For one choice of children.
# The tokens that a rule of one word and nothing else may add. Only a row of one word can show many.
_FEW_AROUND_WORD, MOST_AROUND_WORD = 4, 8
_FIRST_CODE = 0x100
_NEVER_FIRST, _NEVER_LAST = frozenset(",:;.="), frozenset(",:=\\")


class Codes(dict[str, str]):
    """Gives each token its character when it is first asked for."""

    def __missing__(self, token: str) -> str:
        self[token] = code = chr(_FIRST_CODE + len(self))
        return code


class Alphabet:
    """The code of each token, and what the rows show about where tokens come from."""

    def __init__(self, rows: Sequence[Row], codes: Codes) -> None:
        tokens = Counter(token for row in rows for token in dict.fromkeys(row.tokens))
        linked = Counter(token for row in rows for token in set(row.links))
        self.codes = {token: codes[token] for token in tokens}
        self.tokens = {code: token for token, code in self.codes.items()}
        # Only words write these, whereas any other token may be a rule's constant.
        self.owned = {self.codes[t] for t, count in tokens.items() if linked[t] > 0.9 * count}
        self.is_balanced = sum(is_balanced(row.tokens) for row in rows) > 0.9 * len(rows)
        self._rows_of: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            for word in set(map(kind_of, row.words, row.links)):
                self._rows_of[word].append(row)
        self._companions: dict[str, set[str]] = {}
        alone = [self.encode(row) for row in rows if len(row.words) == 1 and row.links[0]]
        self._alone = {row.text.replace(row.links[0], child(0)) for row in alone}

    def encode(self, row: Row) -> "Coded":
        links = tuple(self.codes[token] if token else "" for token in row.links)
        return Coded(
            tuple(map(kind_of, row.words, row.links)),
            links,
            "".join(map(self.codes.__getitem__, row.tokens)),
        )

    def may_wrap(self, text: str, code: str) -> bool:
        """Whether a rule of one word and nothing else may write this text for the word's token."""
        is_shown = len(text) <= MOST_AROUND_WORD + 1 and text.replace(code, child(0)) in self._alone
        return 1 < len(text) <= _FEW_AROUND_WORD + 1 or (is_shown and len(text) > 1)

    def companions(self, word: str) -> set[str]:
        """The codes that at least half of the word's rows have."""
        if word not in self._companions:
            rows = self._rows_of[word][:100]
            counts = Counter(token for row in rows for token in set(row.tokens))
            found = {self.codes[token] for token, count in counts.items() if 2 * count >= len(rows)}
            self._companions[word] = found
        return self._companions[word]


class Coded(NamedTuple):
    words: tuple[str, ...]
    links: tuple[str, ...]  # A code, or nothing for a literal word.
    text: str


class Edge(NamedTuple):
    rule: Rule
    words: tuple[str | None, ...]  # For each child, None if it is a node.
    tails: tuple[int, ...]


Forest = list[list[Edge]]  # The edges into each node, children first.
_Items = dict[
    Span, list[tuple[str, int | str]]
]  # Texts, each with the node or word that writes it.


class Forests(dict[Coded, Forest | None]):
    """Builds each row's forest when it is first asked for, as attempts meet the same rows."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet

    def __missing__(self, row: Coded) -> Forest | None:
        found = _forest(row, self.alphabet, tight=False)
        self[row] = found = _forest(row, self.alphabet, tight=True) if found is None else found
        return found


def _forest(row: Coded, alphabet: Alphabet, tight: bool) -> Forest | None:
    """Empty if the row has no derivation, and None if it has too many.

    If `tight`, a phrase writes no constants outside the tokens of its words.
    """
    size = len(row.words)
    owned = {c for c in row.links if c and (c in alphabet.owned or c not in alphabet.tokens)}
    forbidden = "".join(sorted(owned))
    items: _Items = {}
    nodes: list[list[tuple[Rule, tuple[int | str, ...]]]] = []
    cuts = _Cuts(row, items)
    work = edges = 0
    for length in range(1, size + 1):
        for start in range(size - length + 1):
            span = start, start + length
            texts = [row.text] if length == size else _texts(row, span, alphabet, owned, tight)
            found: dict[str, list[tuple[Rule, tuple[int | str, ...]]]] = defaultdict(list)
            if length == 1 and row.links[start]:
                items[span] = [(row.links[start], row.words[start])]
                texts = [text for text in texts if alphabet.may_wrap(text, row.links[start])]
                if row.links[start] not in alphabet.tokens:  # It is a phrase that was shrunk.
                    texts = []
            for pattern, spans in cuts.of(span) if texts else ():
                for choice in product(*map(items.__getitem__, spans)):
                    parts, children = zip(*choice) if choice else ((), ())
                    for text in texts:
                        for output in _outputs(text, parts, forbidden):
                            found[text].append((Rule(pattern, output), children))
                    work += len(texts)
                    if work > 10 * _MOST_EDGES:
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
    edges = set(needed).union(*map(alphabet.companions, () if tight else row.words[start:end]))
    whole, found = row.text, []
    tokens = [alphabet.tokens.get(code) for code in whole]
    first = min(map(whole.index, own), default=len(whole))
    for left in range(min(first + 1, len(whole))):
        if whole[left] not in edges or tokens[left] in _NEVER_FIRST:
            continue
        for right in range(left, len(whole)):
            if whole[right] in foreign:
                break
            can_end = whole[right] in edges and tokens[right] not in _NEVER_LAST
            if can_end and (not own or right >= first):
                found.append((whole[left : right + 1], left))

    def is_possible(text: str, left: int) -> bool:
        if any(text.count(code) < needed.count(code) for code in needed):
            return False
        # All that only this span can write must lie in copies of its text.
        if not own.isdisjoint(whole.replace(text, "")):
            return False
        inner = [at for at, code in enumerate(text) if code in needed]
        if not edges.issuperset(text[: inner[0]] + text[inner[-1] :]):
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
        self._known: dict[Span, list[tuple[Pattern, tuple[Span, ...]]]] = {}

    def of(self, span: Span) -> list[tuple[Pattern, tuple[Span, ...]]]:
        start, end = span
        if start == end:
            return [((), ())]
        found: list[tuple[Pattern, tuple[Span, ...]]] = []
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
            and len(spans) <= MOST_CHILDREN
            and sum(right - left > 1 for left, right in spans) <= MOST_PHRASES
        ]
        return sorted(found, key=lambda cut: len(cut[0]))[:_MOST_CUTS]

    def _rest(self, start: int, end: int) -> list[tuple[Pattern, tuple[Span, ...]]]:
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


def _trimmed(nodes: list[list[tuple[Rule, tuple[int | str, ...]]]]) -> Forest:
    """Without the edges that the root does not use."""
    used = {len(nodes) - 1}
    found: Forest = [[] for _ in nodes]
    for node in reversed(range(len(nodes))):
        for rule, children in nodes[node] if node in used else ():
            words = tuple([each if isinstance(each, str) else None for each in children])
            tails = tuple([each for each in children if isinstance(each, int)])
            found[node].append(Edge(rule, words, tails))
            used.update(tails)
    return found
