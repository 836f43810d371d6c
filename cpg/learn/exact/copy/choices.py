"""Splitting a module into variants, one for each answer to a question about its context."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cpg.grammar.grammar import Node
from cpg.learn.cases import Case
from cpg.programs.copy.context import Context
from cpg.programs.copy.program import Selector

# The forms of a rule with optional words share one program, unless they are split by this.
FORM = Selector("first", "")
_MOST_SELECTORS = 2  # Of one module, such as gender and case.
_MOST_TRIED = 6
_ROWS_FOR_EVIDENCE, _MOST_EVIDENT = 100, 4  # Others are found from the rows that a fit leaves out.
_WORD = re.compile(r"[^\W\d_]+")

Splits = Mapping[str, tuple[Selector, ...]]  # By scope.


class Variant(NamedTuple):
    """A variable of the search."""

    group: str
    scope: str
    answers: tuple[str, ...] = ()


def variant(splits: Splits, node: Node, context: Context) -> Variant:
    group = str(node.module)
    if node.rule and node.rule.family and not node.rule.alias:
        group = f"{node.rule.family} {[node.rule.places[at] for at in node.rule.arguments]}"
    # The words of one class vary in the same way, and so do rules that only list words.
    scope = group if node.children else node.type
    return Variant(group, scope, tuple(_answer(s, node, context) for s in splits.get(scope, ())))


def _answer(selector: Selector, node: Node, context: Context) -> str:
    return str(node.module) if selector == FORM else context.answer(selector, node)


class _Use(NamedTuple):
    row: int
    node: Node
    context: Context
    variant: Variant


def promising(
    splits: Splits,
    cases: Sequence[Case],
    given: Mapping[str, object],
    left_out: frozenset[int],
    any_selector: bool,
) -> list[Splits]:
    """The splits with one more question: first those that account for the most odd rows."""
    uses: dict[str, list[_Use]] = {}
    for row, case in enumerate(cases):
        context = Context(case.trees[0], case.words)
        for node in case.trees[0]:
            if node.module and node.module not in given:
                own = variant(splits, node, context)
                uses.setdefault(own.scope, []).append(_Use(row, node, context, own))
    strays = _stray_words(cases, [use for own_uses in uses.values() for use in own_uses])
    odd_rows = left_out.union(*strays)
    ranked = []
    for scope, own_uses in uses.items():
        asked = splits.get(scope, ())
        odd = [use for use in own_uses if use.row in odd_rows]
        if not odd or len(asked) == _MOST_SELECTORS:
            continue
        odd.sort(key=lambda use: use.row not in left_out)
        partitions = {_partition([use.variant for use in own_uses])}
        for selector in dict.fromkeys(_selectors(odd[:6])) if any_selector else [FORM]:
            keys = [(use.variant, _answer(selector, use.node, use.context)) for use in own_uses]
            if _partition(keys) in partitions:
                continue
            partitions.add(_partition(keys))
            rows: dict[tuple[Variant, str], set[int]] = {}
            for key, use in zip(keys, own_uses):
                rows.setdefault(key, set()).add(use.row)
            apart = set().union(*(own for own in rows.values() if own <= left_out))
            evidence = len(apart) + _accounted_for(strays, rows)
            answers = {answer for _, answer in keys}
            known = any(selector in each for each in splits.values())
            # One odd row is a mistake, unless it has an unusual number or a form of its own.
            is_likely = known or selector == FORM or all(map(str.isdecimal, answers))
            # A question with another answer in nearly every row would account for any word.
            is_vacuous = not apart and 2 * len(answers) > len({use.row for use in own_uses}) + 2
            if (evidence > 1 or (apart and is_likely)) and not is_vacuous:
                rank = (selector != FORM, -evidence, not known, len(answers))
                ranked.append((rank, {**splits, scope: (*asked, selector)}))
    ranked.sort(key=lambda each: each[0])
    return [split for _, split in ranked[:_MOST_TRIED]]


def evident(cases: Sequence[Case], given: Mapping[str, object]) -> Iterator[Splits]:
    """Sets of questions that between them account for the words that come and go in the labels."""
    found, cases = [], cases[:_ROWS_FOR_EVIDENCE]
    for splits in promising({}, cases, given, frozenset(), True):
        while len(splits) < _MOST_EVIDENT and (
            more := promising(splits, cases, given, frozenset(), True)
        ):
            splits = more[0]
        if splits not in found:
            found.append(splits)
            yield splits


def _partition(keys: Sequence[Hashable]) -> tuple[int, ...]:
    numbers = {key: k for k, key in enumerate(keys)}
    return tuple(numbers[key] for key in keys)


def _stray_words(cases: Sequence[Case], uses: list[_Use]) -> list[set[int]]:
    """The rows of each word in the labels that is not copied, and that no module always has."""
    rows_with: dict[str, set[int]] = {}
    for row, case in enumerate(cases):
        copied = " ".join(node.lemma for node in case.trees[0] if not node.module)
        for word in set(_WORD.findall(case.label)).difference(_WORD.findall(copied)):
            rows_with.setdefault(word, set()).add(row)
    rows_of: dict[Variant, set[int]] = {}
    for use in uses:
        rows_of.setdefault(use.variant, set()).add(use.row)
    return [
        rows
        for rows in rows_with.values()
        if len(rows) > 1 and set().union(*(own for own in rows_of.values() if own <= rows)) != rows
    ]


def _accounted_for(strays: list[set[int]], rows: Mapping[tuple[Variant, str], set[int]]) -> int:
    """How many stray words' rows are just those of some variants of one module."""
    count = 0
    for stray in strays:
        covered: dict[str, set[int]] = {}
        for (own, _), some in rows.items():
            if some <= stray:
                covered.setdefault(own.group, set()).update(some)
        if stray in covered.values():
            count += len(stray)
    return count


def _selectors(uses: list[_Use]) -> Iterator[Selector]:
    yield FORM
    for _, node, context, _ in uses:
        if node.rule and node.rule.unit:
            continue
        yield from (Selector("child", at) for at, c in enumerate(node.children) if not c.rule)
        for other in context.parents:
            if other is not node and not (other.rule and other.rule.is_repetition):
                yield Selector("first", other.type)
                yield Selector("last", other.type)
        while above := context.parents.get(node):
            yield Selector("place", above.type)
            node = above
