"""Compiling a clause into loops that join all the new items of one table with the other tables.

For `far(V) min= far(U) + road(U, V)` the code is in effect:

    for n0 in new_rows_of_far:  # Including those that this loop adds.
        for n1 in roads_by_start.get(far_column[n0], ()):
            v = road_ends[n1]
            row = far_rows.get(v)
            if row is None:
                row = add(v)
            uses += (row, n0, n1)
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from cpg.deduction.rules.grounding.code import Code, as_tuple
from cpg.deduction.rules.grounding.tables import Join, Table, key_of
from cpg.deduction.rules.language.clauses import Clause
from cpg.deduction.rules.language.terms import (
    FACTOR,
    Expression,
    Operation,
    Pattern,
    Predicate,
    Variable,
    parts,
    variables,
)
from cpg.errors import DeductionError, LimitError

MAX_LOOPS = 18  # Python nests at most 20.
MAX_ARGUMENT_BITS = 256
_STEPS_PER_REPORT = 4096
_RESET = "steps = made = computed = 0; uses = []"  # These are what a report takes.


class Job(NamedTuple):
    """What the joins of one clause share."""

    clause: Clause
    tables: Mapping[Predicate, Table]
    # Takes the steps, the new items, those of them that unbounded arithmetic made, and the uses.
    # Each match adds the head's row to the uses, and then the row of each item.
    report: Callable[[int, int, int, list[int]], None]
    keep_uses: bool
    # For each place whose table is still growing, how many of its rows have been joined.
    seen: dict[int, int]


def compile_join(job: Job, trigger: int | None) -> Join:
    """A function that joins the unseen items at the place `trigger` with the seen ones elsewhere.

    So a match is found exactly once, by the join that sees the last of its items. With no trigger,
    the function finds every match.
    """
    return _Writer(job, trigger).join


class _Writer(Code):
    """`n3` in the code is the row of the item at place 3."""

    def __init__(self, job: Job, trigger: int | None) -> None:
        super().__init__()
        self.job, self.items = job, job.clause.items
        self.waiting = [i for i, item in enumerate(self.items) if item.predicate != FACTOR]
        self.tests = list(job.clause.tests)
        self.pending: list[tuple[Expression, str]] = []  # Arguments with too many unknowns so far.
        self.copied: set[str] = set()  # The names whose values come straight from a table.
        # Between calls, `done` holds how far the outermost loop has come.
        seen, done = self.parameter(job.seen), self.parameter([0])
        self.line(f"{_RESET}; position = {done}[0]")
        for place in job.seen:
            self.line(f"seen{place} = {seen}[{place}]")
        watchers = self._start(trigger)
        self._match_body()
        self._emit()
        self.depth = 0
        self.line(f"{done}[0] = position")
        if trigger is not None:
            self.line(f"{seen}[{trigger}] = {self.parameter(self._table(trigger))}.size")
        self.line(self._report())
        self.join = self.function()
        watchers[self.join] = None

    def _start(self, trigger: int | None) -> dict[Join, None]:
        """Open the outermost loop. Return the joins to wake when it has more to go through."""
        if trigger is None:
            self.open("for _ in [0]:")
            return {}
        args = self.items[trigger].args
        columns = tuple(
            i for i, arg in enumerate(args) if not isinstance(arg, Variable | Operation)
        )
        index, key = self._table(trigger).index(columns), key_of([args[i] for i in columns])
        rows = self.parameter(index.rows[key])
        self.open(f"while position < len({rows}):")
        self.line(f"n{trigger} = {rows}[position]; position += 1")
        self._count_steps("1")
        self.waiting.remove(trigger)
        self._match(trigger, columns)
        return index.watchers.setdefault(key, {})

    def _match_body(self) -> None:
        while True:
            if pair := next(filter(self._try_argument, self.pending), None):
                self.pending.remove(pair)
            elif test := next(filter(self._try_test, self.tests), None):
                self.tests.remove(test)
            elif self.waiting:
                place = max(self.waiting, key=self._selectivity)
                self.waiting.remove(place)
                self._look_up(place)
            else:
                break
        unbound = variables(self.job.clause.head, *self.items) - self.bound.keys()
        unbound = unbound.union(*(self._needs(test) for test, _ in self.tests))
        if unbound:
            raise DeductionError(
                f"The variable {min(v.name for v in unbound)} is unbound: no item in "
                "the body gives it a value, and rules that are worked out on demand are not "
                "supported. If it is meant as a constant, put it in double quotes."
            )

    def _table(self, place: int) -> Table:
        return self.job.tables[self.items[place].predicate]

    def _known_columns(self, item: Pattern) -> tuple[int, ...]:
        return tuple(i for i, arg in enumerate(item.args) if not self.unknowns(arg))

    def _selectivity(self, place: int) -> tuple[bool, bool, int]:
        """Checks come first, then look-ups that share a variable, with the fewest unknowns."""
        args, known = self.items[place].args, self._known_columns(self.items[place])
        joined = any(variables(args[column]) for column in known)
        return len(known) == len(args), joined, len(known) - len(args)

    def _find(self, item: Pattern) -> tuple[tuple[int, ...], str]:
        """The known columns, and code for the rows that match, or the one row if all are known."""
        table, columns = self.job.tables[item.predicate], self._known_columns(item)
        key = _key([self.argument(item.args[column], matching=True) for column in columns])
        rows = table.rows if len(columns) == len(item.args) else table.index(columns).rows
        return columns, f"{self.parameter(rows)}.get({key})"

    def _look_up(self, place: int) -> None:
        columns, found = self._find(self.items[place])
        if len(columns) == len(self.items[place].args):
            self.line(f"n{place} = {found}")
            self.require(f"n{place} is not None")
            unseen = "continue"
        else:
            if self.depth > MAX_LOOPS:
                raise LimitError(f"More than {MAX_LOOPS} items bring in variables. Split the rule.")
            rows = self.assign(f"{found} or ()")
            self._count_steps(f"len({rows}) + 1")
            self.open(f"for n{place} in {rows}:")
            unseen = "break"
        if place in self.job.seen:
            self.when(f"n{place} >= seen{place}", [unseen])
        self._match(place, columns)

    def _match(self, place: int, done: tuple[int, ...]) -> None:
        """Read the other columns of an item, and its value if that is needed."""
        table = self._table(place)
        for column, arg in enumerate(self.items[place].args):
            if column not in done:
                actual = self.assign(f"{self.parameter(table.columns[column])}[n{place}]")
                self.copied.add(actual)
                self.pending.append((arg, actual))
        if variable := self.job.clause.values.get(place):
            self.bound[variable] = self.assign(f"{self.parameter(table.values)}[n{place}]")

    def _try_argument(self, pair: tuple[Expression, str]) -> bool:
        expression, actual = pair
        if not self.unknowns(expression):
            self.require(f"{self.argument(expression, matching=True)} == {actual}")
        elif self.can_solve(expression):
            self.solve(expression, actual)
        else:
            return False
        return True

    def _needs(self, test: Operation) -> set[Variable]:
        """The unknowns that hold a test up. A lone `_` in a negation stands for anything."""
        if test.sign != "not":
            return self.unknowns(test)
        args = test.args[0].args
        named = [arg for arg in args if not (isinstance(arg, Variable) and arg.name == "_")]
        return variables(*named) - self.bound.keys()

    def _try_test(self, entry: tuple[Operation, int]) -> bool:
        """A test that could fail with an error waits for the items that are written before it."""
        test, before = entry
        earlier = [self.items[place] for place in self.waiting if place < before]
        if not self._needs(test):
            is_safe = test.sign in ("==", "!=", "not") and not any(
                isinstance(part, Operation) for part in parts(*test.args)
            )
            if earlier and not is_safe:
                return False
            if test.sign == "not":
                self.require(f"{self._find(test.args[0])[1]} in (None, [])")
            else:
                self.compare(test.sign, *test.args)
            return True
        if test.sign == "==":
            for known, unknown in (test.args, test.args[::-1]):
                guarded = variables(known) & variables(*earlier)
                if not (self.unknowns(known) or guarded) and self.can_solve(unknown):
                    self.solve(unknown, self.argument(known))
                    return True
        return False

    def _emit(self) -> None:
        clause = self.job.clause
        for place, item in enumerate(self.items):
            if item.predicate == FACTOR:  # Even if no use is kept, a division by zero is an error.
                (weight,) = item.args
                value = self.number(weight) if isinstance(weight, Variable) else self.value(weight)
                self._find_or_add(f"n{place}", self.job.tables[FACTOR], [value])
        args = [self.argument(arg) for arg in clause.head.args]
        computed = [
            name
            for name, arg in zip(args, clause.head.args)
            if variables(arg) and name not in self.copied
        ]
        if_new = ["made += 1", *(self.call(_refuse_large, name) for name in computed)]
        is_bounded = any(test.sign in ("<", "<=", ">", ">=") for test, _ in clause.tests)
        if computed and not is_bounded:
            if_new.append("computed += 1")
        self._find_or_add("row", self.job.tables[clause.head.predicate], args, *if_new)
        if self.job.keep_uses:
            rows = ["row", *(f"n{place}" for place in range(len(self.items)))]
            self.line(f"uses += {as_tuple(rows)}")

    def _find_or_add(self, name: str, table: Table, args: list[str], *if_new: str) -> None:
        self.line(f"{name} = {self.parameter(table.rows)}.get(key := {_key(args)})")
        add = f"{name} = {self.call(table.add, 'key', as_tuple(args))}"
        self.when(f"{name} is None", [add, *if_new])

    def _count_steps(self, steps: str) -> None:
        self.line(f"steps += {steps}")
        self.when(f"steps > {_STEPS_PER_REPORT}", [self._report(), _RESET])

    def _report(self) -> str:
        return self.call(self.job.report, "steps", "made", "computed", "uses")


def _key(names: list[str]) -> str:
    return names[0] if len(names) == 1 else as_tuple(names)


def _refuse_large(value: object) -> None:
    if isinstance(value, int) and value.bit_length() > MAX_ARGUMENT_BITS:
        raise LimitError(f"An argument grew past the limit of {MAX_ARGUMENT_BITS} bits.")
