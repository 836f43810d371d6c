"""Rules without types, and the trees by which they explain rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cpg.learn.induce.rows import Pattern, Row


class Rule(NamedTuple):
    """A rule before it has types."""

    pattern: Pattern
    output: str  # Says what the rule writes, in a form that only the rule's finder reads.
    variant: tuple[str, ...] = ()  # Tells apart the parts of a rule that was split.

    @property
    def arity(self) -> int:
        return self.pattern.count(None)

    @property
    def whole(self) -> "Rule":
        """The rule as it was before it was split."""
        return Rule(self.pattern, self.output)

    def with_variant(self, name: str) -> "Rule":
        return self._replace(variant=(*self.variant, name))

    @property
    def size(self) -> int:
        return 2 * len(self.pattern) + len(self.output)


class Tree(NamedTuple):
    rule: Rule
    children: tuple["Tree | int", ...]  # A number is the position of a word.


Slot = tuple[Rule, int]  # A rule and one of its children.
Filler = Rule | str  # What stands in a slot: a rule or a word.
ROOT: Slot = (Rule((None,), "root"), 0)
Accepts = dict[Slot, dict[Filler, None]]  # Ordered sets, so that no hash decides anything.


@dataclass(frozen=True, eq=False)
class Analysis:
    """A row with the tree that explains it."""

    row: Row
    tree: Tree | int

    def places(self) -> Iterator[tuple[Slot, Tree | int]]:
        """Yield each phrase and word with the slot that holds it, starting at the root."""
        todo = [(ROOT, self.tree)]
        while todo:
            slot, node = todo.pop()
            yield slot, node
            if isinstance(node, Tree):
                todo += [((node.rule, k), child) for k, child in enumerate(node.children)]

    @cached_property
    def fillings(self) -> list[tuple[Slot, Filler]]:
        kinds = self.row.kinds
        return [(slot, n.rule if isinstance(n, Tree) else kinds[n]) for slot, n in self.places()]

    @cached_property
    def rules(self) -> list[Rule]:
        return list(dict.fromkeys(each for _, each in self.fillings if isinstance(each, Rule)))


def child(k: int) -> str:
    """What stands in a rule's output where child k is written."""
    return chr(k)


def is_child(code: str) -> bool:
    return code < " "


def is_flat(rule: Rule) -> bool:
    """Whether it writes its operands in a row, each once."""
    return (
        rule.output[0] == child(0)
        and rule.output[-1] == child(rule.arity - 1)
        and rule.arity > 1
        and sum(map(is_child, rule.output)) == rule.arity
    )


def takes_phrases(fillers: Iterable[Filler]) -> bool:
    return any(isinstance(filler, Rule) for filler in fillers)


def rewritten(node: Tree | int, change: Callable[[Tree], Tree]) -> Tree | int:
    """Return the tree with the change made to each of its phrases, from the bottom up."""
    if isinstance(node, int):
        return node
    return change(Tree(node.rule, tuple(rewritten(each, change) for each in node.children)))


def observed(analyses: Iterable[Analysis]) -> dict[Slot, Counter[Filler]]:
    """Count what the trees have in each slot."""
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
