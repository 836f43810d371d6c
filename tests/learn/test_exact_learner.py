import itertools
from random import Random

import pytest
from languages import LANGUAGES, language
from learning import outcomes, thin_task
from synthetic import STYLES, operators, synthetic

from cpg import Copy, LimitError, UnsettledError, learn, parse_grammar
from cpg.learn.exact.copy.costs import DROP, EMPTY, REPEAT, RUN
from cpg.learn.exact.problem import MARGIN

TINY = parse_grammar('s: "f" W W -> f | "g" W -> g\nW: "a" | "b"')
SENTENCES = ["f a a", "f a b", "f b a", "f b b", "g a", "g b"]


def tiny_output(programs, sentence):
    rule, *words = sentence.split()
    parts = (programs[words[step]] if step in (0, 1) else [step] for step in programs[rule])
    return " ".join(token for part in parts for token in part)


def sequences(steps, longest):
    return [each for n in range(longest + 1) for each in itertools.product(steps, repeat=n)]


def cost(program, arity):
    children = [step for step in program if step in (0, 1)]
    used = len(set(children))
    return (
        RUN * (len(program) - len(children))
        + REPEAT * (len(children) - used)
        + DROP * (arity - used)
        + EMPTY * (not program)
    )


def brute_force(examples, f, g, words):
    """Every model that fits. Once the words are fixed, each rule can be tried by itself."""
    for a, b in itertools.product(words, repeat=2):
        fitting = [
            [
                program
                for program in programs
                if all(
                    tiny_output({"a": a, "b": b, rule: program}, sentence) == output
                    for sentence, output in examples
                    if sentence[0] == rule
                )
            ]
            for rule, programs in (("f", f), ("g", g))
        ]
        yield from ({"a": a, "b": b, "f": x, "g": y} for x, y in itertools.product(*fitting))


def assert_translates_what_all_agree_on(model, fits):
    for sentence in SENTENCES:
        agreed = {tiny_output(fit, sentence) for fit in fits}
        expected = "right" if len(agreed) == 1 else "refused"
        assert outcomes(model, [(sentence, agreed.pop())]) == {expected: 1}, sentence


def tiny_examples(rng, truth):
    chosen = [rng.choice(SENTENCES[1:3]), rng.choice(SENTENCES[4:]), rng.choice(SENTENCES)]
    return [(sentence, tiny_output(truth, sentence)) for sentence in chosen]


@pytest.mark.parametrize("seed", range(30))
def test_without_constants_every_fit_that_drops_nothing_is_a_rival(seed):
    rng = Random(seed)
    f, g, words = sequences([0, 1], 3)[1:], sequences([0], 3)[1:], [("P",), ("Q",)]
    truth = {"f": (0, 1)[:: rng.choice([1, -1])] + rng.choice(f[:2]), "g": rng.choice(g)}
    examples = tiny_examples(rng, truth | {"a": rng.choice(words), "b": rng.choice(words)})
    model = learn(TINY, examples, semantics=Copy(constants=False))
    fits = [fit for fit in brute_force(examples, f, g, words) if {0, 1} <= set(fit["f"])]
    assert_translates_what_all_agree_on(model, fits)


@pytest.mark.parametrize("seed", range(8))
def test_with_constants_the_cheapest_fits_are_rivals(seed):
    rng = Random(seed)
    f, g = [0, 1, rng.choice("XP")], [0, "X"]
    truth = {"f": rng.sample(f, 3), "g": rng.sample(g, 2), "a": "P", "b": rng.choice("PQ")}
    examples = tiny_examples(rng, truth)
    fits = list(
        brute_force(
            examples, sequences([0, 1, *"PQX"], 4), sequences([0, *"PQX"], 3), sequences("PQX", 2)
        )
    )
    arities = {"f": 2, "g": 1, "a": 0, "b": 0}
    costs = [sum(cost(fit[name], arity) for name, arity in arities.items()) for fit in fits]
    cheapest = [fit for fit, each in zip(fits, costs) if each <= min(costs) + MARGIN]
    assert_translates_what_all_agree_on(learn(TINY, examples), cheapest)


def assert_generalises(task, count=60, shortest=1):
    examples = task.examples(count, shortest)
    grammar = parse_grammar(task.lark)
    model = learn(grammar, examples, time_limit=600, step_limit=1_000_000)
    seen = {word for sentence, _ in examples for word in sentence.split()}
    listed = {word for words in task.words.values() for word in words}
    deeper = [pair for pair in task.examples(20, 30, 90) if listed & set(pair[0].split()) <= seen]
    assert deeper
    assert outcomes(model, deeper) == {"right": len(deeper)}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("style", [style for style in STYLES if style != "lists"])
def test_generated_tasks(style, seed):
    assert_generalises(synthetic(seed, **STYLES[style]))


@pytest.mark.parametrize("seed", range(1, 4))
def test_generated_tasks_with_precedence_levels(seed):
    assert_generalises(operators(seed))


