"""Substitution programs by search. A parse fixes all of the output but the slots, so each slot's
filler is read off the target, and the search is only for where it came from."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from cpg.grammar.grammar import Grammar, Node
from cpg.learn.cases import Case
from cpg.learn.exact.search import Budget, Fits, Learned, Run, Search
from cpg.model.model import MOST_RIVALS
from cpg.programs.semantics import Programs, Untaught
from cpg.programs.substitution.kind import GAP, HOLE, SLOT, Place, Substitution


@dataclass
class Reading:
    """One parse of an example, with the text that each of its slots and objects has."""

    nodes: list[Node]
    wanted: dict[Place, str]
    texts: dict[Place, str]


def read_slots(
    semantics: Substitution, entries: Programs, nodes: list[Node], output: str
) -> Reading | None:
    """None if the output differs from the words' terms outside their slots."""
    words = sorted((node for node in nodes if node.rule is None), key=lambda node: node.start)
    if any(node.type not in entries for node in words):
        return None

    def text(node: Node, token: str, slot: int) -> str:
        return f"\0{node.start}.{slot}" if token == SLOT else semantics.token_text(node, token)

    tokens = semantics.layout.token.findall
    expected, target = (
        tokens(semantics.write(words, entries, text)),
        tokens(" ".join(output.split())),
    )
    if len(expected) != len(target):
        return None
    wanted = {}
    for token, actual in zip(expected, target):
        if token[0] == "\0":
            position, k = token[1:].split(".")
            wanted[int(position), int(k)] = actual
        elif token != actual:
            return None
    texts = {
        (node.start, k): semantics.token_text(node, token)
        for node in words
        for k, token in enumerate(entries[node.type].objects)
    }
    return Reading(nodes, wanted, texts)


def search_slots(
    grammar: Grammar, semantics: Substitution, cases: list[Case], known: Programs, budget: Budget
) -> Fits | None:
    """Every fit in which slots are filled at the lowest rule that can, or else nearly so.

    `known` holds the dictionary and any frozen programs. Results are keyed by (module, slot).
    """
    readings = [
        [r for tree in case.trees if (r := read_slots(semantics, known, tree, case.example.output))]
        for case in cases
    ]
    if not all(readings):
        return None
    for delays in (False, True):
        problem = _SlotProblem(grammar, semantics, known, delays)
        runs = [[problem.start(reading) for reading in each] for each in readings]
        if fits := Search(problem, budget).cheapest(runs):
            return _one_doubt_a_module(fits)
    return None


def _one_doubt_a_module(fits: Fits) -> Fits:
    """A rival replaces whole modules, so doubts about the slots of one have to be multiplied."""
    groups: list[tuple[set[str], list[list[Learned]]]] = []
    for doubt in fits.doubts:
        modules, doubts = {module for pick in doubt for module, _ in pick}, [doubt]
        for group in [group for group in groups if group[0] & modules]:
            groups.remove(group)
            modules, doubts = modules | group[0], group[1] + doubts
        groups.append((modules, doubts))
    joined = replace(fits, doubts=[])
    for _, doubts in groups:
        if math.prod(map(len, doubts)) > MOST_RIVALS:
            joined.undecided.update(*(pick for doubt in doubts for pick in doubt))
        else:
            joined.doubts.append(list(Fits(doubts=doubts).each()))
    return joined


class _Undecided(Exception):
    pass


class _SlotProblem:
    closed = 0

    def __init__(
        self, grammar: Grammar, semantics: Substitution, known: Programs, delays: bool
    ) -> None:
        self._semantics, self._known, self._delays = semantics, known, delays
        self._widths = semantics.widths(grammar, known)
        self._bits = {module: 1 << k for k, module in enumerate(grammar.modules)}
        self._chosen: dict[tuple[str, Place], Place | None] = {
            (module, slot): source
            for module in grammar.modules
            for slot, source in known.get(module, {}).items()
        }

    def start(self, reading: Reading) -> Run:
        modules = {self._semantics.module(node) for node in reading.nodes if node.rule}
        return Run(sum(self._bits[module] for module in modules if module), (reading,))

    def advance(self, run: Run) -> Run | bool:
        reading = run.state[0]

        def choose(module: str, slot: Place, group: list[Place], offered: Any) -> Place | None:
            if (module, slot) not in self._chosen:
                raise _Undecided((module, slot), group, offered)
            source = self._chosen[module, slot]
            if source and not self._fits(source, reading, group, offered):
                raise Untaught(module)
            return source

        try:
            *_, fillers = self._semantics.fill(reading.nodes, self._known, self._widths, choose)
        except _Undecided as stop:
            need, group, offered = stop.args
            return Run(run.scope, (reading, group, offered), need)
        except Untaught:
            return False
        return len(fillers) == len(reading.wanted)

    @staticmethod
    def _fits(at: Place, reading: Reading, group: list[Place], offered: list[list[Place]]) -> bool:
        if at[1] >= len(offered[at[0]]):
            return False
        source = offered[at[0]][at[1]]
        return source == HOLE or all(reading.wanted[s] == reading.texts[source] for s in group)

    def options(self, need: tuple[str, Place], waiting: list[Run]) -> Iterator[tuple[int, Any]]:
        states = [run.state for run in waiting]
        places = [(c, k) for c, objects in enumerate(states[0][2]) for k in range(len(objects))]
        sources = [at for at in places if all(self._fits(at, *state) for state in states)]
        if need[1][1] == GAP:  # Binding a gap to the hole is the same as letting it ride up.
            sources = [(c, k) for c, k in sources if any(s[2][c][k] != HOLE for s in states)]
        yield from ((0, source) for source in sources)
        # A slot that could be filled here waits only if its filler may be another, equal word.
        elsewhere = not sources or all(self._has_twin(*state) for state in states)
        if elsewhere or self._delays:
            yield not elsewhere, None

    @staticmethod
    def _has_twin(reading: Reading, group: list[Place], offered: list[list[Place]]) -> bool:
        here = Counter(reading.texts.get(each) for objects in offered for each in objects)
        text = reading.wanted[group[0]]
        return list(reading.texts.values()).count(text) > here[text]

    def choose(self, need: tuple[str, Place], option: Place | None) -> Learned:
        self._chosen[need] = option
        # A hole rides up by default, so that is nothing to record.
        return {} if option is None and need[1][1] == GAP else {need: option}

    def undo(self, need: tuple[str, Place]) -> None:
        del self._chosen[need]

    def at_least(self, scope: int) -> int:
        return 0
