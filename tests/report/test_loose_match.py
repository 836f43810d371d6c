import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpg.programs.copy.kind import Copy
from cpg.programs.substitution.kind import Substitution
from cpg.programs.substitution.program import Layout

LOGIC = Substitution(layout=Layout(variable="x _ {}"))
TARGET = "* cat ( x _ 1 ) ; see . agent ( x _ 2 , x _ 1 ) AND see . theme ( x _ 2 , Emma )"


@pytest.mark.parametrize(
    ("prediction", "alike"),
    [
        (TARGET.replace(" ( ", "  (\t"), True),
        (TARGET.replace("_ 1", "_ 12").replace("_ 2", "_ 1"), True),
        (
            "see . theme ( x _ 7 , Emma ) AND see . agent ( x _ 7 , x _ 0 ) AND * cat ( x _ 0 )",
            True,
        ),
        (TARGET.replace("* ", ""), False),
        (TARGET.replace("_ 2", "_ 1"), False),
        (TARGET.replace("x _ 2 , x _ 1", "x _ 1 , x _ 2"), False),
        (TARGET.replace("x _ 2 , Emma", "x _ 3 , Emma"), False),
        (TARGET.replace("Emma", "emma"), False),
        (TARGET + " AND * cat ( x _ 1 )", False),
        (TARGET + " AND", False),
        ("", False),
    ],
)
def test_only_form_is_forgiven(prediction, alike):
    assert LOGIC.same_but_for_form(prediction, TARGET) is alike


def test_the_layout_says_what_a_variable_and_a_conjunct_are():
    commas = Substitution(layout=Layout(variable="?{}", separator=" , "))
    target = "f ( ?1 , a ) , g ( ?2 , b )"
    assert commas.same_but_for_form("g ( ?1 , b ) , f ( ?5 , a )", target)
    assert not commas.same_but_for_form("f ( ?1 , b ) , g ( ?2 , a )", target)
    assert not commas.same_but_for_form("f ( x _ 1 )", "f ( x _ 2 )")


def test_copy_tasks_forgive_only_the_amount_of_white_space():
    assert Copy().same_but_for_form(" a  b", "a b")
    assert not Copy().same_but_for_form("12", "1 2")
    assert not Copy().same_but_for_form("b AND a", "a AND b")


def written(terms):
    return " AND ".join(f"{name} ( x _ {a} , x _ {b} )" for name, a, b in terms)


VARIABLES = st.integers(0, 4)
TERMS = st.lists(st.tuples(st.sampled_from("ppq"), VARIABLES, VARIABLES), min_size=1, max_size=6)


@given(TERMS, st.data())
def test_it_agrees_with_trying_every_renaming(terms, data):
    names = data.draw(st.permutations(range(5)))
    other = data.draw(st.permutations([(p, names[a], names[b]) for p, a, b in terms]))
    assert LOGIC.same_but_for_form(written(other), written(terms))
    other[0] = (other[0][0], data.draw(VARIABLES), data.draw(VARIABLES))
    alike = any(
        sorted((p, new[a], new[b]) for p, a, b in other) == sorted(terms)
        for new in itertools.permutations(range(5))
    )
    assert LOGIC.same_but_for_form(written(other), written(terms)) is alike


def test_one_ring_is_not_two():
    six = [("p", k, (k + 1) % 6) for k in range(6)]
    threes = [("p", k, k // 3 * 3 + (k + 1) % 3) for k in range(6)]
    assert not LOGIC.same_but_for_form(written(six), written(threes))


def test_a_long_chain_is_renamed():
    chain, shifted = ([("p", k + by, k + by + 1) for k in range(2000)] for by in (0, 5))
    assert LOGIC.same_but_for_form(written(shifted), written(chain))
