"""Draw distinct sentences from a grammar, within bounds on their length, depth and rules."""

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count, islice
from random import Random
from statistics import median
from typing import TypeVar

from cpg import limits
from cpg.errors import DataError, LimitError
from cpg.grammar.analysis.counting import Phrases, Shape, sentences_by_length
from cpg.grammar.analysis.generate import Generator, Sentence
from cpg.grammar.analysis.writing import sentence_writer
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.parser import Parse, Parser

Label = TypeVar("Label")

_LENGTHS = 12  # With no upper bound, this many lengths are drawn from at a time.
_MADE_UP_WORDS = 200
_PROBES = 9  # This many shapes show whether a length is usually deep enough.
_NEW_SHAPES = 100  # The share of new shapes in a length's draws is a half after this many,
_LEAST_NEW_SHARE = 0.04  # and it falls to this. Other draws put new words in an earlier shape.
# An ambiguous shape takes a whole chart to parse. A length may try this many, and one more for
# each so many draws.
_AMBIGUOUS_SHAPES, _DRAWS_AN_AMBIGUOUS_SHAPE = 30, 1000
_KEPT_SHAPES = 1000
_MOST_REPEATS = 50  # After these, if most draws repeat, a length lists its sentences in turn.
_FEW_SENTENCES = 50_000  # A length with no more than these is gone through to its end.
_MOST_MISSES = 2_000  # Any other is given up after this many draws in a row were of no use,
_MOST_WASTED_WORDS = 1_000_000  # and all are given up after this many words were.


@dataclass(frozen=True)
class Bounds:
    """Lengths are in words. Depth is how many times a type stands inside itself."""

    min_length: int = 1
    max_length: int | None = None
    min_depth: int = 0
    max_depth: int | None = None
    rules: Sequence[str] = ()  # Modules or word classes that every sentence must use.

    def check(self, grammar: Grammar) -> None:
        for name in "length", "depth":
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if least < 0 or (most is not None and most < least):
                raise DataError(f"No {name} is from {least} to {'any' if most is None else most}.")
        if max(self.min_length, self.max_length or 0) > limits.SAMPLE_WORDS:
            raise LimitError(f"A sampled sentence may have {limits.SAMPLE_WORDS} words.")
        known = set(grammar.modules)
        for terminal in grammar.unsplit.terminals:
            known.update([terminal.name], filter(None, map(terminal.module, terminal.words)))
        for name in self.rules:
            if name not in known:
                near = [each for each in sorted(known) if each.endswith(f' "{name}"')]
                near += get_close_matches(name, known, 3)
                hint = f" The nearest: {'; '.join(dict.fromkeys(near))}." if near else ""
                raise DataError(f"The grammar has no rule or word {name!r}.{hint}")

    @property
    def limit_depth(self) -> bool:
        return self.min_depth > 0 or self.max_depth is not None

    def allow_depth(self, grammar: Grammar, derivation: Derivation) -> bool:
        depth = grammar.depth(derivation) if self.limit_depth else 0
        return self.min_depth <= depth and (self.max_depth is None or depth <= self.max_depth)

    def allow(self, grammar: Grammar, parse: Parse) -> bool:
        nodes = grammar.nodes(parse.derivation, parse.words)
        used = {node.module for node in nodes} | {node.type for node in nodes if not node.rule}
        return used.issuperset(self.rules) and self.allow_depth(grammar, parse.derivation)


