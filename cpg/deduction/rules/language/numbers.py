"""What the signs of arithmetic and comparison do with the constants of a program."""

import operator
from collections.abc import Callable
from decimal import Decimal

from cpg.deduction.arithmetic import Number, divide, multiply, without_noise
from cpg.deduction.rules.language.terms import NUMBER, read_number, show_argument
from cpg.errors import DeductionError


def number(value: object) -> Number:
    """An argument or an item's value as a number. A cell such as 1.50 is read as one."""
    if isinstance(value, bool):
        raise DeductionError(
            "An item that is just true has no number to work with. Make it a condition, "
            "before a comma."
        )
    if isinstance(value, int | Decimal):
        return value
    if isinstance(value, float):
        return Decimal(repr(value))
    if isinstance(value, tuple):
        return number(value[0])
    if isinstance(value, str) and NUMBER.fullmatch(value):
        return read_number(value)
    raise DeductionError(f"Arithmetic takes numbers, and {show_argument(value)} is not one.")


def number_to_match(value: object) -> Number | None:
    """A word just fails to match `X + 1`. To pass over the cell 01 would lose answers silently."""
    if not isinstance(value, str):
        return number(value)
    if NUMBER.fullmatch(value):
        raise DeductionError(
            f"Arithmetic in a factor matches numbers, and the cell {show_argument(value)} is not "
            "one. Write it as a number prints, such as 7 or 1.5."
        )
    return None


def _is_word(value: object) -> bool:
    return isinstance(value, str) and not NUMBER.fullmatch(value)


def difference(a: object, b: object) -> Number:
    """Negative if `a` comes first. Words are in the order of their characters."""
    if isinstance(a, str) and isinstance(b, str) and (_is_word(a) or _is_word(b)):
        if a == b:
            return 0
        return -1 if a < b else 1
    if _is_word(a) or _is_word(b):
        raise DeductionError(
            f"{show_argument(a)} and {show_argument(b)} have no order, as only one is a number."
        )
    return number(a) - number(b)


def equal_numbers(a: object, b: object) -> bool:
    return not (_is_word(a) or _is_word(b) or difference(a, b))


def _floor_divide(a: Number, b: Number) -> int:
    """Decimals would round toward zero."""
    (p, q), (r, s) = without_noise(a).as_integer_ratio(), without_noise(b).as_integer_ratio()
    return (p * s) // (q * r)


def _nonzero(function: Callable[[Number, Number], Number]) -> Callable[[Number, Number], Number]:
    def checked(a: Number, b: Number) -> Number:
        if not b:
            raise DeductionError("This divides by zero. Rule that out with a condition.")
        return function(a, b)

    return checked


ARITHMETIC: dict[str, Callable[[Number, Number], Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": multiply,
    "/": _nonzero(divide),
    "//": _nonzero(_floor_divide),
    "mod": _nonzero(lambda a, b: a - b * _floor_divide(a, b)),
}
