import pytest
from synthetic import synthetic

from cpg import learn, parse_grammar


@pytest.mark.parametrize("seed", [1, 3])
def test_a_large_grammar_is_learned(seed):
    task = synthetic(seed, rules=40)
    grammar = parse_grammar(task.lark)
    model = learn(grammar, task.examples(1000), time_limit=600)
    test = task.examples(50, 30, 100)
    assert [(sentence, model.translate(sentence)) for sentence, _ in test] == test
    assert model.taught_by.keys() >= model.programs.keys()


def test_a_wrong_label_in_a_large_grammar_is_still_found():
    task = synthetic(3, rules=12, words=50)
    rows = task.examples(1500, 1, 8)
    rows[700] = rows[700][0], rows[700][1] + " OOPS"
    model = learn(parse_grammar(task.lark), rows, allow_errors=1, time_limit=600)
    (left_out,) = model.signature["left_out"]
    assert left_out.startswith("line 701:")