def sample(
    parser: Parser,
    bounds: Bounds,
    seed: int,
    label: Callable[[str], Label | None],
    leave_out: Iterable[str] = (),
    known_words: Iterable[str] = (),
    avoided: Collection[str] = (),
) -> Iterator[tuple[str, Label]]:
    """Yield distinct sentences with their labels, until no more can be found.

    A sentence whose label is None is passed over. The lengths take turns at random, and one that
    seldom gives a sentence gets fewer turns. Patterns are filled with the known words and with
    made-up ones, and no sentence uses an avoided module.
    """
    grammar, rng, write = parser.grammar, Random(seed), sentence_writer(parser)
    bounds.check(grammar)
    seen = set()  # Hashes, so that a long run needs little memory.
    for text in leave_out:
        parse = parser.try_parse(text)
        seen.add(hash(write(parse.words) if parse else text))
    generator = Generator(grammar, known_words, most_words=_MADE_UP_WORDS)
    words = generator.words | {name: list[str]() for name in generator.wordless}
    counted = sentences_by_length(grammar, words, list(dict.fromkeys(bounds.rules)), avoided)
    end = None if bounds.max_length is None else bounds.max_length + 1
    waiting = filter(None, islice(counted, max(1, bounds.min_length), end))
    turns: list[tuple[float, int, _Length]] = []  # Each with the time of its next turn.
    numbers = count()

    def open_lengths(wanted: float, now: float) -> None:
        """Start on more lengths. Those that are mostly too shallow do not count."""
        while wanted > 0 and (phrases := next(waiting, None)):
            heapq.heappush(turns, (now + rng.random(), next(numbers), _Length(phrases, rng)))
            depths = [grammar.depth(phrases.draw(rng).derivation) for _ in range(_PROBES)]
            if median(depths) >= bounds.min_depth:
                wanted -= 1

    def is_read_within_bounds(text: str, derivation: Derivation) -> bool:
        """The sentence may have a better parse than the one that it was drawn as."""
        if not (bounds.rules or bounds.limit_depth):
            return True
        best = parser.try_parse(text)
        return best is not None and (best.derivation == derivation or bounds.allow(grammar, best))

    open_lengths(_LENGTHS if end is None else math.inf, 0)
    wasted = 0
    while turns and wasted < _MOST_WASTED_WORDS + 20 * len(seen):
        now, number, length = turns[0]
        sentence = length.next(len(seen))
        if sentence is None:
            heapq.heappop(turns)
            if length.found or length.repeats or length.is_complete:
                open_lengths(1, now)
            continue
        derivation, drawn = sentence
        length.misses, wasted = length.misses + 1, wasted + len(drawn)
        if bounds.allow_depth(grammar, derivation):
            text = write(drawn)
            if hash(text) in seen:
                length.repeats += 1
            elif is_read_within_bounds(text, derivation) and (found := label(text)) is not None:
                seen.add(hash(text))
                length.note_found()
                wasted = 0
                yield text, found
            if length.new_shape and (parse := parser.try_parse(text)) and parse.parses > 1:
                length.ambiguous += 1
        heapq.heapreplace(turns, (now + (1 + length.misses) * rng.random(), number, length))


class _Length:
    """Draws the sentences of one length: first by shape, and by number once those repeat."""

    def __init__(self, phrases: Phrases, rng: Random) -> None:
        self._phrases, self._rng = phrases, rng
        self._shapes: list[Shape] = []
        self._draws = 0
        self._ranks: Iterator[int] | None = None
        self.new_shape: Shape | None = None  # Of the last sentence, if that was its first.
        self.found = self.repeats = self.misses = self.ambiguous = 0
        self.is_complete = False

    def next(self, seen: int) -> Sentence | None:
        """A sentence, or None if no more are to be had. `seen` is how many could be repeats."""
        self.new_shape = None
        is_few = self._phrases.sentences <= _FEW_SENTENCES + 2 * seen
        if self.misses > _MOST_MISSES and not is_few:
            return None
        if self._ranks is None:
            has_run_dry = self.misses > _MOST_REPEATS and is_few
            if not has_run_dry and self.repeats <= max(_MOST_REPEATS, self.found):
                derivation, choices = self._shape()
                random = self._rng.random
                return derivation, [some[int(random() * len(some))] for some in choices]
            self._ranks = _shuffled(self._phrases.sentences, self._rng)
        rank = next(self._ranks, None)
        self.is_complete = rank is None
        return None if rank is None else self._phrases.find(rank)

    def note_found(self) -> None:
        """The last sentence was of use, so its shape is worth drawing again."""
        self.found, self.misses = self.found + 1, 0
        if self.new_shape:
            self._shapes.append(self.new_shape)
            del self._shapes[:-_KEPT_SHAPES]

    def _shape(self) -> Shape:
        """A new shape must be parsed, which takes far longer than new words in an old one."""
        self._draws += 1
        new_share = max(_LEAST_NEW_SHARE, _NEW_SHAPES / (_NEW_SHAPES + self._draws))
        if self.ambiguous > _AMBIGUOUS_SHAPES + self._draws / _DRAWS_AN_AMBIGUOUS_SHAPE:
            new_share = 0
        if self._shapes and self._rng.random() > new_share:
            return self._shapes[int(self._rng.random() * len(self._shapes))]
        self.new_shape = self._phrases.draw(self._rng)
        return self.new_shape


def _shuffled(total: int, rng: Random) -> Iterator[int]:
    """Every number below the total, once each, by a random stride. This needs no memory."""
    start, stride = rng.randrange(total), rng.randrange(total // 4, total - total // 4)
    while math.gcd(stride, total) != 1:
        stride += 1
    return ((start + step * stride) % total for step in range(total))
