import json
from dataclasses import replace

import datasets
import pandas as pd
import polars as pl
import pytest
from report_tasks import ROWS, TRAIN, model_of, small_task
from row_files import write_rows
from scipy.stats import binomtest

import cpg_data
from cpg import DataError, learn, parse_grammar
from cpg.programs.copy.program import Template
from cpg_data.execution.workers import Workers
from cpg_data.io import parquet
from cpg_data.report.save import export, save_report
from cpg_data.report.tables import Comparison
from cpg_data.scoring.evaluate import evaluate
from cpg_data.scoring.result import Score, per_cent
from cpg_data.scoring.score import score
from cpg_data.tasks.task import load_task
from cpg_data.training.current import current_model
from cpg_data.workspace.build import build

TARGETS = [output for _, output in ROWS]


def test_cogs_is_reported_by_group_and_category(space):
    task = load_task("cogs")
    report = evaluate(task, space, current_model(task, space), ["gen"])
    gen = report.to_dict()["splits"]["gen"]
    assert report.accuracy("gen") == 100
    assert {name: each["right"] for name, each in gen["groups"].items()} == {
        "lexical": 18_000,
        "structural": 3_000,
    }
    assert [each["rows"] for each in gen["categories"].values()] == [1000] * 21
    assert {"version", "data", "grammar", "subset", "learner", "seed"} <= report.signature.keys()
    assert report.seen["depths"] == (0, 1)


def test_every_row_counts_and_each_wrong_one_has_a_cause(tmp_path):
    test = [
        ("walk twice", "WALK WALK"),
        ("twice walk", "WALK WALK"),
        ("dax twice", "DAX DAX"),
        ("very walk", "WALK"),
        ("walk after look", "LOOK WALK"),
        ("walk" + " twice" * 40, "WALK"),
        ("walk and look", "walk look"),
        ("look twice", "LOOK  LOOK"),
    ]
    task, space = small_task(tmp_path, test)
    model = model_of(task, [*TRAIN[:-1], ("look after look", "LOOK LOOK")])
    found = evaluate(task, space, model).to_dict()["splits"]["test"]
    assert (found["rows"], found["accuracy"], found["loose_accuracy"]) == (8, 12.5, 25)
    assert {each["cause"]: each["examples"][0]["line"] for each in found["blame"]} == {
        "no parse": 2,
        "unknown word": 3,
        "untaught": 4,
        "left open": 5,
        "past a limit": 6,
        "wrong output": 7,
        "form only": 8,
    }
    assert sum(found["causes"].values()) == 7
    modules = {each["cause"]: each["module"] for each in found["blame"]}
    assert (modules["untaught"], modules["left open"]) == ("very", "after")
    assert found["overlap"] == 2


@pytest.mark.parametrize(
    "broken", [{"after": (0, 1)}, {"twice": (0,)}, {"after": (0, 1), "slowly": (0,)}]
)
def test_blame_falls_on_the_broken_rules_alone(tmp_path, broken):
    task, space = small_task(tmp_path)
    model = model_of(task)
    report = evaluate(
        task,
        space,
        replace(
            model,
            programs={**model.programs, **{m: Template(steps) for m, steps in broken.items()}},
        ),
    )
    split = report.splits["test"]
    assert {failure.module for failure in split.failures} == broken.keys()
    assert sum(failure.rows for failure in split.failures) == len(ROWS) - split.total.right


def test_errors_that_share_nothing_blame_no_rule(tmp_path):
    noisy = [target if k % 7 else "?" for k, target in enumerate(TARGETS)]
    (failure,) = score(*small_task(tmp_path), noisy).splits["test"].failures
    assert (failure.module, failure.rows, len(failure.examples)) == (None, 43, 3)
    assert failure.examples[0][:4] == (1, "walk", "WALK", "?")


def test_the_report_is_the_same_however_the_work_is_split(tmp_path, monkeypatch):
    task, space = small_task(tmp_path)
    model = model_of(task)
    model = replace(model, programs={**model.programs, "after": Template((0, 1))})
    outputs = [model.translate(sentence) for sentence, _ in ROWS]
    whole = evaluate(task, space, model)
    monkeypatch.setattr(parquet, "ROWS_A_FRAME", 41)
    assert evaluate(task, replace(space, workers=Workers(jobs=2)), model).splits == whole.splits
    assert score(task, space, outputs).splits == whole.splits


