"""Text for generated parses: sentences that read back as their words."""

from collections.abc import Callable, Iterator
from functools import partial

from cpg.grammar.analysis.words import sample_words
from cpg.grammar.parsing.parser import Parser
from cpg.grammar.parsing.text import is_unspaced, quote_after
from cpg.grammar.patterns import Pattern

_MOST_GAPS = 8


def write_sentence(parser: Parser, words: list[str]) -> str:
    """A text that the parser splits into these words. If it finds none, they stand spaced."""
    for text in _texts(words):
        if (parse := parser.try_parse(text)) and parse.words == words:
            return text
    return " ".join(words)


def sentence_writer(parser: Parser) -> Callable[[list[str]], str]:
    """`write_sentence`, or only a join if all of the grammar's words may stand between spaces."""
    terminals = parser.grammar.terminals
    patterns = [Pattern(each.pattern) for each in terminals if each.pattern is not None]
    words = [word for each in terminals for word in sample_words(each, len(each.words) + 3)]
    if any(pattern.reads_context for pattern in patterns) or any(
        quote_after(word, "") or any(map(is_unspaced, word)) for word in words
    ):
        return partial(write_sentence, parser)
    return " ".join


def _texts(words: list[str]) -> Iterator[str]:
    """Yield the words with a space in the usual gaps, in all, only between letters, and in none."""
    gaps = range(1, len(words))
    edges = {gap: words[gap - 1][-1] + words[gap][0] for gap in gaps}
    spaced = {gap for gap in gaps if not any(map(is_unspaced, edges[gap]))} - _quoted_gaps(words)
    needed = {gap for gap in gaps if edges[gap].isalnum() and gap in spaced}
    # A lookahead or a lookbehind may forbid one space and ask for another.
    one_less = (spaced - {gap} for gap in sorted(spaced - needed)[:_MOST_GAPS])
    for choice in [spaced, set(gaps), needed, set(), *one_less]:
        yield "".join(f" {word}" if gap in choice else word for gap, word in enumerate(words))


def _quoted_gaps(words: list[str]) -> set[int]:
    """The gaps between quotes that are words themselves. Gap `n` is the one before word `n`."""
    gaps: set[int] = set()
    opened, closing_quote = 0, ""
    for index, word in enumerate(words):
        if closing_quote and word.startswith(closing_quote):
            gaps.update(range(opened + 1, index + 1))
        awaited = quote_after(word, closing_quote)
        if awaited and (not closing_quote or word.startswith(closing_quote)):
            opened = index
        closing_quote = awaited
    return gaps
