"""Draw distinct sentences from a grammar, within bounds on their length, depth and rules."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count, islice
from random import Random
from statistics import median
from typing import Any, TypeVar

from cpg import limits
from cpg.errors import DataError, LimitError
from cpg.grammar.analysis.counting import Phrases, Shape, sentences_by_length
from cpg.grammar.analysis.generate import Generator, Sentence
from cpg.grammar.analysis.writing import sentence_writer
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.parser import Parse, Parser

Label = TypeVar("Label")

BATCHES_AHEAD = 10

_LARGEST_BATCH = 1000
_LENGTHS = 12  # With no upper bound, this many lengths are drawn from at a time.
_MADE_UP_WORDS = 200
_PROBES = 9  # This many shapes show whether a length is usually deep enough.
# The share of new shapes in a length's draws is a half after the first number of draws, and falls
# to the second. The other draws put new words in an earlier shape.
_NEW_SHAPES, _LEAST_NEW_SHARE = 100, 0.04
# An ambiguous shape takes a whole chart to parse. A length may try this many, and one more for
# each so many draws.
_AMBIGUOUS_SHAPES, _DRAWS_AN_AMBIGUOUS_SHAPE = 30, 1000
_KEPT_SHAPES = 1000
_MOST_REPEATS = 50  # After these, if most draws repeat, a length lists its sentences in turn.
_FEW_SENTENCES = 50_000  # A length with no more than these is gone through to its end.
_MOST_MISSES = 2_000  # Any other is given up after this many draws in a row were of no use.
_MOST_WASTED_WORDS = 1_000_000  # All are given up after this many words in a row were of no use.


@dataclass(frozen=True)
class Bounds:
    """Lengths are in words. Depth is how many times a type stands inside itself."""

    min_length: int = 1
    max_length: int | None = None
    min_depth: int = 0
    max_depth: int | None = None
    rules: Sequence[str] = ()  # Modules or word classes that every sentence must use.

    def check(self, grammar: Grammar) -> None:
        if isinstance(self.rules, str):
            raise DataError(f"The rules must be a list, such as [{self.rules!r}].")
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


@dataclass(slots=True)
class _Draw:
    length: "_Length"
    new_shape: Shape | None  # Its shape, if that had not been drawn before.
    words: int
    is_repeat: bool
    text: str | None  # It is None if the sentence is not worth labelling.


# A text, its derivation if the bounds ask about that, and whether its shape is new.
_Question = tuple[str, Derivation | None, bool]
_Answer = tuple[Label | None, bool]  # The label, and whether a new shape proved ambiguous.
_Labeller = tuple[Parser, Bounds, Callable[[str], Label | None]]


def _map_here(function: Callable[..., Any], items: Iterable[Any], *, shared: Any) -> Iterator[Any]:
    return (function(shared, item) for item in items)


def sample(
    parser: Parser,
    bounds: Bounds,
    seed: int,
    label: Callable[[str], Label | None],
    leave_out: Iterable[str] = (),
    known_words: Iterable[str] = (),
    avoided: Collection[str] = (),
    map_batches: Callable[..., Iterator[Any]] = _map_here,
) -> Iterator[tuple[str, Label]]:
    """Yield distinct sentences with their labels, until no more can be found.

    A sentence whose label is None is passed over. Patterns are filled with the known words and
    with made-up ones, and no sentence uses an avoided module. `map_batches` may label in other
    processes, and read up to BATCHES_AHEAD batches ahead. The sentences do not depend on it.
    """
    bounds.check(parser.grammar)
    sampler = _Sampler(parser, bounds, Random(seed), leave_out, known_words, avoided)
    asked: deque[list[_Draw]] = deque()
    answered: deque[tuple[list[_Draw], list[_Answer[Label]]]] = deque()

    def batches() -> Iterator[list[_Question]]:
        while not sampler.is_done:
            draws, questions = sampler.draw_batch()
            asked.append(draws)
            yield questions
            # Answers are heeded a fixed number of batches late, however soon they come.
            if len(asked) + len(answered) > BATCHES_AHEAD:
                sampler.heed(*answered.popleft())

    for answers in map_batches(_answer, batches(), shared=(parser, bounds, label)):
        draws = asked.popleft()
        answered.append((draws, answers))
        texts = (draw.text for draw in draws if draw.text is not None)
        yield from ((text, found) for text, (found, _) in zip(texts, answers) if found is not None)


def _answer(labeller: _Labeller[Label], questions: list[_Question]) -> list[_Answer[Label]]:
    parser, bounds, label = labeller
    answers: list[_Answer[Label]] = []
    for text, derivation, is_new in questions:
        best = parser.try_parse(text) if derivation or is_new else None
        # The sentence may have a better parse than the one that it was drawn as.
        is_within = not derivation or (
            best and (best.derivation == derivation or bounds.allow(parser.grammar, best))
        )
        is_ambiguous = is_new and best is not None and best.parses > 1
        answers.append((label(text) if is_within else None, is_ambiguous))
    return answers


class _Sampler:
    """The lengths take turns at random, and one that seldom gives a sentence gets fewer turns."""

    def __init__(
        self,
        parser: Parser,
        bounds: Bounds,
        rng: Random,
        leave_out: Iterable[str],
        known_words: Iterable[str],
        avoided: Collection[str],
    ) -> None:
        self._grammar = grammar = parser.grammar
        self._bounds, self._rng, self._write = bounds, rng, sentence_writer(parser)
        self._seen = set()  # Hashes, so that a long run needs little memory.
        for text in leave_out:
            parse = parser.try_parse(text)
            self._seen.add(hash(self._write(parse.words) if parse else text))
        generator = Generator(grammar, known_words, most_words=_MADE_UP_WORDS)
        words = generator.words | {name: list[str]() for name in generator.wordless}
        counted = sentences_by_length(grammar, words, list(dict.fromkeys(bounds.rules)), avoided)
        end = None if bounds.max_length is None else bounds.max_length + 1
        self._waiting = filter(None, islice(counted, max(1, bounds.min_length), end))
        self._turns: list[tuple[float, int, _Length]] = []  # Each with the time of its next turn.
        self._numbers = count()
        self._draws = self._found = self._wasted = 0
        self._open_lengths(_LENGTHS if end is None else math.inf, 0)

    @property
    def is_done(self) -> bool:
        return not self._turns or self._wasted > _MOST_WASTED_WORDS + 20 * self._found

    def draw_batch(self) -> tuple[list[_Draw], list[_Question]]:
        """A batch is a small share of the draws so far, so that late answers matter little."""
        draws: list[_Draw] = []
        questions: list[_Question] = []
        turns, seen, bounds = self._turns, self._seen, self._bounds
        size = min(1 + self._draws // (20 * BATCHES_AHEAD), _LARGEST_BATCH)
        has_depth, is_bound = bounds.limit_depth, bounds.limit_depth or bounds.rules
        while turns and len(draws) < size:
            now, number, length = turns[0]
            if (sentence := length.next(len(seen))) is None:
                heapq.heappop(turns)
                if length.found or length.repeats or length.is_complete:
                    self._open_lengths(1, now)
                continue
            derivation, words = sentence
            text, is_repeat = None, False
            if not has_depth or bounds.allow_depth(self._grammar, derivation):
                written = self._write(words)
                is_repeat = hash(written) in seen
                if not is_repeat:
                    text = written
                    seen.add(hash(text))
                    is_new = length.new_shape is not None
                    questions.append((text, derivation if is_bound else None, is_new))
            draws.append(_Draw(length, length.new_shape, len(words), is_repeat, text))
            turn = now + (1 + length.misses) * self._rng.random()
            heapq.heapreplace(turns, (turn, number, length))
        self._draws += size
        return draws, questions

    def heed(self, draws: list[_Draw], answers: list[_Answer[Label]]) -> None:
        """Take note of which draws were of use."""
        next_answer = iter(answers).__next__
        for draw in draws:
            length = draw.length
            found, is_ambiguous = (None, False) if draw.text is None else next_answer()
            if is_ambiguous:
                length.ambiguous += 1
            if draw.is_repeat:
                length.repeats += 1
            if found is None:
                length.misses += 1
                self._wasted += draw.words
            else:
                length.found += 1
                self._found += 1
                length.misses = self._wasted = 0
                if draw.new_shape:
                    length.keep(draw.new_shape)

    def _open_lengths(self, wanted: float, now: float) -> None:
        """Start on more lengths. Those that are mostly too shallow do not count."""
        rng = self._rng
        while wanted > 0 and (phrases := next(self._waiting, None)):
            turn = now + rng.random(), next(self._numbers), _Length(phrases, rng)
            heapq.heappush(self._turns, turn)
            depths = [self._grammar.depth(phrases.draw(rng).derivation) for _ in range(_PROBES)]
            if median(depths) >= self._bounds.min_depth:
                wanted -= 1


class _Length:
    """Draws the sentences of one length: first by shape, and by number once those repeat."""

    def __init__(self, phrases: Phrases, rng: Random) -> None:
        self._phrases, self._rng = phrases, rng
        self._shapes: list[Shape] = []
        self._draws = 0
        self._ranks: Iterator[int] | None = None
        self.new_shape: Shape | None = None  # That of the last sentence, if it was a new one.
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

    def keep(self, shape: Shape) -> None:
        """Only a shape that gave a sentence is worth drawing again."""
        self._shapes.append(shape)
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
