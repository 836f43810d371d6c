"""Any text gives a result or one of our own errors."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpg import GrammarError, LimitError, ParseError, Parser, load_grammar, parse_grammar
from cpg.grammar.analysis.checks import refactorings
from cpg.grammar.analysis.generate import Generator
from cpg.grammar.analysis.writing import write_sentence

GRAMMAR = """?start: "say"i ( item | _list { item } ) + -> say
item .2 : [ "not" ] WORD | NUMBER ~ 1 .. 2 | ESCAPED_STRING | "(" start ")"
_list { x } : "[" x ( "," x ) * "]"
WORD : "a" | "New York" | "<="
%import common ( NUMBER , ESCAPED_STRING , WS )
%ignore WS
%ignore /#.*/
"""
PIECES = GRAMMAR.replace("\n", " \n ").split(" ")
EXTRA = ["%declare", "%override", "%extend", "!", "?", '""', '" "', "/(/", "/a*/", '"a".."z"', "60"]
PARSER = Parser(parse_grammar(GRAMMAR))


def texts(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=12).map("".join)


@given(st.sampled_from(["", "say ", "SAY a"]), texts(*'a1 .[],()"#\\\n\0', "New", "York", "<="))
def test_any_sentence_parses_or_is_refused(start, rest):
    try:
        words, derivation, _ = PARSER.parse(start + rest)
    except ParseError as error:
        assert str(error).startswith(("Unknown word", "No parse"))
    else:
        assert PARSER.grammar.nodes(derivation, words)[-1].end == len(words)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
@given(st.integers(0, 2**32), st.text(max_size=3))
def test_any_edit_of_a_grammar_loads_or_is_refused(seed, noise):
    rng, pieces = Random(seed), list(PIECES)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.randint(0, 2)] = rng.sample(
            [*PIECES, *EXTRA, noise], rng.randint(0, 1)
        )
    try:
        grammar = parse_grammar(" ".join(pieces))
    except (GrammarError, LimitError) as error:
        assert str(error).startswith("<grammar>")
        return
    parser, generator = Parser(grammar), Generator(grammar)
    assert all(each.before != each.after for each in refactorings(grammar))
    for rule in filter(generator.usable, range(len(grammar.rules))):
        sentence = write_sentence(parser, generator.shortest(rule)[1])
        assert parser.recognise(sentence) or generator.wordless


@given(st.lists(texts(*'\t\t\t ,;"#', "N", "n", "cat", "word", "class"), max_size=3))
def test_any_lexicon_loads_or_is_refused(tmp_path_factory, lines):
    folder = tmp_path_factory.getbasetemp()
    (folder / "fuzz.lark").write_text("s: N+\n%declare N")
    (folder / "fuzz.tsv").write_bytes("\n".join(["dog\tN", *lines]).encode())
    try:
        grammar = load_grammar(folder / "fuzz.lark", folder / "fuzz.tsv")
    except GrammarError as error:
        assert "fuzz.tsv, line" in str(error)
    else:
        assert all(map(Parser(grammar).recognise, grammar.terminals[0].words))
