"""What both learners must do."""

import subprocess
import sys

import pytest
from learning import outcomes

from cpg import CPGError, LearningError, UnsettledError, learn, load, parse_grammar
from cpg.learn.gumbel import trainer as gumbel
from cpg.learn.train import LEARNERS
from cpg.programs.copy.program import Template
from cpg_data.tasks.task import BUILT_IN

SCAN = (BUILT_IN / "scan" / "grammar.lark").read_text()


@pytest.fixture(scope="module", params=LEARNERS)
def train(request, scan):
    def run(examples, grammar=scan.grammar, **options):
        return learn(grammar, examples, semantics=scan.semantics, learner=request.param, **options)

    return run


@pytest.fixture(scope="module")
def model(train, fourteen):
    return train(fourteen)


def other_meaning(sentence):
    """`after` keeps its order, `and` swaps, an action precedes its turn, and names differ."""
    for word, step in ("after", 1), ("and", -1):
        if f" {word} " in sentence:
            return " ".join(map(other_meaning, sentence.split(f" {word} ")[::step]))
    words = sentence.split()
    times = {"twice": 2, "thrice": 3}.get(words[-1], 1)
    action = [] if words[0] == "turn" else [words[0][::-1]]
    turn = [word[0] for word in words if word in ("left", "right")]
    once = action + turn * (2 if "opposite" in words else 1)
    return " ".join(once * (4 if "around" in words else 1) * times)


def test_scan_is_learned_from_fourteen(model, some_labels):
    assert outcomes(model, some_labels) == {"right": len(some_labels)}
    assert not model.questions()


def test_other_meanings_are_learned_as_well(train, fourteen, some_labels):
    model = train([(sentence, other_meaning(sentence)) for sentence, _ in fourteen])
    tests = [(sentence, other_meaning(sentence)) for sentence, _ in some_labels]
    assert outcomes(model, tests) == {"right": len(tests)}


def test_the_same_seed_gives_the_same_model_and_curve(train, fourteen, tmp_path):
    curves = [], []
    for name, curve in zip("ab", curves):
        train(fourteen[:7], seed=3, progress=curve.append).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert curves[0] == curves[1]


def test_what_no_example_taught_is_refused(train, fourteen):
    model = train(fourteen[:4])
    with pytest.raises(UnsettledError, match="No example taught the rule twice"):
        model.translate("walk twice")


def test_resume_learns_a_word_from_one_example(train, model, some_labels, tmp_path):
    model.save(tmp_path / "old.json")
    grammar = parse_grammar(SCAN.replace('"jump"', '"jump" | "dax"'))
    new = train([("dax", "I_DAX")], grammar, resume=load(tmp_path / "old.json"))
    daxed = [(s.replace("run", "dax"), o.replace("I_RUN", "I_DAX")) for s, o in some_labels]
    assert outcomes(new, some_labels + daxed) == {"right": 2 * len(some_labels)}


def test_resume_learns_only_the_rule_that_was_edited(train, model):
    grammar = parse_grammar(SCAN.replace('move "thrice"', '"often" move'))
    new = train([("often run", "I_RUN I_RUN I_RUN I_RUN")], grammar, resume=model)
    assert new.translate("often walk and look twice").split() == 4 * ["I_WALK"] + 2 * ["I_LOOK"]
    assert new.programs == {**model.programs, "thrice": Template((0, 0, 0, 0))}


def test_resume_does_not_overwrite_what_it_keeps(train, model):
    with pytest.raises(LearningError, match="twice"):
        train([("walk twice", "I_WALK")], resume=model)


def test_weights_choose_the_parse_that_the_labels_use(train):
    grammar = parse_grammar('s: s "and" s -> and | s "after" s -> after | W\nW: "a" | "b" | "c"')
    examples = [
        *[(word, word.upper()) for word in "abc"],
        *[("a and b", "A B"), ("a after b", "B A")],
    ]
    for labelled, expected in [
        ([("a and b after c", "C A B"), ("a after b and c", "B C A")], "A C B"),
        ([("a and b after c", "A C B"), ("a after b and c", "B A C")], "C A B"),
    ]:
        assert train(examples + labelled, grammar).translate("c and b after a") == expected


def test_a_row_that_does_not_parse_is_named(train):
    with pytest.raises(LearningError, match=r"(?s)line 2: dax.*Unknown word 'dax'"):
        train([("walk", "W"), ("dax", "D")])


def test_a_stage_that_cannot_converge_names_rules_and_sentences(scan, monkeypatch):
    monkeypatch.setattr(gumbel, "TRIES", 1)
    examples = [("walk", "W"), ("run", "R"), ("walk twice", "W W"), ("run twice", "R")]
    with pytest.raises(LearningError, match=r"(?s)2-word.*at fault: twice\n.*line \d: \w+ twice"):
        learn(scan.grammar, examples, learner="gumbel")


def test_validation_is_scored_after_each_stage(scan, fourteen):
    curve = []
    learn(
        scan.grammar, fourteen[:7], learner="gumbel", validation=fourteen[:8], progress=curve.append
    )
    scores = {step.stage: step.validation for step in curve if step.validation is not None}
    assert scores == {1: 4 / 8, 2: 7 / 8}
    assert [step.step for step in curve] == list(range(1, len(curve) + 1))
    last = {step.stage: step for step in curve}
    assert [step for step in curve if step.validation is not None] == list(last.values())


def test_a_rule_that_copies_too_often_for_the_trainer_names_the_limit(scan, monkeypatch):
    monkeypatch.setattr(gumbel, "TRIES", 1)
    with pytest.raises(LearningError, match=r"(?s)at fault: twice\n.*at most 24 copies"):
        learn(scan.grammar, [("walk", "W"), ("walk twice", "W " * 25)], learner="gumbel")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"learner": "best"}, "Unknown learner"), ({"learner": "gumbel", "allow_errors": 1}, "Only")],
)
def test_impossible_options_are_refused(scan, fourteen, options, message):
    with pytest.raises(CPGError, match=message):
        learn(scan.grammar, fourteen, **options)


def test_the_exact_learner_loads_neither_torch_nor_scipy():
    code = (
        "import cpg, sys; cpg.learn(cpg.parse_grammar('s: \"a\"'), [('a', 'A')]);"
        "print({'torch', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
