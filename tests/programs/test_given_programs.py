"""Programs that compute, choose or are written by hand, through the commands and the API."""

import json
import shutil
from pathlib import Path

import pytest

import cpg
import cpg_data
from cpg import CPGError, LearningError, ParseError, UnsettledError, UntaughtError
from cpg_data.report.derivation import derivation_svg

FIXTURES = Path(__file__).parent.parent / "fixtures"
TASK = FIXTURES / "format-2" / "copy"
HOURS = cpg.parse_grammar('start: INT "am" -> am | INT "pm" -> pm\n%import common.INT')
HOUR_ROWS = [("9 am", "09:00"), ("11 am", "11:00"), ("3 pm", "15:00"), ("8 pm", "20:00")]
NOON_ROWS = [("10 pm", "22:00"), ("12 pm", "12:00")]
ALL_HOURS = [f"{hour} {half}" for hour in range(1, 13) for half in ("am", "pm")]


@pytest.fixture(scope="module")
def model():
    return cpg.load(FIXTURES / "format-2" / "copy.json")


def outputs(model, sentences):
    return [each if isinstance(each, str) else None for each in model.translate_many(sentences)]


@pytest.mark.parametrize("task", ["format-1/copy", "format-1/substitution", "format-2/copy"])
def test_show_and_train_give_the_same_translator(task, sh, tmp_path):
    task = FIXTURES / task
    sh(f"cpg show --model {task}.json | cpg train {task} --programs /dev/stdin --out again.json")
    first, again = cpg.load(f"{task}.json"), cpg.load(tmp_path / "again.json")
    assert again.given == first.programs.keys() - first.open_modules
    sentences = [row.input for row in first.examples] + [q.sentence for q in first.questions()]
    assert outputs(again, sentences) == outputs(first, sentences)
    assert cpg_data.evaluate(again, task, root=tmp_path).accuracy("test") == 100


@pytest.mark.parametrize("rows", [HOUR_ROWS[:3], HOUR_ROWS, HOUR_ROWS + NOON_ROWS], ids=len)
def test_reading_back_makes_nothing_certain_and_contradicts_no_example(rows):
    first = cpg.learn(HOURS, rows)
    expected = outputs(first, ALL_HOURS)
    assert outputs(cpg.learn(HOURS, rows, programs=first.show_all()), ALL_HOURS) == expected
    alone = outputs(cpg.learn(HOURS, [], programs=first.show_all()), ALL_HOURS)
    assert all(output in (wanted, None) for output, wanted in zip(alone, expected))


def test_a_model_with_nothing_open_reads_back_with_no_examples():
    first = cpg.learn(HOURS, HOUR_ROWS)
    assert not first.questions()
    again = cpg.learn(HOURS, [], programs=first.show_all())
    assert again.translate_many(ALL_HOURS) == first.translate_many(ALL_HOURS)


def test_the_other_rules_are_learned_around_a_given_one():
    grammar = cpg.parse_grammar('s: "wake" "at" t -> wake\nt: INT "pm" -> pm\n%import common.INT')
    rows = [("wake at 3 pm", "alarm 15"), ("wake at 8 pm", "alarm 20")]
    learned = cpg.learn(grammar, rows, programs="pm\n [x is 12] -> x\n [otherwise] -> {x + 12}")
    assert learned.translate_many(["wake at 12 pm", "wake at 1 pm"]) == ["alarm 12", "alarm 13"]


def test_an_example_that_contradicts_a_given_program_names_both(sh, tmp_path):
    (tmp_path / "p.txt").write_text("# Mine.\nwait\n    wait x dozen -> espera {10 * x}\n")
    (tmp_path / "rows.tsv").write_text("wait 0 dozen\tespera 0\nwait 2 dozen\tespera 24\n")
    command = f"cpg train --grammar {TASK}/grammar.lark --examples rows.tsv --programs p.txt"
    message = sh(f"{command} --out m.json", status=1).stderr
    assert "p.txt, line 3" in message
    assert "line 2: wait 2 dozen" in message
    assert not (tmp_path / "m.json").exists()


