"""The algorithms of induction, most of them against slow, obvious twins."""

import math
import random
from itertools import product
from typing import NamedTuple

import pytest

from cpg.example import Example
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.direct.number_values import _suffix_values
from cpg.learn.induce.rows import Row
from cpg.learn.induce.synchronous import estimate
from cpg.learn.induce.synchronous.estimate import Estimator, Event, Events
from cpg.learn.induce.trees.chart import Matcher
from cpg.learn.induce.trees.outliers import drop_outliers
from cpg.learn.induce.trees.rules import Analysis, Rule, Tree, child


class Label(NamedTuple):
    events: list[int]


def derivations(graph, node):
    """Each derivation as the list of its events."""
    for label, tails in graph[node]:
        for parts in product(*(derivations(graph, tail) for tail in tails)):
            yield [*label.events, *(event for part in parts for event in part)]


@pytest.mark.parametrize("seed", range(10))
def test_one_step_of_estimation_counts_the_other_rows(seed, monkeypatch):
    r, events = random.Random(seed), Events()
    kinds = [Event(k % 2, k, r.uniform(0.1, 0.9)) for k in range(5)]

    def edge(node):
        tails = tuple(r.choices(range(node), k=r.randint(0, 2))) if node else ()
        return Label([events[kind] for kind in r.sample(kinds, r.randint(1, 2))]), tails

    graphs = [[[edge(node) for _ in range(2)] for node in range(3)] for _ in range(3)]
    known, counts = list(events), []
    for graph in graphs:
        found = list(derivations(graph, 2))
        weights = [math.prod(known[event].prior for event in each) for each in found]
        expected = [
            sum(w * each.count(k) for w, each in zip(weights, found)) for k in events.values()
        ]
        counts.append([count / sum(weights) for count in expected])
    monkeypatch.setattr(estimate, "_STEPS", 1)
    for row, costs in enumerate(Estimator(graphs, events).run(0, 0)):
        others = [sum(column) - column[row] for column in zip(*counts)]
        for k in costs.keys() & events.values():
            total = sum(n for n, kind in zip(others, known) if kind.context == known[k].context)
            assert math.exp(-costs[k]) == pytest.approx((others[k] + known[k].prior) / (total + 1))


@pytest.mark.parametrize("seed", range(30))
def test_the_matcher_finds_every_way_to_cover_a_span(seed):
    r = random.Random(seed)
    patterns = {tuple(r.choices([None, None, "a"], k=r.randint(2, 3))): None for _ in range(4)}
    rules = [Rule(pattern, "") for pattern in patterns]
    takes_phrases = {(rule, k) for rule in rules for k in range(rule.arity) if r.random() < 0.6}
    words = r.choices("aww", k=6)

    def covers(rule, at, k, start, end):
        if at == len(rule.pattern):
            yield from [()] if start == end else []
        elif rule.pattern[at]:
            if start < end and words[start] == "a":
                yield from covers(rule, at + 1, k, start + 1, end)
        else:
            for middle in range(start + 1, end + 2 - len(rule.pattern) + at):
                is_word = words[start:middle] == ["w"]
                if is_word or ((rule, k) in takes_phrases and matches(start, middle)):
                    rest = covers(rule, at + 1, k + 1, middle, end)
                    yield from (((start, middle), *spans) for spans in rest)

    def matches(start, end):
        return [((start, end), rule, s) for rule in rules for s in covers(rule, 0, 0, start, end)]

    found = Matcher(rules, takes_phrases).matches(words, [w == "w" for w in words], lambda _: True)
    expected = [each for end in range(7) for start in range(end) for each in matches(start, end)]
    assert len(found) == len(expected)
    assert set(found) == set(expected)


def test_a_name_is_its_greatest_word_times_what_precedes_plus_what_follows():
    def value(name):
        if not name:
            return 0
        at = name.index(max(name))
        return (value(name[:at]) or 1) * name[at] + value(name[at + 1 :])

    r = random.Random(0)
    for _ in range(300):
        name = r.choices([2, 7, 20, 100, 1000], k=r.randint(1, 7))
        found = _suffix_values(list(map(str, name)), {str(each): each for each in name})
        assert found == [value(name[start:]) for start in reversed(range(len(name)))]


def test_a_tree_that_would_make_the_other_rows_ambiguous_is_left_out():
    plus = Rule((None, "+", None), child(0) + child(1))

    def analysis(a, b, c, tree):
        words, links = (a, "+", b, "+", c), (a, None, b, None, c)
        return Analysis(Row(Example(" ".join(words), ""), words, (a, b, c), links), tree)

    to_the_left = Tree(plus, (Tree(plus, (0, 2)), 4))
    to_the_right = Tree(plus, (0, Tree(plus, (2, 4))))
    usual = [analysis(*operands, to_the_left) for operands in product("xy", repeat=3)]
    assert drop_outliers([*usual, analysis(*"xyx", to_the_right)], Clock(math.inf)) == usual
