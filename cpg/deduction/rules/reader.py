"""Reading rule programs and queries."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from cpg.deduction.rules.terms import (
    FACTOR,
    Constant,
    Constants,
    Expression,
    Fact,
    Pattern,
    Rule,
    Weight,
    number,
)
from cpg.errors import DeductionError

MAX_FACTORS = 100
MAX_ARGUMENTS = 100
MAX_EXPRESSION_SIZE = 100  # Terms and variables, with the brackets multiplied out.

# Takes apart a FACTS token, which the grammar has already checked.
_FACT = re.compile(r"((\w+)(?:\(([^)]*)\))?(?:\s*([a-z:+]+=)\s*(.+?))?\.(?![0-9])\s*)")

_EXPECTED = {
    "DOT": "a full stop",
    "OPERATOR": "an operator (:-, :=, min=, max= or +=)",
    "PRODUCT": "a product (a comma, + or *)",
    "COMMA": "a comma",
    "RPAR": "a closing bracket",
    "NAME": "a name in lower case",
    "NUMBER": "a number",
    "STRING": "a string in double quotes",
}

_Terms = Iterable[tuple[int, tuple[str, ...]]]


def read_program(text: str, source: str) -> Iterator[Rule | Fact]:
    constant = _Spelled().__getitem__
    return chain.from_iterable(
        _plain_facts(part, constant, source) if isinstance(part, Token) else [part]
        for part in _parse(text, "program", source)
    )


def read_query(text: str) -> Pattern:
    pattern: Pattern = _parse(text, "query", "The query")
    return pattern


@cache
def _parser() -> Lark:
    start = ["program", "query"]
    return Lark.open("syntax.lark", __file__, parser="lalr", start=start, transformer=_Builder())


def _parse(text: str, start: str, source: str) -> Any:
    parser: Any = _parser().parse_interactive(text, start)
    last = token = None  # A part is built, and may be refused, when the token after it comes.
    try:
        for following in parser.iter_parse():
            last, token = token, following
        last = token
        return parser.feed_eof(token)
    except UnexpectedInput as problem:
        ended = isinstance(problem, UnexpectedToken) and problem.token.type == "$END"
        rest = text[problem.pos_in_stream or 0 :][:20].partition("\n")[0]
        expected = [name for kind, name in _EXPECTED.items() if kind in parser.choices()]
        raise DeductionError(
            f"{source}, line {max(problem.line, 1)}: Expected {' or '.join(expected) or 'no more'}"
            f", but found {'the end' if ended else repr(rest)}."
        ) from None
    except DeductionError as problem:
        raise DeductionError(f"{source}, line {last.line if last else 1}: {problem}") from None


class _Spelled(Constants):
    def __missing__(self, text: str) -> Constant:
        return text.strip()[1:-1] if '"' in text else super().__missing__(text)


def _plain_facts(run: Token, constant: Callable[[str], Any], source: str) -> Iterator[Fact]:
    line = run.line or 1
    try:
        for whole, name, args, operator, weight in _FACT.findall(run):
            arguments = tuple(map(constant, args.split(","))) if args else ()
            yield name, arguments, operator or ":=", constant(weight) if weight else True, line
            line += whole.count("\n")
    except DeductionError as problem:
        raise DeductionError(f"{source}, line {line}: {problem}") from None


def _terms(argument: Constant | Expression) -> _Terms:
    if isinstance(argument, Expression):
        return argument.terms
    if isinstance(argument, int):
        return [(argument, ())]
    raise DeductionError(f"Arithmetic in arguments is on whole numbers, and {argument} is not one.")


def _collect(terms: _Terms) -> int | Expression:
    totals: Counter[tuple[str, ...]] = Counter()
    for coefficient, names in terms:
        totals[tuple(sorted(names))] += coefficient
    kept = tuple((total, names) for names, total in totals.items() if total)
    size = sum(1 + len(names) + total.bit_length() // 64 for total, names in kept)
    if size > MAX_EXPRESSION_SIZE:
        raise DeductionError(f"An argument has more than {MAX_EXPRESSION_SIZE} parts.")
    return Expression(kept) if any(names for _, names in kept) else totals[()]


def _factor(factor: Pattern | Weight) -> Pattern:
    return factor if isinstance(factor, Pattern) else Pattern(FACTOR[0], (factor,))


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Builds each part as the parser finishes it, so deep brackets need no recursion."""

    def program(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    def facts(self, run: Token) -> Token:
        return run

    def query(self, term: tuple[Pattern, int]) -> Pattern:
        return term[0]

    def statement(self, start: tuple[Pattern, int], sign: Token | None, *rest: Any) -> Rule | Fact:
        head, line = start
        operator = ":=" if sign in (None, "=") else "".join(str(sign).split())
        factors = rest[::2] if sign else [True]
        if len(factors) > 1 and any(isinstance(factor, bool) for factor in factors):
            raise DeductionError("Use true or false alone, as the value of a fact.")
        products = {product.replace("×", "*") for product in rest[1::2] if product}
        if len(products) > 1:
            raise DeductionError(f"This rule mixes {' with '.join(sorted(map(repr, products)))}.")
        if len(factors) > MAX_FACTORS:
            raise DeductionError(f"A rule has more than {MAX_FACTORS} factors.")
        constant = len(factors) == 1 and not isinstance(factors[0], Pattern)
        if constant and not head.expressions:
            return head.name, head.args, operator, factors[0], line
        if operator == ":=" and not constant:
            raise DeductionError(
                "An axiom takes one constant. For a rule, use :-, min=, max= or +=."
            )
        return Rule(head, operator, tuple(map(_factor, factors)), "".join(products), line)

    def term(self, name: Token, *args: Constant | Expression) -> tuple[Pattern, int]:
        if len(args) > MAX_ARGUMENTS:
            raise DeductionError(f"A term has more than {MAX_ARGUMENTS} arguments.")
        return Pattern(str(name), args), name.line or 1

    def term_factor(self, term: tuple[Pattern, int]) -> Pattern | bool:
        pattern = term[0]
        if pattern.name in ("true", "false") and not pattern.args:
            return pattern.name == "true"
        return pattern

    def variable_factor(self, name: Token) -> None:
        raise DeductionError(f"A factor is an item or a constant, and {name} is a variable.")

    def weight(self, minus: Token | None, digits: Token) -> float:
        return number(f"{minus or ''}{digits}")

    def pair(self, cost: float, words: str) -> Weight:
        return cost, words

    def string(self, text: Token) -> str:
        try:
            value: str = json.loads(text, strict=False)
            value.encode()  # Refuses half of a surrogate pair, which could not be printed.
        except ValueError:
            raise DeductionError(f"The string {text[:40]!a} has a bad escape.") from None
        return value

    def atom(self, name: Token) -> str:
        return str(name)

    def numeral(self, digits: Token) -> Constant:
        return number(digits)

    def variable(self, name: Token) -> Expression:
        # Each lone underscore is a variable of its own.
        return Expression(((1, (f"_ {name.start_pos}" if name == "_" else str(name),)),))

    def add(self, left: Any, right: Any) -> int | Expression:
        return _collect([*_terms(left), *_terms(right)])

    def subtract(self, left: Any, right: Any) -> int | Expression:
        return self.add(left, self.negate(right))

    def negate(self, value: Any) -> float | Expression:
        return -value if isinstance(value, float) else self.multiply(-1, value)

    def multiply(self, left: Any, right: Any) -> int | Expression:
        return _collect((a * b, x + y) for a, x in _terms(left) for b, y in _terms(right))
