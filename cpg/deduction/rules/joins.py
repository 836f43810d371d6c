"""Compiling the body of a rule into nested loops over indexes.

The generated code is made of fixed text and numbered names. Every name and constant of the
user's program reaches it as a parameter, so none is ever run, and rules of one shape share code.
For `far(V) min= far(U) + road(U, V)`, when an item `far(U)` arrives, it is in effect:

    def join(node, args):
        v0 = args[0]
        for n1, a1 in scan(roads_by_start, v0):
            v1 = a1[1]
            emit((v1,), (node, n1))
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, Protocol

from cpg.deduction.rules.terms import NUMBER, Args, Expression, Pattern, Predicate, whole_number
from cpg.errors import DeductionError, LimitError

MAX_LOOPS = 18  # Python nests at most 20.

Row = tuple[int, Args]  # A node and its arguments.
Index = dict[object, list[Row]]  # Rows by their values in some columns.
Join = Callable[[int, Args], None]
Emit = Callable[[Args, tuple[int, ...]], None]  # Takes a head's arguments, and the tails.


class Tables(Protocol):
    """What a join needs of the items. A predicate is growing if rules may still add to it."""

    def nodes(self, predicate: Predicate) -> dict[Args, int]: ...
    def index(self, predicate: Predicate, columns: tuple[int, ...]) -> Index: ...
    def scan(self, index: Index, key: object) -> Sequence[Row]: ...
    def growing(self, predicate: Predicate) -> bool: ...


def compile_join(
    head: Pattern,
    body: Sequence[Pattern],
    trigger: int | None,
    tables: Tables,
    emit: Emit,
) -> Join:
    """A function that emits the head's arguments and the tails of each match of the body.

    It is given an item whose constants match `body[trigger]`, and finds the matches in which
    that item is the newest, at its first place. So every match is found exactly once.
    The rule must have passed check_bound.
    """
    writer = _Writer()
    waiting = [place for place in range(len(body)) if place != trigger]
    if trigger is not None:
        writer.line(f"n{trigger} = node")
        writer.match(body[trigger], "args", writer.known_columns(body[trigger]))
    while waiting:
        place = max(waiting, key=lambda place: writer.selectivity(body[place]))
        waiting.remove(place)
        pattern = body[place]
        writer.look_up(pattern, place, tables)
        if trigger is not None and tables.growing(pattern.predicate):
            writer.require(f"n{place} {'<' if place < trigger else '<='} node")
    for code in writer.operands(head.args):
        writer.line(f"if type({code}) is not int: {writer.parameter(whole_number)}({code})")
    tails = _tuple(f"n{place}" for place in range(len(body)))
    writer.line(f"{writer.parameter(emit)}({_tuple(map(writer.value, head.args))}, {tails})")
    return writer.function()


def check_bound(head: Pattern, body: Sequence[Pattern]) -> None:
    """Refuse a rule with a variable that matching its body would not give a value."""
    expressions = [expression for pattern in body for expression in pattern.expressions]
    bound: set[str] = set()
    while new := {name for e in expressions if (name := _solvable(e, bound))}:
        bound |= new
    for expression in head.expressions + expressions:
        if unbound := expression.variables - bound:
            raise DeductionError(
                f"The variable {min(unbound).split()[0]} is unbound: no item in the body gives it "
                "a value. If it is meant as a constant, put it in double quotes."
            )


def _solvable(expression: Expression, bound: Iterable[str]) -> str | None:
    """The variable that follows from an expression's value: its only unknown, if linear."""
    unknown = expression.variables.difference(bound)
    if len(unknown) != 1:
        return None
    (name,) = unknown
    return (
        name if all(len(names) == 1 for _, names in expression.monomials if name in names) else None
    )


def _refuse_number(value: str | float) -> None:
    """A word just fails to match `X + 1`. To pass over 1.5 or "01" would lose answers silently."""
    if not isinstance(value, str) or NUMBER.fullmatch(value):
        whole_number(value)


def _tuple(parts: Iterable[str]) -> str:
    return "(" + "".join(f"{part}, " for part in parts) + ")"


@lru_cache(maxsize=1024)
def _factory(source: str) -> Callable[..., Join]:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    factory: Callable[..., Join] = namespace["factory"]
    return factory


