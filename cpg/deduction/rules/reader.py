"""Reading rule programs and queries."""

import json
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from cpg.deduction.arithmetic import Number
from cpg.deduction.rules.terms import (
    FACTOR,
    Expression,
    FactRun,
    Monomial,
    Pattern,
    Rule,
    Symbol,
    composed,
    line_error,
    polynomial,
    read_number,
    whole_number,
)
from cpg.deduction.semirings import Weight
from cpg.errors import DeductionError

MAX_FACTORS = 100
MAX_ARGUMENTS = 100

_EXPECTED = {
    "_STOP": "a full stop",
    "OPERATOR": "an operator (:-, :=, min=, max= or +=)",
    "PRODUCT": "a product (a comma, + or *)",
    "COMMA": "a comma",
    "RPAR": "a closing bracket",
    "NAME": "a name in lower case",
    "NUMBER": "a number",
    "NUMERAL": "a number",
    "STRING": "a string in double quotes",
}

_Argument = str | int | Expression
_Term = tuple[Pattern, int]  # With its line.


def read_program(text: str, source: str) -> tuple[Rule | FactRun, ...]:
    """The statements as they are written, with their symbols still to be resolved."""
    statements: tuple[Rule | FactRun, ...] = _parse(text, "program", source)
    return statements


def read_query(text: str) -> Pattern:
    pattern: Pattern = _parse(text, "query", "The query")
    return pattern


@cache
def _parser() -> Lark:
    start = ["program", "query"]
    return Lark.open("syntax.lark", __file__, parser="lalr", start=start, transformer=_Builder())


def _parse(text: str, start: str, source: str) -> Any:
    text = composed(text)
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
        found = "the end" if ended else repr(rest)
        message = f"Expected {' or '.join(expected) or 'no more'}, but found {found}."
        raise line_error(source, max(problem.line, 1), message) from None
    except DeductionError as problem:
        raise line_error(source, last.line if last else 1, problem) from None


def _monomials(argument: _Argument) -> tuple[Monomial, ...]:
    if isinstance(argument, Expression):
        return argument.monomials
    return ((whole_number(argument), ()),)


def _constant_factor(value: Weight | str) -> Pattern:
    return Pattern(FACTOR[0], (value,))


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Builds each part as the parser finishes it, so deep brackets need no recursion."""

    def program(self, *statements: Rule | FactRun) -> tuple[Rule | FactRun, ...]:
        return statements

    def facts(self, run: Token) -> FactRun:
        return FactRun(str(run), run.line or 1)

    def query(self, term: _Term) -> Pattern:
        return term[0]

    def statement(self, start: _Term, sign: Token | None, *rest: Any) -> Rule:
        """`rest` holds the factors, with the signs of the product between them."""
        head, line = start
        if sign is None:
            return Rule(head, ":=", (_constant_factor(True),), "", line)
        operator = ":=" if sign == "=" else "".join(sign.split())
        factors = rest[::2]
        products = {product.replace("×", "*") for product in rest[1::2]}
        if len(factors) > 1 and any(isinstance(factor, bool) for factor in factors):
            raise DeductionError("Use true or false alone, as the value of a fact.")
        if len(products) > 1:
            raise DeductionError(f"This rule mixes {' with '.join(sorted(map(repr, products)))}.")
        if len(factors) > MAX_FACTORS:
            raise DeductionError(f"A rule has more than {MAX_FACTORS} factors.")
        body = tuple(f if isinstance(f, Pattern) else _constant_factor(f) for f in factors)
        return Rule(head, operator, body, "".join(products), line)

    def term(self, name: Token, *args: _Argument) -> _Term:
        if len(args) > MAX_ARGUMENTS:
            raise DeductionError(f"A term has more than {MAX_ARGUMENTS} arguments.")
        return Pattern(str(name), args), name.line or 1

    def term_factor(self, term: _Term) -> Pattern | bool:
        pattern = term[0]
        if pattern.name in ("true", "false") and not pattern.args:
            return pattern.name == "true"
        return pattern

    def variable_factor(self, name: Token) -> None:
        raise DeductionError(f"A factor is an item or a constant, and {name} is a variable.")

    def weight(self, minus: Token | None, digits: Token) -> Number:
        return read_number(f"{minus or ''}{digits}")

    def pair(self, cost: Number, words: str) -> Weight:
        return cost, words

    def string(self, text: Token) -> str:
        try:
            value: str = json.loads(text, strict=False)
            value.encode()  # Refuses half of a surrogate pair, which could not be printed.
        except ValueError:
            raise DeductionError(f"The string {text[:40]!a} has a bad escape.") from None
        return composed(value)

    def symbol(self, name: Token) -> Expression:
        return Expression(((1, (Symbol(name),)),))

    def numeral(self, digits: Token) -> int | Expression:
        number = read_number(str(digits))
        if isinstance(number, int) and str(number) == digits:
            return number
        return self.symbol(digits)

    def variable(self, name: Token) -> Expression:
        # Each lone underscore is a variable of its own.
        return Expression(((1, (f"_ {name.start_pos}" if name == "_" else str(name),)),))

    def add(self, left: _Argument, right: _Argument) -> _Argument:
        return polynomial(_monomials(left) + _monomials(right))

    def subtract(self, left: _Argument, right: _Argument) -> _Argument:
        return self.add(left, self.negate(right))

    def negate(self, value: _Argument) -> _Argument:
        return self.multiply(-1, value)

    def multiply(self, left: _Argument, right: _Argument) -> _Argument:
        return polynomial((a * b, x + y) for a, x in _monomials(left) for b, y in _monomials(right))
