"""Rule weights that prefer the parses which reproduce the training outputs."""

from collections import Counter
from dataclasses import replace

from cpg.errors import LimitError
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.parser import PRIORITY_WEIGHT, Feature, Parser
from cpg.grammar.split import splits
from cpg.learn.cases import MOST_PARSES, Case
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Untaught

EPOCHS = 40
_ROUNDS = 4
_ROWS_A_ROUND = 20
RULED_OUT = 8  # The weight against a feature that alone can explain why a parse is wrong.
MOST_CANDIDATES = 50_000  # Parses looked at in all; the least ambiguous examples come first.

_Candidate = tuple[float, Counter[Feature]]  # A parse's score from priorities, and its features.


def reproduces(model: Model, case: Case, derivation: Derivation) -> bool:
    try:
        return case.matches(model.run(derivation, case.words))
    except (Untaught, LimitError):
        return False


def reproduces_by_some_parse(model: Model, case: Case) -> bool:
    return any(reproduces(model, case, each) for each in case.derivations)


def with_weights(model: Model, cases: list[Case]) -> Model:
    model = _weighted(model, cases)
    # Not every parse of these was seen, and the weights may prefer one of the others.
    crowded = [case for case in cases if case.parses > MOST_PARSES]
    for _ in range(_ROUNDS):
        wrong = _misparsed(model, crowded)[:_ROWS_A_ROUND]
        if not sum(case.look_further(model.parser) for case in wrong):
            break
        model = _weighted(model, cases)
    return model


def _weighted(model: Model, cases: list[Case]) -> Model:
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
    weights = _against_unseen([contest[1:] for contest in described])

    def score(candidate: _Candidate) -> float:
        return candidate[0] + sum(weights[feature] * n for feature, n in candidate[1].items())

    def lost(right: list[_Candidate], wrong: list[_Candidate]) -> bool:
        return max(map(score, wrong)) >= max(map(score, right))

    # A perceptron does the rest. Labels may disagree, so its best weights are the ones kept.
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


def _against_unseen(contests: list[tuple[list[_Candidate], list[_Candidate]]]) -> Counter[Feature]:
    """Blame what no right parse has, such as a sum directly under a product.

    Nothing else gets a weight, so parses that the examples do not rank stay tied.
    """
    seen = {feature for right, _ in contests for _, features in right for feature in features}
    suspects: list[set[Feature]] = []
    for right, wrong in contests:
        top = max(priority for priority, _ in right)
        suspects += [features.keys() - seen for priority, features in wrong if priority >= top]
    certain = {feature for each in suspects if len(each) == 1 for feature in each}
    likely = {feature for each in suspects if each.isdisjoint(certain) for feature in each}
    return Counter(dict.fromkeys(likely, -1) | dict.fromkeys(certain, -RULED_OUT))


def weighted_by_word(model: Model, cases: list[Case], allowed: int) -> tuple[Model, list[Case]]:
    """Split word classes while that helps to choose parses. Also the rows still misparsed."""
    ambiguous = [case for case in cases if case.parses > 1]

    def weighted(grammar: Grammar) -> tuple[Model, list[Case]]:
        parser = Parser(grammar)
        reparsed = [Case(case.example, parser) for case in ambiguous]
        split = with_weights(replace(model, grammar=grammar, weights={}), reparsed)
        return split, _misparsed(split, ambiguous)

    wrong = _misparsed(model, ambiguous)
    while len(wrong) > allowed and isinstance(model.semantics, Copy):
        best = min(map(weighted, splits(model.grammar)), key=lambda m: len(m[1]), default=None)
        if not best or len(best[1]) >= len(wrong):
            break
        model, wrong = best
    return model, wrong


def _misparsed(model: Model, cases: list[Case]) -> list[Case]:
    if model.undecided:
        return []
    tied = model.parser.tied_parses
    return [
        c
        for c in cases
        if not all(reproduces(model, c, p.derivation) for p in tied(c.example.input))
    ]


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
