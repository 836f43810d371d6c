"""The items of one predicate, in columns, with the indexes that joins ask for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from operator import itemgetter
from typing import Any

from cpg.deduction.rules.facts.batches import Facts
from cpg.deduction.rules.language.terms import Item, Predicate
from cpg.deduction.semirings import Weight

Join = Callable[[], None]
Agenda = dict[Join, None]  # The joins that have new items to work on, as an ordered set.


def key_of(values: Sequence[Any]) -> object:
    """A key is a tuple of values or, as that is quicker to look up, a lone value."""
    return values[0] if len(values) == 1 else tuple(values)


class Index:
    """Rows by their values in some columns, in rising order, and the joins that wait for more."""

    def __init__(self, columns: tuple[int, ...], keys: Iterable[object]) -> None:
        self.key = itemgetter(*columns) if columns else None
        self.watchers: dict[object, Agenda] = {}
        rows: dict[object, list[int]] = defaultdict(list)
        for row, key in enumerate(keys):
            rows[key].append(row)
        self.rows = rows


class Table:
    """An item is a row. Those that facts give come first, and those that rules derive follow."""

    def __init__(self, predicate: Predicate, facts: Facts | None, agenda: Agenda) -> None:
        self.name, arity = predicate
        self.facts, self._agenda = facts, agenda
        self.size = len(facts.args) if facts else 0
        self.columns: list[list[Any]] = (
            facts.args.T.tolist() if facts else [[] for _ in range(arity)]
        )
        self.values: list[Weight] = []  # Filled in once a rule has to read them.
        self._indexes: dict[tuple[int, ...], Index] = {}

    @cached_property
    def rows(self) -> dict[object, int]:
        """Each item's row, by its key."""
        return dict(zip(self._keys(range(len(self.columns))), range(self.size)))

    def item(self, row: int) -> Item:
        return Item(self.name, tuple([column[row] for column in self.columns]))

    def items(self, rows: list[int]) -> list[Item]:
        args = zip(*(map(column.__getitem__, rows) for column in self.columns))
        return list(map(Item, [self.name] * len(rows), args if self.columns else repeat(())))

    def index(self, columns: tuple[int, ...]) -> Index:
        if columns not in self._indexes:
            self._indexes[columns] = Index(columns, self._keys(columns))
        return self._indexes[columns]

    def add(self, key: object, args: tuple[Any, ...]) -> int:
        row = self.rows[key] = self.size
        self.size += 1
        for place, value in enumerate(args):
            self.columns[place].append(value)
        for index in self._indexes.values():
            key = index.key(args) if index.key else ()
            index.rows[key].append(row)
            if key in index.watchers:
                self._agenda |= index.watchers[key]
        return row

    def _keys(self, columns: Sequence[int]) -> Iterable[object]:
        if len(columns) == 1:
            return self.columns[columns[0]]
        return zip(*(self.columns[column] for column in columns)) if columns else [()] * self.size
