"""`cpg deduce`, and the files of facts that it reads."""

import json
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from cpg.deduction import shipped_programs
from cpg.errors import CPGError
from cpg_data.cli.deduce import deduce

ROADS = "far(0) min= 0.\nfar(V) min= far(U) + road(U, V).\ngoal min= far(7).\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.dyna").write_text(ROADS)
    Path("roads.dyna").write_text(ROADS + "road(0, 7) := 3.")


def run(*args):
    app = typer.Typer()
    app.command()(deduce)
    return CliRunner().invoke(app, args, catch_exceptions=False)


def test_values():
    assert run("roads.dyna", "--query", "goal").stdout == "goal = 3\n"
    assert run("roads.dyna").stdout == "goal = 3\n"
    assert run("roads.dyna", "--query", "far(X)").stdout == "far(0) = 0\nfar(7) = 3\n"
    assert run("roads.dyna", "--query", "far(1)").stdout == "far(1) = inf\n"
    assert run("cky", "--semiring", "counting").stdout == "goal = 2\n"


def test_proof():
    assert run("roads.dyna", "--proof").stdout.splitlines() == [
        "goal = 3",
        "",
        "Proof:",
        "goal = 3",
        "  far(7) = 3",
        "    far(0) = 0",
        "    road(0, 7) = 3",
    ]


def test_json():
    (answer,) = json.loads(run("shortest-path", "--json", "--top", "3").stdout)["answers"]
    assert (answer["term"], answer["value"]) == ("goal", 10)
    assert [proof[0]["value"] for proof in answer["proofs"]] == [10, 11, 12]
    (answer,) = json.loads(run("rules.dyna", "--json").stdout)["answers"]
    assert answer["value"] is None


def test_dot():
    run("roads.dyna", "--dot", "graph.dot")
    drawing = Path("graph.dot").read_text()
    assert '[label="road(0, 7)\\n3", shape=box]' in drawing
    assert (drawing.count("shape=point"), drawing.count("->")) == (2, 5)


def test_a_missing_predicate_is_pointed_out():
    assert "road/2" in run("rules.dyna").stderr


def test_shipped_programs_are_all_named():
    assert all(name in deduce.__doc__ for name in shipped_programs())
    with pytest.raises(CPGError, match="edit-distance"):
        run("edit")


def test_facts_replace_the_example():
    Path("f.tsv").write_text("initial\tb\nedge\tb\tc\n")
    assert run("reachability", "--facts", "f.tsv").stdout == (
        "reachable(b) = true\nreachable(c) = true\n"
    )


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("f.tsv", "road\t0\tNew York\t1.5\nroad\tNew York\t7\t2\n"),
        ("f.tsv", "\ufeffroad \t 0\tb\t1.5\t\r\n\r\n \t\r\n road\t b \t7\t2.0"),
        ("road=f.tsv", "0\tcaf\u00e9\t1.5\ncafe\u0301\t7\t2\n"),
        ("road=f.tsv", "0\tNew\u00a0York\t1.5\nNew York\t7\u00a0\t2\n"),
        ("road=f.tsv", '0\t"a\t""b"""\t1.5\n "a\t""b"""\t7\t2\n'),
        ("road=f.tsv", "leaves\tarrives\tkm\n0\tb\t1.5\nb\t7\t2\n"),
        ("road=f.tsv", '"0"\t"b"\t"1.5"\nb\t7\t+2\n'),
    ],
)
def test_facts(option, text):
    Path("f.tsv").write_bytes(text.encode())
    assert run("rules.dyna", "--facts", option).stdout == "goal = 3.5\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("road,0,7,3\n", "line 1: .*tabs"),
        ("road\t0\n", "line 1: road takes 2 arguments"),
        ("road\tfrom\tto\tcost\n", "line 1: .*header"),
        ("\nroad\t0\t7\t1,5\n", "line 2: The weight '1,5'"),
        ("road\t0\t1\t1\nroad\t1\t7\n", "line 2: .*3 in earlier rows"),
        ("road\t0\t\t1\n", "line 1: A cell is empty"),
        ('road\t"0\t7\t1\nroad\t0\t7\t1\n', "line 1: a quote is not closed"),
        ('road\t"0\t7\t1\nroad\t0"\t7\t1\n', "line 1: A quotation mark"),
        ("road\t0\t7\t1\nroad\t0\t7\t2\n", "line 2: .*already has 1"),
    ],
)
def test_bad_facts(text, message):
    Path("f.tsv").write_text(text)
    with pytest.raises(CPGError, match=message):
        run("rules.dyna", "--facts", "f.tsv")


