"""Find where outputs copy values from their sentences, and how they spell them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

from cpg.grammar.lexicon import Lexicon
from cpg.learn.weighted.shapes import Shape
from cpg.weighted.modules import Case, Spelling
from cpg.weighted.words import NAME_WORDS, Phrase, Sentence, split_words

_NAME_SHARE = 0.9  # A value is a name if its sentence spells it out this often.
_FEWEST_NAMES = 3
# A place that also holds subtrees must show more, or it would copy words such as `state`.
_FEWEST_NAMES_AMONG_TREES, _NAMES_SHARE_AMONG_TREES = 5, 0.75

# Where several spellings fit equally well, the first is taken.
_SPELLINGS = [Spelling(number=True)] + [
    Spelling(quote, space, case)
    for quote in ("", '"', "'")
    for case in get_args(Case)
    for space in (" ", "_", "-")
]


class Copying:
    def __init__(
        self, sentences: Sequence[Sentence], shapes: Sequence[Shape], lexicon: Lexicon
    ) -> None:
        self.lemmas = {
            place: {split_words(text).words: lemma for text, lemma in entries.items() if lemma}
            for place, entries in lexicon.items()
        }
        ways: dict[str, list[list[Spelling]]] = defaultdict(list)
        values: dict[str, list[str]] = defaultdict(list)
        spelled: Counter[str] = Counter()
        has_trees = set()
        for sentence, shape in zip(sentences, shapes):
            for node in shape.nodes():
                if node.children:
                    has_trees.add(node.place)
                    continue
                values[node.place].append(node.module.symbol)
                if found := list(self._ways(node, sentence)):
                    spelled[node.module.symbol] += 1
                    ways[node.place].append(found[:1] if found[0].number else found)
        uses = Counter(value for some in values.values() for value in some)
        self.spellings: dict[str, list[Spelling]] = {}
        for place, left in ways.items():
            names = [v for v in values[place] if spelled[v] >= _NAME_SHARE * uses[v]]
            if place in has_trees:
                are_most = len(names) >= _NAMES_SHARE_AMONG_TREES * len(values[place])
                copies = are_most and len(set(names)) >= _FEWEST_NAMES_AMONG_TREES
            else:
                copies = len(set(names)) >= _FEWEST_NAMES
            if copies or place in lexicon:
                self.spellings[place] = _fewest_spellings(left)

    def source(self, leaf: Shape, sentence: Sentence) -> tuple[Spelling, Phrase] | None:
        """Return how a leaf is copied and from which words, or None if it is not."""
        spellings = self.spellings.get(leaf.place, [])
        found = self._ways(leaf, sentence) if spellings else {}
        return next(((each, found[each]) for each in spellings if each in found), None)

    def _ways(self, leaf: Shape, sentence: Sentence) -> dict[Spelling, Phrase]:
        value, lemmas = leaf.module.texts[0], self.lemmas.get(leaf.place, {})
        letters = _letters(value)
        may_start = [letters.startswith(_letters(word)) for word in sentence.words]
        found: dict[Spelling, Phrase] = {}
        for start, end in sentence.spans(NAME_WORDS):
            if not (lemmas or may_start[start]):
                continue
            words = sentence.words[start:end]
            text = lemmas.get(words) or sentence.between(start, end)
            if _letters(text) == letters:
                found |= {each: words for each in _SPELLINGS if each.write(text) == value}
        return found


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _fewest_spellings(ways: list[list[Spelling]]) -> list[Spelling]:
    """Cover the values greedily. Each comes with the spellings that would give it."""
    chosen = []
    while ways:
        counts = Counter(spelling for found in ways for spelling in found)
        chosen.append(max(_SPELLINGS, key=counts.__getitem__))
        ways = [found for found in ways if chosen[-1] not in found]
    return chosen
