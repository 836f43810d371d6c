"""Sentences from a grammar: the shortest through a given rule, random ones, or all of them."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from random import Random

from cpg import limits
from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import Hypergraph
from cpg.errors import GrammarError, LimitError
from cpg.grammar.analysis.writing import sample_words
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.dots import Dots
from cpg.grammar.parsing.vocabulary import Vocabulary

Sentence = tuple[Derivation, list[str]]

_RULE_COST = 1e-6  # Of two sentences of one length, the one with fewer rules is shorter.
_AVOIDED = 1000.0
_MOST_IDLE = 50


class Generator:
    """Stands on one shortest-path problem, solved once:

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
        vocabulary, seen = Vocabulary(grammar, Dots(grammar)), list(dict.fromkeys(seen))
        self.words: dict[str, list[str]] = {}
        self.wordless: list[str] = []  # Classes for which no word could be made up.
        for index, terminal in enumerate(grammar.terminals):
            words = list(terminal.words)
            if not words:
                # A listed word would be read as such, and not by the pattern.
                words = [w for w in sample_words(terminal, most_words) if not vocabulary.lists(w)]
                words += [w for w in seen if vocabulary.kind(w) >> index & 1 and w not in words]
                words = words or sample_words(terminal)
            if not words:
                self.wordless.append(terminal.name)
                words = [f"<{terminal.name}>"]
            self.words[terminal.name] = [
                word for word in words if not avoid(terminal.module(word) or "")
            ] or words
        self._own = [
            _RULE_COST + _AVOIDED * avoid(rule.module) + sum(s in self.words for s in rule.body)
            for rule in grammar.rules
        ]
        for index, rule in enumerate(grammar.rules):
            if any(name in rule.body for name in grammar.empty_classes):
                self._own[index] = math.inf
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
        self._costs, self._edges = best(graph, lambda label: self._own[label[0]] if label else 0)
        self._lengths = [
            own + sum(self._costs[self._inside[s]] for s in rule.body if s in self._inside)
            for own, rule in zip(self._own, grammar.rules)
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
        path = [] if rule is None else [(rule, -1), *parents]
        path += self._path(path[-1][0])[1:] if path else []
        rules = self.grammar.rules
        steps: list[int] = []
        words: list[str] = []
        # A rule to finish, or a symbol with its slack and its place on the path to the rule.
        stack: list[int | tuple[str, float, int]] = [(self.grammar.start, slack, len(path) - 1)]
        spare, idle = 0.0, 0  # Idle counts the rules chosen since the last word.
        while stack:
            top = stack.pop()
            if isinstance(top, int):
                steps.append(top)
                continue
            symbol, room, depth = top
            spare += room
            if len(words) > limits.SENTENCE_WORDS or idle > limits.FOREST_EDGES:
                raise LimitError("The grammar's shortest sentences are too long to write.")
            if symbol in self.words:
                steps.append(~self.grammar.terminal_index[symbol])
                words.append(word[1] if depth == -2 else rng.choice(self.words[symbol]))
                idle = 0
                continue
            idle += 1
            if depth >= 0:
                index, at = path[depth]
            else:
                index, at = self._choose(rng, symbol, spare, idle > _MOST_IDLE), -1
                spare -= max(0, round(self._lengths[index] - self._costs[self._inside[symbol]]))
            stack.append(index)
            body = rules[index].body
            for position in reversed(range(len(body))):
                share = spare * rng.random() if position and body[position] in self._inside else 0
                spare -= share
                below = depth - 1 if position == at else -1
                fixed = depth == 0 and position == word[0]
                stack.append((body[position], share, -2 if fixed else below))
        return tuple(steps), words

    def _path(self, rule: int) -> list[tuple[int, int]]:
        """From the rule up to the start type: each rule, and the position of the one before."""
        path = [(rule, -1)]
        while edge := self._edges[self._outside[self.grammar.rules[path[-1][0]].head]]:
            if edge[0] is None:
                return path
            path.append(edge[0])
        raise GrammarError(f"No sentence uses {self.grammar.rules[rule].name}.")

    def _choose(self, rng: Random, type: str, spare: float, hurry: bool) -> int:
        least, edge = self._costs[self._inside[type]], self._edges[self._inside[type]]
        if edge is None:
            raise GrammarError(f"The type {type} derives no sentence.")
        if hurry:  # Rules that add no word could go on for ever.
            return int(edge[0][0])
        fitting = [r for r in self.grammar.rules_of[type] if self._lengths[r] < least + spare + 0.5]
        longer = [r for r in fitting if self._lengths[r] > least + 0.5]
        return rng.choice(longer if longer and rng.random() < spare / (spare + 3) else fitting)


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
                ((*(s for d, _ in parts for s in d), rule), [w for _, ws in parts for w in ws])
                for rule, options in choices.items()
                for parts in itertools.product(*options)
            ]
    return done[grammar.start]
