from random import Random

import pytest
from learning import outcomes
from synthetic import synthetic

from cpg import Copy, LearningError, learn, parse_grammar
from cpg_data.tasks.task import load_task


def left_out(model):
    return [int(row.split(":")[0].removeprefix("line ")) for row in model.signature["left_out"]]


def test_one_input_with_two_outputs_names_both_lines(scan, fourteen):
    with pytest.raises(LearningError, match="One input has two different outputs") as caught:
        learn(scan.grammar, [*fourteen, ("look", "I_RUN")])
    assert caught.value.lines == (2, 15)


def test_two_rows_that_disagree_are_named_with_their_rule(scan, fourteen):
    rows = [*fourteen, ("walk twice", "I_WALK I_WALK I_WALK")]
    with pytest.raises(
        LearningError, match=r"(?s)Add examples of the rule twice:.*line 7: run twice"
    ) as caught:
        learn(scan.grammar, rows, semantics=scan.semantics)
    assert caught.value.lines == (7, 15)


@pytest.mark.parametrize("constants", [False, True])
def test_a_wrong_row_is_left_out(scan, fourteen, some_labels, constants):
    rows = [("walk after run", "I_WALK I_RUN"), *fourteen, *some_labels[::10]]
    model = learn(scan.grammar, rows, semantics=Copy(constants), allow_errors=2)
    assert left_out(model) == [1]
    assert outcomes(model, some_labels) == {"right": len(some_labels)}


def test_of_two_rows_that_are_equally_likely_wrong_neither_is_believed(scan, fourteen):
    rows = [*fourteen, ("walk twice", "I_WALK I_WALK I_WALK")]
    model = learn(scan.grammar, rows, semantics=scan.semantics, allow_errors=1)
    assert left_out(model) == [7, 15]
    assert "twice" not in model.programs


def test_more_wrong_rows_than_allowed_give_no_model(scan, some_labels):
    rows = [("walk and run", "I_WALK"), ("look twice", "I_LOOK"), *some_labels[::5]]
    with pytest.raises(LearningError, match="every row but 1"):
        learn(scan.grammar, rows, semantics=scan.semantics, allow_errors=1)


def test_rows_that_constants_could_excuse_are_outvoted():
    task = synthetic(1)
    grammar, rows = parse_grammar(task.lark), task.examples(60)
    rows[9] = rows[9][0], rows[9][1] + " )"
    with pytest.raises(
        LearningError, match=r"(?s)Probably mislabelled.*line 10: .*The others give: "
    ):
        learn(grammar, rows)
    model = learn(grammar, rows, allow_errors=1)
    assert left_out(model) == [10]
    assert outcomes(model, task.examples(20, 30, 90)) == {"right": 20}


def swapped_arguments(output):
    start = output.index("( x", output.index(" . ")) + 2
    end = output.index(" )", start)
    return output[:start] + " , ".join(output[start:end].split(" , ")[::-1]) + output[end:]


@pytest.mark.parametrize(
    "spoil",
    [
        swapped_arguments,
        lambda output: output.replace("agent", "theme"),
        lambda output: output.rsplit(" AND ", 1)[0],
    ],
    ids=["arguments swapped", "another role", "a term lost"],
)
def test_three_wrong_labels_among_3000_cogs_rows(cogs_rows, spoil):
    task, rows = load_task("cogs"), Random(0).sample(cogs_rows, 3300)
    rows, tests = rows[:3000], [row[:2] for row in rows[3000:]]
    wrong = [k for k, row in enumerate(rows) if "agent" in row.output and " AND " in row.output][:3]
    for k in wrong:
        rows[k] = rows[k]._replace(output=spoil(rows[k].output))
    model = learn(task.grammar, rows, semantics=task.semantics, allow_errors=3)
    assert left_out(model) == sorted(rows[k].line for k in wrong)
    assert outcomes(model, tests) == {"right": len(tests)}


def test_a_wrong_variable_is_outvoted(cogs_rows):
    task, rows = load_task("cogs"), Random(1).sample(cogs_rows, 600)
    label = "* cat ( x _ 2 ) ; smile . agent ( x _ 2 , x _ 2 )"
    with pytest.raises(LearningError, match=r"others give: \* cat \( x _ 1 \)"):
        learn(task.grammar, [*rows, ("The cat smiled .", label)], semantics=task.semantics)


def test_a_conflict_says_when_constants_are_off(scan):
    with pytest.raises(LearningError, match="Constants are off"):
        learn(scan.grammar, [("jump", "UP DOWN")], semantics=scan.semantics)


def test_a_label_with_its_terms_in_another_order_is_called_so(scan, some_labels):
    rows = [("walk after run", "I_WALK I_RUN"), *some_labels[::3]]
    with pytest.raises(LearningError, match="but for the order of their terms") as caught:
        learn(scan.grammar, rows)
    assert caught.value.lines == (1,)
