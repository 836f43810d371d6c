"""Minimum set cover. Effort is counted in steps, so every machine finds the same cover.

A greedy cover is improved by local search, and then by branch and bound, which also proves it
smallest. A step is one look at one set.
"""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

QUICK_STEPS = 100_000
_FIRST_STEPS = 2_000
_ONE = 1 << 20  # The price of one set. Prices are whole numbers, so no rounding can differ.
_PRICE_ROUNDS = 400
_REMOVAL_SAMPLE = 50


@dataclass(frozen=True)
class Cover:
    chosen: list[int]  # Indices of the sets, in order.
    lower_bound: int  # No cover has fewer sets. If `chosen` has this many, it is proved smallest.


def min_cover(
    sets: Sequence[Iterable[Hashable]],
    sizes: Sequence[float] | None = None,
    steps: int = QUICK_STEPS,
) -> Cover:
    """The fewest sets found that cover their union, and of those the least in total size."""
    members = [list(dict.fromkeys(each)) for each in sets]
    uses = Counter(element for each in members for element in each)
    # A set that alone has an element is in every cover.
    needed = [k for k, each in enumerate(members) if any(uses[element] == 1 for element in each)]
    covered = {element for k in needed for element in members[k]}
    rarest_first = sorted((each for each in uses if each not in covered), key=uses.__getitem__)
    numbers = {element: number for number, element in enumerate(rarest_first)}
    sizes = sizes or [0] * len(sets)
    smallest: dict[frozenset[int], int] = {}  # Of the sets that add the same elements.
    for k in sorted(range(len(sets)), key=sizes.__getitem__):
        smallest.setdefault(frozenset(numbers[e] for e in members[k] if e in numbers), k)
    indices = list(smallest.values())
    search = _Search(list(smallest), len(numbers))
    search.minimise_count(steps)
    search.branch_and_bound([sizes[k] for k in indices], min(steps, QUICK_STEPS))
    chosen = sorted(needed + [indices[k] for k in search.best])
    return Cover(chosen, len(needed) + search.lower_bound)


