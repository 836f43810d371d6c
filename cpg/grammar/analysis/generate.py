"""Sentences from a grammar: the shortest through a given rule, random ones, or all of them."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

from cpg import limits
from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import Hypergraph
from cpg.errors import GrammarError, LimitError
from cpg.grammar.analysis.words import sample_words
from cpg.grammar.grammar import Derivation, Grammar, Rule
from cpg.grammar.parsing.dots import Dots
from cpg.grammar.parsing.vocabulary import Vocabulary

Sentence = tuple[Derivation, list[str]]

_RULE_COST = 1e-6  # Of two sentences of one length, the one with fewer rules is shorter.
_AVOIDED = 1000.0  # What an avoided module costs, in words.
_MOST_IDLE = 50  # Rules in a row that add no word, after which only the shortest are chosen.

# A symbol to expand, and its slack. Then its place on the path to the wanted rule, if it is on that
# path, and its word, if that is fixed.
_Pending = tuple[str, float, int | None, str | None]


class Generator:
    """It solves one shortest-path problem, for the fewest words inside and outside each type:

    inside(T)  min= the sum of inside over the body of one of T's rules
    outside(T) min= outside(a parent of T) + the sum of inside over T's siblings
    """

    def __init__(
        self,
        grammar: Grammar,
        seen: Iterable[str] = (),
        avoid: Callable[[str], bool] = lambda module: False,
        most_words: int = 12,  # To make up for a pattern.
    ) -> None:
        """Patterns are filled from `seen` words too. An avoided module is used only if need be."""
        self.grammar = grammar
        self.words: dict[str, list[str]] = {}
        self.wordless: list[str] = []  # Classes for which no word could be made up.
        for terminal, words in zip(grammar.terminals, _words(grammar, seen, most_words)):
            if not words:
                self.wordless.append(terminal.name)
                words = [f"<{terminal.name}>"]
            preferred = [word for word in words if not avoid(terminal.module(word) or "")]
            self.words[terminal.name] = preferred or words

        def own_cost(rule: Rule) -> float:
            if grammar.has_empty_class(rule):
                return math.inf
            cost = _RULE_COST + _AVOIDED if avoid(rule.module) else _RULE_COST
            return cost + len([symbol for symbol in rule.body if symbol in self.words])

        own = list(map(own_cost, grammar.rules))
        self._inside = {name: index for index, name in enumerate(grammar.rules_of)}
        self._outside = {name: index + len(self._inside) for name, index in self._inside.items()}
        graph: Hypergraph = [[] for _ in range(2 * len(self._inside))]
        graph[self._outside[grammar.start]].append((None, ()))
        for index, rule in enumerate(grammar.rules):
            types = [(at, name) for at, name in enumerate(rule.body) if name in self._inside]
            tails = tuple(self._inside[name] for _, name in types)
            graph[self._inside[rule.head]].append(((index, -1), tails))
            for k, (at, name) in enumerate(types):
                context = (self._outside[rule.head], *tails[:k], *tails[k + 1 :])
                graph[self._outside[name]].append(((index, at), context))
        self._costs, self._edges = best(graph, lambda label: own[label[0]] if label else 0)
        self._lengths = [
            cost + sum(self._costs[self._inside[s]] for s in rule.body if s in self._inside)
            for cost, rule in zip(own, grammar.rules)
        ]

    def productive(self, type: str) -> bool:
        return self._costs[self._inside[type]] < math.inf

    def usable(self, rule: int) -> bool:
        """Whether any sentence uses the rule."""
        head = self.grammar.rules[rule].head
        return self._lengths[rule] + self._costs[self._outside[head]] < math.inf

    def shortest(self, rule: int) -> Sentence:
        return self.sample(Random(0), rule)

    def sample(
        self,
        rng: Random,
        rule: int | None = None,
        slack: int = 0,
        word: tuple[int, str] = (-1, ""),
        parents: Sequence[tuple[int, int]] = (),
    ) -> Sentence:
        """A sentence through the rule, at most `slack` words longer than the shortest such.

        `word` fixes the word at one position of the rule's body. `parents` fixes the rules above
        it, from the lowest up, each with the position of the one before.
        """
        path = [] if rule is None else self._path([(rule, -1), *parents])
        steps: list[int] = []
        words: list[str] = []
        # An int on the stack is a rule, whose step comes after those of its body.
        top_depth = len(path) - 1 if path else None
        stack: list[int | _Pending] = [(self.grammar.start, slack, top_depth, None)]
        spare, idle = 0.0, 0  # Idle counts the rules chosen since the last word.
        while stack:
            top = stack.pop()
            if isinstance(top, int):
                steps.append(top)
                continue
            symbol, room, depth, fixed = top
            spare += room
            if len(words) > limits.SENTENCE_WORDS or idle > limits.FOREST_EDGES:
                raise LimitError("The grammar's shortest sentences are too long to write.")
            if symbol in self.words:
                steps.append(~self.grammar.terminal_index[symbol])
                words.append(rng.choice(self.words[symbol]) if fixed is None else fixed)
                idle = 0
                continue
            idle += 1
            if depth is None:
                index, at = self._choose(rng, symbol, spare, idle > _MOST_IDLE), -1
                spare -= max(0, round(self._lengths[index] - self._costs[self._inside[symbol]]))
            else:
                index, at = path[depth]
            stack.append(index)
            body = self.grammar.rules[index].body
            for position in reversed(range(len(body))):
                share = spare * rng.random() if position and body[position] in self._inside else 0
                spare -= share
                below = depth - 1 if depth and position == at else None
                fixed = word[1] if depth == 0 and position == word[0] else None
                stack.append((body[position], share, below, fixed))
        return tuple(steps), words

    def _path(self, lower: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Extend a path up to the start type. Each rule has the position of the one before."""
        path, rules = list(lower), self.grammar.rules
        while edge := self._edges[self._outside[rules[path[-1][0]].head]]:
            if edge[0] is None:
                return path
            path.append(edge[0])
        raise GrammarError(f"No sentence uses {rules[lower[-1][0]].name}.")

    def _choose(self, rng: Random, type: str, spare: float, hurry: bool) -> int:
        least, edge = self._costs[self._inside[type]], self._edges[self._inside[type]]
        if edge is None:
            raise GrammarError(f"The type {type} derives no sentence.")
        if hurry:  # Rules that add no word could go on for ever.
            return int(edge[0][0])
        fitting = [r for r in self.grammar.rules_of[type] if self._lengths[r] < least + spare + 0.5]
        longer = [r for r in fitting if self._lengths[r] > least + 0.5]
        return rng.choice(longer if longer and rng.random() < spare / (spare + 3) else fitting)


