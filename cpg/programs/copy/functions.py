"""The functions that a step may apply, in one table.

The interpreter, the notation, the model file and the search all follow from this table, so a new
function is one more entry in it. A function gives None for a value that it does not apply to.
"""

import json
import math
import re
import shlex
from collections.abc import Callable, Sequence
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from cpg.programs.copy.program import Call, Computed, Formula, Number

_NUMERAL = re.compile(r"[-+]?([0-9]{1,300}\.?[0-9]{0,300}|\.[0-9]{1,300})([eE][-+]?[0-9]{1,2})?")
_LARGEST = 10**300
_PIECES = re.compile(r"[^\W\d]+|\d+|.", re.DOTALL)
_SLICES = {
    "first": slice(1),
    "last": slice(-1, None),
    "all-but-first": slice(1, None),
    "all-but-last": slice(-1),
    "middle": slice(1, -1),
    "reversed": slice(None, None, -1),
}


class Stage(IntEnum):
    """The search applies at most one function of each stage, in this order."""

    UNQUOTE = 0
    UNESCAPE = 1
    CASE = 2
    SPACES = 3
    INITIAL = 4
    ESCAPE = 5
    NUMBER = 6
    SLICE = 7  # Only if the task asks for slices, and never together with another function.
    GUARD = 8  # Never searched for: the learner adds these where the examples are silent.


class Function(NamedTuple):
    stage: Stage
    apply: Callable[[str, str], str | None]  # From the value and the argument.
    arguments: Sequence[str | None] = (None,)  # Those that the search tries.
    argument_pattern: str = ""  # What a written argument must match. Empty if it takes none.
    escapes: str = ""  # The characters that it makes safe between quotes.


@lru_cache(4096)
def read_number(text: str) -> Number | None:
    if not _NUMERAL.fullmatch(text):
        return None
    return int(text) if text.isdigit() else Fraction(text)


def write_number(number: Number, places: int | None = None) -> str | None:
    """In decimal digits, exactly. By default it has as few places as it needs."""
    if not -_LARGEST <= number <= _LARGEST:
        return None
    if isinstance(number, int) and not places:
        return str(number)
    if places is None:
        places = next((k for k in range(60) if 10**k % number.denominator == 0), 0)
    scaled = number * 10**places
    if scaled.denominator != 1:
        return None
    digits = str(abs(scaled.numerator)).zfill(places + 1)
    if places:
        digits = f"{digits[:-places]}.{digits[-places:]}"
    return "-" + digits if number < 0 else digits


def _numeric(function: Callable[[Number, str], str | None]) -> Callable[[str, str], str | None]:
    def apply(text: str, argument: str) -> str | None:
        number = read_number(text)
        return None if number is None else function(number, argument)

    return apply


def _round(number: Number, places: str) -> str | None:
    """A half goes away from zero."""
    unit = Fraction(1, 10 ** int(places))
    size = math.floor(abs(Fraction(number)) / unit + Fraction(1, 2)) * unit
    return write_number(size if number >= 0 else -size, int(places))


def _unquote(text: str, _: str) -> str | None:
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'`"
    return text[1:-1] if quoted else None


def _unescape(text: str, _: str) -> str | None:
    """Only a quote or a backslash: languages differ on what the other escapes mean."""
    known = re.fullmatch(r"""(?:[^\\]|\\["'\\])*""", text)
    return re.sub(r"\\(.)", r"\1", text) if known else None


def _slicer(part: slice) -> Callable[[str, str], str]:
    def apply(text: str, unit: str) -> str:
        if unit:
            return "".join(_PIECES.findall(text)[part])
        return " ".join(text.split()[part])

    return apply


_COUNT = "[0-9]{1,2}"
FUNCTIONS = {
    "unquote": Function(Stage.UNQUOTE, _unquote),
    "unescape": Function(Stage.UNESCAPE, _unescape),
    "lower": Function(Stage.CASE, lambda text, _: text.lower()),
    "upper": Function(Stage.CASE, lambda text, _: text.upper()),
    "title": Function(Stage.CASE, lambda text, _: text.title()),
    "capitalize-words": Function(
        Stage.CASE, lambda text, _: re.sub(r"(?<!\S)\S", lambda m: m[0].upper(), text)
    ),
    "capitalize": Function(Stage.CASE, lambda text, _: text[:1].upper() + text[1:]),
    "spaces": Function(
        Stage.SPACES,
        lambda text, other: text.replace(" ", other),
        ["_", "-", "", ".", "+", "/", ",", ":", "%20", "\\ "],
        "(?s).{0,20}",
    ),
    "uncapitalize": Function(Stage.INITIAL, lambda text, _: text[:1].lower() + text[1:]),
    "escape-sql": Function(Stage.ESCAPE, lambda text, _: text.replace("'", "''"), escapes="'"),
    "escape-csv": Function(Stage.ESCAPE, lambda text, _: text.replace('"', '""'), escapes='"'),
    "escape-json": Function(
        Stage.ESCAPE, lambda text, _: json.dumps(text, ensure_ascii=False)[1:-1], escapes='"\\'
    ),
    "escape-backslash": Function(
        Stage.ESCAPE, lambda text, _: re.sub(r"['\\]", r"\\\g<0>", text), escapes="'\\"
    ),
    "escape-shell": Function(
        Stage.ESCAPE,
        lambda text, quote: text.replace("'", quote),
        ["'\\''", "'\"'\"'"],
        "(?s).{1,20}",
        escapes="'",
    ),
    "quote-shell": Function(Stage.ESCAPE, lambda text, _: shlex.quote(text), escapes="'"),
    "number": Function(Stage.NUMBER, _numeric(lambda number, _: write_number(number))),
    "pad": Function(
        Stage.NUMBER,
        lambda text, width: text.zfill(int(width)) if text.isdecimal() else None,
        [str(width) for width in range(2, 11)],
        _COUNT,
    ),
    "decimals": Function(
        Stage.NUMBER,
        _numeric(lambda number, places: write_number(number, int(places))),
        list("1234"),
        _COUNT,
    ),
    "round": Function(Stage.NUMBER, _numeric(_round), list("01234"), _COUNT),
    **{
        name: Function(Stage.SLICE, _slicer(part), (None,), "pieces")
        for name, part in _SLICES.items()
    },
    "without": Function(
        Stage.GUARD,
        lambda text, banned: text if set(text).isdisjoint(banned) else None,
        (),
        "(?s).{1,20}",
    ),
}


def apply(calls: Sequence[Call], text: str) -> str | None:
    for name, argument in calls:
        result = FUNCTIONS[name].apply(text, argument or "")
        if result is None:
            return None
        text = result
    return text


def evaluate(formula: Formula, values: Sequence[str | None]) -> Number | None:
    total: Number = 0
    for product, children in formula:
        for child in children:
            number = read_number(values[child] or "")
            if number is None:
                return None
            product *= number
        total += product
    return total


def compute(step: Computed, values: Sequence[str | None]) -> str | None:
    """What the step writes, given what each child writes."""
    source, calls = step
    if isinstance(source, int):
        text = values[source]
    elif (number := evaluate(source, values)) is None:
        return None
    elif calls and calls[0].name == "round":
        # A value such as a third has no digits until it is rounded.
        text, calls = _round(number, calls[0].argument or ""), calls[1:]
    else:
        text = write_number(number)
    return None if text is None else apply(calls, text)
