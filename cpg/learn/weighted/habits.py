"""Find how the outputs write their lists: in a fixed order or not, and with repeats or not."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np

from cpg.learn.weighted.inventory import Inventory
from cpg.weighted.modules import Habit, Node, sort_key

_LEAST_AGREEMENT = 0.85
# A list is a set if there are enough of its kind, and hardly any has a repeat.
_FEWEST_SETS, _MOST_REPEATS = 200, 0.01


def find_habits(inventory: Inventory) -> dict[int, Habit]:
    lists: dict[int, list[tuple[Node, ...]]] = defaultdict(list)
    for tree in inventory.trees:
        for node in tree.nodes():
            if inventory.modules[node.module].is_list:
                lists[node.module].append(node.children)
    habits = {}
    for module, examples in lists.items():
        keys = [[sort_key(child, inventory.modules) for child in each] for each in examples]
        before = Counter((a, b) for each in keys for a, b in combinations(each, 2) if a != b)
        repeats = sum(len(set(each)) < len(each) for each in examples)
        is_set = len(examples) >= _FEWEST_SETS and repeats <= _MOST_REPEATS * len(examples)
        habits[module] = Habit(module, _ranks(before) if _is_sorted(before) else [], is_set)
    return habits


def _is_sorted(pairs: Counter[tuple[int, int]]) -> bool:
    """Say whether each pair of children is usually in the order that the other rows give it."""
    agree = sum(count for (a, b), count in pairs.items() if count - 1 > pairs[b, a])
    disagree = sum(count for (a, b), count in pairs.items() if count - 1 < pairs[b, a])
    return bool(pairs) and agree >= _LEAST_AGREEMENT * (agree + disagree)


def _ranks(pairs: Counter[tuple[int, int]]) -> list[tuple[int, float]]:
    """Fit a Bradley-Terry model, in which the later of two children wins."""
    children = sorted({child for pair in pairs for child in pair})
    wins = np.array([[pairs[early, late] for early in children] for late in children])
    strength = np.ones(len(children))
    for _ in range(2000):
        games = ((wins + wins.T) / (strength[:, None] + strength)).sum(1)
        strength = (wins.sum(1) + 0.1) / (games + 0.2 / (strength + 1))
    return list(zip(children, np.log(strength).round(3).tolist()))
