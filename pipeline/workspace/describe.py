"""What a parse is made of: its types, its signature, its depth and its pairs of adjacent rules.

A type here is a rule or word that has a program to learn. In a derivation, a step from 0 up is the
index of a rule, and a negative step is the complement of the index of a word class.
"""

import hashlib
from array import array
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from cpg import limits
from cpg.grammar.grammar import Derivation, Grammar, Node, Terminal
from cpg.grammar.parsing.parser import Parser
from cpg.programs.semantics import AnySemantics

_ANY_CHILD = Node("", None, 0, 0)


class Shape(NamedTuple):
    """What sentences with one derivation have in common, whichever words they use."""

    modules: tuple[str, ...]
    learned_words: list[tuple[int, Terminal]]  # Positions whose word has its own program.
    signature: str
    depth: int  # How many times a type stands inside itself, at most.


class Describer:
    def __init__(self, grammar: Grammar, semantics: AnySemantics) -> None:
        self.grammar, self.semantics = grammar, semantics
        supplied, arguments = semantics.supplied(), grammar.children

        def learned(node: Node) -> str | None:
            module = semantics.module(node)
            return None if module in supplied else module

        self._learned = learned
        self._rule_modules = [
            learned(Node(rule.head, rule.module, 0, 0, rule, (_ANY_CHILD,) * len(rule.arguments)))
            for rule in grammar.rules
        ]
        # A class has one module for all of its words, or else a word may have its own.
        self._class_modules = [
            learned(Node(terminal.name, None, 0, 0)) if terminal.name in arguments else None
            for terminal in grammar.terminals
        ]
        self._has_word_modules = [
            terminal.name in arguments
            and None in terminal.words.values()
            and learned(Node(terminal.name, "word", 0, 0)) == "word"
            for terminal in grammar.terminals
        ]

    def __reduce__(self) -> tuple[type["Describer"], tuple[Grammar, AnySemantics]]:
        return Describer, (self.grammar, self.semantics)  # Workers get no caches.

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.grammar)

    def shape(self, derivation: Derivation) -> Shape:
        short = len(derivation) <= 4 * limits.CACHED_WORDS
        return self._cached(derivation) if short else self._shape(derivation)

    def types(self, shape: Shape, words: list[str]) -> list[str]:
        """What a learner has to learn for the sentence: its modules, then its words."""
        if not shape.learned_words:
            return list(shape.modules)
        own = {terminal.module(words[at]) for at, terminal in shape.learned_words}
        return [*shape.modules, *sorted(filter(None, own))]

    def pairs(self, derivation: Derivation, words: list[str]) -> list[str]:
        """Each rule with each rule or word right under it, as `parent > position > child`."""
        names: dict[Node, str | None] = {}
        pairs = []
        for node in self.grammar.nodes(derivation, words):
            module, below = self._learned(node), [names[child] for child in node.children]
            names[node] = module or (None if node.rule else node.type)
            if module:
                pairs += [f"{module} > {k} > {name}" for k, name in enumerate(below, 1) if name]
            elif below:  # A rule that only passes its child on takes the child's name.
                names[node] = below[0]
        return pairs

    @cached_property
    def _cached(self) -> Callable[[Derivation], Shape]:
        return lru_cache(limits.CACHE_ENTRIES)(self._shape)

    def _shape(self, derivation: Derivation) -> Shape:
        steps = sorted(set(derivation))
        modules = [self._rule_modules[s] if s >= 0 else self._class_modules[~s] for s in steps]
        classes = [~step for step in derivation if step < 0]
        terminals, has_modules = self.grammar.terminals, self._has_word_modules
        return Shape(
            tuple(dict.fromkeys(filter(None, modules))),
            [(at, terminals[index]) for at, index in enumerate(classes) if has_modules[index]],
            self._signature(derivation),
            self.grammar.depth(derivation),
        )

    def _signature(self, derivation: Derivation) -> str:
        """A hash of the parse's rules. A type's rules that only pass a word on count as one."""
        steps = array("i", [self._signature_steps[step] for step in derivation if step >= 0])
        return hashlib.blake2b(steps.tobytes(), digest_size=8).hexdigest()

    @cached_property
    def _signature_steps(self) -> list[int]:
        first: dict[str, int] = {}
        return [
            first.setdefault(rule.head, index)
            if rule.unit and rule.body[0] in self.grammar.terminal_index
            else index
            for index, rule in enumerate(self.grammar.rules)
        ]
