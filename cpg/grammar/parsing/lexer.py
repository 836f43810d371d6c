"""The ways to split a sentence into words, as a lattice from which the parser chooses.

At each place the longest match costs nothing, and a listed word comes before a pattern's. Any
other token costs 1. The parser takes the cheapest splits that parse. Most sentences parse by the
split that costs nothing, so `Lexer.split` finds that one without building the lattice.
"""

import re
import time
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from cpg import limits
from cpg.errors import LimitError
from cpg.grammar.grammar import Grammar
from cpg.grammar.parsing.dots import Dots
from cpg.grammar.parsing.text import (
    BRACKETS,
    FINAL_MARKS,
    Spelling,
    fold,
    is_inside_run,
    is_unspaced,
    quote_after,
    spellings,
)
from cpg.grammar.parsing.vocabulary import Kind, Listed, Vocabulary
from cpg.grammar.patterns import Pattern

Split = tuple[list[str], tuple[Kind, ...]]

_SPACES = re.compile(r"\s*")
_LETTERS = re.compile(r"[^\W\d_]{3}")
# Of matches that are equally long, the higher is preferred.
_IGNORED, _MATCHED, _LISTED = range(3)


class Place(NamedTuple):
    """A node of the lattice."""

    position: int
    wanted: Kind = -1  # The classes that may follow the word before.
    closing_quote: str = ""  # Between quotes, the one that will end them.


class Token(NamedTuple):
    """An edge of the lattice. The last token of a sentence has no word, and the end's kind."""

    word: str
    kind: Kind
    cost: int
    start: int
    after: Place


class _Match(NamedTuple):
    rank: tuple[bool, int, int]  # Whether it is quoted text, how far it reaches, and its sort.
    word: str
    kind: Kind  # 0 for text that is ignored.
    start: int
    end: int


class Lexer:
    def __init__(self, grammar: Grammar, dots: Dots) -> None:
        self._grammar = grammar
        self.vocabulary = Vocabulary(grammar)
        self.end = dots.end
        self.after = lru_cache(limits.CACHE_ENTRIES)(dots.after)
        ignored = list(map(Pattern, grammar.ignore))
        self.ignores_space = any(
            pattern.may_match_space and pattern.end(" ") for pattern in ignored
        )
        self.ignored = [pattern for pattern in ignored if not pattern.matches_only_space]
        patterns = [pattern for pattern, _ in self.vocabulary.patterns]
        self.has_spaced_patterns = any(pattern.may_match_space for pattern in patterns)
        # Where one of these matches, the words may not be what stands between the spaces.
        self._reaching = [each for each in patterns if each.may_match_space or each.reads_context]
        self._reaching += self.ignored
        self._kinds: dict[str, Kind] = {}

    def split(self, sentence: str) -> Split | None:
        """The split that costs nothing, if there is exactly one."""
        if len(sentence) > limits.SENTENCE_CHARACTERS:
            raise LimitError(f"A sentence may have {limits.SENTENCE_CHARACTERS:,} characters.")
        words = sentence.split()
        if self._spaces_may_suffice(sentence, words):
            check_length(len(words))
            try:
                kinds = tuple(map(self._kinds.__getitem__, words))
            except KeyError:
                kinds = self._look_up(words)
            if 0 not in kinds:
                return words, kinds
        return Lattice(self, next(spellings(sentence))).free_split()

    def lattices(self, sentence: str) -> Iterator["Lattice"]:
        """Yield the sentence as typed, and then with the slips of typing overlooked."""
        exact = list(spellings(sentence))
        plain = [new for old in exact if (new := old.with_plain_quotes()).text != old.text]
        yield from (Lattice(self, each) for each in exact)
        yield from (Lattice(self, each, lenient=True) for each in exact + plain)

    def _spaces_may_suffice(self, sentence: str, words: list[str]) -> bool:
        phrase_starts = self.vocabulary.phrase_starts
        if phrase_starts and not phrase_starts.isdisjoint(map(fold, words)):
            return False
        return not self._reaching or not any(each.may_occur_in(sentence) for each in self._reaching)

    def _look_up(self, words: list[str]) -> tuple[Kind, ...]:
        if len(self._kinds) > limits.CACHE_ENTRIES:
            self._kinds.clear()
        kinds, clock = [], _Clock()
        for word in words:
            kind = self._kinds.get(word)
            if kind is None:
                clock.check()
                kind = self.vocabulary.plain_kind(word)
                if len(word) < limits.CACHED_WORDS:
                    self._kinds[word] = kind
            kinds.append(kind)
        return tuple(kinds)

    @cached_property
    def lists_real_words(self) -> bool:
        """Whether any listed word has three letters in a row."""
        return any(_LETTERS.search(word) for each in self._grammar.terminals for word in each.words)

    @cached_property
    def delimited(self) -> set[tuple[str, Kind, str]]:
        """Each class that a rule puts between a pair of signs, as in `"[" TEXT "]"`, with them."""
        index, terminals = self._grammar.terminal_index, self._grammar.terminals
        signs = {each.name: next(iter(each.words)) for each in terminals if len(each.words) == 1}
        found = set()
        for rule in self._grammar.rules:
            for before, symbol, after in zip(rule.body, rule.body[1:], rule.body[2:]):
                if before in signs and symbol in index and after in signs:
                    left, right = signs[before][-1:], signs[after][:1]
                    is_pair = left == right and not left.isalnum() and left not in ",;:.-"
                    if is_pair or BRACKETS.get(left) == right:
                        found.add((left, 1 << index[symbol], right))
        return found


