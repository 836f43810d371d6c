"""A context-free grammar over word classes, and its derivations."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import Hypergraph

# A parse tree in postfix order: a rule's index, or ~(a terminal's index) for the next word.
# It is flat, so that nothing recurses on the depth of a sentence.
Derivation = tuple[int, ...]


@dataclass(frozen=True)
class Terminal:
    """A word class: listed words, the words that match a pattern, or both."""

    name: str
    words: dict[str, str | None] = field(default_factory=dict)  # Word to lemma, if it has one.
    pattern: str | None = None
    ignore_case: bool = False
    priority: int = 0

    def listed(self, word: str) -> str:
        return word.lower() if self.ignore_case else word

    def lemma(self, word: str) -> str:
        return self.words.get(self.listed(word)) or word

    def module(self, word: str) -> str | None:
        """The name under which the word's meaning is learned; None if it stands for its lemma."""
        word = self.listed(word)
        if self.words.get(word, "") is not None:
            return None
        quoted = f' "{word}"'
        return self.name.removesuffix(quoted) + quoted  # A class that was split ends with its word.


@dataclass(frozen=True)
class Rule:
    head: str
    body: tuple[str, ...]
    arguments: tuple[int, ...]  # The positions in the body that the module sees.
    module: str
    unit: bool = False  # One child and nothing to decide: by default it passes the child on.
    priority: int = 0
    line: int = 0
    alias: str = ""  # As written after `->`.
    is_repetition: bool = False  # The type was made for `x+`, `x*` or `x~n`, and not written.
    # An alternative with optional parts or inner alternatives gives several rules, its forms.
    # They share a family, which no other alternative has. `places` lines them up: it numbers
    # each symbol of the body by where it stands in the alternative, and so always increases.
    family: str = ""
    places: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return " ".join([f"{self.head}:", *self.body])

    @property
    def children(self) -> tuple[str, ...]:
        return tuple(self.body[position] for position in self.arguments)


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """A rule with its arguments, or a word with its class."""

    type: str
    module: str | None
    start: int
    end: int
    rule: Rule | None = None
    children: tuple["Node", ...] = ()
    lemma: str = ""


