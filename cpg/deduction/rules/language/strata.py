"""Strata: the groups of predicates that depend on one another, in order, each with a semiring."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from cpg.deduction import semirings
from cpg.deduction.arithmetic import multiply
from cpg.deduction.hypergraph import Hypergraph, schedule, scheduled_nodes
from cpg.deduction.rules.language.clauses import Clause
from cpg.deduction.rules.language.rules import Rule, items
from cpg.deduction.rules.language.terms import (
    Expression,
    Operation,
    Pattern,
    Predicate,
    Variable,
    at_line,
    line_error,
    show_predicate,
    sign_of,
)
from cpg.deduction.semirings import Semiring
from cpg.errors import DeductionError

_PRODUCTS = {"+": "+", "-": "+", "*": "*", "/": "*"}


class Stratum(NamedTuple):
    number: int  # From the lowest.
    predicates: list[Predicate]
    clauses: list[Clause]
    semiring: Semiring[Any]


class Stratifier:
    """`operators` has the operator and line of each fact that has a rule's operator.

    `least` has the least weight of each predicate's facts, or NaN if they have none, and
    `has_strings` says whether any has a string.
    `override` is a semiring that the user chose in place of the operators' own.
    """

    def __init__(
        self,
        rules: list[Rule],
        operators: Iterable[tuple[Predicate, str, int]],
        least: Mapping[Predicate, float],
        has_strings: bool,
        override: Semiring[Any] | None,
        source: str,
    ) -> None:
        self._override, self._source = override, source
        self._rules: dict[Predicate, list[Rule]] = defaultdict(list)
        self._operators: dict[Predicate, list[tuple[int, str]]] = defaultdict(list)
        for predicate, sign, line in operators:
            self._operators[predicate].append((line, sign))
        for rule in rules:
            self._rules[rule.head.predicate].append(rule)
            self._operators[rule.head.predicate].append((rule.line, rule.operator))
        self.has_strings = has_strings or any(type(leaf) is tuple for leaf in _leaves(rules))
        self._weighted = {predicate for predicate, low in least.items() if not math.isnan(low)}
        # The predicates that may have a negative value, which viterbi's product cannot take.
        self._signed = {predicate for predicate, low in least.items() if low < 0}
        used = _products(rule for rule in rules if rule.operator == "max=")
        self._usual_product = "+" if "+" in used or (self._signed and not used) else "*"

    def strata(self) -> Iterator[Stratum]:
        """Each comes after those that it needs. Predicates with only `:=` facts are in none."""
        predicates = list(self._operators)
        place = {predicate: i for i, predicate in enumerate(predicates)}
        graph: Hypergraph = [[] for _ in predicates]
        for head, edges in zip(predicates, graph):
            for rule in self._rules[head]:
                edges.append((None, tuple(place[p] for p in sorted(rule.needs) if p in place)))
        for number, step in enumerate(schedule(graph)):
            yield self._stratum(number, [predicates[i] for i in scheduled_nodes([step])])

    def semirings(
        self, strata: list[Stratum], predicates: list[Predicate]
    ) -> dict[Predicate, Semiring[Any]]:
        """A predicate that has only facts takes the semiring of a rule that has it as a factor."""
        weighted = semirings.DERIVATION if self.has_strings else semirings.INSIDE
        chosen = {p: weighted if p in self._weighted else semirings.BOOLEAN for p in predicates}
        for stratum in strata:
            factors = {item.predicate for clause in stratum.clauses for item in clause.factors}
            if stratum.semiring is not semirings.BOOLEAN:
                chosen |= dict.fromkeys(factors & chosen.keys(), stratum.semiring)
        for stratum in strata:
            chosen |= dict.fromkeys(stratum.predicates, stratum.semiring)
        return dict.fromkeys(chosen, self._override) if self._override else chosen

    def _stratum(self, number: int, predicates: list[Predicate]) -> Stratum:
        rules = [rule for predicate in predicates for rule in self._rules[predicate]]
        rules.sort(key=lambda rule: rule.line)
        sign, inside = self._operator(predicates), set(predicates)
        if any(map(self._may_be_negative, _leaves(rules))):
            self._signed |= inside
        times = self._product(sign, rules, inside)
        semiring = {
            ":-": semirings.BOOLEAN,
            "min=": semirings.DERIVATION if self.has_strings else semirings.COST,
            "max=": semirings.VITERBI if times == "*" else semirings.LOG_VITERBI,
        }.get(sign, semirings.INSIDE)
        if sign == ":-":
            self._weighted -= inside
        else:
            self._weighted |= inside
        clauses = []
        for rule in rules:
            with at_line(self._source, rule.line):
                clauses.append(self._clause(rule, sign, times))
                _check_recursion(clauses[-1], inside, sign, times)
                self._check_conditions(rule)
        return Stratum(number, predicates, clauses, semiring)

    def _operator(self, predicates: list[Predicate]) -> str:
        """A rule with `:=` has one use for each item, and so suits any sum."""
        signs = sorted(sign for predicate in predicates for sign in self._operators[predicate])
        first_line, first = next((pair for pair in signs if pair[1] != ":="), signs[0])
        for line, sign in signs:
            if sign != first and (sign != ":=" or first == ":-"):
                raise line_error(
                    self._source,
                    line,
                    f"The operator {sign!r} is incompatible with {first!r} on line {first_line}. "
                    "The rules for one predicate, or for predicates that depend on each other, "
                    "need the same operator.",
                )
        if self._override and self._override.keep and first in ("max=", "+="):
            raise DeductionError(
                f"The {self._override.name} semiring adds costs, but this program uses {first}. "
                "Ask for its best proofs, with --top."
            )
        return first

    def _product(self, sign: str, rules: list[Rule], inside: set[Predicate]) -> str:
        """The sign that joins factors. With `max=` it may be either, and recursive rules decide."""
        if sign != "max=":
            return "+" if sign == "min=" else "*"
        recursive = (r for r in rules if any(i.predicate in inside for i in items(*r.weights)))
        used = _products(recursive)
        if not used and inside & self._signed and not self._override:
            return "+"
        used = used or _products(rules) or {self._usual_product}
        return "+" if "+" in used else "*"

    def _may_be_negative(self, leaf: Expression) -> bool:
        if isinstance(leaf, Pattern):
            return leaf.predicate in self._signed
        return isinstance(leaf, Variable) or (isinstance(leaf, int | Decimal) and leaf < 0)

    def _clause(self, rule: Rule, sign: str, times: str) -> Clause:
        if sign not in ("+=", ":="):
            return Clause(rule, times)
        # In a semiring of logarithms or costs, the + of a rule is the product.
        if self._override and self._override.times not in (multiply, operator.and_):
            return Clause(rule, "+" if "+" in _products([rule]) else "*")
        return Clause(rule, times, adds=True)

    def _check_conditions(self, rule: Rule) -> None:
        """In `a += price(X), count(X).` the price would silently count only as a condition."""
        if rule.operator == ":-" or not items(*rule.weights):
            return
        for part in rule.body[: rule.weighted[0]]:
            if isinstance(part, Pattern) and part.predicate in self._weighted:
                raise DeductionError(
                    f"{part.name} has weights, but before a comma it is only a condition. To use "
                    "its weight, join it with * or +. To test that it has one, put it after `for`."
                )


def _check_recursion(clause: Clause, inside: set[Predicate], sign: str, times: str) -> None:
    head = show_predicate(clause.head.predicate)
    for item in clause.negated:
        if item.predicate in inside:
            raise DeductionError(
                f"Negation inside a recursion is not supported: {head} needs "
                f"not {show_predicate(item.predicate)}, which depends on {head}."
            )
    for item in clause.valued:
        if item.predicate in inside:
            raise DeductionError(
                f"Comparing or computing with a value inside its own recursion is not supported: "
                f"{show_predicate(item.predicate)} depends on {head}. With {sign}, it can only be "
                f"a factor that is joined by {',' if sign == ':-' else times!r}."
            )


def _products(rules: Iterable[Rule]) -> set[str]:
    signs = (sign_of(weight) for rule in rules for weight in rule.weights)
    return {_PRODUCTS[sign] for sign in signs if sign in _PRODUCTS}


def _leaves(rules: Iterable[Rule]) -> Iterator[Expression]:
    """The items, variables and constants in the rules' weights, with a -1 for each subtraction."""
    todo = [weight for rule in rules for weight in rule.weights]
    for part in todo:
        if not isinstance(part, Operation):
            yield part
            continue
        if part.sign == "-":
            yield -1
        todo += part.args
