"""The hypergraph of a grounded program, and the values that the solver finds on it."""

import decimal
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, repeat
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.arithmetic import OUT_OF_RANGE, SUMS
from cpg.deduction.hypergraph import (
    Diverges,
    Hypergraph,
    collector_paused,
    schedule,
    scheduled_nodes,
)
from cpg.deduction.rules.facts.columns import Coded, Indices
from cpg.deduction.rules.facts.weights import Weights
from cpg.deduction.rules.grounding.grounder import Grounding
from cpg.deduction.rules.language.strata import Stratum
from cpg.deduction.rules.language.terms import FACTOR, Item, Predicate
from cpg.deduction.rules.pruning import COSTS, Edges, Pruner
from cpg.deduction.semirings import BOOLEAN, Semiring, Weight
from cpg.deduction.solver import solve
from cpg.errors import DeductionError, LimitError

MAX_SEMIRING_CHANGES = 50  # From an item down to its facts.

# What a network must be able to give. For less, it is smaller.
Detail = Literal["all proofs", "best proofs", "best values"]


class Evaluator:
    """Works out items' values: in the strata's own semirings, or else all in `override`."""

    def __init__(self, grounding: Grounding, override: Semiring[Any] | None = None) -> None:
        self.grounding, self._override = grounding, override
        self._networks: dict[object, Network] = {}
        self._weights: dict[Predicate, dict[int, Weight]] = defaultdict(dict)
        self._depth = 0

    def semiring(self, stratum: Stratum) -> Semiring[Any]:
        return self._override or stratum.semiring

    def network(
        self, predicates: Iterable[Predicate], semiring: Semiring[Any] | None, detail: Detail
    ) -> "Network":
        key = frozenset(predicates), semiring, detail
        if key not in self._networks:
            self._networks[key] = Network(self, sorted(key[0]), semiring, detail)
        return self._networks[key]

    def values(self, rows: list[tuple[Predicate, list[int]]], semiring: Semiring[Any]) -> list[Any]:
        """The values of some rows of some tables, in order."""
        if semiring is BOOLEAN:  # Grounding finds just the items that are true.
            return [True] * sum(len(some) for _, some in rows)
        detail: Detail = "best proofs" if semiring.keep in (1, "ties") else "all proofs"
        network = self.network(dict(rows), semiring, "best values" if semiring in COSTS else detail)
        goals: list[int] = []
        for predicate, some in rows:
            goals += map(network.starts[predicate].__add__, some)
        with network.solving(goals) as graph:
            # In order, the nodes lie close together in memory.
            values = solve(graph, semiring, semiring.weigh, sorted(goals))
        return [values[goal] for goal in goals]

    def weights(self, predicate: Predicate, rows: Iterable[int]) -> list[Weight]:
        """The values of some items, for a higher stratum to use as it would use facts."""
        stratum, facts = (
            self.grounding.strata.get(predicate),
            self.grounding.tables[predicate].facts,
        )
        rows, known = list(rows), self._weights[predicate]
        if not stratum:
            return list(facts.weights.take(rows).exact().array()) if facts else []
        if missing := [row for row in rows if row not in known]:
            if self._depth == MAX_SEMIRING_CHANGES:
                raise LimitError(f"The operator changes more than {self._depth} times in a row.")
            self._depth += 1
            try:
                values = self.values([(predicate, missing)], stratum.semiring)
            finally:
                self._depth -= 1
            for row, value in zip(missing, values):
                known[row] = (value[0], " ".join(value[1])) if stratum.semiring.keep else value
        return [known[row] for row in rows]


