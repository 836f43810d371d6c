"""From a statement to a rule: which names are items, which parts are conditions, what is known."""

from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

from cpg.deduction.rules.language.numbers import ARITHMETIC, number
from cpg.deduction.rules.language.symbols import Symbols
from cpg.deduction.rules.language.terms import (
    COMPARISONS,
    TRUTH,
    Expression,
    Numeral,
    Operation,
    Pattern,
    Predicate,
    Statement,
    Variable,
    as_argument,
    parts,
    read_number,
    show,
    show_predicate,
    sign_of,
)
from cpg.errors import DeductionError

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Rule(NamedTuple):
    """The body is in written order. `weighted` has the places of its parts that give the value.

    The other parts are conditions. In a rule, every Pattern is an item.
    """

    head: Pattern
    operator: str
    body: tuple[Expression, ...]
    weighted: tuple[int, ...]
    line: int

    @property
    def weights(self) -> list[Expression]:
        return [self.body[place] for place in self.weighted]

    @property
    def needs(self) -> set[Predicate]:
        return {item.predicate for item in items(*self.head.args, *self.body)}

    @property
    def is_fact(self) -> bool:
        if len(self.body) != 1 or not self.weighted or sign_of(self.body[0]):
            return False
        inside = parts(*self.head.args, *self.body)
        return not any(isinstance(part, Variable | Pattern) for part in inside)


def items(*expressions: Expression) -> list[Pattern]:
    return [part for part in parts(*expressions) if isinstance(part, Pattern)]


def is_test(expression: Expression) -> bool:
    return sign_of(expression) in (*COMPARISONS, "not")


