"""Matching the words' dictionary entries against a label, and the entries that could match."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from cpg.grammar.grammar import Node
from cpg.learn.exact.sections import Division, Term, beginnings
from cpg.programs.substitution.program import LEMMA, SLOT, VARIABLE, Entry, Layout, Section
from cpg.programs.substitution.run import token_text

_PLACEHOLDER = re.compile(r"\{\w+\}")


class Sentence(NamedTuple):
    """One parse of an example."""

    nodes: list[Node]
    words: list[Node]
    label: str
    references: set[str]  # The words' lemmas and variables.
    layout: Layout
    sections: Sequence[Section]
    supplied: Collection[str]  # The classes whose terms are known.


@dataclass(eq=False)
class Writing:
    """A label, once the words before one have written their terms."""

    sentence: Sentence
    ways: list[Division]  # The terms still to be written, in each division that fits so far.
    position: int = 0  # Of the next word.
    own_terms: int = 0  # Those written so far that start from their own word, and not a slot.
    _next: dict[Entry, "Writing"] = field(default_factory=dict)

    @property
    def word(self) -> Node:
        return self.sentence.words[self.position]

    @property
    def is_complete(self) -> bool:
        return any(not any(way) for way in self.ways)

    def after(self, entry: Entry) -> "Writing":
        """With the next word written too. It has no ways left if the label lacks those terms."""
        if entry not in self._next:
            firsts = (_PLACEHOLDER.search(term) for term in entry.terms)
            own = sum(not first or first[0] != SLOT for first in firsts)
            ways = list(self._left_after(entry))
            self._next[entry] = Writing(
                self.sentence, ways, self.position + 1, self.own_terms + own
            )
        return self._next[entry]

    def _left_after(self, entry: Entry) -> Iterator[Division]:
        sections = self.sentence.sections
        if entry.terms and bool(entry.sections) != bool(sections):
            return
        indices = [sections.index(each) for each in entry.sections] or [0] * len(entry.terms)
        terms = [term.split() for term in entry.terms]
        for way in self.ways:
            left = list(way)
            for index, term in zip(indices, terms):
                if not left[index] or not self._matches(term, left[index][0]):
                    break
                left[index] = left[index][1:]
            else:
                yield left

    def _matches(self, term: list[str], actual: Term) -> bool:
        sentence, word = self.sentence, self.word
        is_supplied = word.type in sentence.supplied  # Then an object may be a constant.
        return len(term) == len(actual) and all(
            is_supplied or text in sentence.references
            if token == SLOT
            else text == token_text(sentence.layout, word, token)
            for token, text in zip(term, actual)
        )

    def placements(self, supplied: Entry) -> Iterator[Entry]:
        """Yield the entry with each choice of sections in which the label has its terms next."""
        placed: list[tuple[Section, ...]] = [()]
        for _ in supplied.terms:
            longer = [(*some, section) for some in placed for section in self.sentence.sections]
            starts = (Entry(supplied.terms[: len(some)], (), some) for some in longer)
            placed = [start.sections for start in starts if self.after(start).ways]
        yield from (supplied._replace(sections=sections) for sections in placed)

    def entries(self, constants: Collection[str]) -> Iterator[tuple[Entry, int]]:
        """Yield each entry that the next word could have, with its size.

        A token that is the word's own lemma or variable becomes that, and another word's a slot.
        """
        sentence, word = self.sentence, self.word
        own = {token: token_text(sentence.layout, word, token) for token in (VARIABLE, LEMMA)}
        written = sentence.layout.token.findall(sentence.label)
        objects = tuple(token for token, text in own.items() if text in written)
        shared = sum(other.lemma == word.lemma for other in sentence.words) > 1

        def readings(text: str) -> list[str]:
            found = [token for token in own if own[token] == text]
            if text in sentence.references and (not found or (shared and LEMMA in found)):
                found.append(SLOT)
            return [*found, text] if text in constants else found

        for next_terms, sections in beginnings(self.ways, sentence.sections):
            choices = [list(map(" ".join, product(*map(readings, term)))) for term in next_terms]
            for terms in product(*choices):
                tokens = " ".join(terms).split()
                taken_as_is = sum(token in sentence.references for token in tokens)
                size = len(terms) + tokens.count(SLOT) + 2 * taken_as_is
                yield Entry(terms, objects, sections), size
