"""Grammars whose labels alone show the right parse."""

import re
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from cpg import Parser, learn, load, parse_grammar
from cpg.errors import UnsettledError
from cpg.example import Example
from cpg.learn.ask import worth_labelling
from cpg.learn.cases import Case
from cpg.learn.weights import choose_parses
from cpg.model.ambiguities import conflict, open_ambiguities
from cpg.programs.copy.program import Template

SEEDS = 9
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


class Table:
    """A random table of levels, with a reference parser that climbs them."""

    def __init__(self, rng, unary):
        self.infix = rng.sample(["+", "-", "*", "/"], rng.randint(2, 4))
        self.prefix = rng.sample(["~", "#"], rng.randint(0, 2)) if unary else []
        self.postfix = rng.sample(["!", "?"], rng.randint(0, 2)) if unary else []
        self.level = {sign: rng.randrange(4) for sign in self.infix + self.prefix + self.postfix}
        self.to_the_right = [rng.random() < 0.5 for _ in range(4)]

    def grammar(self, style):
        rules, more = ['"(" e ")"', "INT"], []
        shapes = {"infix": "e {} e", "prefix": "{} e", "postfix": "e {}"}
        for name, shape in shapes.items():
            signs = [f'"{sign}"' for sign in getattr(self, name)]
            if style == "rule":
                rules += map(shape.format, signs)
            elif signs:
                symbol = name if style == "type" else name.upper()
                pattern = "/[" + re.escape("".join(getattr(self, name))).replace("/", r"\/") + "]/"
                more.append(f"{symbol}: {pattern if style == 'pattern' else ' | '.join(signs)}")
                rules.append(f"{name}_phrase" if style == "phrase" else shape.format(symbol))
                if style == "phrase":
                    more.append(f"{name}_phrase: {shape.format(symbol)}")
        return parse_grammar("\n".join(["start: e", f"e: {' | '.join(rules)}", *more]) + NUMBERS)

    def words(self, rng, size):
        if not size:
            return [str(rng.randrange(1000))]
        sign = rng.choice(list(self.level))
        if sign in self.prefix:
            words = [sign, *self.words(rng, size - 1)]
        elif sign in self.postfix:
            words = [*self.words(rng, size - 1), sign]
        else:
            left = rng.randrange(size)
            words = [*self.words(rng, left), sign, *self.words(rng, size - 1 - left)]
        return ["(", *words, ")"] if rng.random() < 0.1 else words

    def label(self, sentence):
        words = sentence.split()

        def takes(sign, before):
            if before is None or self.level[sign] != self.level[before]:
                return before is None or self.level[sign] > self.level[before]
            return self.to_the_right[self.level[sign]]

        def operand(before):
            text = words.pop(0)
            if text == "(":
                text, _ = operand(None), words.pop(0)
            elif text in self.prefix:
                text = f"[ {text} {operand(text)} ]"
            while words and words[0] != ")" and takes(words[0], before):
                sign = words.pop(0)
                right = f" {operand(sign)}" if sign in self.infix else ""
                text = f"[ {sign} {text}{right} ]"
            return text

        return operand(None)

    def rows(self, sentences):
        return [(sentence, self.label(sentence)) for sentence in sentences]

    def random_rows(self, rng, count, most):
        return self.rows(" ".join(self.words(rng, rng.randint(2, most))) for _ in range(count))

    def simple_rows(self):
        shapes = [("{1} {0} {2}", self.infix), ("{0} {1}", self.prefix), ("{1} {0}", self.postfix)]
        sentences = [
            shape.format(sign, *numbers)
            for shape, signs in shapes
            for sign in signs
            for numbers in [(1, 2), (3, 4)]
        ]
        return self.rows(["5", "6", "( 7 )", "( 8 )", *sentences])


STYLES = ["rule", "class", "type", "phrase", "pattern"]