class Resolver:
    """Gives the names in statements their meanings, and works out what has no variables."""

    def __init__(self, symbols: Symbols, defined: Collection[Predicate]) -> None:
        self.symbols, self._defined = symbols, defined

    def rule(self, statement: Statement) -> Rule:
        head, operator, written, conditions, line = statement
        body = tuple(map(self._part, written + conditions))
        weighted = tuple(place for place in range(len(written)) if not is_test(body[place]))
        if operator != ":-":
            weighted = weighted[-1:]
        rule = Rule(self._item(head), operator, body, weighted, line)
        if rule.is_fact:
            return rule
        if operator == ":=" and len(body) == 1 and self._is_atom(body[0]):
            raise _not_a_weight(body[0].name)
        if any(part is False for part in body):
            raise DeductionError("Use false alone, as the value of a fact.")
        for place, part in enumerate(body):
            if place not in weighted and not (is_test(part) or isinstance(part, Pattern)):
                raise DeductionError(
                    "Only the last part of this rule is its weight. A condition, before a comma "
                    "or after `for`, is an item, a comparison or a negation."
                )
        if operator == ":=" and rule.weights in ([], [True]):
            return rule._replace(operator=":-")
        if not weighted and operator != ":-":
            raise DeductionError("This rule has only conditions. Add a weight after a comma.")
        if operator == ":-" and any(sign_of(part) and items(part) for part in rule.weights):
            raise DeductionError("With :-, factors are joined by commas, and not by arithmetic.")
        return rule

    def query(self, pattern: Pattern) -> Pattern:
        pattern = self._item(pattern)
        if inner := items(*pattern.args):
            raise DeductionError(
                f"{inner[0].name} has no fixed value, so it cannot be an argument of a query."
            )
        return pattern

    def _is_atom(self, part: Expression) -> bool:
        return isinstance(part, Pattern) and not part.args and part.predicate not in self._defined

    def _item(self, pattern: Pattern) -> Pattern:
        return Pattern(pattern.name, tuple(map(self._argument, pattern.args)))

    def _part(self, part: Expression) -> Expression:
        if isinstance(part, Pattern) and part.name == "not" and part.predicate not in self._defined:
            return self._negation(part.args)
        sign = sign_of(part)
        if sign in COMPARISONS:
            left, right = part.args
            return Operation(sign, (self._side(sign, left, right), self._side(sign, right, left)))
        if sign == "not":
            return self._negation(part.args)
        if part in TRUTH:
            return TRUTH[part]
        # Beside items, a sign may be the semiring's own, and so is not worked out here.
        return self._weight(part) if items(part) else fold(self._weight(part))

    def _negation(self, args: tuple[Expression, ...]) -> Operation:
        inner = self._part(args[0]) if len(args) == 1 else None
        if isinstance(inner, Pattern):
            return Operation("not", (inner,))
        if isinstance(inner, Operation) and inner.sign in COMPARISONS and not items(inner):
            return Operation(_OPPOSITES[inner.sign], inner.args)
        raise DeductionError(
            "Negation of anything but one item is not supported. Give that part its own rule."
        )

    def _side(self, sign: str, part: Expression, other: Expression) -> Expression:
        """One side of a comparison. A name that is compared with a number is an item."""
        if isinstance(part, Pattern) and not part.args and part.name not in self.symbols.named:
            if other in TRUTH and part.predicate in self._defined:
                raise DeductionError(
                    f"Comparing with {other.name} is not supported. Write {part.name} or "
                    f"not {part.name}."
                )
            if isinstance(other, Numeral | Operation) and part not in TRUTH:
                return part
        return self._argument(part) if sign in ("==", "!=") else self._operand(part)

    def _weight(self, part: Expression) -> Expression:
        """Here every name is an item."""
        if isinstance(part, Pattern):
            if part in TRUTH:
                raise DeductionError("Use true or false alone, and not in arithmetic.")
            if part.args or not isinstance(self.symbols.named.get(part.name), str):
                return self._item(part)
            part = self.symbols.named[part.name]
        if isinstance(part, str):
            raise _not_a_weight(part)
        match part:
            case Numeral(text):
                return read_number(text)
            case Operation(",", (Numeral(text), str(words))):
                return read_number(text), words
            case Operation(sign, args):
                return _arithmetic(sign, tuple(map(self._weight, args)))
        return part

    def _operand(self, part: Expression) -> Expression:
        """Here a name without arguments is an item only if the program works out its value."""
        match part:
            case Numeral(text):
                return read_number(text)
            case Pattern(name, ()) if name not in self.symbols.computed:
                return self.symbols.constant(name)
            case Pattern():
                return self._item(part)
            case Operation(sign, args):
                operands = tuple(map(self._operand, args))
                if sign in ARITHMETIC:
                    operands = tuple(
                        number(x) if isinstance(x, str | float) else x for x in operands
                    )
                return fold(_arithmetic(sign, operands))
        return part

    def _argument(self, part: Expression) -> Expression:
        if isinstance(part, Numeral):
            return self.symbols.constant(part.text)
        if part == Pattern("goal"):
            return self.symbols.constant("goal")
        if isinstance(part, Pattern) and part.args and part.predicate not in self._defined:
            raise DeductionError(
                f"Nested terms and built-in functions, such as {part.name}(...), are not "
                f"supported, and no fact or rule gives {show_predicate(part.predicate)} a value."
            )
        value = self._operand(part)
        return as_argument(value) if isinstance(value, Decimal) else value


def _not_a_weight(text: str) -> DeductionError:
    return DeductionError(
        f"The text {show(text)[:40]} is not a weight, and items with text for a value are not "
        'supported. Text can be an argument, or the one value of a name, as in start := "home".'
    )


def _arithmetic(sign: str, args: tuple[Expression, ...]) -> Expression:
    if sign == ",":
        raise DeductionError(
            'Commas in brackets (tuples) are not supported, except in a weight such as (1, "a").'
        )
    if sign not in ARITHMETIC:
        raise DeductionError(
            "A comparison or a negation inside another expression is not supported. "
            "Set it apart with a comma."
        )
    return Operation(sign, args)


def fold(expression: Expression) -> Expression:
    """Work out the arithmetic on constants."""
    if not isinstance(expression, Operation):
        return expression
    args = tuple(map(fold, expression.args))
    if all(isinstance(arg, int | Decimal) for arg in args):
        return ARITHMETIC[expression.sign](*args)
    return Operation(expression.sign, args)
