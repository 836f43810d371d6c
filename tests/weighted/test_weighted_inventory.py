"""What the weighted learner reads off its rows before it trains: modules, types and spellings."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from weighted_rows import orders

from cpg.learn.weighted.calibration import calibrate
from cpg.learn.weighted.habits import find_habits
from cpg.learn.weighted.inventory import links_of, take_inventory
from cpg.trees import read_tree
from cpg.weighted.automaton import Trees
from cpg.weighted.decoder import Reading
from cpg.weighted.modules import Node, Spelling
from cpg.weighted.words import split_words


def inventory_of(rows, lexicon=None):
    sentences, trees = [split_words(a) for a, _ in rows], [read_tree(b) for _, b in rows]
    return take_inventory(sentences, trees, lexicon or {})


def assert_rebuilt(rows):
    """Each row's tree is well typed, and is written as the row's output."""
    inventory = inventory_of(rows)
    modules = inventory.modules
    first_slot = Trees(modules, inventory.fillers).first_slot

    def write(node):
        return node.value or modules[node.module].write([*map(write, node.children)])

    assert [write(tree) for tree in inventory.trees] == [output for _, output in rows]
    for tree in inventory.trees:
        for parent, slot, child in links_of(tree, modules):
            assert child in inventory.fillers[first_slot[parent] + slot]


@pytest.mark.parametrize("notation", ["json", "calls", "s-expressions"])
def test_modules_write_the_outputs_back(notation):
    assert_rebuilt(orders(60, notation))


def test_a_call_may_have_many_arguments():
    assert_rebuilt([("x", f"f({', '.join('abcdefghijk')})"), ("y", "g(a)")])


_VALUES = st.recursive(
    st.sampled_from([None, 1, 2, 3, "x", "y z"]),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from("abcdef"), inner),
    max_leaves=8,
)


@given(st.lists(_VALUES, min_size=1, max_size=4))
def test_any_json_is_written_back(values):
    assert_rebuilt([("1 2 3 x y z", json.dumps(value)) for value in values])


@pytest.mark.parametrize(
    ("values", "spelling"),
    [
        ("'new york' | 'rome' | 'oslo'", Spelling("'", " ", "lower")),
        ("new_york | rome | oslo", Spelling("", "_", "lower")),
        ('"New York" | "Rome" | "Oslo"', Spelling('"', " ", "same")),
        ("NEW-YORK | ROME | OSLO", Spelling("", "-", "upper")),
    ],
)
def test_the_spelling_of_names_is_learned(values, spelling):
    outputs = [f"city({value})" for value in values.split(" | ")]
    rows = [*zip(["to New York", "to Rome", "Oslo please"], outputs), ("stay", "stay()")]
    assert [m.spelling for m in inventory_of(rows).modules if m.spelling] == [spelling]


@given(st.text("ab 01-.\"'\\,()", min_size=1, max_size=5).map(str.strip).filter(bool))
def test_a_copied_value_is_always_one_leaf(words):
    for spelling in Spelling(), Spelling("'"), Spelling('"'), Spelling(number=True):
        if value := spelling.write(words):
            assert [child.symbol for child in read_tree(f"f({value})").children] == [value]
            if spelling.number or spelling.quote == '"':
                json.loads(value)


def test_types_keep_apart_slots_that_share_no_filler():
    inventory = inventory_of([("p", "f(a, x)"), ("q", "f(b, y)"), ("r", "g(b)"), ("s", "g(c)")])
    types = {" ".join(inventory.modules[m].symbol for m in some) for some in inventory.fillers}
    assert types == {"f g", "a b c", "x y"}


def test_a_function_passed_by_name_may_be_any_function():
    rows = [("p", "most(size, x)"), ("q", "size(x)"), ("r", "age(x)"), ("s", "most(cost, x)")]
    texts = {module.texts for module in inventory_of(rows).modules}
    assert {("age",), ("cost(", ")")} <= texts


@pytest.mark.parametrize(
    ("lists", "expected"),
    [(["a, b", "b, c", "a, b, c", "a, b"], "abc"), (["a, b", "b, a", "c, b, a", "a, b, c"], "cab")],
)
def test_a_list_is_sorted_only_if_the_outputs_sort_it(lists, expected):
    inventory = inventory_of([("x", f"[{items}]") for items in lists])
    number = {module.symbol: index for index, module in enumerate(inventory.modules)}
    (habit,) = find_habits(inventory).values()
    arranged = habit.arrange([Node(number[symbol]) for symbol in "cab"], inventory.modules)
    assert "".join(inventory.modules[node.module].symbol for node in arranged) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Straße 5pm, -3.5", "strasse 5 pm , -3.5"),
        ("東京の人口", "東 京 の 人 口"),
        ("Bu\u0308ro B\u00dcRO", "büro büro"),
        ("Сколько рек? दिल्ली", "сколько рек ? दिल्ली"),
    ],
)
def test_any_script_is_split_into_words(text, words):
    assert split_words(text).words == tuple(words.split())


def test_the_threshold_keeps_nineteen_answers_in_twenty_right():
    random = np.random.default_rng(0)

    def sample(size):
        """The chart's probability is too high here: a guess is right with its square."""
        chances = random.beta(2, 0.3, size)
        readings = [Reading(None, Node(0, end=5), chance, [], 0, 0) for chance in chances]
        return readings, random.random(size) < chances**2

    confidence = calibrate(*sample(2000))
    readings, is_right = sample(4000)
    answered = np.array([not confidence.refusal(reading) for reading in readings])
    assert is_right.mean() < 0.85 and answered.mean() > 0.5
    assert is_right[answered].mean() == pytest.approx(0.95, abs=0.015)
