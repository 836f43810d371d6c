"""Writing the code of a join: its lines, and the arithmetic that binds and checks variables.

The code is made of fixed text and numbered names. Every name and constant of the user's program
reaches it as a parameter, so none is ever run, and rules of one shape share code.
"""

from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from cpg.deduction.arithmetic import Number
from cpg.deduction.rules.language import numbers
from cpg.deduction.rules.language.terms import (
    Expression,
    Operation,
    Variable,
    as_argument,
    variables,
)


class Code:
    """A function in the making. Methods that work out a value return its name in the code.

    Where `matching` is true, a word in arithmetic is no match. Elsewhere it is an error.
    """

    def __init__(self) -> None:
        self.depth = 0
        self.bound: dict[Variable, str] = {}
        self._lines: list[str] = []
        self._parameters: list[object] = []

    def function(self) -> Callable[[], None]:
        names = ", ".join(f"p{i}" for i in range(len(self._parameters)))
        source = "\n".join([f"def join({names}):", *self._lines])
        return partial(_compile(source), *self._parameters)

    def line(self, code: str) -> None:
        self._lines.append(" " * (1 + self.depth) + code)

    def open(self, header: str) -> None:
        """Start a block. It lasts until `depth` is lowered."""
        self.line(header)
        self.depth += 1

    def when(self, test: str, statements: Iterable[str]) -> None:
        self.line(f"if {test}: {'; '.join(statements)}")

    def assign(self, code: str) -> str:
        name = f"v{len(self._lines)}"
        self.line(f"{name} = {code}")
        return name

    def require(self, test: str) -> None:
        self.when(f"not ({test})", ["continue"])

    def parameter(self, value: object) -> str:
        self._parameters.append(value)
        return f"p{len(self._parameters) - 1}"

    def call(self, function: Callable[..., object], *args: str) -> str:
        return f"{self.parameter(function)}({', '.join(args)})"

    def unknowns(self, expression: Expression) -> set[Variable]:
        return variables(expression) - self.bound.keys()

    def value(self, expression: Expression, matching: bool = False) -> str:
        if isinstance(expression, Variable):
            return self.bound[expression]
        if not isinstance(expression, Operation):
            return self.parameter(expression)
        sign, args = expression
        operands = [self.number(arg, matching) for arg in args]
        if sign == "value":
            return operands[0]
        if sign in ("+", "-"):
            return self.assign(f" {sign} ".join(operands))
        return self.assign(self.call(numbers.ARITHMETIC[sign], *operands))

    def number(self, expression: Expression, matching: bool = False) -> str:
        name = self.value(expression, matching)
        if isinstance(expression, Operation | int | Decimal):
            return name
        return self._to_number(name, matching)

    def argument(self, expression: Expression, matching: bool = False) -> str:
        name = self.value(expression, matching)
        return self._unless_whole(name, as_argument) if isinstance(expression, Operation) else name

    def compare(self, sign: str, left: Expression, right: Expression) -> None:
        a, b = self.value(left), self.value(right)
        if sign not in ("==", "!="):
            general = f"{self.call(numbers.difference, a, b)} {sign} 0"
        elif isinstance(left, Operation) or isinstance(right, Operation):
            general = f"{self.call(numbers.equal_numbers, a, b)} {sign} True"
        else:
            general = f"{a} {sign} {b}"
        self.require(f"{a} {sign} {b} if type({a}) is type({b}) is int else {general}")

    def can_solve(self, expression: Expression) -> bool:
        unknowns = self.unknowns(expression)
        return len(unknowns) == 1 and bool(_coefficient(expression, *unknowns))

    def solve(self, expression: Expression, actual: str) -> None:
        """Bind the one unknown of an expression, so that the expression has the actual value."""
        (unknown,) = self.unknowns(expression)
        if expression != unknown:
            self.bound[unknown] = self.parameter(0)
            rest = self.value(expression, matching=True)
            actual = self.assign(f"{self._to_number(actual, matching=True)} - {rest}")
            coefficient = _coefficient(expression, unknown)
            if coefficient != 1:
                actual = self.assign(self.call(_quotient, actual, self.parameter(coefficient)))
                self.require(f"{actual} is not None")
            actual = self._unless_whole(actual, as_argument)
        self.bound[unknown] = actual

    def _to_number(self, name: str, matching: bool) -> str:
        name = self._unless_whole(name, numbers.number_to_match if matching else numbers.number)
        if matching:
            self.require(f"{name} is not None")
        return name

    def _unless_whole(self, name: str, function: Callable[[Any], object]) -> str:
        return self.assign(f"{name} if type({name}) is int else {self.call(function, name)}")


def as_tuple(names: Iterable[str]) -> str:
    return "(" + "".join(f"{name}, " for name in names) + ")"


@lru_cache(maxsize=1024)
def _compile(source: str) -> Callable[..., None]:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    function: Callable[..., None] = namespace["join"]
    return function


def _coefficient(expression: Expression, unknown: Variable) -> Number | None:
    """What the unknown is multiplied by, if the expression is linear and that is a constant."""
    if unknown not in variables(expression):
        return 0
    if expression == unknown:
        return 1
    sign, args = expression
    if sign not in ("+", "-", "*"):
        return None
    constants = [arg for arg in args if sign == "*" and isinstance(arg, int | Decimal)]
    if sign == "*" and not constants:
        return None
    a, b = (arg if arg in constants else _coefficient(arg, unknown) for arg in args)
    return None if a is None or b is None else numbers.ARITHMETIC[sign](a, b)


def _quotient(product: Number, coefficient: Number) -> Number | None:
    """`2 * X` matches only the even numbers."""
    if coefficient == -1:
        return -product
    return None if product % coefficient else product // coefficient
