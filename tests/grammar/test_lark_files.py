"""Grammars and lexicons as users write them, and the mistakes that they make."""

import re
from pathlib import Path

import lark
import pytest

import cpg
from cpg import GrammarError, LimitError, Parser, load_grammar, parse_grammar
from cpg.grammar.analysis.checks import check_grammar
from cpg.grammar.lexicon import format_lexicon, read_lexicon
from cpg.model.store import grammar_digest

COMMON = "\n%import common (WS, NUMBER, CNAME, ESCAPED_STRING)\n%ignore WS\n"
CALCULATOR = """
?start: sum
?sum: product | sum "+" product -> add
?product: atom | product "*" atom -> mul
?atom: NUMBER | "-" atom -> neg | "(" sum ")"
"""
JSON = """
?value: array | ESCAPED_STRING | NUMBER | "null" -> null
array: "[" [value ("," value)*] "]"
"""
SQL = """
start: "select"i _list{CNAME} "from"i CNAME [where]  // The clause is optional.
where: "where"i CNAME OP (NUMBER | ESCAPED_STRING)
_list{item}: item ("," item)*
OP: "=" | "<"
%ignore /--.*/
"""
# Each row of a task is `input => output`; the last is held out.
TASKS = {
    CALCULATOR: "1 => 1; 1+2 => add 1 2; 3*4 => mul 3 4; -5 => neg 5; (6) => 6;"
    "(1.5+2)*-(3+4*5) => mul add 1.5 2 neg add 3 mul 4 5",
    JSON: '1 => 1; "a" => "a"; null => nil; [] => ( ); [1] => ( 1 ); [1,2] => ( 1 2 );'
    "[1,2,3] => ( 1 2 3 ); [4,5,6,7] => ( 4 5 6 7 );"
    '[["x y","z"], null, [], 7] => ( ( "x y" "z" ) nil ( ) 7 )',
    SQL: "select a from t => t . a; select a, b from u => u . a b;"
    "select c,d,e from t => t . c d e;"
    "select a from t where b = 1 => t . a if EQ b 1;"
    "select c from u where d < 2 => u . c if LT d 2;"
    'select a from t where b = "x" => t . a if EQ b "x";'
    'SELECT p,q,r,s FROM v WHERE w<"y z" -- why => v . p q r s if LT w "y z"',
    's: dir "!" | "go" dir\ndir: "left" | "right"': "left ! => L; right ! => R; go left => GO L;"
    "go right => GO R",
    's: verb [mod] -> act\nverb: "go" | "run"\nmod: "fast"+': "go => G; run => R; go fast => F G;"
    "go fast fast => F F G; go fast fast fast => F F F G; run fast => F R;"
    "run fast fast fast fast => F F F F R",
    "s: _pair~2\n_pair: CNAME NUMBER": "a 1 b 2 => 1 a 2 b; c 3 d 4 => 3 c 4 d",
    '!s: NUMBER PLUS NUMBER -> op | NUMBER "-" NUMBER -> op\nPLUS: "+"': "1+2 => P 1 2;"
    "3-4 => M 3 4; 5-6 => M 5 6",
}


@pytest.mark.parametrize("text", TASKS, ids=range(len(TASKS)))
def test_an_ordinary_grammar_is_learned_as_written(text):
    *rows, (sentence, output) = [row.strip().split(" => ") for row in TASKS[text].split(";")]
    assert cpg.learn(parse_grammar(text + COMMON), rows).translate(sentence) == output


def test_module_names_stay_when_an_unrelated_rule_is_added():
    text = 'start: (item ";")+ | "n" /[0-9]+/~60\nitem: "a"* "=>" _many{"b"}\n_many{x}: x+\n'
    more = 'other: ("z" "<>")+ /q+/ "a"*\n'
    assert parse_grammar(text).modules.keys() < parse_grammar(more + text).modules.keys()


