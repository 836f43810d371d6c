"""Grounding: finding the items that the rules derive, and each way to derive them."""

import decimal
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from cpg.deduction.arithmetic import OUT_OF_RANGE, SUMS
from cpg.deduction.rules.facts.batches import Facts
from cpg.deduction.rules.facts.columns import Indices
from cpg.deduction.rules.grounding.joins import Job, compile_join
from cpg.deduction.rules.grounding.tables import Agenda, Join, Table
from cpg.deduction.rules.language.clauses import Clause
from cpg.deduction.rules.language.rules import Rule
from cpg.deduction.rules.language.strata import Stratum
from cpg.deduction.rules.language.terms import FACTOR, Pattern, Predicate, line_error
from cpg.errors import DeductionError, LimitError

# Each of these four grows by ALLOWANCE for each fact, so that large data is not refused as such.
MAX_COMPUTED_ITEMS = 500_000  # From rules that make new numbers with no bound, and may not end.
MAX_ITEMS = 2_000_000
MAX_EDGES = 5_000_000
MAX_JOIN_STEPS = 30_000_000
ALLOWANCE = 2

_ANSWER = Pattern("?")  # The head of the rule that a query stands for.


class Grounding:
    """A table for each predicate, which is filled a stratum at a time."""

    def __init__(
        self,
        predicates: Iterable[Predicate],
        facts: Mapping[Predicate, Facts],
        source: str,
        has_strings: bool,
    ) -> None:
        self.source, self.has_strings = source, has_strings
        self._agenda: Agenda = {}
        self.tables = {
            predicate: Table(predicate, facts.get(predicate), self._agenda)
            for predicate in (*predicates, FACTOR, _ANSWER.predicate)
        }
        self.strata: dict[Predicate, Stratum] = {}
        self._uses: dict[Clause, Indices] = {}
        self._allowance = ALLOWANCE * sum(table.size for table in self.tables.values())
        self._steps = self._items = self._computed = self._edges = 0

    def derive(self, stratum: Stratum, keep_uses: bool) -> None:
        """This is semi-naive evaluation: a join runs when a table that it watches has grown."""
        self.strata |= dict.fromkeys(stratum.predicates, stratum)
        self._run(stratum.clauses, set(stratum.predicates), keep_uses)
        self._check_single_values(stratum)

    def uses(self, clause: Clause) -> Indices:
        """A row for each match of a clause, as in Job. They are found again if none were kept."""
        if clause not in self._uses:
            self._steps = self._edges = 0
            self._run([clause], set(), keep_uses=True)
        return self._uses[clause]

    def matches(self, pattern: Pattern) -> list[int]:
        """The rows of the items that match a query."""
        clause = Clause(Rule(_ANSWER, ":-", (pattern,), (0,), 0))
        rows: list[int] = self.uses(clause)[:, 1].tolist()
        del self._uses[clause]
        return rows

    def _run(self, clauses: list[Clause], growing: set[Predicate], keep_uses: bool) -> None:
        owners: dict[Join, Clause] = {}
        logs = {clause: array("i") for clause in clauses}
        agenda = self._agenda
        try:
            with decimal.localcontext(SUMS):
                for clause in clauses:
                    places = [i for i, item in enumerate(clause.items) if item.predicate in growing]
                    report = partial(self._report, clause, logs[clause])
                    job = Job(clause, self.tables, report, keep_uses, dict.fromkeys(places, 0))
                    for trigger in places or (None,):
                        owners[compile_join(job, trigger)] = clause
                agenda |= dict.fromkeys(owners)
                while agenda:
                    for join in list(agenda):
                        clause = owners[join]
                        join()
                        del agenda[join]  # It has also been through the items that it added.
        except (DeductionError, LimitError, ArithmeticError) as problem:
            where = f"{self.source}, line {clause.line}" if clause.line else "The query"
            if isinstance(problem, ArithmeticError):
                raise DeductionError(f"{where}: {OUT_OF_RANGE}") from None
            raise type(problem)(f"{where}: {problem}") from None
        finally:
            agenda.clear()
        if keep_uses:
            for clause, log in logs.items():
                self._uses[clause] = np.asarray(log).reshape(-1, 1 + len(clause.items))

    def _check_single_values(self, stratum: Stratum) -> None:
        """An item that a rule with `:=` gives a value must get none in any other way."""
        clauses: dict[Predicate, list[Clause]] = defaultdict(list)
        for clause in stratum.clauses:
            clauses[clause.head.predicate].append(clause)
        for predicate, its_clauses in clauses.items():
            if not any(clause.has_one_value for clause in its_clauses):
                continue
            table = self.tables[predicate]
            heads = [self.uses(clause)[:, 0] for clause in its_clauses]
            given = [table.facts.rows] if table.facts else []
            counts = np.bincount(np.concatenate(heads + given))
            for clause, rows in zip(its_clauses, heads):
                if clause.has_one_value and len(repeated := rows[counts[rows] > 1]):
                    message = (
                        f"{table.item(repeated[0])} is given more than one value, and overriding "
                        "is not supported. Add a condition, or combine them with min=, max= or +=."
                    )
                    raise line_error(self.source, clause.line, message)

    def _report(
        self,
        clause: Clause,
        log: "array[int]",
        steps: int,
        items: int,
        computed: int,
        uses: list[int],
    ) -> None:
        if uses:
            log.frombytes(struct.pack(f"{len(uses)}i", *uses))  # This is quicker than `extend`.
            self._edges += len(uses) // (1 + len(clause.items))
        self._steps += steps
        self._items += items
        self._computed += computed
        if self._computed > MAX_COMPUTED_ITEMS + self._allowance:
            raise self._limit_error(clause, MAX_COMPUTED_ITEMS, "items made by arithmetic")
        if self._items > MAX_ITEMS + self._allowance:
            raise self._limit_error(clause, MAX_ITEMS, "derived items")
        if self._edges > MAX_EDGES + self._allowance:
            raise self._limit_error(clause, MAX_EDGES, "uses of rules")
        if self._steps > MAX_JOIN_STEPS + self._allowance:
            raise self._limit_error(clause, MAX_JOIN_STEPS, "steps of matching")

    def _limit_error(self, clause: Clause, limit: int, what: str) -> LimitError:
        table = self.tables[clause.head.predicate]
        last = f", at {table.item(table.size - 1)}" if table.size else ""
        return LimitError(
            f"Grounding passed the limit of {limit + self._allowance:,} {what}{last}. "
            "If a rule can go on for ever, bound it with a condition such as I < 100."
        )
