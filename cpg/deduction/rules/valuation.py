"""The values of a grounded program's items, found by the solver on its networks."""

import decimal
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cpg.deduction.arithmetic import OUT_OF_RANGE, SUMS
from cpg.deduction.hypergraph import Diverges, collector_paused, schedule, scheduled_nodes
from cpg.deduction.rules.grounding.grounder import Grounding
from cpg.deduction.rules.language.terms import Predicate
from cpg.deduction.rules.network import Detail, Network
from cpg.deduction.rules.pruning import COSTS
from cpg.deduction.semirings import BOOLEAN, Semiring, Weight
from cpg.deduction.solver import solve
from cpg.errors import DeductionError, LimitError

MAX_SEMIRING_CHANGES = 50  # From an item down to its facts.


class Valuation:
    """Works out items' values: in the strata's own semirings, or else all in `override`."""

    def __init__(self, grounding: Grounding, override: Semiring[Any] | None = None) -> None:
        self.grounding, self._override = grounding, override
        self._networks: dict[object, Network] = {}
        self._weights: dict[Predicate, dict[int, Weight]] = defaultdict(dict)
        self._depth = 0

    def network(
        self, predicates: Iterable[Predicate], semiring: Semiring[Any] | None, detail: Detail
    ) -> Network:
        wanted = frozenset(predicates)
        key = wanted, semiring, detail
        if key not in self._networks:
            self._networks[key] = Network(
                self.grounding, sorted(wanted), semiring, self._override, detail
            )
        return self._networks[key]

    def values(self, rows: list[tuple[Predicate, list[int]]], semiring: Semiring[Any]) -> list[Any]:
        """The values of some rows of some tables, in order."""
        if semiring is BOOLEAN:  # Grounding finds just the items that are true.
            return [True] * sum(len(some) for _, some in rows)
        network = self.network(dict(rows), semiring, _detail_for_values(semiring))
        goals: list[int] = []
        for predicate, some in rows:
            start = network.starts[predicate]
            goals += [start + row for row in some]
        with self.solving(network, goals):
            graph = network.graph
            if semiring.keep and not self.grounding.has_strings:
                graph = network.with_facts_as_strings()
            # In order, the nodes lie close together in memory.
            values = solve(graph, semiring, semiring.weigh, sorted(goals))
        return [values[goal] for goal in goals]

    def weights(self, predicate: Predicate, rows: list[int]) -> list[Weight]:
        """The values of some items, for a higher stratum to use as it would use facts."""
        stratum = self.grounding.strata.get(predicate)
        if not stratum:
            facts = self.grounding.tables[predicate].facts
            return list(facts.weights.take(rows).exact().array()) if facts else []
        known = self._weights[predicate]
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

    @contextmanager
    def solving(self, network: Network, goals: list[int]) -> Iterator[None]:
        """Complete the graph under the goals, and put errors in solving it in the user's terms."""
        if network.foreign:
            self._weigh_foreign_items(network, goals)
        try:
            with collector_paused(), decimal.localcontext(SUMS):
                yield
        except Diverges as problem:
            raise Diverges(f"{network.item(problem.node)}: {problem}", problem.node) from None
        except ArithmeticError:
            raise DeductionError(OUT_OF_RANGE) from None

    def _weigh_foreign_items(self, network: Network, goals: list[int]) -> None:
        """Only the values that the goals need are worked out, as others may have none."""
        rows: dict[Predicate, list[int]] = defaultdict(list)
        for node in scheduled_nodes(schedule(network.graph, goals)):
            if not network.graph[node]:
                predicate, row = network.locate(node)
                rows[predicate].append(row)
        for predicate, needed in rows.items():
            for row, weight in zip(needed, self.weights(predicate, needed)):
                network.graph[network.starts[predicate] + row].append((weight, ()))


def _detail_for_values(semiring: Semiring[Any]) -> Detail:
    if semiring in COSTS:
        return "best values"
    return "best proofs" if semiring.keep in (1, "ties") else "all proofs"
