"""Outputs are read as trees, and written back exactly."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpg import LimitError, limits
from cpg.trees import NotATreeError, read_tree


def shape(tree):
    return (tree.symbol, *map(shape, tree.children)) if tree.children else tree.symbol


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("all", "all"),
        (" f ( a , g ( b ) ) ", ("f", "a", ("g", "b"))),
        ("city('new york, (ny)', _)", ("city", "'new york, (ny)'", "_")),
        ("at(o'hare, 10:30, new york)", ("at", "o'hare", "10:30", "new york")),
        ("now()", "now"),
        ("f(size=3, x >= 2, [a])", ("f", ("size=", "3"), "x >= 2", ("[]", "a"))),
        ("see ( agent = * dog )", ("see", ("agent=", "* dog"))),
        ('(* 2 (- y "a) b"))', ("*", "2", ("-", "y", '"a) b"'))),
        ("( lambda $0 ( (f 'a) 'b ) )", ("lambda", "$0", ("()", ("f", "'a"), "'b"))),
        ('{"a": [1, {}], "b\\"":null}', ("{}", ('"a":', ("[]", "1", "{}")), ('"b\\"":', "null"))),
        ("{a: 1}", ("{}", ("a:", "1"))),
    ],
)
def test_each_notation_is_read_and_written_back(text, expected):
    tree = read_tree(text)
    assert shape(tree) == expected
    assert str(tree) == text


@pytest.mark.parametrize(
    "text", ["", "JUMP JUMP", "f(a", "f(a))", "f(a,)", "f(a) AND g(b)", "(a b", '{"a": }', 'f("a)']
)
def test_other_text_is_refused(text):
    with pytest.raises(NotATreeError):
        read_tree(text)


@pytest.mark.parametrize(("opener", "closer"), [("f(", ")"), ("(f ", ")"), ("[", "]")])
def test_depth_is_limited(opener, closer):
    deepest = opener * limits.TREE_DEPTH + "x" + closer * limits.TREE_DEPTH
    assert str(read_tree(deepest)) == deepest
    with pytest.raises(LimitError):
        read_tree(opener * 100_000)


@given(st.lists(st.sampled_from([*"()[]{},:='\"\\ \nab1", "f(", "(f ", '"k":']), max_size=12))
def test_any_text_is_refused_or_written_back(pieces):
    text = "".join(pieces)
    try:
        tree = read_tree(text)
    except NotATreeError:
        return
    assert str(tree) == text
    assert all(len(node.texts) == len(node.children) + 1 for node in tree.nodes())


def value_of(tree):
    if tree.symbol == "[]":
        return [value_of(child) for child in tree.children]
    if tree.symbol == "{}":
        return {json.loads(key.symbol[:-1]): value_of(key.children[0]) for key in tree.children}
    return json.loads(tree.symbol)


@given(
    st.recursive(
        st.none() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=5), inner),
        max_leaves=8,
    ),
    st.sampled_from([{}, {"indent": 2}, {"separators": (",", ":"), "ensure_ascii": False}]),
)
def test_json_is_read_as_the_standard_library_reads_it(value, layout):
    text = json.dumps(value, **layout)
    tree = read_tree(text)
    assert value_of(tree) == value
    assert str(tree) == text
