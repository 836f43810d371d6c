"""Making splits, and measuring them."""

import itertools
import json
import re
import shutil
from collections import Counter
from random import Random

import datasets
import numpy as np
import polars as pl
import pytest

import cpg
import cpg_data
from cpg_data.io.read import read_examples
from cpg_data.splits.anneal import Problem, anneal
from cpg_data.splits.groups import TEST, TRAIN, count_matrix
from cpg_data.splits.kinds import KINDS, templates
from cpg_data.splits.stats import divergence
from cpg_data.tasks.task import BUILT_IN, load_task

SCAN_GRAMMAR = BUILT_IN / "scan" / "grammar.lark"
LARK = """
term: NAME | "not" term -> not | "both" term "and" term -> both | "old" term -> old
NAME: "ann" | "bob" | "cy"
"""


def logic(count, seed=0):
    """Rows of a recursive language whose outputs are trees. Short ones come many times."""
    rng = Random(seed)

    def term(depth):
        form = rng.choice(["name", "not", "both", "old"]) if depth else "name"
        if form == "name":
            name = rng.choice(["ann", "bob", "cy"])
            return name, name.upper()
        (a, x), (b, y) = term(depth - 1), term(depth - 1)
        if form == "both":
            return f"both {a} and {b}", f"all ( {x} , {y} )"
        return f"{form} {a}", f"{form.upper()} ( {x} )"

    return [term(rng.randint(1, 3)) for _ in range(count)]


def pairs(rows):
    return [tuple(row[:2]) for row in rows]


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr("cpg_data.splits.anneal._MOST_RESTARTS", 2)
    monkeypatch.setattr("cpg_data.splits.anneal._MOST_STEPS", 200)


@pytest.mark.parametrize("by", KINDS)
def test_no_row_is_lost_and_no_input_is_on_both_sides(by):
    rows = [*logic(200), ("ann", "OTHER"), ("not   bob", "NOT ( BOB )"), ("what", "? (")]
    grammar = cpg.parse_grammar(LARK)
    made = cpg_data.split(rows, by, grammar=grammar, test_share=0.3, seed=1)
    train, test = pairs(made.rows["train"]), pairs(made.rows["test"])
    assert Counter(train + test) == Counter(rows)
    assert test == [row for row, side in zip(rows, made.sides) if side == "test"]
    assert not {tuple(a.split()) for a, _ in train} & {tuple(a.split()) for a, _ in test}
    if "train_size" in KINDS[by].takes:
        assert len(test) == 61
    measured = cpg_data.stats(train, test, grammar=grammar, measure=made.report["measure"])
    assert measured.pop("rows") == len(test)
    assert measured.items() <= made.report.items()
    assert cpg_data.split(rows, by, grammar=grammar, test_share=0.3, seed=1).sides == made.sides


def test_seeds_differ_and_the_rest_is_kept():
    made = [cpg_data.split(logic(200), test_size=20, train_size=50, seed=seed) for seed in (0, 1)]
    assert made[0].sides != made[1].sides
    assert Counter(made[0].sides) == {"train": 50, "test": 20, "rest": 130}


def test_length_and_depth_cut_between_two_values():
    def cut(value, by, **options):
        rows = cpg_data.split(logic(200), by, **options).rows
        return max(map(value, rows["train"])) < min(map(value, rows["test"]))

    def nesting(row):
        steps = [(mark == "(") - (mark == ")") for mark in row.output]
        return max(itertools.accumulate(steps))

    assert cut(lambda row: len(row.output.split()), "length")
    assert cut(lambda row: len(row.input.split()), "length", length_of="input")
    assert not cut(lambda row: len(row.input.split()), "depth")
    assert cut(nesting, "depth")
    assert cut(nesting, "depth", grammar=cpg.parse_grammar(LARK))


