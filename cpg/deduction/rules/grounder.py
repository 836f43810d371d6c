"""Grounding: a node for each item that the rules derive, and an edge for each way to derive it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import TypeVar

from cpg.deduction.hypergraph import Edge, Hypergraph
from cpg.deduction.rules.joins import Emit, Index, Join, compile_join
from cpg.deduction.rules.terms import (
    FACTOR,
    Args,
    Expression,
    Fact,
    Item,
    Pattern,
    Predicate,
    Rule,
    line_error,
)
from cpg.deduction.semirings import Weight
from cpg.errors import DeductionError, LimitError

# Each of these four grows by ALLOWANCE for each fact, so that large data is not refused as such.
MAX_COMPUTED_ITEMS = 500_000  # From rules that make new numbers. Only those can go on for ever.
MAX_ITEMS = 2_000_000
MAX_EDGES = 5_000_000
MAX_JOIN_STEPS = 30_000_000
ALLOWANCE = 2
MAX_ARGUMENT_BITS = 256

T = TypeVar("T")
_Key = Callable[[Args], object]


def _key(columns: tuple[int, ...]) -> _Key:
    return itemgetter(*columns) if columns else lambda args: ()


class _Table:
    """The items of one predicate."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.nodes: dict[Args, int] = {}
        self.indexes: dict[tuple[int, ...], tuple[_Key, Index]] = {}
        # The joins to run on a new item, with their lines, by the constants that they require.
        self.triggers: dict[tuple[int, ...], tuple[_Key, dict[object, list[tuple[Join, int]]]]] = {}


