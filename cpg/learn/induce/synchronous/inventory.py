"""The rules found so far, and how a rule that is really two is taken apart.

A model without types tends to learn `x twice and y` as one rule, as that predicts the next word
better. Such a chunk is factored when one of its halves is a rule already.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from cpg.learn.induce.synchronous.alphabet import MOST_AROUND_WORD
from cpg.learn.induce.trees.chart import Matcher
from cpg.learn.induce.trees.rules import (
    Analysis,
    Filler,
    Rule,
    Slot,
    Tree,
    child,
    is_child,
    takes_phrases,
)
from cpg.learn.partition import merge_overlapping

_OUTER_KNOWN, _INNER_KNOWN, _BOTH_KNOWN = 1, 2, 3  # A factoring is surer, the higher this is.


@dataclass
class Usage:
    fillers: list[set[Filler]]  # For each slot.
    rows: set[int]


class _Halves(NamedTuple):
    outer: Rule
    inner: Rule
    at: int  # The slot of the outer rule that holds the inner one.


class Inventory(dict[Rule, Usage]):
    @classmethod
    def of(cls, analyses: list[Analysis]) -> "Inventory":
        """The trees' rows get negative numbers, so that other rows may be counted from 0."""
        inventory = cls()
        for number, analysis in enumerate(analyses):
            for _, node in analysis.places():
                if isinstance(node, Tree):
                    fillers: list[set[Filler]] = [
                        {each.rule.whole if isinstance(each, Tree) else analysis.row.kinds[each]}
                        for each in node.children
                    ]
                    inventory.add(node.rule.whole, fillers, {-1 - number})
        return inventory

    def add(self, rule: Rule, fillers: Sequence[set[Filler]], rows: set[int]) -> None:
        usage = self.setdefault(rule, Usage([set() for _ in fillers], set()))
        usage.rows |= rows
        for known, new in zip(usage.fillers, fillers):
            known |= new

    def phrase_slots(self) -> set[Slot]:
        return {
            (rule, k)
            for rule, usage in self.items()
            for k, fillers in enumerate(usage.fillers)
            if takes_phrases(fillers)
        }

    def matcher(self) -> Matcher:
        return Matcher(self, self.phrase_slots())

    def specialised(self) -> "Inventory":
        """A rule with no literal word gets a variant for each way to hold words and phrases.

        Otherwise one rule `x y` stands for every construction that keeps its order.
        """
        found = Inventory()
        for rule, usage in self.items():
            kinds = []
            for own in usage.fillers:
                words: set[Filler] = {filler for filler in own if isinstance(filler, str)}
                kinds.append(list(filter(None, [words, own - words])))
            ways = list(product(*kinds))
            if any(rule.pattern) or rule.arity > 2 or len(ways) == 1:
                found[rule] = usage
                continue
            for number, fillers in enumerate(ways):
                found.add(rule.with_variant(str(number)), fillers, usage.rows)
        return found

    def size(self) -> int:
        return sum(rule.size for rule in self)

    def drop_singletons(self) -> set[int]:
        """A rule that only one row has may just repeat that row. Returns such rows."""
        rules = [rule for rule, usage in self.items() if len(usage.rows) == 1]
        return {row for rule in rules for row in self.pop(rule).rows}

    def factor(self, operators_only: bool = False) -> None:
        """With `operators_only`, a rule is only ever taken out from under a known operator."""
        halves: dict[Rule, list[_Halves]] = {}
        while True:
            phrase_slots = self.phrase_slots()
            groups = merge_overlapping(own for usage in self.values() for own in usage.fillers)
            moves = []
            for rule in self:
                if rule not in halves:
                    halves[rule] = list(_halves(rule))
                for each in halves[rule]:
                    rank = self._rank(rule, each, groups, phrase_slots)
                    if rank and (not operators_only or _is_operator(each.outer, phrase_slots)):
                        moves.append((rank, rule, each))
            if not moves:
                return
            moves.sort(key=lambda move: move[0], reverse=True)
            (surest, _), _, _ = moves[0]
            changed: set[Rule] = set()
            for (sureness, _), rule, each in moves:
                if sureness == surest and changed.isdisjoint([rule, each.outer, each.inner]):
                    self._replace(rule, each)
                    changed.add(rule)

    def _rank(
        self,
        rule: Rule,
        halves: _Halves,
        groups: dict[Filler, set[Filler]],
        phrase_slots: set[Slot],
    ) -> tuple[int, int] | None:
        """How sure the factoring is. A half is known if it has been seen with such children."""
        outer, inner, at = halves
        if inner not in self and outer not in self:
            return None
        if inner.pattern == (None,) and (rule, at) in phrase_slots:
            return None

        def is_known(half: Rule, slots: dict[int, int]) -> bool:
            if half not in self:
                return False
            pairs = [(self[half].fillers[k], self[rule].fillers[own]) for k, own in slots.items()]
            if any(half.pattern):
                return all(known <= groups[next(iter(new))] for known, new in pairs)
            # With no literal word, only its children tell one rule from another.
            return all(known & new for known, new in pairs)

        inside = {k: at + k for k in range(inner.arity)}
        outside = {k: k for k in range(at)}
        outside |= {k: k + inner.arity - 1 for k in range(at + 1, outer.arity)}
        has_outer = is_known(outer, outside)
        if is_known(inner, inside):
            return _BOTH_KNOWN if has_outer else _INNER_KNOWN, len(self[inner].rows)
        # Otherwise the inner half is new, which is safe only under an operator on phrases.
        if has_outer and _is_operator(outer, phrase_slots) and inner.pattern != (None,):
            return _OUTER_KNOWN, len(self[outer].rows)
        return None

    def _replace(self, rule: Rule, halves: _Halves) -> None:
        outer, inner, at = halves
        usage = self.pop(rule)
        before, after = usage.fillers[:at], usage.fillers[at + inner.arity :]
        self.add(inner, usage.fillers[at : at + inner.arity], usage.rows)
        self.add(outer, [*before, {inner}, *after], usage.rows)
        for other in self.values():
            for fillers in other.fillers:
                if rule in fillers:
                    fillers.remove(rule)
                    fillers.add(outer)


