"""Paired tests, gold files with no task, and letter case."""

import json
import math
from dataclasses import replace

import datasets
import numpy as np
import polars as pl
import pytest
from report_tasks import ROWS, small_task
from row_files import write_rows
from scipy import stats

import cpg
import cpg_data
from cpg_data.scoring.paired import difference

GOLD = [("walk", "f(W,1)"), ("stop", ""), ("run", "g(R,2)"), ("look", "Straße")]


@pytest.mark.parametrize(("only_a", "only_b"), [(9, 2), (3, 14), (6, 6), (1, 0)])
def test_the_test_is_mcnemars_and_the_interval_that_of_drawing_rows(only_a, only_b):
    found = difference(100, 50, only_a, only_b, seed=0)
    count = only_a + only_b
    tail = sum(math.comb(count, k) for k in range(min(only_a, only_b) + 1)) / 2**count
    assert found.p_value == pytest.approx(min(1, 2 * tail))
    a = [100] * (50 + only_a) + [0] * (50 - only_a)
    b = [100] * 50 + [0] * only_a + [100] * only_b + [0] * (50 - count)

    def gap(a, b, axis):
        return np.mean(a, axis) - np.mean(b, axis)

    slow = stats.bootstrap((a, b), gap, paired=True, method="percentile", random_state=1)
    assert found.difference == gap(a, b, 0)
    assert found.interval == pytest.approx(tuple(slow.confidence_interval), abs=1)


def test_categories_are_corrected_for_their_number_and_rows_are_listed(tmp_path):
    rows = [(*row, "xyz"[at % 3]) for at, row in enumerate(ROWS[:60])]
    settings = '[categories]\nx = { group = "g" }\ny = { group = "g" }\n'
    task, _ = small_task(tmp_path, rows, settings=settings)
    a = [None if at == 1 else row[1] for at, row in enumerate(rows)]
    b = [(row[0], "no" if at < 24 and at % 3 == 0 else row[1]) for at, row in enumerate(rows)]
    paired = cpg_data.compare(task.folder, a, b[::-1], root=tmp_path)
    split = paired.to_dict()["splits"]["test"]
    assert (split["only_a"], split["only_b"], split["groups"]["g"]["rows"]) == (8, 1, 40)
    assert paired.to_frame()["category", "difference", "p_value", "adjusted_p_value"].rows() == [
        (None, 700 / 60, pytest.approx(20 / 2**9), pytest.approx(20 / 2**9)),
        ("x", 40, pytest.approx(2 / 2**8), pytest.approx(3 * 2 / 2**8)),
        ("y", -5, 1, 1),
        ("z", 0, 1, 1),
    ]
    assert [(row["line"], row["prediction"]) for row in split["only_a_rows"]] == [
        (line, "no") for line in range(1, 24, 3)
    ]
    assert [tuple(row.values()) for row in split["only_b_rows"]] == [(2, "y", *ROWS[1], None)]
    protected = replace(paired.splits["test"], protected=True)
    assert protected.to_dict()["only_b_rows"] == [{"line": 2, "category": "y"}]


def test_gold_may_be_rows_or_outputs_in_a_file_or_in_memory(tmp_path):
    outputs, frame = [row[1] for row in GOLD], pl.DataFrame(GOLD, ["input", "output"], orient="row")
    (tmp_path / "plain.txt").write_text("\n".join(outputs) + "\n\n\n", "utf-8")
    (tmp_path / "headed.txt").write_text("\r\n".join(["gold", *outputs]), "utf-8-sig")
    frame.write_csv(tmp_path / "rows.csv")
    frame.write_ndjson(tmp_path / "rows.jsonl")
    files = [*tmp_path.iterdir(), write_rows(tmp_path / "rows.tsv", GOLD)]
    predicted = [*GOLD[:3], ("look", "STRASSE")]
    for gold in *files, GOLD, outputs, frame, datasets.Dataset.from_list(frame.to_dicts()):
        for given in predicted, [text for _, text in predicted]:
            assert cpg_data.score(gold, given, root=tmp_path).accuracy("test") == 75
    assert not (tmp_path / "derived").exists()
    with pytest.raises(cpg.DataError, match="has 3 predictions, but test has 4 rows"):
        cpg_data.score(outputs, predicted[:3])
    with pytest.raises(cpg.DataError, match="no such file: gone"):
        cpg_data.score("gone.tsv", outputs)


@pytest.mark.parametrize(
    ("name", "separator"),
    [("g.tsv", ","), ("g.tsv", "; "), ("g.csv", ", "), ("g.txt", ",")],
)
def test_gold_that_could_be_rows_or_outputs_needs_a_header(tmp_path, name, separator):
    lines = [f"walk twice{separator}f(W W)", f"look{separator}L"]

    def accuracy(header, predictions):
        (tmp_path / name).write_text("\n".join([*header, *lines]))
        return cpg_data.score(tmp_path / name, predictions).accuracy("test")

    with pytest.raises(cpg.DataError, match=f"{name}: its .* could separate columns"):
        accuracy([], ["f(W W)", "L"])
    assert accuracy([f"input{separator}output"], ["f(W W)", "L"]) == 100
    assert accuracy(["gold"], lines) == 100


def test_predictions_named_as_a_table_are_not_taken_whole_if_they_could_be_rows(tmp_path):
    for name in "p.tsv", "p.txt":
        (tmp_path / name).write_text("a,A\nb,B\n")
    with pytest.raises(cpg.DataError, match="commas could separate columns"):
        cpg_data.score(["A", "B"], tmp_path / "p.tsv")
    assert cpg_data.score(["a,A", "b,B"], tmp_path / "p.txt").accuracy("test") == 100


def test_case_is_overlooked_only_when_asked_and_the_signature_says_so():
    predicted = ["F(w,1)", "", "g(R, 2)", "STRASSE"]
    exact, caseless = (cpg_data.score(GOLD, predicted, ignore_case=on) for on in (False, True))
    assert (exact.accuracy("test"), caseless.accuracy("test")) == (25, 75)
    assert caseless.signature == exact.signature | {"case": "ignored"} != exact.signature
    loose = cpg_data.score(["A b a"], ["a  B A"], ignore_case=True).splits["test"].total
    assert (loose.right, loose.loose) == (0, 1)


def test_the_command_compares_several_splits_and_exports_numbers(sh, tmp_path):
    small_task(tmp_path, ROWS[:10], settings='dev = "train.tsv"')
    for split, file in ("test", "test.tsv"), ("dev", "train.tsv"):
        sh(f"cp small/{file} b-{split}.tsv; sed '1,2s/$/ X/' small/{file} > a-{split}.tsv")
    done = sh("cpg compare small 'a-{split}.tsv' 'b-{split}.tsv' --json --export tables")
    splits = json.loads(done.stdout)["splits"]
    assert {name: (each["rows"], each["only_b"]) for name, each in splits.items()} == {
        "test": (10, 2),
        "dev": (7, 2),
    }
    assert pl.read_csv(tmp_path / "tables/difference.csv")["A - B"].to_list() == [-20.0, -28.6]
    command = "cpg compare small/test.tsv a-test.tsv b-test.tsv --html small/test.tsv"
    assert "would overwrite" in sh(command, status=1).stderr


def test_an_error_from_translate_many_is_scored_as_a_refusal():
    report = cpg_data.score(["A", "B"], ["A", cpg.UnsureError("Too unsure.")])
    assert report.to_dict()["splits"]["test"]["causes"]["refused"] == 1
