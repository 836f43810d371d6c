"""The words that a grammar knows: those that it lists, and those that its patterns match."""

import re
from functools import cached_property, lru_cache
from string import punctuation

from cpg import limits
from cpg.grammar.grammar import Grammar
from cpg.grammar.parsing.dots import ANY_KIND, Dots, Kind
from cpg.grammar.parsing.text import BRACKETS, QUOTES, composed, fold, fold_character
from cpg.grammar.patterns import Pattern

# A listed word in a text: spelled as its classes list it, its kind, where it ends, and whether
# it was found without overlooking its case or its quotes.
Listed = tuple[str, Kind, int, bool]

_THREE_LETTERS = re.compile(r"[^\W\d_]{3}")


class Vocabulary:
    def __init__(self, grammar: Grammar, dots: Dots) -> None:
        self._grammar = grammar
        self.end = dots.end
        self.after = lru_cache(limits.CACHE_ENTRIES)(dots.after)
        self.starting_with = lru_cache(limits.CACHE_ENTRIES)(self._starting_with)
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
        self._longest_start = max(map(len, self.phrase_starts), default=0)
        self.may_start_phrase = lru_cache(limits.CACHE_ENTRIES)(self._may_start_phrase)
        self.has_spaced_patterns = any(pattern.may_match_space for pattern, _ in self.patterns)
        ignored = list(map(Pattern, grammar.ignore))
        self.ignores_space = any(pattern.end(" ") for pattern in ignored)
        self.ignored = [pattern for pattern in ignored if not pattern.matches_only_space]
        # These classes end a line or a statement, as in `_NL: (/\n/ | COMMENT)+`. Free text that
        # may span lines is not among them.
        self.line_ends = sum(
            bit for pattern, bit in self.patterns if pattern.names_line_end and not pattern.end("a")
        )

    def kind(self, word: str) -> Kind:
        """The classes that list the word just so, or else those whose pattern matches it."""
        kind = 0
        if (key := fold(word)) in self._listed:
            for listed, classes, _, is_exact in self._spellings(key, word, 0, ANY_KIND):
                if is_exact and listed != word:
                    return 0
                if is_exact:
                    kind |= classes
        if not kind and (word.isascii() or word == composed(word)):
            for pattern, bit in self.patterns:
                if pattern.end(word) == len(word):
                    kind |= bit
        return kind

    def lists(self, word: str) -> bool:
        return fold(word) in self._listed

    def _may_start_phrase(self, text: str) -> bool:
        """Whether the text ends with the first part of a listed word that has spaces."""
        end = fold(text)[-self._longest_start :]
        return any(end[start:] in self.phrase_starts for start in range(len(end)))

    def _starting_with(
        self, character: str, wanted: Kind
    ) -> tuple[bool, list[tuple[Pattern, Kind]]]:
        """Whether a wanted word is listed with this first character, and the patterns to try."""
        is_listed = bool(self._prefixes.get(fold_character(character), 0) & wanted)
        patterns = [(each, bit) for each, bit in self.patterns if bit & wanted]
        return is_listed, [(each, bit) for each, bit in patterns if each.may_start_with(character)]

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

    def _spellings(self, key: str, typed: str, end: int, wanted: Kind) -> list[Listed]:
        found = []
        for (word, ignore_case), kind in self._listed[key].items():
            if kind := kind & wanted:
                spelled = typed.lower() if ignore_case else typed
                if spelled == word:
                    found.append((typed, kind, end, True))
                else:
                    is_exact = composed(" ".join(spelled.split())) == composed(word)
                    found.append((word, kind, end, is_exact))
        return found

    @cached_property
    def signs(self) -> str:
        """Punctuation that is always a word of its own, outside the words that may hold spaces."""
        signs = {each for each in punctuation if each in self._listed} - {"_", *QUOTES}
        signs -= set("".join(word for word in self._listed if len(word) > 1))
        for pattern in [pattern for pattern, _ in self.patterns] + self.ignored:
            signs = {each for each in signs if not pattern.may_look_for(each)}
            if not pattern.may_match_space:
                signs = {each for each in signs if not pattern.may_hold(each)}
        return "".join(sorted(signs))

    @cached_property
    def lists_real_words(self) -> bool:
        """Whether any listed word has three letters in a row."""
        return any(
            _THREE_LETTERS.search(word) for each in self._grammar.terminals for word in each.words
        )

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

    def close_spellings(self, word: str) -> list[str]:
        """Listed words of which this one may be a slip of the fingers."""
        from difflib import get_close_matches

        key = fold(word)
        close = get_close_matches(key, self._listed, cutoff=0.75)
        # Two swapped letters are too much of a short word for it to count as similar.
        swaps = [key[:k] + key[k + 1] + key[k] + key[k + 2 :] for k in range(len(key) - 1)]
        keys = dict.fromkeys(each for each in [*swaps, *close] if each in self._listed)
        return [next(iter(self._listed[each]))[0] for each in keys]
