"""The exact learner: the simplest programs that reproduce the examples, and their rivals."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from cpg.deduction.hypergraph import collector_paused
from cpg.errors import CPGError, UnsettledError
from cpg.example import Example
from cpg.learn.cases import FEW_PARSES, Case, simplest_first
from cpg.learn.exact.copy.problem import copy_problems
from cpg.learn.exact.optimise import Optimiser
from cpg.learn.exact.problem import Budget, Problem, Variable
from cpg.learn.exact.strategy import Strategy
from cpg.learn.exact.substitution import substitution_problems
from cpg.learn.rivals import with_rivals
from cpg.learn.weights import choose_parses, reproduces_by_some_parse
from cpg.model.model import Model
from cpg.programs.semantics import Programs

_PROBLEMS: dict[str, Callable[..., Iterable[Problem[Any]]]] = {
    "copy": copy_problems,
    "substitution": substitution_problems,
}
_FEW_ROWS = 200  # Up to this many are searched all at once.
_ROWS_A_MODULE = 8  # In a sample of more.
_MOST_AMBIGUOUS = _MOST_SUSPECTED = 100
_ROWS_IF_CUT_SHORT = 4
_SEARCH_SHARE = 0.7  # Of the time that is left. The rest is for finding the rivals.


class Outcome(NamedTuple):
    model: Model
    left_out: list[Case]  # The rows that the best fit does not reproduce.
    suspects: dict[Case, list[Case]]  # For some of those, rows that could be left out instead.
    proved: bool  # Whether the search showed that no fit of the other rows is simpler.


def learn_exactly(start: Model, cases: list[Case], trusting: bool, budget: Budget) -> Outcome:
    """Learn the programs that `start` lacks. If `trusting`, no row is expected to be wrong.

    The search sees a sample of the rows, and then those that its answer gets wrong or leaves open.
    """
    plain = [case for case in cases if case.parses <= FEW_PARSES] or cases[:FEW_PARSES]
    active = plain if len(plain) <= _FEW_ROWS else _sample(start, plain)
    wrong_before: set[Case] = set()
    while True:
        outcome = _fit(start, active, trusting, budget)
        seen = set(active)
        others = [case for case in cases if case not in seen]
        model = outcome.model
        if others:
            model, _ = choose_parses(model, [c for c in cases if c not in outcome.left_out])
        failures = {
            case: is_open for case in others if (is_open := _failure(model, case)) is not None
        }
        refused = [case for case, is_open in failures.items() if is_open]
        wrong = [case for case, is_open in failures.items() if not is_open]
        # If the last wrong rows changed nothing they were mistakes, and more would only be noise.
        are_mistakes = bool(wrong_before) and wrong_before.issubset(outcome.left_out)
        most = max(10, len(active) // 4)
        more = refused[:most] + ([] if are_mistakes else wrong[:most])
        if not more or budget.ran_out:
            # Ambiguous rows are kept too, or a resumed model would lose its weights.
            ambiguous = [case for case in others if case.parses > 1 and case not in failures]
            examples = (*outcome.model.examples, *_examples(ambiguous[:_MOST_AMBIGUOUS]))
            model = replace(outcome.model, examples=examples)
            return outcome._replace(model=model, left_out=outcome.left_out + wrong)
        active, wrong_before = simplest_first(active + more), set(wrong[:most])


@collector_paused()
def _fit(start: Model, cases: list[Case], trusting: bool, budget: Budget) -> Outcome:
    problems = _PROBLEMS[start.semantics.name]
    strategy = Strategy(budget)
    with budget.share(_SEARCH_SHARE):
        strategy.run(problems(start.grammar, start.semantics, cases, start.programs, trusting))
    suspects: dict[Case, list[Case]] = {}
    with budget.share(1):
        strategy.settle()
        for row in sorted(strategy.best.left_out)[:_MOST_SUSPECTED]:
            if others := strategy.best.other_suspects(row):
                suspects[cases[row]] = [cases[other] for other in sorted(others)]
    best, *close = strategy.close_to_best()
    believed = [case for row, case in enumerate(cases) if row not in best.left_out]
    left_out = [cases[row] for row in sorted(best.left_out)]
    if memorised := best.problem.memorised(best.fit):
        # The other programs were bent to suit these rows, so they are learned without them.
        rest = _fit(start, [case for case in believed if case not in memorised], trusting, budget)
        model = replace(rest.model, examples=_examples(believed))
        return Outcome(model, left_out + rest.left_out, suspects, False)
    model = replace(
        start,
        programs=_in_order(start, best.problem.programs(best.fit)),
        undecided=_undecided(best, budget) - start.programs.keys(),
        examples=_examples(believed),
    )
    fits = [(best.problem, fit) for fit in best.simplest_rivals()]
    for other in close:
        fits += [(other.problem, fit) for fit in [other.fit, *other.simplest_rivals()]]
    rivals = (problem.programs(fit) for problem, fit in fits if not problem.memorised(fit))
    model = with_rivals(model, rivals)
    return Outcome(model, left_out, suspects, best.proved and not budget.ran_out)


def _undecided(optimiser: Optimiser[Any], budget: Budget) -> frozenset[str]:
    """The modules that were not settled when the time ran out."""
    problem, variables = optimiser.problem, set[Variable]().union(*optimiser.unexamined)
    if budget.ran_out and not optimiser.is_sound:
        # A search that went on might well have explained a few rows in quite another way.
        variables |= {
            variable
            for variable, rows in problem.rows_of.items()
            if len(set(rows) - optimiser.left_out) < _ROWS_IF_CUT_SHORT
        }
    return frozenset(
        module
        for row, case in enumerate(problem.cases if variables else ())
        for node in case.trees[0]
        if problem.variable(row, 0, node) in variables and (module := node.module or node.type)
    )


def _in_order(start: Model, programs: Programs) -> Programs:
    """Words come first, and then the rules as the grammar has them."""
    programs = {**start.semantics.without_defaults(start.grammar, programs), **start.programs}
    order = {module: k for k, module in enumerate(start.grammar.modules)}
    return dict(sorted(programs.items(), key=lambda item: (order.get(item[0], -1), item[0])))


def _examples(cases: Sequence[Case]) -> tuple[Example, ...]:
    return tuple(case.example for case in sorted(cases, key=lambda case: len(case.words)))


def _sample(start: Model, cases: list[Case]) -> list[Case]:
    """The simplest few rows of each module."""
    uses: Counter[str] = Counter()
    shapes: Counter[tuple[int, ...]] = Counter()
    grammar, sample = start.grammar, []
    # The words that have programs of their own, which the rows of one shape may differ in.
    learned = set(start.semantics.learnable(grammar)).intersection(grammar.word_modules)
    words = {grammar.word_modules[module] for module in learned}
    for case in cases:
        shapes[case.derivation] += 1
        if shapes[case.derivation] > _ROWS_A_MODULE and words.isdisjoint(case.words):
            continue
        modules = {start.semantics.module(node) or node.type for node in case.nodes}
        if any(uses[module] < _ROWS_A_MODULE for module in modules):
            uses.update(modules)
            sample.append(case)
    return sample


def _failure(model: Model, case: Case) -> bool | None:
    """None if the programs account for the row. Otherwise, whether they leave it open."""
    is_open = False
    try:
        if case.matches(case.translation(model)):
            return None
    except UnsettledError:
        is_open = True
    except CPGError:
        pass
    # The weights may prefer another parse, which is no fault of the programs.
    if case.parses > 1 and not model.rivals and reproduces_by_some_parse(model, case):
        return None
    return is_open
