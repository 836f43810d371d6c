"""Text as people type it: accents, quotes, case, and scripts that are written without spaces."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from cpg import limits

QUOTES = dict(zip("\"'`“‘„«»‹「『", "\"'`”’“»«›」』"))  # Each opening quote, with its closing one.
BRACKETS = dict(zip("([{<（【《", ")]}>）】》"))
FINAL_MARKS = ".?!。？！"

_PLAIN = str.maketrans("“”„‟‘’‚‛ʼ\u00a0\u2007\u202f", "\"\"\"\"'''''   ")
# The first words of the Unicode names of letters in scripts that have no spaces between words.
_UNSPACED = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "BOPOMOFO", "YI "),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
)


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


@lru_cache(limits.CACHE_ENTRIES)
def fold_character(character: str) -> str:
    if character.isspace():
        return " "
    return unicodedata.normalize("NFD", character.casefold()).translate(_PLAIN)


def fold(word: str) -> str:
    """A key that all the ways to type a word share."""
    return word.lower() if word.isascii() else "".join(map(fold_character, composed(word)))


@lru_cache(limits.CACHE_ENTRIES)
def is_unspaced(character: str) -> bool:
    return unicodedata.name(character, "").startswith(_UNSPACED)


@lru_cache(limits.CACHE_ENTRIES)
def is_spaced_letter(character: str) -> bool:
    """Whether it is a letter or an accent, in a script that puts spaces between words."""
    return unicodedata.category(character)[0] in "LM" and not is_unspaced(character)


def is_inside_run(text: str, position: int) -> bool:
    """Whether the position is between two digits, or two letters of a script with spaces."""
    if not 0 < position < len(text):
        return False
    before, after = text[position - 1], text[position]
    if is_spaced_letter(after):
        return is_spaced_letter(before)
    return after.isdigit() and before.isdigit()


def quote_after(word: str, closing_quote: str) -> str:
    """The closing quote that is awaited after a word, given the one that was awaited before."""
    if closing_quote:
        if not word.startswith(closing_quote):
            return closing_quote
        word = word.lstrip(closing_quote)  # It may also open the next quotation, as `","` does.
    last = word[-1:]
    # A word such as `"a"` closes the quotation that it opens.
    return QUOTES.get(last, "") if word.count(last) == 1 or word == 3 * last else ""


class Spelling:
    """A sentence as the grammar's words are matched against it, with the way back to as typed."""

    def __init__(self, typed: str, text: str, offsets: list[int] | None = None) -> None:
        self.typed, self.text = typed, text
        self._offsets = offsets  # For each position in the text; None if each is its own.

    def offset(self, position: int) -> int:
        return self._offsets[position] if self._offsets else position

    def copy(self, start: int, end: int) -> str:
        """The text as typed. Quotes that a pattern puts around it are syntax, and are not kept."""
        word = self.text[start:end]
        if self.text is self.typed:
            return word
        typed = self.typed[self.offset(start) : self.offset(end)]
        if composed(typed.translate(_PLAIN)) != composed(word.translate(_PLAIN)):
            return word  # A pattern has parted a letter from its accent.
        if len(word) > 1 and word[0] == word[-1] and word[0] in QUOTES:
            return word[0] + typed[1:-1] + word[-1]
        return typed

    def with_plain_quotes(self) -> "Spelling":
        return Spelling(self.typed, self.text.translate(_PLAIN), self._offsets)


def spellings(sentence: str) -> Iterator[Spelling]:
    """Yield the sentence with composed accents, as typed, and with decomposed ones, each once."""
    if not unicodedata.is_normalized("NFC", sentence):
        yield _normalised(sentence, "NFC")
    yield Spelling(sentence, sentence)
    if unicodedata.normalize("NFD", sentence) not in (sentence, composed(sentence)):
        yield _normalised(sentence, "NFD")


def _normalised(sentence: str, form: Literal["NFC", "NFD"]) -> Spelling:
    pieces: list[str] = []
    offsets: list[int] = []
    start = 0
    for end in range(1, len(sentence) + 1):
        following = sentence[end : end + 1]
        if following and unicodedata.combining(following):
            continue
        piece = sentence[start:end]
        # Korean letters and some vowel signs compose, though they are not combining marks.
        if not following or composed(piece + following) == composed(piece) + composed(following):
            pieces.append(unicodedata.normalize(form, piece))
            offsets += [min(start + k, end - 1) for k in range(len(pieces[-1]))]
            start = end
    return Spelling(sentence, "".join(pieces), [*offsets, len(sentence)])
