"""How likely a child is to write what comes next in a label. This only orders the search."""

from typing import NamedTuple

from cpg.learn.exact.copy.choices import Variant
from cpg.learn.exact.copy.guide.counts import Copies, pieces_of
from cpg.learn.exact.copy.guide.estimate import Estimator
from cpg.learn.exact.copy.match import Item, Label

_DEEPEST = 8
_FURTHEST = 150  # Characters.
_EMPTY = 9.0  # A child that cannot write the next piece may still write nothing.
_COPIED = 14.0  # A word that some other child is there to copy.


class _Contents(NamedTuple):
    regrets: dict[str, float]  # For each piece that some program in the item could write.
    anchors: set[str]  # The runs that it is known to have, such as its copied words.


class Lookahead:
    def __init__(self, estimator: Estimator, copies: Copies) -> None:
        self._copies = copies
        self._regrets, self._missing_cost = estimator.regrets, estimator.missing_cost
        self._contents: dict[Item, _Contents] = {}
        self._costs: dict[tuple[Item, int], float] = {}

    def cost(self, item: Item, label: Label, position: int) -> float:
        """If the item starts here, it must write all that comes before the first of its anchors."""
        if item.output is not None:
            return 0
        if (item, position) not in self._costs:
            regrets, anchors = self._of(item, 0)
            pieces = pieces_of(label.text[position : position + _FURTHEST])
            costs = [
                regrets.get(piece, _COPIED if piece in label.copied else self._missing_cost(piece))
                for piece in pieces
            ]
            end = next((at for at, piece in enumerate(pieces) if piece in anchors), None)
            self._costs[item, position] = (
                min([*costs[:1], _EMPTY]) if end is None else sum(costs[:end])
            )
        return self._costs[item, position]

    def _of(self, item: Item, depth: int) -> _Contents:
        if item not in self._contents:
            known = item.output
            if known is None:
                known = " ".join(text for text, _ in item.draft.pairs) if item.draft else ""
            regrets = {**self._regrets.get(item.variable, {}), **dict.fromkeys(pieces_of(known), 0)}
            anchors = set(filter(str.isalnum, pieces_of(known)))
            group = item.variable.group if isinstance(item.variable, Variant) else ""
            is_open = item.output is None and depth < _DEEPEST
            for at, child in enumerate(item.children if is_open else ()):
                if self._copies.get((group, at)) == 0:
                    continue
                below = self._of(child, depth + 1)
                anchors |= below.anchors
                for piece, regret in below.regrets.items():
                    regrets[piece] = min(regret, regrets.get(piece, regret))
            self._contents[item] = _Contents(regrets, anchors)
        return self._contents[item]
