"""Each output token is coded as one character, so that the work is done by searching strings.

A rule's output is such a string too, with `child(k)` where child k is written.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cpg.learn.induce.rows import Row, is_balanced
from cpg.learn.induce.trees.rules import child

# The tokens that a rule of one word and nothing else may add. Only a row of one word can show many.
_FEW_AROUND_WORD, MOST_AROUND_WORD = 4, 8
_FIRST_CODE = 0x100
_NEARLY_ALL = 0.9
_ROWS_A_WORD = 100


class Codes(dict[str, str]):
    """Gives each token its character when it is first asked for."""

    def __missing__(self, token: str) -> str:
        self[token] = code = chr(_FIRST_CODE + len(self))
        return code

    def text(self, tokens: Iterable[str]) -> str:
        return "".join(self[token] for token in tokens)


class Coded(NamedTuple):
    words: tuple[str, ...]
    links: tuple[str, ...]  # A code, or nothing for a literal word.
    text: str


class Alphabet:
    """The code of each token, and what the rows show about where tokens come from."""

    def __init__(self, rows: Sequence[Row], codes: Codes) -> None:
        tokens = Counter(token for row in rows for token in dict.fromkeys(row.tokens))
        linked = Counter(token for row in rows for token in set(row.links))
        self._codes = codes
        self.tokens = {codes[token]: token for token in tokens}
        # Only words write these, whereas any other token may be a rule's constant.
        self.owned = {codes[t] for t, count in tokens.items() if linked[t] > _NEARLY_ALL * count}
        self.is_balanced = sum(is_balanced(row.tokens) for row in rows) > _NEARLY_ALL * len(rows)
        self._rows_of: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            for word in set(row.fine_kinds):
                self._rows_of[word].append(row)
        self._companions: dict[str, set[str]] = {}
        alone = [self.encode(row) for row in rows if len(row.words) == 1 and row.links[0]]
        self._alone = {row.text.replace(row.links[0], child(0)) for row in alone}

    def encode(self, row: Row) -> Coded:
        links = tuple(self._codes[token] if token else "" for token in row.links)
        return Coded(row.fine_kinds, links, self._codes.text(row.tokens))

    def may_wrap(self, text: str, code: str) -> bool:
        """Whether a rule of one word and nothing else may write this text for the word's token."""
        is_shown = text.replace(code, child(0)) in self._alone
        most = MOST_AROUND_WORD if is_shown else _FEW_AROUND_WORD
        return 1 < len(text) <= most + 1

    def companions(self, word: str) -> set[str]:
        """The codes that at least half of the word's rows have."""
        if word not in self._companions:
            rows = self._rows_of[word][:_ROWS_A_WORD]
            counts = Counter(token for row in rows for token in set(row.tokens))
            found = {self._codes[t] for t, count in counts.items() if 2 * count >= len(rows)}
            self._companions[word] = found
        return self._companions[word]
