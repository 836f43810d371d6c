"""A first guess at which word stands for which symbol, from how they occur together.

In this small generative model each symbol of an output writes one word or none, and the other
words are noise. EM fits it. Belief propagation (Williams and Lau 2014) gives the chance of each
pairing, as no word may stand for two symbols.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cpg.weighted.chart import Array

_SMOOTHING = 2.0  # As many imagined uses of each symbol...
_SILENT_SHARE = 0.25  # ... of which this share have no word, and the rest any word.
_NOISE_COUNT, _NOISE_RATE = 0.3, 0.2
_ROUNDS, _MESSAGES = 8, 6


class Association(NamedTuple):
    """Log odds. Those of a word are on top of those of a word that was never seen."""

    words: dict[str, Array]
    unseen: Array
    silent: Array


def associate(
    sentences: Sequence[Sequence[str]],
    outputs: Sequence[Sequence[int]],
    symbols: int,
    alike: Iterable[tuple[str, int]],
) -> Association:
    """`alike` pairs symbols with the words that are spelled like them."""
    numbers: dict[str, int] = {}
    rows = [[numbers.setdefault(word, len(numbers)) for word in words] for words in sentences]
    hints = [(numbers.setdefault(word, len(numbers)), symbol) for word, symbol in alike]
    spelling = np.zeros((len(numbers), symbols))
    for hint in hints:
        spelling[hint] = 1
    words, uses = np.concatenate(rows), np.concatenate(outputs).astype(int)
    word_count = np.bincount(words, minlength=len(numbers))
    symbol_count = np.bincount(uses, minlength=symbols)
    at_word, at_symbol = _pairings(rows, outputs)
    cell = words[at_word] * symbols + uses[at_symbol]

    def counts(chances: Array) -> Array:
        return np.bincount(cell, chances, minlength=spelling.size).reshape(spelling.shape)

    def summed(values: Array, groups: Array) -> Array:
        return np.bincount(groups, values)[groups]

    # IBM model 1 gives the first counts, since it has no local optimum to fall into.
    table = 1 + 3 * spelling
    for _ in range(_MESSAGES):
        weight = table.ravel()[cell]
        paired = counts(weight / (summed(weight, at_symbol) + 1e-9))
        table = (paired + spelling) / (paired.sum(1) + spelling.sum(1) + 1)[:, None]
    paired *= np.minimum(1, 0.8 * word_count / (paired.sum(1) + 1e-9))[:, None]

    total = symbol_count + _SMOOTHING + spelling.sum(0)
    anywhere = _SMOOTHING * (1 - _SILENT_SHARE) / (word_count + 0.5).sum()
    per_row = _NOISE_RATE / len(rows)
    for _ in range(_ROUNDS):
        noise = (np.maximum(word_count - paired.sum(1), 0) + _NOISE_COUNT) * per_row
        silent = (np.maximum(symbol_count - paired.sum(0), 0) + _SMOOTHING * _SILENT_SHARE) / total
        odds = (paired + spelling + anywhere * (word_count[:, None] + 0.5)) / total / noise[:, None]
        weight = offer = (odds / silent).ravel()[cell]
        for _ in range(_MESSAGES):
            claim = weight / (1 + np.maximum(summed(offer, at_symbol) - offer, 0))
            offer = weight / (1 + np.maximum(summed(claim, at_word) - claim, 0))
        paired = counts(offer / (1 + summed(offer, at_symbol)))
    unseen = np.log(0.5 * anywhere / total / (_NOISE_COUNT * per_row))
    return Association(dict(zip(numbers, np.log(odds) - unseen)), unseen, np.log(silent))


def _pairings(rows: Sequence[Sequence[int]], outputs: Sequence[Sequence[int]]) -> list[Array]:
    """Return the places of a word and of a symbol, for each two that share a row."""
    places = []
    word = symbol = 0
    for words, symbols in zip(rows, outputs):
        grid = np.mgrid[word : word + len(words), symbol : symbol + len(symbols)]
        places.append(grid.reshape(2, -1))
        word, symbol = word + len(words), symbol + len(symbols)
    return list(np.hstack(places))
