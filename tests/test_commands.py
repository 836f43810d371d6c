import json
import re
import subprocess
import sys

import pytest
import typer

import cpg
from cpg_data.cli import cpg as cpg_cli
from cpg_data.cli import data as data_cli
from cpg_data.io.read import read_examples
from cpg_data.tasks.task import load_task


@pytest.fixture
def robot(tmp_path):
    task = load_task("robot")
    cpg.learn(task.grammar, read_examples(task.folder / "train.tsv")).save(tmp_path / "m.json")
    return task


@pytest.mark.parametrize(("name", "cli"), [("cpg", cpg_cli), ("cpg-data", data_cli)])
def test_every_command_has_json_and_an_example(sh, name, cli):
    for command in typer.main.get_command(cli.app).commands.values():
        assert re.search(rf"Example.*{name} {command.name}", command.help, re.DOTALL), command.name
        assert any("--json" in parameter.opts for parameter in command.params), command.name
    assert cpg.__version__ in sh(f"{name} --version").stdout


def test_help_and_predict_load_no_heavy_library(sh, robot):
    for command in "cpg --help", "cpg-data --help", "cpg predict --model m.json":
        imports = sh(command, stdin="pick up A", PYTHONPROFILEIMPORTTIME="1").stderr
        assert not re.findall(r"\| +(torch|polars|lark|scipy|datasets|numpy)$", imports, re.M)


def test_the_papers_pipeline_works_as_typed(sh, mirror):
    assert "143" in sh("cpg-data build cogs", CPG_MIRROR=str(mirror)).stdout
    chosen = sh("cpg-data fewshot --strategy new-parses")
    assert "352 examples" in chosen.stdout
    assert "cogs" in chosen.stderr
    sh("cpg train")
    assert sh("cpg eval").stdout.count("100.0") > 21
    translated = sh("cpg predict", stdin="Emma ate the cake.\n").stdout
    assert translated == (
        "* cake ( x _ 3 ) ; eat . agent ( x _ 1 , Emma ) AND eat . theme ( x _ 1 , x _ 3 )\n"
    )


def test_run_needs_no_network(sh, tmp_path):
    assert re.search("(?s)100.0.*from 14 examples", sh("cpg run").stdout)
    assert (tmp_path / "derived/scan/report.html").is_file()
    assert not (tmp_path / "raw").exists()


def test_stale_inputs_are_made_again_in_the_same_way(sh, tmp_path):
    sh("cpg-data init my && cpg-data fewshot my --strategy all && cpg train")
    train = tmp_path / "my/train.tsv"
    train.write_text(train.read_text().replace("grab", "take"))
    assert sh("cpg predict", stdin="pick up Z").stdout == "take ( Z )\n"
    grammar = tmp_path / "my/grammar.lark"
    grammar.write_text(grammar.read_text().replace("[A-Z][0-9]*", "[A-Z][A-Z0-9]*"))
    assert sh("cpg predict", stdin="pick up ZZ").stdout == "take ( ZZ )\n"


def test_predict_answers_every_line(sh, robot, tmp_path):
    text = b'\xef\xbb\xbfpick up A\r\n\r\npick up dax\nsay "\xff"\nsay "caf\xc3\xa9"'
    (tmp_path / "in.txt").write_bytes(text)
    for source in "in.txt", "< in.txt":
        done = sh(f"cpg predict --model m.json {source}", status=1, PYTHONIOENCODING="ascii")
        assert done.stdout == 'grab ( A )\n\n\n\nspeak ( "café" )\n'
        assert re.fullmatch("line 3: Unknown word 'dax'.*\nline 4: .*UTF-8.*\n", done.stderr)
    lines = sh("cpg predict --model m.json --json in.txt", status=1).stdout.splitlines()
    assert [json.loads(line)["output"] for line in lines][:3] == ["grab ( A )", "", None]


def test_predict_reads_a_table(sh, robot):
    test = robot.folder / "test.tsv"
    expected = [row.output for row in read_examples(test)]
    assert sh(f"cpg predict --model m.json {test}").stdout.splitlines() == expected


def test_a_model_is_scored_on_a_file_with_no_task(sh, robot, tmp_path):
    (tmp_path / "rows.csv").write_text("said;done\npick up A;grab ( A )\npick up B;no\n")
    columns = "--input-column said --output-column done"
    done = sh(f"cpg eval --model m.json --examples rows.csv {columns} --json --html r.html")
    assert json.loads(done.stdout)["splits"]["test"]["accuracy"] == 50
    assert {file.name for file in tmp_path.iterdir()} == {"m.json", "rows.csv", "r.html"}


def test_predict_answers_a_line_before_the_next_is_sent(robot, tmp_path):
    code = "from cpg_data.cli.cpg import main; main()"
    command = [sys.executable, "-c", code, "predict", "--model", "m.json", "--jobs", "2"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, bufsize=1, **pipes) as process:
        for label in "AB":
            process.stdin.write(f"pick up {label}\n")
            assert process.stdout.readline() == f"grab ( {label} )\n"


