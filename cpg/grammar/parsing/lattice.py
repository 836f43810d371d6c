"""The ways to split a sentence into words, as a lattice from which the parser chooses.

At each place the longest match costs nothing, and a listed word comes before a pattern's. Any
other token costs more. The parser takes the cheapest splits that parse.
"""

import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from cpg import limits
from cpg.errors import LimitError
from cpg.grammar.parsing.dots import ANY_KIND, Kind
from cpg.grammar.parsing.text import FINAL_MARKS, Spelling, is_inside_run, is_unspaced, quote_after
from cpg.grammar.parsing.vocabulary import Vocabulary
from cpg.grammar.patterns import Pattern

_SPACES = re.compile(r"\s*")
_SECONDS_BETWEEN_LOOKS = 0.1  # At the processor's clock, which is slow to read.
# Whether a match is text between quotes, how far it reaches, and its sort. The highest is best.
_Rank = tuple[bool, int, int]
_IGNORED, _MATCHED, _LISTED = range(3)
# The rank, word, kind, start and end. Text that is ignored has no word, and the kind 0.
_Match = tuple[_Rank, str, Kind, int, int]


class Place(NamedTuple):
    """A node of the lattice."""

    position: int
    wanted: Kind = ANY_KIND  # The classes that may follow the word before.
    closing_quote: str = ""  # Between quotes, the one that will end them.


class Token(NamedTuple):
    """An edge of the lattice. The last token of a sentence has no word, and the end's kind."""

    word: str
    kind: Kind
    cost: int
    start: int
    after: Place


