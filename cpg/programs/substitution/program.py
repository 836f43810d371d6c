"""Substitution programs as data (the paper's Algorithm 5), with gaps.

A value is an expression with open slots, and a list of objects. Expressions are only ever
concatenated, so the output is the words' terms in order, and a parse decides only what fills
each slot.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

LEMMA, VARIABLE, SLOT = "{lemma}", "{x}", "{y}"
GAP = -1  # In place of k: all of a child's slots that were given the hole.

Place = tuple[int, int]  # (child, k) in a program; (word's position, k) in a sentence.
HOLE: Place = (-1, 0)


class Fillings(NamedTuple):
    """A rule's program: each slot with the object that fills it, or None to leave it open."""

    slots: tuple[tuple[Place, Place | None], ...] = ()

    @classmethod
    def of(cls, slots: Mapping[Place, Place | None]) -> "Fillings":
        # A hole moves up unless the rule binds it, so that needs no record.
        return cls(tuple(sorted((s, o) for s, o in slots.items() if o or s[1] != GAP)))


class Entry(NamedTuple):
    """What a word class contributes: terms and objects, in which placeholders are tokens."""

    terms: tuple[str, ...] = ()
    objects: tuple[str, ...] = ()

    def fault(self) -> str | None:
        for token in " ".join(self.terms + self.objects).split():
            if re.search(r"\{\w+\}", token) and token not in (LEMMA, VARIABLE, SLOT):
                return (
                    f"has {token!r}, but {LEMMA}, {VARIABLE} and {SLOT} each stand between spaces"
                )
        if any(each.split() != [each] or each == SLOT for each in self.objects):
            return f"must have objects of one token each, and not {SLOT}"
        return None if all(map(str.split, self.terms)) else "has an empty term"


@dataclass(frozen=True)
class Layout:
    """How terms are written out. Those that start with the token `front` come first."""

    variable: str = "x{}"
    separator: str = " AND "
    front: str = ""
    front_separator: str = " ; "

    def name(self, position: int) -> str:
        return self.variable.replace("{}", str(position))

    @property
    def token(self) -> re.Pattern[str]:
        """One token of an output, where a variable counts as one."""
        return re.compile(r"\d+".join(map(re.escape, self.variable.split("{}"))) + r"(?!\S)|\S+")

    def is_front(self, term: str) -> bool:
        return bool(self.front) and term.startswith(self.front + " ")

    def split(self, text: str) -> list[str]:
        parts = text.split(self.front_separator) if self.front else [text]
        return [term for part in parts for term in part.split(self.separator) if term]

    def join(self, terms: list[str]) -> str:
        front = [term for term in terms if self.is_front(term)]
        rest = [term for term in terms if not self.is_front(term)]
        if rest:
            front.append(self.separator.join(rest))
        return self.front_separator.join(front)


Program = Entry | Fillings
Table = Mapping[str, Program | None]
