from unittest.mock import Mock

import pytest

from cpg.errors import DataError
from cpg.example import Example
from cpg_data.io.read import read_examples

PAIRS = [("walk twice", "W W"), ("look", "L")]


def pairs(source):
    return [example[:2] for example in read_examples(source)]


def test_parquet_in_batches(tmp_path, monkeypatch):
    import polars as pl

    monkeypatch.setattr("cpg_data.io.records._BATCH", 2)
    path = tmp_path / "a[1].PARQUET"
    table = {"types": [[1]] * 4, "Target": [1, 2, 3, None], "source": list("abcd")}
    pl.DataFrame(table).write_parquet(path)
    rows = read_examples(path)
    assert [next(rows) for _ in range(3)][-1] == Example("c", "3", "", 3)
    with pytest.raises(DataError, match="row 4: the output is null"):
        next(rows)


@pytest.fixture
def dataset():
    import datasets

    columns = {"commands": ["walk twice", "look"], "actions": ["W W", "L"], "category": ["x", "y"]}
    return datasets.Dataset.from_dict(columns).class_encode_column("category")


def test_a_saved_dataset(tmp_path, dataset):
    import datasets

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


def test_the_hub_is_asked_only_for_what_cannot_be_a_file(tmp_path, monkeypatch, dataset):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.load_dataset", load := Mock(return_value=dataset))
    (tmp_path / "here").mkdir()
    for name in "data/train.tsv", "train", "here/train", "./data/train", "a/b/c", "":
        with pytest.raises(DataError, match=r"no such file|not a saved dataset"):
            pairs(name)
    load.assert_not_called()
    for source, name, config, split in [
        ("owner/set", "owner/set", None, "train"),
        ("owner/set:test", "owner/set", None, "test"),
        ("hf:here/set-v1.1:length:test", "here/set-v1.1", "length", "test"),
    ]:
        assert pairs(source) == PAIRS
        load.assert_called_with(name, config, split=split)
    load.side_effect = ConnectionError("offline")
    with pytest.raises(DataError, match=r"no file owner/set.*Hub: offline"):
        pairs("owner/set")
