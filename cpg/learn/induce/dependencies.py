"""Trees for rows whose outputs are terms with variables, such as `eat . agent ( x2 , x1 )`.

A variable is the position of a word, so there is nothing to search for. A term belongs to the word
of its first variable, and the other words that it names depend on that word. A rule is a word with
its dependents and the literal words between them.
"""

import json
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.links import link
from cpg.learn.induce.rows import (
    Analysis,
    Filler,
    Row,
    Rule,
    Slot,
    Tree,
    child,
    common_start,
    is_copy,
    is_punctuation,
)
from cpg.learn.induce.types import observed
from cpg.programs.substitution.program import LEMMA, SLOT, VARIABLE, Entry, Layout

_NEARLY_ALL = 0.9
_MOST = 0.8
_SAMPLE = 500
_NUMBERED = re.compile(r"(\D*)([0-9]{1,4})")

_Term = list[str | int]  # Tokens, and the positions of the words that it names.


class _Phrase(NamedTuple):
    start: int
    end: int
    node: Tree | int
    outside: tuple[int, ...] = ()  # The words that its terms name, and that it does not hold.


def find_layout(rows: list[Row]) -> Layout | None:
    """How variables and terms are written, or None if the outputs have no variables."""
    rows = [row for row in rows if len(row.words) > 1]
    rows = rows[:: len(rows) // _SAMPLE + 1]
    prefixes: list[list[str]] = []
    separators: Counter[str] = Counter()
    fitting = 0
    for row in rows:
        tokens = row.example.output.split()
        numbered = {
            at: match
            for at, token in enumerate(tokens)
            if token not in row.words and (match := _NUMBERED.fullmatch(token))
        }
        if tokens[-1:] != [")"] or not numbered:
            continue
        if all(int(match[2]) < len(row.words) for match in numbered.values()):
            fitting += 1
            prefixes += [[match[1], *reversed(tokens[:at])][:4] for at, match in numbered.items()]
            separators.update(f" {b} " for a, b in pairwise(tokens[:-1]) if a == ")")
    # Symbols such as `loc_2` and `next_to_1` end in numbers too, but start in different ways.
    if not separators or fitting < _NEARLY_ALL * len(rows) or not common_start(prefixes):
        return None
    shared = [token for token in common_start(prefixes) if token not in ("(", ",")]
    separator, *others = (each for each, _ in separators.most_common())
    return Layout(" ".join(reversed(shared)) + "{}", separator, tuple(others))


def analyse(rows: list[Row], layout: Layout, clock: Clock) -> list[Analysis]:
    """The rows that get no tree are left out."""
    # A word with no variable that never has a rival in its slot is only a literal, like `that`.
    sample = _Reader(rows[:: len(rows) // (4 * _SAMPLE) + 1], layout, set(), clock).analyses()
    alone, varied = set(), set()
    for slot, fillers in observed(sample).items():
        words = [each for each in fillers if isinstance(each, str)]
        if len(fillers) > 1 or slot in entries_of([slot]):
            varied.update(words)
        else:
            alone.update(words)
    return _Reader(rows, layout, alone - varied, clock).analyses()


def entries_of(slots: list[Slot]) -> dict[Slot, Entry]:
    """For the slots that hold the head of their rule, what that word contributes."""
    entries = {}
    for rule, at in slots:
        if rule.output.startswith("["):
            head, terms, *_ = json.loads(rule.output)
            if head == at:
                texts = [
                    " ".join(t if isinstance(t, str) else SLOT for t in term) for term in terms
                ]
                entries[rule, at] = Entry(tuple(texts), (VARIABLE,))
    return entries


@cache
def sort_of(filler: Filler) -> tuple[int, int]:
    """Where a phrase has its head, and how many of its slots are still open.

    A rule above it fills slots by their numbers, so it cannot take phrases of two sorts.
    """
    if isinstance(filler, Rule) and filler.output.startswith("["):
        head, _, open_slots, _ = json.loads(filler.output)
        return head, open_slots
    return 0, 0


class _Reader:
    def __init__(self, rows: list[Row], layout: Layout, literal: set[str], clock: Clock) -> None:
        self._clock = clock
        variable = re.compile(r"([0-9]+)".join(map(re.escape, layout.variable.split("{}"))))
        token, parsed = layout.token, dict[str, _Term]()

        def read(text: str) -> _Term:
            if text not in parsed:
                matches = [(each, variable.fullmatch(each)) for each in token.findall(text)]
                parsed[text] = [int(match[1]) if match else each for each, match in matches]
            return parsed[text]

        terms = [[read(text) for text in layout.split(row.example.output)] for row in rows]
        plain = [tuple(token for term in own for token in _constants(term)) for own in terms]
        rows = [replace(row, tokens=own) for row, own in zip(rows, plain)]
        self.rows = link(rows, clock, signs=True, literal=literal)
        self._terms = {row.example: own for row, own in zip(rows, terms)}
        unneeded = self._unneeded()
        for number, row in enumerate(self.rows):
            if not unneeded.isdisjoint(row.words):
                links = [None if w in unneeded else token for w, token in zip(row.words, row.links)]
                self.rows[number] = replace(row, links=tuple(links))
        sentences = [row for row in self.rows if len(row.words) > 1]
        sample = sentences[:: len(sentences) // (10 * _SAMPLE) + 1]
        self._before = _clinging(sample, 1)
        self._after = _clinging(sample, -1) - self._before

    def _unneeded(self) -> set[str]:
        """The words with no variable whose tokens mostly come without them, as roles do."""
        written, linked = Counter[str](), Counter[str | None]()
        heads, senses = set(), defaultdict[str, set[str]](set)
        for row in self.rows:
            written.update(row.tokens)
            linked.update(row.links)
            named = {token for term in self._terms[row.example] for token in term}
            for at, (word, token) in enumerate(zip(row.words, row.links)):
                if token and (at in named or is_copy(word, token)):
                    heads.add(word)
                elif token:
                    senses[word].add(token)
        return {
            word
            for word in senses.keys() - heads
            if any(linked[token] < _NEARLY_ALL * written[token] for token in senses[word])
        }

    def analyses(self) -> list[Analysis]:
        rows = self._clock.watching(self.rows)
        return [Analysis(row, tree) for row in rows if (tree := self._tree(row)) is not None]

    def _tree(self, row: Row) -> Tree | int | None:
        terms = _owned_terms(row, self._terms[row.example])
        below = _dependents(terms)
        if not below or not all(row.links[at] for at in below):
            return None
        words, root = row.words, next(iter(below))
        end = len(words) - is_punctuation(words[-1])
        phrases: dict[int, _Phrase] = {}
        for head in reversed(below):
            phrases[head] = _Phrase(head, head + 1, head)
            if head not in terms:
                continue
            members = sorted([head, *below[head]])
            parts = [phrases[at] for at in members]
            left, right = (0, end) if head == root else (parts[0].start, parts[-1].end)
            if left and isinstance(parts[0].node, int) and words[left - 1] in self._before:
                left -= 1
            if right < end and isinstance(parts[-1].node, int) and words[right] in self._after:
                right += 1
            pattern: list[str | None] = []
            at = left
            for part in [*parts, _Phrase(right, right, 0)]:
                if part.start < at or any(gap in below for gap in range(at, part.start)):
                    return None  # The phrases cross.
                pattern += [*words[at : part.start], None]
                at = part.end
            # A word from outside the phrase gets no number: some higher rule fills that slot.
            numbers: dict[str | int, int] = {at: k for k, at in enumerate(members)}
            own = [[t if isinstance(t, str) else numbers.get(t) for t in x] for x in terms[head]]
            named = [t for term in terms[head] for t in term if isinstance(t, int)]
            named += [at for part in parts for at in part.outside]
            outside = tuple(at for at in named if at not in numbers)
            nodes = tuple(part.node for part in parts)
            sorts = [sort_of(node.rule if isinstance(node, Tree) else "") for node in nodes]
            rule = Rule(tuple(pattern[:-1]), json.dumps([numbers[head], own, len(outside), sorts]))
            phrases[head] = _Phrase(left, right, Tree(rule, nodes), outside)
        tree = phrases[root].node
        return Tree(Rule((None, *words[end:]), child(0)), (tree,)) if words[end:] else tree


def _constants(term: _Term) -> list[str]:
    """A sign counts only as an argument, where it may stand for a word, as `?` does for `who`."""
    return [
        token
        for before, token in pairwise(["", *term])
        if isinstance(token, str) and (not is_punctuation(token) or before in ("(", ","))
    ]


def _clinging(rows: list[Row], step: int) -> set[str]:
    """The literal words, such as articles, whose neighbours on this side seldom lack one."""
    uses = Counter(word for row in rows for word in row.words)
    pairs = [
        (row.words[at], row.words[at + step], bool(row.links[at + step]))
        for row in rows
        for at, token in enumerate(row.links)
        if not token and 0 <= at + step < len(row.words) and not is_punctuation(row.words[at])
    ]
    flanked = Counter(other for _, other, _ in pairs)
    total = Counter(word for word, _, _ in pairs)
    needed = Counter(
        word for word, other, linked in pairs if linked and flanked[other] > _MOST * uses[other]
    )
    return {word for word, count in total.items() if needed[word] > _MOST * count}


def _dependents(terms: dict[int, list[_Term]]) -> dict[int, list[int]]:
    """Each word's dependents, from the root down. Empty if the terms do not make one tree."""
    named = {
        head: [token for term in own for token in term if isinstance(token, int)]
        for head, own in terms.items()
    }
    # In `a cat that ran`, each word is named by the other, and the first is taken as the root.
    order = list(set(terms).difference(*named.values())) or sorted(terms)[:1]
    if len(order) != 1:
        return {}
    # A word that two others name, as the subject in `wants to run`, hangs from the higher one.
    below = {}
    for head in order:
        below[head] = [at for at in dict.fromkeys(named.get(head, ())) if at not in order]
        order += below[head]
    return below if terms.keys() <= below.keys() else {}


def _owned_terms(row: Row, terms: list[_Term]) -> dict[int, list[_Term]]:
    """Each word's terms, with placeholders for itself and positions for the other words."""
    variables = {token for term in terms for token in term if isinstance(token, int)}
    if any(at >= len(row.words) for at in variables):
        return {}
    sources: dict[str | int, list[int]] = defaultdict(list)
    for at, linked in enumerate(row.links):
        if linked and at not in variables:
            sources[linked].append(at)
    owned: dict[int, list[_Term]] = defaultdict(list)
    for term in terms:
        positions = [token for token in term if isinstance(token, int)]
        if not positions:
            return {}
        head, middle = positions[0], sum(positions) / len(positions)
        written: _Term = []
        for token in term:
            if token == head:
                written.append(VARIABLE)
            elif token == row.links[head]:
                written.append(LEMMA)
            elif token in sources:
                written.append(min(sources[token], key=lambda at: abs(at - middle)))
            else:
                written.append(token)
        owned[head].append(written)
    return dict(owned)
