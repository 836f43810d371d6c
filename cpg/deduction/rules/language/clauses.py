"""From a rule to a clause: the items to join, the tests on them, and the products to add up."""

from cpg.deduction.rules.language.rules import Rule, fold, is_test, items
from cpg.deduction.rules.language.terms import (
    FACTOR,
    Expression,
    Operation,
    Pattern,
    Variable,
    sign_of,
)
from cpg.errors import DeductionError

MAX_PRODUCTS = 100  # In one rule, with its brackets multiplied out.

Product = tuple[int, ...]  # Its factors, as places among a clause's items.


class Clause:
    """`times` is the sign of the semiring's product. With `adds`, + and - stand for its sum.

    An item that those signs join to the others is a factor, which the solver deals with. Any other
    arithmetic is done while grounding, so the items in it must have their values by then.
    """

    def __init__(self, rule: Rule, times: str = "*", adds: bool = False) -> None:
        self.line, self._times, self._adds = rule.line, times, adds
        self.has_one_value = rule.operator == ":="
        self.items: list[Pattern] = []
        self.values: dict[int, Variable] = {}  # For each item whose value is read, by its place.
        self.tests: list[tuple[Operation, int]] = []  # Each with the number of items before it.
        self.products: list[Product] = [()]
        for place, part in enumerate(rule.body):
            if place in rule.weighted:
                self.products = _multiply(self.products, self._expand(part))
            elif not is_test(part):
                self._add(part)
            else:
                read = self._read_arguments if part.sign == "not" else self._read
                test = Operation(part.sign, tuple(map(read, part.args)))
                self.tests.append((test, len(self.items)))
        self.head = self._read_arguments(rule.head)

    @property
    def factors(self) -> list[Pattern]:
        return [self.items[place] for place in sorted({p for ps in self.products for p in ps})]

    @property
    def negated(self) -> list[Pattern]:
        return [test.args[0] for test, _ in self.tests if test.sign == "not"]

    @property
    def valued(self) -> list[Pattern]:
        return [self.items[place] for place in self.values]

    def _expand(self, weight: Expression) -> list[Product]:
        """A weight as a sum of products."""
        if weight is True:
            return [()]
        if isinstance(weight, Pattern):
            return [(self._add(weight),)]
        sign = sign_of(weight)
        if (self._times, sign) in (("+", "-"), ("*", "/")):
            inverse = Operation(sign, (0 if sign == "-" else 1, weight.args[1]))
            return _multiply(self._expand(weight.args[0]), self._expand_number(inverse))
        if sign == self._times:
            return _multiply(*map(self._expand, weight.args))
        if self._adds and sign in ("+", "-") and items(weight):
            left, right = map(self._expand, weight.args)
            if sign == "-":
                right = _multiply(self._expand_number(-1), right)
            return left + right
        return self._expand_number(weight)

    def _expand_number(self, weight: Expression) -> list[Product]:
        return [(self._add(Pattern(FACTOR[0], (fold(weight),))),)]

    def _add(self, item: Pattern) -> int:
        self.items.append(self._read_arguments(item))
        return len(self.items) - 1

    def _read_arguments(self, item: Pattern) -> Pattern:
        return Pattern(item.name, tuple(map(self._read, item.args)))

    def _read(self, expression: Expression) -> Expression:
        """Replace each item in an expression with a variable for its value."""
        if isinstance(expression, Pattern):
            place = self._add(expression)
            self.values[place] = Variable("value", place)
            return Operation("value", (self.values[place],))
        if isinstance(expression, Operation):
            return Operation(expression.sign, tuple(map(self._read, expression.args)))
        return expression


def _multiply(left: list[Product], right: list[Product]) -> list[Product]:
    if len(left) * len(right) > MAX_PRODUCTS:
        raise DeductionError(f"Multiplied out, this rule has more than {MAX_PRODUCTS} products.")
    return [a + b for a in left for b in right]
