"""The search for a short sentence with two parses. No search can show that there is none."""

import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from cpg.errors import LimitError
from cpg.grammar.analysis.generate import Generator
from cpg.grammar.analysis.writing import write_sentence
from cpg.grammar.parsing.parser import Parse, Parser

_LONGEST = 20  # Words in a listed sentence.
_MOST_WORK = 150_000  # Phrases built while listing.
_MOST_SAMPLES = 3_000
_MOST_REWRITES = 100  # Of sentences that do not parse with a space between all their words.
_SLACKS = (0, 1, 2, 4, 8, 16) * 4

_Phrases = dict[tuple[str, ...], None]  # A set that keeps its order.


class Ambiguity(NamedTuple):
    sentence: str | None  # None if the search found none.
    parses: float
    trees: list[str]  # The one that is chosen, and the next best.
    every_up_to: int  # Every shape of sentence with this many words or fewer has one parse.
    tried: int
    untried_classes: list[str]  # Patterns for which no word could be made up.


def find_ambiguity(generator: Generator, parser: Parser) -> Ambiguity:
    """Try every short sentence, shortest first, and then random ones through each rule."""
    kind = parser.lexer.vocabulary.kind
    # Words of one kind parse alike, so one stands for them all.
    words = {
        name: list({kind(word): word for word in reversed(listed)}.values())
        for name, listed in generator.words.items()
    }
    words |= {name: [] for name in generator.wordless}
    every_up_to = tried = rewrites = 0
    for length, sentences in _candidates(generator, words):
        for phrase in sentences:
            sentence = " ".join(phrase)
            try:
                parse = parser.try_parse(sentence)
                if not parse and rewrites < _MOST_REWRITES:
                    rewrites += 1
                    sentence = write_sentence(parser, list(phrase))
                    parse = parser.try_parse(sentence)
            except LimitError:
                continue
            if not parse:
                continue
            tried += 1
            if parse.parses > 1:
                trees = _two_trees(parser, sentence, parse)
                return Ambiguity(
                    sentence, parse.parses, trees, every_up_to, tried, generator.wordless
                )
        every_up_to = max(every_up_to, length)
    return Ambiguity(None, 1, [], every_up_to, tried, generator.wordless)


def _two_trees(parser: Parser, sentence: str, best: Parse) -> list[str]:
    both = [best._replace(derivation=each) for each in parser.parses(sentence, 2)]
    if len(both) == 1:  # The other parse splits the text in another way.
        both = list(itertools.islice(parser.tied_parses(sentence), 2))
    return [parser.grammar.brackets(each.derivation, each.words, classes=True) for each in both]


def _candidates(
    generator: Generator, words: dict[str, list[str]]
) -> Iterator[tuple[int, _Phrases]]:
    """Yield each length with all its sentences, and then 0 with the random ones."""
    yield from enumerate(_by_length(generator, words))
    rng, rules = Random(0), list(filter(generator.usable, range(len(generator.grammar.rules))))
    places = itertools.islice(itertools.product(_SLACKS, rules), _MOST_SAMPLES)
    samples = [tuple(generator.sample(rng, rule, slack)[1]) for slack, rule in places]
    yield 0, dict.fromkeys(sorted(samples, key=len))


def _by_length(generator: Generator, words: dict[str, list[str]]) -> Iterator[_Phrases]:
    """All sentences of no words, of one word, and so on, until there are too many."""
    grammar = generator.grammar
    rules = [rule for index, rule in enumerate(grammar.rules) if generator.usable(index)]
    phrases: dict[str, list[_Phrases]] = {name: [] for name in grammar.rules_of}
    phrases |= {name: [{}, {(word,): None for word in listed}] for name, listed in words.items()}
    work = 0
    for length in range(_LONGEST + 1):
        for name in grammar.rules_of:
            phrases[name].append({})
        # A phrase may be made of another of the same length, so repeat until none is new.
        has_grown = True
        while has_grown:
            has_grown = False
            for rule in reversed(rules):
                splits: list[tuple[list[_Phrases], int]] = [([], length)]
                for symbol in rule.body:
                    splits = [
                        ([*parts, part], left - used)
                        for parts, left in splits
                        for used, part in enumerate(phrases[symbol][: left + 1])
                        if part
                    ]
                    work += len(splits)
                    if work > _MOST_WORK:
                        return
                for parts in (parts for parts, left in splits if not left):
                    work += math.prod(map(len, parts))
                    if work > _MOST_WORK:
                        return
                    made = {sum(choice, ()): None for choice in itertools.product(*parts)}
                    if not made.keys() <= phrases[rule.head][length].keys():
                        phrases[rule.head][length] |= made
                        has_grown = True
        yield phrases[grammar.start][length]
