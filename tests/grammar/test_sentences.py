"""Sentences that are unknown, long, deep or ambiguous."""

import math
import sys
import tracemalloc

import pytest

import cpg
from cpg import LimitError, ParseError, Parser, limits, parse_grammar

COMMON = "\n%import common (WS, INT, SIGNED_INT, CNAME, ESCAPED_STRING, C_COMMENT)\n%ignore WS\n"
COMMANDS = 's: VERB | VERB "twice"\nVERB: "walk" | "jump"' + COMMON
CONJUNCTS = 's: s "and" s | "x"'


@pytest.mark.parametrize("text", [COMMANDS, COMMANDS.removesuffix(COMMON)])
@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("dax twice", r"Unknown word 'dax'.$"),
        ("jmup twice", "Unknown word 'jmup'. Did you mean 'jump'"),
        ("jumptwice", "Unknown word 'jumptwice'"),
    ],
)
def test_an_unknown_word_is_named(text, sentence, message):
    model = cpg.learn(parse_grammar(text), [("walk", "W"), ("walk twice", "W W")])
    with pytest.raises(ParseError, match=message):
        model.translate(sentence)


def test_a_word_takes_the_class_that_its_place_needs():
    grammar = parse_grammar('s: "the" N V N\nN: "saw" | "Emma"\nV: "saw" | "met"')
    words, derivation, parses = Parser(grammar).parse("the saw saw Emma")
    assert (grammar.brackets(derivation, words, True), parses) == ("(s the N:saw V:saw N:Emma)", 1)


@pytest.mark.parametrize("conjuncts", [3, 40])
def test_conjuncts_have_a_catalan_number_of_parses(conjuncts):
    parse = Parser(parse_grammar(CONJUNCTS)).parse(" and ".join("x" * conjuncts))
    assert parse.parses == math.comb(2 * conjuncts - 2, conjuncts - 1) // conjuncts


def test_tied_parses_are_compared_however_many_there_are():
    text = 's: e "then" e -> seq\ne: /[A-Z]/ | e "and" e -> cat | "not" e -> neg | e "or" e -> alt'
    rows = [
        ("A then B", "A ; B"),
        ("C then D", "C ; D"),
        ("A and B then not C", "A B ; ( not C )"),
        ("not D then C and A", "( not D ) ; C A"),
        ("A or B then C or D", "( or A B ) ; ( or C D )"),
    ]
    model, many = cpg.learn(parse_grammar(text + COMMON), rows), " and ".join("ABCDEFGHIJKL")
    assert model.translate(f"not A then {many}") == "( not A ) ; " + " ".join("ABCDEFGHIJKL")
    for sentence in f"not A or B then {many}", f"{many} then not A or B":
        with pytest.raises(cpg.UnsettledError):
            model.translate(sentence)


@pytest.mark.parametrize("limit", ["TIED_CHOICES", "TIED_STEPS"])
def test_too_many_tied_parses_are_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(LimitError, match="too many equally good parses"):
        list(Parser(parse_grammar(CONJUNCTS)).tied_parses(" and ".join("x" * 20)))


def test_the_choice_of_parse_does_not_depend_on_the_hash_seed(sh):
    script = (
        f"import cpg\nparser = cpg.Parser(cpg.parse_grammar({CONJUNCTS!r}))\n"
        "print(parser.parses('x and x and x and x', 5), parser.grammar.terminals)"
    )
    runs = [sh(f"{sys.executable} -", stdin=script, PYTHONHASHSEED=seed) for seed in "123"]
    assert len({run.stdout for run in runs}) == 1


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('s: "very" s | "big"', lambda n: "very " * n + "big"),
        ('s: s "indeed" | "big"', lambda n: "big" + " indeed" * n),
        ('s: "(" s ")" | "big"', lambda n: "( " * n + "big" + " )" * n),
        # Two parses, so the chart does the work.
        ('s: "very" s | a | b\na: "big" -> big\nb: "big" -> big', lambda n: "very " * n + "big"),
        (
            's: s "indeed" | a | b\na: "big" -> big\nb: "big" -> big',
            lambda n: "big" + " indeed" * n,
        ),
    ],
)
def test_a_sentence_2000_deep_translates_explains_and_saves(text, phrase, tmp_path):
    rows = [(phrase(n), "V " * n + "BIG") for n in range(3)]
    cpg.learn(parse_grammar(text), rows).save(tmp_path / "model.json")
    model, sentence = cpg.load(tmp_path / "model.json"), phrase(2000)
    assert model.translate(sentence) == "V " * 2000 + "BIG"
    explanation = model.explain(sentence)
    assert explanation.parts[-1].depth >= 2000
    assert str(explanation).endswith("= " + model.translate(sentence))


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ('s: list "," "and" "x"\nlist: "x" | "x" "," list', "x , " * 2000 + "and x"),
        ('s: many "v"\nmany: "v" many | "v"', "v " * 4000),
    ],
    ids=["list", "last word"],
)
def test_right_recursion_that_one_word_cannot_decide_has_a_linear_forest(
    text, sentence, monkeypatch
):
    monkeypatch.setattr(limits, "FOREST_EDGES", 30 * 4000)
    assert Parser(parse_grammar(text)).parse(sentence).parses == 1


def test_an_explanation_shows_each_program_and_why_there_is_no_output():
    model = cpg.learn(parse_grammar(COMMANDS), [("walk", "W"), ("walk twice", "W W")])
    assert str(model.explain("walk twice")).splitlines() == [
        "s: walk twice  =>  W W",
        "  | x twice -> x x  (taught by: walk twice)",
        "  VERB: walk  =>  W",
        "    | walk -> W  (taught by: walk)",
        "= W W",
    ]
    refused = model.explain("jump twice")
    assert (refused.output, refused.reason) == (
        None,
        'No example taught the word VERB "jump". To settle it, add an example for: jump',
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "x" + " and x" * limits.SENTENCE_WORDS,
        "x" + ",x" * limits.SENTENCE_WORDS,
        "x" * (limits.SENTENCE_CHARACTERS + 1),
    ],
    ids=["spaced", "unspaced", "one word"],
)
def test_a_sentence_past_the_limit_is_refused(sentence):
    with pytest.raises(LimitError, match="A sentence may have"):
        Parser(parse_grammar(CONJUNCTS + ' | s "," s')).parse(sentence)


def test_a_forest_past_the_limit_is_refused_and_the_parser_goes_on(monkeypatch):
    monkeypatch.setattr(limits, "FOREST_EDGES", 10_000)
    parser = Parser(parse_grammar(CONJUNCTS))
    with pytest.raises(LimitError, match="too long for a grammar this ambiguous"):
        parser.parse(" and ".join("x" * 2000))
    assert parser.parse("x and x and x").parses == 2


def test_caches_stay_bounded(monkeypatch):
    monkeypatch.setattr(limits, "CACHE_ENTRIES", 10)
    parser = Parser(parse_grammar("s: INT+" + COMMON))
    for n in range(1, 60):
        assert parser.parse(f"{n} " * n).parses == 1
    assert parser._parse_short_shape.cache_info().currsize <= 10
    assert len(parser.lexer._kinds) <= 11


def test_a_deep_sentence_is_translated_in_linear_space():
    model = cpg.learn(parse_grammar('s: "very" s | "big"'), [("big", "B"), ("very big", "B V")])
    tracemalloc.start()
    output = model.translate("very " * 10_000 + "big")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert output == "B" + " V" * 10_000
    assert peak < 10_000_000
