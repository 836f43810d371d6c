"""The weights from which training starts, and towards which it is pulled back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cpg.learn.weighted.association import associate
from cpg.learn.weighted.inventory import Inventory, links_of
from cpg.weighted.automaton import Trees
from cpg.weighted.chart import Array
from cpg.weighted.words import Sentence, stem, stem_feature, word_feature

_ASSOCIATION_SHARE = 0.8
_IMPLIED_COST = 1.0


class Prior(NamedTuple):
    lexical: dict[str, Array]  # By feature.
    unseen: Array
    unanchored: Array
    link: Array


def find_prior(sentences: Sequence[Sentence], inventory: Inventory, trees: Trees) -> Prior:
    modules = inventory.modules
    # Modules with one name share their words, and so do all those that copy.
    numbers: dict[str | None, int] = {}
    symbol = [numbers.setdefault(None if m.spelling else m.symbol, len(numbers)) for m in modules]
    outputs = [[symbol[node.module] for node in tree.nodes()][1:] for tree in inventory.trees]
    alike = [
        (piece, number)
        for name, number in numbers.items()
        for piece in pieces_of(name or "")
        if len(piece) > 2 or piece == name
    ]
    words = associate([each.words for each in sentences], outputs, len(numbers), alike)
    stems = associate(
        [[stem(word) for word in each.words] for each in sentences],
        outputs,
        len(numbers),
        [(stem(piece), number) for piece, number in alike],
    )
    # A known word gets the mean of its own odds and its stem's.
    lexical = {stem_feature(each): odds for each, odds in stems.words.items()}
    for word in dict.fromkeys(word for each in sentences for word in each.words):
        lexical[word_feature(word)] = (words.words[word] - stems.words[stem(word)]) / 2

    # How often a module fills any slot of its type says more than how often it fills this one.
    uses = np.full(len(modules), 0.5)
    for tree in inventory.trees:
        for _, _, child in links_of(tree, modules):
            uses[child] += 1
    shares = uses[:, None] / (uses @ trees.all.links + 1e-9)
    is_leaf = np.array([not module.slots for module in modules])
    return Prior(
        {feature: _ASSOCIATION_SHARE * odds[symbol] for feature, odds in lexical.items()},
        _ASSOCIATION_SHARE * stems.unseen[symbol],
        _ASSOCIATION_SHARE * stems.silent[symbol] - _IMPLIED_COST * is_leaf,
        np.log(shares) * trees.all.links,
    )


def pieces_of(text: str) -> list[str]:
    """Return the words and the signs of comparison that a symbol is spelled with."""
    return re.findall(r"[^\W_]+|[<>=]+", text.casefold())
