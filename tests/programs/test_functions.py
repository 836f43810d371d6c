"""Each function of the table, against a twin from the standard library or written the long way."""

import ast
import csv
import json
import shlex
import sqlite3
from contextlib import closing
from decimal import ROUND_HALF_UP, Decimal
from random import Random

import pytest

import cpg
from cpg.programs.copy.functions import FUNCTIONS, apply
from cpg.programs.copy.program import Call

_RNG = Random(0)
TEXTS = ["".join(_RNG.choices("aabBÉé  '\"\\`-7$", k=_RNG.randint(0, 7))) for _ in range(400)]
NUMBERS = [
    _RNG.choice(["", "", "-", "+"]) + "".join(_RNG.choices("0059", k=_RNG.randint(1, 3))) + decimals
    for decimals in ["", "", ".0", ".5", ".25", ".005", ".4999", ".50"] * 30
]


def capitals_after(text, is_boundary, others):
    before = [" ", *text]
    return "".join(c.upper() if is_boundary(b) else others(c) for b, c in zip(before, text))


def unquote(text, _):
    for quote in "'\"`":
        if len(text) >= 2 and text.startswith(quote) and text.endswith(quote):
            return text[1:-1]
    return None


def unescape(text, _):
    result, characters = "", iter(text)
    for character in characters:
        if character == "\\":
            character = next(characters, "end")
            if character not in ("'", '"', "\\"):
                return None
        result += character
    return result


def fixed(text, places):
    rounded = Decimal(text).quantize(Decimal(10) ** -int(places), ROUND_HALF_UP)
    return f"{rounded + 0:f}"  # The sum has no sign if it is zero.


def sql(literal):
    with closing(sqlite3.connect(":memory:")) as database:
        return database.execute(f"SELECT {literal}").fetchone()[0]


def words(choose):
    return lambda text, _: " ".join(choose(text.split()))


ON_TEXT = {
    "unquote": unquote,
    "unescape": unescape,
    "lower": lambda text, _: text.casefold(),
    "upper": lambda text, _: capitals_after(text, bool, str),
    "title": lambda text, _: capitals_after(text, lambda c: not c.isalpha(), str.lower),
    "capitalize-words": lambda text, _: capitals_after(text, str.isspace, str),
    "capitalize": lambda text, _: text and text.replace(text[0], text[0].upper(), 1),
    "uncapitalize": lambda text, _: text and text.replace(text[0], text[0].lower(), 1),
    "spaces": lambda text, other: other.join(text.split(" ")),
    "first": words(lambda all_: [w for k, w in enumerate(all_) if k == 0]),
    "last": words(lambda all_: [w for k, w in enumerate(all_, 1) if k == len(all_)]),
    "all-but-first": words(lambda all_: [w for k, w in enumerate(all_) if k > 0]),
    "all-but-last": words(lambda all_: [w for k, w in enumerate(all_, 1) if k < len(all_)]),
    "middle": words(lambda all_: [w for k, w in enumerate(all_, 1) if 1 < k < len(all_)]),
    "reversed": words(reversed),
    "without": lambda text, banned: None if any(c in text for c in banned) else text,
}
ON_NUMBERS = {
    "number": lambda text, _: f"{Decimal(text).normalize() + 0:f}",
    "pad": lambda text, width: text.rjust(int(width), "0") if text.isdigit() else None,
    "round": fixed,
    "decimals": lambda text, n: (
        fixed(text, n) if Decimal(fixed(text, n)) == Decimal(text) else None
    ),
}
# What reads each kind of escaped text, in its quotes.
READERS = {
    "escape-sql": lambda text: sql(f"'{text}'"),
    "escape-csv": lambda text: next(csv.reader([f'"{text}"'], strict=True))[0],
    "escape-json": lambda text: json.loads(f'"{text}"'),
    "escape-backslash": lambda text: ast.literal_eval(f"'{text}'"),
    "escape-shell": lambda text: shlex.split(f"'{text}'")[0],
    "quote-shell": lambda text: shlex.split(text)[0],
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_does_what_its_twin_does(name):
    for argument in FUNCTIONS[name].arguments or ["'\\"]:
        for text in NUMBERS if name in ON_NUMBERS else TEXTS:
            result = apply([Call(name, argument)], text)
            if name in READERS:
                assert READERS[name](result) == text
            else:
                assert result == (ON_TEXT | ON_NUMBERS)[name](text, argument), text


@pytest.mark.parametrize("name", ON_NUMBERS)
@pytest.mark.parametrize("text", ["", "two", "1,000", "1/2", "1_0", "nan", "1e999"])
def test_a_function_of_numbers_refuses_other_text(name, text):
    assert apply([Call(name, FUNCTIONS[name].arguments[0])], text) is None


@pytest.mark.parametrize(
    ("formula", "sentence", "output"),
    [
        ("x + y", "0.1 and 0.2", "0.3"),
        ("x * y - 1", "99999999999999999999 and 10", "999999999999999999989"),
        ("x - y", "2 and 007", "-5"),
        ("x / 8 + y", "1 and 0", "0.125"),
        ("x / 3 + y", "1 and 0", None),
        ("round(x / 3 + y, 2)", "2 and 0", "0.67"),
        ("pad(round(x / 3 + y, 0), 3)", "20 and 0", "007"),
    ],
)
def test_arithmetic_is_exact(formula, sentence, output):
    grammar = cpg.parse_grammar('s: NUMBER "and" NUMBER -> both\n%import common.NUMBER')
    model = cpg.learn(grammar, [], programs=f"both\n  -> {{{formula}}}")
    (result,) = model.translate_many([sentence])
    assert result == output if output else isinstance(result, cpg.UntaughtError)