def test_a_template_overlooks_names_numbers_and_strings():
    rows = [
        ("call Ann at 5", 'ring({"who": Ann, "at": 17.5})'),
        ("call Bo Li at six", 'ring({"who": Bo Li, "at": 18})'),
        ("call mum at noon", 'ring({"who": "Mother", "at": 12})'),
        ("call Ann on the 5th", 'ring({"who": Ann, "day": 5})'),
        ("text Ann at 5", 'send({"who": Ann, "at": 17})'),
    ]
    found = templates([cpg.Example(*row) for row in rows])
    assert [found.index(each) for each in found] == [0, 0, 0, 3, 4]
    for seed in range(4):
        assert len(set(cpg_data.split(rows, "template", test_size=3, seed=seed).sides[:3])) == 1


def test_a_template_keeps_the_name_of_an_intent():
    rows = [
        ("wake me at 7 in Rome", "set_alarm", "07:00", "Rome"),
        ("alarm for seven, new york", "set_alarm", "07:00", "New York"),
        ("Rome, no alarm at 9", "remove alarm", "09:00", "Rome"),
        ("let me sleep past 8 in NYC", "remove alarm", "08:00", "New York City"),
    ]
    keys = "intent", "time", "city"
    rows = [cpg.Example(text, json.dumps(dict(zip(keys, values)))) for text, *values in rows]
    found = templates(rows)
    assert [found.index(each) for each in found] == [0, 0, 2, 2]


def test_a_word_is_matched_whole_and_in_any_case_or_script():
    rows = [("jump", "J"), ("Jump, twice", "J J"), ("jumper", "P"), ("run jump", "R J")]
    assert cpg_data.split(rows, "word", word="jump").sides == ["train", "test", "train", "test"]
    unseen = cpg_data.split(rows, "word", word="jump", keep=0)
    assert unseen.sides == ["test", "test", "train", "test"]
    assert "jump" in unseen.report["unseen_atoms"]
    chinese = [("跳", "J"), ("跳两次", "J J"), ("走两次", "W W")]
    assert cpg_data.split(chinese, "word", word="跳").sides == ["train", "test", "train"]


def test_with_no_word_named_it_takes_one_that_fills_the_test_set():
    rows = [
        ("stop", "S"),
        ("go", "G"),
        *((f"{a} {b}", "X") for a in ("go", "look") for b in "abcd"),
    ]
    assert "'go'" in cpg_data.split(rows, "word", test_size=3).report["held_out"]
    assert cpg_data.split([rows[0], *rows[2:]], "word", test_size=1).report["sizes"]["test"] == 1


@pytest.mark.parametrize(
    ("pair", "grammar"),
    [("not > old", LARK), ("not > 1 > old", LARK), ("NOT > OLD", None), ("NOT/1 > 1 > OLD", None)],
)
def test_a_pair_is_held_out(pair, grammar):
    rows = logic(200)
    made = cpg_data.split(rows, "pair", pair=pair, grammar=grammar and cpg.parse_grammar(grammar))
    assert made.sides == ["test" if "not old" in text else "train" for text, _ in rows]
    assert made.report["unseen_atoms"] == []


@pytest.mark.parametrize("seed", range(4))
def test_annealing_is_among_the_best_five_of_all_330_splits(seed):
    rng = Random(seed)
    compounds = [rng.choices(["ab", "ac", "ba", "bd", "cd", "de", "ea"], k=2) for _ in range(11)]
    atoms = [sorted(set("".join(some))) for some in compounds]

    def quality(test):
        train = [row for row in range(11) if row not in test]
        seen, needed = ({atom for row in side for atom in atoms[row]} for side in (train, test))
        counts = [Counter(c for row in side for c in compounds[row]) for side in (train, test)]
        return -len(needed - seen), divergence(*counts, 0.1)

    groups = np.arange(11)
    matrices = count_matrix(groups, atoms), count_matrix(groups, compounds)
    sides = anneal(Problem(*matrices, np.ones(11, int), (7, 4, 0), 1), np.random.default_rng(0))
    assert Counter(sides) == {TRAIN: 7, TEST: 4}
    ranked = sorted(map(quality, itertools.combinations(range(11), 4)))
    assert quality(np.flatnonzero(sides == TEST)) >= ranked[-5]


def test_divergence_is_one_less_the_chernoff_coefficient():
    assert divergence(Counter("aab"), Counter("aabaab"), 0.1) == 0
    assert divergence(Counter("a"), Counter("b"), 0.5) == 1
    expected = 1 - 0.75**0.1 * 0.5**0.9
    assert divergence(Counter("aaab"), Counter("ac"), 0.1) == pytest.approx(expected, abs=1e-6)


