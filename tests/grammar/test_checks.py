import json

import pytest

import cpg
from cpg import GrammarError, Parser, parse_grammar
from cpg.grammar.analysis.checks import check_grammar, refactorings, shortest_uses

FAULTY = """start: s | loop
s: s "and" s -> both
 | "x"
loop: "again" loop
lost: "y"+ lost | "z"
"""
# The paper's section 5.3, with its first version of np_pp left to fill in.
PAPER = """np: np_det | np_pp
np_det: DET NOUN
np_pp: {}
DET: "a" | "the"
NOUN: "cat" | "mat"
PP: "on" | "in"
"""


def test_useless_types_are_named_with_their_lines():
    findings = check_grammar(Parser(parse_grammar(FAULTY)))
    assert (findings.unreachable, findings.unproductive) == ([("lost", 5)], [("loop", 4)])


def test_a_grammar_with_no_sentence_is_checked():
    findings = check_grammar(Parser(parse_grammar('s: "a" s')))
    assert (findings.unproductive, findings.ambiguity.tried) == ([("s", 1)], 0)


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (FAULTY, "x and x and x"),
        ('s: "if" s | "if" s "else" s | "x"', "if if x else x"),
        ('s: N | V\nN: "cat" | "saw"\nV: "ran" | "saw"', "saw"),
        ('s: a "k"~25 | b "k"~25\na: "x"\nb: "x"', "x" + " k" * 25),
        ('s: s | "x"', "x"),
    ],
)
def test_ambiguity_is_shown_by_a_short_sentence_with_two_trees(text, sentence):
    found = check_grammar(Parser(parse_grammar(text))).ambiguity
    assert (found.sentence, len(set(found.trees))) == (sentence, 2)


def test_the_search_for_ambiguity_says_how_far_it_went():
    text = 's: "(" s ")" s | "x" | CODE\nCODE: /Q(?!-)-/'
    found = check_grammar(Parser(parse_grammar(text))).ambiguity
    assert (found.sentence, found.untried_classes) == (None, ["CODE"])
    assert found.every_up_to >= 10


def test_the_papers_two_refactorings_are_suggested_in_turn():
    def suggested(body):
        return [(r.kind, r.type, r.after) for r in refactorings(parse_grammar(PAPER.format(body)))]

    assert suggested("DET NOUN pp_loc\npp_loc: PP np") == [
        ("reuse", "np_det", "np_pp: np_det pp_loc"),
        ("merge", "pp_loc", "np_pp: DET NOUN PP np"),
    ]
    assert suggested("np_det pp_loc\npp_loc: PP np") == [("merge", "pp_loc", "np_pp: np_det PP np")]
    assert suggested("np_det PP np") == []


def test_a_rule_is_found_by_its_alias_type_or_text():
    grammar = parse_grammar(FAULTY)
    assert [use.sentence for use in shortest_uses(grammar, "both")] == ["x and x"]
    assert [use.sentence for use in shortest_uses(grammar, "start")] == ["x", None]
    assert [use.sentence for use in shortest_uses(grammar, 's:  "x"')] == ["x"]
    with pytest.raises(GrammarError, match="Did you mean both"):
        shortest_uses(grammar, "boht")


def test_the_command_reports_on_a_grammar_and_exits_0(sh, tmp_path):
    (tmp_path / "g.lark").write_text(FAULTY)
    shown = sh("cpg check g.lark").stdout
    assert "Unreachable types:\n  line 5: lost\nUnproductive types:\n  line 4: loop" in shown
    assert "(start (s (s (s x) and (s x)) and (s x)))" in shown
    assert json.loads(sh("cpg check g.lark --json").stdout)["ambiguity"]["parses"] == 2
    assert "Cannot read missing.lark" in sh("cpg check missing.lark", status=1).stderr


def test_the_command_takes_a_task_or_a_lexicon(sh, tmp_path):
    assert "  turn around " in sh("cpg check scan --rule turn_around").stdout
    (tmp_path / "g.lark").write_text("s: N V\n%declare N V")
    (tmp_path / "words.tsv").write_text("cats\tN\nrun\tV\n")
    assert "None found in" in sh("cpg check g.lark --lexicon words.tsv").stdout


def test_the_command_says_what_a_model_leaves_open_and_what_could_be_shared(sh, tmp_path):
    text = 's: V | V "and" V -> and | V "then" V -> then | V "after" V -> after\nV: "look" | "run"'
    rows = [("look", "L"), ("run", "R"), ("look after look", "L L")]
    rows += [("look and run", "L R"), ("run then look", "R L")]
    cpg.learn(parse_grammar(text), rows).save(tmp_path / "m.json")
    found = json.loads(sh("cpg check --model m.json --json").stdout)
    assert found["same_program"] == [["and", "then"]]
    assert [sorted(each["sentence"].split()) for each in found["open"]] == [
        ["after", "look", "run"]
    ]
    assert "leave after open" in sh("cpg check --model m.json").stdout
