"""What nearly all sentences or outputs start or end with, such as a full stop or `SELECT`.

It belongs to no phrase, but the search would attach it to one. So it is taken off first, and put
back as a rule above all the others.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from cpg.learn.induce.rows import Row, is_balanced, is_punctuation
from cpg.learn.induce.synchronous.alphabet import Codes
from cpg.learn.induce.trees.rules import ROOT, Accepts, Analysis, Rule, Tree, child
from cpg.learn.induce.trees.types import Typed

_MOST_SENTENCES, _MOST_OUTPUTS = 0.9, 0.98
_FEWEST_ROWS = 30  # With fewer, outputs may start alike by chance.

_Symbols = tuple[str, ...]


class Margins:
    def __init__(self, rows: list[Row], codes: Codes) -> None:
        """A token that also stands elsewhere in its output may belong to a phrase, and stays."""
        self._codes = codes
        self._whole = {row.example: row for row in rows}
        sentences = [row.words for row in rows if len(row.words) > 1]
        outputs = [row.tokens for row in rows] if len(rows) >= _FEWEST_ROWS else []
        self._words = _margins(sentences, _MOST_SENTENCES, lambda word, _: is_punctuation(word))
        self._tokens = _margins(outputs, _MOST_OUTPUTS, lambda token, own: own.count(token) == 1)
        self.marks = self._words, self._tokens
        self.inner = []
        for row in rows:
            before, tokens, after = _cut(row.tokens, self._tokens)
            if (before, after) == self._tokens:
                _, words, _ = _cut(row.words, self._words)
                self.inner.append(replace(row, words=words, tokens=tokens))

    def restored(self, typed: Typed) -> Typed:
        if not any((*self._words, *self._tokens)):
            return typed

        @cache
        def shifted(node: Tree | int, by: int) -> Tree | int:
            if isinstance(node, int):
                return node + by
            return Tree(node.rule, tuple(shifted(each, by) for each in node.children))

        output = child(0).join(map(self._codes.text, self._tokens))
        accepts: Accepts = typed.accepts | {ROOT: {}}
        analyses = []
        for analysis in typed.analyses:
            row = self._whole[analysis.row.example]
            before, _, after = _cut(row.words, self._words)
            links = (None,) * len(before) + analysis.row.links + (None,) * len(after)
            tree, rule = shifted(analysis.tree, len(before)), Rule((*before, None, *after), output)
            if rule == Rule((None,), child(0)):
                _, top = analysis.fillings[0]
                accepts[ROOT][top] = None
            else:
                tree = Tree(rule, (tree,))
                accepts[ROOT][rule], accepts[rule, 0] = None, typed.accepts[ROOT]
            analyses.append(Analysis(replace(row, links=links), tree))
        return Typed(analyses, accepts)


def _margins(
    rows: Sequence[_Symbols], share: float, may_go: Callable[[str, _Symbols], bool]
) -> tuple[_Symbols, _Symbols]:
    found: tuple[list[str], list[str]] = [], []
    for step, margin in zip((1, -1), found):
        while True:
            taken = len(found[0]) + len(found[1])
            ends = [(row[::step][len(margin)], row) for row in rows if len(row) > taken + 1]
            counts = Counter(symbol for symbol, row in ends if may_go(symbol, row))
            usual = [symbol for symbol in counts if counts[symbol] > share * len(rows)]
            if not usual or not is_balanced(usual):
                break
            margin += usual
    return tuple(found[0]), tuple(reversed(found[1]))


def _cut(
    symbols: _Symbols, margins: tuple[_Symbols, _Symbols]
) -> tuple[_Symbols, _Symbols, _Symbols]:
    """The margins that are there, and what is between them. That is never empty."""
    first, last = margins
    start = len(first) if symbols[:-1][: len(first)] == first else 0
    end = len(symbols) - len(last)
    if end <= start or symbols[end:] != last:
        end = len(symbols)
    return symbols[:start], symbols[start:end], symbols[end:]
