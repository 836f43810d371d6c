import json
import math
import random

import pytest
from made_up import (
    clauses,
    commands,
    declarations,
    durations,
    filters,
    inflections,
    moves,
    name,
    operations,
    sample,
)
from num2words import num2words
from row_files import write_rows

import cpg
from cpg.example import examples_of
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.learner import induce_grammar
from cpg.learn.induce.links import link
from cpg.learn.induce.rows import tokenize
from cpg_data.selection.pool import Pool
from cpg_data.selection.subset import choose
from cpg_data.tasks.task import load_task
from cpg_data.training.induced import write_task
from cpg_data.workspace.workspace import Workspace


@pytest.mark.parametrize(("language", "size"), [(commands, 60), (filters, 120), (clauses, 150)])
def test_unseen_rows_are_right(language, size):
    rows = sample(language, size + 200)
    result = induce_grammar(rows[:size])
    assert not result.unexplained
    assert sum(result.held_out) == size // 10
    assert not result.held_out.wrong
    assert [result.model.translate(sentence) for sentence, _ in rows[size:]] == [
        output for _, output in rows[size:]
    ]


def test_a_word_seen_only_alone_goes_where_its_like_go():
    model = cpg.induce([*sample(commands, 60), ("gazz", "G")])
    assert model.translate("gazz fep mo tu kiki gazz") == "G DOWN G DOWN DOWN G DOWN"
    with pytest.raises(cpg.ParseError):
        model.translate("ka tu")


def test_phrases_go_to_new_places_and_new_nouns_are_copied():
    model = cpg.induce(sample(clauses, 150))
    for sentence, output in sample(lambda r: clauses(r, subject_places=4), 20):
        assert model.translate(sentence) == output
    assert model.translate("a yak fell") == "yak ( v1 ) & fall . theme ( v2 , v1 )"
    with pytest.raises(cpg.ParseError):
        model.translate("a cat saw")


def test_wrong_labels_are_listed_and_not_memorised():
    rows = sample(commands, 80)
    wrong = {5: rows[5][1] + " W", 40: rows[41][1], 60: " ".join(reversed(rows[60][1].split()))}
    result = induce_grammar([(row[0], wrong.get(k, row[1])) for k, row in enumerate(rows)])
    assert [row.line - 1 for row in result.unexplained] == list(wrong)
    assert all(result.model.translate(rows[k][0]) == rows[k][1] for k in wrong)


def test_empty_and_contradictory_rows_are_left_out():
    rows = [(f"{word} tu", f"{word} {word}".upper()) for word in "abcdef"]
    result = induce_grammar([*rows, ("", "A"), ("b", ""), ("a tu", "A A A")])
    assert [row.line for row in result.unexplained] == [7, 8, 9]


def test_a_grammar_that_is_often_wrong_is_not_given():
    rows = [(f"wait {n}", f"sleep({n})" if n % 5 > 1 else f"x{n * n % 997}") for n in range(300)]
    with pytest.raises(cpg.NoGrammarError, match="is wrong on"):
        induce_grammar(rows)
    with pytest.raises(cpg.NoGrammarError, match="nothing in them says which"):
        induce_grammar([(f"wait {n}", f"sleep({n})" if n % 5 > 1 else f"x{n}") for n in range(300)])


def test_precedence_that_no_row_shows_is_refused():
    rows = [(a, a.upper()) for a in "abc"]
    for a, b in "ab", "bc", "ca":
        rows.append((f"{a} + {b}", f"( add {a.upper()} {b.upper()} )"))
        rows.append((f"{b} * {a}", f"( mul {b.upper()} {a.upper()} )"))
    model = cpg.induce(rows)
    assert model.translate("c * c") == "( mul C C )"
    with pytest.raises(cpg.CPGError):
        model.translate("a + b * c")


