"""How well some rows prepare a learner for a test split: coverage, overlap and divergence."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from cpg.errors import CPGError
from cpg.example import Example

from ..execution.progress import progress
from ..execution.workers import Workers, chunks
from ..workspace.describe import Describer

# The Chernoff coefficients of Keysers et al. (2020). The low one asks mostly whether a test
# compound was seen at all, and not how often.
ATOM_ALPHA, COMPOUND_ALPHA = 0.5, 0.1


@dataclass
class Profile:
    """How often some rows use each word, each type (an atom) and each rule pair (a compound)."""

    unparsed: int = 0
    words: Counter[str] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    pairs: Counter[str] = field(default_factory=Counter)
    sentences: list[int] = field(default_factory=list)  # A hash for each row.


def profile(describer: Describer, examples: Iterable[Example], workers: Workers) -> Profile:
    whole = Profile()
    inputs = (example.input for example in examples)
    with progress("Counting") as advance:
        for part in workers.map(_profile, chunks(inputs, 10_000), shared=describer):
            whole.unparsed += part.unparsed
            whole.words.update(part.words)
            whole.types.update(part.types)
            whole.pairs.update(part.pairs)
            whole.sentences += part.sentences
            advance(len(part.sentences))
    return whole


def compare(train: Profile, test: Profile) -> dict[str, Any]:
    seen = set(train.sentences)
    return {
        "rows": len(test.sentences),
        "unparsed": test.unparsed,
        "overlap": sum(sentence in seen for sentence in test.sentences),
        "unseen_words": sorted(test.words.keys() - train.words),
        "unseen_rules": sorted(test.types.keys() - train.types),
        "unseen_rule_pairs": sorted(test.pairs.keys() - train.pairs),
        "atom_divergence": divergence(train.types, test.types, ATOM_ALPHA),
        "compound_divergence": divergence(train.pairs, test.pairs, COMPOUND_ALPHA),
    }


def divergence(train: Counter[str], test: Counter[str], alpha: float) -> float:
    """One less the Chernoff coefficient: 0 for equal distributions, and 1 for disjoint ones."""
    if not test:
        return 0.0
    shared = sum(train[key] ** alpha * test[key] ** (1 - alpha) for key in sorted(train & test))
    scale = train.total() ** alpha * test.total() ** (1 - alpha)
    return round(abs(1 - shared / scale), 6) if shared else 1.0


def _profile(describer: Describer, sentences: list[str]) -> Profile:
    found = Profile()
    for sentence in sentences:
        try:
            words, derivation, _ = describer.parser.parse(sentence)
        except CPGError:
            words = sentence.split()
            found.unparsed += 1
        else:
            found.types.update(describer.types(describer.shape(derivation), words))
            found.pairs.update(describer.pairs(derivation, words))
        found.words.update(words)
        text = " ".join(words).encode()
        found.sentences.append(int.from_bytes(blake2b(text, digest_size=7).digest()))
    return found
