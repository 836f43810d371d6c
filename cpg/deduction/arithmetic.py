"""Decimal arithmetic, so that 0.1 + 0.2 is 0.3 and no step of a calculation overflows."""

import decimal
import math
import sys
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar, cast

from cpg.errors import DeductionError, LimitError

MAX_INTEGER_BITS = 1_000_000  # A product that squares itself doubles in length at each step.

Number = int | Decimal
N = TypeVar("N", int, Number)
INFINITY = cast(Number, math.inf)  # Python compares a float with a decimal, but cannot add them.

_TRAPS = [decimal.InvalidOperation, decimal.Overflow, decimal.Underflow]
# Weights lie within the range of floats, so this many digits hold their sums exactly.
SUMS = decimal.Context(1000, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=_TRAPS)
# An exact product would grow longer with every factor.
PRODUCTS = decimal.Context(50, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=_TRAPS)

_SHORT = decimal.Context(prec=14)  # A longer number most likely came from a float.
_ROUNDING_ERROR = Fraction(1, 10**15)


def multiply(a: N, b: N) -> N:
    product = a * b
    if isinstance(product, Decimal):
        return PRODUCTS.plus(product)
    if isinstance(product, int) and product.bit_length() > MAX_INTEGER_BITS:
        raise LimitError(f"A whole number has grown past {MAX_INTEGER_BITS:,} bits.")
    return product


def is_rounded(number: Number | float) -> bool:
    """Whether a number may only be close to what was meant, as a logarithm or a third is."""
    if isinstance(number, Decimal):
        return _SHORT.plus(number) != number
    return isinstance(number, float) and math.isfinite(number)


def upper_bound(number: Number | float) -> Fraction | float:
    """The greatest value that a number can stand for. Sums of the results are exact."""
    if is_rounded(number):
        return Fraction(number) + _ROUNDING_ERROR * (1 + abs(Fraction(number)))
    return Fraction(number) if isinstance(number, Decimal) else number


def tied(a: Number | float, b: Number | float) -> bool:
    """Whether two costs are equal but for rounding, as log 2 + log 3 and log 6 are."""
    return a == b or ((is_rounded(a) or is_rounded(b)) and math.isclose(a, b, rel_tol=1e-12))


def to_floats(value: object) -> object:
    """Replace the decimals in a value, or in its tuples, with floats."""
    if isinstance(value, tuple):
        return tuple(map(to_floats, value))
    if not isinstance(value, Decimal):
        return value
    result = float(value)
    if math.isinf(result) or (value and abs(result) < sys.float_info.min):
        size = "large" if math.isinf(result) else "small"
        raise DeductionError(
            f"The value {value:.3e} is too {size} for a float. Scale the weights, or give them "
            "as logarithms with the log-viterbi or log-sum semiring."
        )
    return result
