"""Other grammars that explain the rows about as simply, and yet translate some sentence otherwise.

Such a rival is written into the grammar beside the best one. A sentence on which they disagree then
has two parses with different outputs, so the model refuses it and can ask for it.
"""

from collections import defaultdict
from itertools import islice, product
from random import Random

from cpg.errors import LimitError
from cpg.learn.induce.chart import Match, Span
from cpg.learn.induce.rows import ROOT, Analysis, Filler, Rule, Slot, Tree, child
from cpg.learn.induce.synchronous.forests import Codes
from cpg.learn.induce.types import Typed, matcher_of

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


def _sentences(typed: Typed, codes: Codes) -> list[list[_Word]]:
    """Some short random sentences of the grammar."""
    random, words = Random(0), defaultdict[Filler, list[_Word]](list)
    for analysis in typed.analyses:
        row = analysis.row
        for word, kind, token in zip(row.words, row.kinds, row.links):
            if token:
                words[kind].append((word, kind, codes[token]))
    found = {}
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
            found[tuple(sentence)] = sentence
    return list(found.values())


def _disagrees(other: Typed, kept: list[Typed], words: list[_Word]) -> bool:
    """Whether the sentence has one output so far, and would get another."""
    known = set().union(*(_outputs(each, words) for each in kept))
    return len(known) == 1 and not _outputs(other, words) <= known


def _outputs(typed: Typed, words: list[_Word]) -> set[str]:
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

    def own(rule: Rule) -> Rule:
        return rule._replace(variant=(*rule.variant, name))

    def renamed(node: Tree | int) -> Tree | int:
        if isinstance(node, int):
            return node
        return Tree(own(node.rule), tuple(map(renamed, node.children)))

    top, accepts = Rule((None,), child(0), (name,)), dict(best.accepts)
    for (rule, k), fillers in other.accepts.items():
        slot = (top, 0) if (rule, k) == ROOT else (own(rule), k)
        accepts[slot] = {own(each) if isinstance(each, Rule) else each: None for each in fillers}
    accepts[ROOT] = accepts[ROOT] | {top: None}
    trees = [Analysis(each.row, Tree(top, (renamed(each.tree),))) for each in other.analyses]
    return Typed(best.analyses + trees, accepts)
