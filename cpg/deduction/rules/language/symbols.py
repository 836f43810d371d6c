"""What the atoms and numerals in arguments stand for, as `source := 1.` names a constant."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from decimal import Decimal

from cpg.deduction.rules.language.terms import (
    TRUTH,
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
        self.named: dict[str, Constant] = {}
        self.computed: set[str] = set()
        for name, (value, *others) in _values(statements, plain, added).items():
            if not others and isinstance(value, int | Decimal):
                self.named[name] = as_argument(value)
            elif not others and isinstance(value, str) and name != "goal":
                self.named[name] = value
            else:
                self.computed.add(name)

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


def _values(
    statements: list[Statement], plain: list[BareFact], added: Mapping[str, Weight]
) -> dict[str, set[Expression]]:
    """What each name without arguments is assigned. None stands for a value that is worked out."""
    values: dict[str, set[Expression]] = defaultdict(set)
    for name, operator, weight in plain:
        if weight is not True:
            values[name].add(weight if operator == ":=" else None)
    bare = [statement for statement in statements if not statement.head.args]
    items = {name for name, _, _ in plain}.union(added, (each.head.name for each in bare))
    for (name, _), operator, (value, *others), conditions, _ in bare:
        if operator == ":-" or value is True or value in TRUTH:
            continue
        if operator != ":=" or others or conditions:
            value = None
        elif isinstance(value, Pattern) and not value.args and value.name not in items:
            value = value.name  # In `start := home.` the body is an atom.
        elif isinstance(value, Numeral):
            value = read_number(value.text)
        values[name].add(value)
    for name, weight in added.items():
        if not isinstance(weight, bool):  # It replaces what is assigned.
            values[name] = {weight, None} if None in values[name] else {weight}
    return values