def test_rules_with_one_alias_share_a_module_whose_arguments_are_not_literals():
    grammar = parse_grammar('s: N "and" N -> both | N "plus" N -> both | N\nN: "a" | "b"')
    assert [rule.arguments for rule in grammar.modules["both"]] == [(0, 2), (0, 2)]
    assert grammar.modules["s: N"][0].unit


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ('"tag:" ("red" | "blue")', ["tag:blue", "tag:red"]),
        ('("a|" | "(?:b)") "."', ["(?:b).", "a|."]),
        ('"A"i | /b/', ["a", "b"]),
        ('("0" | "1") ("0" | "1")', []),
        ('"a".."c"', []),
        ("/a|b/", []),
        ("/[A-Z ]+/", []),
        ("/[ \\t]*;/", []),
    ],
)
def test_a_class_lists_its_words_or_else_is_a_pattern(definition, words):
    (terminal,) = parse_grammar(f"s: T\nT: {definition}").terminals
    assert (list(terminal.words), terminal.pattern is None) == (words, bool(words))


def test_a_failure_names_a_start_type_that_was_assumed(sh, tmp_path):
    (tmp_path / "g.lark").write_text('verb: "go"\ncommand: verb "twice"\n')
    (tmp_path / "rows.tsv").write_text("go twice\tG G\n")
    train = "cpg train --grammar g.lark --examples rows.tsv --out m.json"
    assert "start type was assumed to be verb" in sh(train, 1).stderr
    assert "no type 'comand'" in sh(train + " --start comand", 1).stderr
    sh(train + " --start command")
    assert sh("cpg predict --model m.json", stdin="go twice\n").stdout == "G G\n"
    assert "from the type command" in sh("cpg check g.lark --start command").stdout
    assert "go twice" in sh("cpg ask --grammar g.lark --start command").stdout
    (tmp_path / "task.toml").write_text('grammar = "g.lark"\nstart = "command"\n')
    assert "from the type command" in sh("cpg check task.toml").stdout


def test_a_grammar_imports_from_a_file_beside_it(tmp_path):
    (tmp_path / "parts.lark").write_text('pair: WORD "=" WORD\nWORD: /[a-z]+/\n')
    (tmp_path / "main.lark").write_text('%import .parts.pair\nline: "set" pair\n')
    assert Parser(load_grammar(tmp_path / "main.lark")).recognise("set a=b")


def test_an_extension_may_have_aliases():
    grammar = parse_grammar('s: "a" -> one\n%extend s: "b" -> two | "c"\n%extend s: "d" -> three')
    assert grammar.modules.keys() == {"one", "two", "three", 's: "c"'}


def test_a_long_repeat_is_counted_exactly():
    parser = Parser(parse_grammar('s: ("a" | "b")~60..70 | "c"~1000000000'))
    assert [n for n in range(55, 75) if parser.recognise("a " * n)] == list(range(60, 71))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('s: np\nnp: [ADJ] [ADJ] N\nADJ: "big"\nN: "cat"', "line 2: the rule np can match `ADJ N`"),
        ('s: "a"\nt: missing', "line 2: missing is used, but not defined"),
        ('s: "a" t\nt: "b"\n\nt: "c"', "line 4: t is already defined, on line 2"),
        ('s: A\nA: "a" B\nB: "b" A?', "line 2: A holds itself"),
        ('s: A\n\nA: "a" s', "line 3: a class cannot hold a type"),
        ("s: A\nA: 'a'", "line 2: unexpected ' at column 4. Put a word in straight double"),
        ('s: A\nA: "a', 'line 2: unexpected " at column 4. Is it closed'),
        ('s: "a"\nt "b"', "line 2: .*Is a colon missing"),
        ('s: "a"\nt: ("b"', "line 2: unexpected end of the line.*Is a . missing"),
        ("s: A\nA: /(a/ | /b/", "line 2: bad /.a/: missing \\)"),
        ('s: "a"\nt: ""', "line 2: .*Empty terminals"),
        ("s: A\n%declare A", "line 1: A is declared, but no lexicon"),
        ("s: a\n%declare a", "line 2: only a class"),
        ("s: A\n%import nowhere.A", "line 2: cannot import nowhere.lark"),
        ('s: "a" f\nf{x}: x', "line 1: f has no rule. A template needs its arguments"),
        ("// nothing", "has no rules"),
        ('s: f{"a"}\nf{x}: x | f{g{x}}\ng{x}: x x', "template f expands without end"),
        ('s: f{"a"}\nf{x}: x | h{g{x}}\nh{x}: f{x}\ng{x}: x x', "template f expands without end"),
    ],
)
def test_a_mistake_is_reported_with_its_line(text, message):
    with pytest.raises(GrammarError, match=message):
        parse_grammar(text)