def test_stats_name_what_is_unseen_and_count_overlap():
    train = [("walk twice", ""), ("jump", "")]
    test = [(text, "") for text in ("jump twice", "walk  twice", "run thrice", "x")]
    result = cpg_data.stats(train, test, grammar=cpg.load_grammar(SCAN_GRAMMAR))
    assert (result["rows"], result["overlap"], result["unparsed"]) == (4, 1, 1)
    assert result["unseen_words"] == ["run", "thrice", "x"]
    assert result["unseen_rules"] == ['ACTION "run"', "thrice"]
    assert result["unseen_rule_pairs"] == ['thrice > 1 > ACTION "run"', 'twice > 1 > ACTION "jump"']
    assert cpg_data.stats(train, test)["unseen_word_pairs"] == ["jump twice", "run thrice"]


def test_geoquery_has_its_published_divergences_and_a_harder_split(mirror):
    if not (folder := mirror / "geoquery-anonymised").is_dir():
        pytest.skip("needs the splits of Shaw et al. 2021, which no repository publishes")
    for name, published in {
        "standard": 0.03,
        "template": 0.07,
        "length": 0.17,
        "tmcd": 0.19,
    }.items():
        files = folder / name / "train.tsv", folder / name / "test.tsv"
        assert round(cpg_data.stats(*files)["compound_divergence"], 2) == published
    rows = [row for file in files for row in read_examples(file)]
    report = cpg_data.split(rows, "tmcd", test_share=0.5).report
    assert (report["sizes"]["test"], report["unseen_atoms"]) == (440, [])
    assert report["compound_divergence"] > 0.38


@pytest.mark.parametrize(
    ("published", "by", "settings"),
    [("scan-addjump", "word", {"word": "jump"}), ("scan-length", "length", {})],
)
def test_scans_published_splits_are_reproduced(space, published, by, settings):
    files = [load_task(published).source(side) for side in ("train", "test")]
    train, test = (set(pairs(each.rows(space.raw))) for each in files)
    made = cpg_data.split(sorted(train | test), by, **settings)
    assert (set(pairs(made.rows["train"])), set(pairs(made.rows["test"]))) == (train, test)


def test_mcd_beats_scans_published_split(space):
    sizes = {"train_size": 8365, "test_size": 1045}
    report = cpg_data.split("scan", "mcd", root=space.root, **sizes).report
    published = cpg_data.load("scan-mcd3", root=space.root)
    theirs = cpg_data.stats(*published.values(), grammar=cpg.load_grammar(SCAN_GRAMMAR))
    assert report["sizes"] == {"train": 8365, "test": 1045, "rest": 11500}
    assert report["compound_divergence"] > theirs["compound_divergence"] > 0.3
    assert report["atom_divergence"] <= 0.02


