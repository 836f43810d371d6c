"""The symbols that each word leads one to expect, by which a guess that drops a word is noticed.

The chart may absorb any word, and its probabilities compare only trees that it can build. So it
can be sure of a tree that leaves out part of a sentence which is built in a new way.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from cpg.weighted.modules import Module, Node
from cpg.weighted.words import Sentence

# For a word and a symbol, how surprising an output without the symbol is, in nats past the usual.
Expectations = dict[str, dict[str, float]]

_USUAL_SURPRISE = 1.0


def find_expectations(
    sentences: Sequence[Sentence], trees: Sequence[Node], modules: Sequence[Module]
) -> Expectations:
    rows = Counter(word for sentence in sentences for word in dict.fromkeys(sentence.words))
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, tree in zip(sentences, trees):
        symbols = sorted(_symbols(tree, modules) - {""})
        for word in dict.fromkeys(sentence.words):
            together[word].update(symbols)
    found: Expectations = {}
    for word, counts in together.items():
        for symbol, count in counts.items():
            surprise = math.log((rows[word] + 1) / (rows[word] - count + 0.5)) - _USUAL_SURPRISE
            if surprise > 0:
                found.setdefault(word, {})[symbol] = round(surprise, 2)
    return found


def surprise_at(
    expectations: Expectations, sentence: Sentence, tree: Node, modules: Sequence[Module]
) -> float:
    """Return the surprise at the most expected symbol that the tree lacks."""
    symbols = _symbols(tree, modules)
    expected = (each for word in sentence.words for each in expectations.get(word, {}).items())
    return max((surprise for symbol, surprise in expected if symbol not in symbols), default=0.0)


def _symbols(tree: Node, modules: Sequence[Module]) -> set[str]:
    return {node.value or modules[node.module].symbol for node in tree.nodes()}
