"""What the value of a node means: whether it is derivable, its cost, a count, a probability."""

import math
import operator
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from math import inf
from typing import Any, Generic, Literal, TypeVar

from cpg.deduction.arithmetic import INFINITY, PRODUCTS, Number, multiply, tied, to_floats
from cpg.errors import DeductionError, LimitError

MAX_WORDS = 5_000  # In one derivation string.
MAX_FOREST_WORDS = 500_000  # In all the tied derivations of one item.
MAX_K = 1_000

V = TypeVar("V")
Words = tuple[str, ...]
Derivation = tuple[Number, Words]  # A cost and a string.
Forest = tuple[Number, frozenset[Words]]  # A cost and the strings that tie for it.
Weight = bool | Number | tuple[Number, str]  # In a rule program. True is the semiring's one.


@dataclass(frozen=True, eq=False)
class Semiring(Generic[V]):
    """Values with a sum, over a node's edges, and a product, along one edge.

    Only the first four fields are needed. Without `cost` or `numbers`, the solver iterates a cycle
    until its values stop changing.
    """

    zero: V
    one: V
    plus: Callable[[V, V], V]
    times: Callable[[V, V], V]
    name: str = "custom"
    # Makes a value from a number in a rule program, and the words that come with it.
    lift: Callable[[Any, Words], V] = lambda weight, words: weight
    # For a sum that prefers the cheaper value: a cost that adds up as values multiply.
    cost: Callable[[V], Number | float] | None = None
    # For values that spell out derivations: how many of the cheapest they hold.
    keep: int | Literal["ties"] | None = None
    # For ordinary addition: the kind of number, which decides what an infinite sum comes to.
    numbers: Literal["counts", "reals", "logs"] | None = None
    # Whether `lift` takes fractional weights as decimals, and not as floats.
    decimal: bool = False

    def weigh(self, weight: Weight) -> V:
        """The value of a weight in a rule program."""
        if weight is True:
            return self.one
        words: Words = ()
        if isinstance(weight, tuple):
            weight, text = weight
            words = (text,) if text else ()
        return self.lift(weight if self.decimal else to_floats(weight), words)

    def result(self, value: V) -> object:
        """A value as users get it, with floats for the decimals that `weigh` brought in."""
        return to_floats(value) if self.decimal else value


def _log_add(a: float, b: float) -> float:
    low, high = sorted((a, b))
    return high if low == -inf else high + math.log1p(math.exp(low - high))


def _log_multiply(a: float, b: float) -> float:
    if math.isinf(a + b) and -inf not in (a, b):
        raise OverflowError
    return a + b


def negative_log(number: Number) -> float:
    """The cost of a factor in a product, whatever its sign."""
    if not number:
        return inf
    size = number if number > 0 else -number
    if isinstance(size, Decimal) and abs(size.adjusted()) >= sys.float_info.max_10_exp:
        return -float(size.ln(PRODUCTS))  # As a float it would be 0 or infinite.
    return -math.log(size)


def _probability(weight: Number, words: Words) -> Number:
    if weight < 0:
        raise DeductionError(
            f"The viterbi semiring multiplies probabilities, but {weight} is negative. "
            "For logarithms, use log-viterbi."
        )
    return weight


BOOLEAN: Semiring[bool] = Semiring(
    False,
    True,
    operator.or_,
    operator.and_,
    "boolean",
    lift=lambda weight, words: True,
    cost=lambda true: 0 if true else inf,
)
COST: Semiring[Number] = Semiring(
    INFINITY, 0, min, operator.add, "cost", cost=lambda value: value, decimal=True
)
VITERBI: Semiring[Number] = Semiring(
    0, 1, max, multiply, "viterbi", lift=_probability, cost=negative_log, decimal=True
)
LOG_VITERBI: Semiring[Number] = Semiring(
    -INFINITY, 0, max, operator.add, "log-viterbi", cost=lambda value: -value, decimal=True
)
COUNTING: Semiring[int] = Semiring(
    0,
    1,
    operator.add,
    multiply,
    "counting",
    lift=lambda weight, words: 1,  # Proofs are counted, whatever they weigh.
    numbers="counts",
)
INSIDE: Semiring[Number] = Semiring(
    0, 1, operator.add, multiply, "inside", numbers="reals", decimal=True
)
LOG_SUM: Semiring[float] = Semiring(-inf, 0, _log_add, _log_multiply, "log-sum", numbers="logs")