class Network:
    """A node for each item of some predicates, and of all that they have as factors.

    A fact's label is its weight, and a rule's label is True. The rules are those of one semiring,
    or all if that is None. An item of another semiring is like a fact, with its value for a weight.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        predicates: list[Predicate],
        semiring: Semiring[Any] | None,
        detail: Detail,
    ) -> None:
        self._evaluator, self._semiring = evaluator, semiring
        self._grounding = grounding = evaluator.grounding
        self._foreign: set[Predicate] = set()
        self._predicates, strata = self._gather(predicates)
        sizes = [grounding.tables[predicate].size for predicate in self._predicates]
        *self._starts, size = accumulate(sizes, initial=0)
        self.starts = dict(zip(self._predicates, self._starts))
        derived = {predicate for stratum in strata for predicate in stratum.predicates}
        derived |= self._foreign
        given = {p: self._given(p) for p in self._predicates if p not in derived}
        edges = [list(self._edges(stratum)) for stratum in strata]
        if detail != "all proofs" and semiring:
            starts = [(self.starts[predicate], weights) for predicate, weights in given.items()]
            edges = Pruner(size, semiring).prune(starts, edges)
        groups = [group for groups in edges for group in groups]
        if detail == "best values":
            groups = [self._without_a_fact(group, given) for group in groups]
        used = np.zeros(size, bool)
        for group in groups:
            used[group.tails] = True
        for predicate in predicates:
            used[self.starts[predicate] :][: grounding.tables[predicate].size] = True
        self.graph: Hypergraph = []
        for predicate, start, count in zip(self._predicates, self._starts, sizes):
            if predicate in given:
                self.graph += _fact_nodes(given[predicate], used[start : start + count])
            else:
                self.graph += [[] for _ in range(count)]
        for heads, weights, tails in groups:
            ends = zip(*tails.T.tolist()) if tails.size else repeat(())
            lists = map(self.graph.__getitem__, heads.tolist())
            deque(map(list.append, lists, zip(weights.exact().array().tolist(), ends)), maxlen=0)

    def locate(self, node: int) -> tuple[Predicate, int]:
        place = bisect_right(self._starts, node) - 1
        return self._predicates[place], node - self._starts[place]

    def item(self, node: int) -> Item:
        predicate, row = self.locate(node)
        return self._grounding.tables[predicate].item(row)

    @contextmanager
    def solving(self, goals: list[int]) -> Iterator[Hypergraph]:
        """The graph, complete under the goals. Errors in solving it are put in the user's terms."""
        self._fill_foreign(goals)
        try:
            with collector_paused(), decimal.localcontext(SUMS):
                yield self._with_strings() if self._semiring and self._semiring.keep else self.graph
        except Diverges as problem:
            raise Diverges(f"{self.item(problem.node)}: {problem}", problem.node) from None
        except ArithmeticError:
            raise DeductionError(OUT_OF_RANGE) from None

    def _gather(self, wanted: list[Predicate]) -> tuple[list[Predicate], list[Stratum]]:
        """The predicates that have nodes, and the strata that have edges, lowest first."""
        found = dict.fromkeys(wanted)
        strata: dict[int, Stratum] = {}
        todo = list(wanted)
        for predicate in todo:
            stratum = self._grounding.strata.get(predicate)
            if not stratum or stratum.number in strata:
                continue
            semiring = self._evaluator.semiring(stratum)
            if self._semiring in (None, semiring):
                strata[stratum.number] = stratum
                needed = [item.predicate for clause in stratum.clauses for item in clause.factors]
                new = [p for p in dict.fromkeys(stratum.predicates + needed) if p not in found]
                found |= dict.fromkeys(new)
                todo += new
            elif BOOLEAN not in (semiring, self._semiring):
                self._foreign.add(predicate)
        return list(found), [strata[number] for number in sorted(strata)]

    def _given(self, predicate: Predicate) -> Weights:
        """The weight of each row of a table that has no edges of rules here."""
        table = self._grounding.tables[predicate]
        if predicate == FACTOR:
            return Weights.of(Coded(table.columns[0], np.arange(table.size)))
        if table.facts and predicate not in self._grounding.strata:
            return table.facts.weights
        return _all_true(table.size)

    def _edges(self, stratum: Stratum) -> Iterator[Edges]:
        for predicate in stratum.predicates:
            if facts := self._grounding.tables[predicate].facts:
                rows = self.starts[predicate] + facts.rows
                yield Edges(rows, facts.weights, _no_tails(len(rows)))
        for clause in stratum.clauses:
            uses = self._grounding.uses(clause)
            heads = self.starts[clause.head.predicate] + uses[:, 0]
            for product in clause.products:
                starts = np.array(
                    [self.starts[clause.items[i].predicate] for i in product], np.intp
                )
                tails = uses[:, [place + 1 for place in product]] + starts
                yield Edges(heads, _all_true(len(heads)), tails)

    def _without_a_fact(self, edges: Edges, given: dict[Predicate, Weights]) -> Edges:
        """Let a fact among a rule's factors be the weight of the edge, so that it needs no node."""
        heads, _, tails = edges
        for column in range(tails.shape[1] if len(tails) else 0):
            predicate, _ = self.locate(tails[0, column])
            if predicate in given:
                weights = given[predicate].take(tails[:, column] - self.starts[predicate])
                return Edges(heads, weights, np.delete(tails, column, axis=1))
        return edges

    def _fill_foreign(self, goals: list[int]) -> None:
        """Only the values that the goals need are worked out, as others may have none."""
        if not self._foreign:
            return
        rows: dict[Predicate, list[int]] = defaultdict(list)
        for node in scheduled_nodes(schedule(self.graph, goals)):
            if not self.graph[node]:
                predicate, row = self.locate(node)
                rows[predicate].append(row)
        for predicate, needed in rows.items():
            for row, weight in zip(needed, self._evaluator.weights(predicate, needed)):
                self.graph[self.starts[predicate] + row].append((weight, ()))

    def _with_strings(self) -> Hypergraph:
        """Unless the program gives strings of its own, a derivation lists the facts it uses."""
        if self._evaluator.grounding.has_strings:
            return self.graph
        return [
            [
                (
                    weight if tails else (0 if weight is True else weight, str(self.item(node))),
                    tails,
                )
                for weight, tails in edges
            ]
            for node, edges in enumerate(self.graph)
        ]


def _fact_nodes(weights: Weights, used: NDArray[np.bool_]) -> Hypergraph:
    """To save time and memory, facts of one weight share their edges, and the unused have none."""
    edges, codes = weights.take(used).exact().map(lambda weight: [(weight, ())])
    places = np.full(len(used), len(edges))
    places[used] = codes
    nodes: Hypergraph = Coded([*edges, []], places).array().tolist()
    return nodes


def _all_true(count: int) -> Weights:
    return Weights.of(Coded([True], np.zeros(count, np.intp)))


def _no_tails(count: int) -> Indices:
    return np.zeros((count, 0), np.intp)
