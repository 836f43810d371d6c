"""How text is split into words: overlapping classes, quotes, other scripts and slips of typing."""

import itertools
import unicodedata
from pathlib import Path
from random import Random

import lark
import pytest

import cpg
from cpg import LimitError, ParseError, Parser, UnsettledError, limits, load_grammar, parse_grammar
from cpg.grammar.analysis.generate import Generator
from cpg.grammar.analysis.writing import write_sentence

COMMON = "\n%import common (WS, INT, SIGNED_INT, CNAME, ESCAPED_STRING, C_COMMENT)\n%ignore WS\n"
QUOTED = 's: "is" "\\"" TEXT? "\\""\nTEXT: /[^"]+/'
CASES = sorted((Path(__file__).parent / "cases").iterdir())


def nfd(text):
    return unicodedata.normalize("NFD", text)


SPLITS = [
    ('s: W+\nW: "to" | "day" | "today"', "today", "today"),
    ('s: "ate" "cake" "."', "ate cake.", "ate|cake|."),
    ('s: "ate" "cake"', " ate\t\u00a0cake\r\n", "ate|cake"),
    ('s: "go"i "HOME"i', "GO home", "GO|home"),
    ('s: "turn left" | "turn" "right"', "turn \t left", "turn left"),
    ('s: "turn left" | "turn" "right"', "turn right", "turn|right"),
    ('s: "to" C\nC: "New York" | "New York City"', "to New York City", "to|New York City"),
    ('s: "a b" "c" | "a" "b" "d"', "a b d", "a|b|d"),
    ('s: ESCAPED_STRING ("," ESCAPED_STRING)*', '"a","b"', '"a"|,|"b"'),
    ('s: "say" ESCAPED_STRING', r'say "a  \" say"', r'say|"a  \" say"'),
    ('s: INT ("<" | "<=") INT', "1<=2", "1|<=|2"),
    ('s: SIGNED_INT "-" SIGNED_INT', "1-2", "1|-|2"),
    ('s: SIGNED_INT "-" SIGNED_INT', "1--2", "1|-|-2"),
    ('s: "<" s ">" | INT | INT ">>" INT', "<<1>>2>>", "<|<|1|>>|2|>|>"),
    ('s: "from" CNAME', "from from", "from|from"),
    ('s: "from" CNAME', "from fromage", "from|fromage"),
    ('s: INT "km"', "5km", "5|km"),
    ('s: INT "day" "s"?', "5 days", "5|day|s"),
    ('s: "0x" /[0-9a-f]+/', "0xff", "0x|ff"),
    ('s: ("0" | "1")+', "101", "1|0|1"),
    ("s: INT+\n%ignore C_COMMENT\n%ignore /#.*/", "1 /* 2 */ 3 # 4\n5", "1|3|5"),
    ("s: ESCAPED_STRING\n%ignore /#.*/", '"a # b" # c', '"a # b"'),
    ('s: "a" WS "b"', "a b", "a|b"),
    # A pattern may look at its neighbours.
    ("s: /[a-z]+(?=:)/ /:/ /(?<=:)[0-9]+/", "a:1", "a|:|1"),
    ('s: /a(?! b)/ "c" | "x"', "a c", "a|c"),
    ("s: /\\p{Lu}\\p{Ll}+/+", "ÉmileЖук", "Émile|Жук"),
    # The spaces around a pattern's word are its own only between quotes or brackets.
    ('s: "say" /.+/', "say it  twice ", "say|it  twice"),
    ('s: "to" /[A-Z ]+/ "now"', "to  NEW YORK now", "to|NEW YORK|now"),
    ("s: INT /\\s+-\\s+/ INT", "1 - 2", "1|-|2"),
    ('s: /[^,]+/ ("," /[^,]+/)*', "a b , c, d", "a b|,|c|,|d"),
    (QUOTED, 'is " a b "', 'is|"| a b |"'),
    (QUOTED, 'is " "', 'is|"| |"'),
    (QUOTED, 'is ""', 'is|"|"'),
    (QUOTED + "\n%ignore /#.*/", 'is " # a" # b', 'is|"| # a|"'),
    ("""s: "'" (/[^'%]+/ | "%")+ "'" /.+/""", "' a % b ' c ", "'| a |%| b |'|c"),
    ('s: "[" /[^\\]]+/ "]"', "[ a ]", "[| a |]"),
    ('s: "[" /[^\\]]+/ "]"', "[ a]", "[| a|]"),
    ('s: "`" /.+/ "`"', "` a `", "`| a |`"),
    ('s: "(" s ")" | /[a-z ]+/', "( a b )", "(|a b|)"),
    # Free text ends where the grammar goes on.
    ('s: "remind" /.+/ "at" INT', "remind look at it at 5", "remind|look at it|at|5"),
    ('s: "把" /\\w+/ "打开"', "把风扇打开", "把|风扇|打开"),
    ('s: N "を" V\nN: "電気" | "ドア"\nV: "つけて"', "ドアをつけて", "ドア|を|つけて"),
    ('s: "เปิด" ("ไฟ" | "น้ำ") "หน่อย"', "เปิดน้ำหน่อย", "เปิด|น้ำ|หน่อย"),
    ('s: W+ "命"?\nW: "研究" | "研究生" | "生命力"', "研究生命力", "研究|生命力"),
    # A listed word comes back as it is listed, and copied text as it was typed.
    ('s: "café" /\\w+/', nfd("café thé"), "café|" + nfd("thé")),
    (nfd('s: "café" /thé+/'), "café thé", nfd("café") + "|thé"),
    ('s: "한글" /[가-힣]+/ /[a-zé]+/', nfd("한글 말 éa"), "한글|" + nfd("말|éa")),
    ('s: "open" CNAME', "OPEN Door!", "open|Door"),
    ('s: "straße" "ΟΔΟΣ"', "STRASSE οδος", "straße|ΟΔΟΣ"),
    ("""s: "what's" /[A-Za-z']+/""", "What’s O’Brien ?", "what's|O’Brien"),
    ('s: "it’s"', "it's", "it’s"),
    ('s: "say" ESCAPED_STRING', "say “it’s”.", 'say|"it’s"'),
    ('s: "say" ESCAPED_STRING', 'Say "a “b”"', 'say|"a “b”"'),
    (QUOTED, "is “ a ”", 'is|"| a |"'),
    ('s: "to" /[A-Z ]+/', "to NEW\u00a0YORK", "to|NEW\u00a0YORK"),
    ('s: "打开" "灯"', "打开灯。", "打开|灯"),
    ('s: "us" | "US" | "go" ("us" | "US")', "Go US", "go|US"),
    ('s: INT "!"?', "3!", "3|!"),
]


