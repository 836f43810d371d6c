"""Derivations of rows by known rules, and the choice of one for each row."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from itertools import product
from typing import NamedTuple

from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import Hypergraph
from cpg.errors import LimitError
from cpg.learn.induce.synchronous.alphabet import Coded
from cpg.learn.induce.synchronous.estimate import Estimator, Event, Events
from cpg.learn.induce.trees.chart import Match, Matcher, Span
from cpg.learn.induce.trees.length import description_length
from cpg.learn.induce.trees.rules import ROOT, Filler, Rule, Slot, Tree

_PRIOR = 0.02  # Of each filler in each slot.
_NOISE = 0.1

Item = tuple[Span, str]  # A phrase, and what it writes.
# For each item, the rules that make it, with their children. A word is made by no rule.
Chart = dict[Item, list[tuple[Rule | None, tuple[Item, ...]]]]


class Filling(NamedTuple):
    """The label of an edge: this slot holds this rule, or the word at this position."""

    slot: Slot
    filler: Filler
    position: int
    events: tuple[int]
    penalty: float


def chart_of(row: Coded, matcher: Matcher) -> Chart:
    """The phrases that write some part of the row's output."""
    chart: Chart = {}
    items: dict[Span, list[Item]] = defaultdict(list)
    for at, link in enumerate(row.links):
        if link:
            chart[(at, at + 1), link] = [(None, ())]
            items[at, at + 1].append(((at, at + 1), link))

    def keep(match: Match) -> bool:
        options = [items[span] for span in match.children]
        if match.rule.pattern == (None,):
            options = [options[0][:1]]
        kept = False
        for children in product(*options):
            text = match.rule.output.translate({k: each[1] for k, each in enumerate(children)})
            if text in row.text:
                item = match.span, text
                if item not in chart:
                    items[match.span].append(item)
                chart.setdefault(item, []).append((match.rule, children))
                kept = True
        return kept

    try:
        matcher.matches(row.words, row.links, keep)
    except LimitError:
        return {}
    return chart


def graph_of(
    row: Coded, chart: Chart, events: Events, weigh: Callable[[Slot, Rule], float] = lambda *_: 1
) -> Hypergraph | None:
    """The derivations of the whole row. A node is an item in a slot."""
    whole = (0, len(row.words)), row.text
    if whole not in chart:
        return None
    graph: Hypergraph = []
    nodes: dict[tuple[Item, Slot], int] = {}

    def node(item: Item, slot: Slot) -> int:
        if (item, slot) not in nodes:
            (start, _), edges = item[0], []
            for rule, children in chart[item]:
                filler = rule or row.words[start]
                discount = weigh(slot, rule) if rule else 1
                event = events[Event(slot, filler, _PRIOR, discount)]
                tails = tuple(node(each, (rule, k)) for k, each in enumerate(children) if rule)
                edges.append((Filling(slot, filler, start, (event,), -math.log(discount)), tails))
            nodes[item, slot] = len(graph)
            graph.append(edges)
        return nodes[item, slot]

    node(whole, ROOT)
    return graph


class Derivation(NamedTuple):
    tree: Tree | int
    fillings: list[Filling]

    @property
    def penalty(self) -> float:
        return sum(filling.penalty for filling in self.fillings)


def cheapest(graph: Hypergraph, cost: Callable[[Filling], float]) -> Derivation | None:
    costs, chosen = best(graph, cost, len(graph) - 1)
    if costs[-1] == math.inf:
        return None
    fillings = []

    def tree(node: int) -> Tree | int:
        edge = chosen[node]
        assert edge is not None
        filling, tails = edge
        fillings.append(filling)
        if isinstance(filling.filler, Rule):
            return Tree(filling.filler, tuple(map(tree, tails)))
        return int(filling.position)

    return Derivation(tree(len(graph) - 1), fillings)


def choose(graphs: list[Hypergraph], events: Events, seed: int) -> list[Tree | int]:
    """A tree for each row, such that few rules are used, and each in few kinds of slot."""
    costs = Estimator(graphs, events).run(seed, _NOISE)
    banned: set[Hashable] = set()

    def derive(row: int) -> Derivation | None:
        def cost(filling: Filling) -> float:
            if filling.filler in banned or filling[:2] in banned:
                return math.inf
            return costs[row][filling.events[0]]

        return cheapest(graphs[row], cost)

    derivations = [each for row in range(len(graphs)) if (each := derive(row))]
    counts: Counter[tuple[Slot, Filler]] = Counter()
    users: dict[Hashable, dict[int, None]] = defaultdict(dict)

    def record(row: int) -> None:
        for filling in derivations[row].fillings:
            counts[filling[:2]] += 1
            users[filling[:2]][row] = users[filling.filler][row] = None

    def ban_if_shorter(candidate: Hashable) -> None:
        banned.add(candidate)
        others, change, penalty = {}, Counter[tuple[Slot, Filler]](), 0.0
        for row in users[candidate]:
            if not (other := derive(row)):
                banned.remove(candidate)
                return
            others[row] = other
            penalty += other.penalty - derivations[row].penalty
            change.update(filling[:2] for filling in other.fillings)
            change.subtract(filling[:2] for filling in derivations[row].fillings)
        if description_length(counts + change) + penalty > description_length(+counts):
            banned.remove(candidate)
            return
        for row, other in others.items():
            counts.subtract(filling[:2] for filling in derivations[row].fillings)
            derivations[row] = other
            record(row)

    for row in range(len(graphs)):
        record(row)
    rules = [each for each in users if isinstance(each, Rule)]
    for candidates in rules, [filling for filling in counts if isinstance(filling[1], Rule)]:
        for candidate in sorted(candidates, key=lambda each: len(users[each])):
            ban_if_shorter(candidate)
    return [derivation.tree for derivation in derivations]
