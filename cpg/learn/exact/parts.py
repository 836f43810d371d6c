"""A large grammar, learned a part at a time: the search grows much faster than its modules.

Each part adds a few modules, and has every example that needs no others. What many examples settle
is then frozen. The result must still reproduce every example.
"""

from collections import Counter, defaultdict
from collections.abc import Set
from dataclasses import replace

from cpg.example import Example
from cpg.learn.cases import Case
from cpg.learn.exact.learner import EXAMPLES_A_MODULE, FEW, Exact, shortest_examples
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy

RULES_A_PART = 16
WORDS_A_RULE = 4  # A word is this much easier to learn.
# A type seen with fewer of its rules may trade constants with the rules above it.
RULES_A_TYPE = 3
_STEPS = 40_000


def in_parts(exact: Exact, cases: list[Case]) -> Model | None:
    """None if the task is small, or if this fails: the search over the whole then decides."""
    if len(cases) <= FEW or not isinstance(exact.semantics, Copy):
        return None
    needs = {
        case: frozenset(filter(None, map(exact.semantics.module, case.nodes))) for case in cases
    }
    every = frozenset().union(*needs.values())
    if _size(exact, every.difference(exact.frozen)) <= 2 * RULES_A_PART:
        return None
    admitted = set(exact.frozen)
    examples: set[Example] = set()
    while True:
        admitted |= _next_modules(exact, [some - admitted for some in needs.values()])
        last = admitted >= every
        part = [c for c in cases if needs[c] <= admitted and not needs[c] <= exact.frozen.keys()]
        model = exact.learn_within(cases if last else part, _STEPS)
        if model is None:
            return None
        examples.update(model.examples)
        if last:
            needed = [case for case in cases if case.example in examples]
            return replace(model, examples=shortest_examples(needed))
        uses = Counter(module for case in part for module in needs[case])
        thin = _thin_types(exact, admitted, every)
        sure = {
            module: program
            for module, program in model.programs.items()
            if uses[module] >= EXAMPLES_A_MODULE
            and module not in model.rivalled
            and not any(thin & {r.head, *r.children} for r in exact.grammar.modules.get(module, ()))
        }
        exact = replace(exact, semantics=model.semantics, frozen={**exact.frozen, **sure})


def _size(exact: Exact, modules: Set[str]) -> float:
    rules = sum(module in exact.grammar.modules for module in modules)
    return rules + (len(modules) - rules) / WORDS_A_RULE


def _next_modules(exact: Exact, lacking: list[frozenset[str]]) -> set[str]:
    """Those of the examples that lack the fewest, the commonest first."""
    counts = Counter(lacking)
    new: set[str] = set()
    for some in sorted(counts, key=lambda some: (len(some), -counts[some])):
        if not new or _size(exact, new | some) <= RULES_A_PART:
            new |= some
    return new


def _thin_types(exact: Exact, admitted: Set[str], every: Set[str]) -> set[str]:
    modules = defaultdict(set)
    for rule in exact.grammar.rules:
        if rule.module in every:
            modules[rule.head].add(rule.module)
    return {t for t, own in modules.items() if len(own & admitted) < min(RULES_A_TYPE, len(own))}