@pytest.mark.parametrize(("rules", "sentence", "words"), SPLITS)
def test_a_sentence_is_split_into_words(rules, sentence, words):
    parser = Parser(parse_grammar(rules + COMMON))
    parse = parser.parse(sentence)
    assert ("|".join(parse.words), parse.parses) == (words, 1)
    assert parser.parse(write_sentence(parser, parse.words)).words == parse.words


@pytest.mark.parametrize(
    ("rules", "sentence", "words"),
    [
        ('s: "a" s "b" |', "aabb", "a|a|b|b"),
        ('s: ("ka" | "shi" | "mi")+', "kashimi", "ka|shi|mi"),
        ('s: "ab" /c+/', "abcc", "ab|cc"),
        ('s: "get" /[A-Z][a-z]+/', "getName", "get|Name"),
        ('s: "打开" "风扇"', "打开风扇", "打开|风扇"),
    ],
)
def test_a_grammar_that_ignores_no_space_may_spell_its_sentences(rules, sentence, words):
    assert "|".join(Parser(parse_grammar(rules)).parse(sentence).words) == words


@pytest.mark.parametrize(
    ("rules", "sentence", "accepted"),
    [
        ('s: ("go" _NL)+\n_NL: (/\\r?\\n/ | /#.*/)+', "go", True),
        ('s: ("go" _NL)+\n_NL: (/\\r?\\n/ | /#.*/)+', "go \r\n go # twice\ngo\n\n", True),
        ('s: ("go" _NL)+\n_NL: (/\\r?\\n/ | /#.*/)+', "go go", False),
        ("s: _NL INT\n_NL: /[;\\n]/", " \n 1", True),
        ("s: INT\n%ignore /#.*\\n/", "1 # one", True),
        ('s: "say" /[^"]+/', "say\n", False),
        ('s: "say" /(.|\\n)+/', "say", False),
    ],
)
def test_a_rule_may_ask_for_a_line_end_and_a_sentence_has_one(rules, sentence, accepted):
    assert Parser(parse_grammar(rules + COMMON)).recognise(sentence) == accepted