def test_processes_translate_in_order(sh, robot):
    lines = "".join(f"pick up A{number}\n" for number in range(20_000))
    output = sh("cat > in; cpg predict --model m.json --jobs 2 in", stdin=lines).stdout
    assert output == re.sub("pick up (.*)", r"grab ( \1 )", lines)


def test_a_word_is_added_to_a_saved_model(sh, robot, tmp_path):
    grammar = (robot.folder / "grammar.lark").read_text().replace('"ball"', '"ball" | "dax"')
    (tmp_path / "g.lark").write_text(grammar)
    (tmp_path / "new.csv").write_text('pick up the red dax,"grab ( find ( cone , RED ) )"\n')
    sh("cpg train --grammar g.lark --examples new.csv --resume m.json --out n.json")
    done = sh("cpg predict --model n.json", stdin="put A onto the blue dax")
    assert done.stdout == "place ( find ( cone , BLUE ) , A )\n"


def test_exports_keep_order_and_provenance(sh, tmp_path):
    import datasets

    chosen = json.loads(sh("cpg-data fewshot robot --size 5 --out few.tsv --json").stdout)
    inputs = [row["input"] for row in chosen["examples"]]
    assert [row.input for row in read_examples(tmp_path / "few.tsv")] == inputs
    sh("cpg-data export --out saved")
    saved = datasets.load_from_disk(tmp_path / "saved")
    assert (list(saved), list(saved["fewshot"]["input"])) == (["train", "test", "fewshot"], inputs)
    provenance = json.loads((tmp_path / "saved.provenance.json").read_text())
    assert provenance["selection"]["size"] == 5
    assert len(provenance["sources"]["test"]["sha256"]) == 64
    sh("cpg-data build robot --split train=saved:fewshot")
    compared = json.loads(sh("cpg-data stats --json").stdout)["compared"]
    assert compared["train"] == compared["fewshot"]
    assert compared["train"]["test"]["unseen_words"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cpg train", "No task was built"),
        ("cpg run cog", "Did you mean cogs"),
        ("cpg run cogs", "CPG_MIRROR"),
        ("cpg run --strategy best", "Choose from new-types"),
        ("cpg train robot --learner magic", "exact or gumbel"),
        ("cpg-data build robot --split train", "NAME=FILE"),
        ("cpg-data export robot --split gen --out a.tsv", "no split 'gen'"),
        ("cpg-data init .", "left alone"),
        ("cpg predict --model none.json", "Cannot read none.json"),
        ("cpg predict --model m.json none.txt", "no such file"),
        ("cpg-data init t && cpg-data fewshot t --out t/train.tsv", "would overwrite"),
        ("cpg-data init t && cpg eval t --html t/test.tsv", "would overwrite"),
        ("cpg-data init t && cpg-data lexicon t --out t/grammar.lark", "would overwrite"),
        ("echo 'a.' > p.dyna; cpg deduce p.dyna --dot p.dyna", "would overwrite"),
        ("mkdir d; cpg train robot --out d", "Cannot write d: Is a directory"),
        ("cpg-data fewshot robot --format tsv", "goes with --out"),
        ("cpg train --grammar g.lark", "--examples"),
        ("cpg train robot --examples m.json --out m.json", "would overwrite"),
        ("printf 'a: b\\nb: (\\n' > g; cpg train --grammar g --examples m.json", "line"),
        ("printf 'pick up A\\tX\\npick up A\\tY' > e; cpg train robot --examples e", "(?s)1:.*2:"),
        ("printf 'pick A\\tX' > e; cpg train robot --examples e", 'Could come next: "up"'),
    ],
)
def test_a_mistake_gets_a_message(sh, robot, command, message):
    assert re.search(message, sh(command, status=1).stderr)


def test_a_sentence_2000_levels_deep_works_in_every_command(sh, tmp_path):
    deep, output = "very " * 2000 + "big", "V " * 2000 + "B"
    (tmp_path / "t").mkdir()
    (tmp_path / "t/grammar.lark").write_text('s: "very" s | "big"')
    (tmp_path / "t/task.toml").write_text('[splits]\ntrain = "train.tsv"\ntest = "test.tsv"')
    (tmp_path / "t/train.tsv").write_text(f"big\tB\nvery big\tV B\n{deep}\t{output}\n")
    (tmp_path / "t/test.tsv").write_text(f"very {deep}\tV {output}\n")
    assert "100.0" in sh("cpg run t").stdout
    sh(f"cpg-data fewshot --query 'very {deep}' && cpg-data stats && cpg-data export --out a.json")
    sh("cpg-data fewshot --strategy teach && cpg train --out m.json && cpg check --model m.json")
    assert sh("cpg predict --model m.json", stdin=deep).stdout == output + "\n"
    assert output in sh(f"cpg explain --model m.json '{deep}'").stdout
    scored = sh(f"echo '{output}' > p.txt; cpg score t p.txt --split test --html a.html").stdout
    assert "wrong output (1)" in scored


def test_the_next_step_after_induce_works_with_no_rows_to_test_on(sh):
    assert sh("cpg induce robot --write new").stdout.endswith("Next: cpg train new\n")
