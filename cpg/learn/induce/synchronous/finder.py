"""The search for rules.

Each round takes the shortest rows that the known rules do not derive. It shrinks the phrases that
they do derive to one word each, and lets expectation maximisation choose among all derivations of
what is left.
"""

import math
from collections import Counter
from typing import NamedTuple

from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import Hypergraph
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.synchronous import derive
from cpg.learn.induce.synchronous.alphabet import Coded
from cpg.learn.induce.synchronous.estimate import Estimator, Event, Events
from cpg.learn.induce.synchronous.forests import Forest, Forests
from cpg.learn.induce.synchronous.inventory import Inventory
from cpg.learn.induce.trees.rules import Filler, Rule

_ROUNDS = 8
_RESTARTS = 3
_IDLE_WEIGHTS = (0.1, 0.001)  # Of a new rule that only passes on its child. Attempts take turns.
_EDGES_A_ROUND = 20_000
_WORDS_A_FOREST = 14
_EXPECTED = 2  # A word that was expected in a slot so often, and never came, does not fit there.
_FAILURES_A_ROUND = 12
_MOST_PRIOR = 20  # A known rule starts with the count of its rows, up to this.
_FIRST_STAND_IN = 0x100000  # The code of what a shrunk phrase writes.


class _Use(NamedTuple):
    rule: Rule
    fillers: tuple[Filler | None, ...]  # None where a node of the forest is the child.
    events: list[int]


class _Underived(NamedTuple):
    """A row that the known rules do not derive."""

    number: int  # Of the row.
    forest: Forest
    phrases: dict[str, Rule]  # The top rule of each phrase that was shrunk to a word.


class Finder:
    def __init__(
        self, rows: list[Coded], forests: Forests, known: Inventory, seed: int, clock: Clock
    ) -> None:
        self._rows, self._forests = rows, forests
        self._inventory = known
        self._seed, self._clock = seed, clock
        self._words = Counter(w for row in rows for w, t in zip(row.words, row.links) if t)
        self._idle = _IDLE_WEIGHTS[seed % len(_IDLE_WEIGHTS)]
        self._total = self._words.total()

    def find(self) -> Inventory:
        todo = list(range(len(self._rows)))
        for _ in range(_ROUNDS):
            batch, todo = self._next_batch(todo)
            if not batch:
                break
            before = set(self._inventory)
            unsolved = self._learn_from(batch)
            if set(self._inventory) != before:  # With the new rules they may go better.
                todo = sorted([*todo, *unsolved])
        return self._inventory

    def _next_batch(self, todo: list[int]) -> tuple[list[_Underived], list[int]]:
        """The forests of the shortest rows that the rules do not derive, and the rest of them."""
        matcher, charts = self._inventory.matcher(), {}
        for number in todo:
            self._clock.check()
            row = self._rows[number]
            chart = derive.chart_of(row, matcher)
            if graph := derive.graph_of(row, chart, Events()):
                self._record(number, graph)
            else:
                charts[number] = chart
        owned = self._forests.alphabet.owned
        shrunk = {
            number: _shrink(self._rows[number], self._usual(number, chart), owned)
            for number, chart in charts.items()
        }
        batch = []
        edges = failures = 0
        for number in sorted(shrunk, key=lambda number: len(shrunk[number][0].words)):
            self._clock.check()
            row, phrases = shrunk[number]
            if edges > _EDGES_A_ROUND or failures > _FAILURES_A_ROUND:
                break
            if len(row.words) > _WORDS_A_FOREST:
                break
            if found := self._forests[row]:
                batch.append(_Underived(number, found, phrases))
                edges += sum(map(len, found))
                del shrunk[number]
            elif found is None:
                failures += 1
        return batch, list(shrunk)

    def _usual(self, number: int, chart: derive.Chart) -> dict[derive.Item, Rule]:
        """The phrases, with their top rules, in which no word stands where it does not belong."""
        words, found = self._rows[number].words, dict[derive.Item, Rule]()

        def fits(rule: Rule, k: int, item: derive.Item) -> bool:
            if item in found:
                return True
            first_rule, _ = chart[item][0]
            if first_rule:  # It is a phrase, and not a usual one.
                return False
            word, usage = words[item[0][0]], self._inventory[rule]
            expected = len(usage.rows) * self._words[word] / self._total
            return word in usage.fillers[k] or expected < _EXPECTED

        for item in sorted(chart, key=lambda item: item[0][1] - item[0][0]):
            for rule, children in chart[item]:
                if rule and all(fits(rule, k, each) for k, each in enumerate(children)):
                    found.setdefault(item, rule)
        return found

    def _record(self, number: int, graph: Hypergraph) -> None:
        """Count the derivation that is most like those seen so far."""

        def cost(filling: derive.Filling) -> float:
            rule, k = filling.slot
            total = 0.0
            if rule in self._inventory and filling.filler not in self._inventory[rule].fillers[k]:
                total += 1
            if isinstance(filling.filler, Rule):
                total += 1 / len(self._inventory[filling.filler].rows)
            return total

        derivation = derive.cheapest(graph, cost)
        assert derivation  # No cost is infinite.
        for (rule, k), filler, *_ in derivation.fillings:
            if rule in self._inventory:
                self._inventory[rule].fillers[k].add(filler)
                self._inventory[rule].rows.add(number)

    def _learn_from(self, batch: list[_Underived]) -> set[int]:
        """Add the rules of the best derivations, from the run that leaves the smallest grammar."""
        events = Events()
        graphs = [self._weighted(row, events) for row in batch]
        estimator = Estimator(graphs, events)
        results = []
        for restart in range(_RESTARTS):
            self._clock.check()
            noise = 1 if restart else 0
            estimates = estimator.run(self._seed * _RESTARTS + restart, noise)
            inventory = Inventory()
            for rule, usage in self._inventory.items():
                inventory.add(rule, usage.fillers, usage.rows)
            for row, graph, costs in zip(batch, graphs, estimates):
                _add_best(inventory, row.number, graph, costs)
            inventory.factor()
            results.append(inventory)
        self._inventory = min(results, key=Inventory.size)
        return self._inventory.drop_singletons()

    def _weighted(self, row: _Underived, events: Events) -> Hypergraph:
        """A derivation chooses each rule, and for each slot a word or else some phrase."""
        graph: Hypergraph = []
        labels: dict[tuple[Rule, tuple[str | None, ...]], _Use] = {}
        for edges in row.forest:
            graph.append([])
            for rule, words, tails in edges:
                if (rule, words) not in labels:
                    fillers = tuple(w and row.phrases.get(w, w) for w in words)
                    numbers = [events[event] for event in self._events(rule, fillers)]
                    labels[rule, words] = _Use(rule, fillers, numbers)
                graph[-1].append((labels[rule, words], tails))
        return graph

    def _events(self, rule: Rule, fillers: tuple[Filler | None, ...]) -> list[Event]:
        usage = self._inventory.get(rule)
        if usage:
            events = [Event(None, rule, min(len(usage.rows), _MOST_PRIOR))]
        else:
            # Words that seem to do nothing have more often been cut off from what they do.
            discount = self._idle if len(rule.output) == 1 else 1
            events = [Event(None, rule, math.exp(-rule.size), discount)]
        for k, filler in enumerate(fillers):
            if isinstance(filler, str):
                events.append(Event((rule, k), filler, self._words[filler] / self._total / 2))
            else:
                events.append(Event((rule, k), None, 1 / 2))
        return events