@pytest.mark.parametrize("ignore", ["", COMMON], ids=["no ignore", "ignore"])
@pytest.mark.parametrize(
    ("rules", "sentence", "word", "position"),
    [
        ('s: "jump" "twice"', "jumptwice", "jumptwice", 0),
        ('s: "прыгай" "дважды"', "Прыгайдважды.", "Прыгайдважды", 0),
        ('s: "remove" /[a-z]+/ "1" | "rm" /[a-z]+/', "rmdir!?", "!", 5),
        ('s: "打开" "灯" "吧"', "打开电视吧", "电视", 2),
        ('s: "é" "b"', nfd("É çç"), nfd("çç"), 3),
        ('s: "go"', "go..", ".", 2),
    ],
)
def test_an_unknown_word_is_named_whole(rules, sentence, word, position, ignore):
    with pytest.raises(ParseError) as raised:
        Parser(parse_grammar(rules + ignore)).parse(sentence)
    assert (raised.value.unknown_word, raised.value.position) == (word, position)


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_grammars_that_lark_takes_work_unchanged_and_their_sentences_can_be_written(folder):
    parser = Parser(load_grammar(folder / "grammar.lark"))
    assert all(map(parser.recognise, (folder / "sentences.txt").read_text("utf-8").splitlines()))
    generator, rng = Generator(parser.grammar), Random(0)
    for _ in range(30):
        words = generator.sample(rng, slack=8)[1]
        assert parser.parse(write_sentence(parser, words)).words == words


OVERLAPPING = [
    *('"("', '")"', '"))"', '"()"', '"a"', '"a("', '")a"', '"ab"', '"b"', '"#"'),
    *("/a+/", "/[ab]+/", "/[(]+/", "/[^)]+/", "/a(?=[ (])/", "/(?<=a)[)]/", "/b(?!a)/"),
    *("/[a ]+/", "/ b/", "/[)]+?/", '("a" | "a)" | ")")', '"(" ("a" | "b")', "/#a?/"),
]


def overlapping_grammar(rng, choices=OVERLAPPING):
    """With ignored spaces, letters stand apart, since a word such as `jumptwice` is never cut."""
    ignored = rng.choice(["", "", '%ignore " "', "%ignore /#a*/", "%ignore /[ #]+/"])
    terminals = dict(zip("ABCD", rng.sample(choices, 4)))
    lines = [f"{name}: {definition}" for name, definition in terminals.items()]
    for head in "start", "t":
        bodies = {
            " ".join(rng.choices([*"ABCDABCDt", "start"], k=rng.randint(1, 3))) for _ in "123"
        }
        lines.append(f"{head}: {' | '.join(sorted(bodies | {rng.choice('ABCD')}))}")
    return "\n".join([*lines, ignored]), ignored


def lark_accepts(parser, sentence):
    try:
        return parser.parse(sentence) is not None
    except lark.UnexpectedInput:
        return False
    except RuntimeError:  # Lark raises this when it has found the start type twice.
        return True


