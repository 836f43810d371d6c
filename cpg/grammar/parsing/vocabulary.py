"""The words that a grammar knows: those that it lists, and those that its patterns match."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from cpg.grammar.grammar import Grammar
from cpg.grammar.parsing.text import composed, fold, fold_character
from cpg.grammar.patterns import Pattern

Kind = int  # The classes that a word may belong to, with one bit for each terminal.


class Listed(NamedTuple):
    """A listed word that was found in a text."""

    word: str  # Spelled so that its classes find it in their lists.
    kind: Kind
    end: int
    is_exact: bool  # False if its case or its quotes had to be overlooked.


class Vocabulary:
    def __init__(self, grammar: Grammar) -> None:
        # By folded word: the kind of each spelling, with and without regard to case.
        self._listed: dict[str, dict[tuple[str, bool], Kind]] = {}
        self.patterns: list[tuple[Pattern, Kind]] = []
        for index, terminal in enumerate(grammar.terminals):
            for word in terminal.words:
                kinds, key = self._listed.setdefault(fold(word), {}), (word, terminal.ignore_case)
                kinds[key] = kinds.get(key, 0) | 1 << index
            if terminal.pattern is not None:
                self.patterns.append((Pattern(terminal.pattern), 1 << index))
        self.phrase_starts = {key.partition(" ")[0] for key in self._listed if " " in key}

    def kind(self, word: str) -> Kind:
        """The classes that list the word, or else those with a pattern that matches it alone."""
        listed = sum(each.kind for each in self._spellings(fold(word), word, 0) if each.is_exact)
        return listed or sum(
            bit for pattern, bit in self.patterns if pattern.end(word) == len(word)
        )

    def lists(self, word: str) -> bool:
        return fold(word) in self._listed

    def plain_kind(self, word: str) -> Kind:
        """The kind of a word between spaces; 0 if that takes more than a look at the word."""
        listed = [each for each in self._spellings(fold(word), word, 0) if each.is_exact]
        if any(each.word != word for each in listed) or word != composed(word) or "\0" in word:
            return 0
        return sum(each.kind for each in listed) or sum(
            bit
            for pattern, bit in self.patterns
            if not pattern.reads_context and pattern.end(word) == len(word)
        )

    def listed_at(self, text: str, start: int, wanted: Kind) -> list[Listed]:
        """The listed words of the wanted classes that start here. Any spaces may part a phrase."""
        found: list[Listed] = []
        prefixes, key = self._prefixes, ""
        for position in range(start, len(text)):
            character = fold_character(text[position])
            if character == " " and key.endswith(" "):
                continue
            key += character
            if not prefixes.get(key, 0) & wanted:
                break
            if key in self._listed:
                found += self._spellings(key, text[start : position + 1], position + 1, wanted)
        return found

    @cached_property
    def _prefixes(self) -> dict[str, Kind]:
        """For each start of a folded word, the classes of the words that start so."""
        prefixes: dict[str, Kind] = {}
        for key, kinds in self._listed.items():
            for kind in kinds.values():
                for length in range(1, len(key) + 1):
                    prefixes[key[:length]] = prefixes.get(key[:length], 0) | kind
        return prefixes

    def _spellings(self, key: str, typed: str, end: int, wanted: Kind = -1) -> Iterator[Listed]:
        for (word, ignore_case), kind in self._listed.get(key, {}).items():
            if not kind & wanted:
                continue
            spelled = typed.lower() if ignore_case else typed
            if spelled == word:
                yield Listed(typed, kind & wanted, end, True)
            else:
                is_exact = composed(" ".join(spelled.split())) == composed(word)
                yield Listed(word, kind & wanted, end, is_exact)

    def close_spellings(self, word: str) -> list[str]:
        """Listed words of which this one may be a slip of the fingers."""
        from difflib import get_close_matches

        key = fold(word)
        close = get_close_matches(key, self._listed, cutoff=0.75)
        # Two swapped letters are too much of a short word for it to count as similar.
        swaps = [key[:k] + key[k + 1] + key[k] + key[k + 2 :] for k in range(len(key) - 1)]
        keys = dict.fromkeys(each for each in [*swaps, *close] if each in self._listed)
        return [next(iter(self._listed[each]))[0] for each in keys]
