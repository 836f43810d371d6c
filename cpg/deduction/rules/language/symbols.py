"""What the atoms and numerals in arguments stand for, as `source := 1.` names a constant."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from decimal import Decimal

from cpg.deduction.rules.language.terms import (
    Constant,
    Numeral,
    Pattern,
    Statement,
    as_argument,
    read_number,
)
from cpg.deduction.semirings import Weight
from cpg.errors import DeductionError

_TRUTH = (True, Pattern("true"), Pattern("false"))


class Symbols:
    """`named` has the constants, and `computed` the other items without arguments.

    Items that are just true or false are in neither, so their names stay atoms, as in Prolog.
    `numerals` are the cells of files that are text although they look like numbers. If 007 is
    among them, then 007 in the program means that cell, and not the number 7.
    """

    def __init__(
        self, statements: list[Statement], added: Mapping[str, Weight], numerals: Collection[str]
    ) -> None:
        self._numerals = numerals
        self.numbers: set[Constant] = set()  # Those that have been read as arguments.
        statements = [statement for statement in statements if not statement.head.args]
        items = {statement.head.name for statement in statements} | added.keys()
        values: dict[str, set[object]] = defaultdict(set)
        for (name, _), operator, (value, *others), conditions, _ in statements:
            if operator == ":-" or value in _TRUTH:
                continue
            if operator != ":=" or others or conditions:
                values[name].add(None)
            elif isinstance(value, Pattern) and not value.args and value.name not in items:
                values[name].add(value.name)  # In `start := home.` the body is an atom.
            else:
                values[name].add(value)
        for name, weight in added.items():
            if not isinstance(weight, bool):
                values[name] = {weight} | (values[name] & {None})
        self.named: dict[str, Constant] = {}
        for name, given in values.items():
            match list(given):
                case [Numeral(text)]:
                    self.named[name] = as_argument(read_number(text))
                case [int() | Decimal() as number]:
                    self.named[name] = as_argument(number)
                case [str(text)] if name != "goal":
                    self.named[name] = text
        self.computed = values.keys() - self.named.keys()

    def constant(self, spelling: str) -> Constant:
        """The value of an atom, a numeral or a plain string."""
        text = spelling.strip()
        if text.startswith('"'):
            return text[1:-1]
        if text in self.computed and text != "goal":  # In `goal min= far(goal).` it is a place.
            raise DeductionError(
                f"{text} is used as an argument, but it is an item with no fixed value. "
                f'For a constant, define it only as in {text} := 1. For the word, write "{text}".'
            )
        if text[0].isalpha() or text in self._numerals:
            return self.named.get(text, text)
        number = as_argument(read_number(text))
        self.numbers.add(number)
        return number
