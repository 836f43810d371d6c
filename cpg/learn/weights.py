"""Rule weights that prefer the parses which reproduce the training outputs: a perceptron."""

from collections import Counter
from dataclasses import replace

from cpg.errors import LimitError
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parser import PRIORITY_WEIGHT, Feature
from cpg.learn.cases import MOST_PARSES, Case
from cpg.model.model import Model
from cpg.model.semantics import Untaught

EPOCHS = 40
MOST_CANDIDATES = 50_000  # Parses looked at in all; the least ambiguous examples come first.

_Candidate = tuple[float, Counter[Feature]]  # A parse's score from priorities, and its features.


def reproduces(model: Model, case: Case, derivation: Derivation) -> bool:
    try:
        return case.matches(model.run(derivation, case.words))
    except (Untaught, LimitError):
        return False


def with_weights(model: Model, cases: list[Case]) -> Model:
    contests: Counter[tuple[tuple[Derivation, ...], ...]] = Counter()
    room: float = MOST_CANDIDATES
    for case in cases:
        if case.parses > 1 and (room := room - min(case.parses, MOST_PARSES)) >= 0:
            right = tuple(each for each in case.derivations if reproduces(model, case, each))
            wrong = tuple(each for each in case.derivations if each not in right)
            if right and wrong:
                contests[right, wrong] += 1
    if not contests:
        return model

    def describe(parses: tuple[Derivation, ...]) -> list[_Candidate]:
        return [_describe(model.grammar, each) for each in parses]

    described = [(rows, describe(good), describe(bad)) for (good, bad), rows in contests.items()]
    weights: Counter[Feature] = Counter()

    def score(candidate: _Candidate) -> float:
        return candidate[0] + sum(weights[feature] * n for feature, n in candidate[1].items())

    def lost(right: list[_Candidate], wrong: list[_Candidate]) -> bool:
        return max(map(score, wrong)) >= max(map(score, right))

    # Labels may disagree, so the weights that were wrong on the fewest rows are the ones kept.
    kept, fewest = weights.copy(), sum(contests.values()) + 1
    for _ in range(EPOCHS):
        mistakes = sum(rows for rows, right, wrong in described if lost(right, wrong))
        if mistakes < fewest:
            kept, fewest = weights.copy(), mistakes
        if not mistakes:
            break
        for _, good, bad in sorted(described, key=lambda contest: contest[0]):
            if lost(good, bad):
                better, worse = max(good, key=score), max(bad, key=score)
                weights.update(better[1])
                weights.subtract(worse[1])
    return replace(model, weights={feature: float(w) for feature, w in kept.items() if w})


def _describe(grammar: Grammar, derivation: Derivation) -> _Candidate:
    features: Counter[Feature] = Counter()
    stack: list[int] = []
    priority = 0
    for step in derivation:
        if step < 0:
            priority += grammar.terminals[~step].priority
        else:
            rule = grammar.rules[step]
            base = len(stack) - len(rule.body)
            priority += rule.priority
            features[(step,)] += 1
            features.update(
                (step, at, child) for at, child in enumerate(stack[base:]) if child >= 0
            )
            del stack[base:]
        stack.append(step)
    return PRIORITY_WEIGHT * priority, features
