"""The weighted model as users meet it: trained, saved, asked, explained and scored."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from row_files import write_rows
from weighted_rows import orders

import cpg
import cpg_data
from cpg.learn.weighted import learner
from cpg.learn.weighted.trainer import Effort
from cpg.model.store import read_document, write_document
from cpg_data.cli.sweep import sweep
from cpg_data.execution.workers import Workers
from cpg_data.tasks.task import load_task
from cpg_data.training.current import current_model
from cpg_data.workspace.workspace import Workspace

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format-2" / "weighted.json"
LAMP = '{"intent": "on", "slots": {"device": "lamp", "room": "kitchen"}}'
choice = import_module("cpg.learn.choice")


def train(rows, steps, **options):
    """These languages are small, so a few steps of training are enough."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learner, "FULL", Effort(1, steps, steps))
        patch.setattr(learner, "TRIAL", Effort(1, 2, 2))
        return cpg.induce(rows, learner="weighted", **options)


@pytest.fixture(scope="module")
def model():
    return cpg.load(FIXTURE)


@pytest.mark.parametrize("notation", ["json", "s-expressions"])
def test_it_learns_each_notation_and_survives_its_file(notation, tmp_path):
    learned, unseen = train(orders(120, notation), 50), orders(40, notation, seed=1)
    outputs = learned.translate_many([sentence for sentence, _ in unseen], best_guess=True)
    assert sum(output == row[1] for output, row in zip(outputs, unseen)) >= 38
    learned.save(tmp_path / "m.json")
    sentences = [sentence for sentence, _ in unseen[:5]]
    again = cpg.load(tmp_path / "m.json").guesses(sentences)
    assert [guess[:2] for guess in again] == [guess[:2] for guess in learned.guesses(sentences)]


def test_a_lexicon_adds_names_and_how_to_write_them(tmp_path):
    (tmp_path / "names.tsv").write_text("wine cellar\troom\nloo\troom\tbathroom\n")
    learned = train(orders(120, "calls"), 50, lexicon=tmp_path / "names.tsv")
    sentences = ["stop the fan in the wine cellar", "stop the fan in the loo"]
    assert learned.translate_many(sentences, best_guess=True) == [
        "off(device=blower, room='wine cellar')",
        "off(device=blower, room='bathroom')",
    ]
    (tmp_path / "names.tsv").write_text("loo\tplace\n")
    with pytest.raises(cpg.LearningError, match=r"class PLACE.*ROOM"):
        train(orders(20), 1, lexicon=tmp_path / "names.tsv")


def test_the_same_seed_gives_the_same_file(tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        train(orders(12), 2, seed=seed).save(tmp_path / name)
    a, b, c = (read_document(tmp_path / name)["weights"] for name in "abc")
    assert a == b != c


def test_the_model_does_not_depend_on_the_number_of_cores(tmp_path, monkeypatch):
    monkeypatch.setattr(learner, "FULL", Effort(1, 3, 3, ensemble_steps=9))
    monkeypatch.setattr(learner, "TRIAL", Effort(1, 2, 2))
    for cores in 1, 4:
        monkeypatch.setattr(learner.loky, "cpu_count", lambda cores=cores: cores)
        cpg.induce(orders(40), learner="weighted").save(tmp_path / str(cores))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "4").read_bytes()


def test_a_guess_that_drops_a_word_is_less_sure(tmp_path):
    """No row has both words, so the model can write only one of their symbols."""
    rows = [(f"{word} {n}", f"go({word.upper()})") for word in ("up", "down") for n in range(20)]
    train(rows, 15).save(tmp_path / "m.json")
    file = read_document(tmp_path / "m.json")
    write_document(tmp_path / "without.json", file | {"expectations": {}})
    (whole, part), (whole_before, part_before) = (
        cpg.load(tmp_path / name).guesses(["up 3", "up down 3"])
        for name in ("m.json", "without.json")
    )
    assert whole.probability == whole_before.probability
    assert part.probability < part_before.probability / 2


def test_one_row_is_enough_and_rows_too_long_are_named():
    learned = train([("go", "go()"), ("very " * 100, "stop()")], 2)
    assert learned.translate("go", best_guess=True) == "go()"
    assert [row[:6] for row in learned.signature["left_out"]] == ["line 2"]


def test_other_outputs_get_a_clear_message():
    with pytest.raises(cpg.LearningError, match=r"(?s)function calls, s-expressions or JSON.*JUMP"):
        train([("jump", "f(x)"), ("jump twice", "JUMP JUMP")], 1)


def test_training_keeps_to_a_time_limit():
    with pytest.raises(cpg.LearningError, match="--time-limit"):
        train(orders(12), 2, time_limit=0)


def test_new_names_and_numbers_are_copied(model):
    output = model.translate("Set the fan in the Cellar to 150!", best_guess=True)
    assert json.loads(output)["slots"] == {"device": "blower", "room": "cellar", "value": 150}


def test_outputs_are_well_formed_whatever_the_input(model):
    sentences = ['in the "a\\" } to 007', "in the hall in the study in the attic fan", "to to 1 2"]
    for output in model.translate_many(sentences, best_guess=True):
        pairs = json.loads(output, object_pairs_hook=list)
        assert [key for key, _ in pairs] == ["intent", "slots"]
        assert len(dict(pairs[1][1])) == len(pairs[1][1])


@pytest.mark.parametrize("text", ["what is the capital of France", "hello", "the"])
def test_other_text_is_refused_unless_a_guess_is_asked_for(model, text):
    with pytest.raises(cpg.UnsureError):
        model.translate(text)
    assert "intent" in json.loads(model.translate(text, best_guess=True))


