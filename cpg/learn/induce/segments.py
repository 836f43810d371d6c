"""Output tokens that are several things written together, such as `Nxe4` or `f30`, are cut apart.

A token is cut at the pieces that the words of its rows stand for. One piece is not enough, as in
`apples`, unless it is a number or a rare name, whose forms could never all be listed.
"""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import pairwise

from cpg.learn.induce.links import correlation
from cpg.learn.induce.rows import Row, is_copy, is_number, is_quoted

_FEW_ROWS = 3
_ROWS_A_WORD, _SAMPLE = 30, 1000
_LONGEST_PIECE = 12
_SHORTEST_NAME = 3  # A shorter one may be inside a token by chance.
_NEARLY_ALL = 0.9
_LEAST_CORRELATION = 0.7


def segment(rows: list[Row]) -> list[Row]:
    rows_of: dict[str, list[Row]] = defaultdict(list)
    sources: dict[str, list[str]] = {}  # The words that every row with the token has.
    for row in rows:
        for word in dict.fromkeys(row.words):
            rows_of[word].append(row)
        for token in row.tokens:
            sources[token] = [word for word in sources.get(token, row.words) if word in row.words]
    sample = rows[:: len(rows) // _SAMPLE + 1]
    in_sample = Counter(word for row in sample for word in set(row.words))

    @cache
    def rows_with(piece: str) -> list[Row]:
        return [row for row in sample if piece in row.example.output]

    @cache
    def piece_of(word: str) -> str:
        """The text that goes with the word most strongly. A whole token wins a tie."""
        own = rows_of[word][:_ROWS_A_WORD]
        if len(own) < _FEW_ROWS or not in_sample[word]:
            return ""
        tokens = [token for row in own[:2] for token in row.tokens]
        scores = {}
        for piece in dict.fromkeys(each for token in tokens for each in _substrings(token)):
            if sum(piece in row.example.output for row in own) >= _NEARLY_ALL * len(own):
                both = sum(word in row.words for row in rows_with(piece))
                if both:
                    score = correlation(both, in_sample[word], len(rows_with(piece)), len(sample))
                    scores[piece] = score, len(piece)
        best = max(scores, key=scores.__getitem__, default="")
        return best if best and scores[best][0] >= _LEAST_CORRELATION else ""

    @cache
    def is_copied(word: str) -> bool:
        own = rows_of[word][:_ROWS_A_WORD]
        inside = sum(word.lower() in row.example.output.lower() for row in own)
        return inside >= _NEARLY_ALL * len(own) and (len(word) > 1 or len(own) >= _FEW_ROWS)

    def cut(token: str) -> list[str]:
        words = [word for word in dict.fromkeys(sources[token]) if word[0].isalnum()]
        if any(is_copy(word, token) for word in sources[token]) or is_quoted(token):
            return [token]
        patterns = {}  # Each says whether it is enough by itself.
        for word in sorted(words, key=len, reverse=True):
            if word.isdecimal():
                patterns[rf"(?<![0-9])0*{word.lstrip('0') or 0}(?![0-9])"] = not is_number(token)
            elif is_number(token):
                continue
            elif piece_of(word) == token:
                return [token]
            elif word.lower() in token.lower() and is_copied(word):
                is_name = len(word) >= _SHORTEST_NAME and len(rows_of[word]) < _FEW_ROWS
                patterns[f"(?i:{re.escape(word)})"] = is_name
            elif piece := piece_of(word):
                patterns[re.escape(piece)] = False
        return _cut(token, patterns)

    pieces = {token: cut(token) if len(token) > 1 else [token] for token in sources}
    return [replace(row, tokens=tuple(p for t in row.tokens for p in pieces[t])) for row in rows]


def _substrings(token: str) -> list[str]:
    if not token[0].isalnum():
        return []
    size = len(token)
    ends = [(a, b) for a in range(size) for b in range(a + 1, min(size, a + _LONGEST_PIECE) + 1)]
    return [token, *(token[a:b] for a, b in ends)]


def _cut(token: str, patterns: dict[str, bool]) -> list[str]:
    """Longer pieces are placed first, and none overlaps another."""
    found = [(m, enough) for text, enough in patterns.items() for m in re.finditer(text, token)]
    taken: dict[tuple[int, int], bool] = {}
    for match, enough in sorted(found, key=lambda each: -len(each[0][0])):
        if all(match.end() <= start or end <= match.start() for start, end in taken):
            taken[match.span()] = enough
    if len({token[start:end] for start, end in taken}) < 2 and not any(taken.values()):
        return [token]
    places = sorted({0, len(token), *(at for span in taken for at in span)})
    return [token[start:end] for start, end in pairwise(places)]
