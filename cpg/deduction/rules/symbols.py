"""What the atoms and numerals in arguments stand for, as `source := 1.` names a constant."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal

from cpg.deduction.rules.terms import (
    FACTOR,
    NUMBER,
    Args,
    Constant,
    Expression,
    FactRun,
    Monomial,
    Pattern,
    Predicate,
    Rule,
    Symbol,
    as_argument,
    polynomial,
    read_number,
    whole_number,
)
from cpg.deduction.semirings import Weight
from cpg.errors import DeductionError

# The value of each item without arguments. It is None if the item is not a constant.
Named = dict[str, Constant | None]


def named_constants(
    statements: Iterable[Rule | FactRun], added: Mapping[Predicate, Mapping[Args, Weight]]
) -> Named:
    """Items that are just true or false are left out, so their names stay atoms, as in Prolog."""
    rules = [s for s in statements if isinstance(s, Rule) and not s.head.args]
    items = {rule.head.name for rule in rules}
    axioms: dict[str, set[Weight | str]] = defaultdict(set)
    computed = set()
    for rule in rules:
        name, factor = rule.head.name, rule.body[0]
        if rule.operator == ":-" or isinstance(rule.value, bool):
            continue
        if rule.operator != ":=":
            computed.add(name)
        elif rule.value is not None:
            axioms[name].add(rule.value)
        elif len(rule.body) == 1 and not factor.args and factor.name not in items:
            axioms[name].add(factor.name)  # In `start := home.` the body is an atom.
    for (name, arity), table in added.items():
        if arity == 0 and not isinstance(table[()], bool):
            axioms[name] = {table[()]}
    named = {name: _constant(values) for name, values in axioms.items()} | dict.fromkeys(computed)
    if not isinstance(named.get("goal"), int | float):
        named.pop(
            "goal", None
        )  # It is the answer, so in `goal min= far(goal).` it is also a place.
    return named


def _constant(values: set[Weight | str]) -> Constant | None:
    match list(values):
        case [str(text)]:
            return text
        case [int() | Decimal() as number]:
            return as_argument(number)
    return None


class Symbols(dict[str, Constant]):
    """The constant for each argument, by its spelling in the program or in a query.

    `numerals` are the cells of files that are text although they look like numbers. If 007 is
    among them, then 007 in the program means that cell, and not the number 7.
    """

    def __init__(self, named: Named, numerals: Iterable[str]) -> None:
        self.named, self.numerals = named, frozenset(numerals)

    def __missing__(self, spelling: str) -> Constant:
        text = spelling.strip()
        if text.startswith('"'):
            return text[1:-1]
        if NUMBER.fullmatch(text) and text not in self.numerals:
            value: Constant | None = as_argument(read_number(text))
        else:
            value = self.named.get(text, text)
        if value is None:
            raise DeductionError(
                f"{text} is used as an argument, but it is an item with no fixed value. "
                f'For a constant, define it only as in {text} := 1. For the word, write "{text}".'
            )
        self[spelling] = value
        return value

    def resolve(self, pattern: Pattern) -> Pattern:
        """Replace the symbols in a pattern's arguments with their values."""
        if pattern.predicate == FACTOR:
            return pattern
        return Pattern(pattern.name, tuple(map(self._argument, pattern.args)))

    def _argument(self, expression: Constant | Expression) -> Constant | Expression:
        if not isinstance(expression, Expression):
            return self[str(expression)] if isinstance(expression, int) else expression
        if isinstance(name := expression.variable, Symbol):
            return self[str(name)]
        return polynomial(self._monomial(*monomial) for monomial in expression.monomials)

    def _monomial(self, coefficient: int, names: tuple[str, ...]) -> Monomial:
        for name in names:
            if isinstance(name, Symbol):
                coefficient *= whole_number(self[str(name)])
        return coefficient, tuple(name for name in names if not isinstance(name, Symbol))
