"""A sentence as words. Most sentences parse by the split that costs nothing in their lattice, and
most often that split follows the spaces, so it is looked up without building the lattice.
"""

from collections.abc import Iterator

from cpg import limits
from cpg.errors import LimitError
from cpg.grammar.parsing.dots import Kind
from cpg.grammar.parsing.lattice import Clock, Lattice, Split
from cpg.grammar.parsing.text import fold, spellings
from cpg.grammar.parsing.vocabulary import Vocabulary


class Lexer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        patterns = [pattern for pattern, _ in vocabulary.patterns] + vocabulary.ignored
        self._reads_context = any(pattern.reads_context for pattern in patterns)
        self._spanning = [pattern for pattern in patterns if pattern.may_match_space]
        self._reads_line_ends = vocabulary.line_ends or any(
            pattern.names_line_end for pattern in vocabulary.ignored
        )
        # A chunk is what stands between spaces. Its kind is 0 unless it is exactly one word.
        self._kinds: dict[str, Kind] = {}
        self._splits: dict[tuple[str, Kind], Split | None] = {}

    def split(self, sentence: str) -> Split | None:
        """The split that costs nothing, if there is exactly one."""
        if len(sentence) > limits.SENTENCE_CHARACTERS:
            raise LimitError(f"A sentence may have {limits.SENTENCE_CHARACTERS:,} characters.")
        if "\0" in sentence:  # No word may hold it.
            return None
        chunks = sentence.split()
        split: Split | None
        if self._chunks_are_independent(sentence, chunks):
            check_length(len(chunks))
            try:
                kinds = tuple(map(self._kinds.__getitem__, chunks))
            except KeyError:
                kinds = self._look_up(chunks)
            if 0 not in kinds:
                return chunks, kinds
            split = self._split_chunks(chunks)
        else:
            split = self._free_split(sentence, self.vocabulary.after(0), Clock())
        if split:
            check_length(len(split[0]))
        return split

    def lattices(self, sentence: str) -> Iterator[Lattice]:
        """Yield the sentence as typed, and then with the slips of typing overlooked."""
        exact, clock = list(spellings(sentence)), Clock()
        yield from (Lattice(self.vocabulary, each, clock) for each in exact)
        if self._reads_line_ends:  # A sentence is a line, and has lost the end that it had.
            exact = list(spellings(sentence + "\n"))
        plain = [new for old in exact if (new := old.with_plain_quotes()).text != old.text]
        yield from (Lattice(self.vocabulary, each, clock, lenient=True) for each in exact + plain)

    def _chunks_are_independent(self, sentence: str, chunks: list[str]) -> bool:
        """Whether no word here reaches past a space, or looks past one."""
        phrase_starts = self.vocabulary.phrase_starts
        if self._reads_context or (
            phrase_starts and not phrase_starts.isdisjoint(map(fold, chunks))
        ):
            return False
        return not self._spanning or not any(each.may_span(sentence) for each in self._spanning)

    def _look_up(self, chunks: list[str]) -> tuple[Kind, ...]:
        if len(self._kinds) > limits.CACHE_ENTRIES:
            self._kinds.clear()
        kinds, clock = [], Clock()
        for chunk in chunks:
            kind = self._kinds.get(chunk)
            if kind is None:
                clock.check()
                kind = self.vocabulary.kind(chunk)
                if len(chunk) < limits.CACHED_WORDS:
                    self._kinds[chunk] = kind
            kinds.append(kind)
        return tuple(kinds)

    def _split_chunks(self, chunks: list[str]) -> Split | None:
        if len(self._splits) > limits.CACHE_ENTRIES:
            self._splits.clear()
        words: list[str] = []
        kinds: list[Kind] = []
        after, clock = self.vocabulary.after, Clock()
        wanted = after(0)
        for chunk in chunks:
            split = self._splits.get((chunk, wanted)) or self._free_split(chunk, wanted, clock)
            if len(chunk) < limits.CACHED_WORDS:
                self._splits[chunk, wanted] = split
            if not split:
                return None
            words += split[0]
            kinds += split[1]
            if kinds:
                wanted = after(kinds[-1])
        return words, tuple(kinds)

    def _free_split(self, text: str, wanted: Kind, clock: Clock) -> Split | None:
        return Lattice(self.vocabulary, next(spellings(text)), clock).free_split(wanted)


def check_length(words: int) -> None:
    if words > limits.SENTENCE_WORDS:
        raise LimitError(f"A sentence may have {limits.SENTENCE_WORDS:,} words.")
