"""Slices, on a small language of edits to a list of numbers."""

import pytest

import cpg

GRAMMAR = cpg.parse_grammar(
    """
    start: list | "edit" start -> edit | "join" start "and" start -> join
    list: NUMBER | list NUMBER -> list
    NUMBER: /[0-9]+/
    %ignore " "
    """
)
EDITS = {
    "first": lambda xs: xs[:1],
    "last": lambda xs: xs[-1:],
    "all but first": lambda xs: xs[1:],
    "all but last": lambda xs: xs[:-1],
    "middle": lambda xs: xs[1:-1],
    "reversed": lambda xs: xs[::-1],
    "rotated right": lambda xs: xs[-1:] + xs[:-1],
    "mirrored": lambda xs: xs + xs[::-1],
    "with a constant": lambda xs: [*xs[:1], "|", *xs[1:]],
}


def numbers(start, stop):
    return [str(number) for number in range(start, stop)]


def rows_of(edit):
    inputs = numbers(1, 4), numbers(4, 9), numbers(9, 15)
    edited = [("edit " + " ".join(xs), " ".join(edit(xs))) for xs in inputs]
    return [("1 2 3", "1 2 3"), ("join 1 2 and 3 4 5", "3 4 5 1 2"), *edited]


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_learned_for_longer_and_nested_lists(name, tmp_path):
    edit, left, right = EDITS[name], numbers(20, 29), numbers(30, 42)
    cpg.learn(GRAMMAR, rows_of(edit), semantics=cpg.Copy(slices=True)).save(tmp_path / "m.json")
    sentence = f"edit join edit {' '.join(left)} and {' '.join(right)}"
    assert cpg.load(tmp_path / "m.json").translate(sentence).split() == edit(right + edit(left))


def test_a_task_switches_slices_on(make_task):
    on, off = make_task("[programs]\nslices = true"), make_task("")
    rows = rows_of(EDITS["reversed"])
    assert cpg.learn(GRAMMAR, rows, semantics=on.semantics).translate("edit 7 8") == "8 7"
    with pytest.raises(cpg.LearningError):
        cpg.learn(GRAMMAR, rows, semantics=off.semantics)


def test_two_items_do_not_tell_the_last_from_all_but_the_first():
    rows = [("1 2 3", "1 2 3"), ("edit 1 2", "2")]
    model = cpg.learn(GRAMMAR, rows, semantics=cpg.Copy(constants=False, slices=True))
    assert model.translate("edit 3 4") == "4"
    with pytest.raises(cpg.UnsettledError, match="edit"):
        model.translate("edit 3 4 5")
