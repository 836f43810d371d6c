"""Dotted rules, numbered, with the words that may come next at each: what both parsers read."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from cpg.grammar.grammar import Grammar

COMPLETE = 0  # The symbol after the last dot. Types are positive, and terminals are ~index.


def terminals_in(kind: int) -> Iterator[int]:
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
        self.ahead = self._lookahead(root)
        self._next = [0] * len(grammar.terminals)
        for dot, symbol in enumerate(self.symbol):
            if symbol < 0:
                self._next[~symbol] |= self.ahead[dot + 1]

    def after(self, kind: int) -> int:
        """The terminals that may follow a word of this kind somewhere, or start a sentence if 0."""
        if not kind:
            return self.ahead[self.first_dot[self.root_rule]]
        return reduce(or_, [self._next[~symbol] for symbol in terminals_in(kind)])

    def _lookahead(self, root: int) -> list[int]:
        """For each dot, the terminals that may follow it: the FIRST and FOLLOW sets, as bits."""
        empty = self.end << 1
        first = [0] * (root + 1)
        rest = [empty] * len(self.symbol)
        follow = [0] * root + [self.end]
        ahead = [0] * len(self.symbol)
        before = None
        while before != (before := first + follow):
            for dot in reversed(range(len(self.symbol))):
                symbol, rule = self.symbol[dot], self.rule[dot]
                head = self.heads[rule]
                if symbol != COMPLETE:
                    own = first[symbol] if symbol > 0 else 1 << ~symbol
                    rest[dot] = own & ~empty | (rest[dot + 1] if own & empty else 0)
                if dot == self.first_dot[rule]:
                    first[head] |= rest[dot]
            for dot in range(len(self.symbol)):
                after = follow[self.heads[self.rule[dot]]] if rest[dot] & empty else 0
                ahead[dot] = rest[dot] & ~empty | after
                if dot and self.symbol[dot - 1] > 0:
                    follow[self.symbol[dot - 1]] |= ahead[dot]
        return ahead
