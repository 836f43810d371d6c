"""Decimal arithmetic, so that 0.1 + 0.2 is 0.3 and no step of a calculation overflows."""

import decimal
import math
import sys
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar, cast

from cpg.errors import DeductionError, LimitError

MAX_INTEGER_BITS = 1_000_000  # A product that squares itself doubles in length at each step.

OUT_OF_RANGE = "A value is too large or too small to work out."

Number = int | Decimal
N = TypeVar("N", int, Number)
INFINITY = cast(Number, math.inf)  # Python compares a float with a decimal, but cannot add them.

_TRAPS = [decimal.InvalidOperation, decimal.Overflow, decimal.Underflow]
# Weights lie within the range of floats, so this many digits hold their sums exactly.
SUMS = decimal.Context(1000, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=_TRAPS)
# An exact product would grow longer with every factor.
PRODUCTS = decimal.Context(50, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=_TRAPS)

# The digits of a rounded product that later rounding leaves alone.
_SURE = decimal.Context(45, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
_round_product = PRODUCTS.plus  # Looking it up takes as long as calling it.
_SHORT = decimal.Context(prec=14)  # A longer number most likely came from a float.
_ROUNDING_ERROR = Fraction(1, 10**15)


class Rounded(Decimal):
    """A number, such as a third, that is only known to within ten to the power `noise`.

    A sum that cancels down to its noise is 0, so three thirds less one leave nothing.
    """

    __slots__ = ("noise",)
    noise: int

    def __add__(self, other: Number) -> Decimal:
        noise = max(self.noise, other.noise) if isinstance(other, Rounded) else self.noise
        return rounded(SUMS.add(self, other), noise)

    def __mul__(self, other: Number) -> Decimal:
        return _keeping_digits(PRODUCTS.multiply(self, other), self, other)

    def __neg__(self) -> Decimal:
        return rounded(self.copy_negate(), self.noise)

    def __sub__(self, other: Number) -> Decimal:
        return self + -other

    def __rsub__(self, other: Number) -> Decimal:
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


def rounded(number: Decimal, noise: int) -> Decimal:
    if not number or number.adjusted() < noise:
        return Decimal(0)
    result = Rounded(number)
    result.noise = noise
    return result


def _keeping_digits(result: Decimal, *operands: Number) -> Decimal:
    """A product or a quotient has as many sure digits as its least sure operand."""
    digits = [x.adjusted() - x.noise for x in operands if isinstance(x, Rounded)]
    return rounded(result, result.adjusted() - min(digits, default=_SURE.prec))


def multiply(a: N, b: N) -> N:
    product = a * b
    if type(product) is Decimal:
        product = _round_product(product)
        # Marking is slow, and it takes a negative term to cancel a sum.
        if product.is_signed() and _SURE.plus(product) != product:
            return _keeping_digits(product)
    elif isinstance(product, int) and product.bit_length() > MAX_INTEGER_BITS:
        raise LimitError(f"A whole number has grown past {MAX_INTEGER_BITS:,} bits.")
    return product


def divide(a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int) and a % b == 0:
        return a // b
    quotient = PRODUCTS.divide(a, b)
    if isinstance(a, Rounded) or isinstance(b, Rounded) or SUMS.multiply(quotient, b) != a:
        return _keeping_digits(quotient, a, b)
    return quotient


def without_noise(number: Number) -> Number:
    """A number cut to its sure digits, so that three thirds are 1."""
    to_floats(number)  # It refuses a number that would take too long to spell out.
    if isinstance(number, Rounded):
        return number.quantize(Decimal(1).scaleb(number.noise, SUMS), context=SUMS)
    return number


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
    if not isinstance(value, Decimal):
        return tuple(map(to_floats, value)) if isinstance(value, tuple) else value
    result = float(value)
    if not sys.float_info.min <= abs(result) < math.inf and value:
        size = "large" if math.isinf(result) else "small"
        raise DeductionError(
            f"The value {value:.3e} is too {size} for a float. Scale the weights, or give them "
            "as logarithms with the log-viterbi or log-sum semiring."
        )
    return result
