"""The statements of a program, sorted into rules and facts, and the semiring that they choose."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from cpg.deduction import semirings
from cpg.deduction.rules.grounder import constant_factors
from cpg.deduction.rules.joins import check_bound
from cpg.deduction.rules.symbols import Symbols
from cpg.deduction.rules.terms import (
    FACTOR,
    Args,
    Fact,
    FactRun,
    Item,
    Predicate,
    Rule,
    line_error,
    read_number,
    show,
)
from cpg.deduction.semirings import Semiring, Weight
from cpg.errors import DeductionError

Axioms = dict[Predicate, dict[Args, Weight]]  # The facts whose weights are given with `:=`.

# By operator and product. Where no rule has a product, the first for the operator applies.
_SEMIRINGS: dict[tuple[str, str], Semiring[Any]] = {
    (":-", ","): semirings.BOOLEAN,
    ("min=", "+"): semirings.COST,
    ("max=", "*"): semirings.VITERBI,
    ("max=", "+"): semirings.LOG_VITERBI,
    ("+=", "*"): semirings.INSIDE,
}

# One fact of a run: all its text, then its name, arguments, operator and weight.
_FACT = re.compile(r"((\w+)\(([^)]*)\)(?:\s*([a-z:+]+=)\s*(.+?))?\.(?![0-9])\s*)")


class Statements:
    """The text of a program, with its symbols resolved."""

    def __init__(self, parsed: Iterable[Rule | FactRun], symbols: Symbols, source: str) -> None:
        self.symbols, self._source = symbols, source
        self.rules: list[Rule] = []
        self.addends: list[Fact] = []  # The facts with a rule's operator, as in `x += 1. x += 2.`
        self._signs: dict[str, tuple[str, int]] = {}  # The first operator and product, with lines.
        self._line = 0  # The line of the statement that is being read.
        self.axioms = collect_axioms(self._take_axioms(parsed), source)
        self.operator = self._signs.get("operator", ("", 0))[0]
        self.heads = {rule.head.predicate for rule in self.rules}
        self.heads.update((name, len(args)) for name, args, *_ in self.addends)

    def semiring(self, axioms: Axioms) -> Semiring[Any]:
        """The semiring that the signs choose. Where they leave a choice, the weights decide."""
        tables = [*axioms.values(), constant_factors(self.rules)]
        given = chain(*(table.values() for table in tables), (fact[3] for fact in self.addends))
        weights = [weight for weight in given if not isinstance(weight, bool)]
        has_strings = any(isinstance(weight, tuple) for weight in weights)
        if self.operator:
            operator = self.operator
        elif has_strings:
            operator = "min="
        else:
            operator = "+=" if weights else ":-"
        products = [product for sign, product in _SEMIRINGS if sign == operator]
        product, line = self._signs.get("product", (products[0], 0))
        if product not in products:
            raise line_error(
                self._source,
                line,
                f"With {operator}, factors are joined by {' or '.join(map(repr, products))}, not "
                f"{product!r}. For alternatives, write a rule for each.",
            )
        if operator == "min=" and has_strings:
            return semirings.DERIVATION
        negative = (not isinstance(weight, tuple) and weight < 0 for weight in weights)
        if operator == "max=" and "product" not in self._signs and any(negative):
            return semirings.LOG_VITERBI
        return _SEMIRINGS[operator, product]

    def _take_axioms(self, parsed: Iterable[Rule | FactRun]) -> Iterator[Fact]:
        """Yield the axioms, and store the other statements."""
        for statement in parsed:
            self._line = statement.line
            try:
                if isinstance(statement, FactRun):
                    facts = self._split(statement)
                else:
                    facts = self._take_rule(statement)
                for fact in facts:
                    if fact[2] == ":=":
                        yield fact
                    else:
                        self._check_sign("operator", fact[2])
                        self.addends.append(fact)
            except DeductionError as problem:
                raise line_error(self._source, self._line, problem) from None

    def _split(self, run: FactRun) -> Iterator[Fact]:
        constant = self.symbols.__getitem__
        for text, name, args, operator, number in _FACT.findall(run.text):
            weight = read_number(number) if number else True
            yield name, tuple(map(constant, args.split(","))), operator or ":=", weight, self._line
            self._line += text.count("\n")

    def _take_rule(self, rule: Rule) -> Iterator[Fact]:
        """Store a rule, or yield it if it is only a fact."""
        named = self.symbols.named
        if not rule.head.args and isinstance(named.get(rule.head.name), str):
            return  # It names a piece of text, which is no item.
        head, body = self.symbols.resolve(rule.head), tuple(map(self.symbols.resolve, rule.body))
        for factor in body:
            text = factor.args[0] if factor.predicate == FACTOR else None
            if not factor.args:
                text = named.get(factor.name)
            if isinstance(text, str):
                raise DeductionError(
                    f"The text {show(text)[:40]} is not a weight. Text can be an argument, or the "
                    'one value of a name, as in start := "home".'
                )
        check_bound(head, body)
        if rule.value is not None and not isinstance(rule.value, str):
            yield head.name, head.args, rule.operator, rule.value, rule.line
            return
        if rule.operator == ":=":
            raise DeductionError("A fact takes one constant. For a rule, use :-, min=, max= or +=.")
        self._check_sign("operator", rule.operator)
        if rule.product:
            self._check_sign("product", rule.product)
        self.rules.append(rule._replace(head=head, body=body))

    def _check_sign(self, kind: str, sign: str) -> None:
        first, line = self._signs.setdefault(kind, (sign, self._line))
        if sign != first:
            raise DeductionError(
                f"The {kind} {sign!r} is incompatible with {first!r} on line {line}. "
                "A program has one semiring."
            )


def collect_axioms(facts: Iterable[Fact], source: str) -> Axioms:
    """The facts of one file, which must not give an item two weights."""
    axioms: Axioms = defaultdict(dict)
    for name, args, _, weight, line in facts:
        earlier = axioms[name, len(args)].setdefault(args, weight)
        if earlier != weight or (earlier is True) != (weight is True):  # In Python, True == 1.
            raise line_error(
                source,
                line,
                f"{Item(name, args)} is given the weight {show(weight)}, but already has "
                f"{show(earlier)}. Keep one of them.",
            )
    return dict(axioms)
