"""The parts of a rule program, and how they are written."""

import json
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from cpg.errors import DeductionError

MAX_NUMBER_LENGTH = 300  # Characters, so that any whole number also fits in a float.

Constant = str | int | float  # An atom is the same constant as the string that spells it.
Weight = bool | float | tuple[float, str]  # True is the semiring's one.
Predicate = tuple[str, int]  # A name and a number of arguments.

# A constant factor is an axiom of this predicate, with its weight as its argument.
FACTOR: Predicate = ("", 1)

ATOM = re.compile(r"[a-z]\w*")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class Item(NamedTuple):
    """A term without variables, such as `edge(a, b)`."""

    name: str
    args: tuple[Any, ...] = ()

    def __str__(self) -> str:
        if not self.name:
            return show(self.args[0])
        if not self.args:
            return self.name
        return f"{self.name}({', '.join(map(_show_argument, self.args))})"


@dataclass(frozen=True)
class Expression:
    """An argument with variables: a sum of terms, each a coefficient times some variables."""

    terms: tuple[tuple[int, tuple[str, ...]], ...]

    @property
    def variables(self) -> set[str]:
        return {name for _, names in self.terms for name in names}

    @property
    def variable(self) -> str | None:
        """The variable's name if there is no arithmetic, so that it can stand for any constant."""
        match self.terms:
            case ((1, (name,)),):
                return name
        return None


class Pattern(NamedTuple):
    """A term whose arguments are constants or expressions."""

    name: str
    args: tuple[Any, ...]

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


# A name, arguments, an operator, a weight and a line. Plain, as a file may hold millions.
Fact = tuple[str, tuple[Any, ...], str, Weight, int]


def number(text: str) -> int | float:
    """Read text that matches NUMBER."""
    if len(text) <= MAX_NUMBER_LENGTH:
        if text.lstrip("+-").isdigit():
            return int(text)
        value = float(text)
        if math.isfinite(value) and (value or not text.lower().partition("e")[0].strip("+-0.")):
            return value
    raise DeductionError(f"The number {text[:40]} is too long, too large or too small.")


class Constants(dict[str, Constant]):
    """Reads each distinct piece of text once: as a number if it looks like one."""

    def __missing__(self, text: str) -> Constant:
        bare = text.strip()
        self[text] = value = number(bare) if NUMBER.fullmatch(bare) else bare
        return value


def _show_argument(value: Any) -> str:
    if isinstance(value, str) and not ATOM.fullmatch(value):
        return show(value)
    return str(value)


def show(value: Any) -> str:
    """A value as text. Floats get 12 digits, which hides the rounding in 0.1 + 0.2."""
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int):
        return str(Decimal(value))  # str() refuses more than 4,300 digits.
    if isinstance(value, float):
        return f"{value + 0.0:.12g}"
    if isinstance(value, frozenset):
        return "{" + ", ".join(sorted(map(show, value))) + "}"
    if isinstance(value, tuple):
        if all(isinstance(part, str) for part in value):
            return show(" ".join(value))
        return "(" + ", ".join(map(show, value)) + ")"
    return str(value)
