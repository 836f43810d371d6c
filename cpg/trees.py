"""Read outputs as trees: function calls, s-expressions and JSON.

A tree keeps the text around its children, so it is written back exactly as it was read.

>>> tree = read_tree("count( river(all) )")
>>> tree.symbol, [child.symbol for child in tree.children], str(tree)
('count', ['river'], 'count( river(all) )')

A list has the symbol `[]`, and an object `{}`. A named argument or a member of an object is a node
of its own, such as `size=` or `"size":`, with the value as its one child.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpg import limits
from cpg.errors import DataError, LimitError

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
# In a call, a name may hold spaces, and an `=` that is part of an operator.
_CALL_WORD = r"""(?:[<>!=]=|[^\s()\[\]{},="])++"""
_CALL_ATOM = re.compile(rf"{_QUOTED}|{_CALL_WORD}(?:\s++{_CALL_WORD})*+", re.DOTALL)
_KEY = re.compile(rf"""({_QUOTED}|[^\s()\[\]{{}},:"]++)\s*+:""", re.DOTALL)
_LISP_ATOM = re.compile(rf"""(?:{_QUOTED})(?![^\s()])|[^\s()"]++""", re.DOTALL)
_SPACE = re.compile(r"\s*")


class NotATreeError(DataError):
    """A text is not a function call, an s-expression or JSON."""


class Tree(NamedTuple):
    symbol: str
    children: tuple["Tree", ...]
    texts: tuple[str, ...]  # What is written before, between and after the children.

    def __str__(self) -> str:
        return interleave(self.texts, [child.__str__() for child in self.children])

    def nodes(self) -> Iterator["Tree"]:
        """Yield every subtree, parents first and from left to right."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))


def interleave(texts: Sequence[str], children: Sequence[str]) -> str:
    """Write a node from its own texts and its written children."""
    return texts[0] + "".join(child + text for child, text in zip(children, texts[1:]))


def read_tree(text: str) -> Tree:
    """Read one output. It is an s-expression if it opens with `(`. Raises NotATreeError."""
    reader = _Reader(text)
    node = reader.expression(0) if reader.peek() == "(" else reader.term(0)
    if reader.peek():
        raise reader.error("the end")
    tree = node.tree
    if tree.texts == (tree.symbol,) and len(text.split()) > 1 and tree.symbol[0] not in "\"'":
        raise NotATreeError("it is several words with no brackets")
    texts = list(tree.texts)
    texts[0] = text[: node.start] + texts[0]
    texts[-1] += text[node.end :]
    return tree._replace(texts=tuple(texts))


class _Placed(NamedTuple):
    tree: Tree
    start: int
    end: int


class _Reader:
    """A recursive descent parser. JSON is read as calls are: its brackets just have no name."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def expression(self, depth: int) -> _Placed:
        """Read an s-expression."""
        start = self._begin(depth)
        if not self._take("("):
            atom = self._match(_LISP_ATOM)
            if not atom:
                raise self.error("a name or `)`")
            return self._node(atom[0], [], start, atom.end())
        head = self._match(_LISP_ATOM)
        children = []
        while not self._take(")"):
            children.append(self.expression(depth + 1))
        return self._node(head[0] if head else "()", children, start, self.position)

    def term(self, depth: int, in_object: bool = False) -> _Placed:
        """Read a name, a call, a list, an object, or a value with its key."""
        start = self._begin(depth)
        if in_object and (key := self._match(_KEY)):
            value = self.term(depth + 1)
            return self._node(key[1] + ":", [value], start, value.end)
        atom = self._match(_CALL_ATOM)
        if atom and depth and self._take("="):
            value = self.term(depth + 1)
            return self._node(atom[0] + "=", [value], start, value.end)
        opener = self.peek()
        if opener not in _CLOSERS:
            if not atom:
                raise self.error("a name or a value")
            return self._node(atom[0], [], start, atom.end())
        self._take(opener)
        closer = _CLOSERS[opener]
        children: list[_Placed] = []
        while not self._take(closer):
            if children and not self._take(","):
                raise self.error(f"`,` or `{closer}`")
            children.append(self.term(depth + 1, in_object=opener == "{"))
        return self._node(atom[0] if atom else opener + closer, children, start, self.position)

    def peek(self) -> str:
        """Skip spaces, and return the next character, or "" at the end."""
        if space := _SPACE.match(self.text, self.position):
            self.position = space.end()
        return self.text[self.position : self.position + 1]

    def error(self, expected: str) -> NotATreeError:
        found = f"`{self.peek()}`" if self.peek() else "the end"
        return NotATreeError(f"character {self.position + 1} should be {expected}, but is {found}")

    def _begin(self, depth: int) -> int:
        if depth > limits.TREE_DEPTH:
            raise LimitError(f"An output is nested more than {limits.TREE_DEPTH} deep.")
        self.peek()
        return self.position

    def _take(self, character: str) -> bool:
        if self.peek() != character:
            return False
        self.position += 1
        return True

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self.peek()
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def _node(self, symbol: str, children: list[_Placed], start: int, end: int) -> _Placed:
        starts = [start, *(child.end for child in children)]
        ends = [*(child.start for child in children), end]
        texts = tuple(self.text[left:right] for left, right in zip(starts, ends))
        return _Placed(Tree(symbol, tuple(child.tree for child in children), texts), start, end)
