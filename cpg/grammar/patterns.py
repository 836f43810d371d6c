"""What a regular expression can match, read from its parsed form."""

import itertools
import re
import warnings
from collections.abc import Iterator
from functools import cached_property, lru_cache
from random import Random
from re import _parser as sre
from string import ascii_letters, digits, punctuation
from typing import Any

import regex

from cpg import limits
from cpg.errors import LimitError

# Python's parser gives each part of a pattern as an operator and an argument that depends on it.
_Part = tuple[Any, Any]
_REPEATS = (sre.MAX_REPEAT, sre.MIN_REPEAT, sre.POSSESSIVE_REPEAT)
_LOOKAROUNDS = (sre.ASSERT, sre.ASSERT_NOT)
_CONDITIONS = (*_LOOKAROUNDS, sre.AT)
_CHARACTERS = (sre.LITERAL, sre.NOT_LITERAL, sre.ANY, sre.IN)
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
_OTHER_LETTERS = "éñüÉαβγΩджяЖאבمنकखกขあいカキ山川木한글"


class Pattern:
    """A regular expression that cannot run for long. A malformed one raises ValueError."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._properties: dict[int, str] = {}
        try:
            with warnings.catch_warnings(action="ignore"):
                self._parts = sre.parse(_PROPERTY_OR_ESCAPE.sub(self._hide_property, text))
            if _size(self._parts) > limits.PATTERN_SIZE:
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
        return any(regex.search(self._class(part), character) for part in _characters(self._parts))

    def may_look_for(self, character: str) -> bool:
        """Whether a lookahead or a lookbehind may see the character."""
        looks = (part for part in _walk(self._parts) if part[0] in _LOOKAROUNDS)
        parts = (part for look in looks for part in _characters([look], lookarounds=True))
        return any(regex.search(self._class(part), character) for part in parts)

    def may_start_with(self, character: str) -> bool:
        """False only if no match has this first character, after any spaces."""
        if self.may_match_space or any(part[0] in _CONDITIONS for part in _walk(self._parts)):
            return True
        try:
            return bool(self._compiled.match(character, partial=True, timeout=_SEARCH_SECONDS))
        except (TimeoutError, MemoryError):
            return True

    @cached_property
    def literal(self) -> str | None:
        """The only text that it matches, if it is nothing but plain characters."""
        if self._properties or any(operator is not sre.LITERAL for operator, _ in self._parts):
            return None
        return "".join(chr(code) for _, code in self._parts)

    @cached_property
    def may_match_space(self) -> bool:
        return any(map(self._may_be_space, _characters(self._parts)))

    @cached_property
    def matches_only_space(self) -> bool:
        return all(map(_is_space, _characters(self._parts)))

    @cached_property
    def names_line_end(self) -> bool:
        """Whether it asks for a line feed by name, and not merely as one character of any."""
        line_feed = sre.LITERAL, ord("\n")
        for part in _characters(self._parts):
            members = part[1] if part[0] is sre.IN else [part]
            if line_feed in members and members[0][0] is not sre.NEGATE:
                return True
        return False

    @cached_property
    def reads_context(self) -> bool:
        """Whether a match may depend on text beyond the white space around it."""
        return self._looks_past_space(self._parts)

    def _looks_past_space(self, parts: list[_Part]) -> bool:
        for operator, argument in _walk(parts):
            if operator is sre.AT and argument not in (sre.AT_BOUNDARY, sre.AT_NON_BOUNDARY):
                return True
            if operator in _LOOKAROUNDS:
                sees_space = any(map(self._may_be_space, _characters(argument[1])))
                if sees_space or self._looks_past_space(argument[1]):
                    return True
        return False

    def _may_be_space(self, part: _Part) -> bool:
        return bool(regex.search(self._class(part), _SPACES))

    def _class(self, part: _Part) -> str:
        """A pattern for the characters that one part matches."""
        operator, argument = part
        if operator is sre.ANY:
            return "."
        if operator is sre.NOT_LITERAL:
            return f"[^{self._class((sre.LITERAL, argument))}]"
        if operator is sre.IN:
            return f"[{''.join(map(self._class, argument))}]"
        if operator is sre.NEGATE:
            return "^"
        if operator is sre.RANGE:
            return "-".join(self._class((sre.LITERAL, code)) for code in argument)
        if operator is sre.CATEGORY:
            return _CATEGORIES[argument]
        return self._properties.get(argument, f"\\U{argument:08x}")

    def samples(self) -> Iterator[str]:
        """Yield short and varied matches without repeats, the plainest first, always the same."""
        rng, seen = Random(0), {""}
        for attempt in range(300):
            before, after = [""], [""]
            word = self._sample(self._parts, rng, attempt, {}, (before, after))
            if word not in seen and word == word.strip() and word.isprintable():
                text = before[-1] + word + after[-1]
                if self.end(text, len(before[-1])) == len(before[-1] + word):
                    seen.add(word)
                    yield word

    def _sample(
        self,
        parts: list[_Part],
        rng: Random,
        attempt: int,
        groups: dict[int, str],
        context: tuple[list[str], list[str]],
    ) -> str:
        """A likely match. What its lookbehinds and lookaheads ask for is added to `context`."""

        def sample(inner: list[_Part]) -> str:
            return self._sample(inner, rng, attempt, groups, context)

        text = ""
        for part in parts:
            operator, argument = part
            if operator in _CHARACTERS:
                text += rng.choice(self._alphabet(part, attempt))
            elif operator in _REPEATS:
                least, most, inner = argument
                count = min(most, max(least, rng.randint(0, 3) + attempt // 50))
                text += "".join(sample(inner) for _ in range(count))
            elif operator is sre.BRANCH:
                text += sample(rng.choice(argument[1]))
            elif operator is sre.SUBPATTERN:
                groups[argument[0]] = sample(argument[-1])
                text += groups[argument[0]]
            elif operator is sre.GROUPREF:
                text += groups.get(argument, "")
            elif operator is sre.GROUPREF_EXISTS:
                text += sample(argument[1] if argument[0] in groups else argument[2] or [])
            elif operator is sre.ATOMIC_GROUP:
                text += sample(argument)
            elif operator is sre.ASSERT:
                before, after = context
                (after if argument[0] > 0 else before).append(sample(argument[1]))
        return text

    def _alphabet(self, part: _Part, attempt: int) -> list[str]:
        """Characters that the part matches: at first only of the plainest sort that it allows."""
        named = []
        for operator, argument in part[1] if part[0] is sre.IN else [part]:
            if operator is sre.LITERAL:
                named.append(chr(argument))
            elif operator is sre.RANGE:
                named += itertools.islice(map(chr, range(argument[0], argument[1] + 1)), 40)
        sorts = [ascii_letters[:26], ascii_letters[26:], digits[1:], "".join(named)]
        sorts += [punctuation, _OTHER_LETTERS, " "]
        if attempt >= 100:
            sorts.insert(0, "".join(sorts[:5]))
        elif attempt % 3 == 2:
            sorts.insert(0, ascii_letters + digits)
        return _first_matches(self._class(part), *sorts)


@lru_cache(limits.CACHE_ENTRIES)
def _first_matches(pattern: str, *texts: str) -> list[str]:
    return next(filter(None, (regex.findall(pattern, text) for text in texts)), ["?"])


def _children(part: _Part) -> list[list[_Part]]:
    operator, argument = part
    if operator in (*_REPEATS, *_LOOKAROUNDS, sre.SUBPATTERN):
        return [argument[-1]]
    if operator is sre.BRANCH:
        return list(argument[1])
    if operator is sre.GROUPREF_EXISTS:
        return list(filter(None, argument[1:]))
    return [argument] if operator is sre.ATOMIC_GROUP else []


def _walk(parts: list[_Part], lookarounds: bool = False) -> Iterator[_Part]:
    """Yield every part at any depth, and if asked, what a lookahead or lookbehind looks for."""
    for part in parts:
        yield part
        if lookarounds or part[0] not in _LOOKAROUNDS:
            for child in _children(part):
                yield from _walk(child, lookarounds)


def _characters(parts: list[_Part], lookarounds: bool = False) -> Iterator[_Part]:
    return (part for part in _walk(parts, lookarounds) if part[0] in _CHARACTERS)


def _is_space(part: _Part) -> bool:
    operator, argument = part
    if operator is sre.IN:
        return all(map(_is_space, argument))
    if operator is sre.RANGE:
        return all(chr(code).isspace() for code in range(argument[0], argument[1] + 1))
    if operator is sre.LITERAL:
        return chr(argument).isspace()
    return argument is sre.CATEGORY_SPACE


def _size(parts: list[_Part]) -> int:
    """The number of parts, once the repeats that are required are written out."""
    total = 0
    for part in parts:
        copies = max(1, part[1][0]) if part[0] in _REPEATS else 1
        total += 1 + copies * sum(map(_size, _children(part)))
    return total
