"""Everyday jobs: right at the first try, or refused."""

import re
import sys
from pathlib import Path
from random import Random

import pytest
from everyday import asked, misspelt, numbers, opened, pairs, verdict_on_typo
from learning import outcomes
from num2words import num2words

from cpg import LearningError, UnsettledError, learn, load_grammar, parse_grammar
from cpg.learn.ask import worth_labelling
from cpg.learn.exact import optimise
from cpg_data.tasks.task import BUILT_IN

CASES = Path(__file__).parent / "wrong-outputs"
COMMON = "\n%import common (INT, CNAME, WS)\n%ignore WS"
RIGHT_AT_ONCE = {
    "punctuation-after-argument",
    "spaces-inside-quotes",
    "string-memorised",
    "unit-after-number",
}


def model_of(grammar, *rows):
    return learn(parse_grammar(grammar + COMMON), [row.split(" => ") for row in rows])


@pytest.mark.parametrize("name", sorted(folder.name for folder in CASES.iterdir()))
def test_a_doubtful_sentence_is_right_or_refused_until_it_is_settled(name):
    grammar, rows = load_grammar(CASES / name / "grammar.lark"), pairs(CASES / name / "train.tsv")
    model = learn(grammar, rows)
    for sentence, output in pairs(CASES / name / "test.tsv"):
        if name in RIGHT_AT_ONCE:
            assert model.translate(sentence) == output
            continue
        with pytest.raises(UnsettledError, match="To settle it, add an example for") as refusal:
            model.translate(sentence)
        assert len(refusal.value.example.split()) <= 8
        assert isinstance(model.translate_many([refusal.value.example])[0], UnsettledError)
        assert model.questions()
        assert worth_labelling(model, model.examples)


@pytest.mark.parametrize(
    "name", ["globs", "latex", "smart-home", "spanish", "chess", "git", "identifiers", "money"]
)
def test_a_job_is_right_at_the_first_try(name):
    grammar, train, test = opened(name)
    assert outcomes(learn(grammar, train), test) == {"right": 400}


@pytest.mark.parametrize(
    "name", ["sql-filters", "s-expressions", "number-words", "cron", "pipes", "plurals"]
)
def test_a_job_is_never_wrong_and_is_right_once_its_questions_are_answered(name):
    grammar, train, test = opened(name)
    shown = [row for row in test if name != "cron" or not re.search("at 12|:0", row[0])]
    assert not outcomes(learn(grammar, train), shown)["wrong"]
    model, answers = asked(grammar, train, test)
    assert len(answers) - len(train) <= 30
    assert outcomes(model, test) == {"right": 400}


@pytest.mark.parametrize(("name", "seed"), [("spanish", 2), ("number-words", 1), ("units", 3)])
def test_a_job_that_computes_or_agrees_is_learned_from_random_rows(name, seed):
    grammar, _, rows = opened(name)
    found = outcomes(learn(grammar, Random(seed).sample(rows, 40)), rows[:100])
    assert found["right"] > 90
    assert not found["wrong"]


def test_spanish_number_names_are_learned_from_random_numbers():
    grammar = load_grammar(Path(__file__).parents[2] / "benchmarks/number-names/es.lark")
    taught, unseen = (
        [(num2words(value, lang="es"), str(value)) for value in numbers(Random(seed), 80)]
        for seed in (14, 1)
    )
    found = outcomes(learn(grammar, taught), unseen)
    assert found["right"] > 60
    assert not found["wrong"]


def test_one_misspelt_label_is_not_taken_for_agreement():
    folder = BUILT_IN / "robot"
    rows = pairs(folder / "train.tsv")
    rows[1] = rows[1][0], rows[1][1].replace("RED", "REDq")
    assert verdict_on_typo(load_grammar(folder / "grammar.lark"), rows, 1, []) == "named"


def test_a_constant_that_is_spelled_like_a_word_of_its_one_example_is_not_trusted():
    grammar = 'start: "stop" NAME -> stop | NAME\nNAME: "web" | "mail"'
    rows = ["web => site", "mail => post", "stop web => kill site WEB"]
    with pytest.raises(UnsettledError):
        model_of(grammar, *rows).translate("stop mail")
    model = model_of(grammar, *rows, "stop mail => kill post WEB")
    assert not model.questions()


def test_a_copy_beats_a_constant_that_repeats_it():
    model = model_of('start: "delete" CNAME', "delete notes => rm notes.txt")
    assert model.translate("delete junk") == "rm junk.txt"
    assert model_of('start: "many" CNAME', "many cat => cats").translate("many dog") == "dogs"


