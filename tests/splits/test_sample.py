"""Drawing rows from a model, and from a task's reference programs."""

import itertools
import json
from collections import Counter

import pytest

import cpg
import cpg_data
from cpg.grammar.analysis.sampling import Bounds, sample
from cpg_data.splits.sample import sampled_rows

LARK = """
term: NAME | "not" term -> not | "both" term "and" term -> both | "very old" term -> old
NAME: "ann" | "bob" | "cy"
"""
ROWS = [
    ("ann", "A"),
    ("bob", "B"),
    ("not ann", "not ( A )"),
    ("not not bob", "not ( not ( B ) )"),
    ("both ann and bob", "all ( A , B )"),
    ("both bob and not ann", "all ( B , not ( A ) )"),
]


@pytest.fixture(scope="module")
def model():
    """It was never taught `cy` or `very old`."""
    return cpg.learn(cpg.parse_grammar(LARK), ROWS)


@pytest.mark.parametrize(
    "rules",
    [
        's: s s | "a" | "b"',
        's: "a" s "b" s | "c" |',
        's: s "a" | t t\nt: W |\nW: "b" | "c"',
        's: t "a" | u "b" s\nt: u | "c"\nu: t | "b" |',
        's: "a b" s | W+ "c"?\nW: "a" | "b"',
    ],
)
def test_it_ends_with_every_sentence_that_the_parser_accepts(rules):
    parser = cpg.Parser(cpg.parse_grammar(rules))
    texts = (" ".join(words) for n in range(2, 5) for words in itertools.product("abc", repeat=n))
    drawn = [text for text, _ in sample(parser, Bounds(2, 4), 0, len)]
    assert sorted(drawn) == sorted(filter(parser.recognise, texts))


def test_rules_and_depth_keep_just_the_sentences_that_have_them():
    parser = cpg.Parser(cpg.parse_grammar(LARK))

    def drawn(**bounds):
        return {text for text, _ in sample(parser, Bounds(max_length=7, **bounds), 0, len)}

    def depth(text):
        levels = [0]  # Of the terms that are still to come.
        deepest = 0
        for word in text.split():
            if word not in ("and", "very"):
                deepest = max(deepest, level := levels.pop())
                levels += [level + 1] * {"not": 1, "old": 1, "both": 2}.get(word, 0)
        return deepest

    every = drawn()
    wanted = {text for text in every if {"old", "both", "cy"} <= set(text.split())}
    assert drawn(rules=["old", "both", 'NAME "cy"']) == wanted != set()
    assert drawn(min_depth=2, max_depth=3) == {text for text in every if 2 <= depth(text) <= 3}


def test_rows_are_distinct_varied_and_the_models_own(model):
    rows = cpg_data.sample(model, 1000, exclude=["NOT  ann", *ROWS[:2]])
    assert rows["input"].n_unique() == 1000
    assert [model.translate(text) for text in rows["input"]] == rows["output"].to_list()
    assert not {"ann", "bob", "not ann"} & set(rows["input"])
    assert "not bob" in rows["input"]
    assert max(Counter(len(text.split()) for text in rows["input"]).values()) < 250
    assert cpg_data.sample(model, 50).equals(cpg_data.sample(model, 100).head(50))
    assert not cpg_data.sample(model, 50).equals(cpg_data.sample(model, 50, seed=1))


def test_deep_rows_need_no_length(model):
    for output in cpg_data.sample(model, 50, min_depth=25, max_depth=25)["output"]:
        assert max(itertools.accumulate((c == "(") - (c == ")") for c in output)) == 25


def test_an_ambiguous_sentence_is_labelled_as_the_model_reads_it_or_not_at_all():
    grammar = cpg.parse_grammar('e: N | e "+" e -> add | e "*" e -> times\nN: /[0-9]/')
    rows = [("1", "1"), ("1 + 2", "(+ 1 2)"), ("3 * 4", "(* 3 4)"), ("1 + 2 * 3", "(+ 1 (* 2 3))")]
    model = cpg.learn(grammar, rows)
    with pytest.raises(cpg.UnsettledError):
        model.translate("1 + 2 + 3")
    drawn = cpg_data.sample(model, 100, min_length=5, max_length=5)
    assert [model.translate(text) for text in drawn["input"]] == drawn["output"].to_list()
    assert len(drawn) == 100


