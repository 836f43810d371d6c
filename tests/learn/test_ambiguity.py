"""Grammars whose labels alone show the right parse."""

from random import Random

import pytest

from cpg import Parser, learn, load, parse_grammar
from cpg.errors import UnsettledError
from cpg.example import Example
from cpg.learn.ask import worth_labelling
from cpg.learn.cases import Case

SIGNS = {"plus": "+", "times": "*", "pow": "^"}  # Loosest first.
NUMBERS = "\n%import common.INT"
BY_RULE = 'e: e "plus" e | e "times" e | e "pow" e | INT' + NUMBERS
BY_CLASS = 'e: e OP e | INT\nOP: "plus" | "times" | "pow"' + NUMBERS
BY_TYPE = 'e: e op e | INT\nop: "plus" | "times" | "pow"' + NUMBERS
SIMPLE = [("7", "7"), ("1 plus 2", "( + 1 2 )"), ("3 times 4", "( * 3 4 )")]


def prefix(words):
    for word, sign in SIGNS.items():
        if places := [at for at, each in enumerate(words) if each == word]:
            return f"( {sign} {prefix(words[: places[-1]])} {prefix(words[places[-1] + 1 :])} )"
    return words[0]


def sums(seed, count, most):
    rng, rows = Random(seed), []
    for _ in range(count):
        words = [str(rng.randrange(50))]
        for _ in range(rng.randint(1, most)):
            words += [rng.choice(list(SIGNS)), str(rng.randrange(50))]
        rows.append((" ".join(words), prefix(words)))
    return rows


@pytest.mark.parametrize("text", [BY_RULE, BY_CLASS, BY_TYPE])
@pytest.mark.parametrize("most", [4, 10])  # Ten operators have 16,796 parses.
def test_precedence_is_learned_from_labels(text, most, tmp_path):
    learn(parse_grammar(text), sums(0, 40, most)).save(tmp_path / "m.json")
    model, rows = load(tmp_path / "m.json"), sums(1, 30, 12)
    assert [(sentence, model.translate(sentence)) for sentence, _ in rows] == rows


@pytest.mark.parametrize("seed", range(8))
def test_thin_evidence_gives_the_right_parse_or_none(seed):
    model = learn(parse_grammar(BY_RULE), sums(seed, 12, 3))
    for sentence, output in sums(99, 30, 4):
        assert model.explain(sentence).output in (output, None)


def test_parses_that_no_example_ranks_are_refused_and_asked_about():
    model = learn(parse_grammar('e: e "plus" e | e "times" e | INT' + NUMBERS), SIMPLE)
    with pytest.raises(UnsettledError, match="do not choose between two parses"):
        model.translate("1 plus 2 times 3")
    assert model.questions()
    asked = worth_labelling(model, model.examples)
    assert asked and all(model.parser.parse(sentence).parses > 1 for sentence in asked)


def test_parses_that_agree_need_no_example():
    model = learn(parse_grammar('e: e "plus" e | INT' + NUMBERS), [("1 plus 2", "1 + 2")])
    assert model.translate("1 plus 2 plus 3") == "1 + 2 + 3"


@pytest.mark.parametrize("text", [BY_RULE, BY_CLASS])
def test_a_resumed_model_keeps_its_precedence(text):
    old = learn(parse_grammar(text), sums(0, 150, 5))
    model, rows = learn(parse_grammar(text), [("5", "5")], resume=old), sums(1, 30, 6)
    assert [(sentence, model.translate(sentence)) for sentence, _ in rows] == rows


def test_rivals_may_read_a_word_by_different_rules():
    grammar = parse_grammar('s: a | b\na: "big" N\nb: "big" N\nN: /[0-9]/')
    assert learn(grammar, [("big 1", "BIG 1")]).translate("big 2") == "BIG 2"


def test_an_example_is_translated_whichever_parse_the_rivals_gave_it():
    grammar = parse_grammar("s: a b | b a\na: N\nb: N\nN: /[0-9]/")
    assert learn(grammar, [("1 2", "2 1")]).translate("1 2") == "2 1"


def test_a_preposition_may_choose_its_attachment():
    grammar = parse_grammar("""
        vp: "see" np | vp pp
        np: N | np pp
        pp: P N
        P: "with" | "of"
        N: /[A-Z]/
    """)
    rows = [
        ("see A", "see A"),
        ("see B with C", "[ see B using C ]"),
        ("see D of E", "see ( D in E )"),
        ("see F of G with H", "[ see ( F in G ) using H ]"),
        ("see I with J with K", "[ [ see I using J ] using K ]"),
    ]
    expected = "[ see ( X in Y ) using Z ]"
    assert learn(grammar, rows).translate("see X of Y with Z") == expected


@pytest.mark.parametrize("text", [BY_RULE, BY_CLASS, BY_TYPE])
@pytest.mark.parametrize("from_file", [False, True])
def test_asking_finds_the_precedence(text, from_file):
    grammar = parse_grammar(text)
    cases = [Case(Example(sentence, ""), Parser(grammar)) for sentence, _ in sums(2, 150, 3)]
    model = learn(grammar, SIMPLE)
    answers = list(model.examples)
    while asked := worth_labelling(model, answers, cases if from_file else None):
        answers += [Example(sentence, prefix(sentence.split())) for sentence in asked]
        model = learn(grammar, [answer[:2] for answer in answers])
    rows = sums(1, 30, 5)
    assert [(sentence, model.translate(sentence)) for sentence, _ in rows] == rows
