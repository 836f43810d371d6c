"""What right parses show about operators, and what follows if the operators have levels.

The rivals are all tables of levels, each level grouping to the left or to the right. A nesting is
implied when every table that agrees with the nestings shown has it too.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.parser import Feature

LEFT, RIGHT = 0, 1
_Slot = tuple[int, int]  # A rule, and a position in its body.


class Nesting(NamedTuple):
    """Of two operators with one operand between them, the inner one takes it."""

    inner: int
    outer: int
    side: int  # Which operand of the outer operator holds the inner one.

    @property
    def opposite(self) -> "Nesting":
        return Nesting(self.outer, self.inner, RIGHT if self.side == LEFT else LEFT)


class Operators:
    """The rules that start or end with their own type: infix, prefix and postfix operators."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._slots: dict[tuple[int, int], _Slot] = {}  # By operator and side.
        self._owners: dict[_Slot, list[tuple[int, int]]] = {}
        for rule in range(len(grammar.rules)):
            for side in LEFT, RIGHT:
                if slot := self._operand(rule, side):
                    self._slots[rule, side] = slot
                    self._owners.setdefault(slot, []).append((rule, side))

    def _operand(self, index: int, side: int) -> _Slot | None:
        """The operand may lie further down, through types with one rule, as in `e: sum`."""
        rules, type = self._grammar.rules, self._grammar.rules[index].head
        for _ in rules:
            if not (body := rules[index].body):
                break
            at = 0 if side == LEFT else len(body) - 1
            if body[at] == type:
                return index, at
            if len(below := self._grammar.rules_of.get(body[at], [])) != 1:
                break
            index = below[0]
        return None

    def nestings(self, derivation: Derivation) -> set[Nesting]:
        found: set[Nesting] = set()
        if not self._slots:
            return found
        rules = self._grammar.rules
        # For each phrase, the operators whose operand is at its left edge, and at its right edge.
        stack: list[tuple[tuple[int, ...], ...]] = []
        for step in derivation:
            if step < 0 or not rules[step].body:
                stack.append(((), ()))
                continue
            base = len(stack) - len(rules[step].body)
            for at, (left, right) in enumerate(stack[base:]):
                for outer, side in self._owners.get((step, at), ()):
                    for inner in right if side == LEFT else left:
                        if rules[inner].head == rules[outer].head:
                            found.add(Nesting(inner, outer, side))
            left, right = stack[base][LEFT], stack[-1][RIGHT]
            if (step, LEFT) in self._slots:
                left += (step,)
            if (step, RIGHT) in self._slots:
                right += (step,)
            stack[base:] = [(left, right)]
        return found

    def features(self, nestings: set[Nesting]) -> Iterator[Feature]:
        """Yield the feature that a parse has if the inner operator is the whole operand."""
        for nesting in nestings:
            slot = self._slots.get((nesting.outer, nesting.side))
            if slot and (nesting.inner, nesting.opposite.side) in self._slots:
                yield (*slot, nesting.inner)


def ruled_out(shown: Counter[Nesting]) -> set[Nesting]:
    """The opposites of the nestings that rows show or imply. Where rows differ, most decide."""
    believed = {nesting for nesting, rows in shown.items() if rows > shown[nesting.opposite]}
    implied = _implied(believed)
    if any(nesting.opposite in implied for nesting in implied):
        implied = believed  # No table of levels fits, so each pair stands alone.
    return {nesting.opposite for nesting in implied}


def _implied(shown: set[Nesting]) -> set[Nesting]:
    """An inner operator's level is at least the outer one's, so a chain of nestings orders them.

    If the ends of a chain share a level, all of it does, and any link shows how that level groups.
    So the ends nest on each side on which some link does.
    """
    looser = {rule: {rule} for nesting in shown for rule in (nesting.inner, nesting.outer)}
    for inner, outer, _ in shown:
        looser[inner].add(outer)
    for through in looser:  # Warshall's transitive closure.
        for rules in looser.values():
            if through in rules:
                rules |= looser[through]
    beyond: dict[tuple[int, int], set[int]] = {}
    for inner, outer, side in shown:
        beyond.setdefault((inner, side), set()).update(looser[outer])
    return {
        Nesting(first, last, side)
        for first, rules in looser.items()
        for (inner, side), lasts in beyond.items()
        if inner in rules
        for last in lasts
    }
