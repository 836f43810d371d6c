"""A sentence as words.

Most sentences parse by the split that costs nothing in their lattice. A chunk, which is a sign or
what stands between spaces and signs, is split alike wherever it is, so its words are looked up.
The lattice is followed only where a word may be longer than its chunk, as a quoted string is.
"""

from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter

import regex

from cpg import limits
from cpg.errors import LimitError
from cpg.grammar.parsing.dots import Kind
from cpg.grammar.parsing.lattice import Clock, Lattice
from cpg.grammar.parsing.text import QUOTES, Spelling, composed, spellings
from cpg.grammar.parsing.vocabulary import Vocabulary
from cpg.grammar.patterns import Pattern

Split = tuple[list[str], tuple[Kind, ...]]  # The words, and their kinds.
# Given a text and a position, it returns the next one at which a long word may start.
_Finder = Callable[[str, int], int]


class Lexer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        patterns = [pattern for pattern, _ in vocabulary.patterns] + vocabulary.ignored
        self._reads_context = any(pattern.reads_context for pattern in patterns)
        self._reads_line_ends = vocabulary.line_ends or any(
            pattern.names_line_end for pattern in vocabulary.ignored
        )
        self._finders: list[_Finder] = [p.next_start for p in patterns if p.may_match_space]
        if vocabulary.has_spaced_patterns:  # They read spaces in another way between quotes.
            self._finders.append(Pattern(f"[{''.join(QUOTES)}]").next_start)
        # Matched backwards, this finds the end of the chunk before.
        self._last_chunk = regex.compile(rf"(?r)\s*[^\s{regex.escape(vocabulary.signs)}]*")
        self._kinds: dict[str, Kind] = {}  # A chunk's kind is 0 unless it is exactly one word.
        self._splits: dict[tuple[str, tuple[Kind, ...]], Split | None] = {}

    def split(self, sentence: str) -> Split | None:
        """The split that costs nothing, if there is exactly one."""
        if len(sentence) > limits.SENTENCE_CHARACTERS:
            raise LimitError(f"A sentence may have {limits.SENTENCE_CHARACTERS:,} characters.")
        if "\0" in sentence:  # No word may hold it.
            return None
        finders = self._finders
        if self.vocabulary.phrase_starts:
            ends = (chunk[-limits.CACHED_WORDS :] for chunk in self._chunks(sentence))
            phrases = set(filter(self.vocabulary.may_start_phrase, ends))
            finders = finders + [partial(_next_start, chunk) for chunk in phrases]
        if self._reads_context or (finders and sentence != composed(sentence)):
            split = self._follow(sentence, (), Clock())
        elif finders:
            split = self._split_around(sentence, finders)
        else:
            split = self._split_chunks(sentence, ())
        if split:
            check_length(len(split[0]))
        return split

    def lattices(self, sentence: str) -> Iterator[Lattice]:
        """Yield the sentence as typed, and then with the slips of typing overlooked."""
        exact, clock = list(spellings(sentence)), Clock()
        yield from (Lattice(self.vocabulary, each, clock) for each in exact)
        if self._reads_line_ends:  # A sentence is a line, and has lost the end that it had.
            exact = list(spellings(sentence + "\n"))
        plain = [new for old in exact if (new := old.with_plain_quotes()).text != old.text]
        yield from (Lattice(self.vocabulary, each, clock, lenient=True) for each in exact + plain)

    def _split_around(self, text: str, finders: list[_Finder]) -> Split | None:
        """Follow the lattice over each place where a long word may start, and look up the rest."""
        starts = [find(text, 0) for find in finders]
        if min(starts) == len(text):
            return self._split_chunks(text, ())
        words: list[str] = []
        kinds: list[Kind] = []
        position, clock = 0, Clock()
        lattice = Lattice(self.vocabulary, Spelling(text, text), clock)
        while position < len(text):
            for index, start in enumerate(starts):
                if start < position:
                    starts[index] = finders[index](text, position)
            start = cut = min(starts)
            if start < len(text):
                last = self._last_chunk.match(text, position, start)
                cut = last.start() if last else position
            if cut > position:
                if not (split := self._split_chunks(text[position:cut], tuple(kinds[-1:]), clock)):
                    return None
                words += split[0]
                kinds += split[1]
            if (reached := lattice.follow_free(words, kinds, cut, start)) is None:
                return None
            position = reached
        return words, tuple(kinds)

    def _chunks(self, text: str) -> list[str]:
        for sign in self.vocabulary.signs:
            if sign in text:
                text = text.replace(sign, f" {sign} ")
        return text.split()

    def _split_chunks(
        self, text: str, before: tuple[Kind, ...], clock: Clock | None = None
    ) -> Split | None:
        """`before` holds the kind of the word before the text, if there is one."""
        chunks = self._chunks(text)
        try:  # `itemgetter` is the quickest, but gives a tuple only for two keys or more.
            found = itemgetter(*chunks)(self._kinds) if len(chunks) > 1 else None
        except KeyError:
            found = None
        if not found:
            check_length(len(chunks))
            clock = clock or Clock()
            found = self._look_up(chunks, clock)
        if all(found):
            return chunks, found
        return self._split_each(chunks, before, clock or Clock())

    def _split_each(
        self, chunks: list[str], before: tuple[Kind, ...], clock: Clock
    ) -> Split | None:
        """Split chunks of which some are not one word. What comes before may decide how."""
        if len(self._splits) > limits.CACHE_ENTRIES:
            self._splits.clear()
        words: list[str] = []
        kinds: list[Kind] = []
        for chunk in chunks:
            split = self._splits.get((chunk, before)) or self._follow(chunk, before, clock)
            if not split:
                return None
            if len(chunk) < limits.CACHED_WORDS:
                self._splits[chunk, before] = split
            words += split[0]
            kinds += split[1]
            before = split[1][-1:] or before
        return words, tuple(kinds)

    def _look_up(self, chunks: list[str], clock: Clock) -> tuple[Kind, ...]:
        if len(self._kinds) > limits.CACHE_ENTRIES:
            self._kinds.clear()
        kinds = []
        for chunk in chunks:
            kind = self._kinds.get(chunk)
            if kind is None:
                clock.check()
                kind = self.vocabulary.kind(chunk)
                if len(chunk) < limits.CACHED_WORDS:
                    self._kinds[chunk] = kind
            kinds.append(kind)
        return tuple(kinds)

    def _follow(self, text: str, before: tuple[Kind, ...], clock: Clock) -> Split | None:
        """Split all of the text by its lattice."""
        words: list[str] = []
        kinds = list(before)
        lattice = Lattice(self.vocabulary, next(spellings(text)), clock)
        if lattice.follow_free(words, kinds, 0, len(lattice.spelling.text)) is None:
            return None
        return words, tuple(kinds[len(before) :])


def _next_start(word: str, text: str, start: int) -> int:
    found = text.find(word, start)
    return len(text) if found < 0 else found


def check_length(words: int) -> None:
    if words > limits.SENTENCE_WORDS:
        raise LimitError(f"A sentence may have {limits.SENTENCE_WORDS:,} words.")
