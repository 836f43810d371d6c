"""How well some rows prepare a learner for a test split: coverage, overlap and divergence."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import chain, islice
from typing import Any

from cpg.example import Example

from ..execution.workers import Workers
from ..workspace.describe import Describer
from .parts import ATOM_ALPHA, COMPOUND_ALPHA, SAMPLE_ROWS, Measure, Parts, choose_measure, parts_of


@dataclass
class Profile:
    """How often some rows use each word, atom and compound."""

    unparsed: int = 0
    words: Counter[str] = field(default_factory=Counter)
    atoms: Counter[str] = field(default_factory=Counter)
    compounds: Counter[str] = field(default_factory=Counter)
    sentences: list[int] = field(default_factory=list)  # A hash for each row.


def profile(rows: Iterable[Parts]) -> Profile:
    found = Profile()
    for parts in rows:
        if parts.depth is None:
            found.unparsed += 1
        found.words.update(parts.words)
        found.atoms.update(parts.atoms)
        found.compounds.update(parts.compounds)
        text = " ".join(parts.words).encode(errors="surrogatepass")
        found.sentences.append(int.from_bytes(blake2b(text, digest_size=7).digest()))
    return found


def compare_all(
    trains: Mapping[str, Iterable[Example]],
    tests: Mapping[str, Iterable[Example]],
    measure_name: str | None,
    describer: Describer | None,
    workers: Workers,
) -> dict[str, dict[str, dict[str, Any]]]:
    """Compare each set of training rows with each test set. Every set is read once."""
    streams = [iter(rows) for rows in (*trains.values(), *tests.values())]
    heads = [list(islice(rows, SAMPLE_ROWS)) for rows in streams]
    measure = choose_measure(measure_name, describer, [row for head in heads for row in head])
    profiles = [profile(parts_of(measure, chain(*rows), workers)) for rows in zip(heads, streams)]
    tested = dict(zip(tests, profiles[len(trains) :]))
    return {
        name: {test: compare(own, other, measure) for test, other in tested.items()}
        for name, own in zip(trains, profiles)
    }


def compare(train: Profile, test: Profile, measure: Measure) -> dict[str, Any]:
    seen = set(train.sentences)
    return {
        "rows": len(test.sentences),
        "unparsed": test.unparsed,
        "unparsed_in_training": train.unparsed,
        "overlap": sum(sentence in seen for sentence in test.sentences),
        "unseen_words": sorted(test.words.keys() - train.words),
        f"unseen_{measure.atom}s": sorted(test.atoms.keys() - train.atoms),
        f"unseen_{measure.atom}_pairs": sorted(test.compounds.keys() - train.compounds),
        "measure": measure.name,
        "atom_divergence": divergence(train.atoms, test.atoms, ATOM_ALPHA),
        "compound_divergence": divergence(train.compounds, test.compounds, COMPOUND_ALPHA),
    }


def divergence(train: Counter[str], test: Counter[str], alpha: float) -> float:
    """One less the Chernoff coefficient: 0 for equal distributions, and 1 for disjoint ones."""
    if not test:
        return 0.0
    shared = sum(train[key] ** alpha * test[key] ** (1 - alpha) for key in sorted(train & test))
    scale = train.total() ** alpha * test.total() ** (1 - alpha)
    return round(abs(1 - shared / scale), 6) if shared else 1.0
