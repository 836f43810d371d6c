"""Split a sentence into words, and describe each word by features that suit any language."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import regex

from cpg.grammar.parsing.text import composed

_STEM_LETTERS = 4
NAME_WORDS = 8  # The most words in a name that is copied.

# Scripts that are written without spaces are read a character at a time.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
NUMBER = regex.compile(r"(?:(?<!\w)-)?\d+(?:[.:]\d+)*")
_WORD = regex.compile(rf"{NUMBER.pattern}|{_UNSPACED}\p{{M}}*|[\w--{_UNSPACED}]+|\S", regex.V1)

Phrase = tuple[str, ...]


class Sentence(NamedTuple):
    text: str
    words: Phrase  # Without case, and with accents composed.
    places: tuple[tuple[int, int], ...]  # Where each word starts and ends in the text.

    def between(self, start: int, end: int) -> str:
        """Return the text of some words, as it was typed."""
        return " ".join(self.text[self.places[start][0] : self.places[end - 1][1]].split())

    def spans(self, longest: int) -> Iterable[tuple[int, int]]:
        """Yield the start and end of each run of words, the shortest runs first."""
        for width in range(1, min(longest, len(self.words)) + 1):
            for start in range(len(self.words) - width + 1):
                yield start, start + width


def split_words(text: str) -> Sentence:
    found = list(_WORD.finditer(text))
    words = tuple(composed(match[0].casefold()) for match in found)
    return Sentence(text, words, tuple(match.span() for match in found))


def stem(word: str) -> str:
    return word[:_STEM_LETTERS]


def word_feature(word: str) -> str:
    return f"word {word}"


def stem_feature(letters: str) -> str:
    return f"stem {letters}"


def is_name_feature(feature: str) -> bool:
    return feature.startswith("name ")


def describe(sentence: Sentence, classes_of: Callable[[Phrase], Iterable[str]]) -> list[list[str]]:
    """Return the features of each word. `classes_of` gives the classes of a known name."""
    features = []
    for index, word in enumerate(sentence.words):
        features.append([word_feature(word), stem_feature(stem(word)), f"shape {_shape(word)}"])
        if index and sentence.text[sentence.places[index][0]].isupper():
            features[-1].append("capital")
    covered = [False] * len(features)
    for start, end in reversed(list(sentence.spans(NAME_WORDS))):
        classes = list(classes_of(sentence.words[start:end]))
        if not classes or all(covered[start:end]):  # Only the longest of nested names counts.
            continue
        covered[start:end] = [True] * (end - start)
        features[start].append("name starts")
        features[end - 1].append("name ends")
        for index in range(start, end):
            features[index] += [f"name of {name}" for name in classes]
    return features


def _shape(word: str) -> str:
    if NUMBER.fullmatch(word):
        return regex.sub(r"\d", "0", word)[:5]
    if len(word) == 1 and not word.isalnum():
        return "mark"
    return "code" if any(character.isdigit() for character in word) else "plain"
