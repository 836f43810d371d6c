"""Substitution programs (the paper's Algorithm 5), with gaps.

A value is an expression with open slots, and a list of objects. Expressions are only ever
concatenated, so the output is the words' terms in order, and a parse decides only what fills
each slot.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from cpg import limits
from cpg.deduction.solver import best
from cpg.errors import GrammarError
from cpg.grammar.grammar import Derivation, Grammar, Node, Terminal
from cpg.programs.semantics import Programs, Translator, Untaught

LEMMA, VARIABLE, SLOT = "{lemma}", "{x}", "{y}"
GAP = -1  # In place of k: all of a child's slots that were given the hole.

Place = tuple[int, int]  # (child, k) in a program; (word's position, k) in a sentence.
Program = Mapping[Place, Place | None]  # Slot to object, or to None to leave it open.
HOLE: Place = (-1, 0)
# Asked for each open slot: the module, the slot's name, the sentence's slots that it stands
# for, and each child's objects.
Choose = Callable[[str, Place, list[Place], list[list[Place]]], Place | None]


class Entry(NamedTuple):
    """What a word class contributes: terms and objects, in which placeholders are tokens."""

    terms: tuple[str, ...] = ()
    objects: tuple[str, ...] = ()

    def fault(self) -> str | None:
        for token in " ".join(self.terms + self.objects).split():
            if re.search(r"\{\w+\}", token) and token not in (LEMMA, VARIABLE, SLOT):
                return (
                    f"has {token!r}, but {LEMMA}, {VARIABLE} and {SLOT} each stand between spaces"
                )
        if any(each.split() != [each] or each == SLOT for each in self.objects):
            return f"must have objects of one token each, and not {SLOT}"
        return None if all(map(str.split, self.terms)) else "has an empty term"


@dataclass(frozen=True)
class Layout:
    """How terms are written out. Those that start with the token `front` come first."""

    variable: str = "x{}"
    separator: str = " AND "
    front: str = ""
    front_separator: str = " ; "

    def name(self, position: int) -> str:
        return self.variable.replace("{}", str(position))

    @property
    def token(self) -> re.Pattern[str]:
        """One token of an output, where a variable counts as one."""
        return re.compile(r"\d+".join(map(re.escape, self.variable.split("{}"))) + r"(?!\S)|\S+")

    def is_front(self, term: str) -> bool:
        return bool(self.front) and term.startswith(self.front + " ")

    def split(self, text: str) -> list[str]:
        parts = text.split(self.front_separator) if self.front else [text]
        return [term for part in parts for term in part.split(self.separator) if term]

    def join(self, terms: list[str]) -> str:
        front = [term for term in terms if self.is_front(term)]
        rest = [term for term in terms if not self.is_front(term)]
        return self.front_separator.join(front + [self.separator.join(rest)] * bool(rest))


@dataclass(frozen=True)
class Substitution:
    """Each rule fills its children's slots with their objects.

    With no `dictionary`, the entries are learned. The empty rule of a type in `gaps` gives a hole.
    """

    dictionary: Mapping[str, Entry] | None = None
    layout: Layout = Layout()
    gaps: tuple[str, ...] = ()

    def supplied(self) -> Programs:
        return self.dictionary or {}

    def check(self, grammar: Grammar) -> None:
        """Raise unless the gaps and the dictionary suit the grammar."""
        empty = {rule.head for rule in grammar.rules if not rule.body}
        if wrong := [name for name in self.gaps if name not in empty]:
            raise GrammarError(f"The gap {wrong[0]} needs an empty rule: `{wrong[0]}:`.")
        classes = {child for rule in grammar.rules for child in rule.children}
        missing = sorted(classes - grammar.rules_of.keys() - self.supplied().keys())
        if missing and self.dictionary is not None:
            raise GrammarError(
                f"The dictionary has no entry for {', '.join(missing)}. "
                f"For a class that contributes nothing, write `{missing[0]} = {{}}`."
            )

    def module(self, node: Node) -> str | None:
        if node.rule is None:
            return node.type
        # One child had all of its objects already, so only an alias makes this a module.
        return node.module if len(node.children) > 1 or node.module != node.rule.name else None

    def widths(self, grammar: Grammar, entries: Programs) -> dict[str, int]:
        """The fewest objects that each type can have. Cut to it, they keep their positions."""
        index = {name: k for k, name in enumerate(grammar.rules_of)}

        def own(children: tuple[str, ...]) -> float:
            words = [entries.get(child) for child in children if child not in index]
            return sum(len(entry.objects) if entry else math.inf for entry in words)

        graph = [
            [
                (
                    own(rule.children) if rule.body else name in self.gaps,
                    tuple(index[child] for child in rule.children if child in index),
                )
                for rule in map(grammar.rules.__getitem__, rules)
            ]
            for name, rules in grammar.rules_of.items()
        ]
        least, _ = best(graph, float)
        return {name: int(least[k]) for name, k in index.items() if least[k] < math.inf}

    def fill(
        self, nodes: list[Node], entries: Programs, widths: Mapping[str, int], choose: Choose
    ) -> Iterator[dict[Place, Place]]:
        """After each node, the object in each slot that is filled so far."""
        fillers: dict[Place, Place] = {}
        values: dict[Node, tuple[list[Place], list[Place], list[Place]]] = {}
        for node in nodes:
            slots: list[Place] = []
            gapped: list[Place] = []
            if node.rule is None:
                if node.type not in entries:
                    raise Untaught(node.type)
                entry = entries[node.type]
                slots = [(node.start, k) for k in range(" ".join(entry.terms).split().count(SLOT))]
                objects = [(node.start, k) for k in range(len(entry.objects))]
            else:
                module = self.module(node)
                children = [values.pop(child) for child in node.children]
                offered = [objects for _, _, objects in children]
                for child, (open_slots, holes, _) in enumerate(children):
                    named = [(k, [slot]) for k, slot in enumerate(open_slots)]
                    for k, group in named + [(GAP, holes)] * bool(holes):
                        source = choose(module, (child, k), group, offered) if module else None
                        filler = offered[source[0]][source[1]] if source else None
                        if filler is None and k != GAP:
                            slots += group
                        elif filler is None or filler == HOLE:
                            gapped += group
                        else:
                            fillers.update(dict.fromkeys(group, filler))
                objects = [each for objects in offered for each in objects]
                if node.type in self.gaps and not node.rule.body:
                    objects = [HOLE]
                del objects[widths.get(node.type, len(objects)) :]
            values[node] = slots, gapped, objects
            yield fillers

    def write(
        self, words: list[Node], entries: Programs, text: Callable[[Node, str, int], str]
    ) -> str:
        """The words' terms in order. `text` writes a token; its number counts the word's slots."""
        terms = []
        for node in words:
            slot = 0
            for term in entries[node.type].terms:
                tokens = []
                for token in term.split():
                    tokens.append(text(node, token, slot))
                    slot += token == SLOT
                terms.append(" ".join(tokens))
        return self.layout.join(terms)

    def token_text(self, node: Node, token: str) -> str:
        if token == VARIABLE:
            return self.layout.name(node.start)
        return node.lemma if token == LEMMA else token

    def translator(self, grammar: Grammar, programs: Programs) -> Translator:
        widths = self.widths(grammar, programs)

        def template(derivation: Derivation) -> tuple[str, list[tuple[int, Terminal]]]:
            """Sentences of one shape differ only in their lemmas, so the rest is done once."""
            nodes = grammar.nodes(derivation, [""] * len(derivation))
            words = {node.start: node for node in nodes if node.rule is None}
            *_, fillers = self.fill(nodes, programs, widths, following(programs))
            fields: dict[int, int] = {}

            def text(node: Node, token: str, slot: int) -> str:
                if token == SLOT:
                    if (node.start, slot) not in fillers:
                        raise Untaught(_blame(self, nodes, node))
                    position, k = fillers[node.start, slot]
                    node = words[position]
                    token = programs[node.type].objects[k]
                if token == LEMMA:
                    return f"\0{fields.setdefault(node.start, len(fields))}\1"
                return self.token_text(node, token)

            written = self.write([words[at] for at in sorted(words)], programs, text)
            written = written.replace("{", "{{").replace("}", "}}").translate({0: "{", 1: "}"})
            terminals, index = grammar.terminals, grammar.terminal_index
            return written, [(at, terminals[index[words[at].type]]) for at in fields]

        cached = lru_cache(limits.CACHE_ENTRIES)(template)

        def translate(derivation: Derivation, words: list[str]) -> str:
            make = cached if len(words) <= limits.CACHED_WORDS else template
            written, fields = make(derivation)
            return written.format(*[terminal.lemma(words[at]) for at, terminal in fields])

        return translate

    def trace(self, grammar: Grammar, programs: Programs, nodes: list[Node]) -> list[str]:
        words = {node.start: node for node in nodes if node.rule is None}
        steps = self.fill(nodes, programs, self.widths(grammar, programs), following(programs))
        traced = []

        def text(node: Node, token: str, slot: int) -> str:
            if token == SLOT and (node.start, slot) in fillers:
                position, k = fillers[node.start, slot]
                return self.token_text(words[position], programs[words[position].type].objects[k])
            return "y" if token == SLOT else self.token_text(node, token)

        try:
            for node, fillers in zip(nodes, steps):  # noqa: B007 (`text` reads it)
                end = min(node.end, node.start + limits.CACHED_WORDS)
                inside = [words[at] for at in range(node.start, end) if at in words]
                written = self.write(inside, programs, text) + " ..." * (end < node.end)
                if not written and inside and programs[inside[0].type].objects:
                    written = self.token_text(inside[0], programs[inside[0].type].objects[-1])
                traced.append(written)
        except Untaught:
            traced += ["?"] * (len(nodes) - len(traced))
        return traced

    def show(self, grammar: Grammar, module: str, program: Program | Entry) -> str:
        if isinstance(program, Entry):
            terms = self.layout.join(list(program.terms)) or "(no term)"
            return f"{module} -> {terms}" + f" [{', '.join(program.objects)}]" * bool(program[1])
        names = grammar.modules[module][0].children
        names = tuple(
            f"{name}#{names[: k + 1].count(name)}" if names.count(name) > 1 else name
            for k, name in enumerate(names)
        )
        steps = [
            f"{names[child]}.{'gap' if k == GAP else f'slot{k + 1}'} = "
            f"{names[source[0]]}.object{source[1] + 1}"
            for (child, k), source in sorted(program.items())
            if source
        ]
        return f"{' '.join(names)} -> {', '.join(steps) or 'passes on'}"


def following(programs: Programs) -> Choose:
    def choose(
        module: str, slot: Place, _: list[Place], offered: list[list[Place]]
    ) -> Place | None:
        program = programs.get(module, {})
        if slot not in program and (slot[1] != GAP or module not in programs):
            raise Untaught(module)
        source: Place | None = program.get(slot)  # A hole rides up unless the rule binds it.
        if source and source[1] >= len(offered[source[0]]):
            raise Untaught(module)
        return source

    return choose


def _blame(semantics: Substitution, nodes: list[Node], word: Node) -> str:
    """For a slot that nothing filled: the highest module above it."""
    above = [semantics.module(node) for node in nodes if node.start <= word.start < node.end]
    return [module for module in above if module][-1]
