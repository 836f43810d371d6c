"""The order of terms and their separators are learned from the examples."""

from pathlib import Path
from random import Random

import pytest

import cpg
from cpg.grammar.from_lark import from_lark
from cpg.programs.substitution.kind import Substitution
from cpg.programs.substitution.program import Entry, Layout

LARK = """
start: np VERB np -> clause
np: NOUN | NAME | NOUN PREP np -> modified
NOUN: "cat" | "dog" | "hat"
NAME: "Ann"
VERB: "sees" | "bites"
PREP: "on" | "near"
"""
GRAMMAR = from_lark(LARK, named_words_are_arguments=True)
NOUN = Entry(("{lemma} ( {x} )",), ("{x}",))
DICTIONARY = {
    "NOUN": NOUN,
    "NAME": NOUN,
    "VERB": Entry(("{lemma} ( {x} )", "roles ( {x} , {y} , {y} )"), ("{x}",)),
    "PREP": Entry(("{lemma} ( {y} , {y} )",)),
}
NOUNS = "cat", "dog", "hat"
ORDERS = {
    "nouns first": [("n", " ; "), ("vrp", " AND ")],
    "modifiers last": [("n", " ; "), ("vr", " AND "), ("p", " AND ")],
    "one separator": [("p", " , "), ("nvr", " , ")],
    "a verb in two sections": [("r", " | "), ("np", " & "), ("v", " & ")],
    "no sections": [("nvrp", " & ")],
}


def rows(order, count, seed=0):
    """The slow twin: each section takes its kinds of term, in the order of the words."""
    rng = Random(seed)
    for _ in range(count):
        words, terms, heads = [], [], []
        for side in range(2):
            heads.append(len(words))
            for _ in range(rng.randint(0, 2)):
                noun, preposition, at = rng.choice(NOUNS), rng.choice(["on", "near"]), len(words)
                terms += [("n", f"{noun} ( {at} )"), ("p", f"{preposition} ( {at} , {at + 2} )")]
                words += [noun, preposition]
            words.append(rng.choice(NOUNS))
            terms.append(("n", f"{words[-1]} ( {len(words) - 1} )"))
            if side == 0:
                verb, at = rng.choice(["sees", "bites"]), len(words)
                terms += [("v", f"{verb} ( {at} )"), ("r", f"roles ( {at} , 0 , {at + 1} )")]
                words.append(verb)
        parts = [x for kinds, end in order for k, term in terms if k in kinds for x in (term, end)]
        yield " ".join(words), "".join(parts[:-1])


def learn(examples, dictionary=DICTIONARY, **options):
    return cpg.learn(GRAMMAR, examples, semantics=Substitution(dictionary, Layout("{}")), **options)


def assert_follows(model, order):
    unseen = dict(rows(order, 50, seed=1))
    assert {sentence: model.translate(sentence) for sentence in unseen} == unseen


@pytest.mark.parametrize("dictionary", [DICTIONARY, None], ids=["supplied", "learned"])
@pytest.mark.parametrize("name", ORDERS)
def test_the_order_is_learned_saved_and_shown(name, dictionary, tmp_path):
    model = learn(rows(ORDERS[name], 8), dictionary)
    model.save(tmp_path / "model.json")
    assert_follows(cpg.load(tmp_path / "model.json"), ORDERS[name])
    assert_follows(learn([], dictionary, programs=model.show_all()), ORDERS[name])


def test_a_class_that_no_example_has_is_refused_until_one_does():
    order = ORDERS["modifiers last"]
    model = learn(rows(order, 8))
    with pytest.raises(cpg.UnsettledError, match="No example taught the word NAME"):
        model.translate("Ann sees cat")
    named = [("cat sees Ann", "cat ( 0 ) ; Ann ( 2 ) ; sees ( 1 ) AND roles ( 1 , 0 , 2 )")]
    assert learn(named, resume=model).translate("Ann sees cat").startswith("Ann ( 0 ) ; cat")


def test_a_section_that_the_examples_leave_open_is_refused():
    last = "cat sees Ann", "cat ( 0 ) ; sees ( 1 ) ; roles ( 1 , 0 , 2 ) ; Ann ( 2 )"
    model = learn([*rows([("nvr", " ; "), ("p", " AND ")], 8), last])
    assert model.translate("dog bites Ann").endswith("; Ann ( 2 )")
    with pytest.raises(cpg.UnsettledError, match="leave NAME open"):
        model.translate("Ann sees cat")


def test_a_label_in_another_order_is_named():
    order = ORDERS["nouns first"]
    odd = "hat sees dog", "sees ( 1 ) AND roles ( 1 , 0 , 2 ) AND hat ( 0 ) ; dog ( 2 )"
    examples = [*rows(order, 12), odd]
    with pytest.raises(cpg.LearningError, match="but for the order") as error:
        learn(examples)
    assert error.value.lines == (13,)
    assert_follows(learn(examples, allow_errors=1), order)


@pytest.mark.parametrize("name", ["front-supplied.json", "front-learned.json"])
def test_a_model_of_the_first_release_keeps_its_terms_in_front(name):
    model = cpg.load(Path(__file__).parents[1] / "fixtures" / "format-1" / name)
    expected = "new pump v 0 : new valve v 2 : v 1 = feeds v 0 v 2 , on v 1"
    assert model.translate("pump feeds valve") == expected