def _words(grammar: Grammar, seen: Iterable[str], most: int) -> Iterator[list[str]]:
    """Yield the words of each class: those that it lists, or else some that its pattern matches."""
    vocabulary, seen = Vocabulary(grammar, Dots(grammar)), list(dict.fromkeys(seen))
    for index, terminal in enumerate(grammar.terminals):
        if terminal.words:
            yield list(terminal.words)
            continue
        # A listed word would be read as such, and not by the pattern.
        words = [word for word in sample_words(terminal, most) if not vocabulary.lists(word)]
        words += [word for word in seen if vocabulary.kind(word) >> index & 1 and word not in words]
        yield words or sample_words(terminal)


def every_sentence(grammar: Grammar, most: int = 1_000_000) -> list[Sentence]:
    """The whole of a finite language, in the order of its rules."""
    done: dict[str, list[Sentence]] = {
        terminal.name: [((~index,), [word]) for word in terminal.words]
        for index, terminal in enumerate(grammar.terminals)
        if terminal.pattern is None
    }
    while grammar.start not in done:
        ready = [
            type
            for type, rules in grammar.rules_of.items()
            if type not in done and all(s in done for r in rules for s in grammar.rules[r].body)
        ]
        if not ready:
            raise GrammarError("The language is infinite, so its sentences cannot be listed.")
        for type in ready:
            choices = {r: [done[s] for s in grammar.rules[r].body] for r in grammar.rules_of[type]}
            if sum(math.prod(map(len, parts)) for parts in choices.values()) > most:
                raise LimitError(f"The language has more than {most:,} sentences to list.")
            done[type] = [
                _joined(rule, parts)
                for rule, options in choices.items()
                for parts in itertools.product(*options)
            ]
    return done[grammar.start]


def _joined(rule: int, parts: tuple[Sentence, ...]) -> Sentence:
    steps = [step for derivation, _ in parts for step in derivation]
    return (*steps, rule), [word for _, words in parts for word in words]