@pytest.mark.parametrize(
    "body",
    [
        " ".join(f'"w{k}"?' for k in range(40)),
        " ".join(f'"w{k}"~1..40' for k in range(5)),
        '("a" | "b")~40',
        '("a" ' * 3000 + ")?" * 3000,
        '(((("a"~49)~49)~49)~49)~49',
        "T30\nT0: /a/\n" + "".join(f"T{k + 1}: T{k} T{k}\n" for k in range(30)),
        "T30\nT0: /a/\n" + "".join(f"T{k + 1}: T{k} | T{k}\n" for k in range(30)),
        "/((a{1000}){1000}){1000}/",
        'T\nT: ("a"~1000)~1000000',
    ],
    ids=[
        "optional parts",
        "ranges",
        "repeated choice",
        "nesting",
        "repeated repeats",
        "doubled terminal",
        "doubled choice",
        "pattern",
        "repeated terminal",
    ],
)
def test_a_grammar_that_would_expand_past_the_limit_is_refused(body):
    with pytest.raises(LimitError):
        parse_grammar(f"s: {body}")


def test_an_imported_file_is_checked_under_its_own_name(tmp_path):
    doubling = "".join(f"T{k + 1}: T{k} T{k}\n" for k in range(30))
    (tmp_path / "parts.lark").write_text(f'T0: "a"\n{doubling}')
    (tmp_path / "main.lark").write_text("%import .parts.T30\ns: T30\n")
    with pytest.raises(LimitError, match=r"parts\.lark, line 18: T17 is too large"):
        load_grammar(tmp_path / "main.lark")


def test_a_declared_class_with_no_words_costs_only_its_own_rules():
    grammar = parse_grammar('s: "pass" | "if" block\nblock: _INDENT s\n%declare _INDENT')
    parser = Parser(grammar)
    assert parser.recognise("pass")
    with pytest.raises(cpg.ParseError, match="No lexicon gives any words to _INDENT"):
        parser.parse("if pass")
    assert [each.type for each in check_grammar(parser).unproductive] == ["block"]


def test_the_grammars_that_ship_with_lark_read_real_text():
    folder = Path(lark.__file__).parent / "grammars"
    own = Parser(load_grammar(folder / "lark.lark"))
    assert own.recognise((folder / "common.lark").read_text())
    python = Parser(load_grammar(folder / "python.lark", start="file_input"))
    for line in "x = f(a, *b)[1:-2]**2 if y else'z'", "from a import b  # c", "if x: y = 0x1f; z":
        assert python.parse(line).parses == 1
    assert not python.recognise("x = = 1")


def test_the_forms_of_an_alternative_share_a_family_and_line_up():
    text = 's: ["please" | "can you"] V N? | V "all" N* -> each | "stop"\nV: /v/\nN: /n/'
    rules = {rule.name: rule for rule in parse_grammar(text).rules}
    family = 's: ["please" | "can you"] V [N]'
    assert {name: rule.places for name, rule in rules.items() if rule.family == family} == {
        's: "please" V N': (0, 2, 3),
        's: "please" V': (0, 2),
        's: "can you" V N': (1, 2, 3),
        's: "can you" V': (1, 2),
        "s: V N": (2, 3),
        "s: V": (2,),
    }
    each = [(rule.family, rule.places) for rule in rules.values() if rule.alias == "each"]
    assert each == [("each", (0, 1, 2)), ("each", (0, 1))]
    assert (rules['s: "stop"'].family, rules['s: "stop"'].places) == ("", ())
    assert {rule.head for rule in rules.values() if rule.is_repetition} == {"N+@each"}


