"""Changes to the trees that make their grammar plainer, or less ambiguous."""

from collections import Counter, defaultdict
from collections.abc import Callable

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.length import description_length
from cpg.learn.induce.rows import ROOT, Analysis, Filler, Row, Rule, Slot, Tree, child, kind_of
from cpg.learn.induce.types import as_seen, is_flat, observed, takes_phrases, witnesses

COST_OF_AMBIGUITY = 50.0  # For each training sentence with a second parse.
_MOST_OPERATORS = 16
_FEW_SLOTS = 3
_CLEAR_GAIN = 10.0
_MOST = 0.75
_RARE = 4  # Rows with a rule.
_FEW_ROWS = 0.02  # Of all rows.


def drop_singletons(analyses: list[Analysis]) -> list[Analysis]:
    """A rule that only one row has may be a mistake in that row."""
    while True:
        rows = Counter(rule for analysis in analyses for rule in analysis.rules)
        kept = [each for each in analyses if all(rows[rule] > 1 for rule in each.rules)]
        if len(kept) == len(analyses):
            return kept
        analyses = kept


def drop_doubtful(analyses: list[Analysis]) -> list[Analysis]:
    """Without the rows of rare rules, and of those that have the words of a commoner one."""
    rows = Counter(rule.whole for analysis in analyses for rule in analysis.rules)
    commonest = {rule.pattern: rule for rule, _ in reversed(rows.most_common())}
    sure = {
        rule
        for rule, count in rows.items()
        if count > max(_RARE, _FEW_ROWS * len(analyses))
        and (rule == commonest[rule.pattern] or not any(rule.pattern))
    }
    return [each for each in analyses if all(rule.whole in sure for rule in each.rules)]


def drop_word_tables(analyses: list[Analysis], rows: list[Row]) -> list[Analysis]:
    """A rule for sentences of one word alone is no general rule if many of those defy it."""
    sentences = [each for each in analyses if len(each.row.words) > 1]
    if len(analyses) - len(sentences) >= _MOST * sum(len(row.words) == 1 for row in rows):
        return analyses
    used = {rule for analysis in sentences for rule in analysis.rules}
    return [each for each in analyses if used.issuperset(each.rules)]


def length(analyses: list[Analysis]) -> float:
    """The description length of the trees. It notes which numbers are not simply copied."""
    counts: Counter[tuple[Slot, Filler]] = Counter()
    for analysis in analyses:
        words, links = analysis.row.words, analysis.row.links
        counts.update(
            (slot, node.rule if isinstance(node, Tree) else kind_of(words[node], links[node]))
            for slot, node in analysis.places()
        )
    return description_length(counts)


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
        only = [
            (r, s)
            for r, slots in homes.items()
            for s in slots
            if len(seen[s]) == 1 and s != ROOT and all(parent != r for parent, _ in slots)
        ]
        if only:
            analyses = _inlined_in(analyses, only[0][0], [only[0][1]])
            continue
        best, shortest = analyses, length(analyses)
        for rule, slots in homes.items():
            parents = [parent for parent, _ in slots]
            if len(set(parents)) == len(slots) <= _FEW_SLOTS and not {ROOT[0], rule} & set(parents):
                other = _inlined_in(analyses, rule, slots)
                if (other_length := length(other)) < shortest - _CLEAR_GAIN:
                    best, shortest = other, other_length + _CLEAR_GAIN
        if best is analyses:
            return analyses
        analyses = best


def _inlined_in(analyses: list[Analysis], rule: Rule, slots: list[Slot]) -> list[Analysis]:
    def change(tree: Tree, at: int, _: Row) -> Tree:
        inner = tree.children[at]
        return _inlined(tree, at, inner) if isinstance(inner, Tree) and inner.rule == rule else tree

    for slot in slots:
        analyses = _rewritten(analyses, slot, change)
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
    ambiguous = as_seen(sample).ambiguous
    for slot in _operator_slots(observed(analyses)) if ambiguous else ():
        clock.check()
        split = _rewritten(sample, slot, _named_after_word)
        gain = COST_OF_AMBIGUITY * (ambiguous - as_seen(split).ambiguous)
        if gain > max(0, length(split) - length(sample)):
            return split_operators(_rewritten(analyses, slot, _named_after_word), clock)
    return analyses


def split_open_groupings(analyses: list[Analysis]) -> list[Analysis]:
    """Keep apart words like `and` and `or` until rows show that they all group alike."""
    seen = observed(analyses)
    for slot in _operator_slots(seen):
        if _grouping_is_open(analyses, slot, seen):
            return split_open_groupings(_rewritten(analyses, slot, _named_after_word))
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
    shown = set()
    for analysis in analyses:
        kinds = analysis.row.kinds
        for _, outer in analysis.places() if rule in analysis.rules else ():
            if isinstance(outer, Tree) and outer.rule == rule:
                for inner in outer.children[0], outer.children[-1]:
                    if isinstance(inner, Tree) and inner.rule == rule:
                        places = [tree.children[at] for tree in (outer, inner)]
                        order = sorted(place for place in places if isinstance(place, int))
                        shown.add(tuple(kinds[place] for place in order))
    return 0 < len(shown) < len(seen[slot]) ** 2


def _named_after_word(tree: Tree, at: int, row: Row) -> Tree:
    position = tree.children[at]
    assert isinstance(position, int)
    return tree._replace(rule=tree.rule._replace(variant=(*tree.rule.variant, row.kinds[position])))


def drop_misleading(analyses: list[Analysis], clock: Clock) -> list[Analysis]:
    """Leave out a few rows if what only they show gives more rows than that a second parse."""
    sentences = as_seen(analyses)
    rows = Counter(filling for each in analyses for filling in dict.fromkeys(each.fillings))
    dropped = set()
    for filling in sorted(rows, key=rows.__getitem__):
        if not sentences.ambiguous or rows[filling] > max(2, _FEW_ROWS * len(analyses)):
            break
        clock.check()
        slot, filler = filling
        doubtful = [row for row in sentences.rows_with([filling]) if sentences.parses[row] > 1]
        del sentences.accepts[slot][filler]
        after = {row: sentences.count(row) for row in doubtful}
        if sum(count == 1 for count in after.values()) > 2 * rows[filling]:
            dropped.add(filling)
            for row, count in after.items():
                sentences.parses[row] = count
        else:
            sentences.accepts[slot][filler] = None
    return [each for each in analyses if dropped.isdisjoint(each.fillings)]


def _rewritten(
    analyses: list[Analysis], slot: Slot, change: Callable[[Tree, int, Row], Tree]
) -> list[Analysis]:
    rule, at = slot

    def rewrite(node: Tree | int, row: Row) -> Tree | int:
        if isinstance(node, int):
            return node
        tree = Tree(node.rule, tuple(rewrite(each, row) for each in node.children))
        return change(tree, at, row) if tree.rule == rule else tree

    return [Analysis(a.row, rewrite(a.tree, a.row)) if rule in a.rules else a for a in analyses]
