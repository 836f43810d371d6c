"""The parts of a rule program, and how they are written."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from cpg.deduction.arithmetic import Number, without_noise
from cpg.errors import DeductionError

MAX_NUMBER_LENGTH = 300  # Characters, so that any whole number also fits in a float.

Constant = str | int | float  # An atom is the same constant as the string that spells it.
Predicate = tuple[str, int]  # A name and a number of arguments.
Expression = Any  # A constant, a weight, a Variable, a Pattern or an Operation.

# A factor that is not an item is a fact of this predicate, with its weight as its argument.
FACTOR: Predicate = ("", 1)

ATOM = re.compile(r"[a-z]\w*")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_NO_BREAK_SPACES = "\u00a0\u2007\u202f"


class Item(NamedTuple):
    """A term without variables, such as `edge(a, b)`."""

    name: str
    args: tuple[Any, ...] = ()

    def __str__(self) -> str:
        name, args = self
        if not name:
            return show(args[0])
        return f"{name}({', '.join(map(show_argument, args))})" if args else name


@dataclass(frozen=True)
class Variable:
    """One that the user did not name, such as `_`, has a number that sets it apart."""

    name: str
    number: int = 0


@dataclass(frozen=True)
class Numeral:
    """A number as it is spelled, since 007 may stand for a cell of a file."""

    text: str


class Pattern(NamedTuple):
    """A term whose arguments are expressions. With none, it may also turn out to be an atom."""

    name: str
    args: tuple[Expression, ...] = ()

    @property
    def predicate(self) -> Predicate:
        return self.name, len(self.args)


TRUTH = {Pattern("true"): True, Pattern("false"): False}


class Operation(NamedTuple):
    """Arithmetic, a comparison, `not`, or a cost with a string, whose sign is a comma."""

    sign: str
    args: tuple[Expression, ...]


class Statement(NamedTuple):
    """A rule or a fact. The body is what commas separate, and the conditions follow `for`."""

    head: Pattern
    operator: str
    body: tuple[Expression, ...]
    conditions: tuple[Expression, ...]
    line: int


def sign_of(expression: Expression) -> str:
    return expression.sign if isinstance(expression, Operation) else ""


def parts(*expressions: Expression) -> Iterator[Expression]:
    """Each expression, and everything inside it."""
    for expression in expressions:
        yield expression
        if isinstance(expression, Pattern | Operation):
            yield from parts(*expression.args)


def variables(*expressions: Expression) -> set[Variable]:
    return {part for part in parts(*expressions) if isinstance(part, Variable)}


def line_error(source: str, line: int, problem: object) -> DeductionError:
    return DeductionError(f"{source}, line {line}: {problem}")


@contextmanager
def at_line(source: str, line: int) -> Iterator[None]:
    try:
        yield
    except DeductionError as problem:
        raise line_error(source, line, problem) from None


def read_number(text: str) -> Number:
    """The exact value of text that matches NUMBER."""
    if len(text) <= MAX_NUMBER_LENGTH:
        if "e" not in text and "E" not in text:
            return (Decimal(text) or Decimal(0)) if "." in text else int(text)
        if 0 < abs(float(text)) < math.inf:
            return Decimal(text)
        if not text.lower().partition("e")[0].strip("+-0."):
            return Decimal(0)
    raise DeductionError(f"The number {text[:40]} is too long, too large or too small.")


def normalized(text: str) -> str:
    """Text that looks the same is the same, however its accents and spaces were saved."""
    for space in _NO_BREAK_SPACES:
        text = text.replace(space, " ")
    return unicodedata.normalize("NFC", text)


def as_argument(number: Number) -> int | float:
    """2.0 becomes 2, as the two are one constant."""
    if type(number) is int:
        return number
    number = without_noise(number)
    return int(number) if number == int(number) else float(number)


def show_predicate(predicate: Predicate) -> str:
    return "{}/{}".format(*predicate)


def show_argument(value: object) -> str:
    if isinstance(value, str) and not ATOM.fullmatch(value):
        return show(value)
    return str(value)


def show(value: object) -> str:
    """A value as text. Fractional numbers get 12 digits."""
    if isinstance(value, (float, Decimal)):
        return f"{float(value) + 0.0:.12g}"  # Adding 0.0 removes the sign of -0.0.
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        # str() refuses more than 4,300 digits.
        return str(value if value.bit_length() < 1000 else Decimal(value))
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, frozenset):
        return "{" + ", ".join(sorted(map(show, value))) + "}"
    if isinstance(value, tuple):
        if all(isinstance(part, str) for part in value):
            return show(" ".join(value))
        return "(" + ", ".join(map(show, value)) + ")"
    return str(value)
