"""What commands do with their standard streams."""

import os
import pty
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from io_helpers import workbook

import cpg

BIN = Path(sys.executable).parent
GRAMMAR = 's: "say" TEXT\nTEXT: /"[^"]*"/\n'
CONTROLS = "\x1b[2J\x07\x9b"
PREDICT = "cpg predict --model m.json"


@pytest.fixture(autouse=True)
def model(tmp_path):
    examples = [('say "a"', 'S "a"'), ('say "b"', 'S "b"')]
    cpg.learn(cpg.parse_grammar(GRAMMAR), examples).save(tmp_path / "m.json")


def on_a_terminal(command, folder, typed=b""):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    with subprocess.Popen(command, shell=True, cwd=folder, env=environment, **streams):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # This is how a terminal says that its other end is closed.
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    return shown.decode()


PROMPT = """
from cpg_data.cli.shared.terminal import run_app
run_app(lambda: input(open("in.txt").read()))
"""


@pytest.mark.parametrize(
    "command",
    [
        f"{PREDICT} in.txt",
        'cpg explain --model m.json "$(cat in.txt)"',
        'cpg predict --model "$(cat in.txt)"',
        "python prompt.py",
        "cpg-data export t --split train --out /dev/stdout",
    ],
)
def test_control_characters_are_spelled_out_on_a_terminal(tmp_path, command):
    (tmp_path / "in.txt").write_text(f'say "{CONTROLS}"')
    (tmp_path / "prompt.py").write_text(PROMPT)
    (tmp_path / "t").mkdir()
    (tmp_path / "t/grammar.lark").write_text(GRAMMAR)
    (tmp_path / "t/train.tsv").write_text(f'say "{CONTROLS}"\tS\n')
    (tmp_path / "t/task.toml").write_text('[splits]\ntrain = "train.tsv"')
    shown = on_a_terminal(command, tmp_path, typed=b"\n")
    assert r"\x1b[2J\x07\x9b" in shown
    assert not set(shown) & set("\x1b\x07\x9b")


def test_piped_translations_stay_exact(sh):
    assert sh(PREDICT, stdin=f'say "{CONTROLS}"').stdout == f'S "{CONTROLS}"\n'


def test_a_stray_carriage_return_costs_only_its_line(sh):
    done = sh(PREDICT, status=1, stdin='say "a"\r\nsay "b"\rsay "c"\r\nsay "d"\r\n')
    assert done.stdout == 'S "a"\n\nS "d"\n'
    assert done.stderr.startswith("line 2: there is a stray carriage return")


def test_sentences_in_utf_16_and_in_a_workbook(sh, tmp_path):
    (tmp_path / "in.txt").write_text('say "é"\r\nsay "上"\r\n', encoding="utf-16")
    (tmp_path / "table.txt").write_text('say "é"\tX\r\nsay "上"\tY\r\n', encoding="utf-16")
    workbook(tmp_path / "in.xlsx", sentences=[["Sentence"], ['say "é"'], ['say "上"']])
    for source in "in.txt", "< in.txt", "table.txt", "in.xlsx":
        assert sh(f"{PREDICT} {source}").stdout == 'S "é"\nS "上"\n'


@pytest.mark.parametrize("name", [[], ["/dev/stdin"]])
def test_standard_input_may_be_a_socket(tmp_path, name):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b'id\ttext\n1\tsay "a"\n')
        ours.shutdown(socket.SHUT_WR)
        command = [BIN / "cpg", "predict", "--model", "m.json", "--input-column", "text", *name]
        assert subprocess.check_output(command, stdin=theirs, cwd=tmp_path) == b'S "a"\n'


@pytest.mark.parametrize(
    ("redirection", "status", "output", "message"),
    [
        ("<&-", 1, "", "Standard input is closed"),
        (">&-", 1, "", "Cannot write standard output"),
        ("> /dev/full", 1, "", "Cannot write standard output: No space left"),
        ("2>&-", 0, 'S "a"\n', ""),
    ],
)
def test_streams_that_cannot_be_used(sh, redirection, status, output, message):
    done = sh(f"{PREDICT} {redirection}", status=status, stdin='say "a"')
    assert done.stdout == output
    assert message in done.stderr


INTERRUPTED = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
module = sys.argv.pop(1)
def interrupt(event, arguments):
    if event == "import" and arguments[0] == module:
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
from cpg_data.cli.cpg import main
main()
"""


@pytest.mark.parametrize("module", ["typer", "cpg", "polars"])
def test_ctrl_c_during_an_import_ends_quietly(tmp_path, module):
    command = [sys.executable, "-c", INTERRUPTED, module, "run"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode in (130, -signal.SIGINT)
    assert done.stderr == b""


def test_a_file_on_standard_input_is_hashed_and_still_read(sh, tmp_path):
    (tmp_path / "rows").write_text('say "a"\tS "a"\n')
    assert "100.0" in sh("cpg eval --model m.json --examples /dev/stdin < rows").stdout


def test_a_task_takes_its_splits_from_the_sheets_of_a_workbook(sh, tmp_path):
    (tmp_path / "t").mkdir()
    (tmp_path / "t/grammar.lark").write_text(GRAMMAR, encoding="utf-16")
    splits = '[splits]\ntrain = "rows.xlsx:train"\ntest = "rows.xlsx:test"'
    (tmp_path / "t/task.toml").write_text(splits, encoding="utf-16")
    for verb in "S", "SAY":  # The edit must be noticed.
        rows = [[f'say "{word}"', f'{verb} "{word}"'] for word in "abc"]
        workbook(tmp_path / "t/rows.xlsx", train=rows[:2], test=rows[2:])
        assert "100.0" in sh("cpg run t").stdout
        assert sh("cpg predict", stdin='say "z"').stdout == f'{verb} "z"\n'
    assert "would overwrite" in sh("cpg train t --out t/rows.xlsx", status=1).stderr