def test_rows_with_no_rules_and_the_time_limit_end_with_a_message():
    r = random.Random(0)

    def text(letters):
        return " ".join(r.choices(letters, k=r.randint(3, 6)))

    with pytest.raises(cpg.NoGrammarError, match="general rules explain only"):
        cpg.induce([(text("abcdefghijkl"), text("MNOPQRSTUV")) for _ in range(100)])
    with pytest.raises(cpg.LearningError, match="time limit"):
        cpg.induce(sample(commands, 60), time_limit=0)
    with pytest.raises(cpg.LearningError, match="no examples"):
        cpg.induce([])


def test_the_same_seed_gives_the_same_file(sh, tmp_path):
    write_rows(tmp_path / "rows.tsv", sample(commands, 50))
    for run in "12":
        sh(f"cpg induce rows.tsv --seed 3 --out {run}.json", PYTHONHASHSEED=run)
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "2.json").read_bytes()


def test_a_written_task_with_variables_runs(sh, tmp_path):
    write_rows(tmp_path / "rows.tsv", [*sample(clauses, 150), ("cat", "LAMBDA a . cat ( a )")])
    printed = json.loads(sh("cpg induce rows.tsv --write mine --json").stdout)
    assert [row["line"] for row in printed["unexplained"]] == [151]
    assert "100.0" in sh("cpg run mine").stdout
    assert "nothing is open" in sh("cpg ask --model derived/rows.json").stderr
    assert "already" in sh("cpg induce rows.tsv --write mine", status=1).stderr
    assert "overwrite" in sh("cpg induce rows.tsv --out rows.tsv", status=1).stderr


def test_training_with_no_grammar_points_to_induce(sh, tmp_path):
    write_rows(tmp_path / "rows.tsv", sample(commands, 5))
    assert "`cpg induce rows.tsv`" in sh("cpg train --examples rows.tsv", status=1).stderr


@pytest.mark.parametrize(("language", "least"), [("en", 10**6), ("es", 0)])
def test_number_names(language, least):
    r = random.Random(0)
    numbers = [r.randrange(least, 10 ** r.randint(7 if least else 1, 9)) for _ in range(500)]
    rows = [(num2words(number, lang=language), str(number)) for number in numbers]
    model = cpg.induce(rows[:300])
    assert [model.translate(name) for name, _ in rows[300:]] == [text for _, text in rows[300:]]
    with pytest.raises(cpg.ParseError):
        model.translate(" ".join([num2words(7, lang=language)] * 2))


def test_numbers_that_are_computed_keep_their_exceptions():
    def time(r):
        hour, half = r.randint(1, 12), r.choice(["am", "pm"])
        verb = r.choice(["wake", "ring", "call"])
        return f"{verb} at {hour} {half}", f"{verb}({hour % 12 + 12 * (half == 'pm')})"

    rows = sample(time, 72)
    model = cpg.induce([row for row in rows if row[0] not in ("wake at 12 am", "ring at 7 pm")])
    assert [model.translate(sentence) for sentence, _ in rows] == [output for _, output in rows]


def test_rows_are_selected_with_no_grammar(tmp_path):
    nouns, verbs = ["cat", "dog", "hen", "fox"], ["sees", "bites", "feeds"]
    rows = [
        (f"{a} {v} {b}", f"{v} ( {a} , {b} )".upper()) for a in nouns for v in verbs for b in nouns
    ]
    write_rows(tmp_path / "rows.tsv", rows)
    (tmp_path / "task.toml").write_text('[splits]\ntrain = "rows.tsv"\n')
    pool = Pool(load_task(tmp_path), Workspace(tmp_path))
    subset = choose(pool, "no-grammar")
    assert len(subset) <= 10
    model = cpg.induce(subset)
    assert all(model.translate(sentence) == output for sentence, output in rows)
    with pytest.raises(cpg.DataError, match="needs a grammar"):
        choose(pool, "new-parses", size=3)


def check(language, size, seed=0):
    rows = sample(language, size + 40, seed)
    result = induce_grammar(rows[:size], hold_out=False)
    assert [(text, result.model.translate(text)) for text, _ in rows[size:]] == rows[size:]
    return result


