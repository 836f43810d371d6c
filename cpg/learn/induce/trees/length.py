"""Description length, by which one set of trees is preferred to another."""

import math
from collections import Counter

from cpg.learn.induce.trees.rules import Analysis, Filler, Rule, Slot, Tree

COST_OF_AMBIGUITY = 50.0  # For each training sentence with a second parse.
_SYMBOL_COST, _FILLING_COST = 1.5, 4.0


def description_length(counts: Counter[tuple[Slot, Filler]]) -> float:
    """What it takes, in nats, to state the rules and then what stands in each slot each time."""
    rules = dict.fromkeys(filler for _, filler in counts if isinstance(filler, Rule))
    length = _SYMBOL_COST * sum(rule.size for rule in rules)
    uses: Counter[Slot] = Counter()
    for (slot, _), count in counts.items():
        uses[slot] += count
        length += _FILLING_COST - math.lgamma(count)
    return length + sum(math.lgamma(count + 1) for count in uses.values())


def length_of(analyses: list[Analysis]) -> float:
    """The description length of the trees. It notes which numbers are not simply copied."""
    counts: Counter[tuple[Slot, Filler]] = Counter()
    for analysis in analyses:
        kinds = analysis.row.fine_kinds
        counts.update(
            (slot, node.rule if isinstance(node, Tree) else kinds[node])
            for slot, node in analysis.places()
        )
    return description_length(counts)