def test_text_with_no_spaces_is_written_without_them():
    grammar = cpg.parse_grammar('s: V | s "两次"\nV: "跳" | "走"')
    model = cpg.learn(grammar, [("跳", "J"), ("走", "W"), ("跳两次", "J J")])
    drawn = cpg_data.sample(model, 9, max_length=2, exclude=["走 两次"])
    assert set(drawn["input"]) == {"跳", "走", "跳两次"}


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"rules": ["bob"]}, 'The nearest: NAME "bob"'),
        ({"rules": "old"}, "must be a list"),
        ({"rules": ["old"]}, "No example taught old"),
        ({"min_length": 5, "max_length": 4}, "No length is from 5 to 4"),
        ({"max_length": 5000}, "may have 300 words"),
        ({"rules": ["both"], "max_length": 3}, "No sentence was found"),
        ({"min_depth": 5, "max_length": 4}, "No sentence was found"),
    ],
)
def test_bounds_that_cannot_be_met_say_so(model, bounds, message):
    with pytest.raises(cpg.CPGError, match=message):
        cpg_data.sample(model, 10, **bounds)


def test_the_command_says_where_its_rows_came_from_and_when_they_run_out(sh, tmp_path, model):
    model.save(tmp_path / "m.json")
    (tmp_path / "seen.txt").write_text("ann\nnot bob\n")
    done = sh(
        "cpg-data sample --model m.json --size 9 --max-length 2 --exclude seen.txt --out a.tsv"
    )
    assert "fewer than the 9" in done.stderr
    assert sorted((tmp_path / "a.tsv").read_text().splitlines()) == ["bob\tB", "not ann\tnot ( A )"]
    record = json.loads((tmp_path / "a.tsv.provenance.json").read_text())
    assert (record["labels"], record["rows"], record["max_length"]) == ("model-labelled", 2, 2)
    endless = "cpg-data sample --model m.json --size 1000000000 --out /dev/stdout | head -50"
    assert sh(endless, PYTHONHASHSEED="1").stdout == sh(endless, PYTHONHASHSEED="2").stdout != ""
    assert "overwrite" in sh("cpg-data sample --model m.json --size 1 --out m.json", 1).stderr


def test_a_task_generates_rows_from_a_recursive_grammar(tmp_path):
    (tmp_path / "grammar.lark").write_text('s: N | "(" s s ")" -> pair\nN: /[0-9]/')
    (tmp_path / "task.toml").write_text("""
        reference = { pair = [1, 0] }
        splits.train.generate = { size = 40, max_depth = 2, matching = "7" }
        splits.test.generate = { size = 30, min_depth = 4, seed = 2 }
        splits.tiny.generate = { size = 11, max_length = 1 }
    """)
    with pytest.raises(cpg.DataError, match="asks for 11 rows, but "):
        cpg_data.load(tmp_path, root=tmp_path)
    text = (tmp_path / "task.toml").read_text()
    (tmp_path / "task.toml").write_text(text.replace("size = 11", "size = 2"))
    data = cpg_data.load(tmp_path, root=tmp_path)
    assert data.num_rows == {"train": 40, "test": 30, "tiny": 2}
    assert all("7" in text for text in data["train"]["input"])
    for row in data["test"]:
        assert row["input"].count("(") >= 4
        assert row["output"].split() == [each for each in row["input"][::-1] if each.isdigit()]


def test_the_rows_do_not_depend_on_the_number_of_processes(model):
    one, many = (list(sampled_rows(model, 2000, Bounds(), 0, [], jobs)) for jobs in (1, 2))
    assert one == many
    assert len(one) == 2000


def test_shapes_that_give_no_row_are_not_drawn_again():
    parser = cpg.Parser(cpg.parse_grammar('s: W | "yes" s | "no" s\nW: /[a-z]{5}/'))
    asked = []

    def label(text):
        asked.append(text)
        return None if text.startswith("no") else text

    rows = list(itertools.islice(sample(parser, Bounds(9, 9), 0, label), 4000))
    assert len(asked) < 1.2 * len(rows)
