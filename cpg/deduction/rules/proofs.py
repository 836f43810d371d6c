"""Proof trees, and hypergraphs drawn for Graphviz."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from cpg.deduction.arithmetic import to_floats
from cpg.deduction.hypergraph import Hypergraph, schedule, scheduled_nodes
from cpg.deduction.ranking import MAX_DERIVATION_EDGES, Ranking
from cpg.deduction.rules.language.terms import FACTOR, Item, show
from cpg.deduction.semirings import (
    BOOLEAN,
    COST,
    LOG_VITERBI,
    MAX_K,
    Semiring,
    V,
    Weight,
    negative_log,
)
from cpg.errors import LimitError

MAX_INDENT = 50  # Deeper lines give their depth as a number, or the text would grow quadratically.

_Step = tuple[int, Weight, int]  # A node, the weight of its edge, and the number of its premises.


@dataclass(frozen=True, eq=False)
class Proof:
    """An item, the value of this proof of it, and proofs of the factors of the rule it used."""

    item: Item
    value: Any
    premises: tuple["Proof", ...] = field(repr=False)

    def walk(self) -> Iterator[tuple[int, "Proof"]]:
        """Every step with its depth: a conclusion first, then its premises from left to right."""
        todo = [(0, self)]
        while todo:
            depth, step = todo.pop()
            yield depth, step
            todo += [(depth + 1, premise) for premise in reversed(step.premises)]

    def __str__(self) -> str:
        lines = []
        for depth, step in self.walk():
            indent = "  " * min(depth, MAX_INDENT)
            if depth > MAX_INDENT:
                indent += f"[{depth}] "
            value = f" = {show(step.value)}" if step.item.name else ""
            lines.append(f"{indent}{step.item}{value}")
        return "\n".join(lines)


def best_proofs(
    graph: Hypergraph,
    item: Callable[[int], Item],
    semiring: Semiring[Any],
    goals: list[int],
    k: int,
) -> list[list[Proof]]:
    """Up to k proofs of each goal."""
    if not 1 <= k <= MAX_K:
        raise LimitError(f"The number of proofs must be from 1 to {MAX_K:,}.")
    # A proof is a product, so any semiring with the same product can rank it.
    if semiring.keep:
        semiring = COST
    elif semiring.numbers == "logs":
        semiring = LOG_VITERBI
    cost, steps = _proof_cost(semiring), schedule(graph, goals)
    plain = cost(semiring.one)  # Of a rule's own weight, which most edges have.
    labelled: Hypergraph = [[]] * len(graph)
    for node in scheduled_nodes(steps):
        labelled[node] = [((node, weight, len(tails)), tails) for weight, tails in graph[node]]

    def edge_cost(step: _Step) -> Any:
        _, weight, _ = step
        return plain if weight is True else cost(semiring.weigh(weight))

    ranking = Ranking(labelled, edge_cost, goals, steps)
    proofs: list[list[Proof]] = []
    size = 0
    for goal in goals:
        proofs.append([])
        for rank in range(len(ranking.top(goal, k))):
            labels = ranking.labels(goal, rank)
            size += len(labels)
            if size > MAX_DERIVATION_EDGES:
                raise LimitError(f"The proofs have more than {MAX_DERIVATION_EDGES:,} steps.")
            proofs[-1].append(_proof(labels, semiring, item))
    return proofs


def _proof(steps: list[_Step], semiring: Semiring[V], item: Callable[[int], Item]) -> Proof:
    """Build a tree from its steps in post-order."""
    proofs: list[Proof] = []
    values: list[V] = []
    for node, weight, count in steps:
        start = len(proofs) - count
        value = reduce(semiring.times, values[start:], semiring.weigh(weight))
        conclusion = item(node)
        if conclusion.name == FACTOR[0]:
            conclusion = conclusion._replace(args=(to_floats(weight),))
        values[start:] = [value]
        proofs[start:] = [Proof(conclusion, semiring.result(value), tuple(proofs[start:]))]
    return proofs[0]


def _proof_cost(semiring: Semiring[Any]) -> Callable[[Any], Any]:
    if semiring.numbers == "reals":
        return negative_log
    if semiring.cost and semiring is not BOOLEAN:
        return semiring.cost
    return lambda value: 1


def dot(graph: Hypergraph, nodes: Iterable[int], item: Callable[[int], Item]) -> str:
    """Axioms are boxes, and each use of a rule is a point between its factors and its head."""
    lines = ["digraph program {"]
    for node in nodes:
        weights = [label for label, tails in graph[node] if not tails]
        text = str(item(node))
        if item(node).name:
            text += "".join(f"\n{show(weight)}" for weight in weights if weight is not True)
        lines.append(f"  n{node} [label={show(text)}, shape={'box' if weights else 'ellipse'}];")
        for place, (_, tails) in enumerate(graph[node]):
            if tails:
                point = f"e{node}_{place}"
                lines.append(f"  {point} [shape=point];")
                lines += [f"  n{tail} -> {point} [arrowhead=none];" for tail in tails]
                lines.append(f"  {point} -> n{node};")
    return "\n".join([*lines, "}", ""])
