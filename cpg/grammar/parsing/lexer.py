"""A sentence as words, and each word as its kind: the set of classes that it may belong to."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

from cpg import limits
from cpg.errors import LimitError, ParseError
from cpg.grammar.grammar import Grammar

Kind = int  # One bit for each terminal.

# A pattern with none of these cannot match white space, so it never reaches past a space.
_MAY_SPAN = re.compile(r"\s|\\[sWDtnrfvxuUN0]|\[\^|(?<!\\)\.|\\\\\.")
_CHUNK = re.compile(r"\s*(\S)")
_PIECE = re.compile(r"(\S)|\s+")


class Lexer:
    def __init__(self, grammar: Grammar) -> None:
        self._listed: dict[str, Kind] = {}
        self._any_case: dict[str, Kind] = {}
        self._patterns: list[tuple[re.Pattern[str], Kind]] = []
        for index, terminal in enumerate(grammar.terminals):
            table = self._any_case if terminal.ignore_case else self._listed
            for word in terminal.words:
                table[word] = table.get(word, 0) | 1 << index
            if terminal.pattern is not None:
                self._patterns.append((re.compile(terminal.pattern), 1 << index))
        listed = [*self._listed, *self._any_case]
        self._lengths = sorted({len(word) for word in listed if word}, reverse=True)
        self._longest = max(self._lengths, default=0)
        ignored = [re.compile(pattern) for pattern in grammar.ignore]
        self._ignored = [pattern for pattern in ignored if not _only_space(pattern)]
        # A grammar that ignores no space may spell its sentences letter by letter, as in `aabb`.
        self._spelled = not any(pattern.fullmatch(" ") for pattern in ignored)
        self._phrase_starts = {word.lower().partition(" ")[0] for word in listed if " " in word}
        self._spanning = [each for each, _ in self._patterns if _MAY_SPAN.search(each.pattern)]
        self._plain = not (self._phrase_starts or self._spanning or self._ignored)
        self._kinds: dict[str, Kind] = {}

    def split(self, sentence: str) -> tuple[list[str], tuple[Kind, ...]]:
        if len(sentence) > limits.SENTENCE_CHARACTERS:
            raise LimitError(f"A sentence may have {limits.SENTENCE_CHARACTERS:,} characters.")
        words = sentence.split()
        kinds = tuple(map(self._kinds.get, words))
        if None in kinds:
            kinds = tuple(map(self.kind, words))
        if 0 in kinds or not (self._plain or self._spaces_suffice(sentence)):
            words = self.scan(sentence)
            kinds = tuple(map(self.kind, words))
        _check_length(words)
        return words, kinds  # type: ignore[return-value]

    def kind(self, word: str) -> Kind:
        """A listed word is taken as listed; only other words are matched against patterns."""
        kind = self._kinds.get(word)
        if kind is None:
            if len(self._kinds) > limits.CACHE_ENTRIES:
                self._kinds.clear()
            kind = self._lookup(word) or self._matched(word)
            if len(word) < limits.CACHED_WORDS:
                self._kinds[word] = kind
        return kind

    def loose_kind(self, word: str) -> Kind:
        """For a second reading, in which a keyword may also be a name."""
        return self._lookup(word) | self._matched(word)

    def scan(self, sentence: str, after: Callable[[Kind], Kind] = lambda _: -1) -> list[str]:
        """Split by longest match, for text in which spaces alone do not mark the words.

        `after` gives the classes to look for after a kind of word, or at the start after 0.
        """
        words: list[str] = []
        at, wanted = 0, after(0)
        while chunk := _CHUNK.match(sentence, at):
            at = chunk.start(1)
            end, word = self._longest_listed(sentence, at, wanted)
            for pattern, bit in self._patterns:
                if bit & wanted and (match := pattern.match(sentence, at)) and match.end() > end:
                    end, word = match.end(), match[0].rstrip()
            for pattern in self._ignored:
                if (match := pattern.match(sentence, at)) and match.end() > end:
                    end, word = match.end(), ""
            if end == at or "\0" in word:
                raise self._unknown(sentence, at)
            if word:
                words.append(word)
                _check_length(words)
                if wanted != -1:
                    wanted = after(self.loose_kind(word) & wanted)
            at = end
        return words

    def _matched(self, word: str) -> Kind:
        """Not `fullmatch`, which would stretch the lazy `".*?"` over `"a","b"`."""
        if "\0" in word:
            return 0
        return sum(
            bit
            for pattern, bit in self._patterns
            if (match := pattern.match(word)) and match.end() == len(word)
        )

    def _lookup(self, word: str) -> Kind:
        return self._listed.get(word, 0) | self._any_case.get(word.lower(), 0)

    def _spaces_suffice(self, sentence: str) -> bool:
        """Whether nothing is to be skipped, and no word may have a space inside it."""
        if self._phrase_starts and not self._phrase_starts.isdisjoint(sentence.lower().split()):
            return False
        return not any(pattern.search(sentence) for pattern in self._ignored) and not any(
            len(match[0].split()) > 1
            for pattern in self._spanning
            for match in pattern.finditer(sentence)
        )

    def _longest_listed(self, sentence: str, at: int, wanted: Kind) -> tuple[int, str]:
        # A phrase may be typed with any white space, so where each character stood is kept.
        text = sentence[at : at + self._longest]
        ends: Sequence[int] = range(at + 1, len(sentence) + 1)
        if self._phrase_starts:
            pieces = list(islice(_PIECE.finditer(sentence, at), self._longest))
            text = "".join([piece[1] or " " for piece in pieces])
            ends = [piece.end() for piece in pieces]
        for length in self._lengths:
            if length <= len(text) and self._lookup(word := text[:length]) & wanted:
                end = ends[length - 1]
                pair = sentence[end - 1 : end + 1]
                inside = len(pair) == 2 and (pair.isalpha() or pair.isdigit())
                if not inside or (self._spelled and (length == 1 or pair[1].isupper())):
                    return end, word
        return at, ""

    def _unknown(self, sentence: str, at: int) -> ParseError:
        from difflib import get_close_matches

        around = (m[0] for m in re.finditer(r"\w+(?:['-]\w+)*|\S", sentence) if m.end() > at)
        word = next(around)[:80]
        known = {listed.lower(): listed for listed in [*self._listed, *self._any_case]}
        near = get_close_matches(word.lower(), known, cutoff=0.6 if len(known) > 30 else 0.25)
        hint = f" Did you mean {' or '.join(repr(known[w]) for w in near)}?" if near else ""
        return ParseError(f"Unknown word {word!r}.{hint}", at, (), word)


def _check_length(words: list[str]) -> None:
    if len(words) > limits.SENTENCE_WORDS:
        raise LimitError(f"A sentence may have {limits.SENTENCE_WORDS:,} words.")


def _only_space(pattern: re.Pattern[str]) -> bool:
    """Whether the pattern is written with nothing but white space and operators."""
    return not re.sub(r"\\[ stnrf\t\n\r\f]|\(\?:|[\s\[\]()+*?|]", "", pattern.pattern)
