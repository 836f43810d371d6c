"""Counts of pieces, which show how often each rule copies each child."""

from random import Random

import pytest
from synthetic import STYLES, synthetic

from cpg import Copy, Example, Parser, parse_grammar
from cpg.learn.cases import parse_cases
from cpg.learn.exact.copy.guide.counts import BITS, Counting, Fields, total
from cpg.learn.exact.copy.problem import copy_problems
from cpg.learn.exact.problem import Budget


def packed(counts):
    return sum(count << BITS * row for row, count in enumerate(counts))


def rows_where(flags):
    return packed(flags) << BITS - 1


@pytest.mark.parametrize("seed", range(20))
def test_packed_counts_behave_as_lists_do(seed):
    rng = Random(seed)
    one, other = ([rng.choice([0, 0, 1, 2, 70_000]) for _ in range(9)] for _ in range(2))
    fields, pairs = Fields(9), list(zip(one, other))
    assert total(packed(one)) == sum(one)
    assert fields.nonzero(packed(one)) == rows_where([count > 0 for count in one])
    assert fields.less(packed(one), packed(other)) == rows_where([a < b for a, b in pairs])
    assert fields.minus(packed(one), packed(other)) == packed([max(0, a - b) for a, b in pairs])


@pytest.mark.parametrize("seed", range(4))
def test_the_copies_are_found_though_a_label_is_wrong(seed):
    task = synthetic(seed, rules=6, **STYLES["drops and repeats"])
    grammar, rows = parse_grammar(task.lark), task.examples(40)
    rows[0] = rows[0][0], "OOPS"
    cases, _ = parse_cases([Example(*row) for row in rows], Parser(grammar))
    problem = next(copy_problems(grammar, Copy(), cases, {}, False))
    programs = {body[0]: program for rules in task.rules.values() for body, program in rules}
    expected = {
        (rule.module, child): programs[rule.body[0].strip('"')].count(at)
        for rule in grammar.rules
        for child, at in enumerate(rule.arguments)
    }
    assert set(expected.values()) != {1}
    assert Counting(problem, {}, range(len(cases))).likely_copies(Budget()) == expected
