"""The programs file: what is shown reads back, and a mistake names its line."""

import re
from contextlib import suppress
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cpg
from cpg import Copy, CPGError, GrammarError, Model
from cpg.grammar.analysis.generate import Generator
from cpg.programs.copy.context import possible_answers
from cpg.programs.copy.functions import FUNCTIONS
from cpg.programs.copy.program import (
    Branch,
    Call,
    Choice,
    Computed,
    Condition,
    Selector,
    Template,
    Term,
)
from cpg.programs.copy.run import evaluate
from cpg.programs.notation import read_programs

# Its words and names look like parts of the notation.
GRAMMAR = cpg.parse_grammar(r"""
start: item | start "x" item -> pair | ["please"] "[" item "]" | [WORD] "->" item [last]
     | "#" item item item item -> four | "it's" item+ "{"
item: WORD | INT | last | "(nothing)" ODD
last: "otherwise" | "join("
WORD: "a" | "Bee" | "y"
ODD: "#" | "\"" | "\\" | "two words" | "two  words" | "\x07"
%import common.INT
""")
COPY = Copy()
TEXTS = [
    *[
        "a",
        "x",
        "y,",
        "x1",
        "->",
        "#",
        "#x",
        "[",
        "]",
        "{",
        "}",
        "{x}",
        "{0}",
        "'",
        '"',
        "'\"",
        "\\",
    ],
    *[
        "\\n",
        "\n",
        "\t",
        " ",
        " a ",
        "\0",
        "\x85",
        "\u2028",
        "\xa0",
        "é",
        "😀",
        "٣",
        "7",
        "-",
        "or",
    ],
    *["(nothing)", "(unknown)", "join(", "join(x)", "upper(x)", "otherwise", "a,b", "%s"],
]
COEFFICIENTS = [1, -1, 0, 12, -1000, Fraction(1, 2), Fraction(-5, 9), Fraction(1, 1000)]


def random_text(rng):
    return "".join(rng.choices(TEXTS, k=rng.choice([1, 1, 2])))


def random_call(rng):
    name = rng.choice(list(FUNCTIONS))
    function = FUNCTIONS[name]
    written = [each for each in TEXTS if re.fullmatch(function.argument_pattern, each)]
    return Call(name, rng.choice([*function.arguments, *written]))


def random_step(rng, arity):
    kind = rng.choice(["text", "child", "child", "call", "formula"]) if arity else "text"
    if kind in ("text", "child"):
        return random_text(rng) if kind == "text" else rng.randrange(arity)
    if kind == "call":
        return Computed(
            rng.randrange(arity), tuple(random_call(rng) for _ in range(rng.randint(1, 2)))
        )
    terms = [
        Term(rng.choice(COEFFICIENTS), tuple(rng.choices(range(arity), k=rng.randint(0, 2))))
        for _ in range(rng.randint(1, 3))
    ]
    return Computed(tuple(terms), tuple(random_call(rng) for _ in range(rng.randint(0, 1))))


def random_condition(rng, module, arity):
    if arity and rng.random() < 0.4:
        selector = Selector("child", rng.randrange(arity))
    else:
        subject = rng.choice(["WORD", "ODD", "INT", "last", "item", "start"])
        selector = Selector(rng.choice(["first", "last", "place"]), subject)
    answers = sorted(possible_answers(GRAMMAR, module, selector) or TEXTS)
    return Condition(selector, tuple(rng.choices(answers, k=rng.randint(1, 3))))


def random_program(rng, module, plain):
    arity = len(GRAMMAR.modules[module][0].arguments) if module in GRAMMAR.modules else 0

    def template():
        steps = [random_step(rng, arity) for _ in range(rng.choice([0, 1, 1, 2, 3]))]
        kept = [step for step in steps if not (plain and isinstance(step, Computed))]
        return Template(tuple(kept), rng.random() < 0.6)

    if plain or rng.random() < 0.8:
        return template()
    branches = [
        Branch(
            tuple(random_condition(rng, module, arity) for _ in range(rng.randint(1, 2))),
            template() if rng.random() < 0.8 else None,
        )
        for _ in range(rng.randint(0, 2))
    ]
    if branches and rng.random() < 0.8:
        branches.append(Branch((), template()))
    return Choice(tuple(branches))


def random_model(seed):
    rng = Random(seed)
    plain = rng.random() < 0.3
    programs = {module: random_program(rng, module, plain) for module in COPY.learnable(GRAMMAR)}
    for forms in GRAMMAR.families.values():
        if rng.random() < 0.5:
            programs |= dict.fromkeys(forms, Template((random_text(rng), 0)))
    return Model(GRAMMAR, COPY, programs)


def read(text, grammar=GRAMMAR):
    given = read_programs(grammar, COPY, text, "p.txt")
    return {module: each.program for module, each in given.items()}


@given(st.integers(0, 2**32))
def test_what_is_shown_reads_back_as_the_same_programs(seed):
    model = random_model(seed)
    assert read(model.show_all()) == model.programs


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_any_programs_survive_the_model_file(tmp_path_factory, seed):
    model, path = random_model(seed), tmp_path_factory.getbasetemp() / "generated.json"
    model.save(path)
    assert cpg.load(path).programs == model.programs