def test_alternatives_that_share_an_alias_are_different_families():
    grammar = parse_grammar('s: "a" "b"? -> x | "c"? "d" -> x')
    assert [rule.family for rule in grammar.rules] == ['s: "a" ["b"]'] * 2 + ['s: ["c"] "d"'] * 2


GRAMMAR = 's: NOUN VERB\n | NOUN "," s\n\n%declare NOUN VERB\n'
LEXICON = "word\tclass\tlemma\nNew York\tNOUN\ncat\tNOUN\tcat\nran\tVERB\trun\n"
SAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "spaces": lambda text: text.replace("\t", " \t ").replace("\n", " \n"),
    "no final newline": str.rstrip,
    "commas": lambda text: text.replace("\t", ","),
    "semicolons": lambda text: text.replace("\t", ";"),
    "quoted cells": lambda text: re.sub(r"[^\t\n]+(?=\t)|(?<=\t)\w+", r'"\g<0>"', text),
    "other columns": lambda text: re.sub(r"(?m)^([\w ]+)\t(\w+)", r"\2\tnote\t\1", text),
    "no-break space": lambda text: text.replace("New York", "New\u00a0York"),
    "no header": lambda text: text.removeprefix("word\tclass\tlemma\n"),
    "title": lambda text: text.replace("word\tclass", "My words\t\t\nMay 2020\n\nword\tclass"),
    "comment": lambda text: "# A comment, and no more.\n" + text,
}


def load_files(folder, grammar, lexicon):
    (folder / "g.lark").write_bytes(grammar.encode())
    (folder / "words.tsv").write_bytes(lexicon.encode())
    return load_grammar(folder / "g.lark", folder / "words.tsv")


@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them_equal_clean_ones(how, tmp_path):
    clean = load_files(tmp_path, GRAMMAR, LEXICON)
    saved = load_files(tmp_path, SAVED[how](GRAMMAR), SAVED[how](LEXICON))
    assert grammar_digest(saved) == grammar_digest(clean)


def test_a_word_with_a_lemma_stands_for_it_and_one_without_is_learned(tmp_path):
    grammar = load_files(tmp_path, GRAMMAR, LEXICON)
    model = cpg.learn(grammar, [("cat ran", "run cat"), ("New York ran", "run NY")])
    assert model.show('NOUN "New York"') == "'New York' -> NY"
    assert format_lexicon(read_lexicon(tmp_path / "words.tsv")) == LEXICON


@pytest.mark.parametrize(
    ("line", "word"),
    [(",\tP", ","), ('",",P', ","), (", P", ","), ('"\tP', '"'), ("a,b\tp", "a,b")],
)
def test_a_word_may_be_punctuation(line, word, tmp_path):
    (tmp_path / "words").write_text(line)
    assert read_lexicon(tmp_path / "words") == {"P": {word: None}}


@pytest.mark.parametrize(
    ("lexicon", "message"),
    [
        (LEXICON + "dog\n", "words.tsv, line 5: expected a word, its class"),
        (LEXICON + "a\tNOUN\tb\tc\n", "words.tsv, line 5: expected a word, its class"),
        (LEXICON + "dog\tNOUN.\n", "words.tsv, line 5: expected a word, its class"),
        (LEXICON + "ran\tVERB\tran\n", "line 5: 'ran' already has a lemma"),
        ("cat\tNOUN\n", "VERB is declared, but no lexicon gives it any words"),
    ],
)
def test_a_bad_lexicon_is_refused(lexicon, message, tmp_path):
    with pytest.raises(GrammarError, match=message):
        load_files(tmp_path, GRAMMAR, lexicon)
