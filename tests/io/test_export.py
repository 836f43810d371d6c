import csv
import json
import os
import threading

import pytest

from cpg.errors import DataError
from cpg.example import Example
from cpg_data.io.export import SUFFIXES, csv_line, dataset_dict, export
from cpg_data.io.read import read_examples

ROWS = [
    Example('"go" twice', "f ( x , y ) ; g", "quotes"),
    Example("null", "NA", ""),
    Example("007", "1.0", "<script>"),
    Example("=SUM(A1)", "-1", "@x"),
    Example("'=quoted", "'tis", "'"),
    Example("café\u2028ouvert", "", "empty"),
]
READABLE = [suffix for suffix in SUFFIXES if suffix != ".txt"]


def read(source):
    return [example._replace(line=0) for example in read_examples(source)]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("suffix", READABLE)
def test_every_format_is_read_back_in_order(tmp_path, suffix, capfd):
    out = tmp_path / "new" / f"rows{suffix}"
    beside = tmp_path / "new" / f"rows{suffix}.provenance.json"
    assert export({"train": iter(ROWS)}, out, None, {"task": "robot"}) == [out, beside]
    assert read(out) == ROWS
    assert json.loads(beside.read_text()) == {"task": "robot"}
    assert capfd.readouterr() == ("", "")

    assert export({"train": ROWS[:2]}, out, None, {}) == [out]
    assert read(out) == ROWS[:2]
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("suffix", READABLE)
def test_an_empty_split(tmp_path, suffix):
    export({"train": []}, tmp_path / f"rows{suffix}", None, {})
    with pytest.raises(DataError, match="has no examples"):
        read(tmp_path / f"rows{suffix}")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_export_leaves_the_earlier_one(tmp_path, suffix):
    def failing():
        yield ROWS[0]
        raise OSError(28, "No space left on device")

    export({"train": ROWS}, tmp_path / f"rows{suffix}", None, {"run": 1})
    before = contents(tmp_path)
    with pytest.raises(DataError, match="No space left"):
        export({"train": failing()}, tmp_path / f"rows{suffix}", None, {"run": 2})
    assert contents(tmp_path) == before


def test_a_dataset_keeps_its_splits(tmp_path):
    import datasets

    splits = {"train": ROWS, "gen": ROWS[:1]}
    export(splits, tmp_path / "rows.v2", "dataset", {})
    for data in datasets.load_from_disk(str(tmp_path / "rows.v2")), dataset_dict(splits):
        assert list(data) == ["train", "gen"]
        assert data["gen"].to_list() == [dict(zip(("input", "output", "category"), ROWS[0]))]


@pytest.mark.parametrize("own", ["notes.txt", "train/notes.txt", "more/notes.txt"])
@pytest.mark.parametrize("was_dataset", [False, True])
def test_a_folder_with_other_files_is_left_alone(tmp_path, own, was_dataset):
    out = tmp_path / "rows"
    if was_dataset:
        export({"train": ROWS}, out, None, {})
    (out / own).parent.mkdir(parents=True, exist_ok=True)
    (out / own).write_text("mine")
    before = contents(tmp_path)
    for format, message in ("dataset", "left alone"), ("tsv", "is a folder"):
        with pytest.raises(DataError, match=message):
            export({"train": ROWS}, out, format, {"run": 2})
    assert contents(tmp_path) == before


def test_a_prompt_ends_with_the_open_query(tmp_path):
    rows = [Example("walk", "WALK"), Example("run", "RUN")]
    export({"train": rows}, tmp_path / "p.txt", None, {}, query="look")
    assert (tmp_path / "p.txt").read_text() == (
        "Input: walk\nOutput: WALK\n\nInput: run\nOutput: RUN\n\nInput: look\nOutput:"
    )


def test_a_spreadsheet_sees_no_formula(tmp_path):
    export({"train": [*ROWS, Example("two\nlines", "a\tb")]}, tmp_path / "r.csv", None, {})
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[4] == ["'=SUM(A1)", "'-1", "'@x"]
    assert read(tmp_path / "r.csv")[-1] == Example("two\nlines", "a\tb")
    assert csv_line(["\t+1", "a=b", ""]) == "'\t+1,a=b,\r\n"


def test_a_pipe_gets_rows_and_no_provenance(tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.extend(read(pipe)), daemon=True)
    reader.start()
    assert export({"train": ROWS}, pipe, "jsonl", {"run": 1}) == [pipe]
    reader.join()
    assert received == ROWS


@pytest.mark.parametrize(
    ("splits", "name", "options", "message"),
    [
        ({"train": ROWS, "test": ROWS}, "r.tsv", {}, "one split, not train, test"),
        ({}, "r.tsv", {}, "no split"),
        ({"train": [ROWS[0], Example("a\tb", "c")]}, "r.tsv", {}, "Row 2 .* a tab"),
        ({"train": [Example("a", "b\nc")]}, "r.txt", {}, "Row 1 .* line break"),
        ({"train": [Example("source", "TARGET")]}, "r.tsv", {}, "read as a header"),
        ({"train": ROWS}, "r.xlsx", {}, "Give --format"),
        ({"train": ROWS}, "r.tsv", {"format": "xml"}, "no format 'xml'"),
        ({"train": ROWS}, "r.tsv", {"query": "walk"}, "Only a prompt"),
        ({"../train": ROWS}, "r", {}, "split name"),
    ],
)
def test_refusals_write_nothing(tmp_path, splits, name, options, message):
    with pytest.raises(DataError, match=message):
        export(splits, tmp_path / name, **{"format": None, "provenance": {"a": 1}, **options})
    assert list(tmp_path.iterdir()) == []
