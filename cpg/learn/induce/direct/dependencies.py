"""Trees for rows whose outputs are terms with variables, such as `eat . agent ( x2 , x1 )`.

A variable is the position of a word, so there is nothing to search for. A term belongs to the word
of its first variable, and the other words that it names depend on that word. A rule is a word with
its dependents and the literal words between them.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.links import link
from cpg.learn.induce.rows import Row, common_start, is_copy, is_punctuation, spread
from cpg.learn.induce.trees.rules import ROOT, Analysis, Filler, Rule, Slot, Tree, child, observed
from cpg.programs.substitution.program import LEMMA, SLOT, VARIABLE, Entry, Layout

_NEARLY_ALL = 0.9
_MOST = 0.8
_LAYOUT_ROWS, _LITERAL_ROWS, _NEIGHBOUR_ROWS = 500, 2000, 5000  # The sizes of samples.
_NUMBERED = re.compile(r"(\D*)([0-9]{1,4})")

_Term = list[str | int]  # Tokens, and the positions of the words that it names.


class _Output(NamedTuple):
    """What a rule writes. The rule holds it as JSON, which is quick to hash."""

    head: int  # The child that is the head of the phrase.
    terms: list[list[str | int | None]]  # Each has tokens, children, and None for an open slot.
    open_slots: int
    sorts: list[tuple[int, int]]  # Of the children.

    @staticmethod
    def of(filler: Filler) -> "_Output | None":
        """None for a word, and for a rule that only passes on its child."""
        if isinstance(filler, str) or filler == ROOT[0] or filler.output == child(0):
            return None
        return _Output(*json.loads(filler.output))


class _Phrase(NamedTuple):
    start: int
    end: int
    node: Tree | int
    outside: tuple[int, ...] = ()  # The words that its terms name, and that it does not hold.


def find_layout(rows: list[Row]) -> Layout | None:
    """How variables and terms are written, or None if the outputs have no variables."""
    rows = spread([row for row in rows if len(row.words) > 1], _LAYOUT_ROWS)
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
    # A word with no variable that is the only filler of its slots is only a literal, like `that`.
    sample = _Reader(spread(rows, _LITERAL_ROWS), layout, set(), clock).analyses()
    alone, varied = set(), set()
    for slot, fillers in observed(sample).items():
        words = [each for each in fillers if isinstance(each, str)]
        if len(fillers) > 1 or slot in entries_of([slot]):
            varied.update(words)
        else:
            alone.update(words)
    return _Reader(rows, layout, alone - varied, clock).analyses()


def entries_of(slots: Iterable[Slot]) -> dict[Slot, Entry]:
    """For the slots that hold the head of their rule, what that word contributes."""
    entries = {}
    for rule, at in slots:
        output = _Output.of(rule)
        if output and output.head == at:
            terms = [[t if isinstance(t, str) else SLOT for t in term] for term in output.terms]
            entries[rule, at] = Entry(tuple(map(" ".join, terms)), (VARIABLE,))
    return entries


@cache
def sort_of(filler: Filler) -> tuple[int, int]:
    """Where a phrase has its head, and how many of its slots are still open.

    A rule above it fills slots by their numbers, so it cannot take phrases of two sorts.
    """
    output = _Output.of(filler)
    return (output.head, output.open_slots) if output else (0, 0)


class _Reader:
    def __init__(self, rows: list[Row], layout: Layout, literal: set[str], clock: Clock) -> None:
        self._clock = clock
        variable = re.compile(r"([0-9]+)".join(map(re.escape, layout.variable.split("{}"))))
        token = layout.token

        @cache
        def read(text: str) -> _Term:
            matches = [(each, variable.fullmatch(each)) for each in token.findall(text)]
            return [int(match[1]) if match else each for each, match in matches]

        terms = [[read(text) for text in layout.split(row.example.output)] for row in rows]
        plain = [tuple(token for term in own for token in _constants(term)) for own in terms]
        rows = [replace(row, tokens=own) for row, own in zip(rows, plain)]
        self._rows = link(rows, clock, signs=True, literal=literal)
        self._terms = {row.example: own for row, own in zip(rows, terms)}
        unneeded = self._unneeded()
        for number, row in enumerate(self._rows):
            if not unneeded.isdisjoint(row.words):
                links = [None if w in unneeded else token for w, token in zip(row.words, row.links)]
                self._rows[number] = replace(row, links=tuple(links))
        sample = spread([row for row in self._rows if len(row.words) > 1], _NEIGHBOUR_ROWS)
        self._before = _attached_words(sample, 1)
        self._after = _attached_words(sample, -1) - self._before

    def _unneeded(self) -> set[str]:
        """The words with no variable whose tokens mostly come without them, as roles do."""
        written, linked = Counter[str](), Counter[str | None]()
        heads, senses = set(), defaultdict[str, set[str]](set)
        for row in self._rows:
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
        rows = self._clock.watching(self._rows)
        return [Analysis(row, tree) for row in rows if (tree := self._tree(row)) is not None]

    def _tree(self, row: Row) -> Tree | int | None:
        terms = _owned_terms(row, self._terms[row.example])
        below = _dependents(terms)
        if not below or not all(row.links[at] for at in below):
            return None
        words, root = row.words, next(iter(below))
        end = len(words) - 1 if is_punctuation(words[-1]) else len(words)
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
            output, outside = _output(head, terms[head], members, parts)
            rule = Rule(tuple(pattern[:-1]), json.dumps(output))
            phrases[head] = _Phrase(left, right, Tree(rule, tuple(p.node for p in parts)), outside)
        tree = phrases[root].node
        return Tree(Rule((None, *words[end:]), child(0)), (tree,)) if words[end:] else tree


def _output(
    head: int, terms: list[_Term], members: list[int], parts: list[_Phrase]
) -> tuple[_Output, tuple[int, ...]]:
    """What a head's rule writes, and the words outside its phrase that some higher rule fills in.

    `members` has the positions of the head and its dependents, and `parts` has their phrases.
    """
    numbers = {at: k for k, at in enumerate(members)}
    own = [[t if isinstance(t, str) else numbers.get(t) for t in term] for term in terms]
    named = _positions(terms) + [at for part in parts for at in part.outside]
    outside = tuple(at for at in named if at not in numbers)
    sorts = [sort_of(part.node.rule if isinstance(part.node, Tree) else "") for part in parts]
    return _Output(numbers[head], own, len(outside), sorts), outside


def _positions(terms: list[_Term]) -> list[int]:
    return [token for term in terms for token in term if isinstance(token, int)]


def _constants(term: _Term) -> list[str]:
    """A sign counts only as an argument, where it may stand for a word, as `?` does for `who`."""
    return [
        token
        for before, token in pairwise(["", *term])
        if isinstance(token, str) and (not is_punctuation(token) or before in ("(", ","))
    ]


def _attached_words(rows: list[Row], step: int) -> set[str]:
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
    named = {head: _positions(own) for head, own in terms.items()}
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
    variables = set(_positions(terms))
    if any(at >= len(row.words) for at in variables):
        return {}
    sources: dict[str | int, list[int]] = defaultdict(list)
    for at, linked in enumerate(row.links):
        if linked and at not in variables:
            sources[linked].append(at)
    owned: dict[int, list[_Term]] = defaultdict(list)
    for term in terms:
        positions = _positions([term])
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