def test_an_argument_counts_as_dropped_after_two_values():
    grammar, first = 'start: "stop" CNAME "because" CNAME', "stop web because slow => kill web"
    with pytest.raises(UnsettledError, match="where y is 'old'"):
        model_of(grammar, first).translate("stop db because old")
    model = model_of(grammar, first, "stop mail because full => kill mail")
    assert model.translate("stop db because old") == "kill db"
    assert not model.questions()


def test_values_under_a_dropped_child_do_not_show_that_another_child_is_dropped():
    grammar = """start: job | job "unless" job
        job: "stop" CNAME "because" CNAME"""
    rows = [
        "stop web because slow => kill web",
        "stop db because slow unless stop dns because full => kill db",
        "stop mail because slow unless stop ftp because old => kill mail",
    ]
    model = model_of(grammar, *rows)
    assert model.translate("stop ssh because slow") == "kill ssh"
    with pytest.raises(UnsettledError, match="where y is 'full'"):
        model.translate("stop ssh because full")


def test_a_rival_in_the_order_of_children_is_kept_though_few_sentences_show_it():
    silent = [f"um{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    listed = " | ".join(f'"{word}"' for word in [*silent, "red", "big"])
    rows = [row for word in silent for row in (f"{word} red => R", f"big {word} => B")]
    with pytest.raises(UnsettledError):
        model_of(f"start: W W\nW: {listed}", *rows).translate("big red")


def test_alternative_words_are_not_taken_to_mean_the_same():
    grammar = 'start: ("raise" | "lower") THING\nTHING: "volume" | "light"'
    rows = "raise volume => volume++", "lower light => light--"
    with pytest.raises(UnsettledError):
        model_of(grammar, *rows).translate("lower volume")
    assert (
        model_of(grammar, *rows, "raise light => light++").translate("lower volume") == "volume--"
    )


def test_optional_words_add_up_and_an_unseen_one_stays_open():
    grammar = 'start: ["please"] ["not"] "open" CNAME ["now"] ["twice"]'
    model = model_of(
        grammar,
        "open a => o(a)",
        "please open b => o(b)",
        "not open c => !o(c)",
        "open d now => o(d);",
    )
    assert model.translate("please not open k now") == "!o(k);"
    with pytest.raises(UnsettledError):
        model.translate("open k twice")


def test_a_function_that_is_used_elsewhere_stays_open_where_no_example_rules_it_out():
    grammar = 'start: "day" INT | "month" INT'
    model = model_of(grammar, "day 3 => D03", "day 7 => D07", "month 11 => M11", "month 12 => M12")
    assert [model.translate("day 9"), model.translate("month 10")] == ["D09", "M10"]
    with pytest.raises(UnsettledError, match="pad"):
        model.translate("month 2")


def test_two_examples_settle_a_sum():
    model = model_of('start: INT "pm"', "9 pm => 21", "2 pm => 14")
    assert model.translate("5 pm") == "17"


@pytest.mark.parametrize("index", [0, 4, 9, 14])
def test_a_misspelt_label_is_named(index):
    folder = BUILT_IN / "robot"
    grammar, rows = load_grammar(folder / "grammar.lark"), pairs(folder / "train.tsv")
    assert verdict_on_typo(grammar, misspelt(rows, index, Random(0)), index, []) == "named"


def test_a_job_that_no_program_can_do_is_called_so():
    rows = [f"mirror {word} => {word[::-1]}" for word in ("stone", "river", "cloud", "grass")]
    with pytest.raises(LearningError, match="No program of this kind") as failure:
        model_of('start: "mirror" CNAME', *rows)
    assert "mislabelled" not in str(failure.value)


def test_a_model_says_whether_it_is_proved_simplest(monkeypatch):
    rows = [("a", "A"), ("a twice", "A A")]
    grammar = parse_grammar('s: W | W "twice"\nW: "a"' + COMMON)
    assert learn(grammar, rows).signature["proved_simplest"]
    monkeypatch.setattr(optimise.Search, "exhaustive", lambda *_: None)
    assert not learn(grammar, rows).signature["proved_simplest"]


def test_the_model_does_not_depend_on_the_order_of_sets(sh, tmp_path):
    benchmarks = Path(__file__).parents[2] / "benchmarks"
    script = f"""
import sys; sys.path.append({str(benchmarks)!r})
import cpg, more_jobs
job = more_jobs.JOBS["pipes"]
model = cpg.learn(cpg.parse_grammar(job.grammar + more_jobs.COMMON), job.rows)
print(model.programs, model.rivals, model.signature, model.questions())
"""
    runs = {sh(f"{sys.executable} -", stdin=script, PYTHONHASHSEED=seed).stdout for seed in "12"}
    assert len(runs) == 1