@pytest.mark.parametrize("language", [moves, declarations, durations, operations])
def test_outputs_that_are_not_whole_tokens_of_phrases(language):
    assert not check(language, 80).unexplained


def test_a_row_of_one_word_shows_a_long_text_around_it():
    def conjunction(r):
        first, *others = r.choices("abcdefgh", k=r.randint(1, 3))
        output = {"n": first}
        for word in others:
            output = ["and", output, {"n": word}]
        return " and ".join([first, *others]), json.dumps(output)

    assert not check(conjunction, 70).unexplained


def test_a_word_of_every_sentence_is_linked_to_all_its_forms():
    rows = link(
        [tokenize(example) for example in examples_of(sample(inflections, 80))], Clock(math.inf)
    )
    assert [row.links[2] for row in rows] == [row.tokens[2] for row in rows]


def test_what_all_outputs_start_and_end_with_is_written_once():
    def queries(r):
        words = [name(r) for _ in range(r.randint(1, 3))]
        return " and ".join(words), f"SELECT {' , '.join(words)} ;"

    assert check(queries, 40).programs.count("SELECT") == 1


def test_a_sentence_on_which_rival_grammars_disagree_is_refused(tmp_path):
    rows = sample(commands, 112, seed=3)
    induce_grammar(rows[:12], hold_out=False).model.save(tmp_path / "model.json")
    model = cpg.load(tmp_path / "model.json")
    # No row shows whether `tu` repeats `dax ka`, or only `ka`.
    with pytest.raises(cpg.CPGError, match="translate differently"):
        model.translate("dax ka tu")
    assert model.translate("dax fep mo kiki wif") == "W DOWN D DOWN"
    assert model.questions()
    assert all(g.output in (None, r[1]) for g, r in zip(model.guesses(r[0] for r in rows), rows))


def test_an_order_that_no_row_shows_is_refused():
    model = cpg.induce(
        [(f"{word} fep {word}", f"P {word}1 {word}1") for word in ("ka", "mo", "lu")]
    )
    assert model.translate("mo fep mo") == "P mo1 mo1"
    with pytest.raises(cpg.CPGError, match="could be"):
        model.translate("ka fep mo")


def test_one_operator_does_not_show_how_another_groups():
    rows = sorted(sample(filters, 30, seed=9), key=lambda row: len(row[0]))[8:18]
    model = induce_grammar(rows, hold_out=False).model
    assert model.translate("age over 1 and age over 2 and age over 3").startswith("( and ( and")
    with pytest.raises(cpg.CPGError, match="translate differently"):
        model.translate("age over 1 or age over 2 and age over 3")


def test_a_written_task_allows_the_slices_that_were_learned(tmp_path):
    result = induce_grammar(sample(operations, 80), hold_out=False)
    write_task(result, result.examples, "rows", tmp_path / "mine")
    assert "constants = false\nslices = true" in (tmp_path / "mine" / "task.toml").read_text()


def test_relative_clauses_leave_a_slot_open():
    def relatives(r):
        a, b, c = r.sample(["cat", "dog", "hen", "fox", "owl"], 3)
        u, v = r.choices(["see", "feed", "help"], k=2)
        text = f"a {a} {u} a {b}"
        terms = f"{a} ( v1 ) & {u} ( v2 , v1 , v4 ) & {b} ( v4 )"
        return r.choice(
            [
                (text, terms),
                (
                    f"{text} that {v} a {c}",
                    f"{terms} & mod ( v4 , v6 ) & {v} ( v6 , v4 , v8 ) & {c} ( v8 )",
                ),
                (
                    f"{text} that a {c} {v}",
                    f"{terms} & mod ( v4 , v8 ) & {c} ( v7 ) & {v} ( v8 , v7 , v4 )",
                ),
            ]
        )

    check(relatives, 80)