def answer(model, sentence):
    try:
        return model.translate(sentence)
    except UnsettledError:
        return None


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_few_examples_of_any_table_give_the_right_output_or_none(style, seed):
    rng = Random(f"{style} {seed}")
    table = Table(rng, unary=seed % 3 > 0)
    rows = table.simple_rows() + table.random_rows(rng, rng.randint(1, 8), 4)
    model = learn(table.grammar(style), rows)
    for sentence, output in table.random_rows(rng, 40, 5):
        assert answer(model, sentence) in (output, None), sentence


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_nesting_is_taken_just_when_every_table_that_fits_agrees(seed):
    rng = Random(seed)
    table = Table(rng, unary=False)
    table.infix, table.level = list("+-*"), {sign: rng.randrange(3) for sign in "+-*"}
    rows = table.simple_rows() + table.random_rows(rng, rng.randint(1, 4), 3)
    model = learn(table.grammar("class"), rows)
    outputs = {f"1 {a} 2 {b} 3": set() for a, b in product(table.infix, repeat=2)}
    for levels, sides in product(product(range(3), repeat=3), product([False, True], repeat=3)):
        table.level, table.to_the_right = dict(zip(table.infix, levels)), sides
        if table.rows(sentence for sentence, _ in rows) == rows:
            for sentence, possible in outputs.items():
                possible.add(table.label(sentence))
    for sentence, possible in outputs.items():
        assert answer(model, sentence) == (possible.pop() if len(possible) == 1 else None)


