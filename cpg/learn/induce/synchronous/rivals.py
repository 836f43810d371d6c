"""Other grammars that explain the rows about as simply, and yet translate some sentence otherwise.

Such a rival is written into the grammar beside the best one. A sentence on which they disagree then
has two parses with different outputs, so the model refuses it and can ask for it.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, product
from random import Random

from cpg.errors import LimitError
from cpg.learn.induce.synchronous.alphabet import Codes
from cpg.learn.induce.trees.chart import Match, Span, matcher_of
from cpg.learn.induce.trees.rules import ROOT, Analysis, Filler, Rule, Slot, Tree, child, rewritten
from cpg.learn.induce.trees.types import Typed

_PROBES = 300
_MOST_WORDS = 14
_MOST_OUTPUTS = 4  # Of a phrase, for each choice of its children.

_Word = tuple[str, str, str]  # As typed, as types see it, and the code of its token.


def with_rivals(best: Typed, others: list[Typed], codes: Codes) -> Typed:
    joined, kept = best, [best]
    for other in others:
        probes = _sentences(best, codes) + _sentences(other, codes)
        if any(_disagrees(other, kept, words) for words in probes):
            joined = _beside(joined, other, f"rival {len(kept)}")
            kept.append(other)
    return joined


def _sentences(typed: Typed, codes: Codes) -> list[Sequence[_Word]]:
    """Some short random sentences of the grammar."""
    random, words = Random(0), defaultdict[Filler, list[_Word]](list)
    for analysis in typed.analyses:
        row = analysis.row
        for word, kind, token in zip(row.words, row.kinds, row.links):
            if token:
                words[kind].append((word, kind, codes[token]))
    found = []
    for _ in range(_PROBES):
        sentence: list[_Word] = []
        todo: list[Slot | str] = [ROOT]
        while todo and len(sentence) + len(todo) <= _MOST_WORDS:
            if isinstance(symbol := todo.pop(), str):
                sentence.append((symbol, symbol, ""))
            elif isinstance(filler := random.choice(list(typed.accepts[symbol])), str):
                sentence.append(random.choice(words[filler]))
            else:
                slots = ((filler, k) for k in range(filler.arity))
                todo += reversed([word or next(slots) for word in filler.pattern])
        if not todo:
            found.append(tuple(sentence))
    return list(dict.fromkeys(found))


def _disagrees(other: Typed, kept: list[Typed], words: Sequence[_Word]) -> bool:
    """Whether the sentence has one output so far, and would get another."""
    known = set().union(*(_outputs(each, words) for each in kept))
    return len(known) == 1 and not _outputs(other, words) <= known


def _outputs(typed: Typed, words: Sequence[_Word]) -> set[str]:
    written: dict[Span, list[tuple[Filler, str]]] = defaultdict(list)
    for at, (_, kind, code) in enumerate(words):
        written[at, at + 1].append((kind, code))

    def texts(slot: Slot, span: Span) -> list[str]:
        return list(dict.fromkeys(t for f, t in written[span] if f in typed.accepts[slot]))

    def keep(match: Match) -> bool:
        children = [texts((match.rule, k), span) for k, span in enumerate(match.children)]
        for parts in islice(product(*children), _MOST_OUTPUTS):
            written[match.span].append((match.rule, match.rule.output.translate(parts)))
        return all(children)

    try:
        matcher_of(typed.accepts).matches([w[0] for w in words], [w[2] for w in words], keep)
    except LimitError:
        return set()
    return set(texts(ROOT, (0, len(words))))


def _beside(best: Typed, other: Typed, name: str) -> Typed:
    """One grammar with the sentences of both. They share their words, and no rules."""

    def own(filler: Filler) -> Filler:
        return filler.with_variant(name) if isinstance(filler, Rule) else filler

    def renamed(tree: Tree) -> Tree:
        return Tree(tree.rule.with_variant(name), tree.children)

    top, accepts = Rule((None,), child(0), (name,)), dict(best.accepts)
    for (rule, k), fillers in other.accepts.items():
        slot = (top, 0) if (rule, k) == ROOT else (rule.with_variant(name), k)
        accepts[slot] = dict.fromkeys(map(own, fillers))
    accepts[ROOT] = accepts[ROOT] | {top: None}
    trees = [Analysis(a.row, Tree(top, (rewritten(a.tree, renamed),))) for a in other.analyses]
    return Typed(best.analyses + trees, accepts)