class Lattice:
    """The tokens of one spelling of a sentence, found as the parser asks for them.

    A lenient lattice overlooks the case and the quotes of listed words, and a final mark.
    """

    def __init__(self, lexer: Lexer, spelling: Spelling, lenient: bool = False) -> None:
        self.spelling = spelling
        self.start = Place(0, lexer.after(0))
        self._lexer, self._text, self.lenient = lexer, spelling.text, lenient
        self._length = len(spelling.text.rstrip())
        self._clock = _Clock()

    def free_split(self) -> Split | None:
        """Follow the tokens that cost nothing."""
        words: list[str] = []
        kinds: list[Kind] = []
        (position, wanted, closing_quote), lexer = self.start, self._lexer
        while position < self._length:
            matches = self._matches(position, wanted, closing_quote)
            if not matches:
                return None
            rank, word, kind, _, position = max(matches)
            for other in matches:
                if other.rank == rank:
                    if other.word != word:
                        return None
                    kind |= other.kind
            if kind:
                words.append(word)
                kinds.append(kind)
                check_length(len(words))
                wanted = lexer.after(kind)
                closing_quote = self._quote_after(word, position, closing_quote)
        return words, tuple(kinds)

    def tokens(self, place: Place) -> list[Token]:
        """Every word that may come next, each with whatever is ignored before it."""
        kinds: dict[tuple[str, int, int, int], Kind] = {}
        skips = {place.position: 0}  # The cost of ignoring the text up to each position.
        while skips:
            position = min(skips)
            skipped = skips.pop(position)
            if position >= self._length:
                kinds["", skipped, self._length, self._length] = self._lexer.end
                continue
            matches = self._matches(position, place.wanted, place.closing_quote, early_ends=True)
            best = max((match.rank for match in matches), default=(False, 0, 0))
            for rank, word, kind, start, end in matches:
                cost = skipped
                if rank != best:
                    cost += 1 if rank[0] == best[0] else 2  # Quoted spaces are dropped last.
                if kind:
                    kinds[word, cost, start, end] = kinds.get((word, cost, start, end), 0) | kind
                else:
                    skips[end] = min(cost, skips.get(end, cost))
        tokens = []
        taken: dict[tuple[str, int], Kind] = {}  # Two ways to reach one word are not two parses.
        for (word, cost, start, end), kind in sorted(kinds.items()):
            if kind := kind & ~taken.get((word, end), 0):
                taken[word, end] = taken.get((word, end), 0) | kind
                wanted = self._lexer.after(kind) if word else 0
                after = Place(end, wanted, self._quote_after(word, end, place.closing_quote))
                tokens.append(Token(word, kind, cost, start, after))
        return tokens

    def skip_spaces(self, position: int) -> int:
        spaces = _SPACES.match(self._text, position)
        assert spaces
        return spaces.end()

    def _matches(
        self, position: int, wanted: Kind, closing_quote: str, early_ends: bool = False
    ) -> list[_Match]:
        """What starts after any spaces, and what a pattern matches from among the spaces."""
        self._clock.check()
        text, lexer = self._text, self._lexer
        start = self.skip_spaces(position) if text[position].isspace() else position
        quoted = bool(closing_quote) and start == position
        matches = []
        for listed in lexer.vocabulary.listed_at(text, start, wanted):
            if (listed.is_exact or self.lenient) and self._may_end(listed, start):
                rank = quoted, listed.end, _LISTED if listed.is_exact else _MATCHED
                matches.append(_Match(rank, listed.word, listed.kind, start, listed.end))
        origins = [start] if start == position else sorted({position, start - 1, start})
        for pattern, bit in lexer.vocabulary.patterns:
            if bit & wanted:
                spans: dict[int, int] = {}  # For each end, the first start.
                for origin in origins if pattern.may_match_space else [start]:
                    if (end := pattern.end(text, origin)) > origin:
                        spans.setdefault(end, origin)
                        for early in (
                            self._early_ends(pattern, bit, origin, end) if early_ends else ()
                        ):
                            spans.setdefault(early, origin)
                for end, origin in spans.items():
                    quoted = bool(closing_quote) and origin == position
                    if match := self._copied(bit, origin, end, position, quoted):
                        matches.append(match)
        for pattern in lexer.ignored:
            for origin in origins:
                if (end := pattern.end(text, origin)) > start:
                    matches.append(_Match((False, end, _IGNORED), "", 0, start, end))
        if self.lenient and start + 1 == self._length and text[start] in FINAL_MARKS:
            matches.append(_Match((False, start + 1, _IGNORED), "", 0, start, start + 1))
        return matches

    def _copied(
        self, bit: Kind, start: int, end: int, position: int, quoted: bool
    ) -> _Match | None:
        """A pattern's word. Spaces at its ends belong to it only between quotes or brackets."""
        text = self._text
        word = text[start:end]
        if "\0" in word:
            return None
        reach = end
        if not quoted and (word[0].isspace() or word[-1].isspace()):
            reach = start + len(word.rstrip())
            if word.isspace():  # As a separator such as /[ ,]+/ may be.
                if not position or start != position:
                    return None
            elif (text[start - 1 : start], bit, text[end : end + 1]) not in self._lexer.delimited:
                start, end = self.skip_spaces(start), reach
        return _Match((quoted, reach, _MATCHED), self.spelling.copy(start, end), bit, start, end)

    def _early_ends(self, pattern: Pattern, bit: Kind, start: int, end: int) -> Iterator[int]:
        """Free text may end before its match does, where a listed word that can follow starts."""
        text, lexer = self._text, self._lexer
        if pattern.reads_context or (not pattern.may_match_space and text[start:end].isascii()):
            return
        wanted = lexer.after(bit)
        for early in range(self.skip_spaces(start) + 1, end):
            if is_inside_run(text, early) or not (
                pattern.may_match_space or is_unspaced(text[early])
            ):
                continue
            self._clock.check()
            if lexer.vocabulary.listed_at(text, early, wanted):
                stops = early, len(text[start:early].rstrip()) + start
                yield from islice((at for at in stops if pattern.end(text, start, at) == at), 1)

    def _may_end(self, listed: Listed, start: int) -> bool:
        """A listed word is not cut out of a longer one, unless it or the next is a mere letter.

        A grammar that ignores no space is meant for text without any, and gets more freedom.
        """
        text, end, lexer = self._text, listed.end, self._lexer
        if not is_inside_run(text, end):
            return True
        run = 1
        while end - run > start and is_inside_run(text, end - run):
            run += 1
        following = lexer.vocabulary.listed_at(text, end, lexer.after(listed.kind))
        lengths = [each.end - end for each in following if each.is_exact or self.lenient]
        if not lexer.ignores_space:
            if run == 1 or text[end].isupper() or text[end].isdigit() or not lexer.lists_real_words:
                return True
            return bool(lengths) and min(run, *lengths) <= 2
        if run == 1:  # As in `0xff`, or in `101` where each digit is a word.
            return end - start > 1 or 1 in lengths
        return 1 in lengths and not is_inside_run(text, end + 1)  # As in `"day" "s"?`.

    def _quote_after(self, word: str, end: int, closing_quote: str) -> str:
        """The closing quote that is awaited after this word, if any."""
        if not self._lexer.has_spaced_patterns:
            return ""
        awaited = quote_after(word, closing_quote)
        if awaited and self._text.find(awaited, end) < 0 and self._plain.find(awaited, end) < 0:
            return ""  # It was an apostrophe, or a sign for inches.
        return awaited

    @cached_property
    def _plain(self) -> str:
        return self.spelling.with_plain_quotes().text


class _Clock:
    """Bounds the time that patterns and a crowded lattice may take on one sentence."""

    def __init__(self) -> None:
        self._deadline = 0.0
        self._next_look = time.monotonic() + 0.1  # The processor's clock is slow to read.

    def check(self) -> None:
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + 0.1
        self._deadline = self._deadline or time.process_time() + limits.SPLIT_SECONDS
        if time.process_time() > self._deadline:
            raise LimitError("The grammar's patterns take too long to split this sentence.")


def check_length(words: int) -> None:
    if words > limits.SENTENCE_WORDS:
        raise LimitError(f"A sentence may have {limits.SENTENCE_WORDS:,} words.")
