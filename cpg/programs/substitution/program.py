"""Substitution programs as data (the paper's Algorithm 5), with gaps.

A value is an expression with open slots, and a list of objects. Expressions are only ever
concatenated, so the output is the words' terms, and a parse decides only what fills each slot.
The terms come in the order of their words, or else in sections that each keep that order.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from cpg import limits

LEMMA, VARIABLE, SLOT = "{lemma}", "{x}", "{y}"
GAP = -1  # In place of k: all of a child's slots that were given the hole.

Place = tuple[int, int]  # (child, k) in a program; (word's position, k) in a sentence.
HOLE: Place = (-1, 0)

_OPENERS, _CLOSERS = tuple("([{"), tuple(")]}")
# A token after a closing bracket, with its spaces, unless it starts a term of its own.
_AFTER_TERM = re.compile(r"(?<=[)\]}]) ?[^\s()\[\]{}]+ (?![(\[{])")


class Fillings(NamedTuple):
    """A rule's program: each slot with the object that fills it, or None to leave it open."""

    slots: tuple[tuple[Place, Place | None], ...] = ()

    @classmethod
    def of(cls, slots: Mapping[Place, Place | None]) -> "Fillings":
        # A hole moves up unless the rule binds it, so that needs no record.
        return cls(tuple(sorted((s, o) for s, o in slots.items() if o or s[1] != GAP)))


class Section(NamedTuple):
    """A stretch of the output. The separator follows each of its terms but the very last."""

    number: int  # Lower ones come first.
    separator: str


class Entry(NamedTuple):
    """What a word class contributes: terms and objects, in which placeholders are tokens."""

    terms: tuple[str, ...] = ()
    objects: tuple[str, ...] = ()
    sections: tuple[Section, ...] = ()  # That of each term, if outputs have sections.

    def with_front(self, token: str, front_separator: str, separator: str) -> "Entry":
        """The terms that start with the token go in a first section, and the others in a second."""
        front, rest = Section(1, front_separator), Section(2, separator)
        sections = (front if term.startswith(f"{token} ") else rest for term in self.terms)
        return self._replace(sections=tuple(sections))

    def fault(self) -> str | None:
        for token in " ".join(self.terms + self.objects).split():
            if re.search(r"\{\w+\}", token) and token not in (LEMMA, VARIABLE, SLOT):
                return (
                    f"has {token!r}, but {LEMMA}, {VARIABLE} and {SLOT} each stand between spaces"
                )
        if any(each.split() != [each] or each == SLOT for each in self.objects):
            return f"must have objects of one token each, and not {SLOT}"
        if self.sections and len(self.sections) != len(self.terms):
            return "must give a section for every term, or for none"
        return None if all(map(str.split, self.terms)) else "has an empty term"


@dataclass(frozen=True)
class Layout:
    """How variables are written, and what stands between terms."""

    variable: str = "x{}"
    separator: str = " AND "  # For terms that are in no section.
    other_separators: tuple[str, ...] = ()  # What the sections may have in its place.

    def name(self, position: int) -> str:
        return self.variable.replace("{}", str(position))

    @property
    def token(self) -> re.Pattern[str]:
        """One token of an output, where a variable counts as one."""
        return re.compile(r"\d+".join(map(re.escape, self.variable.split("{}"))) + r"(?!\S)|\S+")

    @property
    def separators(self) -> tuple[str, ...]:
        return self.separator, *self.other_separators

    def with_separators_of(self, outputs: Iterable[str]) -> "Layout":
        """Where terms end in a closing bracket, the token after one is a separator too."""
        found = dict.fromkeys(self.other_separators)
        for output in outputs:
            if output.endswith(_CLOSERS):
                ends = _outside_brackets(_AFTER_TERM, output)
                found |= dict.fromkeys(match[0] for match in ends)
        found.pop(self.separator, None)
        return replace(self, other_separators=tuple(found))

    def cut(self, output: str) -> tuple[list[str], list[str]]:
        """The terms, and the separators between them. Inside brackets, nothing separates terms."""
        terms, separators, start = [], [], 0
        for match in _outside_brackets(_any_of(self.separators), output):
            terms.append(output[start : match.start()])
            separators.append(match[0])
            start = match.end()
        if output:
            terms.append(output[start:])
        return terms, separators

    def split(self, output: str) -> list[str]:
        return self.cut(output)[0]

    def join(self, terms: Sequence[str], sections: Sequence[Section]) -> str:
        """`sections` has that of each term, or is empty."""
        if not sections:
            return self.separator.join(terms)
        in_order = sorted(zip(terms, sections), key=lambda each: each[1].number)
        return "".join([text for term, each in in_order for text in (term, each.separator)][:-1])


@lru_cache(limits.CACHE_ENTRIES)
def _any_of(texts: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))))


def _outside_brackets(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    depth = start = 0
    for match in pattern.finditer(text):
        before, start = text[start : match.start()], match.start()
        depth += sum(map(before.count, _OPENERS)) - sum(map(before.count, _CLOSERS))
        if depth <= 0:
            yield match


Program = Entry | Fillings
Table = Mapping[str, Program | None]
