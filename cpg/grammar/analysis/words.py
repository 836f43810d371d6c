"""Words for a class: listed ones, and ones that are made up to match its pattern."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from random import Random
from re import _parser as sre
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits, punctuation

import regex

from cpg import limits
from cpg.grammar.grammar import Terminal
from cpg.grammar.patterns import CHARACTERS, REPEATS, Part, Pattern

_ATTEMPTS = 300
_PLAIN_ATTEMPTS = 100  # Later ones mix all sorts of characters.
_ATTEMPTS_A_LENGTH = 50  # After each so many, repeats grow by one.
_MOST_OF_A_RANGE = 40
_OTHER_LETTERS = "éñüÉαβγΩджяЖאבمنकखกขあいカキ山川木한글"


def sample_words(terminal: Terminal, most: int = 12) -> list[str]:
    """Some short and varied words of a class: listed ones, and then matches of its pattern."""
    matches = _some_matches(terminal.pattern, most) if terminal.pattern is not None else ()
    return list(dict.fromkeys([*islice(terminal.words, most), *matches]))[:most]


@lru_cache
def _some_matches(pattern: str, most: int) -> tuple[str, ...]:
    return tuple(islice(_matches(Pattern(pattern)), most))


def _matches(pattern: Pattern) -> Iterator[str]:
    """Yield short and varied matches without repeats, the plainest first, always the same."""
    rng, seen = Random(0), {""}
    for number in range(_ATTEMPTS):
        attempt = _Attempt(pattern, rng, number)
        word = attempt.write(pattern.parts)
        if word not in seen and word == word.strip() and word.isprintable():
            start = len(attempt.before)
            if pattern.end(attempt.before + word + attempt.after, start) == start + len(word):
                seen.add(word)
                yield word


class _Attempt:
    """Writes a likely match, with the text that its lookbehind and lookahead ask for around it."""

    def __init__(self, pattern: Pattern, rng: Random, number: int) -> None:
        self._pattern, self._rng, self._number = pattern, rng, number
        self._groups: dict[int, str] = {}
        self.before = self.after = ""

    def write(self, parts: list[Part]) -> str:
        return "".join(map(self._write_part, parts))

    def _write_part(self, part: Part) -> str:
        operator, argument = part
        if operator in CHARACTERS:
            return self._rng.choice(self._alphabet(part))
        if operator in REPEATS:
            least, most, inner = argument
            count = self._rng.randint(0, 3) + self._number // _ATTEMPTS_A_LENGTH
            return "".join(self.write(inner) for _ in range(min(most, max(least, count))))
        if operator is sre.BRANCH:
            return self.write(self._rng.choice(argument[1]))
        if operator is sre.SUBPATTERN:
            self._groups[argument[0]] = self.write(argument[-1])
            return self._groups[argument[0]]
        if operator is sre.GROUPREF:
            return self._groups.get(argument, "")
        if operator is sre.GROUPREF_EXISTS:
            group, if_set, otherwise = argument
            return self.write(if_set if group in self._groups else otherwise or [])
        if operator is sre.ATOMIC_GROUP:
            return self.write(argument)
        if operator is sre.ASSERT:
            direction, inner = argument
            if direction > 0:
                self.after = self.write(inner)
            else:
                self.before = self.write(inner)
        return ""

    def _alphabet(self, part: Part) -> list[str]:
        """Characters that the part matches: at first only of the plainest sort that it allows."""
        named = ""
        for operator, argument in part[1] if part[0] is sre.IN else [part]:
            if operator is sre.LITERAL:
                named += chr(argument)
            elif operator is sre.RANGE:
                named += "".join(map(chr, range(argument[0], argument[1] + 1)[:_MOST_OF_A_RANGE]))
        sorts = [ascii_lowercase, ascii_uppercase, digits[1:], named, punctuation]
        if self._number >= _PLAIN_ATTEMPTS:
            sorts.insert(0, "".join(sorts))
        elif self._number % 3 == 2:
            sorts.insert(0, ascii_letters + digits)
        return _first_matches(self._pattern.character_class(part), *sorts, _OTHER_LETTERS, " ")


@lru_cache(limits.CACHE_ENTRIES)
def _first_matches(pattern: str, *texts: str) -> list[str]:
    return next(filter(None, (regex.findall(pattern, text) for text in texts)), ["?"])