@pytest.mark.parametrize("seed", range(30))
def test_what_larks_earley_parser_accepts_is_accepted_and_little_else(seed):
    rng = Random(seed)
    text, ignored = overlapping_grammar(rng)
    ours = Parser(parse_grammar(text))
    theirs = lark.Lark(text, ambiguity="forest")
    every_match = lark.Lark(text, ambiguity="forest", lexer="dynamic_complete")
    short = ["".join(each) for n in (1, 2, 3) for each in itertools.product("ab() #", repeat=n)]
    generator = Generator(ours.grammar)
    samples = [generator.sample(rng, slack=5)[1] for _ in range(30)]
    for sentence in short + [gap.join(words) for words in samples for gap in ("", " ")]:
        has_run = any(map(str.isalpha, map("".join, itertools.pairwise(sentence))))
        if sentence != sentence.strip() or (" " in ignored and has_run):
            continue
        if lark_accepts(theirs, sentence):
            assert ours.recognise(sentence), (text, sentence)
        elif (
            " " not in sentence
            and "|" not in text.partition("start")[0]
            and ours.recognise(sentence)
        ):
            assert lark_accepts(every_match, sentence), (text, sentence)


SIGNS_AND_QUOTES = [
    *('"("', '")"', '","', '"\'"', '"a"', '"a b"', '"b, a"', '("(" | ",")', "/[ab]+/", "/a(?!,)/"),
    *("/'[ab ,(]*'/", "/[(][a ]+[)]/", "/a[a ]*(?![)])/", "/[ ,]+/", "/a\\b/", "/(?<![(])b/"),
]


@pytest.mark.parametrize("choices", [OVERLAPPING, SIGNS_AND_QUOTES], ids=["overlapping", "signs"])
@pytest.mark.parametrize("seed", range(30))
def test_the_quick_split_gives_what_the_lattice_would(seed, choices):
    rng = Random(seed)
    grammar = parse_grammar(overlapping_grammar(rng, choices)[0])
    quick, slow, generator = Parser(grammar), Parser(grammar), Generator(grammar)
    slow.lexer.split = lambda sentence: None

    def readings(parser, sentence):
        if not parser.recognise(sentence):
            return None
        return {(tuple(each.words), each.parses) for each in parser.tied_parses(sentence)}

    for _ in range(40):
        sentence = "".join(w + rng.choice(["", " "]) for w in generator.sample(rng, slack=4)[1])
        assert readings(quick, sentence) == readings(slow, sentence), sentence


def test_splits_that_tie_must_translate_alike():
    grammar = parse_grammar('s: "move" T "to" T\nT: /[a-z ]+/' + COMMON)
    model = cpg.learn(grammar, [("move a to b", "mv a , b"), ("move c d to e", "mv c d , e")])
    assert model.translate("move f to g h") == "mv f , g h"
    assert len(model.parser.parses("move a to b to c", 5)) == 1
    with pytest.raises(UnsettledError, match="two parses"):
        model.translate("move a to b to c")


def test_a_sentence_in_another_case_is_translated_if_that_gives_one_answer():
    grammar = parse_grammar('s: "go" W\nW: "us" | "US" | "it" | "IT"' + COMMON)
    model = cpg.learn(grammar, [("go us", "1"), ("go US", "2"), ("go it", "3"), ("go IT", "3")])
    assert [model.translate(each) for each in ("Go us.", "GO US", "go It")] == ["1", "2", "3"]
    with pytest.raises(UnsettledError, match="two parses"):
        model.translate("go Us")


def test_a_pattern_that_backtracks_badly_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    parser = Parser(parse_grammar("s: /(a|aa|aaa)+(?<!b)c\\1/"))
    with pytest.raises(LimitError, match="takes too long on this text"):
        parser.parse("a" * 80 + "bc")
    assert parser.recognise("aca")


@pytest.mark.parametrize(
    ("sentence", "hint"), [("open dor", "'door'"), ("open clal", None), ("open xyz", None)]
)
def test_a_slip_that_a_pattern_matches_is_offered_only_a_word_that_fits(sentence, hint):
    with pytest.raises(ParseError) as raised:
        Parser(parse_grammar('s: "open" "door" | "call" CNAME' + COMMON)).parse(sentence)
    assert str(raised.value).partition("Did you mean ")[2] == (f"{hint}?" if hint else "")