def _derivation(cost: Number, words: Words) -> Derivation:
    if len(words) > MAX_WORDS:
        raise LimitError(f"A derivation is longer than {MAX_WORDS:,} words. Ask for its proof.")
    return (cost, words) if cost < inf else (INFINITY, ())


def _join(a: Derivation, b: Derivation) -> Derivation:
    return _derivation(a[0] + b[0], a[1] + b[1])


def _rank(derivation: Derivation) -> tuple[Number, int, Words]:
    """Ties go by length first: unlike dictionary order alone, that survives concatenation."""
    cost, words = derivation
    return cost, len(words), words


DERIVATION: Semiring[Derivation] = Semiring(
    (INFINITY, ()),
    (0, ()),
    lambda a, b: min(a, b, key=_rank),
    _join,
    "derivation",
    lift=_derivation,
    cost=operator.itemgetter(0),
    keep=1,
    decimal=True,
)


def _forest(cost: Number, strings: Iterable[Words]) -> Forest:
    kept, size = set(), 0
    for words in strings if cost < inf else ():
        kept.add(_derivation(cost, words)[1])
        size += len(words)
        if size > MAX_FOREST_WORDS:
            raise LimitError(
                f"The tied derivations hold more than {MAX_FOREST_WORDS:,} words. "
                "Ask for the k best."
            )
    return cost, frozenset(kept)


def _merge_forests(a: Forest, b: Forest) -> Forest:
    if tied(a[0], b[0]):
        return _forest(min(a[0], b[0]), a[1] | b[1])
    return a if a[0] < b[0] else b


FOREST: Semiring[Forest] = Semiring(
    (INFINITY, frozenset()),
    (0, frozenset({()})),
    _merge_forests,
    lambda a, b: _forest(a[0] + b[0], (left + right for left in a[1] for right in b[1])),
    "forest",
    lift=lambda cost, words: _forest(cost, [words]),
    cost=operator.itemgetter(0),
    keep="ties",
    decimal=True,
)


def k_best_semiring(k: int) -> Semiring[tuple[Derivation, ...]]:
    """The k cheapest derivations, cheapest first."""
    if not 1 <= k <= MAX_K:
        raise LimitError(f"For the k best derivations, k must be from 1 to {MAX_K:,}.")

    def top(derivations: Iterable[Derivation]) -> tuple[Derivation, ...]:
        return tuple(sorted(derivations, key=_rank)[:k])

    return Semiring(
        (),
        ((0, ()),),
        lambda a, b: top(a + b),
        # The i-th of one list with the j-th of the other has i * j - 1 pairs ahead of it.
        lambda a, b: top(_join(x, y) for i, x in enumerate(a, 1) for y in b[: k // i]),
        f"{k}-best",
        lift=lambda cost, words: ((cost, words),),
        cost=lambda derivations: derivations[0][0] if derivations else inf,
        keep=k,
        decimal=True,
    )


_BUILT_IN: list[Semiring[Any]] = [
    BOOLEAN,
    COST,
    VITERBI,
    LOG_VITERBI,
    COUNTING,
    INSIDE,
    LOG_SUM,
    DERIVATION,
    FOREST,
]
SEMIRINGS = {semiring.name: semiring for semiring in _BUILT_IN}


def semiring_named(name: str) -> Semiring[Any]:
    k = name.removesuffix("-best")
    if k != name and k.isdecimal() and len(k) < 10:
        return k_best_semiring(int(k))
    if name not in SEMIRINGS:
        raise DeductionError(
            f"There is no semiring {name!r}. Choose from {', '.join(SEMIRINGS)}, "
            "or a number of derivations such as 3-best."
        )
    return SEMIRINGS[name]
