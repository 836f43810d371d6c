"""Word classes as the grammar states them: listed, or open to any word of a pattern."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from cpg.learn.induce.rows import ANY_NUMBER, DOTTED, Analysis, Slot, Tree
from cpg.programs.substitution.program import Entry

_MOST_LISTED = 20  # A larger class goes into the lexicon.
_FEWEST_NAMES = 5  # It takes so many copied words to show that any other would be copied too.
_NEARLY_ALL = 0.9

# The narrowest that fits comes first.
_PATTERNS = {
    ANY_NUMBER: [("number", "[0-9]+"), ("number", r"[0-9]+(\.[0-9]+)?")],
    '""': [("string", r'"(?:[^"\\]|\\.)*"')],
    "''": [("string", r"'(?:[^'\\]|\\.)*'")],
}
_NAME_PATTERNS = [
    ("dotted", DOTTED),
    ("letter", "[a-z]"),
    ("", "[a-z]+"),
    ("name", "[A-Z][a-z]+"),
    ("word", "[A-Za-z]+"),
    ("identifier", r"[^\W\d]\w*"),
]

# For each kind of word in each slot: the words as typed, with the tokens that they wrote there.
# A slot of None stands for all slots.
Senses = dict[tuple[Slot | None, str], Counter[tuple[str, str]]]


class WordClass(NamedTuple):
    words: tuple[
        tuple[str, str | None], ...
    ]  # Commonest first, each with its token if it has only one.
    pattern: str = ""
    name: str = ""  # If it is not to be named after its first word.
    in_lexicon: bool = False
    entry: Entry | None = None


def senses_of(analyses: list[Analysis]) -> Senses:
    senses: Senses = defaultdict(Counter)
    for analysis in analyses:
        row = analysis.row
        for slot, node in analysis.places():
            if not isinstance(node, Tree):
                senses[slot, row.kinds[node]][row.words[node], row.links[node] or ""] += 1
                senses[None, row.kinds[node]][row.words[node], row.links[node] or ""] += 1
    return senses


def describe(
    kinds: list[str], slots: list[Slot], senses: Senses, has_variables: bool
) -> list[WordClass]:
    """The classes for words that stand in the same slots. Numbers and quoted text get their own."""
    classes = []
    tokens: dict[str, Counter[str]] = {}
    for kind in kinds:
        seen = sum((senses.get((slot, kind), Counter()) for slot in slots), Counter())
        seen = seen or senses[None, kind]
        if kind in _PATTERNS:
            name, pattern = _narrowest(_PATTERNS[kind], [word for word, _ in senses[None, kind]], 1)
            classes.append(WordClass((), pattern, name))
        else:
            tokens[kind] = Counter({token: count for (_, token), count in seen.items()})
    if not tokens:
        return classes
    lemmas = {word: _lemma(counts) for word, counts in tokens.items()}
    copied = [word for word, lemma in lemmas.items() if lemma == word]
    name = pattern = ""
    if len(copied) >= max(_FEWEST_NAMES, _NEARLY_ALL * len(lemmas)):
        name, pattern = _narrowest(_NAME_PATTERNS, copied, _NEARLY_ALL)
    in_lexicon = has_variables or bool(pattern) or len(lemmas) > _MOST_LISTED
    return [*classes, WordClass(tuple(lemmas.items()), pattern, name, in_lexicon)]


def _lemma(tokens: Counter[str]) -> str | None:
    ((token, count),) = tokens.most_common(1)
    return token if count >= _NEARLY_ALL * tokens.total() else None


def _narrowest(patterns: list[tuple[str, str]], words: list[str], share: float) -> tuple[str, str]:
    for name, pattern in patterns:
        if sum(bool(re.fullmatch(pattern, word)) for word in words) >= share * len(words):
            return name, pattern
    return "", ""
