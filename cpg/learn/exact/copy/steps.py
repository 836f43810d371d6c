"""Steps that compute, worked back from what the labels have."""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache

from cpg.learn.exact.copy.costs import FORMULA, RUN, formula_cost
from cpg.learn.exact.problem import MARGIN
from cpg.programs.copy.functions import FUNCTIONS, Stage, evaluate, read_number, write_number
from cpg.programs.copy.program import Call, Formula, Number, Term

Chain = tuple[Call, ...]
# The children's values in one row, with None for those that are not known, and the wanted value.
Equation = tuple[tuple[str | None, ...], Number]

_LONGEST_VALUE = 200
_MOST_OPERANDS = 5
_BASES = (10, 60, 100, 1000, 3600, 10**6)  # Tried where the rows leave two coefficients free.


def calls_of(stage: Stage) -> list[Call]:
    return [
        Call(name, argument)
        for name, function in FUNCTIONS.items()
        if function.stage == stage
        for argument in function.arguments
    ]


_TEXT_STAGES = [calls_of(stage) for stage in Stage if stage <= Stage.NUMBER]


@lru_cache(1 << 12)
def rewritings(value: str) -> dict[str, list[Chain]]:
    """What functions can make of a value, by chains in which every call does something."""
    found: dict[str, list[Chain]] = {value: [()]}
    for calls in _TEXT_STAGES if len(value) <= _LONGEST_VALUE else []:
        for text, chains in [(text, list(chains)) for text, chains in found.items()]:
            for call in calls:
                result = FUNCTIONS[call.name].apply(text, call.argument or "")
                if result and result not in (text, value):
                    found.setdefault(result, []).extend((*chain, call) for chain in chains)
    del found[value]
    return {
        text: [chain for chain in chains if len(chain) == min(map(len, chains))]
        for text, chains in found.items()
    }


def merged(one: Chain, other: Chain) -> Chain:
    """Both chains' calls in order. Where both have one of a stage, that of the first is kept."""
    by_stage = {FUNCTIONS[call.name].stage: call for call in (*other, *one)}
    return tuple(by_stage[stage] for stage in sorted(by_stage))


def number_formats(numerals: Sequence[str]) -> list[Chain]:
    """The simplest ways to write each numeral's value as it is spelled."""
    plain = [write_number(read_number(numeral) or 0) or "" for numeral in numerals]
    if plain == list(numerals):
        return [()]
    return [
        (call,)
        for call in _TEXT_STAGES[Stage.NUMBER]
        if all(
            FUNCTIONS[call.name].apply(text, call.argument or "") == numeral
            for text, numeral in zip(plain, numerals)
        )
    ]


@lru_cache(1 << 12)
def formulas(equations: tuple[Equation, ...]) -> list[Formula]:
    """Sums of products of the children that give the wanted values, where these can be checked."""
    columns = list(zip(*(values for values, _ in equations)))
    operands = [
        child
        for child, column in enumerate(columns)
        if all(value is None or read_number(value) is not None for value in column)
    ]
    found: dict[Formula, None] = {}
    for products in _shapes(tuple(operands[:_MOST_OPERANDS])):
        children = [child for product in products for child in product]
        unknown = [sum(values[child] is None for child in children) for values, _ in equations]
        known = [equation for equation, count in zip(equations, unknown) if not count]
        if known:
            # A few rows fit some odd formula by chance, and it would cost more than their labels.
            most = FORMULA + MARGIN + RUN * len(set(known))
            found |= dict.fromkeys(f for f in _fitted(products, known) if formula_cost(f) <= most)
        elif len(children) <= 2 or 1 in unknown:
            found |= dict.fromkeys(_guessed(products, [wanted for _, wanted in equations]))
    return list(found)