class _Search:
    """The elements are numbered from 0, rarest first. `best` is the best cover so far."""

    def __init__(self, sets: list[frozenset[int]], elements: int) -> None:
        self.sets = sets
        self.having: list[list[int]] = [[] for _ in range(elements)]
        for k, each in enumerate(sets):
            for element in each:
                self.having[element].append(k)
        self.prices = [0] * elements
        self.best = self.greedy()
        self.lower_bound = 0

    def minimise_count(self, steps: int) -> None:
        """Effort grows in rounds, so that an easy problem ends early."""
        effort = _FIRST_STEPS
        while effort <= steps and self.lower_bound < len(self.best):
            self.raise_prices(min(_PRICE_ROUNDS, effort // (len(self.sets) + 1)))
            self.best = min(self.best, self.greedy(), key=len)
            self.local_search(effort)
            if self.branch_and_bound([0] * len(self.sets), effort):
                self.lower_bound = len(self.best)
            effort *= 4

    def greedy(self) -> list[int]:
        """Take the set whose uncovered elements are worth most, and so on; then drop spare sets."""
        uncovered, chosen = set(range(len(self.having))), []

        def entry(k: int) -> tuple[int, int]:
            return -sum(self.prices[element] + 1 for element in self.sets[k] & uncovered), k

        queue = sorted(map(entry, range(len(self.sets))))
        while uncovered:
            stale = heapq.heappop(queue)
            fresh = entry(stale[1])
            if fresh == stale:  # A set's worth only falls, so this is the best.
                chosen.append(fresh[1])
                uncovered -= self.sets[fresh[1]]
            else:
                heapq.heappush(queue, fresh)
        times, kept = Counter(element for k in chosen for element in self.sets[k]), []
        for k in reversed(chosen):
            if any(times[element] == 1 for element in self.sets[k]):
                kept.append(k)
            else:
                times.subtract(self.sets[k])
        return kept

    def raise_prices(self, rounds: int) -> None:
        """Price the elements so that no set is worth more than one, by subgradient ascent.

        This is the dual of the linear relaxation: any elements need as many sets as they are worth.
        """
        prices = [_ONE // max(len(self.sets[k]) for k in having) for having in self.having]
        for done in range(rounds + 1):
            worth = [sum(map(prices.__getitem__, each)) for each in self.sets]
            feasible = [
                price * _ONE // max(_ONE, *map(worth.__getitem__, having))
                for price, having in zip(prices, self.having)
            ]
            self.prices = max(self.prices, feasible, key=sum)
            bound = sum(prices) - sum(w - _ONE for w in worth if w > _ONE)
            self.lower_bound = max(self.lower_bound, _sets_to_pay(max(bound, sum(feasible))))
            if self.lower_bound == len(self.best):
                return
            overpriced = Counter(e for each, w in zip(self.sets, worth) if w > _ONE for e in each)
            slopes = [1 - overpriced[element] for element in range(len(prices))]
            gap = (len(self.best) * _ONE - bound) * (rounds - done) ** 2 // (rounds**2 or 1)
            step = gap // (sum(slope * slope for slope in slopes) or 1)
            prices = [max(0, price + step * slope) for price, slope in zip(prices, slopes)]

    def local_search(self, steps: int) -> None:
        """Swap sets in a cover that is one set short, and weight the elements that stay uncovered.

        This is row weighting local search (Gao et al. 2015).
        """
        rng, cover = Random(steps), list(self.best)
        times = Counter(element for k in cover for element in self.sets[k])
        weights = [1] * len(self.having)
        # These are the steps that were left when each set last moved. Ties go to the oldest.
        moved = [steps] * len(self.sets)
        uncovered: set[int] = set()
        added = None

        def loss(k: int) -> tuple[bool, int, int]:
            return k == added, sum([weights[e] for e in self.sets[k] if times[e] == 1]), -moved[k]

        def gain(k: int) -> tuple[bool, int, int]:
            return k != removed, sum([weights[e] for e in self.sets[k] & uncovered]), moved[k]

        while steps > 0 and cover and len(self.best) > self.lower_bound:
            removed = min(rng.sample(cover, min(len(cover), _REMOVAL_SAMPLE)), key=loss)
            steps -= min(len(cover), _REMOVAL_SAMPLE)
            cover.remove(removed)
            times.subtract(self.sets[removed])
            uncovered.update(element for element in self.sets[removed] if not times[element])
            moved[removed] = steps
            if uncovered and len(cover) < len(self.best) - 1:
                candidates = self.having[rng.choice(sorted(uncovered))]
                added = max(candidates, key=gain)
                steps -= len(candidates)
                cover.append(added)
                times.update(self.sets[added])
                uncovered -= self.sets[added]
                moved[added] = steps
            for element in uncovered:
                weights[element] += 1
            if not uncovered:
                self.best = list(cover)

    def branch_and_bound(self, sizes: Sequence[float], steps: int) -> bool:
        """Try each set that has the rarest uncovered element. False if the steps run out."""
        best = len(self.best), sum(sizes[k] for k in self.best)
        everything = frozenset(range(len(self.having)))
        cheapest: dict[frozenset[int], tuple[int, float]] = {}  # To reach each subproblem.
        stack: list[tuple[int, float, tuple[int, ...], frozenset[int]]] = []
        stack.append((sum(self.prices), 0, (), everything))
        while stack and steps > 0:
            worth, size, chosen, uncovered = stack.pop()
            if (len(chosen) + _sets_to_pay(worth), size) >= best:
                continue
            if chosen:
                uncovered -= self.sets[chosen[-1]]
            steps -= 1 + len(uncovered) // 10
            if uncovered in cheapest and cheapest[uncovered] <= (len(chosen), size):
                continue
            cheapest[uncovered] = len(chosen), size
            if not uncovered:
                self.best, best = list(chosen), (len(chosen), size)
                continue
            branches = []
            for k in self.having[min(uncovered)]:
                paid = sum(map(self.prices.__getitem__, self.sets[k] & uncovered))
                branches.append((worth - paid, size + sizes[k], (*chosen, k), uncovered))
            steps -= len(branches)
            stack += sorted(branches, reverse=True)
        return not stack


def _sets_to_pay(worth: int) -> int:
    return -(-worth // _ONE)
