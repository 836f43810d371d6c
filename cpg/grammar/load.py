"""Grammars from Lark text and files."""

from cpg.errors import GrammarError
from cpg.files import StrPath, read_text
from cpg.grammar.grammar import Grammar
from cpg.grammar.lexicon import read_lexicon


def load_grammar(
    path: StrPath,
    lexicon: StrPath | None = None,
    *,
    start: str | None = None,
    named_words_are_arguments: bool = False,
) -> Grammar:
    """Read a Lark file, and optionally a lexicon that lists the words of its classes.

    Sentences are of the type `start`: by default the one of that name, or else the first.
    """
    from cpg.grammar.from_lark import from_lark  # Translating with a saved model needs no Lark.

    return from_lark(
        read_text(path, GrammarError),
        str(path),
        read_lexicon(lexicon) if lexicon else None,
        start=start,
        named_words_are_arguments=named_words_are_arguments,
    )


def parse_grammar(text: str, *, start: str | None = None) -> Grammar:
    """Read a grammar from a string in Lark's syntax."""
    from cpg.grammar.from_lark import from_lark

    return from_lark(text, start=start)