@pytest.mark.parametrize(
    ("right", "rows", "text"),
    [(20_999, 21_000, "99.9"), (4_999_999, 5_000_000, "99.9"), (7, 7, "100.0"), (29, 100, "29.0")],
)
def test_per_cents_round_down_and_intervals_are_wilsons(right, rows, text):
    found = Score(rows, right, right)
    assert per_cent(found.accuracy) == text
    assert (per_cent(found.interval[1]) == "100.0") == (right == rows)
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    assert found.interval == pytest.approx([100 * end for end in expected], abs=0.01)


def test_a_table_is_joined_on_the_input(tmp_path):
    rows = [("jump  twice", "é")] + [row for row in reversed(ROWS) if row[0] != "jump twice"]
    file = write_rows(tmp_path / "p.tsv", [("input", "prediction"), *rows])
    split = score(*small_task(tmp_path, ROWS + ROWS[:1]), file).splits["test"]
    assert (split.total.rows, split.total.right) == (301, 300)
    assert split.failures[0].examples[0][1:4] == ("jump twice", "JUMP JUMP", "é")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(text,) for text in TARGETS[1:]], "299 predictions, but test has 300 rows"),
        ([(text,) for text in ["", *TARGETS]], "301 predictions"),
        (ROWS[:4] + ROWS[6:], "no prediction for 2 of the 300 rows of test.* line 5: look"),
        ([*ROWS, ("dax", "DAX")], "not in test: 1, of which the first is in prediction 301"),
        ([*ROWS, ("walk", "RUN")], "predictions 1 and 301 differ"),
        ([], "has no predictions"),
    ],
)
def test_predictions_that_do_not_fit_the_split_are_refused(tmp_path, rows, message):
    with pytest.raises(DataError, match=message):
        score(*small_task(tmp_path), write_rows(tmp_path / "p.tsv", rows))


def test_blank_last_lines_are_overlooked(tmp_path):
    file = write_rows(tmp_path / "p.txt", [(text,) for text in [*TARGETS[:-1], "", "", " "]])
    assert score(*small_task(tmp_path), file).splits["test"].total[:2] == (300, 299)


@pytest.mark.parametrize("name", ["p.jsonl", "p.txt"])
def test_the_output_of_predict_is_scored_with_a_refusal_as_wrong(tmp_path, sh, name):
    test = [*ROWS[:3], ("{dax}", "")]  # A refusal is not the empty output.
    small_task(tmp_path, test)
    sentences = "".join(f"{sentence}\n" for sentence, _ in test) + "\n"
    sh("cpg train small")
    sh(f"cpg predict --json > {name}", status=1, stdin=sentences)
    found = json.loads(sh(f"cpg score small {name} --json --html r.html").stdout)["splits"]["test"]
    assert (found["rows"], found["right"], found["causes"]["refused"]) == (4, 3, 1)


def test_a_score_needs_no_training_split(tmp_path):
    task, space = small_task(tmp_path)
    (task.folder / "train.tsv").unlink()
    assert score(task, space, TARGETS).accuracy("test") == 100


def test_a_swapped_split_is_said_in_every_file(tmp_path):
    task, space = small_task(tmp_path)
    train, test = write_rows(tmp_path / "mine.tsv", TRAIN), write_rows(tmp_path / "ours.tsv", ROWS)
    build(task, space, files={"train": train, "test": test})
    shown = Comparison([evaluate(task, space, model_of(task))])
    save_report(shown, tmp_path / "out")
    export(shown, tmp_path / "out")
    texts = {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir()}
    assert {name.split(".")[1] for name in texts} == {"json", "md", "html", "csv", "tex", "svg"}
    assert [
        name for name in texts if not ("mine.tsv" in texts[name] and "ours" in texts[name])
    ] == []


def test_rows_under_a_password_are_only_in_the_page(tmp_path):
    task, space = small_task(tmp_path, [("slowly jump twice", "SECRET")])
    settings = task.folder / "task.toml"
    settings.write_text(settings.read_text().replace('"test.tsv"', '"test.tsv", password = "x"'))
    shown = Comparison([evaluate(load_task(task.folder), space, model_of(task))])
    save_report(shown, tmp_path / "out")
    export(shown, tmp_path / "out")
    texts = {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir()}
    quoting = [name for name, text in texts.items() if "SECRET" in text or "slowly jump" in text]
    assert quoting == ["report.html"]
    assert "Do not publish" in texts["report.html"]


