"""What each part of a copy program costs. A difference of MARGIN or less decides nothing."""

import re
from collections.abc import Collection
from functools import lru_cache

from cpg.learn.exact.problem import ROW
from cpg.programs.copy.functions import write_number
from cpg.programs.copy.program import Formula

RUN = 4  # A run of letters or of digits in a constant.
DIGIT = 2  # Each significant digit after the second.
OWN_WORD = 1  # A run that is spelled like the module's own word.
SIGN = 2  # Any other character but a space, which is free.
SIGN_OF_WORD = 3  # The same in a module with no children, as signs more often belong to rules.
REPEAT = 1  # A child that is written again.
DROP = 8  # A child that is not written.
EMPTY = 4  # A module with no children that writes nothing.
UNIT = 2  # A unit rule that does more than pass its child on.
EDGE = 3  # A space at either end of a program.
UNBALANCED = 3  # A bracket or a quote whose partner is in another program.
CUT_LETTERS = 3  # Two steps that meet inside a run of letters.
CUT_DIGITS = 6  # And inside a number. This makes joining digits a rival of arithmetic.
CALL = 1  # A function or a slice.
NEW_FUNCTION = 4  # A function's first use in the model.
FORMULA = 5
VARIANT = 12  # A second program for one module, which the context chooses.
SPLIT = 12  # A question about the context.
UNSUPPORTED = ROW**2  # A choice with too little evidence. It is more than leaving out every row.

# A capital after a small letter starts a new piece, as in `getName`.
PIECE = re.compile(r"[^\W\d_](?:(?!(?<=[a-z])[A-Z])(?:[^\W\d_]|[\u0300-\u036f]))*|\d+|.", re.DOTALL)
_BRACKETS = re.compile(r"[^()\[\]{}]+")
_PAIR = re.compile(r"\(\)|\[\]|\{\}")


def piece_cost(piece: str, own_words: Collection[str] = (), sign: int = SIGN) -> int:
    if piece.isdigit() and piece not in own_words:
        return RUN + DIGIT * max(0, len(piece.strip("0")) - 2)
    if piece[0].isalnum():
        return OWN_WORD if piece.lower() in own_words else RUN
    return 0 if piece == " " else sign


@lru_cache(1 << 14)
def unbalanced(text: str) -> int:
    """How many of the text's brackets and quotes have no partner in it."""
    brackets, removed = _BRACKETS.sub("", text), 1
    while removed:
        brackets, removed = _PAIR.subn("", brackets)
    return len(brackets) + text.count('"') % 2 + text.count("'") % 2


def formula_cost(formula: Formula) -> int:
    """A round coefficient, such as 12 or 1000, is cheaper than one like 297."""
    cost = FORMULA
    for coefficient, children in formula:
        if coefficient == -1 and children:
            cost += 1
        elif coefficient != 1 or not children:
            digits = len((write_number(coefficient) or "").replace(".", "").strip("-0"))
            cost += 2 if 0 < digits <= 2 else 2 + 2 * (digits or 10)
    return cost