@pytest.mark.parametrize("seed", [3010, 4007, 4011])
def test_one_example_a_rule_gives_no_wrong_output_where_rules_drop_and_repeat(seed):
    grammar, examples, rows = thin_task(seed)
    found = outcomes(learn(grammar, examples, time_limit=600), rows)
    assert found["right"] > 50
    assert not found["wrong"]


def test_a_generated_task_with_lists():
    assert_generalises(synthetic(2, rules=6, **STYLES["lists"]))


def test_no_example_needs_to_be_short():
    assert_generalises(synthetic(5), shortest=15)


@pytest.mark.parametrize("spaced", [True, False])
@pytest.mark.parametrize("name", LANGUAGES)
def test_small_languages(name, spaced):
    assert_generalises(language(name, 0, spaced))


def test_equal_arguments_leave_the_order_open(scan):
    examples = [("look", "L"), ("walk", "W"), ("look after look", "L L")]
    model = learn(scan.grammar, examples)
    assert model.translate("walk after walk") == "W W"
    with pytest.raises(UnsettledError, match="leave after open"):
        model.translate("walk after look")
    assert "after" in [question.module for question in model.questions()]


@pytest.mark.parametrize("seed", range(10))
def test_a_few_random_examples_give_no_wrong_output(scan, labels, some_labels, seed):
    examples = Random(seed).sample(sorted(labels.items()), 8)
    found = outcomes(learn(scan.grammar, examples, semantics=scan.semantics), some_labels)
    assert found["right"]
    assert not found["wrong"]


def test_a_unit_rule_is_not_guessed_once_another_writes_constants():
    grammar = parse_grammar(
        's: "say" v\nv: INT | CNAME | ESCAPED_STRING\n%import common (INT, CNAME, ESCAPED_STRING)'
    )
    examples = [("say 1", "int 1"), ("say 2", "int 2"), ("say k", "k !"), ("say m", "m !")]
    model = learn(grammar, examples)
    assert [model.translate("say 7"), model.translate("say z")] == ["int 7", "z !"]
    with pytest.raises(UnsettledError, match="ESCAPED_STRING"):
        model.translate('say "x"')


def test_a_model_of_unspaced_outputs_can_be_resumed():
    text = 's: "put" W "on" W | "take" W\nW: "a" | "b" | "c"'
    puts = [("put a on b", "place(B, A)"), ("put c on a", "place(A, C)")]
    old = learn(parse_grammar(text), [*puts, ("take b", "pick(B)"), ("take c", "pick(C)")])
    new = learn(parse_grammar(text + ' | "d"'), [("take d", "pick(D)")], resume=old)
    assert new.translate("put d on c") == "place(C, D)"


@pytest.mark.parametrize("steps", [0, 30, 300, 3000])
def test_a_search_that_is_cut_short_leaves_rules_open(steps):
    task = synthetic(2)
    model = learn(parse_grammar(task.lark), task.examples(60), step_limit=steps)
    assert model.signature["stopped_early"]
    assert not model.signature["proved_simplest"]
    assert model.questions()
    assert not outcomes(model, task.examples(40, 5, 60))["wrong"]


def test_an_example_may_be_2000_deep():
    grammar = parse_grammar('s: "very" s | "big"')
    examples = [("big", "B"), ("very " * 2000 + "big", "( " * 2000 + "B" + " )" * 2000)]
    assert learn(grammar, examples).translate("very very big") == "( ( B ) )"


def test_an_output_that_grows_past_the_limit_is_refused():
    model = learn(parse_grammar('s: s "thrice" | "go"'), [("go", "G"), ("go thrice", "G G G")])
    with pytest.raises(LimitError):
        model.translate("go" + " thrice" * 40)


def test_a_deep_row_is_matched_quickly_with_a_rule_that_repeats_a_silent_child():
    grammar = parse_grammar('s: "very" s | "big"')
    model = learn(grammar, [("very " * 200 + "big", "V " * 200 + "B")])
    assert model.translate("very " * 200 + "big") == "V " * 200 + "B"


def test_a_few_long_rows_of_scan_are_learned_with_constants_allowed(scan, labels):
    sentences = [
        "walk",
        "jump left twice after run",
        "look opposite right thrice and jump",
        "run around left and turn right",
        "turn opposite left after look right",
        "turn around right twice after walk left",
    ]
    rows = [(sentence, labels[sentence]) for sentence in sentences]
    model = learn(scan.grammar, rows, step_limit=60_000)
    found = outcomes(model, list(labels.items())[::50])
    assert "stopped_early" not in model.signature
    assert found["right"] > 100  # So few rows leave rivals, and the other sentences are refused.
    assert not found["wrong"]


def test_a_few_long_rows_that_mislead_the_first_passes(scan, labels):
    sentences = [
        "look left",
        "run around right twice and run",
        "turn right thrice after walk left thrice",
        "turn around left and run opposite left twice",
        "turn opposite left after run opposite right thrice",
        "look around left thrice and look around left thrice",
        "jump around right twice after run around left twice",
    ]
    rows = [(sentence, labels[sentence]) for sentence in sentences]
    model = learn(scan.grammar, rows, semantics=scan.semantics, time_limit=600)
    assert outcomes(model, rows) == {"right": len(rows)}