def test_a_long_or_empty_sentence_is_refused(model):
    errors = model.translate_many(["fan " * 61, "x" * 10**7, " "], best_guess=True)
    assert [type(error) for error in errors] == [cpg.LimitError, cpg.LimitError, cpg.ParseError]
    assert json.loads(model.translate("please " * 57 + "stop the fan", best_guess=True))


def test_a_guess_does_not_depend_on_its_batch(model):
    sentences = [sentence for sentence, _ in orders(30, seed=2)]
    alone = [model.guesses([sentence])[0][:2] for sentence in sentences]
    assert [guess[:2] for guess in model.guesses(sentences)] == alone


def test_explain_says_which_words_gave_which_symbol(model):
    explanation = model.explain("turn on the light in the kitchen")
    sources = {part.output: part.program for part in explanation.parts}
    assert (sources['"lamp"'], sources['"kitchen"']) == ("from: light", "copied")
    assert explanation.output == LAMP and explanation.probability > 0.9


def test_translation_needs_no_torch():
    code = "import cpg, sys; cpg.load(sys.argv[1]).translate('stop the fan'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, FIXTURE], text=True).split()
    assert "numpy" in loaded and "torch" not in loaded


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file["fillers"].pop(),
        lambda file: file["fillers"][0].append(0),
        lambda file: file["modules"][1].update(texts=[]),
        lambda file: file["weights"]["enter"].update(shape=[1]),
        lambda file: file["weights"].pop("link"),
        lambda file: file["features"].pop(),
        lambda file: file["habits"][0].update(module=999),
    ],
)
def test_a_malformed_file_is_refused_on_loading(damage, tmp_path):
    file = read_document(FIXTURE)
    damage(file)
    write_document(tmp_path / "m.json", file)
    with pytest.raises(cpg.ModelError, match="is damaged"):
        cpg.load(tmp_path / "m.json")


def test_predict_refuses_by_default_and_guesses_on_request(sh):
    stdin = "turn on the light in the kitchen\nstart a fire with matches\n"
    done = sh(f"cpg predict --model {FIXTURE}", status=1, stdin=stdin)
    assert done.stdout == f"{LAMP}\n\n" and "line 2" in done.stderr
    lines = sh(f"cpg predict --model {FIXTURE} --best-guess --json", stdin=stdin).stdout
    sure, unsure = map(json.loads, lines.splitlines())
    assert sure["probability"] > unsure["probability"] and unsure["output"]
    assert "weighted model" in sh(f"cpg show --model {FIXTURE}", status=1).stderr


def test_reports_give_both_accuracies_and_the_curve(model, sh, tmp_path):
    rows = [*orders(18, seed=3), ("kindly hurry start fan", orders(1)[0][1])]
    rows.append(("kindly hurry stop fan", '{"intent": "off", "slots": {"device": "blower"}}'))
    found = cpg_data.evaluate(model, rows).to_dict()["splits"]["test"]
    assert (found["right"], found["best_guess"]["right"], found["causes"]["unsure"]) == (18, 19, 2)
    assert found["answered"] == {"rows": 18, "right": 18}
    assert [found["coverage_curve"][-1][key] for key in ("answered", "right")] == [20, 19]
    write_rows(tmp_path / "test.tsv", rows)
    printed = sh(f"cpg eval --model {FIXTURE} --examples test.tsv --html r.html").stdout
    assert "test 20 95.0 90.0 100.0" in " ".join(printed.split())
    assert "Accuracy against the share answered" in (tmp_path / "r.html").read_text()


def test_a_task_with_no_grammar_is_trained_and_swept(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(learner, "FULL", Effort(1, 12, 12))
    monkeypatch.setattr(learner, "TRIAL", Effort(1, 1, 1))
    write_rows(tmp_path / "train.tsv", orders(40))
    write_rows(tmp_path / "test.tsv", orders(20, seed=1))
    settings = 'learner = "weighted"\n[splits]\ntrain = "train.tsv"\ntest = "test.tsv"\n'
    (tmp_path / "task.toml").write_text(settings)
    task, space = load_task(tmp_path), Workspace(tmp_path, Workers(1))
    assert current_model(task, space).model.signature["learner"] == "weighted"
    monkeypatch.chdir(tmp_path)
    sweep(str(tmp_path), sizes="own,2", seeds=1, jobs=1, as_json=True)
    every, few = json.loads(capsys.readouterr().out)["runs"]
    assert (every["examples"], few["examples"]) == (len(set(orders(40))), 2)
    assert few["right"] < every["right"]


@pytest.mark.parametrize(
    ("exact", "weighted", "chosen"),
    [
        ((10, 0, 0), None, "exact"),
        ((5, 5, 0), (8, 2, 0), "weighted"),
        ((7, 3, 0), (8, 0, 2), "exact"),
        (None, (1, 9, 0), "weighted"),
    ],
)
def test_the_choice_goes_by_held_out_rows(exact, weighted, chosen, monkeypatch):
    def learned(kind, counts):
        held_out = dict(zip(("right", "refused", "wrong"), counts))
        return SimpleNamespace(signature={"learner": kind, "held_out": held_out})

    def induce_grammar(*_, **__):
        if not exact:
            raise cpg.NoGrammarError("None was found.")
        return SimpleNamespace(model=learned("exact", exact))

    monkeypatch.setattr(choice, "induce_grammar", induce_grammar)
    monkeypatch.setattr(learner, "learn_weighted", lambda *_: learned("weighted", weighted))
    assert cpg.induce(orders(100)).signature["learner"] == chosen


def test_real_questions_look_free_and_a_grammar_does_not(space):
    for name in "geoquery", "atis":
        assert choice._looks_free(list(space.training_rows(load_task(name))))
    assert not choice._looks_free([cpg.Example(*row) for row in orders(400)])
