"""Why a sentence has no parse."""

import regex

from cpg.errors import ParseError
from cpg.grammar.grammar import Grammar
from cpg.grammar.parsing.chart import Stop
from cpg.grammar.parsing.dots import ANY_KIND, Kind
from cpg.grammar.parsing.lattice import Lattice, Place, Token
from cpg.grammar.parsing.text import is_spaced_letter, is_unspaced
from cpg.grammar.parsing.vocabulary import Vocabulary

_WORD = regex.compile(r"\w+(?:['’-]\w+)*|\X")
_MOST_SHOWN = 80  # Characters of a word.
_WORDS_BEFORE = 6
_MOST_OPTIONS = 12


def explain_failure(
    grammar: Grammar, vocabulary: Vocabulary, lattice: Lattice, stop: Stop
) -> ParseError:
    """Name the first unknown word from where the parser stopped, or else say what it expected."""
    names = [terminal.name for terminal in grammar.terminals] + ["the end"]
    expected = tuple(name for index, name in enumerate(names) if stop.expected >> index & 1)
    first = token = _next_token(lattice, stop.position)
    position = stop.position
    while token and token.word:
        position = token.after.position
        token = _next_token(lattice, position)
    empty = ", ".join(name for name in grammar.empty_classes if name in expected)
    no_words = f" No lexicon gives any words to {empty}." if empty else ""
    if token is None:
        start, word = _unknown_word(lattice, lattice.skip_spaces(position))
        hint = _spelling_hint(vocabulary, word, ANY_KIND)
        return ParseError(
            f"Unknown word {word!r}.{hint}{no_words}",
            lattice.spelling.offset(start),
            () if first else expected,
            word,
        )
    assert first
    message = "No parse: stopped at the end"
    if first.word:
        message = f"No parse: stopped at word {len(stop.words) + 1}, {first.word[:_MOST_SHOWN]!r}"
    if stop.words:
        before = " ".join(word[:_MOST_SHOWN] for word in stop.words[-_WORDS_BEFORE:])
        if len(stop.words) > _WORDS_BEFORE:
            before = f"... {before}"
        message += f", after {before!r}"
    options = list(expected[:_MOST_OPTIONS])
    if len(expected) > _MOST_OPTIONS:
        options.append("...")
    message += f". Could come next: {', '.join(options) or 'nothing'}.{no_words}"
    if first.word and not vocabulary.lists(first.word):  # A pattern matched what may be a slip.
        message += _spelling_hint(vocabulary, first.word[:_MOST_SHOWN], stop.expected)
    if grammar.start_is_assumed:
        message += f" The start type was assumed to be {grammar.start}; --start sets another."
    return ParseError(message, lattice.spelling.offset(first.start), expected)


def _spelling_hint(vocabulary: Vocabulary, word: str, wanted: Kind) -> str:
    close = [each for each in vocabulary.close_spellings(word) if vocabulary.kind(each) & wanted]
    return f" Did you mean {' or '.join(map(repr, close))}?" if close else ""


def _next_token(lattice: Lattice, position: int) -> Token | None:
    """The preferred token of any class."""
    tokens = [each for each in lattice.tokens(Place(position)) if not each.word.isspace()]
    return min(tokens, key=lambda token: token.cost, default=None)


def _unknown_word(lattice: Lattice, position: int) -> tuple[int, str]:
    """The start and the text of the whole word in which nothing could be read."""
    text, start = lattice.spelling.text, position
    if is_unspaced(text[position]):  # Only the next known word shows where this one ends.
        end, last = position + 1, min(len(text), position + _MOST_SHOWN)
        while end < last and is_unspaced(text[end]) and not _next_token(lattice, end):
            end += 1
    else:
        while text[position].isalnum() and start and _is_alphanumeric(text[start - 1]):
            start -= 1
        match = _WORD.match(text, start)
        assert match
        end = match.end()
    return start, lattice.spelling.copy(start, end)[:_MOST_SHOWN]


def _is_alphanumeric(character: str) -> bool:
    return character.isdigit() or is_spaced_letter(character)
