"""The ways in which rules without types cover a sentence."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cpg.errors import LimitError
from cpg.learn.induce.trees.rules import Filler, Rule, Slot, takes_phrases

Span = tuple[int, int]
_MOST_STEPS = 30_000


class Match(NamedTuple):
    span: Span
    rule: Rule
    children: tuple[Span, ...]


@dataclass
class _Prefix:
    """A node of the trie of patterns."""

    rules: list[Rule] = field(default_factory=list)
    literals: dict[str, "_Prefix"] = field(default_factory=dict)
    slots: dict[bool, "_Prefix"] = field(default_factory=dict)  # By whether phrases fit.


class Matcher:
    def __init__(self, rules: Iterable[Rule], takes_phrases: Container[Slot]) -> None:
        self.takes_phrases = takes_phrases
        self._trie = _Prefix()
        self._wrappers = []  # The rules of one word and nothing else.
        for rule in rules:
            if rule.pattern == (None,):
                self._wrappers.append(rule)
                continue
            prefix, k = self._trie, 0
            for symbol in rule.pattern:
                if symbol is None:
                    prefix = prefix.slots.setdefault((rule, k) in takes_phrases, _Prefix())
                    k += 1
                else:
                    prefix = prefix.literals.setdefault(symbol, _Prefix())
            prefix.rules.append(rule)

    def matches(
        self, words: Sequence[str], is_linked: Sequence[object], keep: Callable[[Match], bool]
    ) -> list[Match]:
        """Children come before their parents. Only the matches that `keep` accepts are built on."""
        found: list[Match] = []
        ends: list[list[int]] = [[] for _ in range(len(words) + 1)]  # Of the phrases at a start.
        steps = 0
        for start in reversed(range(len(words))):
            active: dict[int, list[tuple[_Prefix, tuple[Span, ...]]]] = defaultdict(list)
            if first := self._trie.literals.get(words[start]):
                active[start + 1].append((first, ()))
            for end in range(start + 1, len(words) + 1):
                span, is_word = (start, end), end == start + 1 and is_linked[start]
                new = [Match(span, r, spans) for prefix, spans in active[end] for r in prefix.rules]
                if is_word:
                    new += [Match(span, rule, (span,)) for rule in self._wrappers]
                steps += len(active[end])
                if steps > _MOST_STEPS:
                    raise LimitError("The sentence has too many parses.")
                new = list(filter(keep, new))
                found += new
                if new or is_word:
                    ends[start].append(end)
                    for phrases, after in self._trie.slots.items():
                        if phrases or is_word:
                            active[end].append((after, (span,)))
                if end == len(words):
                    break
                for prefix, spans in active[end]:
                    if following := prefix.literals.get(words[end]):
                        active[end + 1].append((following, spans))
                    for phrases, after in prefix.slots.items():
                        if phrases:
                            for stop in ends[end]:
                                active[stop].append((after, (*spans, (end, stop))))
                        elif is_linked[end]:
                            active[end + 1].append((after, (*spans, (end, end + 1))))
        return found


def matcher_of(accepts: Mapping[Slot, Iterable[Filler]]) -> Matcher:
    rules = dict.fromkeys(f for fillers in accepts.values() for f in fillers if isinstance(f, Rule))
    return Matcher(rules, {slot for slot in accepts if takes_phrases(accepts[slot])})


def opposite_slot(slot: Slot, inner: Rule, takes_phrases: Container[Slot]) -> Slot | None:
    """Where the slot's rule would stand in the inner one, if the two grouped the other way."""
    outer, at = slot
    if len(outer.pattern) == 1 or len(inner.pattern) == 1:
        return None
    if at == outer.arity - 1 and not outer.pattern[-1] and not inner.pattern[0]:
        opposite = inner, 0
    elif at == 0 and not outer.pattern[0] and not inner.pattern[-1]:
        opposite = inner, inner.arity - 1
    else:
        return None
    return opposite if opposite in takes_phrases else None
