"""Word classes as the grammar states them: listed, or open to any word of a pattern."""

import re
from collections import Counter, defaultdict
from collections.abc import Container
from typing import NamedTuple

from cpg.learn.induce.rows import ANY_NUMBER, DOTTED
from cpg.learn.induce.trees.rules import Accepts, Analysis, Slot, Tree, takes_phrases
from cpg.programs.copy.functions import apply
from cpg.programs.copy.program import Call
from cpg.programs.substitution.program import Entry

_MOST_LISTED = 20  # A larger class goes into the lexicon.
_FEWEST_NAMES = 5  # It takes so many copied words to show that any other would be copied too.
_TYPICAL_USES = 4  # A class is not named after a word with fewer.
_NEARLY_ALL = 0.9
_CASES = "lower", "upper", "capitalize"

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
    ("code", "[A-Za-z][0-9]+"),
    ("word", "[A-Za-z]+"),
    ("identifier", r"[^\W\d]\w*"),
]

# For each kind of word in each slot: the words as typed, with the tokens that they wrote there.
# A slot of None stands for all slots.
Senses = dict[tuple[Slot | None, str], Counter[tuple[str, str]]]


class WordClass(NamedTuple):
    # The commonest word is first. Each has its token, if it has only one.
    words: tuple[tuple[str, str | None], ...]
    pattern: str = ""
    name: str = ""  # If it is not to be named after its first word.
    in_lexicon: bool = False
    entry: Entry | None = None


def senses_of(analyses: list[Analysis], copying: Container[Slot] = ()) -> Senses:
    """In a `copying` slot a word writes itself, and its rule changes that."""
    senses: Senses = defaultdict(Counter)
    for analysis in analyses:
        row = analysis.row
        for slot, at in analysis.places():
            if not isinstance(at, Tree):
                token = row.words[at] if slot in copying else row.links[at]
                sense = row.words[at], token or ""
                senses[slot, row.kinds[at]][sense] += 1
                senses[None, row.kinds[at]][sense] += 1
    return senses


def changes_of_case(senses: Senses, accepts: Accepts) -> dict[Slot, str]:
    """The slots whose names are all copied in another case, each with the function that does it."""
    pairs: dict[Slot, list[tuple[str, str]]] = defaultdict(list)
    for (slot, _), own in senses.items():
        if slot:
            pairs[slot] += own
    found = {
        slot: name
        for slot, own in pairs.items()
        for name in _CASES
        if len(own) >= _FEWEST_NAMES
        and not takes_phrases(accepts[slot])
        and any(word != token for word, token in own)
        and all(apply([Call(name)], word) == token for word, token in own)
    }
    # A word that is respelt in some other slot too has that spelling as its own.
    respelt = {w for slot in pairs.keys() - found.keys() for w, token in pairs[slot] if w != token}
    return {slot: name for slot, name in found.items() if respelt.isdisjoint(accepts[slot])}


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
        name, pattern = name_pattern(copied)
        if pattern and max(counts.total() for counts in tokens.values()) < _TYPICAL_USES:
            name = name or "word"
    # A class that the grammar lists with one word is a literal, and could have no senses.
    is_lone = list(lemmas.values()) == [None]
    in_lexicon = has_variables or bool(pattern) or len(lemmas) > _MOST_LISTED or is_lone
    return [*classes, WordClass(tuple(lemmas.items()), pattern, name, in_lexicon)]


def number_pattern(words: list[str]) -> str:
    return _narrowest(_PATTERNS[ANY_NUMBER], words, 1)[1]


def name_pattern(words: list[str]) -> tuple[str, str]:
    """The name and the pattern of an open class for nearly all of these words, if there is one."""
    return _narrowest(_NAME_PATTERNS, words, _NEARLY_ALL)


def _lemma(tokens: Counter[str]) -> str | None:
    ((token, count),) = tokens.most_common(1)
    return token if count >= _NEARLY_ALL * tokens.total() else None


def _narrowest(patterns: list[tuple[str, str]], words: list[str], share: float) -> tuple[str, str]:
    for name, pattern in patterns:
        if sum(bool(re.fullmatch(pattern, word)) for word in words) >= share * len(words):
            return name, pattern
    return "", ""
