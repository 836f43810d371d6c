"""Rows as words and tokens."""

import re
import string
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from cpg.errors import NoGrammarError
from cpg.example import Example

MOST_WORDS = 40  # Longer rows only check the result.
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_QUOTED = r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'(?!\w)"""
DOTTED = r"[0-9]+(?:\.[0-9]+){2,}"  # An address or a version.
_TOKEN = rf"{DOTTED}|{_NUMBER}|\w+|\S"
_INPUT_TOKEN = re.compile(f"{_QUOTED}|{_TOKEN}")
_OUTPUT_TOKEN = re.compile(_TOKEN)
ANY_NUMBER, COMPUTED_NUMBER = "<number>", "<computed number>"
PUNCTUATION = frozenset(string.punctuation)
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_LEAST_EXPLAINED = 0.5  # The share of the rows that a grammar must derive.

Pattern = tuple[str | None, ...]  # Literal words, and None for each child.
_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False)
class Row:
    example: Example
    words: tuple[str, ...]
    tokens: tuple[str, ...]  # Of the output. White space is left to the exact learner.
    links: tuple[str | None, ...] = ()  # For each word, the token that it stands for, if any.

    @cached_property
    def fine_kinds(self) -> tuple[str, ...]:
        """The words as the search for rules sees them. It tells computed numbers from copies."""
        return tuple(map(_kind, self.words, self.links))

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """The words as types see them."""
        return tuple(ANY_NUMBER if kind == COMPUTED_NUMBER else kind for kind in self.fine_kinds)


def tokenize(example: Example) -> Row:
    """Quoted text of the input is one word, and one token where the output repeats it."""
    words = tuple(_INPUT_TOKEN.findall(example.input))
    splitter = _OUTPUT_TOKEN
    if quoted := sorted(filter(is_quoted, words), key=len, reverse=True):
        inner = [rf"(?<!\w){re.escape(word[1:-1])}(?!\w)" for word in quoted if word[1:-1].strip()]
        splitter = re.compile("|".join([*map(re.escape, quoted), *inner, _TOKEN]))
    return Row(example, words, tuple(splitter.findall(example.output)))


def is_quoted(word: str) -> bool:
    return len(word) > 1 and word[0] in "\"'"


def is_number(word: str) -> bool:
    return word[0] in string.digits and re.fullmatch(_NUMBER, word) is not None


def is_punctuation(word: str) -> bool:
    return word in PUNCTUATION


def _kind(word: str, token: str | None) -> str:
    """All numbers that write numbers count as one word, and so does all copied text in quotes."""
    if token and is_number(word) and is_number(token):
        return ANY_NUMBER if is_copy(word, token) else COMPUTED_NUMBER
    if token and is_quoted(word) and is_copy(word, token):
        return word[0] * 2  # The quotes, with nothing between them.
    return word


def is_copy(word: str, token: str) -> bool:
    """Whether the token is the word, but for its case, its quotes or its zeros."""
    if is_number(word) and is_number(token):
        return float(word) == float(token)
    return word.lower() == token.lower() or (is_quoted(word) and word[1:-1] == token)


def is_balanced(tokens: Iterable[str | None]) -> bool:
    expected: list[str] = []
    for token in tokens:
        if token in _BRACKETS:
            expected.append(_BRACKETS[token])
        elif token in (")", "]", "}") and (not expected or expected.pop() != token):
            return False
    return not expected


def common_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*sequences))
    return [column[0] for column in columns]


def shortest_first(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (len(row.words), len(row.tokens)))


def spread(items: list[_Item], most: int) -> list[_Item]:
    """Return evenly spaced items, at most this many."""
    return items[:: len(items) // most + 1]


def require_most(explained: Sized, rows: list[Row]) -> None:
    if not explained or len(explained) < _LEAST_EXPLAINED * len(rows):
        raise NoGrammarError(
            f"No grammar was found: general rules explain only {len(explained):,} of {len(rows):,} "
            f"rows of up to {MOST_WORDS} words. Each construction needs at least two rows, and "
            "short rows help most. You can also write a grammar, and use `cpg train`."
        )
