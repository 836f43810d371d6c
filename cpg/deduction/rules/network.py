"""The hypergraph of a grounded program."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, repeat
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cpg.deduction.hypergraph import Edge, Hypergraph
from cpg.deduction.rules.facts.columns import Coded
from cpg.deduction.rules.facts.weights import Weights
from cpg.deduction.rules.grounding.grounder import Grounding
from cpg.deduction.rules.language.strata import Stratum
from cpg.deduction.rules.language.terms import FACTOR, Item, Predicate
from cpg.deduction.rules.pruning import Edges, Pruner
from cpg.deduction.semirings import BOOLEAN, Semiring

# What a network must be able to give. For less, it is smaller.
Detail = Literal["all proofs", "best proofs", "best values"]


class Network:
    """A node for each item of some predicates, and of all that they have as factors.

    A fact's label is its weight, and a rule's label is True. The rules are those of one semiring,
    or all if that is None. An item of another semiring is foreign: it has no edge until it is
    given one like a fact's, with its value for a weight. `override` replaces every stratum's own
    semiring.
    """

    def __init__(
        self,
        grounding: Grounding,
        wanted: list[Predicate],
        semiring: Semiring[Any] | None,
        override: Semiring[Any] | None,
        detail: Detail,
    ) -> None:
        self._grounding = grounding
        self._predicates, strata, self.foreign = _gather(grounding, wanted, semiring, override)
        sizes = [grounding.tables[predicate].size for predicate in self._predicates]
        *self._starts, self._size = accumulate(sizes, initial=0)
        self.starts = dict(zip(self._predicates, self._starts))
        derived = self.foreign.union(*(stratum.predicates for stratum in strata))
        given = {p: self._given(p) for p in self._predicates if p not in derived}
        edges = [list(self._edges(stratum)) for stratum in strata]
        if detail != "all proofs" and semiring:
            starts = [(self.starts[predicate], weights) for predicate, weights in given.items()]
            edges = Pruner(self._size, semiring).prune(starts, edges)
        groups = [group for groups in edges for group in groups]
        if detail == "best values":
            groups = [self._without_a_fact(group, given) for group in groups]
        self.graph = self._build(wanted, given, groups)

    def locate(self, node: int) -> tuple[Predicate, int]:
        place = bisect_right(self._starts, node) - 1
        return self._predicates[place], node - self._starts[place]

    def item(self, node: int) -> Item:
        predicate, row = self.locate(node)
        return self._grounding.tables[predicate].item(row)

    def with_facts_as_strings(self) -> Hypergraph:
        """The graph in which each fact has its own item for a string."""

        def spelled(node: int, edge: Edge) -> Edge:
            weight, tails = edge
            if tails:
                return edge
            return (0 if weight is True else weight, str(self.item(node))), ()

        return [[spelled(node, edge) for edge in edges] for node, edges in enumerate(self.graph)]

    def _nodes(self, predicate: Predicate) -> slice:
        start = self.starts[predicate]
        return slice(start, start + self._grounding.tables[predicate].size)

    def _build(
        self, wanted: list[Predicate], given: dict[Predicate, Weights], groups: list[Edges]
    ) -> Hypergraph:
        used = np.zeros(self._size, bool)
        for group in groups:
            used[group.tails] = True
        for predicate in wanted:
            used[self._nodes(predicate)] = True
        graph: Hypergraph = []
        for predicate in self._predicates:
            if predicate in given:
                graph += _fact_nodes(given[predicate], used[self._nodes(predicate)])
            else:
                graph += [[] for _ in range(self._grounding.tables[predicate].size)]
        for heads, weights, tails in groups:
            ends = zip(*tails.T.tolist()) if tails.size else repeat(())
            for head, edge in zip(heads.tolist(), zip(weights.exact().array().tolist(), ends)):
                graph[head].append(edge)
        return graph

    def _given(self, predicate: Predicate) -> Weights:
        """The weight of each row of a table that has no edges of rules here."""
        table = self._grounding.tables[predicate]
        if predicate == FACTOR:
            return Weights.of(Coded(table.columns[0], np.arange(table.size)))
        if table.facts and predicate not in self._grounding.strata:
            return table.facts.weights
        return Weights.all_true(table.size)

    def _edges(self, stratum: Stratum) -> Iterator[Edges]:
        for predicate in stratum.predicates:
            if facts := self._grounding.tables[predicate].facts:
                rows = self.starts[predicate] + facts.rows
                yield Edges(rows, facts.weights, np.zeros((len(rows), 0), np.intp))
        for clause in stratum.clauses:
            uses = self._grounding.uses(clause)
            heads = self.starts[clause.head.predicate] + uses[:, 0]
            for product in clause.products:
                starts = [self.starts[clause.items[place].predicate] for place in product]
                tails = uses[:, [place + 1 for place in product]] + np.array(starts, np.intp)
                yield Edges(heads, Weights.all_true(len(heads)), tails)

    def _without_a_fact(self, edges: Edges, given: dict[Predicate, Weights]) -> Edges:
        """Let a fact among a rule's factors be the weight of the edge, so that it needs no node."""
        heads, _, tails = edges
        if not len(heads):
            return edges
        for column in range(tails.shape[1]):
            predicate, _ = self.locate(tails[0, column])
            if predicate in given:
                weights = given[predicate].take(tails[:, column] - self.starts[predicate])
                return Edges(heads, weights, np.delete(tails, column, axis=1))
        return edges


def _gather(
    grounding: Grounding,
    wanted: list[Predicate],
    semiring: Semiring[Any] | None,
    override: Semiring[Any] | None,
) -> tuple[list[Predicate], list[Stratum], set[Predicate]]:
    """The predicates that have nodes, the strata that have edges, and the foreign predicates."""
    predicates, found = list(wanted), set(wanted)
    strata: dict[int, Stratum] = {}
    foreign = set()
    for predicate in predicates:
        stratum = grounding.strata.get(predicate)
        if not stratum or stratum.number in strata:
            continue
        own = override or stratum.semiring
        if semiring in (None, own):
            strata[stratum.number] = stratum
            needed = [item.predicate for clause in stratum.clauses for item in clause.factors]
            predicates += [p for p in dict.fromkeys(stratum.predicates + needed) if p not in found]
            found.update(stratum.predicates, needed)
        elif BOOLEAN not in (own, semiring):
            foreign.add(predicate)
    return predicates, [strata[number] for number in sorted(strata)], foreign


def _fact_nodes(weights: Weights, used: NDArray[np.bool_]) -> Hypergraph:
    """To save time and memory, facts of one weight share their edges, and the unused have none."""
    if len(used) == 1:  # This case is only for speed: there may be thousands of such predicates.
        return [[(weights.at(0), ())]]
    edges, codes = weights.take(used).exact().map(lambda weight: [(weight, ())])
    places = np.full(len(used), len(edges))
    places[used] = codes
    nodes: Hypergraph = Coded([*edges, []], places).array().tolist()
    return nodes
