"""The sets of variables that are searched again together, with all the others fixed."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from cpg.grammar.grammar import Node
from cpg.learn.exact.problem import Fit, Problem, Variable

Neighbourhood = frozenset[Variable]

_RARE, _FEW = 3, 5  # Rows.
_SMALL, _LARGE = 6, 10  # Variables.


class Neighbourhoods:
    def __init__(self, problem: Problem[Any]) -> None:
        self._problem = problem

    def around_left_out(self, fit: Fit[Any]) -> Iterator[Neighbourhood]:
        """For each row that is left out: what it lacks, its most doubtful variables, and all."""
        problem, left_out = self._problem, fit.left_out

        def confirmed(variable: Variable) -> float:
            rows = problem.rows_of[variable]
            return sum(row not in left_out for row in rows) / (len(rows) + 1)

        for extra in (0, 1, 2, 4, 12):
            for row in sorted(left_out):
                own = problem.variables_of[row]
                known = sorted(own & fit.table.keys(), key=lambda v: (confirmed(v), repr(v)))
                if free := own.difference(known[extra:]):
                    yield free
            if extra == 0:
                # A rule cannot be learned if its parents have taken text from its siblings.
                unknown = {v for v, rows in problem.rows_of.items() if len(rows) > _FEW}
                unknown -= fit.table.keys()
                yield from sorted(filter(unknown.intersection, self._groups), key=len)[-2:]
            if extra == 1:
                yield from filter(None, map(self._rare_around, sorted(left_out)))
                # A doubtful word may be held in place by other rules that it stands under.
                doubtful = {
                    v for row in left_out for v in problem.variables_of[row] if confirmed(v) < 0.5
                }
                groups = [
                    group for group in self._groups if 2 * len(group & doubtful) >= len(group)
                ]
                yield from sorted(groups, key=lambda group: -len(group & doubtful))[:4]

    def _rare_around(self, row: int) -> Neighbourhood:
        """The row's rare variables, and the rare ones that other rows have together with them."""
        variables_of, rows_of = self._problem.variables_of, self._problem.rows_of
        rows = {
            other for v in variables_of[row] if len(rows_of[v]) <= _RARE for other in rows_of[v]
        }
        return frozenset(v for r in rows for v in variables_of[r] if len(rows_of[v]) <= _RARE)

    def for_simplifying(self, fit: Fit[Any]) -> list[Neighbourhood]:
        """A fit that memorises one row bends the other rows of its rare words to suit it."""
        around = (self._rare_around(row) for row in range(len(self._problem.cases)))
        return [*self.for_rivals(fit), *sorted(filter(None, dict.fromkeys(around)), key=len)]

    def for_rivals(self, fit: Fit[Any]) -> list[Neighbourhood]:
        known = fit.table.keys()
        distinct = dict.fromkeys(frozenset(group & known) for group in self._groups)
        kept: list[Neighbourhood] = []
        for each in sorted(filter(None, distinct), key=len, reverse=True):
            if not any(_is_covered(each, other) for other in kept):
                kept.append(each)
        return sorted(kept, key=len)

    @cached_property
    def _groups(self) -> list[Neighbourhood]:
        """Variables among which text could move, or which could all be turned around together."""
        problem = self._problem
        fillers: dict[tuple[Variable, int], set[Variable]] = {}
        for row, case in enumerate(problem.cases):
            for parse, nodes in enumerate(case.trees[:1]):
                tops: dict[Node, set[Variable]] = {}
                for node in nodes:
                    variable = problem.variable(row, parse, node)
                    tops[node] = {variable}
                    if len(node.children) == 1 and node.rule and node.rule.unit:
                        tops[node] |= tops[node.children[0]]
                    for at, child in enumerate(node.children):
                        fillers.setdefault((variable, at), set()).update(tops[child])
        groups: list[set[Variable]] = [{variable} for variable in problem.rows_of]
        below: dict[Variable, set[Variable]] = {}
        for (variable, _), own in fillers.items():
            own.discard(None)
            below.setdefault(variable, {variable}).update(own)
            groups.append(
                own | {v for (v, _), other in fillers.items() if other & own} | {variable}
            )
        groups += below.values()
        rare = {v for v, rows in problem.rows_of.items() if len(rows) <= 2}
        # A variable that many rows have cannot change for the sake of one.
        few = {v for v, rows in problem.rows_of.items() if len(rows) <= _FEW}
        groups += [few & variables for variables in problem.variables_of if variables & rare]
        return list(dict.fromkeys(frozenset(group - {None}) for group in groups))


def _is_covered(part: Neighbourhood, other: Neighbourhood) -> bool:
    """Whether a search of the other neighbourhood would find about the same.

    A small one is searched so well that its parts need no search of their own. Large ones differ
    only in a few variables, which have small neighbourhoods too.
    """
    if len(other) <= _SMALL:
        return part <= other
    return len(part) > _LARGE and 4 * len(part - other) < len(part)