def test_eval_prints_and_writes_its_report(tmp_path, sh):
    small_task(tmp_path, [*ROWS, ("dax", "DAX")])
    printed = sh("cpg eval small").stdout
    for text in "by construction", "by output length", "99.6", "unknown word (1)", "7 of the 301":
        assert text in printed
    assert "Supplied: the grammar\n" in printed
    record = json.loads(sh("cpg eval --split train --json").stdout)
    assert record == json.loads((tmp_path / "derived/small/report.json").read_text())
    assert list(record["splits"]) == ["train"]


def test_score_compares_files_or_sums_them_up_as_seeds(tmp_path, sh):
    small_task(tmp_path)
    write_rows(tmp_path / "a.txt", [(text,) for text in TARGETS])
    write_rows(tmp_path / "b.txt", [("",)] * 60 + [(text,) for text in TARGETS[60:]])
    lines = sh("cpg score small a.txt b.txt").stdout.splitlines()
    assert ["b.txt", "300", "240", "80.0"] in [line.split()[:4] for line in lines]
    record = json.loads(sh("cpg score small a.txt b.txt --seeds --json --export out").stdout)
    expected = {"mean": 90, "sd": 200**0.5, "min": 80, "max": 100}
    assert record["seeds"]["test"]["accuracy"] == pytest.approx(expected)
    assert "| Mean |  |  | 90.0 |" in (tmp_path / "out/accuracy.md").read_text(encoding="utf-8")
    assert "would overwrite a.txt" in sh("cpg score small a.txt --html a.txt", 1).stderr


def test_a_model_of_another_grammar_is_not_given_the_tasks_account(tmp_path):
    task, space = small_task(tmp_path)
    assert evaluate(task, space, model_of(task)).knowledge["supplied"] == "the grammar"
    other = learn(parse_grammar('start: "walk"'), [("walk", "WALK")])
    assert "not the task's" in evaluate(task, space, other).knowledge["supplied"]


def test_predictions_may_be_pairs_a_frame_or_a_dataset(tmp_path):
    test = cpg_data.load("robot", root=tmp_path)["test"]
    columns = {"input": list(test["input"])[::-1], "prediction": list(test["output"])[::-1]}
    kinds = pl.DataFrame, pl.LazyFrame, pd.DataFrame, datasets.Dataset.from_dict
    for rows in zip(*columns.values()), *(kind(columns) for kind in kinds):
        assert cpg_data.score("robot", rows, "test", root=tmp_path).accuracy("test") == 100


@pytest.mark.parametrize("kind", [pl.LazyFrame, pd.DataFrame])
def test_every_call_takes_a_lazy_or_a_pandas_frame(tmp_path, kind):
    task, _ = small_task(tmp_path)
    inputs, outputs = map(list, zip(*TRAIN))
    frame = kind({"output": outputs, "input": inputs, "category": ["one"] + [None] * 6})
    model = cpg_data.train(task.folder, frame, root=tmp_path)
    assert cpg_data.evaluate(model, frame).splits["test"].by["categories"].keys() == {"one"}
    refusing = kind({"prediction": [None, *outputs[1:]]})
    assert cpg_data.score(frame, refusing).splits["test"].total[:2] == (7, 6)
    assert [row[:2] for row in cpg_data.select(frame, "all", grammar=task.grammar)] == TRAIN
    assert len(cpg_data.split(frame).sides) == cpg_data.stats(frame, frame)["overlap"] == 7
    assert "walk" not in cpg_data.sample(model, 9, max_length=2, exclude=frame)["input"]


def test_a_model_that_split_a_word_class_is_still_of_the_tasks_grammar(tmp_path):
    grammar = 'e: e OP e | INT\nOP: "plus" | "times"\n%import common.INT'
    rows = [
        ("1", "1"),
        ("1 plus 2", "1 2 +"),
        ("3 times 4", "3 4 *"),
        ("1 plus 2 times 3", "1 2 3 * +"),
        ("1 times 2 plus 3", "1 2 * 3 +"),
        ("4 plus 5 plus 6", "4 5 + 6 +"),
        ("4 times 5 times 6", "4 5 * 6 *"),
    ]
    task, space = small_task(tmp_path, rows, rows, grammar)
    report = evaluate(task, space, model_of(task, rows))
    assert report.knowledge["supplied"] == "the grammar"
    assert report.signature["grammar"] == score(task, space, rows).signature["grammar"]
