"""The text of a program as rules, facts and queries."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cpg.deduction.rules.facts.batches import Batch, make_batch
from cpg.deduction.rules.facts.plain import read_plain_facts
from cpg.deduction.rules.facts.weights import coded_weights
from cpg.deduction.rules.language.reader import read_program
from cpg.deduction.rules.language.rules import Resolver, Rule
from cpg.deduction.rules.language.symbols import Symbols
from cpg.deduction.rules.language.terms import Pattern, Predicate, at_line, parts
from cpg.deduction.semirings import Weight


class Resolved(NamedTuple):
    rules: list[Rule]
    facts: list[Batch]
    queries: list[Pattern]
    needed: set[Predicate]  # By the rules and the queries.
    resolver: Resolver


class Source:
    """It is read once, but resolved again when facts are added, as those may change a name."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self._statements, self._queries, plain_facts = read_program(text, name)
        self._plain = list(read_plain_facts(plain_facts, name))
        self.defined = {statement.head.predicate for statement in self._statements}
        self.defined.update(*(batch.predicates() for batch in self._plain))
        written = [query for query, _ in self._queries]
        for statement in self._statements:
            written += (statement.head, *statement.body, *statement.conditions)
        self.mentioned = self.defined | {
            part.predicate for part in parts(*written) if isinstance(part, Pattern)
        }

    def resolve(
        self, defined: set[Predicate], weights: Mapping[str, Weight], numerals: Collection[str]
    ) -> Resolved:
        """`weights` and `numerals` come from the added facts, as in Symbols."""
        bare = [fact for batch in self._plain for fact in batch.bare_facts()]
        symbols = Symbols(self._statements, bare, weights, numerals)
        resolver = Resolver(symbols, defined)
        rules: list[Rule] = []
        facts: dict[tuple[int, str], list[Rule]] = defaultdict(list)
        for statement in self._statements:
            head = statement.head
            if not head.args and isinstance(symbols.named.get(head.name), str):
                continue  # It names a piece of text, which is no item.
            with at_line(self.name, statement.line):
                rule = resolver.rule(statement)
            if rule.is_fact:
                facts[len(head.args), rule.operator].append(rule)
            else:
                rules.append(rule)
        batches = [
            batch._replace(args=batch.args.convert(symbols.constant, self.name, batch.lines))
            for batch in self._plain
        ]
        for (_, operator), group in facts.items():
            heads, _, bodies, _, lines = zip(*group)
            names, rows = zip(*heads)
            given = coded_weights(body[0] for body in bodies)
            batches.append(make_batch(names, operator, rows, given, self.name, lines))
        queries = []
        for query, line in self._queries:
            with at_line(self.name, line):
                queries.append(resolver.query(query))
        needed = {query.predicate for query in queries}.union(*(rule.needs for rule in rules))
        return Resolved(rules, batches, queries, needed, resolver)