class _Writer:
    """Writes the code of one join, a line at a time."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.parameters: list[object] = []
        self.loops = 0
        self.bound: dict[str, str] = {}  # From a variable to its name in the code.
        self.pending: list[tuple[Expression, str]] = []  # Arguments with too many unknowns so far.

    def function(self) -> Join:
        names = ", ".join(f"p{i}" for i in range(len(self.parameters)))
        source = [f"def factory({names}):", " def join(node, args):", *self.lines, " return join"]
        return _factory("\n".join(source))(*self.parameters)

    def line(self, code: str) -> None:
        self.lines.append(" " * (2 + self.loops) + code)

    def require(self, test: str) -> None:
        self.line(f"if not ({test}): {'continue' if self.loops else 'return'}")

    def parameter(self, value: object) -> str:
        self.parameters.append(value)
        return f"p{len(self.parameters) - 1}"

    def value(self, argument: object) -> str:
        if not isinstance(argument, Expression):
            return self.parameter(argument)
        products = []
        for coefficient, names in argument.monomials:
            factors = [self.bound[name] for name in names]
            if coefficient != 1 or not names:
                factors.append(self.parameter(coefficient))
            products.append(" * ".join(factors))
        return f"({' + '.join(products)})"

    def operands(self, args: Iterable[object]) -> list[str]:
        """The names in the code of the known variables that are used in arithmetic."""
        used = [arg.variables for arg in args if isinstance(arg, Expression) and not arg.variable]
        return [code for name, code in self.bound.items() if any(name in u for u in used)]

    def require_integers(self, codes: Iterable[str]) -> None:
        for code in codes:
            self.require(f"type({code}) is int or {self.parameter(_refuse_number)}({code})")

    def known_columns(self, pattern: Pattern) -> tuple[int, ...]:
        return tuple(
            column
            for column, arg in enumerate(pattern.args)
            if not isinstance(arg, Expression) or arg.variables <= self.bound.keys()
        )

    def selectivity(self, pattern: Pattern) -> tuple[bool, bool, int]:
        """Checks come first, then look-ups that share a variable, with the fewest unknowns."""
        known = self.known_columns(pattern)
        joined = any(isinstance(pattern.args[column], Expression) for column in known)
        return len(known) == len(pattern.args), joined, len(known) - len(pattern.args)

    def look_up(self, pattern: Pattern, place: int, tables: Tables) -> None:
        columns = self.known_columns(pattern)
        known = [pattern.args[column] for column in columns]
        self.require_integers(self.operands(known))
        values = [self.value(arg) for arg in known]
        if len(columns) == len(pattern.args):
            nodes = self.parameter(tables.nodes(pattern.predicate))
            self.line(f"n{place} = {nodes}.get({_tuple(values)})")
            self.require(f"n{place} is not None")
            return
        if self.loops == MAX_LOOPS:
            raise LimitError(f"More than {MAX_LOOPS} factors bring in variables. Split the rule.")
        index = self.parameter(tables.index(pattern.predicate, columns))
        key = values[0] if len(values) == 1 else _tuple(values)
        self.line(f"for n{place}, a{place} in {self.parameter(tables.scan)}({index}, {key}):")
        self.loops += 1
        self.match(pattern, f"a{place}", columns)

    def match(self, pattern: Pattern, args: str, done: tuple[int, ...]) -> None:
        """Bind and check variables against the other columns of an item's arguments."""
        self.pending += [(e, f"{args}[{i}]") for i, e in enumerate(pattern.args) if i not in done]
        while settled := next((pair for pair in self.pending if self.equate(*pair)), None):
            self.pending.remove(settled)

    def equate(self, expression: Expression, actual: str) -> bool:
        """Make an expression equal a value, if enough of its variables are known."""
        name = _solvable(expression, self.bound)
        if not name and not expression.variables <= self.bound.keys():
            return False
        self.require_integers(self.operands([expression]))
        if not name:
            self.require(f"{self.value(expression)} == {actual}")
            return True
        if not expression.variable:
            self.require_integers([actual])
        code = f"v{len(self.bound)}"
        rest = Expression(tuple(part for part in expression.monomials if name not in part[1]))
        if rest.monomials:
            actual += f" - {self.value(rest)}"
        self.line(f"{code} = {actual}")
        coefficient = next(c for c, names in expression.monomials if name in names)
        if coefficient != 1:
            self.line(f"{code}, remainder = divmod({code}, {self.parameter(coefficient)})")
            self.require("remainder == 0")
        self.bound[name] = code
        return True