@given(st.integers(0, 2**32))
def test_the_stack_interpreter_agrees_with_the_tree_interpreter(seed):
    model, rng = random_model(seed), Random(seed)
    generator = Generator(GRAMMAR, [])
    for rule in range(len(GRAMMAR.rules)):
        derivation, words = generator.sample(rng, rule, rng.choice([0, 2, 4]))
        nodes = GRAMMAR.nodes(derivation, words)
        expected = evaluate(model.programs, nodes, words)[nodes[-1]]
        if isinstance(expected, str):
            assert model.translate_parse(derivation, words) == expected.strip()
        else:
            with pytest.raises(cpg.UntaughtError):
                model.translate_parse(derivation, words)


@given(st.integers(0, 2**32))
def test_an_edited_file_is_refused_by_line_or_reads_back_and_runs(seed):
    rng = Random(seed)
    blocks = re.findall(r"(?m)^\S.*\n(?: .*\n)+", random_model(seed).show_all())
    for text in rng.sample(blocks, 10):
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            new = rng.choice([*TEXTS, "", "", "(", ")", "*", "/", "/ 0", "9" * 70, "\\u12", "\n "])
            text = text[:at] + new + text[at + rng.randint(0, 3) :]
        try:
            programs = read(text)
        except GrammarError as error:
            line = re.match(r"p\.txt, line (\d+)", str(error))[1]
            assert text.split("\n")[int(line) - 1].strip()
            continue
        model = Model(GRAMMAR, COPY, programs)
        assert read(model.show_all()) == programs
        with suppress(CPGError):
            model.decide("# 7 a 12 otherwise")


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("pear\n  -> x", 1, "no rule or word pear. Did you mean pair?"),
        ("x x y -> x", 1, "indented under its name"),
        ("  x x y -> x", 1, "needs a rule's name above it"),
        ("pair\nfour\n  -> x1", 1, "pair has no program"),
        ("pair\n  -> x\n\n# Again.\npair\n  -> y", 5, "has a program in p.txt, line 2 too"),
        ("pair\n  x y", 2, "expected `->`"),
        ("pair\n  x y->x", 2, "with a space on each side"),
        ("pair\n  y x -> x", 2, "the variables here are x y, in that order"),
        ("item: WORD\n  if x is a -> x", 2, "'if' does not belong before `->`"),
        ('WORD "a"\n  a [WORD is y] -> A', 2, "a condition goes first"),
        ("pair\n  -> z", 2, "it has `z`"),
        ("pair\n  ->", 2, "(nothing)"),
        ("pair\n  -> f(x, y)", 2, "has a variable inside it"),
        ("pair\n  -> x y  # Both.", 2, "a comment needs a line of its own"),
        ("pair\n  -> 'open", 2, "text in quotes"),
        ("pair\n  -> '\\u12'", 2, "bad escape"),
        ("pair\n  -> {x + }", 2, "a variable or a number"),
        ("pair\n  -> {x / y}", 2, "expected a number"),
        ("pair\n  -> {x / 0}", 2, "divides by zero"),
        ("pair\n  -> {half(x)}", 2, "half is not one of the functions"),
        ("pair\n  -> {pad(x)}", 2, "pad needs a second argument"),
        ("pair\n  -> {round(x)}", 2, "round needs a second argument"),
        ("pair\n  -> {upper(x, 2)}", 2, "upper does not take"),
        ("pair\n  -> join(x y)", 2, "expected `,` or `)`"),
        ("pair\n  -> x\n  # Next.\n  -> y", 4, "this one never does"),
        ("pair\n  [WORD is a] -> x\n  [WROD is a] -> y", 3, "no type or word class WROD"),
        ("pair\n  [WORD is a] -> x\n  [WORD is Bee] -> y", 3, "never Bee. The nearest is bee"),
        ("pair\n  [place in start is pair] -> x", 2, "The nearest is 'pair #"),
        ("item: WORD\n  [x is b] -> x", 2, "x is never b"),
        ("pair\n  [x is a -> x", 2, "expected `]`"),
    ],
)
def test_a_mistake_names_its_line(text, line, message):
    with pytest.raises(GrammarError, match=rf"^p\.txt, line {line}: .*{re.escape(message)}"):
        read(text)


def test_a_program_for_all_the_forms_of_a_rule_must_suit_each():
    grammar = cpg.parse_grammar('s: [A] B "!"\nA: "a" | "c"\nB: "b" | "d"')
    (family,) = grammar.families
    assert len(read(f"{family}\n  -> BANG", grammar)) == 2
    with pytest.raises(GrammarError, match='line 2, in the form s: B "!": it has `y`'):
        read(f"{family}\n  -> y", grammar)


def test_a_name_in_place_of_a_path_is_explained():
    with pytest.raises(GrammarError, match="as a `Path`"):
        cpg.learn(GRAMMAR, [], programs="programs.txt")


def test_a_file_as_windows_saves_it_gives_the_same_programs(tmp_path):
    text = 'WORD "a"\n\ta -> é\n\n'
    for encoding in "utf-8-sig", "utf-16":
        (tmp_path / "p").write_text(text.replace("\n", " \r\n"), encoding, newline="")
        assert cpg.learn(GRAMMAR, [], programs=tmp_path / "p").programs == read(text)
