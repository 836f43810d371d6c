"""Earley's algorithm with one word of lookahead. It builds the hypergraph of every parse.

    item(rule, dot + 1, i, j + 1) += item(rule, dot, i, j) * word(j)
    item(rule, dot + 1, i, k)     += item(rule, dot, i, j) * constituent(type, j, k)

An item whose dot is at the end is a constituent. What is then computed is the solver's business.

Under right recursion, one constituent completes a chain of others, most of which no parse uses.
As in Leo (1991), the chart jumps to the chain's top, and fills in the chain only if it is used.
"""

from collections.abc import Iterable
from typing import NamedTuple

from cpg import limits
from cpg.deduction.hypergraph import Hypergraph
from cpg.errors import LimitError
from cpg.grammar.grammar import Derivation
from cpg.grammar.parsing.dots import COMPLETE, Dots
from cpg.grammar.parsing.lexer import Kind

# The dot that an edge moves, and what it moves over: ~terminal, a rule, or None for any rule.
Label = tuple[int, int | None]
_Item = tuple[int, int, tuple[int, ...]]  # Dot, origin, and its node (none before the first dot).
_LONG = 16  # Words in a constituent, past which it pays to look for a chain above it.


class _Jump(NamedTuple):
    """The label of an edge that stands for a chain, from the constituent at its foot."""

    origin: int
    head: int
    over: int | None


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
        self._tops: dict[tuple[int, int], _Item | None] = {}
        dots = self._dots
        scanned: list[tuple[list[_Item], int]] = []
        for position, kind in enumerate((*kinds, -1 if open_ended else dots.end)):
            goal = self._column(position, kind, scanned)
            scanned = [(items, s) for s, items in self._waiting[position].items() if s < 0]
            if not scanned or position == len(kinds):
                break
        expected = sum(1 << ~symbol for _, symbol in scanned) | dots.end * (goal is not None)
        goal = goal if position == len(kinds) else None
        if goal is not None and self._tops:
            self._fill_chains(goal)
        graph, self._graph, self._waiting, self._tops = self._graph, [], [], {}
        return Forest(graph, goal, position, expected)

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

        def add(dot: int, origin: int, label: Label | _Jump, tails: tuple[int, ...]) -> None:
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
            self._count(len(items))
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
                if position - origin <= _LONG or not (top := self._top(origin, head)):
                    advance(self._waiting[origin][head], over, node)
                elif ahead[top[0] + 1] & kind:
                    add(top[0] + 1, top[1], _Jump(origin, head, over), node)
        return goal

    def _count(self, edges: int) -> None:
        self._edges += edges
        if self._edges > limits.FOREST_EDGES:
            raise LimitError("The sentence is too long for a grammar this ambiguous.")

    def _top(self, origin: int, head: int) -> _Item | None:
        """The last of a chain of items, each the only one that waits for the one before."""
        dots, chain, key = self._dots, [], (origin, head)
        while key not in self._tops:
            items = self._waiting[key[0]].get(key[1], [])
            if len(items) == 1 and dots.symbol[items[0][0] + 1] == COMPLETE:
                chain.append((key, items[0]))
                key = items[0][1], dots.heads[dots.rule[items[0][0]]]
            else:
                self._tops[key] = None
        top = self._tops[key]
        for key, item in reversed(chain):
            top = self._tops[key] = top or item
        return top

    def _fill_chains(self, goal: int) -> None:
        """Replace each jump under the goal with the constituents that it passed over."""
        graph, todo, seen = self._graph, [goal], {goal}
        while todo:
            node = todo.pop()
            edges, graph[node] = graph[node], []
            made: dict[tuple[int, int], int] = {}
            for label, tails in edges:
                if isinstance(label, _Jump):
                    self._fill_chain(label, tails, node, made)
                else:
                    graph[node].append((label, tails))
            new = {tail for _, tails in graph[node] for tail in tails} - seen
            seen |= new
            todo += new

    def _fill_chain(
        self, jump: _Jump, child: tuple[int, ...], top: int, made: dict[tuple[int, int], int]
    ) -> None:
        """Go up until the top, or a constituent that another jump has made."""
        graph, (origin, head, over) = self._graph, jump
        while True:
            self._count(1)
            item = dot, start, before = self._waiting[origin][head][0]
            edge = (dot, over), before + child
            key = origin, head
            node = top if item is self._tops[key] else made.setdefault(key, len(graph))
            if node < len(graph):
                graph[node].append(edge)
                return
            graph.append([edge])
            rule = self._dots.rule[dot]
            origin, head, child = start, self._dots.heads[rule], (node,)
            over = rule if self._by_rule else None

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