@dataclass(frozen=True, eq=False)
class Grammar:
    start: str
    rules: tuple[Rule, ...]
    terminals: tuple[Terminal, ...]
    ignore: tuple[str, ...] = ()  # Patterns skipped between words, besides white space.
    start_is_assumed: bool = False  # Nothing named it, so it is the first of several types.
    # For each symbol that was made by splitting another by word, the symbol as written.
    written: dict[str, str] = field(default_factory=dict)

    @cached_property
    def unsplit(self) -> "Grammar":
        """The symbols as written, for running programs. A derivation has the same numbers in it."""
        if not self.written:
            return self

        def name(symbol: str) -> str:
            return self.written.get(symbol, symbol)

        rules = [replace(r, head=name(r.head), body=tuple(map(name, r.body))) for r in self.rules]
        classes: dict[str, Terminal] = {}
        for part in self.terminals:
            whole = classes.get(name(part.name), part)
            words = whole.words | part.words
            classes[name(part.name)] = replace(whole, name=name(part.name), words=words)
        terminals = tuple(classes[name(part.name)] for part in self.terminals)
        return replace(self, rules=tuple(rules), terminals=terminals, written={})

    @cached_property
    def rules_of(self) -> dict[str, list[int]]:
        """Each type's rules, by index."""
        found: dict[str, list[int]] = {}
        for index, rule in enumerate(self.rules):
            found.setdefault(rule.head, []).append(index)
        return found

    @cached_property
    def empty_classes(self) -> list[str]:
        """Those that are declared, and were given no words."""
        return [each.name for each in self.terminals if not each.words and each.pattern is None]

    @cached_property
    def nullable(self) -> set[str]:
        """The types that may have no words."""

        def cost(rule: Rule) -> float:
            return math.inf if any(name in self.terminal_index for name in rule.body) else 0

        costs = self.least_costs(cost, lambda rule: rule.body)
        return {type for type, least in costs.items() if not least}

    @cached_property
    def terminal_index(self) -> dict[str, int]:
        return {terminal.name: index for index, terminal in enumerate(self.terminals)}

    @cached_property
    def modules(self) -> dict[str, list[Rule]]:
        """The rules that share each module."""
        found: dict[str, list[Rule]] = {}
        for rule in self.unsplit.rules:
            found.setdefault(rule.module, []).append(rule)
        return found

    @cached_property
    def families(self) -> dict[str, list[str]]:
        """The modules of the forms of each alternative that has several."""
        found: dict[str, dict[str, None]] = {}
        for rule in self.unsplit.rules:
            if rule.family:
                found.setdefault(rule.family, {})[rule.module] = None
        return {family: list(modules) for family, modules in found.items()}

    @cached_property
    def word_modules(self) -> dict[str, str]:
        """The word of each module that is the meaning of one."""
        classes = (each for each in self.unsplit.terminals if each.name in self.unsplit.children)
        return {m: word for each in classes for word in each.words if (m := each.module(word))}

    @cached_property
    def children(self) -> set[str]:
        """The types and classes that some rule has as an argument."""
        return {child for rule in self.rules for child in rule.children}

    def has_empty_class(self, rule: Rule) -> bool:
        return any(name in rule.body for name in self.empty_classes)

    def reached(self, symbol: str, below: Callable[[Rule], Iterable[str]]) -> set[str]:
        """The symbol and all those under it, where `below` says which parts of a rule to follow."""
        found, todo = {symbol}, [symbol]
        while todo:
            for index in self.rules_of.get(todo.pop(), ()):
                new = set(below(self.rules[index])) - found
                found |= new
                todo += new
        return found

    def least_costs(
        self, cost: Callable[[Rule], float], below: Callable[[Rule], Iterable[str]]
    ) -> dict[str, float]:
        """For each type, the least that the rules of a phrase of it cost, or else infinity."""
        node = {name: index for index, name in enumerate(self.rules_of)}
        graph: Hypergraph = [[] for _ in node]
        for rule in self.rules:
            graph[node[rule.head]].append((rule, tuple(node[s] for s in below(rule) if s in node)))
        return dict(zip(node, best(graph, cost)[0]))

    def nodes(self, derivation: Derivation, words: list[str]) -> list[Node]:
        """The tree's rules and argument words, children before parents: the root is last."""
        if self.written:
            return self.unsplit.nodes(derivation, words)
        stack: list[Node] = []
        nodes = []
        position = 0
        for step in derivation:
            if step < 0:
                terminal, word = self.terminals[~step], words[position]
                node = Node(terminal.name, terminal.module(word), position, position + 1)
                node.lemma = terminal.lemma(word)
                position += 1
            else:
                rule = self.rules[step]
                base = len(stack) - len(rule.body)
                start = stack[base].start if rule.body else position
                children = tuple([stack[base + at] for at in rule.arguments])
                node = Node(rule.head, rule.module, start, position, rule, children)
                del stack[base:]
                nodes += [child for child in children if child.rule is None]
                nodes.append(node)
            stack.append(node)
        return nodes

    def depth(self, derivation: Derivation) -> int:
        """How many times a type stands inside itself, at most."""
        rules, deepest = self.unsplit.rules, 1
        # Read backwards, a derivation has each rule before its children.
        above: dict[str, int] = {}
        to_come: list[str | None] = [None]  # A child to read, or the type of a rule to leave.
        for step in reversed(derivation):
            while left := to_come.pop():
                above[left] -= 1
            if step >= 0:
                rule = rules[step]
                above[rule.head] = count = above.get(rule.head, 0) + 1
                if count > deepest:
                    deepest = count
                to_come.append(rule.head)
                to_come += [None] * len(rule.body)
        return deepest - 1

    def brackets(self, derivation: Derivation, words: list[str], classes: bool = False) -> str:
        """The tree on one line: `(s (s x) and (s x))`. With `classes`, a word is `NOUN:saw`."""
        if self.written:
            return self.unsplit.brackets(derivation, words, classes)
        stack: list[str] = []
        remaining = iter(words)
        for step in derivation:
            if step < 0:
                name = self.terminals[~step].name
                word = next(remaining)
                stack.append(f"{name}:{word}" if classes and name[0] not in '"/' else word)
            else:
                rule = self.rules[step]
                base = len(stack) - len(rule.body)
                head = "+" if rule.is_repetition else rule.head
                stack[base:] = ["(" + " ".join([head, *stack[base:]]) + ")"]
        return stack[0]
