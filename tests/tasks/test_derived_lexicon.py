"""Deriving a lexicon, on a small language of orders to machines."""

import pytest

import cpg
from cpg_data.execution.workers import Workers
from cpg_data.tasks.lexicon import derive_lexicon
from cpg_data.workspace.build import build
from cpg_data.workspace.workspace import Workspace

SETTINGS = r"""
lexicon = "lexicon.tsv"
splits = { train = "train.tsv", test = "test.tsv" }

[derive_lexicon.marks]
call = '(?P<lemma>\w+)@(?P<at>\w+)'
argument = '(?P<lemma>\w+)@(?P<at>\w+)\(\w'
thing = '\((?P<lemma>\w+)\)'

[derive_lexicon.after]
denied = ["never"]

[derive_lexicon.groups]
things = { classes = ["THING"], seen = ["thing"] }
alone = { classes = ["ALONE"], seen = ["call"], never = ["call argument"] }
taking = { classes = ["TAKING", "ALSO"], seen = ["call argument"] }
denied = { classes = ["DENIED"], seen = ["denied call"] }
"""
TRAIN = """\
it halts\thalt@1()
it halted\thalt@1()
it lifts box\tlift@1(box)
it lifted\tlift@1()
never spins\tspin@1()
"""
DERIVED = {
    "THING": {"box": "box"},
    "ALONE": dict.fromkeys(["halt", "halts", "halted"], "halt"),
    "TAKING": dict.fromkeys(["lift", "lifts", "lifted"], "lift"),
    "ALSO": dict.fromkeys(["lift", "lifts", "lifted"], "lift"),
    "DENIED": dict.fromkeys(["spin", "spins"], "spin"),
}


@pytest.fixture
def here(tmp_path):
    return Workspace(tmp_path, Workers(jobs=1))


def derived(task, space):
    return derive_lexicon(task, space.training_rows(task))


def test_classes_follow_frames_with_no_grammar_lexicon_or_test_file(make_task, here):
    assert derived(make_task(SETTINGS, train_tsv=TRAIN), here) == DERIVED


def test_the_command_writes_a_lexicon_that_the_task_reads(make_task, sh):
    grammar = 'start: "it" TAKING THING\n%declare TAKING THING\n%ignore " "'
    task = make_task(SETTINGS, train_tsv=TRAIN, grammar_lark=grammar)
    sh(f"cpg-data lexicon {task.folder} --out {task.folder}/lexicon.tsv")
    assert cpg.Parser(task.grammar).recognise("it lifted box")


def test_another_training_file_is_read_when_swapped_in(make_task, here):
    task = make_task(
        SETTINGS,
        train_tsv="it naps\tnap@1()\n",
        other_tsv=TRAIN,
        grammar_lark='start: "it" ALONE\n%declare ALONE\n%ignore " "',
        lexicon_tsv="naps\tALONE\n",
    )
    assert derived(task, here)["ALONE"] == {"nap": "nap", "naps": "nap"}
    build(task, here, ["train"], {"train": task.folder / "other.tsv"})
    assert derived(task, here) == DERIVED


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SETTINGS, "", r"no \[derive_lexicon\] table"),
        (r"'\((?P<lemma>\w+)\)'", "'('", "`derive_lexicon.marks.thing` is not a pattern"),
        (r"'\((?P<lemma>\w+)\)'", "'box'", "thing` needs a group"),
        ('["thing"]', '["thin"]', "things.seen` names 'thin', which is not a mark"),
        ('classes = ["THING"], ', "", "things.classes` is missing"),
        ("never = ", "nevr = ", "did you mean `never`"),
        ("spin@1", "spin@2", "Line 5 .* has 2 words"),
        ("spin@1", "spin@x", "Line 5 .* puts 'spin' at 'x'"),
    ],
)
def test_mistakes_are_named(make_task, here, old, new, message):
    with pytest.raises(cpg.DataError, match=message):
        derived(make_task(SETTINGS.replace(old, new), train_tsv=TRAIN.replace(old, new)), here)