def _guessed(products: tuple[tuple[int, ...], ...], wanted: list[Number]) -> Iterator[Formula]:
    """The rows will give an unknown child its value, so they cannot give coefficients too.

    These are then 1, or a round number that suits all the wanted values.
    """
    first, *others = (Term(1, product) for product in products)
    if others or len(first.children) > 1:
        yield first, *others
    if len(first.children) > 1 or len(others) > 1:
        return
    bases = [base for base in _BASES if base <= min(wanted)]
    if others:
        powers_of_ten = [base for base in bases if base % 6]
        yield from ((first._replace(coefficient=base), *others) for base in powers_of_ten[-1:])
        return
    for base in bases:
        if all(value % base == 0 for value in wanted):
            yield (first._replace(coefficient=base),)
        if all(base < value < 2 * base for value in wanted):
            yield first, Term(base, ())


def place_values(numeral: str) -> set[str]:
    """What a word may stand for in a number: one or two of its digits, times up to a hundred."""
    parts = {numeral[at : at + size] for size in (1, 2) for at in range(len(numeral))}
    return {p + "0" * zeros for p in parts if p.isdigit() and p[0] != "0" for zeros in range(3)}


@cache
def _shapes(operands: tuple[int, ...]) -> list[tuple[tuple[int, ...], ...]]:
    """Every sum of products of one or two children in which each child stands at most once."""
    shapes: list[tuple[tuple[int, ...], ...]] = [()]
    for child in operands:
        for shape in list(shapes):
            shapes.append((*shape, (child,)))
            for at, product in enumerate(shape):
                if len(product) == 1:
                    shapes.append((*shape[:at], (*product, child), *shape[at + 1 :]))
    return shapes[1:]


def _fitted(products: tuple[tuple[int, ...], ...], equations: list[Equation]) -> Iterator[Formula]:
    """Some coefficients are solved for. The others are 1, and the constant is 0."""
    terms = (*products, ())
    matrix = list(
        dict.fromkeys(
            (*(evaluate((Term(1, term),), values) or 0 for term in terms), wanted)
            for values, wanted in equations
        )
    )
    for count in range(min(len(terms), len(matrix) + 1) + 1):
        found = False
        for free in itertools.combinations(range(len(terms)), count):
            presets: list[dict[int, Number]] = [{}]
            if count > len(matrix):
                presets = [{free[0]: base} for base in _BASES]
            for preset in presets:
                given = {k: 1 if terms[k] else 0 for k in range(len(terms)) if k not in free}
                coefficients = _solve(matrix, given | preset)
                if coefficients is None or not all(coefficients[:-1]):
                    continue
                found = True
                formula = tuple(Term(c, term) for c, term in zip(coefficients, terms) if c)
                if len(formula) > 1 or formula[0].coefficient != 1 or len(products[0]) > 1:
                    yield formula
        if found:
            return


def _solve(matrix: list[tuple[Number, ...]], given: dict[int, Number]) -> list[Number] | None:
    """Gaussian elimination for the other coefficients. None unless there is one answer."""
    free = [k for k in range(len(matrix[0]) - 1) if k not in given]
    rows = [
        [*(row[k] for k in free), row[-1] - sum(row[k] * c for k, c in given.items())]
        for row in matrix
    ]
    for column in range(len(free)):
        at = next((at for at in range(column, len(rows)) if rows[at][column]), None)
        if at is None:
            return None
        rows[column], rows[at] = rows[at], rows[column]
        pivot = rows[column]
        for at, row in enumerate(rows):
            if at != column and row[column]:
                rows[at] = [a * pivot[column] - b * row[column] for a, b in zip(row, pivot)]
    if any(row[-1] for row in rows[len(free) :]):
        return None
    solved = dict(given)
    for column, k in enumerate(free):
        value = Fraction(rows[column][-1], rows[column][column])
        solved[k] = int(value) if value.denominator == 1 else value
    return [solved[k] for k in sorted(solved)]


def missing_operand(
    formula: Formula, values: Sequence[str | None], child: int, wanted: Number
) -> str | None:
    """The value that one child must have. A formula is linear in each of its children."""
    at_zero, at_one = (
        evaluate(formula, [*values[:child], digit, *values[child + 1 :]]) for digit in "01"
    )
    if at_zero is None or at_one is None or at_zero == at_one:
        return None
    quotient, remainder = divmod(wanted - at_zero, at_one - at_zero)
    return write_number(
        Fraction(wanted - at_zero, at_one - at_zero) if remainder else int(quotient)
    )