def test_no_rule_is_given_a_special_case_to_get_round_a_given_word():
    grammar = cpg.parse_grammar(
        's: "paint" COLOUR INT\nCOLOUR: "red" | "blue" | "pink"\nINT: /\\d+/'
    )
    colours = ["red", "blue", "pink"] * 2
    rows = [(f"paint {c} {k}", f"fill ( {k} , {c.upper()} )") for k, c in enumerate(colours, 11)]
    with pytest.raises(LearningError, match=r"(?s)line 2, contradicts.*paint red 11.*ROT"):
        cpg.learn(grammar, rows, programs='COLOUR "red"\n  red -> ROT')


def test_the_signature_tells_given_programs_apart():
    one, other = (cpg.learn(HOURS, [], programs=f"pm\n  -> {text}") for text in ("late", "dark"))
    assert one.signature["given"] != other.signature["given"]


def test_ask_saves_given_programs_and_lists_no_sentence_in_their_gaps(sh, tmp_path):
    (tmp_path / "g.lark").write_text('start: INT "pm" -> pm\n%import common.INT')
    (tmp_path / "p.txt").write_text("pm\n  [x is 12] -> noon")
    done = sh("cpg ask --grammar g.lark --programs p.txt --out m.json")
    assert not done.stdout
    assert "no output for some sentences: pm." in done.stderr
    assert cpg.load(tmp_path / "m.json").translate("12 pm") == "noon"


def test_a_gap_in_a_given_program_asks_for_the_program_and_not_for_an_example():
    given = cpg.learn(HOURS, [], programs="pm\n  [x is 12] -> noon")
    with pytest.raises(UntaughtError, match=r"given program .* x is '3'.* extend the program"):
        given.translate("3 pm")


def test_a_task_follows_its_programs_file(sh, tmp_path):
    task = shutil.copytree(TASK, tmp_path / "task")
    (task / "train.tsv").write_text("wait 2 dozen\tespera 24\n")
    assert cpg_data.train(task, root=tmp_path).translate('say "a"') == "di 'A'"
    sh("cpg train task")
    (task / "programs.txt").write_text("say\n    say x -> {unquote(x)}\n")
    assert sh("cpg predict", stdin='say "a"').stdout == "a\n"
    (task / "programs.txt").unlink()
    with pytest.raises(CPGError, match=r"programs\.txt"):
        cpg_data.train(task, root=tmp_path)


def test_ask_does_not_ask_about_what_is_given(sh):
    asked = json.loads(sh(f"cpg ask {TASK} --json").stdout)["sentences"]
    assert asked
    assert not any(sentence.startswith("say") for sentence in asked)


def test_explain_shows_the_case_in_use_and_the_example_that_taught_it(model):
    explanation = model.explain("paint white table")
    (part,) = (part for part in explanation.parts if part.type == "ADJ")
    assert part.program == "[NOUN is house or table] white -> blanca"
    assert (part.output, part.taught_by) == ("blanca", "paint white house")
    assert "blanco" not in derivation_svg(model, explanation)


def test_explain_shows_what_is_computed_and_credits_no_example_with_a_given_program(model):
    assert "=>  espera 60\n  | wait x dozen -> espera {12 * x}" in str(
        model.explain("wait 5 dozen")
    )
    given = cpg.learn(HOURS, HOUR_ROWS[:1], programs="am\n  [x is 9] -> 09:00")
    assert str(given.explain("9 am")).splitlines()[1] == "  | [x is 9] x am -> 09:00"


def test_the_report_shows_each_case_and_marks_what_is_given_or_open(sh, tmp_path):
    sh(f"cpg eval {TASK} --model {TASK}.json --html page.html")
    page = (tmp_path / "page.html").read_text()
    assert "red -&gt; rojo<br>[NOUN is house or table] red -&gt; roja" in page
    assert "{12 * x}" in page
    assert page.count("<small>given</small>") == page.count("<small>left open") == 1


