"""Substitution programs, gaps and the learned dictionary, on small languages."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from task_helpers import answer, learn

import cpg

SUPPLIED = '[programs]\nkind = "substitution"\ndictionary = "dictionary.toml"\n'
LEARNERS = pytest.mark.parametrize("learner", ["exact", "gumbel"])


# Two groups and a link. A group's one object is its first item.
LINKS = """
start: group LINK group -> link
group: ITEM | TAG ITEM ITEM -> tagged
ITEM: /[pqr]/
TAG: "tag"
LINK: "link"
%ignore " "
"""
LINK_ENTRIES = """
ITEM = { objects = ["{lemma}"] }
TAG = { terms = ["tag {y} {y}"] }
LINK = { terms = ["link {y}"] }
"""
GROUPS = [*itertools.product("pqr"), *itertools.product("pqr", "pqr")]
PAIRS = list(itertools.product(GROUPS, GROUPS))
# For each slot of a tag, an item or None to leave it open; then a group for each slot of the
# left group, of the right group and of the link.
MEANINGS = list(itertools.product(*[[0, 1, None]] * 2, *[[0, 1]] * 5))


def sentence_of(pair):
    return " link ".join(" ".join(["tag"] * (len(group) - 1) + [*group]) for group in pair)


def output_of(meaning, pair):
    def terms(group, groups_for_open_slots):
        heads = (pair[side][0] for side in groups_for_open_slots)
        if len(group) == 1:
            return []
        return ["tag " + " ".join(next(heads) if k is None else group[k] for k in meaning[:2])]

    link = f"link {pair[meaning[6]][0]}"
    return " AND ".join([*terms(pair[0], meaning[2:4]), link, *terms(pair[1], meaning[4:6])])


@pytest.fixture(scope="module")
def links(make_task):
    return make_task(SUPPLIED, grammar_lark=LINKS, dictionary_toml=LINK_ENTRIES)


SOME_PAIRS = st.lists(st.sampled_from(PAIRS), min_size=1, max_size=5, unique=True)


@given(SOME_PAIRS, st.lists(st.sampled_from(MEANINGS), min_size=1, max_size=2))
def test_the_exact_learner_against_every_program(links, pairs, labellers):
    labelled = {pair: output_of(m, pair) for pair, m in zip(pairs, itertools.cycle(labellers))}
    rows = [(sentence_of(pair), output) for pair, output in labelled.items()]
    fitting = [m for m in MEANINGS if all(output_of(m, p) == o for p, o in labelled.items())]
    if not fitting:
        with pytest.raises(cpg.LearningError):
            learn(links, rows)
        return
    model = learn(links, rows)
    assert [(sentence, answer(model, sentence)) for sentence, _ in rows] == rows
    # The simplest programs leave no slot open. An answer is one that they all give.
    simplest = [meaning for meaning in fitting if None not in meaning]
    for pair in PAIRS:
        if output := answer(model, sentence_of(pair)):
            assert any(output_of(meaning, pair) == output for meaning in fitting)
            assert all(output_of(meaning, pair) == output for meaning in simplest)


def test_equal_words_leave_a_slot_open_to_doubt(links):
    model = learn(links, [("p link p", "link p")])
    assert model.translate("q link q") == "link q"
    with pytest.raises(cpg.UnsettledError, match="leave link open"):
        model.translate("p link q")


CIRCUITS = """
start: fact | WHICH "does" open_fact -> query
fact: part action -> fact
action: LINK part -> link | GATE "while" fact -> gate
part: ID | KIND "which" open_fact -> select

open_fact: hole action -> fact | part open_action -> fact
open_action: LINK hole -> link | GATE "while" open_fact -> gate
hole:

ID: /[A-Z][0-9]/
KIND: "pump" | "valve"
LINK: "feeds" | "drains"
GATE: "runs" | "stops"
WHICH: "what"
%ignore " "
"""
CIRCUIT_ENTRIES = """
ID = { objects = ["{lemma}"] }
WHICH = { objects = ["_"] }
KIND = { terms = ["new {lemma} {x}"], objects = ["{x}"] }
LINK = { terms = ["{x} = {lemma} {y} {y}"], objects = ["{x}"] }
GATE = { terms = ["{x} = {lemma} {y} if {y}"], objects = ["{x}"] }
"""
CIRCUIT_LAYOUT = 'variable = "v {}"\nseparator = " , "\nfront = "new"\nfront_separator = " : "\n'
CIRCUIT_ROWS = [
    ("A1 feeds B2", "v 1 = feeds A1 B2"),
    ("A1 runs while B2 drains C3", "v 1 = runs A1 if v 4 , v 4 = drains B2 C3"),
    ("what does A1 feeds", "v 3 = feeds A1 _"),
    ("A1 feeds pump which B2 drains", "new pump v 2 : v 1 = feeds A1 v 2 , v 5 = drains B2 v 2"),
]
UNSEEN_GAPS = {
    "what does feeds A1": "v 2 = feeds _ A1",
    "what does A1 stops while B2 runs while C3 feeds": (
        "v 3 = stops A1 if v 6 , v 6 = runs B2 if v 9 , v 9 = feeds C3 _"
    ),
    "what does valve which pump which feeds A1 drains feeds": (
        "new valve v 2 : new pump v 4 : v 6 = feeds v 4 A1 , v 8 = drains v 4 v 2 , "
        "v 9 = feeds v 2 _"
    ),
}


@pytest.fixture(scope="module")
def circuits(make_task):
    settings = SUPPLIED + CIRCUIT_LAYOUT + 'gaps = ["hole"]'
    return make_task(settings, grammar_lark=CIRCUITS, dictionary_toml=CIRCUIT_ENTRIES)


@LEARNERS
def test_gaps_in_places_that_no_example_shows(circuits, learner, tmp_path):
    learn(circuits, CIRCUIT_ROWS, learner=learner).save(tmp_path / "model.json")
    model = cpg.load(tmp_path / "model.json")
    assert {sentence: model.translate(sentence) for sentence in UNSEEN_GAPS} == UNSEEN_GAPS


def test_a_rule_that_binds_a_gap_has_to_be_taught(circuits):
    with pytest.raises(cpg.UnsettledError, match="No example taught the rule query"):
        learn(circuits, CIRCUIT_ROWS[:2]).translate("what does A1 feeds")


def test_without_the_setting_an_empty_rule_is_no_gap(make_task):
    settings = SUPPLIED + CIRCUIT_LAYOUT
    task = make_task(settings, grammar_lark=CIRCUITS, dictionary_toml=CIRCUIT_ENTRIES)
    with pytest.raises(cpg.LearningError, match="No model fits"):
        learn(task, CIRCUIT_ROWS)


@pytest.fixture(scope="module")
def no_dictionary(make_task):
    settings = '[programs]\nkind = "substitution"\ngaps = ["hole"]\n' + CIRCUIT_LAYOUT
    return make_task(settings, grammar_lark=CIRCUITS)


def test_the_dictionary_is_learned(no_dictionary, circuits):
    rows = [
        *CIRCUIT_ROWS[:2],
        (
            "valve which drains B2 feeds C3",
            "new valve v 0 : v 2 = drains v 0 B2 , v 4 = feeds v 0 C3",
        ),
    ]
    model, supplied = learn(no_dictionary, rows), circuits.semantics.dictionary
    for name in "ID", "KIND", "LINK", "GATE":
        assert model.programs[name].terms == supplied[name].terms
    sentence = "pump which valve which feeds A1 drains stops while B2 feeds C3"
    assert model.translate(sentence) == learn(circuits, CIRCUIT_ROWS).translate(sentence)
    with pytest.raises(cpg.UnsettledError, match="No example taught the word WHICH"):
        model.translate("what does A1 feeds")


def test_a_learned_dictionary_names_rows_that_no_entry_fits(no_dictionary):
    rows = [("A1 feeds B2", "v 1 = feeds A1 B2"), ("A1 drains C3", "v 1 = drains A1 to C3")]
    with pytest.raises(cpg.LearningError, match="A1 drains C3"):
        learn(no_dictionary, rows)


def test_the_gumbel_learner_needs_a_dictionary(no_dictionary):
    with pytest.raises(cpg.LearningError, match="needs a dictionary"):
        learn(no_dictionary, CIRCUIT_ROWS, learner="gumbel")


def test_a_later_dictionary_file_adds_and_replaces_entries(make_task):
    task = make_task(
        '[programs]\nkind = "substitution"\ndictionary = ["first.toml", "second.toml"]',
        grammar_lark=LINKS,
        first_toml=LINK_ENTRIES,
        second_toml='LINK = { terms = ["join {y}"] }',
    )
    assert learn(task, [("p link q", "join q")]).translate("q link r") == "join r"


@pytest.mark.parametrize(
    ("settings", "entry", "message"),
    [
        ("", "", "no entry for LINK"),
        ("", 'LINK = { terms = ["link({y})"] }', r"`LINK` has 'link\(\{y\}\)'"),
        ("", 'LINK = { terms = ["{lema}"] }', "`LINK` has '{lema}'"),
        ("", 'LINK = { terms = [" "] }', "`LINK` has an empty term"),
        ("", 'LINK = { objects = ["{y}"] }', "`LINK` must have objects of one token"),
        ("", 'LINK = { objects = ["a b"] }', "`LINK` must have objects of one token"),
        ("", 'LINK = { term = ["a"] }', "did you mean `terms`"),
        ("", 'LINK = "link {y}"', "`LINK` must be a table"),
        ('gaps = ["group"]', "LINK = {}", "The gap group needs an empty rule"),
    ],
)
def test_mistakes_in_a_dictionary_are_named(make_task, settings, entry, message):
    entries = LINK_ENTRIES.partition("LINK")[0] + entry
    task = make_task(SUPPLIED + settings, grammar_lark=LINKS, dictionary_toml=entries)
    with pytest.raises(cpg.CPGError, match=message):
        learn(task, [("p link q", "link q")])


def test_the_gumbel_trainer_reaches_any_object_from_any_slot(make_task):
    """One rule with 260 slots, a third of which want the last of its 27 objects."""
    grammar = f'start: LINK{" ITEM" * 27}\nITEM: /i[0-9]+/\nLINK: "link"\n%ignore " "\n'
    entries = f'ITEM = {{ objects = ["{{lemma}}"] }}\nLINK = {{ terms = ["link{" {y}" * 260}"] }}'
    task = make_task(SUPPLIED, grammar_lark=grammar, dictionary_toml=entries)

    def row(first):
        items = [f"i{first + k}" for k in range(27)]
        wanted = itertools.islice(itertools.cycle([items[-1], items[0], items[1]]), 260)
        return " ".join(["link", *items]), " ".join(["link", *wanted])

    sentence, output = row(50)
    assert learn(task, [row(0)], learner="gumbel").translate(sentence) == output


def test_precedence_is_learned_by_word_with_slots_too(make_task):
    grammar = 'start: e\ne: e OP e | ITEM\nITEM: /[p-z]/\nOP: "of" | "and"\n%ignore " "\n'
    entries = 'ITEM = { objects = ["{lemma}"] }\nOP = { terms = ["{lemma} {y} {y}"] }'
    task = make_task(SUPPLIED, grammar_lark=grammar, dictionary_toml=entries)
    rows = [("p of q", "of p q"), ("q and r", "and q r"), ("p of q of r", "of p q AND of q r")]
    model = learn(task, rows)
    assert model.translate("x of y of z") == "of x y AND of y z"
    assert answer(model, "x and y and z") is None
