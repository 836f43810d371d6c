"""The parts of a rule program, and how they are written."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from cpg.deduction.arithmetic import Number
from cpg.deduction.semirings import Weight
from cpg.errors import DeductionError

MAX_NUMBER_LENGTH = 300  # Characters, so that any whole number also fits in a float.
MAX_EXPRESSION_SIZE = 100  # Monomials and variables, with the brackets multiplied out.

Constant = str | int | float  # An atom is the same constant as the string that spells it.
Args = tuple[Any, ...]  # Constants; in a pattern also expressions, and for FACTOR a weight.
Predicate = tuple[str, int]  # A name and a number of arguments.
Monomial = tuple[int, tuple[str, ...]]  # A coefficient times some variables or symbols.
# A name, arguments, an operator, a weight and a line. It is a plain tuple, as there are millions.
Fact = tuple[str, Args, str, Weight, int]

# A constant factor is a fact of this predicate, with its weight as its argument.
FACTOR: Predicate = ("", 1)

ATOM = re.compile(r"[a-z]\w*")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class Symbol(str):
    """An atom or a numeral in an argument, whose meaning depends on the rest of the program."""


class Item(NamedTuple):
    """A term without variables, such as `edge(a, b)`."""

    name: str
    args: Args = ()

    def __str__(self) -> str:
        if not self.name:
            return show(self.args[0])
        if not self.args:
            return self.name
        return f"{self.name}({', '.join(map(_show_argument, self.args))})"


@dataclass(frozen=True)
class Expression:
    """An argument with variables or symbols, as a polynomial."""

    monomials: tuple[Monomial, ...]

    @property
    def variables(self) -> set[str]:
        return {name for _, names in self.monomials for name in names}

    @property
    def variable(self) -> str | None:
        """The variable's name if there is no arithmetic, so that it can stand for any constant."""
        match self.monomials:
            case ((1, (name,)),):
                return name
        return None


def polynomial(monomials: Iterable[Monomial]) -> int | Expression:
    """Add up monomials. If no variable is left, the result is a plain number."""
    totals: Counter[tuple[str, ...]] = Counter()
    for coefficient, names in monomials:
        totals[tuple(sorted(names))] += coefficient
    kept = tuple((total, names) for names, total in totals.items() if total)
    size = sum(1 + len(names) + total.bit_length() // 64 for total, names in kept)
    if size > MAX_EXPRESSION_SIZE:
        raise DeductionError(f"An argument has more than {MAX_EXPRESSION_SIZE} parts.")
    return Expression(kept) if any(names for _, names in kept) else totals[()]


def whole_number(value: Constant) -> int:
    if not isinstance(value, int):
        raise DeductionError(
            f"Arithmetic in arguments is on whole numbers, and {_show_argument(value)} is not one."
        )
    return value


class Pattern(NamedTuple):
    """A term whose arguments are constants or expressions."""

    name: str
    args: Args

    @property
    def predicate(self) -> Predicate:
        return self.name, len(self.args)

    @property
    def expressions(self) -> list[Expression]:
        return [arg for arg in self.args if isinstance(arg, Expression)]


class Rule(NamedTuple):
    head: Pattern
    operator: str
    body: tuple[Pattern, ...]
    product: str  # What stands between the factors, if there are several.
    line: int

    @property
    def value(self) -> Weight | str | None:
        """The body, if it is just one constant."""
        if len(self.body) == 1 and self.body[0].predicate == FACTOR:
            value: Weight | str = self.body[0].args[0]
            return value
        return None


class FactRun(NamedTuple):
    """Consecutive plain facts, whose syntax has been checked, and the line of the first."""

    text: str
    line: int


def line_error(source: str, line: int, problem: object) -> DeductionError:
    return DeductionError(f"{source}, line {line}: {problem}")


@lru_cache(maxsize=4096)
def read_number(text: str) -> Number:
    """The exact value of text that matches NUMBER."""
    if len(text) <= MAX_NUMBER_LENGTH:
        if text.lstrip("+-").isdigit():
            return int(text)
        if 0 < abs(float(text)) < math.inf:
            return Decimal(text)
        if not text.lower().partition("e")[0].strip("+-0."):
            return Decimal(0)
    raise DeductionError(f"The number {text[:40]} is too long, too large or too small.")


def composed(text: str) -> str:
    """An accented letter is the same whether it was saved as one character or as two."""
    return unicodedata.normalize("NFC", text)


def as_argument(number: Number) -> int | float:
    """2.0 becomes 2. The two are one constant, and only the second can be used in arithmetic."""
    return int(number) if number == int(number) else float(number)


def _show_argument(value: object) -> str:
    if isinstance(value, str) and not ATOM.fullmatch(value):
        return show(value)
    return str(value)


def show(value: object) -> str:
    """A value as text. Fractional numbers get 12 digits."""
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int):
        return str(Decimal(value))  # str() refuses more than 4,300 digits.
    if isinstance(value, float | Decimal):
        return f"{float(value) + 0.0:.12g}"  # Adding 0.0 removes the sign of -0.0.
    if isinstance(value, frozenset):
        return "{" + ", ".join(sorted(map(show, value))) + "}"
    if isinstance(value, tuple):
        if all(isinstance(part, str) for part in value):
            return show(" ".join(value))
        return "(" + ", ".join(map(show, value)) + ")"
    return str(value)
