"""Killed commands, a full disk, two at once, Ctrl-C and a closed pipe."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from random import Random

import polars as pl
import pytest

import cpg

# Runs a command, and kills it outright just before its Nth change to the folder.
DYING = """
import importlib, os, signal, sys
left, cli = int(sys.argv.pop(1)), sys.argv.pop(1)
def count(event, args):
    global left
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    writes = writes and args[0] not in (1, 2)  # Those are the standard streams.
    if (writes or event in ("os.rename", "os.remove")) and (left := left - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
try:
    importlib.import_module(f"cpg_data.cli.{cli}").main()
finally:
    print(left, file=sys.stderr)
"""
KILLS = 1000 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 2
WRITERS = [
    "cpg run my",
    "cpg train my --out kept.json",
    "data fewshot my --out few.parquet",
    "cpg compare my/test.tsv my/test.tsv my/test.tsv --html both.html",
    "data sample --model kept.json --size 50 --out drawn.json",
    "data init new",
    "data split my --by template --out new",
    "cpg induce pairs.tsv --learner exact --out induced.json --write new",
]
if KILLS > 2:  # It saves as the exact learner does, and takes many seconds each time.
    WRITERS.append("cpg induce pairs.tsv --learner weighted --out induced.json")


@pytest.fixture
def edited(sh, tmp_path):
    """A task that has been run, and whose data has changed since."""
    sh("cpg-data init my && cpg train my --out kept.json")
    for name in "train.tsv", "test.tsv":
        file = tmp_path / "my" / name
        file.write_text(file.read_text().replace("grab", "take"))
    return tmp_path


def assert_whole(folder):
    for file in folder.rglob("*"):
        if any(part.startswith(".") for part in file.relative_to(folder).parts):
            continue
        if file.suffix == ".json":
            assert json.loads(file.read_text())
        elif file.suffix == ".parquet":
            assert len(pl.read_parquet(file))
        elif file.suffix == ".html":
            assert "</html>" in file.read_text()
    assert cpg.load(folder / "kept.json").translate("pick up A") in ("grab ( A )", "take ( A )")
    assert not (folder / "new").exists() or len(list((folder / "new").iterdir())) == 4


@pytest.mark.parametrize("command", WRITERS)
def test_a_killed_command_leaves_only_whole_files(sh, edited, tmp_path_factory, command):
    (edited / "pairs.tsv").write_text("".join(f"pick up {x}\ttake ( {x} )\n" for x in "ABCDEF"))
    start = shutil.copytree(edited, tmp_path_factory.mktemp("start") / "copy")

    def run(changes):
        shutil.rmtree(edited)
        shutil.copytree(start, edited)
        arguments = [sys.executable, "-B", "-c", DYING, str(changes), *command.split()]
        return subprocess.run(arguments, cwd=edited, capture_output=True, text=True)

    total = -int(run(0).stderr.split()[-1])
    for changes in Random(command).sample(range(1, total + 1), min(KILLS, total)):
        assert run(changes).returncode == -signal.SIGKILL
        assert_whole(edited)
        assert sh("cpg-data build my >&2; cpg predict", stdin="pick up A").stdout == "take ( A )\n"
        assert not list(edited.glob("derived/my/.*parquet*"))


@pytest.mark.parametrize("blocks", [1, 14])
def test_a_full_disk_keeps_the_earlier_model(sh, edited, blocks):
    command = "cpg train my --out kept.json" if blocks == 1 else "cpg run my"
    message = sh(f"ulimit -f {blocks}; {command}", status=1).stderr
    assert re.search(r"Error: Cannot write (kept\.json|derived/my/[\w.]+): ", message)
    assert_whole(edited)
    assert cpg.load(edited / "kept.json").translate("pick up A") == "grab ( A )"
    assert not list(edited.rglob("*.part"))
    assert "100.0" in sh("cpg run my").stdout


def test_two_runs_at_once_both_succeed(sh, edited):
    sh("cpg run my > a & first=$!; cpg run my > b && wait $first")
    assert "100.0" in (edited / "a").read_text() == (edited / "b").read_text()
    assert_whole(edited)


def test_a_closed_pipe_ends_quietly(sh, edited):
    done = sh("yes 'pick up A' 2>/dev/null | cpg predict --model kept.json | head -1")
    assert (done.stdout, done.stderr) == ("grab ( A )\n", "")


@pytest.mark.parametrize("model", [["--model", "kept.json"], []], ids=["file", "task"])
def test_ctrl_c_ends_a_wait_for_input_quietly(sh, edited, model):
    sh("cpg train my")
    command = [sys.executable, "-c", "from cpg_data.cli.cpg import main; main()", "predict", *model]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def listen():  # A job in the background inherits a SIGINT that is ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, cwd=edited, bufsize=0, preexec_fn=listen, **pipes) as process:
        process.stdin.write(b"pick up A\n")
        process.stdout.readline()
        time.sleep(0.2)  # Let it get back to waiting.
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
        assert re.fullmatch(rb"(Model: .*\n)?", process.stderr.read())


def test_input_past_a_limit_is_refused_under_a_cap_on_memory(sh, tmp_path):
    grammar = cpg.parse_grammar('s: s "thrice" | "walk"')
    cpg.learn(grammar, [("walk", "W"), ("walk thrice", "W W W")]).save(tmp_path / "m.json")
    lines = ["walk" + " thrice" * 40, "walk" + " thrice" * 30_000, "w" * 50_000_000, "walk"]
    done = sh("ulimit -v 500000; cpg predict --model m.json", status=1, stdin="\n".join(lines))
    assert done.stdout == "\n\n\nW\n"
    assert [" may have " in line for line in done.stderr.splitlines()] == [True] * 3