def test_resume_keeps_what_computes_chooses_or_was_given(model):
    text = (TASK / "grammar.lark").read_text().replace('"table"', '"table" | "chair"')
    rows = [("paint red chair", "pinta silla roja")]
    resumed = cpg.learn(cpg.parse_grammar(text), rows, resume=model)
    sentences = ["paint white chair", "wait 3 dozen", 'say "a"', "swap cat and book"]
    assert outputs(resumed, sentences) == ["pinta silla blanca", "espera 36", "di 'A'", None]
    assert resumed.given == {"say"}
    # With their line numbers, so that the model file has a small diff.
    assert set(model.examples) < set(resumed.examples)


def test_resume_adds_an_exception_to_a_formula():
    resumed = cpg.learn(HOURS, NOON_ROWS, resume=cpg.learn(HOURS, HOUR_ROWS))
    assert resumed.translate_many(["12 pm", "1 pm"]) == ["12:00", "13:00"]


def test_resume_takes_a_correction_unless_a_stored_example_contradicts_it():
    first = cpg.learn(HOURS, HOUR_ROWS)
    fixed = "pm\n  [x is 12] -> 12:00\n  [otherwise] -> join(x + 12, ':00')"
    resumed = cpg.learn(HOURS, [], resume=first, programs=fixed)
    assert resumed.translate_many(["12 pm", "1 pm", "7 am"]) == ["12:00", "13:00", "07:00"]
    with pytest.raises(LearningError, match=r"(?s)line 2, contradicts.*3 pm"):
        cpg.learn(HOURS, [], resume=first, programs="pm\n  -> join(x, ':00')")


def test_a_model_still_opens_when_a_given_condition_has_lost_its_class(tmp_path):
    text = 's: "go" INT -> go | SIDE\nSIDE: "left" | "right"\n%import common.INT'
    programs = "go\n  [SIDE is left] -> L\n  [otherwise] -> x"
    first = cpg.learn(cpg.parse_grammar(text), [], programs=programs)
    cpg.learn(cpg.parse_grammar(text.replace("SIDE", "WAY")), [], resume=first).save(tmp_path / "m")
    assert cpg.load(tmp_path / "m").translate("go 1") == "1"


def test_translate_many_gives_an_output_or_an_error_for_each_sentence(model):
    sentences = ["wait 1 dozen", "fly", "swap book and cat", "wait 2 dozen"]
    first, unknown, unsettled, last = model.translate_many(iter(sentences))
    assert (first, last) == ("espera 12", "espera 24")
    assert isinstance(unknown, ParseError)
    assert isinstance(unsettled, UnsettledError)
    assert (unsettled.module, unsettled.example) == ("swap", "swap book and cat")
    with pytest.raises(CPGError, match="takes a list"):
        model.translate_many("wait 1 dozen")


@pytest.mark.parametrize(
    ("condition", "holds_for"),
    [
        ("NOUN is cats", [True, False]),
        ("last NOUN is dog", [True, False]),
        ("NOUN is cats or fish, last NOUN is fish", [False, True]),
        ("np is plural", [True, False]),
        ("place in clause is 'sees #3'", [False, True]),
        ("ADVERB is ''", [True, True]),
    ],
)
def test_a_condition_looks_where_the_manual_says(condition, holds_for):
    grammar = cpg.parse_grammar("""
        clause: phrase "sees" phrase -> sees | ADVERB
        phrase: ADJ np np -> phrase
        np: NOUN -> singular | "many" NOUN -> plural
        ADJ: "big" | "red"
        ADVERB: "now" | "soon"
        NOUN: "cats" | "dog" | "fish"
    """)
    programs = f'ADJ "big"\n [{condition}] -> yes\n [otherwise] -> no\nsees\n -> x y\nphrase\n -> x'
    for name in "singular", "plural", 'NOUN "cats"', 'NOUN "dog"', 'NOUN "fish"':
        programs += f"\n{name}\n -> (nothing)"
    model = cpg.learn(grammar, [], programs=programs)
    output = model.translate("big many cats dog sees big fish fish")
    assert [word == "yes" for word in output.split()] == holds_for
