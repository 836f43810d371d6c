"""The answers of a grounded program: values, proofs and a drawing."""

import decimal
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from cpg.deduction.arithmetic import SUMS
from cpg.deduction.hypergraph import collector_paused, schedule, scheduled_nodes
from cpg.deduction.rules.grounding.tables import key_of
from cpg.deduction.rules.language.reader import read_query
from cpg.deduction.rules.language.rules import Resolver
from cpg.deduction.rules.language.terms import (
    Item,
    Pattern,
    Predicate,
    Variable,
    normalized,
    show_predicate,
    variables,
)
from cpg.deduction.rules.network import Detail
from cpg.deduction.rules.proofs import Proof, best_proofs, dot
from cpg.deduction.rules.valuation import Valuation
from cpg.deduction.semirings import BOOLEAN, Semiring
from cpg.errors import DeductionError

Term = str | Item


class Solution:
    """Made by `Program.solve`. Each question solves just the part of the graph that it needs."""

    def __init__(
        self,
        valuation: Valuation,
        semirings: dict[Predicate, Semiring[Any]],
        resolver: Resolver,
        queries: list[Pattern],
        defined: list[Predicate],
    ) -> None:
        """By default it answers the `queries`, or else gives all the items of `defined`."""
        self._valuation, self._tables = valuation, valuation.grounding.tables
        self._semirings, self._resolver = semirings, resolver
        self._queries, self._defined = queries, defined
        # That of the first default query. With one operator in the program, it is the only one.
        asked = [query.predicate for query in queries] or defined
        self.semiring = semirings[asked[0]] if asked else BOOLEAN

    def semiring_of(self, item: Item) -> Semiring[Any]:
        return self._semirings[self._pattern(item).predicate]

    def value(self, term: Term = "goal") -> Any:
        """The value of one item: the semiring's zero if it has no proof."""
        (value,) = self.query(self._item(term)).values()
        return value

    def query(self, term: Term | None = None) -> dict[Item, Any]:
        """The items that match a term, in order, with their values.

        The default is the program's own queries, or `goal`, or everything that the rules define.
        """
        queries = self._default_queries() if term is None else [self._pattern(term)]
        answers: dict[Item, Any] = {}
        wanted: dict[Semiring[Any], list[tuple[Predicate, list[int]]]] = defaultdict(list)
        with collector_paused():
            matches = list(map(self._matches, queries))
            for query, rows in zip(queries, matches):
                wanted[self._semirings[query.predicate]].append((query.predicate, rows))
            values = {
                semiring: iter(self._valuation.values(rows, semiring))
                for semiring, rows in wanted.items()
            }
            for query, rows in zip(queries, matches):
                semiring = self._semirings[query.predicate]
                for item, value in zip(self._tables[query.predicate].items(rows), values[semiring]):
                    try:
                        answers[item] = semiring.result(value)
                    except DeductionError as problem:
                        raise DeductionError(f"{item}: {problem}") from None
                if not rows and not variables(query):
                    answers[Item(*query)] = semiring.zero
        return answers

    def proof(self, term: Term = "goal") -> Proof | None:
        """The best proof of an item, if it has any."""
        return next(iter(self.proofs(term, 1)), None)

    def proofs(self, term: Term, k: int) -> list[Proof]:
        """An item's k best proofs: the cheapest, the likeliest or, unweighted, the smallest."""
        return self.proofs_of([self._item(term)], k)[0]

    def proofs_of(self, items: Iterable[Item], k: int) -> list[list[Proof]]:
        """The k best proofs of each of several items, in one search for each semiring."""
        patterns = list(map(self._pattern, items))
        wanted: dict[Semiring[Any], dict[Pattern, int]] = defaultdict(dict)
        for pattern in patterns:
            row = self._tables[pattern.predicate].rows.get(key_of(pattern.args))
            if row is not None:
                wanted[self._semirings[pattern.predicate]][pattern] = row
        proofs: dict[Pattern, list[Proof]] = {}
        for semiring, rows in wanted.items():
            detail: Detail = "best proofs" if k == 1 else "all proofs"
            network = self._valuation.network([p.predicate for p in rows], semiring, detail)
            goals = [network.starts[pattern.predicate] + row for pattern, row in rows.items()]
            with self._valuation.solving(network, goals):
                found = best_proofs(network.graph, network.item, semiring, goals, k)
            proofs.update(zip(rows, found))
        return [proofs.get(pattern, []) for pattern in patterns]

    def dot(self, term: Term | None = None) -> str:
        """The hypergraph in Graphviz's language: all of it, or the part under a term's items."""
        pattern = None if term is None else self._pattern(term)
        network = self._valuation.network(self._semirings, None, "all proofs")
        goals = None
        if pattern:
            goals = [network.starts[pattern.predicate] + row for row in self._matches(pattern)]
        nodes = sorted(scheduled_nodes(schedule(network.graph, goals)))
        return dot(network.graph, nodes, network.item)

    def _default_queries(self) -> list[Pattern]:
        if self._queries:
            return self._queries
        return [
            Pattern(name, tuple(Variable("_", place) for place in range(arity)))
            for name, arity in self._defined
            if self._tables[name, arity].size
        ]

    def _matches(self, query: Pattern) -> list[int]:
        """The rows of the items that a query asks for, in the order of their arguments."""
        table = self._tables[query.predicate]
        if _matches_all(query):
            rows = list(range(table.size))
        else:
            rows = self._valuation.grounding.matches(query)
        for column in reversed(table.columns):
            try:
                rows = sorted(rows, key=column.__getitem__)
            except TypeError:  # Numbers come before text, as the two cannot be compared.
                rows = sorted(rows, key=[(isinstance(x, str), x) for x in column].__getitem__)
        return rows

    def _pattern(self, term: Term) -> Pattern:
        if isinstance(term, str):
            with decimal.localcontext(SUMS):
                pattern = self._resolver.query(read_query(term))
        else:
            args = (normalized(arg) if isinstance(arg, str) else arg for arg in term.args)
            pattern = Pattern(term.name, tuple(args))
        if pattern.predicate not in self._semirings:
            known = ", ".join(map(show_predicate, sorted(self._semirings)[:20]))
            raise DeductionError(
                f"The program has no {show_predicate(pattern.predicate)}. It has {known or 'none'}."
            )
        return pattern

    def _item(self, term: Term) -> Item:
        pattern = self._pattern(term)
        if variables(pattern):
            raise DeductionError(f"{term} holds variables. Name one item, or use query().")
        return Item(*pattern)


def _matches_all(query: Pattern) -> bool:
    """Whether each argument is a variable of its own."""
    return len({arg for arg in query.args if isinstance(arg, Variable)}) == len(query.args)
