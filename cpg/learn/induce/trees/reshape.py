"""Changes to the trees that make their grammar plainer, or less ambiguous."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.rows import Row
from cpg.learn.induce.trees.length import COST_OF_AMBIGUITY, length_of
from cpg.learn.induce.trees.parses import Sentences
from cpg.learn.induce.trees.rules import (
    ROOT,
    Analysis,
    Filler,
    Rule,
    Slot,
    Tree,
    child,
    is_flat,
    observed,
    rewritten,
    takes_phrases,
    witnesses,
)

_MOST_OPERATORS = 16
_FEW_SLOTS = 3
_CLEAR_GAIN = 10.0


def inline(analyses: list[Analysis]) -> list[Analysis]:
    """Undo the factoring that rules without types invite.

    A rule becomes part of the rule above it if that slot never holds anything else, or if it stands
    in only a few slots and the trees are then shorter to describe.
    """
    while True:
        seen = observed(analyses)
        homes: dict[Rule, list[Slot]] = defaultdict(list)
        for slot, counts in seen.items():
            for filler in counts:
                if isinstance(filler, Rule):
                    homes[filler].append(slot)
        sole_fillers = [
            (rule, slot)
            for rule, slots in homes.items()
            for slot in slots
            if len(seen[slot]) == 1 and slot != ROOT and all(parent != rule for parent, _ in slots)
        ]
        if sole_fillers:
            rule, slot = sole_fillers[0]
            analyses = _inlined_in(analyses, rule, [slot])
            continue
        best, shortest = analyses, length_of(analyses)
        for rule, slots in homes.items():
            parents = [parent for parent, _ in slots]
            if len(set(parents)) == len(slots) <= _FEW_SLOTS and not {ROOT[0], rule} & set(parents):
                other = _inlined_in(analyses, rule, slots)
                if (other_length := length_of(other)) < shortest - _CLEAR_GAIN:
                    best, shortest = other, other_length + _CLEAR_GAIN
        if best is analyses:
            return analyses
        analyses = best


def _inlined_in(analyses: list[Analysis], rule: Rule, slots: list[Slot]) -> list[Analysis]:
    def change(tree: Tree, at: int, _: Row) -> Tree:
        inner = tree.children[at]
        return _inlined(tree, at, inner) if isinstance(inner, Tree) and inner.rule == rule else tree

    for slot in slots:
        analyses = _changed(analyses, slot, change)
    return analyses


def _inlined(tree: Tree, at: int, inner: Tree) -> Tree:
    outer, arity = tree.rule, inner.rule.arity
    place = [k for k, symbol in enumerate(outer.pattern) if symbol is None][at]
    written = {k: child(k + arity - 1) for k in range(at + 1, outer.arity)}
    written[at] = inner.rule.output.translate({k: k + at for k in range(arity)})
    pattern = outer.pattern[:place] + inner.rule.pattern + outer.pattern[place + 1 :]
    children = tree.children[:at] + inner.children + tree.children[at + 1 :]
    return Tree(Rule(pattern, outer.output.translate(written), outer.variant), children)


def _operator_slots(seen: dict[Slot, Counter[Filler]]) -> list[Slot]:
    """Those with a few words, in rules that also hold phrases."""
    return [
        (rule, at)
        for (rule, at), counts in seen.items()
        if 1 < len(counts) <= _MOST_OPERATORS
        and not takes_phrases(counts)
        and any(takes_phrases(seen[rule, k]) for k in range(rule.arity))
    ]


def split_operators(analyses: list[Analysis], clock: Clock) -> list[Analysis]:
    """Give each word of a slot its own rule where the words differ, as `and` and `or` do."""
    sample = witnesses(analyses)
    ambiguous = Sentences(sample).ambiguous
    if not ambiguous:
        return analyses
    for slot in _operator_slots(observed(analyses)):
        clock.check()
        split = _changed(sample, slot, _named_after_word)
        gain = COST_OF_AMBIGUITY * (ambiguous - Sentences(split).ambiguous)
        if gain > max(0, length_of(split) - length_of(sample)):
            return split_operators(_changed(analyses, slot, _named_after_word), clock)
    return analyses


def split_open_groupings(analyses: list[Analysis]) -> list[Analysis]:
    """Keep apart words like `and` and `or` until rows show that they all group alike."""
    seen = observed(analyses)
    for slot in _operator_slots(seen):
        if _grouping_is_open(analyses, slot, seen):
            return split_open_groupings(_changed(analyses, slot, _named_after_word))
    return analyses


def _grouping_is_open(
    analyses: list[Analysis], slot: Slot, seen: dict[Slot, Counter[Filler]]
) -> bool:
    """Whether rows show how some pairs of an infix rule's words group, and not how all do."""
    rule, at = slot
    if rule.pattern[0] or rule.pattern[-1] or not 0 < at < rule.arity - 1 or is_flat(rule):
        return False
    if seen[rule, 0].keys().isdisjoint(seen[rule, rule.arity - 1]):  # Its operands are not alike.
        return False
    shown: set[tuple[str, ...]] = set()
    for analysis in analyses:
        if rule in analysis.rules:
            shown.update(_nested_operators(analysis, slot))
    return 0 < len(shown) < len(seen[slot]) ** 2


def _nested_operators(analysis: Analysis, slot: Slot) -> Iterator[tuple[str, ...]]:
    """Yield the slot's two words, from left to right, wherever its rule is its own operand."""
    rule, at = slot
    for _, outer in analysis.places():
        if isinstance(outer, Tree) and outer.rule == rule:
            for inner in outer.children[0], outer.children[-1]:
                if isinstance(inner, Tree) and inner.rule == rule:
                    operators = outer.children[at], inner.children[at]
                    positions = sorted(each for each in operators if isinstance(each, int))
                    yield tuple(analysis.row.kinds[position] for position in positions)


def _named_after_word(tree: Tree, at: int, row: Row) -> Tree:
    position = tree.children[at]
    assert isinstance(position, int)
    return tree._replace(rule=tree.rule.with_variant(row.kinds[position]))


def _changed(
    analyses: list[Analysis], slot: Slot, change: Callable[[Tree, int, Row], Tree]
) -> list[Analysis]:
    """The trees, with the change made wherever they use the slot's rule."""
    rule, at = slot

    def rewrite(analysis: Analysis) -> Analysis:
        row = analysis.row
        tree = rewritten(analysis.tree, lambda t: change(t, at, row) if t.rule == rule else t)
        return Analysis(row, tree)

    return [rewrite(each) if rule in each.rules else each for each in analyses]
