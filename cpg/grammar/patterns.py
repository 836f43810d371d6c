"""What a regular expression can match, read from its parsed form."""

import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from re import _parser as sre
from typing import Any

import regex

from cpg import limits
from cpg.errors import LimitError

# Python's parser gives each part of a pattern as an operator and an argument that depends on it.
Part = tuple[Any, Any]
REPEATS = (sre.MAX_REPEAT, sre.MIN_REPEAT, sre.POSSESSIVE_REPEAT)
_LOOKAROUNDS = (sre.ASSERT, sre.ASSERT_NOT)
_CONDITIONS = (*_LOOKAROUNDS, sre.AT)
CHARACTERS = (sre.LITERAL, sre.NOT_LITERAL, sre.ANY, sre.IN)
_SPACES = "".join(regex.findall(r"\s", "".join(map(chr, range(0x3001)))))
_CATEGORIES = {
    sre.CATEGORY_DIGIT: r"\d",
    sre.CATEGORY_NOT_DIGIT: r"\D",
    sre.CATEGORY_SPACE: r"\s",
    sre.CATEGORY_NOT_SPACE: r"\S",
    sre.CATEGORY_WORD: r"\w",
    sre.CATEGORY_NOT_WORD: r"\W",
}
# Python's parser lacks Unicode properties such as \p{Lu}, so it sees a private character for each.
_PROPERTY_OR_ESCAPE = re.compile(r"(\\[pP]\{[^}]*\})|\\.", re.DOTALL)
_SEARCH_SECONDS = 0.05
_FIRST_PRIVATE = 0x10F000