def test_frames_and_datasets_go_in_and_come_out():
    frame = pl.DataFrame(logic(50), ["input", "output"], orient="row")
    made = cpg_data.split(frame)
    assert made["test"].columns == ["input", "output", "category"]
    data = made.to_datasets()
    assert isinstance(data, datasets.DatasetDict)
    assert data["test"]["input"] == made["test"]["input"].to_list()
    assert len(cpg_data.split(data).sides) == 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "hard"}, "no kind of split 'hard'"),
        ({"test_share": 20}, "between 0 and 1"),
        ({"test_share": 0.5, "test_size": 1}, "not both"),
        ({"test_size": 3}, "from 1 to 2"),
        ({"train_size": 3}, "from 1 to 2"),
        ({"seed": -1}, "negative"),
        ({"word": "walk"}, "--word goes with --by word"),
        ({"by": "word", "word": "wlak"}, "No input has 'wlak'. The nearest: walk"),
        ({"by": "word", "word": "run"}, "leaves test with no rows"),
        ({"by": "length", "length_of": "both"}, "input or the output"),
        ({"by": "tmcd"}, "not trees"),
        ({"by": "depth", "grammar": SCAN_GRAMMAR}, "Every row has the depth 0"),
        ({"by": "pair", "grammar": SCAN_GRAMMAR, "pair": "twice > x"}, "No row has the pair"),
        ({"by": "mcd", "grammar": BUILT_IN / "robot/grammar.lark"}, "Only 0 of the 3 rows parse"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(options, message):
    with pytest.raises(cpg.DataError, match=message):
        cpg_data.split([("walk", "W"), ("walk twice", "W W"), ("run", "R")], **options)


def test_the_folder_runs_as_it_is_and_the_seed_decides_its_files(sh, tmp_path):
    (tmp_path / "rows.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in logic(150)))
    (tmp_path / "logic.lark").write_text(LARK)
    command = "cpg-data split rows.tsv --by pair --grammar logic.lark --seed 3 --out"
    report = json.loads(sh(f"{command} a --json", PYTHONHASHSEED="1").stdout)
    assert "Every atom of test is in train" in sh(f"{command} b", PYTHONHASHSEED="2").stdout
    sh("diff -r a b && rm logic.lark rows.tsv")
    assert {line.count("\t") for line in (tmp_path / "a/test.tsv").read_text().splitlines()} == {1}
    assert json.loads(sh("cpg run a --json").stdout)["splits"]["test"]["accuracy"] == 100
    measured = json.loads(sh("cpg-data stats a --json").stdout)["compared"]["train"]["test"]
    assert measured["compound_divergence"] == report["compound_divergence"] > 0
    assert "left alone" in sh(f"{command} a", status=1).stderr


def test_a_folder_keeps_awkward_rows_and_finds_its_grammar(tmp_path):
    (tmp_path / "names.lark").write_text('NAME: "ann" | "bob" | "cy"')
    (tmp_path / "main.lark").write_text(LARK.split("NAME:")[0] + "%import .names.NAME")
    rows = [(text, output.replace(" , ", "\t"), "kind") for text, output in logic(30)]
    made = cpg_data.split(rows, grammar=tmp_path / "main.lark", out=tmp_path / "new")
    loaded = cpg_data.load(tmp_path / "new", root=tmp_path)
    assert loaded["train"].to_list() == made["train"].to_dicts()


def test_a_split_of_a_task_extends_it(tmp_path):
    shutil.copytree(BUILT_IN / "robot", tmp_path / "arm")
    cpg_data.split(tmp_path / "arm", "length", out=tmp_path / "new", root=tmp_path)
    assert load_task(tmp_path / "new").grammar_file.samefile(tmp_path / "arm/grammar.lark")
    assert sum(cpg_data.load(tmp_path / "new", root=tmp_path).num_rows.values()) == 45


def test_a_task_with_no_grammar_is_measured_scored_and_run(sh, tmp_path):
    made = cpg_data.split(logic(100), "length", out=tmp_path / "new")
    measured = json.loads(sh("cpg-data stats new --json").stdout)["compared"]["train"]["test"]
    assert measured["measure"] == "outputs"
    assert measured["compound_divergence"] == made.report["compound_divergence"]
    report = cpg_data.score(tmp_path / "new", made["test"]["output"], "test", root=tmp_path)
    assert report.accuracy("test") == 100
    run = json.loads(sh("cpg run new --json").stdout)["splits"]["test"]
    assert (run["rows"], run["causes"]["wrong output"]) == (len(made["test"]), 0)
    assert run["right"] > 0


def test_mcd_induces_a_grammar_and_keeps_it_from_the_task(tmp_path):
    rows = [(text, " ".join(re.findall(r"\w+", output))) for text, output in logic(120)]
    made = cpg_data.split(rows, "mcd", out=tmp_path)
    assert not load_task(tmp_path).has_grammar
    lexicon = next(tmp_path.glob("induced-lexicon.tsv"), None)
    grammar = cpg.load_grammar(tmp_path / "induced.lark", lexicon)
    measured = cpg_data.stats(made["train"], made["test"], grammar=grammar)
    assert measured["compound_divergence"] == made.report["compound_divergence"]
    chance = cpg_data.split(rows, grammar=grammar).report["compound_divergence"]
    assert made.report["compound_divergence"] > 2 * chance
