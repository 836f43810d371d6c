"""Rule weights against the parses that the examples rule out. Other parses stay tied."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from cpg.errors import LimitError
from cpg.grammar.grammar import Derivation, Grammar
from cpg.grammar.parsing.parser import PRIORITY_WEIGHT, Feature
from cpg.grammar.split import split_operators
from cpg.learn.cases import Case
from cpg.learn.precedence import Nesting, Operators, ruled_out
from cpg.model.model import Model
from cpg.programs.semantics import Untaught

_RULED_OUT = 8.0  # The weight against what the examples rule out. It outweighs a small priority.
_EPOCHS = 40
_FEW_PARSES = 16  # A row with more is looked at only if the weights so far get it wrong.
_MOST_PARSES = 500  # Of one row in one round.
_ROUNDS, _ROWS_A_ROUND = 40, 5

_Node = tuple[int, int, int]  # A rule, and the words at which it starts and ends.
_Verdicts = dict[Derivation, bool]  # Whether each parse of a row gives its label.


class _Tree(NamedTuple):
    priority: float
    features: Counter[Feature]
    nodes: dict[_Node, list[tuple[int, _Node]]]  # With each child's position.
    nestings: set[Nesting]


class _Contest(NamedTuple):
    """The parses of one form of sentence, and how many rows have that form."""

    rows: int
    right: list[_Tree]
    wrong: list[_Tree]


def choose_parses(model: Model, cases: list[Case]) -> tuple[Model, list[Case]]:
    """The model with weights from these rows, and the rows that it still misparses."""
    cases = sorted((case for case in cases if case.parses > 1), key=lambda case: case.parses)
    if not cases:
        return model, []
    grammar = split_operators(model.grammar, (word for case in cases for word in case.words))
    weighted = unweighted = replace(model, grammar=grammar, weights={})
    operators = Operators(grammar)
    verdicts: dict[Case, _Verdicts] = {}
    impossible: set[Nesting] = set()

    def learns_from(case: Case) -> bool:
        """Judge the parses that the weights so far prefer, and say whether any was new."""
        known = verdicts.setdefault(case, {})
        parses = weighted.parser.parses(case.example.input, _MOST_PARSES)
        new = {each: _reproduces(unweighted, case, each) for each in parses if each not in known}
        known |= new
        return bool(new)

    def misparses(case: Case) -> bool:
        right = False
        for words, derivation, _ in weighted.parser.tied_parses(case.example.input):
            output = _output(unweighted, derivation, words)
            if output is not None and case.matches(output):
                right = True
            # Weights see only a rule and its child, so a deeper nesting can leave a tie.
            elif impossible.isdisjoint(operators.nestings(derivation)):
                # A row that the programs cannot run in any parse is no fault of the weights.
                return output is not None or case not in verdicts or any(verdicts[case].values())
        return not right

    def has_more(case: Case) -> bool:
        return case not in verdicts or case.parses > _MOST_PARSES

    todo = [case for case in cases if case.parses <= _FEW_PARSES] or cases[:1]
    wrong: list[Case] = []
    for _ in range(_ROUNDS):
        were_new = [learns_from(case) for case in todo]
        if not any(were_new):
            break
        weights, impossible = _weights(grammar, operators, list(verdicts.values()))
        if weights != weighted.weights:
            weighted = replace(unweighted, weights=weights)
        wrong = list(filter(misparses, cases))
        todo = sorted(filter(has_more, wrong), key=verdicts.__contains__)[:_ROWS_A_ROUND]
    if not weighted.weights:  # The operators need not be split, then.
        return replace(model, weights={}), wrong
    return weighted, wrong


def _reproduces(model: Model, case: Case, derivation: Derivation) -> bool:
    output = _output(model, derivation, case.words)
    return output is not None and case.matches(output)


def reproduces_by_some_parse(model: Model, case: Case) -> bool:
    return any(_reproduces(model, case, each) for each in case.derivations)


def _output(model: Model, derivation: Derivation, words: list[str]) -> str | None:
    try:
        return model.run(derivation, words)
    except (Untaught, LimitError):
        return None


def _weights(
    grammar: Grammar, operators: Operators, verdicts: list[_Verdicts]
) -> tuple[dict[Feature, float], set[Nesting]]:
    """Operators go by precedence. Any other wrong parse is blamed on what sets it apart."""
    contests = []
    shown: Counter[Nesting] = Counter()
    for judged, rows in Counter(tuple(each.items()) for each in verdicts).items():
        if {is_right for _, is_right in judged} == {True, False}:
            right = [_tree(grammar, operators, each) for each, is_right in judged if is_right]
            wrong = [_tree(grammar, operators, each) for each, is_right in judged if not is_right]
            contests.append(_Contest(rows, right, wrong))
            shown.update(dict.fromkeys(set.intersection(*(tree.nestings for tree in right)), rows))
    impossible = ruled_out(shown)

    def possible(trees: list[_Tree]) -> list[_Tree]:
        return [tree for tree in trees if impossible.isdisjoint(tree.nestings)]

    contests = [_Contest(rows, possible(right), possible(wrong)) for rows, right, wrong in contests]
    weights = _blame(contests) | dict.fromkeys(operators.features(impossible), -_RULED_OUT)
    undecided = [each for each in contests if each.right and each.wrong]
    return _perceptron(undecided, weights), impossible


def _blame(contests: list[_Contest]) -> dict[Feature, float]:
    """Weights against what wrong parses have and no right parse has."""
    seen = {feature for each in contests for tree in each.right for feature in tree.features}
    suspects: list[set[Feature]] = []
    for _, right, wrong in contests:
        shared = {node for tree in right for node in tree.nodes}
        for tree in wrong:
            if right and tree.priority >= max(each.priority for each in right):
                # A rule and its child that are both out of place name just this pair of rivals.
                pairs: set[Feature] = {
                    (node[0], at, child[0])
                    for node, children in tree.nodes.items()
                    for at, child in children
                    if node not in shared and child not in shared
                }
                suspects.append(pairs - seen or tree.features.keys() - seen)
    certain = {feature for each in suspects if len(each) == 1 for feature in each}
    likely = {feature for each in suspects if each.isdisjoint(certain) for feature in each}
    return dict.fromkeys(likely, -1.0) | dict.fromkeys(certain, -_RULED_OUT)


def _perceptron(contests: list[_Contest], start: dict[Feature, float]) -> dict[Feature, float]:
    """Learn preferences that hold only in some rows. Labels may conflict, so the best are kept."""
    weights = dict(start)

    def score(tree: _Tree) -> float:
        return tree.priority + sum(weights.get(each, 0) * n for each, n in tree.features.items())

    def is_lost(contest: _Contest) -> bool:
        return max(map(score, contest.wrong)) >= max(map(score, contest.right))

    kept, fewest = start, sum(contest.rows for contest in contests) + 1
    for _ in range(_EPOCHS):
        mistakes = sum(contest.rows for contest in contests if is_lost(contest))
        if mistakes < fewest:
            kept, fewest = dict(weights), mistakes
        if not mistakes:
            break
        for contest in filter(is_lost, sorted(contests, key=lambda contest: contest.rows)):
            change = max(contest.right, key=score).features.copy()
            change.subtract(max(contest.wrong, key=score).features)
            weights |= {each: weights.get(each, 0.0) + n for each, n in change.items()}
    return {feature: weight for feature, weight in kept.items() if weight}


def _tree(grammar: Grammar, operators: Operators, derivation: Derivation) -> _Tree:
    features: Counter[Feature] = Counter()
    nodes = {}
    stack: list[_Node] = []
    priority = position = 0
    for step in derivation:
        if step < 0:
            priority += grammar.terminals[~step].priority
            position += 1
            stack.append((step, position - 1, position))
        else:
            priority += grammar.rules[step].priority
            base = len(stack) - len(grammar.rules[step].body)
            node = step, stack[base][1] if stack[base:] else position, position
            nodes[node] = [(at, child) for at, child in enumerate(stack[base:]) if child[0] >= 0]
            features.update([(step,), *((step, at, child[0]) for at, child in nodes[node])])
            stack[base:] = [node]
    return _Tree(PRIORITY_WEIGHT * priority, features, nodes, operators.nestings(derivation))
