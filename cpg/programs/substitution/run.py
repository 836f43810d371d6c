"""The interpreter of substitution programs."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial

from cpg import limits
from cpg.grammar.grammar import Derivation, Grammar, Node, Rule, Terminal
from cpg.programs.semantics import Run, Untaught
from cpg.programs.substitution.program import (
    GAP,
    HOLE,
    LEMMA,
    SLOT,
    VARIABLE,
    Entry,
    Fillings,
    Layout,
    Place,
    Table,
)

# Asked for each open slot, with the module, the slot's name, the sentence's slots that it stands
# for, and each child's objects. It answers with the object to take, or None.
Choose = Callable[[str, Place, list[Place], list[list[Place]]], Place | None]


def module_of(node: Node) -> str | None:
    if node.rule is None:
        return node.type
    # One child had all of its objects already, so only an alias makes this a module.
    return node.module if len(node.children) > 1 or node.module != node.rule.name else None


class Interpreter:
    """Fills and writes the terms of one dictionary."""

    def __init__(
        self, grammar: Grammar, layout: Layout, gaps: tuple[str, ...], programs: Table
    ) -> None:
        self._grammar, self.layout, self._gaps = grammar, layout, gaps
        self.entries = {name: p for name, p in programs.items() if isinstance(p, Entry)}
        self._fillings = {m: dict(p.slots) for m, p in programs.items() if isinstance(p, Fillings)}
        self._widths = self._least_objects()
        # If any term has a section, then one that has none cannot be written.
        self._unplaced: set[str] = set()
        if any(entry.sections for entry in self.entries.values()):
            self._unplaced = {n for n, e in self.entries.items() if e.terms and not e.sections}

    def _least_objects(self) -> Mapping[str, int]:
        """The fewest objects that each type can have. Cut to it, they keep their positions."""

        def own(rule: Rule) -> float:
            if not rule.body:
                return 1 if rule.head in self._gaps else 0
            words = [self.entries.get(c) for c in rule.children if c not in self._grammar.rules_of]
            return sum(len(entry.objects) if entry else math.inf for entry in words)

        least = self._grammar.least_costs(own, lambda rule: rule.children)
        return {name: int(count) for name, count in least.items() if count < math.inf}

    def fill(self, nodes: list[Node], choose: Choose) -> Iterator[dict[Place, Place]]:
        """After each node, yield the object in each slot that is filled so far."""
        fillers: dict[Place, Place] = {}
        values: dict[Node, tuple[list[Place], list[Place], list[Place]]] = {}
        for node in nodes:
            slots: list[Place] = []
            gapped: list[Place] = []
            if node.rule is None:
                if node.type not in self.entries or node.type in self._unplaced:
                    raise Untaught(node.type)
                entry = self.entries[node.type]
                slots = [(node.start, k) for k in range(" ".join(entry.terms).split().count(SLOT))]
                objects = [(node.start, k) for k in range(len(entry.objects))]
            else:
                module = module_of(node)
                children = [values.pop(child) for child in node.children]
                offered = [objects for _, _, objects in children]
                for child, (open_slots, holes, _) in enumerate(children):
                    named = [(k, [slot]) for k, slot in enumerate(open_slots)]
                    if holes:
                        named.append((GAP, holes))
                    for k, group in named:
                        source = choose(module, (child, k), group, offered) if module else None
                        filler = offered[source[0]][source[1]] if source else None
                        if filler is None and k != GAP:
                            slots += group
                        elif filler is None or filler == HOLE:
                            gapped += group
                        else:
                            fillers.update(dict.fromkeys(group, filler))
                objects = [each for objects in offered for each in objects]
                if node.type in self._gaps and not node.rule.body:
                    objects = [HOLE]
                del objects[self._widths.get(node.type, len(objects)) :]
            values[node] = slots, gapped, objects
            yield fillers

    def write(self, words: list[Node], text: Callable[[Node, str, int], str]) -> str:
        """The words' terms, joined. `text` writes a token; its number counts the word's slots."""
        terms = []
        for node in words:
            slot = 0
            for term in self.entries[node.type].terms:
                tokens = []
                for token in term.split():
                    tokens.append(text(node, token, slot))
                    if token == SLOT:
                        slot += 1
                terms.append(" ".join(tokens))
        sections = [section for node in words for section in self.entries[node.type].sections]
        return self.layout.join(terms, sections)

    def _object(self, words: Mapping[int, Node], place: Place) -> tuple[Node, str]:
        """The word that offers an object, and the object's token in that word's entry."""
        position, k = place
        return words[position], self.entries[words[position].type].objects[k]

    def _follow(
        self, module: str, slot: Place, _: list[Place], offered: list[list[Place]]
    ) -> Place | None:
        if module not in self._fillings:
            raise Untaught(module)
        fillings = self._fillings[module]
        source = fillings.get(slot)
        unknown = slot not in fillings and slot[1] != GAP
        if unknown or (source and source[1] >= len(offered[source[0]])):
            raise Untaught(module, "with children like these", slot)
        return source

    def compile(self) -> Run:
        cached = lru_cache(limits.CACHE_ENTRIES)(self._format)

        def run(derivation: Derivation, words: list[str]) -> str:
            make = cached if len(words) <= limits.CACHED_WORDS else self._format
            written, fields = make(derivation)
            return written.format(*[terminal.lemma(words[at]) for at, terminal in fields])

        return run

    def _format(self, derivation: Derivation) -> tuple[str, list[tuple[int, Terminal]]]:
        """Sentences of one shape differ only in their lemmas, so the rest is done once."""
        grammar = self._grammar
        nodes = grammar.nodes(derivation, [""] * len(derivation))
        words = {node.start: node for node in nodes if node.rule is None}
        *_, fillers = self.fill(nodes, self._follow)
        fields: dict[int, int] = {}

        def text(node: Node, token: str, slot: int) -> str:
            if token == SLOT:
                if (node.start, slot) not in fillers:
                    raise Untaught(_highest_module(nodes, node), "with children like these")
                node, token = self._object(words, fillers[node.start, slot])
            if token == LEMMA:
                return f"\0{fields.setdefault(node.start, len(fields))}\1"
            return token_text(self.layout, node, token)

        written = self.write([words[at] for at in sorted(words)], text)
        written = written.replace("{", "{{").replace("}", "}}").translate({0: "{", 1: "}"})
        terminals = [grammar.terminals[~step] for step in derivation if step < 0]
        return written, [(at, terminals[at]) for at in fields]

    def trace(self, nodes: list[Node]) -> list[str]:
        words = {node.start: node for node in nodes if node.rule is None}
        traced = []

        def text(fillers: dict[Place, Place], node: Node, token: str, slot: int) -> str:
            if token == SLOT:
                if (node.start, slot) not in fillers:
                    return "y"
                node, token = self._object(words, fillers[node.start, slot])
            return token_text(self.layout, node, token)

        try:
            for node, fillers in zip(nodes, self.fill(nodes, self._follow)):
                end = min(node.end, node.start + limits.CACHED_WORDS)
                inside = [words[at] for at in range(node.start, end) if at in words]
                written = self.write(inside, partial(text, fillers))
                if end < node.end:
                    written += " ..."
                if not written and inside and (objects := self.entries[inside[0].type].objects):
                    written = token_text(self.layout, inside[0], objects[-1])
                traced.append(written)
        except Untaught:
            traced += ["?"] * (len(nodes) - len(traced))
        return traced


def token_text(layout: Layout, word: Node, token: str) -> str:
    if token == VARIABLE:
        return layout.name(word.start)
    return word.lemma if token == LEMMA else token


def _highest_module(nodes: list[Node], word: Node) -> str:
    """What is blamed for a slot of this word that nothing filled."""
    above = [module_of(node) for node in nodes if node.start <= word.start < node.end]
    return [module for module in above if module][-1]
