"""Rows as tokens, and the rules and trees that explain them."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from cpg.example import Example

MOST_WORDS = 40  # Longer rows only check the result.
NUMBER = r"[0-9]+(?:\.[0-9]+)?"
QUOTED = r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'(?!\w)"""
DOTTED = r"[0-9]+(?:\.[0-9]+){2,}"  # An address or a version.
_TOKEN = rf"{DOTTED}|{NUMBER}|\w+|\S"
_INPUT_TOKEN = re.compile(f"{QUOTED}|{_TOKEN}")
_OUTPUT_TOKEN = re.compile(_TOKEN)
ANY_NUMBER, COMPUTED_NUMBER = "<number>", "<computed number>"
PUNCTUATION = frozenset(string.punctuation)
BRACKETS = {"(": ")", "[": "]", "{": "}"}

Pattern = tuple[str | None, ...]  # Literal words, and None for each child.


@dataclass(frozen=True, eq=False)
class Row:
    example: Example
    words: tuple[str, ...]
    tokens: tuple[str, ...]  # Of the output. White space is left to the exact learner.
    links: tuple[str | None, ...] = ()  # For each word, the token that it stands for, if any.

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """The words as types see them."""
        kinds = map(kind_of, self.words, self.links)
        return tuple(ANY_NUMBER if kind == COMPUTED_NUMBER else kind for kind in kinds)


class Rule(NamedTuple):
    """A rule before it has types."""

    pattern: Pattern
    output: str  # Says what the rule writes, in a form that only the rule's finder reads.
    variant: tuple[str, ...] = ()  # Tells apart the parts of a rule that was split.

    @property
    def arity(self) -> int:
        return self.pattern.count(None)

    @property
    def whole(self) -> "Rule":
        return Rule(self.pattern, self.output)

    @property
    def size(self) -> int:
        return 2 * len(self.pattern) + len(self.output)


class Tree(NamedTuple):
    rule: Rule
    children: tuple["Tree | int", ...]  # A number is the position of a word.


Slot = tuple[Rule, int]  # A rule and one of its children.
Filler = Rule | str  # What stands in a slot: a rule or a word.
ROOT: Slot = (Rule((None,), "root"), 0)


@dataclass(frozen=True, eq=False)
class Analysis:
    """A row with the tree that explains it."""

    row: Row
    tree: Tree | int

    def places(self) -> Iterator[tuple[Slot, Tree | int]]:
        todo = [(ROOT, self.tree)]
        while todo:
            slot, node = todo.pop()
            yield slot, node
            if isinstance(node, Tree):
                todo += [((node.rule, k), child) for k, child in enumerate(node.children)]

    @cached_property
    def fillings(self) -> list[tuple[Slot, Filler]]:
        kinds = self.row.kinds
        return [(slot, n.rule if isinstance(n, Tree) else kinds[n]) for slot, n in self.places()]

    @cached_property
    def rules(self) -> list[Rule]:
        return list(dict.fromkeys(each for _, each in self.fillings if isinstance(each, Rule)))


def child(k: int) -> str:
    """What stands in a rule's output where child k is written."""
    return chr(k)


def is_child(code: str) -> bool:
    return code < " "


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
    return word[0] in string.digits and re.fullmatch(NUMBER, word) is not None


def is_punctuation(word: str) -> bool:
    return word in PUNCTUATION


def kind_of(word: str, token: str | None) -> str:
    """All numbers that write numbers count as one word, and so does all copied text in quotes."""
    if token and is_number(word) and is_number(token):
        return ANY_NUMBER if is_copy(word, token) else COMPUTED_NUMBER
    return word[0] * 2 if token and is_quoted(word) and is_copy(word, token) else word


def is_copy(word: str, token: str) -> bool:
    """Whether the token is the word, but for its case, its quotes or its zeros."""
    if is_number(word) and is_number(token):
        return float(word) == float(token)
    return word.lower() == token.lower() or (is_quoted(word) and word[1:-1] == token)


def is_balanced(tokens: Iterable[str | None]) -> bool:
    expected: list[str] = []
    for token in tokens:
        if token in BRACKETS:
            expected.append(BRACKETS[token])
        elif token in (")", "]", "}") and (not expected or expected.pop() != token):
            return False
    return not expected


def common_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*sequences))
    return [column[0] for column in columns]


def shortest_first(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (len(row.words), len(row.tokens)))