def _is_operator(rule: Rule, phrase_slots: set[Slot]) -> bool:
    return any(rule.pattern) and all((rule, k) in phrase_slots for k in range(rule.arity))


def _halves(rule: Rule) -> Iterator[_Halves]:
    """Every way to write the rule as a smaller one inside another."""
    pattern, output = rule.pattern, rule.output
    for start in range(len(pattern)):
        at = pattern[:start].count(None)
        for end in range(start + 1, len(pattern) + 1):
            count = pattern[start:end].count(None)
            inside = {child(at + k) for k in range(count)}
            if not inside or end - start == len(pattern):
                continue
            first = min(map(output.index, inside))
            lower = {at + k: k for k in range(count)}
            shift = {k: k - count + 1 for k in range(at + count, rule.arity)}
            for text in _texts_around(output, first, inside):
                if end == start + 1 and not 1 < len(text) <= MOST_AROUND_WORD + 1:
                    continue
                pieces = output.split(text)
                if inside <= set(text) and inside.isdisjoint("".join(pieces)):
                    written = child(at).join(piece.translate(shift) for piece in pieces)
                    outer = Rule((*pattern[:start], None, *pattern[end:]), written)
                    yield _Halves(outer, Rule(pattern[start:end], text.translate(lower)), at)


def _texts_around(output: str, at: int, inside: set[str]) -> Iterator[str]:
    """The pieces of the output that hold this position, and no child from outside."""
    for left in range(at, -1, -1):
        for right in range(left, len(output)):
            if is_child(output[right]) and output[right] not in inside:
                break
            if right >= at:
                yield output[left : right + 1]
