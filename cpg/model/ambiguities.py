"""Sentences on which the best parses still tie, and the choice that each leaves open."""

import itertools
from collections.abc import Hashable, Iterator
from contextlib import suppress
from random import Random

from cpg.errors import LimitError, ParseError
from cpg.grammar.analysis.generate import Generator
from cpg.grammar.grammar import Grammar, Node
from cpg.grammar.parsing.parser import Parse, Parser
from cpg.grammar.split import operator_symbols, split_operators

MOST_SENTENCES = 5_000  # That are parsed in one search.
_SAMPLES = 8  # Of each rule, to find operands that differ.

_Sample = tuple[list[str], list[int]]  # A sentence, and where each symbol of one rule starts in it.


def open_ambiguities(parser: Parser) -> Iterator[str]:
    """Yield a short sentence for each conflict that the weights leave tied, shortest first.

    The sentences tried are the shortest in which one rule stands directly under another.
    """
    grammar = split_operators(parser.grammar)
    generator, rng = Generator(grammar), Random(0)
    samples = {
        rule: [_sample(generator, rng, rule) for _ in range(_SAMPLES)]
        for rule in range(len(grammar.rules))
        if generator.usable(rule)
    }
    pairs = [
        (parent, at, child)
        for parent in samples
        for at, symbol in enumerate(grammar.rules[parent].body)
        for child in grammar.rules_of.get(symbol, ())
        if child in samples
    ]
    pairs.sort(key=lambda pair: len(_nested(samples[pair[0]][0], pair[1], samples[pair[2]][0])))
    found: set[Hashable] = set()
    for parent, at, child in pairs[:MOST_SENTENCES]:
        choices = itertools.product(samples[parent], samples[child])
        sentences = (_nested(outer, at, inner) for outer, inner in choices)
        first = next(sentences)
        if _conflicts(parser, first) - found:
            # Equal operands would hide their order in a label.
            words = max([first, *sentences], key=lambda words: len(set(words)))
            if new := _conflicts(parser, words) - found:
                found |= new
                yield " ".join(words)


def _sample(generator: Generator, rng: Random, rule: int) -> _Sample:
    """One of the shortest sentences through the rule. The last place is where the rule ends."""
    derivation, words = generator.sample(rng, rule)
    starts: list[int] = []
    position = 0
    for step in derivation:
        if step < 0:
            starts.append(position)
            position += 1
        else:
            base = len(starts) - len(generator.grammar.rules[step].body)
            places = [*starts[base:], position]
            starts[base:] = places[:1]
            if step == rule:
                break
    return words, places


def _nested(outer: _Sample, at: int, inner: _Sample) -> list[str]:
    (words, places), (inner_words, inner_places) = outer, inner
    phrase = inner_words[inner_places[0] : inner_places[-1]]
    return [*words[: places[at]], *phrase, *words[places[at + 1] :]]


def _conflicts(parser: Parser, words: list[str]) -> set[Hashable]:
    with suppress(ParseError, LimitError):  # Such as a stand-in that its pattern does not match.
        best, *others = parser.tied_parses(" ".join(words))
        return {conflict(parser.grammar, best, other) for other in others}
    return set()


def conflict(grammar: Grammar, one: Parse, other: Parse) -> Hashable:
    """Name a smallest choice between two parses by its rules and operator words, not its operands.

    In `a + b * c` one parse has the phrase `a + b` and the other `b * c`, and these overlap.
    """
    ours, theirs = _own_phrases(grammar, one, other), _own_phrases(grammar, other, one)
    overlapping = [
        (first, second)
        for pair in itertools.product(ours, theirs)
        for first, second in (pair, pair[::-1])
        if first.start < second.start < first.end < second.end
    ]
    if overlapping and one.words == other.words:
        first, second = min(overlapping, key=lambda p: (p[1].end - p[0].start, p[0].start))
        before, after = (_operator(grammar, one, at) for at in (second.start - 1, first.end))
        return first.rule, before, second.rule, after
    # No operand is in dispute, so a phrase is read by other rules, or has another parent.
    smallest = [min(own, key=_size_and_place) for own in (ours, theirs) if own]
    end = min((node.end for node in smallest), default=len(one.words))
    return frozenset(node.rule for node in smallest), _operator(grammar, one, end)


def _own_phrases(grammar: Grammar, parse: Parse, other: Parse) -> list[Node]:
    shared = {(n.rule, n.start, n.end) for n in grammar.nodes(other.derivation, other.words)}
    nodes = grammar.nodes(parse.derivation, parse.words)
    return [node for node in nodes if node.rule and (node.rule, node.start, node.end) not in shared]


def _size_and_place(node: Node) -> tuple[int, int]:
    return node.end - node.start, node.start


def _operator(grammar: Grammar, parse: Parse, position: int) -> str | None:
    """The word at the position, if it is an operator."""
    classes = [grammar.unsplit.terminals[~step] for step in parse.derivation if step < 0]
    if position < len(classes) and classes[position].name in operator_symbols(grammar.unsplit):
        return classes[position].listed(parse.words[position])
    return None
