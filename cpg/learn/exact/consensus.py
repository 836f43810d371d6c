"""Wrong labels, found by the model that the other rows agree on.

Where rules may write constants or fill slots, to prove that no program fits can take far longer
than to learn the right one from some of the rows, and see which others it contradicts.
"""

from collections import Counter
from random import Random
from typing import NamedTuple

from cpg.errors import CPGError
from cpg.learn.cases import Case
from cpg.learn.exact.learner import Exact
from cpg.learn.exact.parts import in_parts
from cpg.learn.weights import reproduces_by_some_parse
from cpg.model.model import Model

WITNESSES = 3  # A row is outvoted if each of its modules is in this many rows that agree.
_TRIES = 12
_STEPS = 30_000


class Consensus(NamedTuple):
    model: Model
    outvoted: list[Case]


def consensus(exact: Exact, cases: list[Case]) -> Consensus | None:
    """A model that fits or outvotes every row. None if no sample of the rows leads to one."""
    rng, order = Random(0), list(cases)
    modules = {node.module for case in cases for node in case.nodes}
    enough = max(30, 3 * len(modules))
    for attempt in range(_TRIES):
        # Samples come in pairs that share no row, so one wrong label spoils only one of them.
        order = order[::-1] if attempt % 2 else rng.sample(order, len(order))
        size = min(enough, len(cases) // (2 if attempt < 2 else 3))
        model = _learn(exact, order[:size])
        if model and (found := _grown(exact, model, cases)):
            return found
    return None


def _grown(exact: Exact, model: Model | None, cases: list[Case]) -> Consensus | None:
    """Learn again from the rows that agree and one that is not outvoted, while there is one."""
    complete = False
    while model:
        fitted = {c for c in cases if reproduces_by_some_parse(model, c)}
        agreeing = [case for case in cases if case in fitted]
        uses = Counter(m for c in agreeing for m in model.modules_of(c.derivation, c.words))
        others = [case for case in cases if case not in fitted]
        doubtful = [case for case in others if not _outvoted(model, case, uses)]
        if len(others) > len(agreeing):
            return None
        if complete and not doubtful:
            return Consensus(model, others) if len(others) <= len(cases) / 5 else None
        grown = (_learn(exact, [*agreeing, case]) for case in doubtful[:WITNESSES])
        model = next(filter(None, grown), None) if doubtful else _learn(exact, agreeing)
        complete = not doubtful
    return None


def _outvoted(model: Model, case: Case, uses: Counter[str]) -> bool:
    try:
        model.translate_parse(case.derivation, case.words)
    except CPGError:
        return False
    modules = model.modules_of(case.derivation, case.words)
    return all(uses[module] >= WITNESSES for module in modules if module in model.programs)


def _learn(exact: Exact, cases: list[Case]) -> Model | None:
    return in_parts(exact, cases) or exact.learn_within(cases, _STEPS)
