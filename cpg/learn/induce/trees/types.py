"""What each slot accepts, beyond what the rows have put there.

A slot takes on the fillers of the slots that are like it, as far as the rows allow. A translation
is a function, so a step that gives some training sentence a second parse goes too far. That one
test keeps clauses apart from noun phrases, and gives operators their precedence.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.rows import PUNCTUATION
from cpg.learn.induce.trees.chart import opposite_slot
from cpg.learn.induce.trees.parses import Sentences
from cpg.learn.induce.trees.reshape import split_open_groupings
from cpg.learn.induce.trees.rules import (
    ROOT,
    Accepts,
    Analysis,
    Filler,
    Rule,
    Slot,
    child,
    is_child,
    is_flat,
    observed,
    takes_phrases,
)

_LEAST_SHARE = 1 / 3
_LEAST_CHANCE = 0.01
_STRAY = 0.05  # A filler with a smaller share of a slot's uses may be a mistake.
_RARE = 2  # Uses of a word.

_Sort = Callable[[Filler], Hashable]


class Typed(NamedTuple):
    """A grammar, and the trees that it gives the rows."""

    analyses: list[Analysis]
    accepts: Accepts


def _one_sort(_: Filler) -> None:
    return None


def with_types(
    analyses: list[Analysis], clock: Clock, say: Callable[[str], None], sort: _Sort = _one_sort
) -> Typed:
    say(f"Finding the types of {len(analyses):,} trees")
    analyses = split_open_groupings(analyses)
    return Typed(analyses, generalise(analyses, clock, sort))


def generalise(analyses: list[Analysis], clock: Clock, sort: _Sort = _one_sort) -> Accepts:
    """A slot takes only more fillers of the sorts that it has held."""
    sentences, seen = Sentences(analyses, may_grow=True), observed(analyses)
    accepts = sentences.accepts
    phrase_slots = {slot for slot in seen if takes_phrases(seen[slot])}
    sorts = {slot: set(map(sort, fillers)) for slot, fillers in seen.items()}
    tried: set[tuple[Slot, frozenset[Filler]]] = set()

    def include(pair: _Likeness, with_operators: bool) -> bool:
        """The source's words come all together or not at all, and its rules one by one."""
        slot = pair.slot
        new = [filler for filler in accepts[pair.source] if filler not in accepts[slot]]
        new = [filler for filler in new if sort(filler) in sorts[slot]]
        steps: list[list[Filler]] = [[filler for filler in new if isinstance(filler, str)]]
        if pair.with_rules and (slot in phrase_slots or slot == ROOT):
            for rule in new:
                if isinstance(rule, Rule):
                    opposite = opposite_slot(slot, rule, phrase_slots)
                    if not opposite or (with_operators and _may_nest(slot, opposite, seen)):
                        steps.append([rule])
        changed = False
        for step in steps:
            if step and (slot, frozenset(step)) not in tried:
                tried.add((slot, frozenset(step)))
                changed |= sentences.allow([(slot, filler) for filler in step])
        return changed

    # Operators come last, as one that no sentence objects to could keep out a plain operand.
    for with_operators in False, True:
        changed = True
        while changed:
            changed = False
            for pair in _alike(seen, accepts, clock):
                clock.check()
                changed |= include(pair, with_operators)
            changed = changed or _place_rare_words(sentences, seen)
    return accepts


def _may_nest(slot: Slot, opposite: Slot, seen: dict[Slot, Counter[Filler]]) -> bool:
    """Where no row shows how two operators group, both ways are allowed, and so refused.

    If they only put their operands in a row, it makes no difference, and they group to the left.
    """
    (outer, at), (inner, _) = slot, opposite
    if outer in seen[opposite]:
        return False
    return at == 0 or not (is_flat(outer) and is_flat(inner))


class _Likeness(NamedTuple):
    share: float  # Of the source's uses, those whose filler the slot accepts already.
    slot: Slot
    source: Slot
    with_rules: bool


def _alike(seen: dict[Slot, Counter[Filler]], accepts: Accepts, clock: Clock) -> list[_Likeness]:
    """Each slot with those whose fillers it might take, the most alike first."""
    pairs = []
    for slot, accepted in accepts.items():
        clock.check()
        own = seen[slot]
        words = [filler for filler in own if isinstance(filler, str)]
        # If many of its words were seen only once, many more have not been seen at all.
        is_sparse = sum(own[word] == 1 for word in words) > max(1, _LEAST_SHARE * len(words))
        for source, counts in seen.items():
            offered = accepts[source].keys()
            if (slot != ROOT and offered.isdisjoint(own)) or offered <= accepted.keys():
                continue
            share = sum(counts[f] for f in counts.keys() & accepted.keys()) / counts.total()
            is_typical = sum(own[f] for f in own.keys() & offered) > _STRAY * own.total()
            # A slot that has had few uses may well have met just these fillers by chance.
            by_chance = share ** own.total() >= _LEAST_CHANCE
            shares_rules = share > _STRAY and sum(isinstance(f, Rule) for f in own & counts) > 1
            if is_typical and (share >= _LEAST_SHARE or by_chance or shares_rules):
                pairs.append(_Likeness(share, slot, source, True))
            elif _both_hold_sentences(slot, source, accepts):
                pairs.append(_Likeness(0, slot, source, True))
            elif is_sparse and len(offered & words) >= _LEAST_SHARE * len(words):
                pairs.append(_Likeness(share, slot, source, False))
    return sorted(pairs, key=lambda pair: -pair.share)


def _both_hold_sentences(slot: Slot, source: Slot, accepts: Accepts) -> bool:
    """Whether the form of their rules shows that both slots hold sentences."""
    if slot == ROOT:
        return _only_joins(source, accepts)
    return _only_end(slot, source)


def _only_joins(slot: Slot, accepts: Accepts) -> bool:
    """A sentence that adds nothing to the outputs of its phrases is made of sentences."""
    rule, _ = slot
    if rule not in accepts[ROOT] or not any(rule.pattern) or not all(map(is_child, rule.output)):
        return False
    return rule.arity > 1 and all(takes_phrases(accepts[rule, k]) for k in range(rule.arity))


def _only_end(*slots: Slot) -> bool:
    """Whether the rules only put a mark after their phrase, like a full stop or a question mark."""
    return all(
        rule.output == child(0) and rule.pattern[1:] and PUNCTUATION.issuperset(rule.pattern[1:])
        for rule, _ in slots
    )


def word_classes(accepts: Accepts) -> dict[tuple[Slot, ...], list[str]]:
    """The words, grouped by the slots that accept them."""
    slots: dict[str, list[Slot]] = defaultdict(list)
    for slot, fillers in accepts.items():
        for filler in fillers:
            if isinstance(filler, str):
                slots[filler].append(slot)
    classes = defaultdict(list)
    for word, own in slots.items():
        classes[tuple(own)].append(word)
    return classes


def _place_rare_words(sentences: Sentences, seen: dict[Slot, Counter[Filler]]) -> bool:
    """Rare words join the widest class that goes wherever they do, if there is only one."""
    classes = {frozenset(own): words for own, words in word_classes(sentences.accepts).items()}
    changed = False
    for own, words in classes.items():
        wider = [other for other in classes if own < other]
        widest = [other for other in wider if not any(other < each for each in wider)]
        uses = sum(seen[slot][word] for slot in own for word in words)
        if len(widest) == 1 and uses <= _RARE * len(words):
            changed |= sentences.allow([(slot, w) for slot in widest[0] - own for w in words])
    return changed
