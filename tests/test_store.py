"""The model file: it gives back the model, or a ModelError."""

import json
import pickle
import sys
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpg
from cpg import Copy, CPGError, ModelError
from cpg.model.store import FORMAT, digest
from cpg.programs.substitution.kind import Substitution
from cpg.programs.substitution.program import Entry

COPYING = """s: v | v "twice" -> twice | s "after" v -> after | "tail" INT INT -> tail | a | b
v: "look" | VERB
a: "x"
b.1: "x"
VERB: "run" | "jump"
%import common.INT
%ignore /#.*/"""
ROWS = {
    "copy": [
        *[("look", "L"), ("run", "é"), ("run twice", "é é"), ("look after look", "L L")],
        *[("tail 1 2", "{ 2"), ("x", "X")],
    ],
    "substitution": [("ann sees bob", "sees ( ann , bob )"), ("bob sleeps", "sleeps ( bob )")],
}
SENTENCES = [row[0] for rows in ROWS.values() for row in rows] + ["look after run", "jump", ""]


@pytest.fixture(scope="module")
def models():
    text = 's: N TV N | N IV\nN: "ann" | "bob"\nTV: "sees" | "pats"\nIV: "sleeps" | "runs"'
    dictionary = {
        "N": Entry((), ("{lemma}",)),
        "TV": Entry(("{lemma} ( {y} , {y} )",)),
        "IV": Entry(("{lemma} ( {y} )",)),
    }
    kinds = {"copy": (COPYING, Copy(slices=True)), "substitution": (text, Substitution(dictionary))}
    return {
        kind: cpg.learn(cpg.parse_grammar(text), ROWS[kind], semantics=semantics)
        for kind, (text, semantics) in kinds.items()
    }


@pytest.fixture(scope="module")
def folder(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for kind, model in models.items():
        model.save(folder / kind)
    return folder


def answers(model):
    def answer(sentence):
        try:
            return model.translate(sentence), str(model.explain(sentence))
        except CPGError as error:
            return str(error)

    return list(map(answer, SENTENCES))


def load_edited(folder, data):
    data.pop("checksum", None)
    (folder / "edited").write_text(json.dumps(data | {"checksum": digest(data)}))
    return cpg.load(folder / "edited")


@pytest.mark.parametrize("kind", ROWS)
def test_a_loaded_model_answers_and_saves_as_the_learned_one(kind, models, folder, tmp_path):
    loaded = cpg.load(folder / kind)
    assert answers(loaded) == answers(models[kind])
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (folder / kind).read_bytes()


def test_a_model_survives_a_byte_order_mark_and_crlf(models, folder, tmp_path):
    saved = b"\xef\xbb\xbf" + (folder / "copy").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "m").write_bytes(saved)
    assert answers(cpg.load(tmp_path / "m")) == answers(models["copy"])


def test_translating_needs_no_heavy_library_and_opens_no_other_file(folder, sh):
    script = f"""
import sys, cpg
opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
print(cpg.load({str(folder / "copy")!r}).translate("look"))
print([name for name in opened if not name.endswith((".py", ".pyc"))])
print(sys.modules.keys() & {{"lark", "torch", "polars", "scipy", "numpy"}})
"""
    lines = sh(f"{sys.executable} -", stdin=script).stdout.splitlines()
    assert lines == ["L", str([str(folder / "copy")]), "set()"]


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_is_never_unpickled(protocol, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (tmp_path / "m").write_bytes(pickle.dumps(Trap(), protocol))
    with pytest.raises(ModelError, match="pickles are never opened"):
        cpg.load(tmp_path / "m")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:-40], "not a model file"),
        (lambda text: "[]", "not a model file"),
        (lambda text: "[" * 100_000, "not a model file"),
        (lambda text: text.replace("-> x x", "-> x"), "checksum does not match"),
        (lambda text: json.dumps({"format": FORMAT + 1}), "from a newer release"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(edit, message, folder, tmp_path):
    (tmp_path / "m").write_text(edit((folder / "copy").read_text("utf-8")), "utf-8")
    with pytest.raises(ModelError, match=message):
        cpg.load(tmp_path / "m")


@pytest.mark.parametrize("program", ["x twice -> y", "x twice -> {half(x)}", "x", "", None, [0]])
def test_a_program_that_does_not_suit_its_rule_is_refused(program, folder):
    data = json.loads((folder / "copy").read_bytes())
    data["programs"]["twice"] = program
    with pytest.raises(ModelError, match="is damaged"):
        load_edited(folder, data)


@pytest.mark.parametrize("separator", [" { ", " }{0} ", " \0 ", " \1 "])
def test_a_separator_is_written_as_it_is_or_refused(separator, folder):
    data = json.loads((folder / "substitution").read_bytes())
    data["semantics"]["layout"]["separator"] = separator
    data["semantics"]["dictionary"]["N"][0] = ["n ( {lemma} )"]
    if separator.isprintable():
        output = load_edited(folder, data).translate("ann sleeps")
        assert output == f"n ( ann ){separator}sleeps ( ann )"
    else:
        with pytest.raises(ModelError, match="control character"):
            load_edited(folder, data)


@given(st.integers(0, 10_000), st.binary(max_size=3), st.integers(0, 3))
def test_changed_bytes_are_refused_or_change_nothing(models, folder, at, new, cut):
    saved = (folder / "copy").read_bytes()
    at %= len(saved)
    (folder / "bytes").write_bytes(saved[:at] + new + saved[at + cut :])
    with suppress(ModelError):
        assert answers(cpg.load(folder / "bytes")) == answers(models["copy"])


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


ODD = [None, True, -1, 0, 1, 7, 10**400, 0.5, float("nan"), "", "\0", "{", "(", "{y}", [], {}]


@given(st.sampled_from(list(ROWS)), st.integers(0, 2**32))
def test_an_edit_with_a_new_checksum_is_refused_or_works(folder, kind, seed):
    rng, data = Random(seed), json.loads((folder / kind).read_bytes())
    for _ in range(rng.choice([1, 1, 2])):
        everywhere = list(places(data))
        holder, key = rng.choice(everywhere)
        alike = [h[k] for h, k in everywhere if type(h[k]) is type(holder[key])]
        holder[key] = json.loads(json.dumps(rng.choice(rng.choice([ODD, alike, alike]))))
        if rng.random() < 0.2:
            del holder[key]
    try:
        model = load_edited(folder, data)
    except ModelError:
        return
    model.save(folder / "saved")
    assert answers(cpg.load(folder / "saved")) == answers(model)
    assert all(question.reason for question in model.questions())
