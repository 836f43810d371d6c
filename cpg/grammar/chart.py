"""Earley's algorithm with one word of lookahead. It builds the hypergraph of every parse.

    item(rule, dot + 1, i, j + 1) += item(rule, dot, i, j) * word(j)
    item(rule, dot + 1, i, k)     += item(rule, dot, i, j) * constituent(type, j, k)

An item whose dot is at the end is a constituent. What is then computed is the solver's business.
"""

from collections.abc import Iterable
from typing import NamedTuple

from cpg import limits
from cpg.deduction.hypergraph import Hypergraph
from cpg.errors import LimitError
from cpg.grammar.dots import COMPLETE, Dots
from cpg.grammar.grammar import Derivation
from cpg.grammar.lexer import Kind

# The dot that an edge moves, and what it moves over: ~terminal, a rule, or None for any rule.
Label = tuple[int, int | None]
_Item = tuple[int, int, tuple[int, ...]]  # Dot, origin, and its node (none before the first dot).


class Forest(NamedTuple):
    graph: Hypergraph
    goal: int | None  # None if the words are not a sentence.
    reached: int  # How many words a sentence could start with.
    expected: Kind  # What could have come after them, if `open_ended` was asked for.


class Chart:
    def __init__(self, dots: Dots) -> None:
        self._dots = dots
        self._predictions: dict[tuple[int, Kind], list[int]] = {}

    def forest(
        self, kinds: tuple[Kind, ...], *, by_rule: bool = False, open_ended: bool = False
    ) -> Forest:
        """With `by_rule`, each rule has its own constituents, so that an edge knows its child."""
        self._graph: Hypergraph = []
        self._edges = 0
        self._by_rule = by_rule
        self._waiting: list[dict[int, list[_Item]]] = []
        dots = self._dots
        scanned: list[tuple[list[_Item], int]] = []
        for position, kind in enumerate((*kinds, -1 if open_ended else dots.end)):
            goal = self._column(position, kind, scanned)
            scanned = [(items, s) for s, items in self._waiting[position].items() if s < 0]
            if not scanned or position == len(kinds):
                break
        expected = sum(1 << ~symbol for _, symbol in scanned) | dots.end * (goal is not None)
        graph, self._graph, self._waiting = self._graph, [], []
        return Forest(graph, goal if position == len(kinds) else None, position, expected)

    def _column(
        self, position: int, kind: Kind, scanned: list[tuple[list[_Item], int]]
    ) -> int | None:
        """Make the items that end at this position; return the root's node, if it is one."""
        dots, graph, by_rule = self._dots, self._graph, self._by_rule
        symbols, rules, heads, ahead = dots.symbol, dots.rule, dots.heads, dots.ahead
        waiting: dict[int, list[_Item]] = {}
        self._waiting.append(waiting)
        nodes: dict[tuple[int, int], int] = {}
        empties: dict[int, list[tuple[int | None, int]]] = {}
        agenda: list[_Item] = []

        def add(dot: int, origin: int, label: Label, tails: tuple[int, ...]) -> None:
            merged = symbols[dot] == COMPLETE and not by_rule
            key = (-heads[rules[dot]] if merged else dot, origin)
            node = nodes.get(key)
            if node is None:
                nodes[key] = len(graph)
                agenda.append((dot, origin, (len(graph),)))
                graph.append([(label, tails)])
            else:
                graph[node].append((label, tails))

        def advance(items: list[_Item], over: int | None, child: tuple[int, ...]) -> None:
            self._edges += len(items)
            if self._edges > limits.FOREST_EDGES:
                raise LimitError("The sentence is too long for a grammar this ambiguous.")
            for dot, origin, before in items:
                if ahead[dot + 1] & kind:
                    add(dot + 1, origin, (dot, over), before + child)

        if not position:
            agenda.append((dots.first_dot[dots.root_rule], 0, ()))
        for items, terminal in scanned:
            advance(items, terminal, ())
        goal = None
        for item in agenda:
            dot, origin, node = item
            symbol = symbols[dot]
            if symbol != COMPLETE:
                if symbol > 0 and symbol not in waiting:
                    agenda += [(start, position, ()) for start in self._predict(symbol, kind)]
                waiting.setdefault(symbol, []).append(item)
                for over, empty in empties.get(symbol, ()):
                    advance([item], over, (empty,))
            elif not node:
                add(dot, origin, (dot, None), ())  # An empty rule.
            elif rules[dot] == dots.root_rule:
                goal = node[0]
            else:
                head, over = heads[rules[dot]], rules[dot] if by_rule else None
                if origin == position:
                    empties.setdefault(head, []).append((over, node[0]))
                advance(self._waiting[origin][head], over, node)
        return goal

    def _predict(self, symbol: int, kind: Kind) -> list[int]:
        if (symbol, kind) not in self._predictions:
            starts = self._dots.starts[symbol]
            self._predictions[symbol, kind] = [d for d in starts if self._dots.ahead[d] & kind]
        return self._predictions[symbol, kind]

    def completed(self, dot: int) -> int | None:
        """The grammar's rule that an edge from this dot finishes, if any."""
        symbols, rule = self._dots.symbol, self._dots.rule[dot]
        finishes = symbols[dot] == COMPLETE or symbols[dot + 1] == COMPLETE
        return rule if finishes and rule != self._dots.root_rule else None

    def derivation(self, labels: Iterable[Label]) -> Derivation:
        """The parse that a hyperpath stands for, from its labels in post-order."""
        steps = []
        for dot, over in labels:
            if over is not None and over < 0:
                steps.append(over)
            if (rule := self.completed(dot)) is not None:
                steps.append(rule)
        return tuple(steps)
