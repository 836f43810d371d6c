"""Few rows from which `cpg induce` reproduces the whole training split.

This reads the training labels, and no grammar.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from random import Random

from cpg.errors import CPGError, LearningError, ParseError
from cpg.example import Example
from cpg.learn.induce.learner import FEW_ROWS, induce_grammar, is_right
from cpg.model.model import Model
from cpg.model.questions import has_equal_arguments

from .pool import SAMPLE_ROWS, Pool

_SEEDS = 2  # A small subset must work with this many, so that it does not depend on luck.


def without_grammar(pool: Pool) -> list[Example]:
    """Cover the rules, add rows that the model so far gets wrong, and drop those not needed."""
    rows = list({row[:2]: row for row in reversed(list(pool.split.examples()))}.values())
    if len(rows) > SAMPLE_ROWS:
        rows = Random(0).sample(rows, SAMPLE_ROWS)
    whole = induce_grammar(rows)
    unexplained = set(whole.unexplained)
    rows = _shortest_first([row for row in rows if row not in unexplained])
    chosen = _shortest_first(_cover(whole.model, rows))
    while new := _lessons(chosen, rows):
        chosen = _shortest_first(chosen + new)
    if len(chosen) > FEW_ROWS:  # Each row that is tried costs one more induction.
        return chosen
    for row in reversed(chosen):
        fewer = [other for other in chosen if other != row]
        if all(m and all(is_right(m, each) for each in rows) for m in _models(fewer)):
            chosen = fewer
    return chosen


def _cover(model: Model, rows: list[Example]) -> list[Example]:
    """Greedily, rows of middling length that have each rule and listed word twice."""
    limit = len(rows[len(rows) // 2].input.split())
    parts: dict[frozenset[str], Example] = {}
    for row in rows:
        words, derivation, _ = model.parser.parse(row.input)
        if len(words) > limit:
            continue
        if not has_equal_arguments(model.grammar.nodes(derivation, words), words):
            parts.setdefault(frozenset(model.modules_of(derivation, words)), row)
    needed = Counter(dict.fromkeys(frozenset[str]().union(*parts), 2))
    chosen = []
    while parts and needed:
        best = max(parts, key=lambda modules: len(modules & needed.keys()))
        if best.isdisjoint(needed):
            break
        chosen.append(parts.pop(best))
        needed -= Counter(best)
    return chosen


def _shortest_first(rows: list[Example]) -> list[Example]:
    return sorted(rows, key=lambda row: (len(row.input.split()), row.line))


def _models(chosen: list[Example]) -> Iterator[Model | None]:
    for seed in range(_SEEDS if len(chosen) <= FEW_ROWS else 1):
        model = None
        with suppress(LearningError):
            model = induce_grammar(chosen, seed=seed, hold_out=False).model
        yield model


def _lessons(chosen: list[Example], rows: list[Example]) -> list[Example]:
    """The shortest other rows that the model gets wrong, one for each word at which it stops."""
    taken, most = set(chosen), max(2, len(chosen) // 3)
    for model in _models(chosen):
        found: dict[str, Example] = {}
        for row in rows:
            if row not in taken and not (model and is_right(model, row)):
                found.setdefault(_obstacle(model, row) if model else row.input, row)
                if len(found) == most:
                    break
        if found:
            return list(found.values())
    return []


def _obstacle(model: Model, row: Example) -> str:
    try:
        model.translate(row.input)
    except ParseError as error:
        return "".join(row.input[error.position :].split()[:1])
    except CPGError:
        pass
    return ""
