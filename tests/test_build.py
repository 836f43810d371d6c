import json
import os
import shutil
import signal
from pathlib import Path

import polars as pl
import pytest

from cpg.errors import CPGError, DataError
from cpg_data.execution.workers import Workers
from cpg_data.tasks.sources import Rows
from cpg_data.tasks.task import BUILT_IN, given_task, load_task
from cpg_data.workspace.build import build
from cpg_data.workspace.workspace import Workspace

GRAMMAR = 'start: WORD | start "and" start -> and | "very" start -> very\nWORD: "a" | "b"\n'
TOML = """
[splits]
train = { file = "train.tsv" }
test = { file = "test.tsv" }
[set_aside]
note = "not a sentence"
"""


@pytest.fixture
def folder(tmp_path):
    task = tmp_path / "tiny"
    task.mkdir()
    (task / "grammar.lark").write_text(GRAMMAR)
    (task / "task.toml").write_text(TOML)
    rows = [
        "a\tA\t",
        "a and b and a\tA B A\t",
        "dax\tD\t",
        "see below\t-\tnote",
        "very very b\tB\t",
    ]
    (task / "train.tsv").write_text("\n".join(rows))
    (task / "test.tsv").write_text("b\tB\tnote\n")
    return task


def built(folder, **options):
    return build(load_task(folder), Workspace(folder.parent), **options)


def test_every_row_is_written_with_its_parse_or_its_reason(folder):
    splits = built(folder)
    table = splits["train"].scan().collect()
    assert table["status"].to_list() == ["parsed", "parsed", "unparsed", "set aside", "parsed"]
    assert table["length"].to_list() == [1, 5, 1, 2, 3]
    assert table["parses"].to_list() == [1, 2, 0, 0, 1]
    assert table["depth"].to_list() == [0, 2, None, None, 2]
    assert table["types"].to_list()[1:3] == [["and", 'WORD "a"', 'WORD "b"'], []]
    assert "dax" in table["reason"][2]
    record = splits["train"].record
    assert (record["rows"], record["unparsed"], record["ambiguous"]) == (5, 1, 1)
    assert record["set_aside"] == {"not a sentence": 1}
    assert splits["test"].record["parsed"] == 1  # A test row is never set aside.


def test_only_what_changed_is_built_again(folder, monkeypatch):
    def stamps():
        return {name: split.path.stat().st_ino for name, split in built(folder).items()}

    first = stamps()
    (folder / "grammar.lark").write_text("// A comment changes nothing.\n" + GRAMMAR)
    monkeypatch.chdir(folder.parent)
    folder = Path(folder.name)  # Nor does another way to name the task.
    assert stamps() == first
    (folder / "test.tsv").write_text("a\tA\n")
    second = stamps()
    assert second["train"] == first["train"]
    assert [row.input for row in built(folder)["test"].examples()] == ["a"]
    (folder / "grammar.lark").write_text(GRAMMAR.replace('"b"', '"b" | "dax"'))
    assert built(folder)["train"].record["unparsed"] == 0


@pytest.mark.parametrize("name", ["train.parquet", "manifest.json"])
def test_a_damaged_derived_file_is_made_again(folder, name):
    before = built(folder)["train"]
    rows, file = before.scan().collect(), before.path.with_name(name)
    file.write_bytes(file.read_bytes().replace(b"5", b"6")[:-1] + b" ")
    after = built(folder)["train"]
    assert after.scan().collect().equals(rows)
    assert after.record == before.record


def test_a_swapped_split_is_recorded_and_stays_until_the_next_build(folder):
    other = folder.parent / "other.csv"
    other.write_text("Source;Target\nb;B\n")
    assert built(folder, files={"train": other})["train"].record["rows"] == 1
    manifest = json.loads((folder.parent / "derived/tiny/manifest.json").read_text())
    assert manifest["swapped"] == {"train": str(other)}
    assert manifest["splits"]["train"]["swapped"]
    assert built(folder)["train"].record["rows"] == 1
    assert built(folder, files={})["train"].record["rows"] == 5


def test_tasks_with_one_name_do_not_share_a_folder(folder):
    space = Workspace(folder.parent)
    twins = [shutil.copytree(folder, folder.parent / place) for place in ("a/tiny", "scan")]
    tasks = [load_task(each) for each in [folder, *twins, "scan"]]
    assert len({space.folder(task) for task in tasks}) == 4