@pytest.mark.parametrize("style", STYLES[:4])
@pytest.mark.parametrize("seed", range(SEEDS // 3))
def test_the_open_ambiguities_settle_any_table(style, seed):
    rng = Random(f"{style} {seed}")
    table = Table(rng, unary=True)
    grammar, rows = table.grammar(style), table.simple_rows()
    asked = list(open_ambiguities(learn(grammar, rows).parser))
    assert len(asked) == len(table.infix + table.prefix) * len(table.infix + table.postfix)
    assert [len(s.split()) for s in asked] == sorted(len(s.split()) for s in asked)
    for sentence in asked:
        numbers = re.findall(r"\d+", sentence)
        assert len(set(numbers)) == len(numbers)
    model = learn(grammar, rows + table.rows(asked))
    assert list(open_ambiguities(model.parser)) == []
    table.level = {sign: table.level[sign] for sign in table.infix}
    for sentence, output in table.random_rows(rng, 20, 8):
        assert model.translate(sentence) == output


def conflicts(parser, sentence):
    best, *others = parser.tied_parses(sentence)
    return {conflict(parser.grammar, best, other) for other in others}


@pytest.mark.parametrize("text", [BY_RULE, BY_CLASS, BY_TYPE])
def test_a_conflict_is_named_by_its_operators(text):
    parser = Parser(parse_grammar(text))
    pairs = {(a, b): conflicts(parser, f"1 {a} 2 {b} 3") for a, b in product(SIGNS, repeat=2)}
    assert len(set.union(*pairs.values())) == len(pairs)
    rows = [(s, prefix(s.split())) for s in ["5 pow 6", "1 plus 2 pow 3", "1 pow 2 times 3"]]
    rows += [(s, prefix(s.split())) for s in ["1 pow 2 plus 3", "1 times 2 pow 3"]]
    parser = learn(parse_grammar(text), SIMPLE + rows).parser
    assert conflicts(parser, "4 pow 5 plus 6 pow 7 times 8") == pairs["plus", "times"]


@pytest.mark.parametrize("phrases", ["vp pp\nnp: N | np pp", '"see" np pp\nnp: N | N pp'])
def test_one_preposition_says_nothing_of_another(phrases):
    grammar = parse_grammar(f'vp: "see" np | {phrases}\npp: P N\nP: "with" | "of"\nN: /[A-Z]/')
    rows = [("see A", "see A"), ("see B", "see B")]
    rows += [(f"see {a} with {b}", f"[ see {a} with {b} ]") for a, b in ["CD", "EF"]]
    programs = {rule.module: tuple(range(len(rule.arguments))) for rule in grammar.rules}
    programs[grammar.rules[0].module] = ("see", 0)
    start = ("[", "see") if len(grammar.rules[1].body) == 3 else ("[",)
    programs[grammar.rules[1].module] = (*start, 0, 1, "]")
    programs |= {'P "with"': ("with",), 'P "of"': ("of",)}
    programs = {module: Template(steps) for module, steps in programs.items()}
    model = replace(learn(grammar, rows[:2]), programs=programs, rivals=())
    cases = [Case(Example(*row), model.parser) for row in rows]
    model, misparsed = choose_parses(model, cases)
    assert misparsed == []
    assert model.translate("see X with Y") == "[ see X with Y ]"
    assert answer(model, "see X of Y") is None
    assert any(sentence.split()[2:3] == ["of"] for sentence in open_ambiguities(model.parser))


def test_a_row_that_the_others_outvote_is_named_and_changes_nothing():
    grammar = parse_grammar(BY_CLASS)
    rows = sums(0, 60, 3)
    model = learn(grammar, rows)
    odd = Example("1 plus 2 times 3", "( * ( + 1 2 ) 3 )")
    cases = [Case(Example(*row), Parser(grammar)) for row in [odd[:2], *rows]]
    again, misparsed = choose_parses(model, cases)
    assert [case.example for case in misparsed] == [odd]
    assert again.weights == model.weights


def test_pairs_that_fit_no_levels_are_learned_one_by_one():
    rows = [
        ("5 pow 6", "( ^ 5 6 )"),
        ("1 plus 2 times 3", "( + 1 ( * 2 3 ) )"),
        ("1 times 2 pow 3", "( * 1 ( ^ 2 3 ) )"),
        ("1 plus 2 pow 3", "( ^ ( + 1 2 ) 3 )"),
    ]
    model = learn(parse_grammar(BY_RULE), SIMPLE + rows)
    assert model.translate("7 plus 8 pow 9") == "( ^ ( + 7 8 ) 9 )"
    assert answer(model, "7 pow 8 plus 9") is None


def test_a_priority_decides_what_no_example_does():
    text = 'e: e "plus" e | INT | name | unit\nname.2: W\nunit: W | "one" W\nW: /[a-z]/'
    rows = [("7", "7"), ("x", "x"), ("one x", "x"), ("1 plus 2", "( + 1 2 )")]
    rows.append(("1 plus 2 plus 3", "( + ( + 1 2 ) 3 )"))
    parser = learn(parse_grammar(text + NUMBERS), rows).parser
    (best,) = parser.tied_parses("a plus b plus c")
    assert parser.grammar.brackets(best.derivation, best.words).count("(name") == 3


@pytest.mark.parametrize("text", [BY_CLASS, BY_TYPE])
def test_a_split_grammar_gives_the_nodes_as_written(text, tmp_path):
    grammar = parse_grammar(text)
    learn(grammar, sums(0, 40, 4)).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")

    def nodes(grammar, parser):
        words, derivation, _ = parser.parse("1 pow 2")
        return [(node.type, node.module, node.rule) for node in grammar.nodes(derivation, words)]

    written = nodes(grammar, Parser(grammar))
    assert len(model.grammar.rules) > len(grammar.rules)
    assert nodes(model.grammar, model.parser) == written
    assert nodes(model.grammar, Parser(grammar)) == written


def test_the_manuals_example():
    grammar = parse_grammar('e: e OP e | INT\nOP: "+" | "*" | "/"' + NUMBERS)
    rows = [("1 + 2", "(+ 1 2)"), ("3 * 4", "(* 3 4)"), ("8 / 2", "(/ 8 2)")]
    rows += [("1 + 2 * 3", "(+ 1 (* 2 3))"), ("4 * 5 + 6", "(+ (* 4 5) 6)")]
    model = learn(grammar, rows)
    assert model.translate("1 * 2 + 3 * 4") == "(+ (* 1 2) (* 3 4))"
    assert answer(model, "8 / 2 * 3") is answer(model, "1 + 2 + 3") is None