@pytest.mark.parametrize(
    ("rows", "options", "facts", "warned"),
    [
        ("From\tTo\na\tb\n", [], 1, True),
        ("caller\tcallee\n1\t2\n2\t3\n", [], 2, True),
        ("caller\tcallee\n1\t2\n2\t3\n", ["--no-header"], 3, False),
        ("caller\tcallee\na\tb\n", ["--header"], 1, False),
        ("start\tend\nend\tb\n", [], 2, False),
        ("a\tb\nc\td\n", [], 2, False),
        ("from\tto\n", [], 0, True),
    ],
)
def test_a_header_is_no_fact(rows, options, facts, warned):
    Path("rules.dyna").write_text("goal += edge(X, Y).")
    Path("f.tsv").write_text(rows)
    result = run("rules.dyna", "--facts", "edge=f.tsv", *options)
    assert (result.stdout, "line 1" in result.stderr) == (f"goal = {facts}\n", warned)


def test_a_programs_own_queries_are_printed_in_order():
    Path("rules.dyna").write_text(ROADS + "road(0, 7) := 3. ?- far(7). ?- road(X, _). ?- far(1).")
    assert run("rules.dyna").stdout == "far(7) = 3\nroad(0, 7) = 3\nfar(1) = inf\n"
    assert run("rules.dyna", "--query", "?- goal.").stdout == "goal = 3\n"


def test_a_padded_cell_is_compared_and_added_as_its_number():
    Path("rules.dyna").write_text("goal += price(X, P), P > 2, P.")
    Path("f.tsv").write_text("a\t1.50\nb\t10.00\nc\t2.5\n")
    assert run("rules.dyna", "--facts", "price=f.tsv").stdout == "goal = 12.5\n"


def test_cells_are_numbers_only_if_they_print_as_typed():
    cells = ["7", "007", "+7", "7.0", "1.1", "1.10", "-3", "0", "-0", "1e3", "1e999", "9" * 400]
    Path("f.tsv").write_text("".join(f'initial\t"{cell}"\n' for cell in cells))
    answers = json.loads(run("reachability", "--facts", "f.tsv", "--json").stdout)["answers"]
    found = [answer["args"][0] for answer in answers]
    assert sorted(map(str, found)) == sorted(cells)
    assert [value for value in found if not isinstance(value, str)] == [-3, 0, 1.1, 7]


def test_a_numeral_names_the_cell_that_is_spelled_like_it():
    Path("rules.dyna").write_text("far(007) min= 0. far(V) min= far(U) + road(U, V).")
    Path("f.tsv").write_text("007\t1.10\t1.50\n007\t1.1\t4\n7\t1.1\t1\n")
    arguments = ("rules.dyna", "--facts", "road=f.tsv", "--query")
    assert run(*arguments, "far(1.10)").stdout == 'far("1.10") = 1.5\n'
    assert run(*arguments, "far(1.1)").stdout == "far(1.1) = 4\n"


def test_a_cell_that_only_looks_like_a_number_of_the_program_is_pointed_out():
    Path("f.tsv").write_text("0\t7.0\t1\n0\t8.0\t1\n")
    assert "same value: 7.0. " in run("rules.dyna", "--facts", "road=f.tsv").stderr


def test_arithmetic_does_not_pass_over_padded_numbers():
    Path("f.tsv").write_text("word\ta\t01\nlength\t01\nunary\tS\ta\nbinary\tS\tS\tS\n")
    with pytest.raises(CPGError, match='"01" is not one'):
        run("cky", "--facts", "f.tsv")


def test_a_file_changes_a_named_constant_but_its_cells_stay_text():
    Path("rules.dyna").write_text("end := 1. goal min= road(0, end).")
    Path("f.tsv").write_text("road\t0\t1\t10\nroad\t0\t2\t20\nroad\t0\tend\t5\nend\t2\n")
    assert run("rules.dyna", "--facts", "f.tsv").stdout == "goal = 20\n"