def test_processes_write_the_same_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("cpg_data.workspace.build.ROWS_A_CHUNK", 3000)
    one, two = (
        build(load_task("scan"), Workspace(tmp_path / str(jobs), Workers(jobs)), ["test"])["test"]
        for jobs in (1, 2)
    )
    assert one.record == two.record
    assert pl.read_parquet(one.path).height == 7706


def test_a_cluster_builds_the_same_though_a_worker_is_killed(cluster, sh, tmp_path, monkeypatch):
    monkeypatch.setattr("cpg_data.workspace.build.ROWS_A_CHUNK", 500)
    scan = load_task("scan")
    rows = tuple(scan.splits["test"].rows(None))

    class Deadly(Rows):
        def rows(self, raw):
            yield from rows[:4000]
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            yield from rows[4000:]

    def record(source, place, workers):
        task = given_task("t", scan.grammar, scan.semantics, {"test": source(rows)})
        return build(task, Workspace(tmp_path / place, workers))["test"].record

    remote = Workers(scheduler=cluster.scheduler_address)
    assert record(Deadly, "remote", remote) == record(Rows, "here", Workers(1))
    assert "100.0" in sh(f"cpg run robot --scheduler {cluster.scheduler_address}").stdout


def test_a_changed_download_is_refused_on_every_use(tmp_path, mirror, monkeypatch):
    monkeypatch.setenv("CPG_MIRROR", str(mirror))
    task, space = load_task("scan-mcd1"), Workspace(tmp_path)
    build(task, space, ["test"])
    (file,) = space.raw.rglob("*.txt")
    file.write_bytes(file.read_bytes().replace(b"I_RUN", b"I_RAN", 1))
    with pytest.raises(DataError, match=r"tasks_test_mcd1.txt has changed"):
        build(task, space, ["test"])


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("format = 2", "newer release"),
        ("format = ", "not valid TOML.*line 1|not valid TOML.*end of"),
        ('gramar = "x"', "did you mean `grammar`"),
        ('grammar = "missing.lark"', "Cannot read .*missing.lark"),
        ('extends = "."', "leads back"),
        ('extends = "scam"', "Did you mean scan"),
        ('[programs]\nkind = "magic"', "programs.kind.*copy or substitution"),
        ('[programs]\nslices = "yes"', "programs.slices.*true or false"),
        ('[programs]\nkind = "substitution"\nvariable = "x"', "programs.variable"),
        ('strategy = "best"', "task.toml: `strategy` must be one of .*teach.*, not 'best'"),
        ('format = "1"', "`format` must be a whole number"),
        ("", "task.toml: `splits` is missing"),
        ("splits = 1", "`splits` must be a table, not 1"),
        ('lexicon = "a\\u0000"', "`lexicon` must be the name of a file"),
        ("[splits]\ntest = 3", "`splits.test` must be the name of a file or a table"),
        ('[splits]\ndev = { flie = "a" }', "`splits.dev.flie` is not a known key; did you mean"),
        ('[splits]\ndev = { file = "a", generate = "" }', "splits.dev.generate` goes with no"),
        ('[categories]\na = { group = ["x"] }', "`categories.a.group` must be text"),
        ("[reference]\nvery = [1.5]", "`reference.very` must be a list in which each item is"),
        ('[programs]\nkind = "substitution"\nslices = true', "`programs.slices` is not a known"),
        ('[programs]\nkind = "substitution"\ndictionary = 1', "`programs.dictionary` must be"),
        ('[splits]\n"../up" = { file = "train.tsv" }', "split name"),
        ("[splits]\ntrain = {}", "splits.train.file` is missing"),
        ('[splits]\ntrain = { file = "none.tsv" }', "none.tsv"),
        ('[splits]\ntrain = { generate = "(" }', "not a pattern"),
        ('[splits]\ntrain = { generate = "" }', "infinite"),
        ('[splits]\ntrain = { file = "a", checksum = "sha256:0" }', "download.repo"),
        (
            '[splits]\ntrain = { file = "train.tsv" }\n[reference]\nvery = [1]\n[set_aside]\na = 1',
            "set_aside.a",
        ),
    ],
)
def test_a_mistake_in_a_task_file_is_named(folder, toml, message):
    (folder / "task.toml").write_text(toml)
    with pytest.raises(CPGError, match=message):
        built(folder)


def test_a_task_can_extend_a_built_in_one(folder):
    (folder / "task.toml").write_text('extends = "robot"\n[splits]\ntrain = "train.tsv"')
    task = load_task(folder)
    assert task.grammar_file == BUILT_IN / "robot" / "grammar.lark"
    assert built(folder)["train"].record["unparsed"] == 5
