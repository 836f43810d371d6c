"""What each slot accepts, beyond what the rows have put there.

A slot takes on the fillers of the slots that are like it, as far as the rows allow. A translation
is a function, so a step that gives some training sentence a second parse goes too far. That one
test keeps clauses apart from noun phrases, and gives operators their precedence.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from cpg.errors import LimitError
from cpg.learn.induce.chart import Match, Matcher, Span, opposite_slot
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.rows import (
    PUNCTUATION,
    ROOT,
    Analysis,
    Filler,
    Row,
    Rule,
    Slot,
    child,
    is_child,
)

Accepts = dict[Slot, dict[Filler, None]]  # Ordered sets, so that no hash decides anything.

_LEAST_SHARE = 1 / 3
_LEAST_CHANCE = 0.01
_STRAY = 0.05
_RARE = 2


class Typed(NamedTuple):
    """A grammar, and the trees that it gives the rows."""

    analyses: list[Analysis]
    accepts: Accepts


def observed(analyses: Iterable[Analysis]) -> dict[Slot, Counter[Filler]]:
    counts: dict[Slot, Counter[Filler]] = defaultdict(Counter)
    for analysis in analyses:
        for slot, filler in analysis.fillings:
            counts[slot][filler] += 1
    return dict(counts)


def witnesses(
    analyses: list[Analysis], rows_a_filling: int = 4, words_a_slot: int = 12
) -> list[Analysis]:
    """The first few rows with each rule in each slot, and with the first few words there."""
    seen: Counter[tuple[Slot, Filler]] = Counter()
    words: Counter[Slot] = Counter()
    found = []
    for analysis in analyses:
        if any(
            seen[slot, filler] < rows_a_filling
            and (isinstance(filler, Rule) or words[slot] < words_a_slot)
            for slot, filler in analysis.fillings
        ):
            found.append(analysis)
            fillings = set(analysis.fillings)
            words.update(s for s, f in fillings if isinstance(f, str) and not seen[s, f])
            seen.update(fillings)
    return found


class Sentences:
    """Training sentences with all their parses by untyped rules, to count typed ones quickly."""

    def __init__(self, rows: Iterable[Row], accepts: Accepts, may_grow: bool) -> None:
        self.accepts = accepts
        matcher = matcher_of(accepts)
        word_slots = {slot for slot in accepts if not takes_phrases(accepts[slot])}
        known = {filler for fillers in accepts.values() for filler in fillers}
        self._charts: list[tuple[tuple[str, ...], list[Match]]] = []
        self._rows_with: dict[tuple[Slot, Filler], list[int]] = defaultdict(list)
        for row in rows:
            kinds = row.kinds

            def is_possible(match: Match, kinds: tuple[str, ...] = kinds) -> bool:
                return may_grow or all(
                    kinds[start] in accepts[match.rule, k]
                    for k, (start, _) in enumerate(match.children)
                    if (match.rule, k) in word_slots
                )

            with suppress(LimitError):
                self._add(
                    kinds, matcher.matches(row.words, [k in known for k in kinds], is_possible)
                )
        self.parses = [self.count(number) for number in range(len(self._charts))]

    def _add(self, kinds: tuple[str, ...], matches: list[Match]) -> None:
        whole = 0, len(kinds)
        used, kept = {whole}, []
        fillers: dict[Span, set[Filler]] = {(at, at + 1): {kind} for at, kind in enumerate(kinds)}
        for match in reversed(matches):
            if match.span in used:
                used.update(match.children)
                kept.append(match)
                fillers.setdefault(match.span, set()).add(match.rule)
        places = {((m.rule, k), span) for m in kept for k, span in enumerate(m.children)}
        places.add((ROOT, whole))
        for filling in {(slot, f) for slot, span in places for f in fillers.get(span, ())}:
            self._rows_with[filling].append(len(self._charts))
        self._charts.append((kinds, kept[::-1]))

    def count(self, number: int) -> int:
        kinds, matches = self._charts[number]
        counts: dict[Span, dict[Filler, int]] = {(k, k + 1): {w: 1} for k, w in enumerate(kinds)}

        def total(slot: Slot, span: Span) -> int:
            if span not in counts:
                return 0
            accepted = self.accepts[slot]
            return sum([count for filler, count in counts[span].items() if filler in accepted])

        for span, rule, children in matches:
            product = 1
            for k, each in enumerate(children):
                if not (product := product * total((rule, k), each)):
                    break
            else:
                own = counts.setdefault(span, {})
                own[rule] = own.get(rule, 0) + product
        return total(ROOT, (0, len(kinds)))

    @property
    def ambiguous(self) -> int:
        return sum(count > 1 for count in self.parses)

    def rows_with(self, fillings: Iterable[tuple[Slot, Filler]]) -> list[int]:
        return sorted({row for each in fillings for row in self._rows_with.get(each, ())})

    def allow(self, fillings: list[tuple[Slot, Filler]]) -> bool:
        """Add all of these, unless that gives some sentence another parse."""
        for slot, filler in fillings:
            self.accepts[slot][filler] = None
        if all(self.count(row) == self.parses[row] for row in self.rows_with(fillings)):
            return True
        for slot, filler in fillings:
            del self.accepts[slot][filler]
        return False


def takes_phrases(fillers: Iterable[Filler]) -> bool:
    return any(isinstance(filler, Rule) for filler in fillers)


def matcher_of(accepts: Mapping[Slot, Iterable[Filler]]) -> Matcher:
    rules = dict.fromkeys(f for fillers in accepts.values() for f in fillers if isinstance(f, Rule))
    return Matcher(rules, {slot for slot in accepts if takes_phrases(accepts[slot])})


def as_seen(analyses: list[Analysis], may_grow: bool = False) -> Sentences:
    accepts = {slot: dict.fromkeys(counts) for slot, counts in observed(analyses).items()}
    return Sentences([analysis.row for analysis in witnesses(analyses)], accepts, may_grow)


def generalise(
    analyses: list[Analysis], clock: Clock, sort: Callable[[Filler], Hashable] = lambda _: None
) -> Accepts:
    """A slot takes only more fillers of the sorts that it has held."""
    sentences, seen = as_seen(analyses, may_grow=True), observed(analyses)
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


def is_flat(rule: Rule) -> bool:
    """Whether it writes its operands in a row, each once."""
    return (
        rule.output[0] == child(0)
        and rule.output[-1] == child(rule.arity - 1)
        and rule.arity > 1
        and sum(map(is_child, rule.output)) == rule.arity
    )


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
            elif _only_joins(source, accepts) if slot == ROOT else _only_end(slot, source):
                pairs.append(_Likeness(0, slot, source, True))
            elif is_sparse and len(offered & words) >= _LEAST_SHARE * len(words):
                pairs.append(_Likeness(share, slot, source, False))
    return sorted(pairs, key=lambda pair: -pair.share)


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