class Lattice:
    """The tokens of one spelling of a sentence, found as the parser asks for them.

    A lenient lattice overlooks the case and the quotes of listed words, and a final mark.
    """

    def __init__(
        self, vocabulary: Vocabulary, spelling: Spelling, clock: "Clock", lenient: bool = False
    ) -> None:
        self.spelling, self.lenient = spelling, lenient
        self.start = Place(0, vocabulary.after(0))
        self._vocabulary, self._clock, self._text = vocabulary, clock, spelling.text
        self._length = len(spelling.text.rstrip())

    def follow_free(
        self, words: list[str], kinds: list[Kind], position: int, past: int
    ) -> int | None:
        """Add the tokens that cost nothing, as far as the first space or sign beyond `past` that
        is outside quotes. Return that position, or None unless there is exactly one such path.
        """
        closing_quote, vocabulary, text = "", self._vocabulary, self._text
        wanted = vocabulary.after(kinds[-1] if kinds else 0)
        while position < self._length and len(words) <= limits.SENTENCE_WORDS:
            may_stop = position > past and not closing_quote
            if may_stop and (text[position].isspace() or text[position] in vocabulary.signs):
                return position
            matches = self._matches(position, wanted, closing_quote, False)
            if not matches:
                return None
            matches.sort()
            rank, word, kind, _, position = matches.pop()
            while matches and matches[-1][0] == rank:
                _, other_word, other_kind, _, _ = matches.pop()
                if other_word != word:
                    return None
                kind |= other_kind
            if kind:
                words.append(word)
                kinds.append(kind)
                wanted = vocabulary.after(kind)
                if vocabulary.has_spaced_patterns:
                    closing_quote = self._quote_after(word, position, closing_quote)
        return len(text)

    def tokens(self, place: Place) -> list[Token]:
        """Every word that may come next, each with whatever is ignored before it."""
        tokens = []
        taken: dict[tuple[str, int], Kind] = {}  # Two ways to reach one word are not two parses.
        for (cost, word, start, end), kind in sorted(self._kinds(place).items()):
            if kind := kind & ~taken.get((word, end), 0):
                taken[word, end] = taken.get((word, end), 0) | kind
                wanted = self._vocabulary.after(kind) if word else 0
                after = Place(end, wanted, self._quote_after(word, end, place.closing_quote))
                tokens.append(Token(word, kind, cost, start, after))
        return tokens

    def skip_spaces(self, position: int) -> int:
        spaces = _SPACES.match(self._text, position)
        assert spaces
        return spaces.end()

    def _kinds(self, place: Place) -> dict[tuple[int, str, int, int], Kind]:
        """The kind of each next word, by its cost, text, start and end."""
        kinds: dict[tuple[int, str, int, int], Kind] = {}
        skips = {place.position: 0}  # The cost of ignoring the text up to each position.
        while skips:
            position = min(skips)
            skipped = skips.pop(position)
            for bit, start, end in self._line_ends(position, place.wanted):
                key = skipped + 1, self._text[start:end], start, end
                kinds[key] = kinds.get(key, 0) | bit
            if position >= self._length:
                kinds[skipped, "", self._length, self._length] = self._vocabulary.end
                continue
            matches = self._matches(position, place.wanted, place.closing_quote, True)
            matches.sort(reverse=True)
            for rank, word, kind, start, end in matches:
                cost, best = skipped, matches[0][0]
                if rank != best:
                    cost += 1 if rank[0] == best[0] else 2  # Quoted spaces are dropped last.
                if kind:
                    kinds[cost, word, start, end] = kinds.get((cost, word, start, end), 0) | kind
                else:
                    skips[end] = min(cost, skips.get(end, cost))
        return kinds

    def _line_ends(self, position: int, wanted: Kind) -> Iterator[tuple[Kind, int, int]]:
        """Yield the class, start and end of each line end that is all within the spaces here."""
        if wanted := wanted & self._vocabulary.line_ends:
            last = self.skip_spaces(position)
            if (start := self._text.find("\n", position, last)) >= 0:
                for pattern, bit in self._vocabulary.patterns:
                    if bit & wanted and (end := pattern.end(self._text, start, last)) > start:
                        yield bit, start, end

    def _matches(
        self, position: int, wanted: Kind, closing_quote: str, may_end_early: bool
    ) -> list[_Match]:
        """What starts after any spaces, and what a pattern matches from among the spaces."""
        self._clock.check()
        text, vocabulary = self._text, self._vocabulary
        start = self.skip_spaces(position) if text[position].isspace() else position
        quoted = closing_quote != "" and start == position
        listing, patterns = vocabulary.starting_with(text[start], wanted)
        matches: list[_Match] = []
        if listing:
            for word, kind, end, is_exact in vocabulary.listed_at(text, start, wanted):
                if (is_exact or self.lenient) and self._may_end(kind, start, end):
                    rank = quoted, end, _LISTED if is_exact else _MATCHED
                    matches.append((rank, word, kind, start, end))
        for pattern, bit in patterns:
            if pattern.may_match_space or may_end_early:
                for end, origin in self._spans(pattern, bit, position, may_end_early).items():
                    matches += self._copied(bit, origin, end, position, closing_quote)
            elif (end := pattern.end(text, start)) > start:  # The same, for the usual pattern.
                word = self.spelling.copy(start, end)
                matches.append(((quoted, end, _MATCHED), word, bit, start, end))
        for pattern in vocabulary.ignored:
            for end in self._spans(pattern, 0, position, False):
                if end > start:
                    matches.append(((False, end, _IGNORED), "", 0, start, end))
        if self.lenient and start + 1 == self._length and text[start] in FINAL_MARKS:
            matches.append(((False, start + 1, _IGNORED), "", 0, start, start + 1))
        return matches

    def _spans(
        self, pattern: Pattern, bit: Kind, position: int, may_end_early: bool
    ) -> dict[int, int]:
        """Each end of a match, with its start: before the spaces, at their last, or after them."""
        start = self.skip_spaces(position)
        origins = [start]
        if pattern.may_match_space and position < start:
            origins = sorted({position, start - 1, start})
        spans: dict[int, int] = {}
        for origin in origins:
            if (end := pattern.end(self._text, origin)) > origin:
                spans.setdefault(end, origin)
                if may_end_early:
                    for early in self._early_ends(pattern, bit, origin, end):
                        spans.setdefault(early, origin)
        return spans

    def _early_ends(self, pattern: Pattern, bit: Kind, start: int, end: int) -> Iterator[int]:
        """Free text may end before its match does, where a listed word that can follow starts."""
        text, vocabulary = self._text, self._vocabulary
        if pattern.reads_context or (not pattern.may_match_space and text[start:end].isascii()):
            return
        wanted = vocabulary.after(bit)
        for early in range(self.skip_spaces(start) + 1, end):
            self._clock.check()
            may_part = pattern.may_match_space or is_unspaced(text[early])
            if (
                may_part
                and not is_inside_run(text, early)
                and vocabulary.listed_at(text, early, wanted)
            ):
                if pattern.end(text, start, early) == early:
                    yield early
                elif pattern.end(text, start, before := len(text[:early].rstrip())) == before:
                    yield before

    def _copied(
        self, bit: Kind, start: int, end: int, position: int, closing_quote: str
    ) -> list[_Match]:
        """A pattern's word. Spaces at its ends belong to it only between quotes or brackets."""
        text, reach = self._text, end
        word, quoted = text[start:end], closing_quote != "" and start == position
        if "\0" in word:
            return []
        if not quoted and (word[0].isspace() or word[-1].isspace()):
            reach = start + len(word.rstrip())
            surrounded = text[start - 1 : start], bit, text[end : end + 1]
            if word.isspace():  # A separator such as /[ ,]+/ may match the gap between two words.
                if not position or start != position:
                    return []
            elif surrounded not in self._vocabulary.delimited:
                start, end = self.skip_spaces(start), reach
        return [((quoted, reach, _MATCHED), self.spelling.copy(start, end), bit, start, end)]

    def _may_end(self, kind: Kind, start: int, end: int) -> bool:
        """A listed word is not cut out of a longer one, unless it or the next is a mere letter.

        A grammar that ignores no space is meant for text without any, and gets more freedom.
        """
        text, vocabulary = self._text, self._vocabulary
        if not is_inside_run(text, end):
            return True
        run = 1
        while end - run > start and is_inside_run(text, end - run):
            run += 1
        following = vocabulary.listed_at(text, end, vocabulary.after(kind))
        lengths = [after - end for _, _, after, is_exact in following if is_exact or self.lenient]
        if not vocabulary.ignores_space:
            starts_anew = text[end].isupper() or text[end].isdigit()
            if run == 1 or starts_anew or not vocabulary.lists_real_words:
                return True
            return bool(lengths) and min(run, *lengths) <= 2
        if run == 1:  # As in `0xff`, or in `101` where each digit is a word.
            return end - start > 1 or 1 in lengths
        return 1 in lengths and not is_inside_run(text, end + 1)  # As in `"day" "s"?`.

    def _quote_after(self, word: str, end: int, closing_quote: str) -> str:
        """The closing quote that is awaited after this word, if any."""
        if not self._vocabulary.has_spaced_patterns:
            return ""
        awaited = quote_after(word, closing_quote)
        if awaited and self._text.find(awaited, end) < 0 and self._plain.find(awaited, end) < 0:
            return ""  # It was an apostrophe, or a sign for inches.
        return awaited

    @cached_property
    def _plain(self) -> str:
        return self.spelling.with_plain_quotes().text


class Clock:
    """Bounds the time that patterns and a crowded lattice may take on one sentence."""

    def __init__(self) -> None:
        self._deadline = 0.0
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def check(self) -> None:
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        self._deadline = self._deadline or time.process_time() + limits.SPLIT_SECONDS
        if time.process_time() > self._deadline:
            raise LimitError("The grammar's patterns take too long to split this sentence.")
