"""Which output token each word stands for, by competitive linking (Melamed 2000).

In each row, the pairs of a word and a token that go together most strongly are linked first. A word
with no dependable token is left unlinked, and becomes a literal word of some rule.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.rows import PUNCTUATION, Row, common_start, is_copy, is_number

_NEARLY_ALL, _ALMOST_ALL = 0.8, 0.95
_ROWS_A_WORD = 300
_LEAST_SCORE = 0.15  # For a token that comes with every use of the word.
_LEAST_SENSE_SCORE = 0.4  # For one of several senses.
_FEW_ROWS = 3
_ROUNDS = 4
_ENCLOSING = frozenset("()[]{}\"',")

_Pair = tuple[str, str]  # A word and a token.


def link(
    rows: list[Row], clock: Clock, signs: bool = False, literal: Iterable[str] = ()
) -> list[Row]:
    """With `signs`, a word may also stand for a sign such as `+`. Those are mostly constants."""
    counts = _Counts(rows, _ENCLOSING.union(literal), _ENCLOSING if signs else PUNCTUATION)
    scores = counts.scores()
    for _ in range(_ROUNDS):
        senses: dict[str, set[str]] = defaultdict(set)
        for words, tokens in clock.watching(counts.rows):
            for word, token in _compete(product(words, tokens), scores):
                senses[word].add(token)
        doubtful = _undependable(rows, senses) | counts.constants(senses)
        for word, token in doubtful:
            senses[word].remove(token)
            del scores[word, token]
        if not doubtful:
            break
    ranked = {}
    for word, own in senses.items():
        # A number may be in the output by chance, so being a copy does not put it first.
        rank = counts.correlation if is_number(word) else lambda *pair: scores[pair]
        ranked[word] = sorted(own, key=lambda token: (-rank(word, token), token))
        if own and counts.both[word, ranked[word][0]] == counts.words[word]:
            del ranked[word][1:]
    ranked |= _inflections(rows, counts, ranked)
    return [replace(row, links=_assign(row, ranked, counts.words)) for row in clock.watching(rows)]


def correlation(both: int, one: int, other: int, rows: int) -> float:
    """Of two things, from the numbers of rows that have both and each."""
    total = rows + 1  # An imagined empty row gives a variance to what is in all rows.
    return (total * both - one * other) / math.sqrt(one * other * (total - one) * (total - other))


class _Counts:
    """In how many rows the words and tokens occur, apart and together."""

    def __init__(self, rows: list[Row], literal: frozenset[str], constant: frozenset[str]) -> None:
        self.rows = [(_content(r.words, literal), _content(r.tokens, constant)) for r in rows]
        self.words = Counter(word for words, _ in self.rows for word in words)
        self.tokens = Counter(token for _, tokens in self.rows for token in tokens)
        self.both: Counter[_Pair] = Counter()
        # The rows in which a number of the input is not in the output, and their numbers.
        self.changed: Counter[str] = Counter()
        self.instead: Counter[_Pair] = Counter()
        numbers = set(filter(is_number, self.words))
        for words, tokens in self.rows:
            self.both.update(product(words, tokens))
            changed = [word for word in words if word in numbers and word not in tokens]
            if changed:
                self.changed.update(changed)
                self.instead.update(product(changed, filter(is_number, tokens)))

    def correlation(self, word: str, token: str) -> float:
        both = self.both[word, token]
        return correlation(both, self.words[word], self.tokens[token], len(self.rows))

    def scores(self) -> dict[_Pair, float]:
        scores = {}
        for pair in self.both:
            if PUNCTUATION.issuperset(pair):
                continue
            score = self.correlation(*pair)
            if is_copy(*pair):
                scores[pair] = score + 1
            elif all(map(is_number, pair)):
                if self.instead[pair] > _NEARLY_ALL * self.changed[pair[0]]:
                    scores[pair] = score
            elif self.both[pair] >= _NEARLY_ALL * self.words[pair[0]]:
                if score >= _LEAST_SCORE or self.words[pair[0]] < _FEW_ROWS:
                    scores[pair] = score + _likeness(*pair) / 2
            elif score >= _LEAST_SENSE_SCORE:
                scores[pair] = score
        return scores

    def constants(self, senses: dict[str, set[str]]) -> set[_Pair]:
        """The links to tokens that rules write.

        Such a token often comes without its words, or is predicted by words that mean other things.
        """
        sources: dict[str, set[str]] = defaultdict(set)
        for word, tokens in senses.items():
            for token in tokens:
                sources[token].add(word)
        predictors: dict[str, set[str]] = defaultdict(set)
        for (word, token), both in self.both.items():
            if (
                _FEW_ROWS <= both == self.words[word]
                and senses.get(word)
                and token not in senses[word]
            ):
                predictors[token].add(word)
        met: Counter[str] = Counter()
        predicted: Counter[str] = Counter()
        for words, written in self.rows:
            met.update(token for token in written if not sources[token].isdisjoint(words))
            predicted.update(token for token in written if not predictors[token].isdisjoint(words))
        found = set()
        for token, linked in sources.items():
            most = _NEARLY_ALL * self.tokens[token]
            comes_alone, is_predicted = met[token] < most, predicted[token] >= most
            # A number or a copied word may well be a constant in other rows.
            if is_number(token) or not (comes_alone or is_predicted):
                continue
            for word in linked:
                is_suspect = (comes_alone and is_predicted) or not is_copy(word, token)
                if is_suspect and self.correlation(word, token) < _NEARLY_ALL:
                    found.add((word, token))
        return found


def _content(tokens: tuple[str, ...], ignored: frozenset[str]) -> list[str]:
    return [token for token in dict.fromkeys(tokens) if token not in ignored]


def _likeness(word: str, token: str) -> float:
    return len(common_start([word.lower(), token.lower()])) / max(len(word), len(token))


def _compete(pairs: Iterable[_Pair], scores: dict[_Pair, float]) -> Iterable[_Pair]:
    chosen: dict[str, str] = {}
    for word, token in sorted(filter(scores.__contains__, pairs), key=lambda pair: -scores[pair]):
        if word not in chosen and token not in chosen.values():
            chosen[word] = token
    return chosen.items()


def _undependable(rows: list[Row], senses: dict[str, set[str]]) -> set[_Pair]:
    """The links of words that often go without a token."""
    used: Counter[str] = Counter()
    met: Counter[str] = Counter()
    for row in rows:
        for word, count in Counter(row.words).items():
            if tokens := senses.get(word):
                used[word] += count
                met[word] += min(count, sum(map(row.tokens.count, tokens)))
    return {
        (word, token)
        for word, count in used.items()
        if met[word] < _NEARLY_ALL * count and not is_number(word)
        for token in senses[word]
    }


def _inflections(
    rows: list[Row], counts: _Counts, senses: dict[str, list[str]]
) -> dict[str, list[str]]:
    """More senses, each too rare to correlate with its word, as `il`, `la`, `i` and `le` are.

    They never come without the word, and each use of the word has just one of its senses.
    """
    taken = {token for own in senses.values() for token in own}
    free: dict[str, list[str]] = defaultdict(list)
    for (word, token), both in counts.both.most_common():
        is_own = _FEW_ROWS <= both == counts.tokens[token] < counts.words[word]
        if is_own and token not in taken and token.isalpha():
            free[word].append(token)
    found = {}
    for word in sorted(free, key=counts.words.__getitem__):
        own = [row for row in rows if word in row.words][:_ROWS_A_WORD]
        chosen = list(senses.get(word, ()))
        lacking = [row.words.count(word) - sum(map(row.tokens.count, chosen)) for row in own]
        for token in sorted(
            free[word], key=lambda each: -_greatest_likeness(each, free[word] + chosen)
        ):
            after = [count - row.tokens.count(token) for count, row in zip(lacking, own)]
            if token not in taken and min(after) >= 0:
                chosen, lacking = [*chosen, token], after
        if len(chosen) > 1 and lacking.count(0) >= _ALMOST_ALL * len(own):
            found[word] = chosen
            taken.update(chosen)
    return found


def _greatest_likeness(token: str, others: list[str]) -> float:
    return max((_likeness(token, other) for other in others if other != token), default=0)


def _assign(row: Row, senses: dict[str, list[str]], uses: Counter[str]) -> tuple[str | None, ...]:
    """A word takes its best sense that is still free. A repeated word takes its senses in order.

    Of two words with one token between them, the commoner takes it, as it does in its other rows.
    """
    options = []
    for word in row.words:
        own = [token for token in senses.get(word, ()) if token in row.tokens]
        if len(own) > 1 and row.words.count(word) > 1:
            own = [token for token in row.tokens if token in own]
        options.append(own)
    links: list[str | None] = [None] * len(options)
    left = list(row.tokens)
    for at in sorted(range(len(options)), key=lambda at: (len(options[at]), -uses[row.words[at]])):
        free = [token for token in options[at] if token in left]
        if not free:
            continue
        links[at] = token = free[0]
        left.remove(token)
        for other, word in enumerate(row.words):
            if word == row.words[at] and other != at and len(options[other]) > 1:
                options[other].remove(token)
    return tuple(links)
