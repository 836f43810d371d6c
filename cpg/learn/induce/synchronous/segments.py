"""Output tokens that are several things written together, such as `Nxe4` or `f30`, are cut apart.

A token is cut around the pieces that the words of its rows stand for. A cut must make the tokens
fewer, or else free a number or a name, as their forms could never all be listed.
"""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

from cpg.learn.induce.links import correlation
from cpg.learn.induce.rows import Row, is_copy, is_number, is_quoted, spread
from cpg.learn.induce.trees.chart import Span

_FEW_ROWS = 3
_FEWEST_NAMES = 5  # That must have the same text around them.
_ROWS_A_WORD, _SAMPLE = 30, 1000
_LONGEST_PIECE = 12
_NEARLY_ALL = 0.9
_LEAST_CORRELATION = 0.7


def segment(rows: list[Row]) -> list[Row]:
    sources: dict[str, list[str]] = {}  # The words that every row with the token has.
    for row in rows:
        for token in row.tokens:
            sources[token] = [word for word in sources.get(token, row.words) if word in row.words]
    pieces = _Pieces(rows)
    cuts, compounds = {}, {}
    frames: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for token, words in sources.items():
        found = pieces.within(token, words)
        parts = [token[a:b] for a, b in pairwise(sorted({0, len(token)}.union(*found)))]
        if len(set(found.values())) > 1:
            compounds[token] = parts
        for (start, end), word in found.items():
            if word.isdecimal() and not is_number(token):
                cuts[token] = parts
            elif pieces.is_rare(word) and not is_number(token):
                frames[token[:start], token[end:]][token] = parts
    for tokens in frames.values():
        if len(tokens) >= _FEWEST_NAMES:
            cuts |= tokens
    new = {part for parts in compounds.values() for part in parts if part not in sources}
    if len(new) < len(compounds):
        cuts |= compounds
    if not cuts:
        return rows
    return [
        replace(row, tokens=tuple(part for each in row.tokens for part in cuts.get(each, [each])))
        for row in rows
    ]


class _Pieces:
    """The text that each word stands for, which may be less than a token."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows_of: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            for word in dict.fromkeys(row.words):
                self._rows_of[word].append(row)
        self._sample = spread(rows, _SAMPLE)
        self._in_sample = Counter(word for row in self._sample for word in set(row.words))
        self._strongest: dict[str, str] = {}
        self._rows_with: dict[str, list[Row]] = {}

    def is_rare(self, word: str) -> bool:
        return len(self._rows_of[word]) < _FEW_ROWS

    def within(self, token: str, words: list[str]) -> dict[Span, str]:
        """Where these words have their pieces. The longer are placed first, and none overlap."""
        if len(token) == 1 or is_quoted(token) or any(is_copy(word, token) for word in words):
            return {}
        matches = []
        for word in dict.fromkeys(word for word in words if word[0].isalnum()):
            if word.isdecimal():
                pattern = rf"(?<![0-9])0*{word.lstrip('0') or 0}(?![0-9])"
            elif is_number(token):
                continue
            elif (piece := self._piece(word)) == token:
                return {}
            elif word.lower() in token.lower() and self._is_copied(word):
                pattern = f"(?i){re.escape(word)}"
            else:
                pattern = re.escape(piece)
            matches += [(match.span(), word) for match in re.finditer(pattern, token) if match[0]]
        found: dict[Span, str] = {}
        for (start, end), word in sorted(matches, key=lambda each: each[0][0] - each[0][1]):
            if all(end <= left or right <= start for left, right in found):
                found[start, end] = word
        return found

    def _is_copied(self, word: str) -> bool:
        own = self._rows_of[word][:_ROWS_A_WORD]
        inside = sum(word.lower() in row.example.output.lower() for row in own)
        return inside >= _NEARLY_ALL * len(own) and (len(word) > 1 or not self.is_rare(word))

    def _piece(self, word: str) -> str:
        """The text that goes with the word most strongly, if any does. The longest wins a tie."""
        if word not in self._strongest:
            own = [] if self.is_rare(word) else self._rows_of[word][:_ROWS_A_WORD]
            texts = (text for row in own[:2] for token in row.tokens for text in _substrings(token))
            scores = [
                (self._correlation(word, text), len(text), text)
                for text in set(texts)
                if sum(text in row.example.output for row in own) >= _NEARLY_ALL * len(own)
            ]
            self._strongest[word] = max([*scores, (_LEAST_CORRELATION, 0, "")])[2]
        return self._strongest[word]

    def _correlation(self, word: str, text: str) -> float:
        if text not in self._rows_with:
            self._rows_with[text] = [row for row in self._sample if text in row.example.output]
        rows = self._rows_with[text]
        both = sum(word in row.words for row in rows)
        if not both:
            return 0
        return correlation(both, self._in_sample[word], len(rows), len(self._sample))


def _substrings(token: str) -> list[str]:
    if not token[0].isalnum():
        return []
    size = len(token)
    spans = [(a, b) for a in range(size) for b in range(a + 1, min(size, a + _LONGEST_PIECE) + 1)]
    return [token, *(token[start:end] for start, end in spans)]
