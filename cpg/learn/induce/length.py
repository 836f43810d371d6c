"""Description length, by which one set of trees is preferred to another."""

import math
from collections import Counter

from cpg.learn.induce.rows import Filler, Rule, Slot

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