class Grounding:
    """A program's hypergraph. An axiom's label is its weight, and a rule's label is True."""

    def __init__(
        self,
        rules: list[Rule],
        axioms: Mapping[Predicate, Mapping[Args, Weight]],
        addends: list[Fact],
        source: str,
    ) -> None:
        self.graph: Hypergraph = []
        self._tables: dict[Predicate, _Table] = {}
        self._node_tables: list[_Table] = []
        self._node_args: list[Args] = []
        self._growing = {rule.head.predicate for rule in rules}
        derived = self._growing.union((name, len(args)) for name, args, *_ in addends)
        for predicate, weights in {**axioms, FACTOR: constant_factors(rules)}.items():
            self._add_axioms(predicate, weights, predicate not in derived)
        for name, args, _, weight, _ in addends:
            if weight is not False:
                self._add_addend((name, len(args)), args, weight)
        self._allowance = ALLOWANCE * len(self.graph)
        self._computed_left = MAX_COMPUTED_ITEMS + self._allowance
        self._items_left = MAX_ITEMS + self._allowance
        self._edges_left = MAX_EDGES + self._allowance
        self._steps_left = MAX_JOIN_STEPS + self._allowance
        self._line = 0  # The line of the rule that is being applied, for errors.
        try:
            self._derive(rules)
        except DeductionError as problem:
            raise line_error(source, self._line, problem) from None
        except LimitError as problem:
            self.graph.clear()  # The traceback would keep it, for the collector to search.
            raise LimitError(f"{source}, line {self._line}: {problem}") from None
        self._growing.clear()
        for table in self._tables.values():
            table.indexes.clear()
            table.triggers.clear()

    def item(self, node: int) -> Item:
        return Item(self._node_tables[node].name, self._node_args[node])

    def matches(self, pattern: Pattern) -> list[int]:
        found: list[int] = []
        self._steps_left = MAX_JOIN_STEPS + self._allowance
        compile_join(pattern, [pattern], None, self, lambda _, tails: found.extend(tails))(0, ())
        return found

    def nodes(self, predicate: Predicate) -> dict[Args, int]:
        return self._table(predicate).nodes

    def growing(self, predicate: Predicate) -> bool:
        return predicate in self._growing

    def index(self, predicate: Predicate, columns: tuple[int, ...]) -> Index:
        """Rows by their values in some columns. A derived item is entered when it is processed."""
        table = self._table(predicate)
        if columns not in table.indexes:
            key, rows = table.indexes[columns] = _key(columns), defaultdict(list)
            if not self.growing(predicate):
                for args, node in table.nodes.items():
                    rows[key(args)].append((node, args))
        return table.indexes[columns][1]

    def scan(self, index: dict[object, list[T]], key: object) -> Sequence[T]:
        rows = index.get(key, ())
        self._steps_left -= len(rows) + 1
        if self._steps_left < 0:
            raise self._limit_error(MAX_JOIN_STEPS, "steps of matching")
        return rows

    def _table(self, predicate: Predicate) -> _Table:
        if predicate not in self._tables:
            self._tables[predicate] = _Table(predicate[0])
        return self._tables[predicate]

    def _add_axioms(
        self, predicate: Predicate, weights: Mapping[Args, Weight], final: bool
    ) -> None:
        """Facts that will get no other edge share a list for each weight, to save memory."""
        table = self._table(predicate)
        shared: dict[tuple[Weight, type], list[Edge]] = {}  # With the type, since True == 1.
        for args, weight in weights.items():
            if weight is not False:
                edges = shared.setdefault((weight, type(weight)), [(weight, ())])
                self._add(table, args, edges if final else edges.copy())

    def _add_addend(self, predicate: Predicate, args: Args, weight: Weight) -> None:
        table = self._table(predicate)
        if args in table.nodes:
            self.graph[table.nodes[args]].append((weight, ()))
        else:
            self._add(table, args, [(weight, ())])

    def _add(self, table: _Table, args: Args, edges: list[Edge]) -> int:
        node = table.nodes[args] = len(self.graph)
        self.graph.append(edges)
        self._node_tables.append(table)
        self._node_args.append(args)
        return node

    def _derive(self, rules: list[Rule]) -> None:
        for rule in rules:
            self._install(rule)
        # This is semi-naive evaluation. The lists are its queue, and grow as joins add to them.
        for node, (table, args) in enumerate(zip(self._node_tables, self._node_args)):
            if not table.triggers:
                continue
            for key, rows in table.indexes.values():
                rows[key(args)].append((node, args))
            for key, joins in table.triggers.values():
                for join, line in self.scan(joins, key(args)):
                    self._line = line
                    join(node, args)

    def _install(self, rule: Rule) -> None:
        self._line = rule.line
        emit = self._emitter(rule)
        places = [i for i, pattern in enumerate(rule.body) if self.growing(pattern.predicate)]
        if not places:
            compile_join(rule.head, rule.body, None, self, emit)(0, ())
        for place in places:
            pattern = rule.body[place]
            columns = tuple(i for i, a in enumerate(pattern.args) if not isinstance(a, Expression))
            triggers = self._table(pattern.predicate).triggers
            key, joins = triggers.setdefault(columns, (_key(columns), defaultdict(list)))
            join = compile_join(rule.head, rule.body, place, self, emit)
            joins[key(pattern.args)].append((join, rule.line))

    def _emitter(self, rule: Rule) -> Emit:
        table, graph = self._table(rule.head.predicate), self.graph
        copied = {e for pattern in rule.body for e in pattern.expressions}
        computes = not copied.issuperset(rule.head.expressions)

        def emit(args: Args, tails: tuple[int, ...]) -> None:
            node = table.nodes.get(args)
            if node is None:
                node = self._add(table, args, [])
                self._items_left -= 1
                if self._items_left < 0:
                    raise self._limit_error(MAX_ITEMS, "derived items")
                if computes:
                    self._count_computed(args)
            graph[node].append((True, tails))
            self._edges_left -= 1
            if self._edges_left < 0:
                raise self._limit_error(MAX_EDGES, "uses of rules")

        return emit

    def _count_computed(self, args: Args) -> None:
        self._computed_left -= 1
        if self._computed_left < 0:
            raise self._limit_error(MAX_COMPUTED_ITEMS, "items made by arithmetic")
        for arg in args:
            if type(arg) is int and arg.bit_length() > MAX_ARGUMENT_BITS:
                raise LimitError(f"An argument grew past the limit of {MAX_ARGUMENT_BITS} bits.")

    def _limit_error(self, limit: int, what: str) -> LimitError:
        return LimitError(
            f"Grounding passed the limit of {limit + self._allowance:,} {what}, at "
            f"{self.item(len(self.graph) - 1)}. If a rule can go on for ever, bound it by a fact."
        )


def constant_factors(rules: list[Rule]) -> dict[Args, Weight]:
    return {p.args: p.args[0] for rule in rules for p in rule.body if p.predicate == FACTOR}
