"""Count a grammar's derivations by length, so that one of any length can be drawn or looked up.

    count(T, n)   = the sum over T's rules of count(the rule's body, n)
    count(X Y, n) = the sum over k of count(X, k) * count(Y, n - k)

Each count is also kept apart by which of some wanted modules the derivations use.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from random import Random
from typing import NamedTuple

from cpg import limits
from cpg.errors import LimitError
from cpg.grammar.grammar import Derivation, Grammar

_Symbols = tuple[str, ...]  # One symbol, or the end of a rule's body.


class Shape(NamedTuple):
    """A derivation, with the words that may stand at each of its places."""

    derivation: Derivation
    choices: list[list[str]]


class Phrases:
    """The phrases of one length that some symbols derive: either words, or ways to build them."""

    __slots__ = ("sentences", "shapes", "shares", "starts", "ways", "words")

    def __init__(self, ways: "list[_Way]", words: list[str] | None = None) -> None:
        self.ways, self.words = ways, words
        counts = [math.prod(part.sentences for part in way.parts) for way in ways]
        shapes = [math.prod(part.shapes for part in way.parts) for way in ways]
        self.sentences: int = len(words) if words else sum(counts)
        self.shapes: int = sum(shapes)
        self.starts = [0, *accumulate(counts[:-1])]  # The rank of each way's first sentence.
        self.shares = [total / self.shapes for total in accumulate(shapes[:-1])]

    def draw(self, rng: Random) -> Shape:
        """A shape at random. Each is as likely as any other, however many words it can take."""
        steps, choices = [], []
        stack, random = [self], rng.random
        while stack:  # The tree is walked from the right, which gives postfix order backwards.
            top = stack.pop()
            step, parts = top.ways[bisect_right(top.shares, random()) if top.shares else 0]
            if step is not None:
                steps.append(step)
            if top.words:
                choices.append(top.words)
            stack += parts
        return Shape(tuple(steps[::-1]), choices[::-1])

    def find(self, rank: int) -> tuple[Derivation, list[str]]:
        """The sentence with this number, from 0 up to `sentences`."""
        steps, words = [], []
        stack = [(self, rank)]
        while stack:
            top, rank = stack.pop()
            index = bisect_right(top.starts, rank) - 1
            step, parts = top.ways[index]
            rank -= top.starts[index]
            if step is not None:
                steps.append(step)
            if top.words:
                words.append(top.words[rank])
            for part in parts:
                rank, own = divmod(rank, part.sentences)
                stack.append((part, own))
        return tuple(steps[::-1]), words[::-1]


class _Way(NamedTuple):
    step: int | None  # Of the derivation. The end of a body has none.
    parts: tuple[Phrases, ...]


def sentences_by_length(
    grammar: Grammar,
    words: Mapping[str, Sequence[str]],
    wanted: Sequence[str],
    avoided: Collection[str],
) -> Iterator[Phrases | None]:
    """Yield the sentences of length 0, 1, 2 and so on that use every wanted module, or None.

    They are made of the given words, with no avoided module. A word with spaces counts as several.
    """
    bits = {module: 1 << number for number, module in enumerate(wanted)}
    rules = {
        type: [(at, grammar.rules[at]) for at in indices if grammar.rules[at].module not in avoided]
        for type, indices in grammar.rules_of.items()
    }
    # For some symbols and a length, the phrases by the set of wanted modules that they use.
    table: dict[_Symbols, dict[int, dict[int, Phrases]]] = defaultdict(dict)
    table[()][0] = {0: Phrases([_Way(None, ())])}
    for index, (terminal, written) in enumerate(zip(grammar.terminals, grammar.unsplit.terminals)):
        alike = defaultdict(list)
        for word in words[terminal.name]:
            module = written.module(word) or ""
            if module not in avoided and written.name not in avoided:
                used = bits.get(module, 0) | bits.get(written.name, 0)
                alike[max(1, len(word.split())), used].append(word)
        for (size, used), some in alike.items():
            table[terminal.name,].setdefault(size, {})[used] = Phrases([_Way(~index, ())], some)

    def ways_of(symbols: _Symbols, length: int) -> Iterator[tuple[int, _Way]]:
        if len(symbols) == 1:
            for at, rule in rules[symbols[0]]:
                for used, body in table[rule.body].get(length, {}).items():
                    yield used | bits.get(rule.module, 0), _Way(at, _spliced(body))
            return
        for size, firsts in table[symbols[:1]].items():
            for others, rest in table[symbols[1:]].get(length - size, {}).items():
                for used, first in firsts.items():
                    yield used | others, _Way(None, (first, *_spliced(rest)))

    order, size = _order(grammar), 0
    for length in range(limits.SAMPLE_WORDS + 1):
        for symbols in order:
            found = defaultdict(list)
            for used, way in ways_of(symbols, length):
                found[used].append(way)
            if found:
                table[symbols][length] = {used: Phrases(ways) for used, ways in found.items()}
            size += sum(map(len, found.values()))
            if size > limits.SAMPLE_WAYS:
                raise LimitError(
                    f"The grammar has too many ways to build sentences of {length} words. "
                    "Ask for shorter ones, or for fewer rules."
                )
        yield table[grammar.start,].get(length, {}).get(sum(bits.values()))


def _spliced(phrases: Phrases) -> tuple[Phrases, ...]:
    """A part that leaves no choice and adds no step is replaced by its own parts, to save time."""
    step, parts = phrases.ways[0]
    return parts if step is None and len(phrases.ways) == 1 else (phrases,)


def _order(grammar: Grammar) -> list[_Symbols]:
    """Types and ends of bodies, each after those that may span the same words below it.

    If a type may stand right below itself, there is no such order. The circle is then cut, and the
    whole order is gone through once more for each cut.
    """
    below: dict[_Symbols, list[_Symbols]] = defaultdict(list)
    for rule in grammar.rules:
        below[rule.head,].append(rule.body)
        for start in range(len(rule.body) - 1):
            first, *rest = symbols = rule.body[start:]
            below[symbols] = [(first,)] if grammar.nullable.issuperset(rest) else []
            if first in grammar.nullable:
                below[symbols].append(symbols[1:])
    passes = 1
    while True:
        try:
            order = TopologicalSorter(below).static_order()
            return [symbols for symbols in order if symbols in below] * passes
        except CycleError as error:
            lower, upper = error.args[1][:2]
            below[upper].remove(lower)
            passes += 1
