"""What the atoms and numerals in arguments stand for, as `source := 1.` names a constant."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from decimal import Decimal

from cpg.deduction.rules.language.terms import (
    Constant,
    Expression,
    Numeral,
    Pattern,
    Statement,
    as_argument,
    read_number,
)
from cpg.deduction.semirings import Weight
from cpg.errors import DeductionError

_TRUTH = (Pattern("true"), Pattern("false"))

BareFact = tuple[str, str, Weight]  # The name, operator and weight of a fact with no arguments.


class Symbols:
    """`named` has the constants, and `computed` the other items without arguments.

    Items that are just true or false are in neither, so their names stay atoms, as in Prolog.
    `numerals` are the cells of files that are text although they look like numbers. If 007 is
    among them, then 007 in the program means that cell, and not the number 7.
    """

    def __init__(
        self,
        statements: list[Statement],
        plain: list[BareFact],
        added: Mapping[str, Weight],
        numerals: Collection[str],
    ) -> None:
        self._numerals = numerals
        self.numbers: set[Constant] = set()  # Those that have been read as arguments.
        # Each name with whether it is simply assigned, and the value.
        given: list[tuple[str, bool, Expression]] = [(n, sign == ":=", w) for n, sign, w in plain]
        for (name, args), operator, (value, *others), conditions, _ in statements:
            if not args and operator != ":-":
                given.append((name, operator == ":=" and not others and not conditions, value))
        items = {name for name, _, _ in plain} | added.keys()
        items |= {each.head.name for each in statements if not each.head.args}
        values: dict[str, set[object]] = defaultdict(set)
        for name, is_assigned, value in given:
            if value is True or value in _TRUTH:
                continue
            if not is_assigned:
                values[name].add(None)
            elif isinstance(value, Pattern) and not value.args and value.name not in items:
                values[name].add(value.name)  # In `start := home.` the body is an atom.
            else:
                values[name].add(read_number(value.text) if isinstance(value, Numeral) else value)
        for name, weight in added.items():
            if not isinstance(weight, bool):
                values[name] = {weight} | (values[name] & {None})
        self.named: dict[str, Constant] = {}
        for name, (value, *others) in values.items():
            if not others and isinstance(value, (int, Decimal)):
                self.named[name] = as_argument(value)
            elif not others and isinstance(value, str) and name != "goal":
                self.named[name] = value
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
