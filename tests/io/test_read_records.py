import gzip
import json
from unittest.mock import Mock

import datasets
import polars as pl
import pytest
from io_helpers import PAIRS, pairs

from cpg.errors import DataError
from cpg.example import Example
from cpg_data.io.read import read_examples


def test_parquet_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("cpg_data.io.parquet.ROWS_A_FRAME", 2)
    path = tmp_path / "a[1].PARQUET"
    table = {"types": [[1]] * 4, "Target": [1, 2, 3, None], "source": list("abcd")}
    pl.DataFrame(table).write_parquet(path)
    rows = read_examples(path)
    assert [next(rows) for _ in range(3)][-1] == Example("c", "3", "", 3)
    with pytest.raises(DataError, match="row 4: the output is null"):
        next(rows)


@pytest.fixture
def dataset():
    columns = {"commands": ["walk twice", "look"], "actions": ["W W", "L"], "category": ["x", "y"]}
    return datasets.Dataset.from_dict(columns).class_encode_column("category")


def test_a_saved_dataset(tmp_path, dataset):
    datasets.DatasetDict(test=dataset.select([1]), train=dataset).save_to_disk(tmp_path / "d")
    assert pairs(tmp_path / "d") == pairs(tmp_path / "d/train") == PAIRS
    assert list(read_examples(tmp_path / "d:test")) == [Example("look", "L", "y", 1)]
    with pytest.raises(DataError, match="no split 'dev', only test, train"):
        pairs(tmp_path / "d:dev")
    with pytest.raises(DataError, match="not a saved dataset"):
        pairs(tmp_path)
    next((tmp_path / "d/train").glob("*.arrow")).write_bytes(b"damaged")
    with pytest.raises(DataError, match="Cannot read the dataset"):
        pairs(tmp_path / "d")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """`datasets` takes a local folder owner/set for the repository, and asks no server."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for cache in "HF_DATASETS_CACHE", "DOWNLOADED_DATASETS_PATH", "EXTRACTED_DATASETS_PATH":
        monkeypatch.setattr(f"datasets.config.{cache}", tmp_path / cache)
    (tmp_path / "owner/set").mkdir(parents=True)
    return tmp_path / "owner/set"


@pytest.mark.parametrize("name", ["data/train", "owner/other:test", "train", "a/b/c", ""])
def test_a_mistyped_path_never_goes_to_the_hub(repository, monkeypatch, name):
    monkeypatch.setattr("cpg_data.io.read.hub_records", hub := Mock())
    with pytest.raises(DataError, match="no such file"):
        pairs(name)
    hub.assert_not_called()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.csv", b'en,code\n007,1.10\nNA,\n"""go"" on",true\n'),
        ("train.csv.gz", gzip.compress(b'en,code\n007,1.10\nNA,\n"""go"" on",true\n')),
        ("train.tsv", b'en\tcode\n007\t1.10\nNA\t\n"go" on\ttrue\n'),
        (
            "train.jsonl",
            b'{"en": "007", "code": 1.10}\n{"en": "NA", "code": ""}\n'
            b'{"en": "\\"go\\" on", "code": true}\n',
        ),
    ],
    ids=["csv", "gzip", "tsv", "jsonl"],
)
def test_cells_on_the_hub_stay_as_written(repository, name, content):
    (repository / name).write_bytes(content)
    rows = pairs("hf:owner/set", input_column="1", output_column="2")
    assert rows == [("007", "1.10"), ("NA", ""), ('"go" on', "true")]


def test_configs_and_splits_are_listed(repository):
    (repository / "README.md").write_text(
        "---\nconfigs:\n"
        "- {config_name: short, data_files: a.csv, sep: ';', column_names: [output, input]}\n"
        "- {config_name: long, data_files: [{split: test, path: [b.csv, c.csv]}]}\n---\n"
    )
    (repository / "a.csv").write_text("L;look\n")
    (repository / "b.csv").write_text("input,output\nwalk twice,W W\n")
    (repository / "c.csv").write_text("input,output\nlook,L\n")
    assert pairs("hf:owner/set:short:train") == PAIRS[1:]
    assert [row.line for row in read_examples("hf:owner/set:long:test")] == [1, 2]
    for name in "hf:owner/set", "hf:owner/set:long", "hf:owner/set:other:test":
        with pytest.raises(DataError, match=r"configs short, long.*hf:owner/set:CONFIG:SPLIT"):
            pairs(name)
    with pytest.raises(DataError, match=r"no split 'dev', only test.*hf:owner/set:long:SPLIT"):
        pairs("hf:owner/set:long:dev")


def test_a_loading_script_is_neither_run_nor_offered(repository, capsys):
    (repository / "set.py").write_text("open('ran', 'w')")
    with pytest.raises(DataError, match=r"Cannot load hf:owner/set.*scripts"):
        pairs("hf:owner/set")
    assert not list(repository.parent.parent.rglob("ran"))
    assert capsys.readouterr() == ("", "")


def test_a_nested_column_is_named_with_a_dot(repository):
    rows = [{"id": 1, "translation": {"en": text, "code": output}} for text, output in PAIRS]
    data = datasets.Dataset.from_list(rows)
    data.to_parquet(repository / "train.parquet")
    data.save_to_disk("saved")
    with open("rows.jsonl", "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    columns = {"input_column": "translation.en", "output_column": "translation.code"}
    for source in "hf:owner/set", repository / "train.parquet", "saved", "rows.jsonl":
        assert pairs(source, **columns) == PAIRS
        with pytest.raises(DataError, match=r"which column is the input among .*'translation.en'"):
            pairs(source)


def test_an_output_may_be_a_json_object(tmp_path):
    output = '{"ort":"Köln","at":[1.50,"2",null],"more":{"on":true,"none":{}}}'
    (tmp_path / "a.jsonl").write_text(f'{{"input": "a", "output": {output}}}\n', "utf-8")
    written = '{"ort": "Köln", "at": [1.50, "2", null], "more": {"on": true, "none": {}}}'
    assert pairs(tmp_path / "a.jsonl") == [("a", written)]
