"""Commands in orders, and with outputs, that a script might choose."""

import json

import pytest

import cpg
import cpg_data


@pytest.mark.parametrize(
    "train",
    ["cp t/train.tsv e.tsv && cpg train t --examples e.tsv && rm e.tsv",
     "cat t/train.tsv | cpg train t --examples /dev/stdin"],
)  # fmt: skip
def test_a_model_outlives_its_examples_until_the_grammar_changes(sh, train):
    sh(f"cpg-data init t && {train}")
    assert json.loads(sh("cpg eval --json").stdout)["splits"]["test"]["accuracy"] == 100
    sh("""sed -i.old 's/"ball"/"ball" | "dax"/' t/grammar.lark""")
    assert "examples are gone" in sh("cpg eval", status=1).stderr


def test_a_file_sent_to_standard_output_has_it_to_itself(sh, tmp_path):
    rows = sh("cpg-data fewshot robot --size 3 --out /dev/stdout").stdout.splitlines()
    assert [row.count("\t") for row in rows] == [2, 2, 2]
    assert "provenance" not in sh("cpg-data export --out /dev/stdout > few.tsv").stderr
    assert (tmp_path / "few.tsv").read_text().splitlines() == rows
    sh("cpg-data fewshot --strategy all && cpg train --out /dev/stdout | cat > m.json")
    assert cpg.load(tmp_path / "m.json").translate("pick up A") == "grab ( A )"


def test_a_swapped_file_is_not_written_over(sh):
    sh("cpg-data init t && cp t/train.tsv mine.tsv && cpg-data build t --split train=mine.tsv")
    assert "would overwrite" in sh("cpg-data fewshot --out mine.tsv", status=1).stderr


def test_selection_does_not_hide_a_second_output(sh, tmp_path):
    sh("cpg-data init t")
    (first, *_) = cpg_data.select(tmp_path / "t", root=tmp_path)
    with (tmp_path / "t/train.tsv").open("a") as file:
        file.write(f"{first.input}\tother\nnonsense\tX\n")
    assert f"lines {first.line} and 17" in sh("cpg-data build t").stdout
    said = sh("cpg run t --strategy new-types", status=1).stderr
    assert all(part in said for part in (f"line {first.line}:", "line 17:", "1 unparsed"))


def test_a_swapped_file_keeps_its_columns_and_is_missed(sh, tmp_path):
    (tmp_path / "rows.csv").write_text("done;said\ngrab ( A );pick up A\n")
    sh("cpg-data build robot --split test=rows.csv --input-column said --output-column done")
    scored = json.loads(sh("cpg eval --json").stdout)["splits"]["test"]
    assert (scored["rows"], scored["right"]) == (1, 1)
    assert "cpg-data build robot" in sh("rm rows.csv && cpg eval", status=1).stderr
    assert "pipe" in sh("cpg-data build robot --split test=/dev/stdin", status=1).stderr


def test_a_model_is_not_replaced_in_silence(sh):
    assert "no model yet" in sh("cpg eval robot").stderr
    assert "Training" not in sh("cpg eval").stderr
    assert "examples have changed" in sh("cpg-data fewshot --size 12 && cpg eval").stderr


def test_an_export_into_a_closed_pipe_ends_quietly(sh):
    done = sh("cpg-data export scan --split test --out /dev/stdout | head -1")
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_a_bare_predict_uses_the_model_trained_last_and_names_it(sh, tmp_path):
    def predicted():
        done = sh("cpg predict", stdin="pick up A")
        return done.stdout.strip(), done.stderr.splitlines()[-1].split()[1]

    assert "--model" in sh("cpg predict", status=1).stderr
    sh("cpg-data init t && cpg-data build t && sed s/grab/take/ t/train.tsv > new.tsv")
    assert predicted() == ("grab ( A )", "derived/t/model.json")
    train = "cpg train --grammar t/grammar.lark --examples new.tsv"
    sh(f"{train} && cpg eval t")
    assert predicted() == ("take ( A )", "derived/grammar.json")
    assert "take" in sh("cpg explain 'pick up A'").stdout
    sh("cpg train t")
    assert predicted() == ("grab ( A )", "derived/t/model.json")
    sh(f"{train} --out kept.json")
    assert predicted() == ("take ( A )", "kept.json")
    assert "pipe" in sh(f"{train} --out /dev/stdout && cpg predict", status=1).stderr


@pytest.mark.parametrize(
    "command",
    ["cpg train", "cpg eval", "cpg predict", "cpg run t", "cpg-data fewshot", "cpg-data stats",
     "cpg-data export --out few.tsv"],
)  # fmt: skip
def test_an_edited_strategy_takes_effect(sh, tmp_path, command):
    sh("cpg-data init t && cpg-data fewshot t --strategy random --size 12")
    settings = tmp_path / "t/task.toml"
    settings.write_text(settings.read_text().replace('= "all"', '= "new-parses"'))
    sh(command)
    assert json.loads((tmp_path / "derived/t/subset.json").read_text())["strategy"] == "new-parses"


def test_a_damaged_or_replaced_model_is_trained_again(sh, tmp_path):
    sh("cpg-data init t && sed s/grab/take/ t/train.tsv > new.tsv")
    sh("cpg train t --examples new.tsv --out other.json && cpg train t")
    for damage in "cp other.json", "echo >>", "rm":
        done = sh(f"{damage} derived/t/model.json && cpg predict", stdin="pick up A")
        assert (done.stdout, "Training t" in done.stderr) == ("grab ( A )\n", True)