class Pattern:
    """A regular expression that cannot run for long. A malformed one raises ValueError."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._properties: dict[int, str] = {}
        try:
            with warnings.catch_warnings(action="ignore"):
                self.parts = sre.parse(_PROPERTY_OR_ESCAPE.sub(self._hide_property, text))
            if _size(self.parts) > limits.PATTERN_SIZE:
                raise LimitError(f"The pattern /{text[:80]}/ is too large.")
            self._compiled = regex.compile(text)
        except (re.error, regex.error, OverflowError) as error:
            raise ValueError(str(error)) from None

    def _hide_property(self, escape: re.Match[str]) -> str:
        if not escape[1]:
            return escape[0]
        code = _FIRST_PRIVATE + len(self._properties)
        self._properties[code] = escape[1]
        return chr(code)

    def end(self, text: str, start: int = 0, limit: int | None = None) -> int:
        """Where the match at `start` ends, by `limit`; `start` itself if there is none."""
        try:
            match = self._compiled.match(text, start, limit, False, False, limits.PATTERN_SECONDS)
        except (TimeoutError, MemoryError):
            raise LimitError(
                f"The pattern /{self.text[:80]}/ takes too long on this text. Rewrite it so that "
                "it can match each character in only one way."
            ) from None
        return match.end() if match else start

    def next_start(self, text: str, start: int) -> int:
        """No match starts between `start` and here, as far as a quick search shows."""
        try:
            match = self._compiled.search(text, start, None, False, False, _SEARCH_SECONDS)
        except (TimeoutError, MemoryError):
            return start
        return match.start() if match else len(text)

    def may_hold(self, character: str) -> bool:
        return self._may_match(_characters(self.parts), character)

    def may_look_for(self, character: str) -> bool:
        """Whether a lookahead or a lookbehind may see the character."""
        looks = (part for part in _walk(self.parts) if part[0] in _LOOKAROUNDS)
        parts = (part for look in looks for part in _characters([look], lookarounds=True))
        return self._may_match(parts, character)

    def may_start_with(self, character: str) -> bool:
        """False only if no match has this first character, after any spaces."""
        if self.may_match_space or any(part[0] in _CONDITIONS for part in _walk(self.parts)):
            return True
        try:
            return bool(self._compiled.match(character, partial=True, timeout=_SEARCH_SECONDS))
        except (TimeoutError, MemoryError):
            return True

    @cached_property
    def literal(self) -> str | None:
        """The only text that it matches, if it is nothing but plain characters."""
        if self._properties or any(operator is not sre.LITERAL for operator, _ in self.parts):
            return None
        return "".join(chr(code) for _, code in self.parts)

    @cached_property
    def may_match_space(self) -> bool:
        return self._may_match(_characters(self.parts), _SPACES)

    @cached_property
    def matches_only_space(self) -> bool:
        return all(map(_is_space, _characters(self.parts)))

    @cached_property
    def names_line_end(self) -> bool:
        """Whether it asks for a line feed by name, and not merely as one character of any."""
        line_feed = sre.LITERAL, ord("\n")
        for part in _characters(self.parts):
            members = part[1] if part[0] is sre.IN else [part]
            if line_feed in members and members[0][0] is not sre.NEGATE:
                return True
        return False

    @cached_property
    def reads_context(self) -> bool:
        """Whether a match may depend on text beyond the white space around it."""
        return self._looks_past_space(self.parts)

    def _looks_past_space(self, parts: list[Part]) -> bool:
        for operator, argument in _walk(parts):
            if operator is sre.AT and argument not in (sre.AT_BOUNDARY, sre.AT_NON_BOUNDARY):
                return True
            if operator in _LOOKAROUNDS:
                sees_space = self._may_match(_characters(argument[1]), _SPACES)
                if sees_space or self._looks_past_space(argument[1]):
                    return True
        return False

    def _may_match(self, parts: Iterable[Part], characters: str) -> bool:
        return any(regex.search(self.character_class(part), characters) for part in parts)

    def character_class(self, part: Part) -> str:
        """A pattern for the characters that one part matches."""
        operator, argument = part
        if operator is sre.ANY:
            return "."
        if operator is sre.NOT_LITERAL:
            return f"[^{self.character_class((sre.LITERAL, argument))}]"
        if operator is sre.IN:
            return f"[{''.join(map(self.character_class, argument))}]"
        if operator is sre.NEGATE:
            return "^"
        if operator is sre.RANGE:
            return "-".join(self.character_class((sre.LITERAL, code)) for code in argument)
        if operator is sre.CATEGORY:
            return _CATEGORIES[argument]
        return self._properties.get(argument, f"\\U{argument:08x}")


def _children(part: Part) -> list[list[Part]]:
    operator, argument = part
    if operator in (*REPEATS, *_LOOKAROUNDS, sre.SUBPATTERN):
        return [argument[-1]]
    if operator is sre.BRANCH:
        return list(argument[1])
    if operator is sre.GROUPREF_EXISTS:
        return list(filter(None, argument[1:]))
    return [argument] if operator is sre.ATOMIC_GROUP else []


def _walk(parts: list[Part], lookarounds: bool = False) -> Iterator[Part]:
    """Yield every part at any depth, and if asked, what a lookahead or lookbehind looks for."""
    for part in parts:
        yield part
        if lookarounds or part[0] not in _LOOKAROUNDS:
            for child in _children(part):
                yield from _walk(child, lookarounds)


def _characters(parts: list[Part], lookarounds: bool = False) -> Iterator[Part]:
    return (part for part in _walk(parts, lookarounds) if part[0] in CHARACTERS)


def _is_space(part: Part) -> bool:
    operator, argument = part
    if operator is sre.IN:
        return all(map(_is_space, argument))
    if operator is sre.RANGE:
        return all(chr(code).isspace() for code in range(argument[0], argument[1] + 1))
    if operator is sre.LITERAL:
        return chr(argument).isspace()
    return argument is sre.CATEGORY_SPACE


def _size(parts: list[Part]) -> int:
    """The number of parts, once the repeats that are required are written out."""
    total = 0
    for part in parts:
        copies = max(1, part[1][0]) if part[0] in REPEATS else 1
        total += 1 + copies * sum(map(_size, _children(part)))
    return total
