"""Dotted rules, numbered, with the words that may come next at each: what both parsers read."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from cpg.deduction.hypergraph import Edge, Hypergraph, schedule, scheduled_nodes
from cpg.grammar.grammar import Grammar

Kind = int  # The classes that a word may belong to, with one bit for each terminal.
ANY_KIND = -1  # It has every bit.
COMPLETE = 0  # The symbol after the last dot. Types are positive, and terminals are ~index.


def terminals_in(kind: Kind) -> Iterator[int]:
    while kind:
        symbol = -kind.bit_length()
        kind ^= 1 << ~symbol
        yield symbol


class Dots:
    """Dot `d + 1` is dot `d` moved over one symbol. The last rule is the root: `root: start`."""

    def __init__(self, grammar: Grammar) -> None:
        number = {name: ~index for name, index in grammar.terminal_index.items()}
        number |= {name: index for index, name in enumerate(grammar.rules_of, 1)}
        root = len(grammar.rules_of) + 1
        self.root_rule = len(grammar.rules)
        self.heads = [number[rule.head] for rule in grammar.rules] + [root]
        self.bodies = [[number[name] for name in rule.body] for rule in grammar.rules]
        self.bodies.append([number[grammar.start]])
        self.end = 1 << len(grammar.terminals)  # The kind of the end of the sentence.
        self.symbol: list[int] = []
        self.rule: list[int] = []
        self.first_dot: list[int] = []
        self.starts: list[list[int]] = [[] for _ in range(root + 1)]
        for rule, body in enumerate(self.bodies):
            self.first_dot.append(len(self.symbol))
            self.starts[self.heads[rule]].append(len(self.symbol))
            self.symbol += [*body, COMPLETE]
            self.rule += [rule] * (len(body) + 1)
        self.ahead = self._lookahead(root, {number[name] for name in grammar.nullable})
        self._next = [0] * len(grammar.terminals)
        for dot, symbol in enumerate(self.symbol):
            if symbol < 0:
                self._next[~symbol] |= self.ahead[dot + 1]

    def after(self, kind: Kind) -> Kind:
        """The terminals that may follow a word of this kind somewhere, or start a sentence if 0."""
        if not kind:
            return self.ahead[self.first_dot[self.root_rule]]
        return reduce(or_, [self._next[~symbol] for symbol in terminals_in(kind)])

    def _lookahead(self, root: int, nullable: set[int]) -> list[int]:
        """For each dot, the terminals that may follow it: the FIRST and FOLLOW sets, as bits."""
        first: Hypergraph = [[] for _ in range(root + 1)]
        for head, body in zip(self.heads, self.bodies):
            for symbol in body:
                first[head].append((0, (symbol,)) if symbol > 0 else (1 << ~symbol, ()))
                if symbol not in nullable:
                    break
        firsts = _unions(first)

        follow: Hypergraph = [*([] for _ in range(root)), [(self.end, ())]]
        rests = []  # From the last dot back: what starts the rest, and the head if it may be empty.
        for symbol, rule in zip(reversed(self.symbol), reversed(self.rule)):
            if symbol == COMPLETE:
                rest: Edge = (0, (self.heads[rule],))
            elif symbol < 0:
                rest = (1 << ~symbol, ())
            else:
                follow[symbol].append(rest)
                bits, heads = rest if symbol in nullable else (0, ())
                rest = (firsts[symbol] | bits, heads)
            rests.append(rest)
        follows = _unions(follow)
        return [bits | follows[heads[0]] if heads else bits for bits, heads in reversed(rests)]


def _unions(graph: Hypergraph) -> list[int]:
    """For each node, the union of the labels on all the edges under it."""
    unions = [0] * len(graph)
    for step in schedule(graph):
        nodes, bits = scheduled_nodes([step]), 0
        for node in nodes:
            for label, tails in graph[node]:
                bits = reduce(or_, [unions[tail] for tail in tails], bits | label)
        for node in nodes:
            unions[node] = bits
    return unions
