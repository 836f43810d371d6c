import json
import os
import pty
import subprocess
import sys

import pytest
from languages import language
from learning import interview, outcomes
from synthetic import operators, synthetic

from cpg import Copy, Example, Parser, load, parse_grammar
from cpg.learn.cases import Case

GRAMMAR = 'start: "take" THING\nTHING: "cup" | "pen"\n%ignore " "\n'


@pytest.mark.parametrize("constants", [False, True])
@pytest.mark.parametrize("from_file", [False, True])
def test_scan_takes_at_most_fourteen_questions(scan, labels, some_labels, constants, from_file):
    parser = Parser(scan.grammar)
    pool = [Case(Example(s, ""), parser) for s in list(labels)[::23]] if from_file else None
    model, answers = interview(scan.grammar, Copy(constants), labels.get, pool)
    assert len(answers) <= 14
    assert outcomes(model, some_labels) == {"right": len(some_labels)}


@pytest.mark.parametrize("task", [synthetic(2), operators(2), language("regex", 0)])
def test_when_nothing_is_open_the_model_is_right(task):
    grammar = parse_grammar(task.lark)
    parser = Parser(grammar)
    model, _ = interview(
        grammar, Copy(), lambda sentence: task.translate(Case(Example(sentence, ""), parser).nodes)
    )
    assert outcomes(model, task.examples(40, 5, 60)) == {"right": 40}


def test_the_command_lists_sentences_until_nothing_is_open(sh, tmp_path, labels):
    asked = []
    while listed := sh("cpg ask scan --answers a.tsv --out m.json").stdout.splitlines():
        asked += listed
        assert len(asked) <= 14
        (tmp_path / "a.tsv").write_text("".join(f"{s}\t{labels[s]}\n" for s in asked))
    assert not load(tmp_path / "m.json").questions()


def test_the_command_picks_from_a_file_and_counts_what_does_not_parse(sh, tmp_path):
    (tmp_path / "g.lark").write_text(GRAMMAR)
    (tmp_path / "s.txt").write_text("take pen\ntake off\n")
    done = sh("cpg ask --grammar g.lark --sentences s.txt --json")
    assert json.loads(done.stdout)["sentences"] == ["take pen"]
    assert "line 2" in done.stderr


def test_answers_at_a_prompt_are_saved_at_once(tmp_path):
    (tmp_path / "g.lark").write_text(GRAMMAR)
    (tmp_path / "answers.tsv").write_text("take cup\tgrab ( CUP )")
    ours, theirs = pty.openpty()
    os.write(ours, b"grab ( PEN )\n")
    code = "from cpg_data.cli.cpg import main; main()"
    command = [sys.executable, "-c", code, "ask", "--grammar", "g.lark", "--out", "m.json"]
    subprocess.run(command, stdin=theirs, stdout=theirs, cwd=tmp_path, check=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    saved = (tmp_path / "answers.tsv").read_text()
    assert saved == "take cup\tgrab ( CUP )\ntake pen\tgrab ( PEN )\n"
    assert load(tmp_path / "m.json").translate("take pen") == "grab ( PEN )"
