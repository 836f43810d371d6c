"""The value of each word of number names, found by local search."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.rows import Row, is_punctuation, spread

MOST_DIGITS = 18
_CANDIDATES = [*range(100), *range(200, 1000, 100), *(10**k for k in range(2, MOST_DIGITS))]
_LEAST_SHARES = (0.5, 0.8, 0.3)  # Of its rows, that a word's value must help. Each is an attempt.
_LEAST_SHARE_LATER = 0.1
_COMMON_ENDING = 0.03  # Of the names.
_SWEEPS = 3
_NEIGHBOURS = 60
_ROWS_A_WORD = 30
_NEARLY_ALL = 0.9

Values = dict[str, int]  # A word that is missing, such as `and`, has no value.


def find_values(targets: dict[Row, int], clock: Clock) -> tuple[Values, list[Row]]:
    """The values that give the most rows their numbers, and those rows."""
    values: Values = {}
    explained: list[Row] = []
    for least_share in _LEAST_SHARES:
        found = _Search(targets, clock).run(least_share)
        right = [row for row in targets if _suffix_values(row.words, found)[-1:] == [targets[row]]]
        if len(right) > len(explained):
            values, explained = found, right
        if len(explained) == len(targets):
            break
    return values, explained


def _suffix_values(words: Sequence[str], values: Values) -> list[int]:
    """The value of each end of the name, from the last word to the whole."""
    found = []
    above: list[int] = []  # The greater words to the right, whose factor this word is part of.
    total = last = 0
    scale = 1
    for word in reversed(words):
        if (value := values.get(word)) is None:
            continue
        if above and value >= above[-1]:
            total += last
        while above and value >= above[-1]:
            scale //= above.pop()
        last = value * scale
        found.append(total + last)
        if value:
            above.append(value)
            scale *= value
    return found


class _Search:
    def __init__(self, targets: dict[Row, int], clock: Clock) -> None:
        self._targets, self._clock = targets, clock
        self._names = {row: [w for w in row.words if not is_punctuation(w)] for row in targets}
        self._values: Values = {}

    def run(self, least_share: float) -> Values:
        settled = self._settle_from_the_right(least_share)
        # A word that was settled before its neighbours may have been given only part of its value.
        for _ in range(_SWEEPS):
            before = dict(self._values)
            self._move_values_to_neighbours()
            for word in reversed(settled):
                own = [row for row in self._targets if word in row.words]
                right = sum(self._score(row) > len(str(self._targets[row])) for row in own)
                if right < _NEARLY_ALL * len(own):
                    self._settle(word, own, _LEAST_SHARE_LATER)
            if self._values == before:
                break
        self._add_factors_of_one()
        return self._values

    def _score(self, row: Row) -> int:
        """How many of the last digits the end of the name gives, and more if the whole is right."""
        digits, suffixes = str(self._targets[row]), _suffix_values(self._names[row], self._values)
        if suffixes and suffixes[-1] == self._targets[row]:
            return len(digits) + 2
        return max([len(text) for text in map(str, suffixes) if digits.endswith(text)], default=0)

    def _total(self) -> int:
        return sum(map(self._score, self._targets))

    def _settle(self, word: str, rows: list[Row], least_share: float) -> None:
        """Give the word its best value, or none unless that helps this share of the rows."""
        self._clock.check()
        rows, values = spread(rows, _ROWS_A_WORD), self._values
        values.pop(word, None)
        without = list(map(self._score, rows))
        scores = {}
        for value in _CANDIDATES:
            values[word] = value
            scores[value] = list(map(self._score, rows))
        values[word] = best = max(scores, key=lambda value: sum(scores[value]))
        helped = sum(new > old for new, old in zip(scores[best], without))
        if sum(scores[best]) <= sum(without) or helped < least_share * len(rows):
            del values[word]

    def _settle_from_the_right(self, least_share: float) -> list[str]:
        """The end of a name gives the last digits. Return the words in the order of their turns."""
        counts = Counter(name[-1] for name in self._names.values() if name)
        least = _COMMON_ENDING * len(self._names)
        endings = {word: count for word, count in counts.items() if count > least}
        settled: list[str] = []
        while True:
            waiting: dict[str, list[Row]] = defaultdict(list)
            for row, name in self._names.items():
                if unknown := [word for word in name if word not in settled]:
                    waiting[unknown[-1]].append(row)
            if not waiting:
                return settled
            word = max(waiting, key=lambda word: (endings.get(word, 0), len(waiting[word])))
            self._settle(word, waiting[word], least_share)
            settled.append(word)

    def _move_values_to_neighbours(self) -> None:
        """In `hundred and`, the word that was settled first took the other's value."""
        values = self._values
        counts = Counter(pair for name in self._names.values() for pair in pairwise(name))
        for pair, _ in counts.most_common(_NEIGHBOURS):
            for word, other in pair, pair[::-1]:
                if word not in values and other in values:
                    before = self._total()
                    values[word] = values.pop(other)
                    if self._total() <= before:
                        values[other] = values.pop(word)

    def _add_factors_of_one(self) -> None:
        """`a million` would be right without `a`, which is all the same a factor of one."""
        for word in dict.fromkeys(name[0] for name in self._names.values() if len(name) > 1):
            if word not in self._values:
                before = self._total()
                self._values[word] = 1
                if self._total() < before:
                    del self._values[word]