def _add_best(inventory: Inventory, row: int, graph: Hypergraph, costs: dict[int, float]) -> None:
    _, chosen = best(graph, lambda use: sum(map(costs.__getitem__, use.events)), len(graph) - 1)

    def add(node: int) -> Rule:
        edge = chosen[node]
        assert edge is not None
        use: _Use = edge[0]
        below = map(add, edge[1])
        inventory.add(use.rule, [{filler or next(below)} for filler in use.fillers], {row})
        return use.rule

    add(len(graph) - 1)


def _shrink(
    row: Coded, known: dict[derive.Item, Rule], owned: set[str]
) -> tuple[Coded, dict[str, Rule]]:
    """The row with a made-up word for each of its longest known phrases."""
    words: list[str | None] = list(row.words)
    links, text = list(row.links), row.text
    taken: set[int] = set()
    phrases: dict[str, Rule] = {}
    for (start, end), written in sorted(known, key=lambda i: (i[0][0] - i[0][1], -len(i[1]))):
        if not taken.isdisjoint(range(start, end)):
            continue
        code = chr(_FIRST_STAND_IN + len(phrases))
        outside = {link for at, link in enumerate(links) if not start <= at < end}
        own = set(links[start:end]) - outside
        replaced = text.replace(written, code, -1 if own - {""} else 1)
        # The phrase must take all of its own tokens with it, and leave those of the other words.
        if code not in replaced or any(link in replaced for link in own & owned):
            continue
        if end - start == len(words) or not all(link in replaced for link in outside):
            continue
        text, phrases[code] = replaced, known[(start, end), written]
        words[start:end] = [code, *[None] * (end - start - 1)]
        links[start:end] = [code, *[""] * (end - start - 1)]
        taken.update(range(start, end))
    kept = [(word, link) for word, link in zip(words, links) if word]
    return Coded(tuple(w for w, _ in kept), tuple(link for _, link in kept), text), phrases
