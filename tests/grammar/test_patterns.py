"""What is read from a pattern's parsed form, beside what Python's own matching shows."""

import itertools
import re
from random import Random

import pytest

from cpg import parse_grammar
from cpg.grammar.analysis.words import sample_words
from cpg.grammar.grammar import Terminal
from cpg.grammar.patterns import Pattern
from cpg.grammar.split import split_operators

TEXTS = ["".join(each) for n in range(1, 5) for each in itertools.product("a1 ", repeat=n)]


def random_pattern(rng, depth=2):
    if not depth:
        return rng.choice(["a", "1", " ", ".", r"\s", r"\S", r"\w", "[a ]", "[^a]", r"[^\s1]"])
    one, other = random_pattern(rng, depth - 1), random_pattern(rng, rng.randrange(depth))
    return rng.choice([one + other, f"(?:{one}|{other})", f"(?:{one})+", f"(?:{one})?{other}"])


def test_what_a_pattern_can_match_equals_brute_force():
    rng = Random(0)
    for text in (random_pattern(rng) for _ in range(300)):
        pattern, matches = Pattern(text), [each for each in TEXTS if re.fullmatch(text, each)]
        assert pattern.may_match_space == any(" " in each for each in matches), text
        assert pattern.matches_only_space == all(map(str.isspace, matches)), text
        assert all(pattern.may_start_with(each[0]) for each in matches), text
        words = sample_words(Terminal("T", pattern=text), 3)
        assert all(re.fullmatch(text, word) for word in words)


@pytest.mark.parametrize(
    ("text", "reads"),
    [(r"a(?= )", True), (r"a$", True), (r"(?<![^b])a", True), (r'".*?(?<!\\)"\b', False)],
)
def test_a_pattern_that_looks_past_a_space_is_known(text, reads):
    assert Pattern(text).reads_context == reads


@pytest.mark.parametrize(
    "text",
    [
        r"Q-[0-9]{9}",
        r"[a-z.]+@[a-z]+\.(com|org)",
        r"#[0-9a-f]{6}",
        r"(['\"])[^'\"]*\1",
        r"[\u4e00-\u9fff]+",
        r"(?i:0x[a-f]+)",
        r"(?!no)[a-z]{2}",
        r"[A-Z]{2} \d{3}",
        r"[^\x00-\x7f]+",
    ],
)
def test_any_pattern_has_short_and_varied_words(text):
    words = sample_words(Terminal("T", pattern=text))
    assert len(set(words)) == 12
    assert all(re.fullmatch(text, word) and len(word) < 16 for word in words)


def test_operators_are_told_apart_beside_a_pattern_that_only_regex_reads():
    grammar = parse_grammar('e: e OP e | /\\p{Lu}/\nOP: "+" | "*"')
    assert 'OP "+"' in split_operators(grammar, ["Ж", "+"]).terminal_index
