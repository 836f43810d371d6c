"""The answers of a grounded program: values, proofs and a drawing."""

import decimal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cpg.deduction.arithmetic import SUMS
from cpg.deduction.hypergraph import (
    Diverges,
    Edge,
    Hypergraph,
    collector_paused,
    schedule,
    scheduled_nodes,
)
from cpg.deduction.rules.grounder import Grounding
from cpg.deduction.rules.joins import check_bound
from cpg.deduction.rules.proofs import Proof, best_proofs, dot
from cpg.deduction.rules.symbols import Symbols
from cpg.deduction.rules.terms import Item, Pattern, Predicate, composed
from cpg.deduction.semirings import Semiring
from cpg.deduction.solver import solve
from cpg.errors import DeductionError

Term = str | Item


class Solution:
    """Made by `Program.solve`. Each question solves just the part of the graph that it needs."""

    def __init__(
        self,
        grounding: Grounding,
        semiring: Semiring[Any],
        predicates: set[Predicate],
        heads: set[Predicate],
        symbols: Symbols,
    ) -> None:
        self.semiring = semiring
        self._grounding, self._predicates, self._heads = grounding, predicates, heads
        self._symbols = symbols
        self._graph = self._with_strings(grounding.graph) if semiring.keep else grounding.graph

    def value(self, term: Term = "goal") -> Any:
        """The value of one item: the semiring's zero if it has no proof."""
        (value,) = self.query(self._item(term)).values()
        return value

    def query(self, term: Term | None = None) -> dict[Item, Any]:
        """The items that match a term, in order, with their values.

        The default is `goal` or, in a program without one, everything that the rules define.
        """
        with self._solving():
            nodes = self._nodes(term)
            values = solve(self._graph, self.semiring, self.semiring.weigh, nodes)
            answers = [(self._grounding.item(node), values[node]) for node in nodes]
            if not answers and (pattern := self._pattern(term)) and not pattern.expressions:
                return {Item(*pattern): self.semiring.zero}
            answers.sort(key=lambda answer: _order(answer[0]))
            return {item: self._result(item, value) for item, value in answers}

    def proof(self, term: Term = "goal") -> Proof | None:
        """The best proof of an item, if it has any."""
        return next(iter(self.proofs(term, 1)), None)

    def proofs(self, term: Term, k: int) -> list[Proof]:
        """An item's k best proofs: the cheapest, the likeliest or, unweighted, the smallest."""
        return self.proofs_of([self._item(term)], k)[0]

    def proofs_of(self, items: Iterable[Item], k: int) -> list[list[Proof]]:
        """The k best proofs of each of several items, in one search."""
        grounding, items = self._grounding, map(_composed_item, items)
        goals = [grounding.nodes((name, len(args))).get(args) for name, args in items]
        with self._solving():
            return best_proofs(grounding, self.semiring, goals, k)

    def dot(self, term: Term | None = None) -> str:
        """The hypergraph in Graphviz's language: all of it, or the part under a term's items."""
        graph = self._grounding.graph
        steps = schedule(graph, None if term is None else self._nodes(term))
        return dot(graph, sorted(scheduled_nodes(steps)), self._grounding.item)

    def _result(self, item: Item, value: object) -> object:
        try:
            return self.semiring.result(value)
        except DeductionError as problem:
            raise DeductionError(f"{item}: {problem}") from None

    @contextmanager
    def _solving(self) -> Iterator[None]:
        try:
            with collector_paused(), decimal.localcontext(SUMS):
                yield
        except Diverges as problem:
            item = self._grounding.item(problem.node)
            raise Diverges(f"{item}: {problem}", problem.node) from None
        except ArithmeticError:
            raise DeductionError("A value is too large or too small to work out.") from None

    def _pattern(self, term: Term | None) -> Pattern | None:
        from cpg.deduction.rules.reader import read_query  # It loads Lark, which is slow to import.

        if term is None:
            return Pattern("goal", ()) if ("goal", 0) in self._predicates else None
        if isinstance(term, str):
            pattern = self._symbols.resolve(read_query(term))
        else:
            pattern = Pattern(*_composed_item(term))
        if pattern.predicate not in self._predicates:
            known = ", ".join(f"{name}/{arity}" for name, arity in sorted(self._predicates)[:20])
            raise DeductionError(
                f"The program has no {pattern.name}/{len(pattern.args)}. It has {known or 'none'}."
            )
        check_bound(pattern, [pattern])
        return pattern

    def _item(self, term: Term) -> Item:
        pattern = self._pattern(term)
        if not pattern or pattern.expressions:
            raise DeductionError(f"{term} holds variables. Name one item, or use query().")
        return Item(*pattern)

    def _nodes(self, term: Term | None) -> list[int]:
        if pattern := self._pattern(term):
            return self._grounding.matches(pattern)
        return [
            node for head in sorted(self._heads) for node in self._grounding.nodes(head).values()
        ]

    def _with_strings(self, graph: Hypergraph) -> Hypergraph:
        """Unless the program gives strings of its own, a derivation lists the facts it uses."""
        if any(isinstance(label, tuple) for edges in graph for label, _ in edges):
            return graph

        def with_string(node: int, edge: Edge) -> Edge:
            weight, tails = edge
            if tails:
                return edge
            cost = 0 if weight is True else weight
            return (cost, str(self._grounding.item(node))), ()

        return [[with_string(node, edge) for edge in edges] for node, edges in enumerate(graph)]


def _composed_item(item: Item) -> Item:
    name, args = item
    return Item(name, tuple(composed(arg) if isinstance(arg, str) else arg for arg in args))


def _order(item: Item) -> tuple[object, ...]:
    """Numbers come before strings, as the two cannot be compared."""
    return item.name, *[(isinstance(arg, str), arg) for arg in item.args]
