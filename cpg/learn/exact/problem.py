"""What the exact learner minimises, and what it needs to know about a kind of program.

    objective = the cost of the programs and of the questions that they ask about the context
                + ROW for each row that they do not reproduce

A problem has variables, which are mostly modules. A table gives each variable a draft: a program,
or the start of one, with its cost.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from cpg.grammar.grammar import Node
from cpg.learn.cases import Case

ROW = 100_000  # More than any program costs, so a row is never left out to keep a program short.
MARGIN = 2  # A fit that costs at most this much more than the best is its rival.

Draft = TypeVar("Draft")
Variable = Hashable
Need = tuple[Variable, Hashable]  # One decision about a variable, such as its next step.


class Cursor(NamedTuple):
    """One parse of a row, matched against the label up to a decision that is still to be made."""

    row: int
    need: Need | None
    state: Any  # Only the problem that made the cursor reads this.
    progress: float = 0  # How much of the label is matched. It only orders the choices.
    weight: float = 1  # How much it counts in choosing the next decision.

    @property
    def passive(self) -> bool:
        """Such a cursor waits for the decision, but its label does not show what is written."""
        return self.weight < 1


class Option(NamedTuple, Generic[Draft]):
    draft: Draft
    cost: int  # What it adds to the objective.
    guide: float  # Lower is tried first. It never rules an option out.
    complete: bool  # Whether the variable then has no decision left.


class Fit(NamedTuple, Generic[Draft]):
    table: dict[Variable, Draft]
    left_out: frozenset[int]
    cost: int  # Of the programs.
    surcharge: int = 0  # For the questions about the context that they ask.

    @property
    def objective(self) -> int:
        return self.cost + self.surcharge + ROW * len(self.left_out)


class Style(NamedTuple):
    """Which programs a search tries, and in what order. With fewer, it finds a usual fit sooner."""

    constants: bool = True  # Without them, rules only copy and a word is at most one token.
    computes: bool = False
    estimates: bool = True  # Whether it goes by the problem's estimate, or by progress alone.
    counts: bool = False  # Whether the estimate first works out how often each child is copied.


PAPER, UNGUIDED = Style(constants=False, estimates=False), Style(estimates=False)
COPYING, COUNTING, COMPUTING = Style(), Style(counts=True), Style(computes=True)


class Doubt(IntEnum):
    """How likely it is that a fit has a much simpler rival, which has not been found."""

    NONE = 0
    ODD = 1  # It computes, chooses, or shares the output out at odd places.
    MEMORISES = 2  # It ignores some of the input, with few rows to show that it should.


class OutOfTime(Exception):
    pass


class Budget:
    """Effort is counted in steps, so that results are the same on every machine."""

    def __init__(self, seconds: float = math.inf, steps: float = math.inf) -> None:
        self.spent = 0
        self.ran_out = False
        self._steps = steps
        self._deadline = time.monotonic() + seconds

    def spend(self, steps: int = 1) -> None:
        self.spent += steps
        if self.spent > self._steps or time.monotonic() >= self._deadline:
            raise OutOfTime

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """The block ends early if it uses up this share of what is left."""
        steps, deadline, now = self._steps, self._deadline, time.monotonic()
        self._steps = self.spent + fraction * (steps - self.spent)
        self._deadline = now + fraction * (deadline - now)
        try:
            yield
        except OutOfTime:
            self.ran_out = True
        finally:
            self._steps, self._deadline = steps, deadline


class Subproblem(ABC, Generic[Draft]):
    """Some rows of a problem, with some of its variables fixed."""

    @abstractmethod
    def starts(self, row: int) -> list[Cursor]:
        """A cursor for each parse of the row that could fit."""

    @abstractmethod
    def advance(self, cursor: Cursor, table: dict[Variable, Draft]) -> Cursor | None:
        """Go on to the next open decision. The need is None at the end; None is a mismatch."""

    @abstractmethod
    def options(
        self, need: Need, cursors: list[Cursor], table: dict[Variable, Draft], spare: int
    ) -> Iterable[Option[Draft]]:
        """The ways to make a decision. Those that lose over `spare` of the rows may be skipped."""

    def first_outlook(self, budget: Budget) -> Any:
        """What the problem keeps with a partial fit, to estimate the cost that is still to come."""
        return None

    def outlook(
        self,
        old: Any,
        need: Need,
        option: Option[Draft],
        cursors: list[Cursor],
        table: dict[Variable, Draft],
    ) -> tuple[Any, float]:
        """The outlook after a decision, and how much the estimate has risen."""
        return None, 0


class Problem(ABC, Generic[Draft]):
    cases: Sequence[Case]
    key: Hashable  # Equal for two problems of one set of rows only if they are the same.
    styles: Sequence[Style] = (PAPER,)  # Those that make a difference to it.
    proof_width: int  # How many partial fits at a time it is worth keeping to prove the best one.
    low_bounds: Sequence[int] = ()  # If there are few programs, a proof is the quickest search.

    @abstractmethod
    def variable(self, row: int, parse: int, node: Node) -> Variable | None:
        """None if the node has nothing to learn."""

    @abstractmethod
    def restricted(
        self, fixed: dict[Variable, Draft], rows: list[int], style: Style
    ) -> Subproblem[Draft]: ...

    @abstractmethod
    def used(self, table: dict[Variable, Draft], row: int) -> Iterable[Hashable] | None:
        """The parts of the table by which the row is reproduced, or None if it is not."""

    @abstractmethod
    def trimmed(self, table: dict[Variable, Draft], used: set[Hashable]) -> dict[Variable, Draft]:
        """The table with only those parts."""

    @abstractmethod
    def cost(self, table: dict[Variable, Draft]) -> int: ...

    @abstractmethod
    def programs(self, fit: Fit[Draft]) -> dict[str, Any]:
        """Each module's program, limited to what the examples give evidence for."""

    def blames_given(self, fit: Fit[Draft]) -> bool:
        """Whether each row that is left out uses a given program, which may be at fault."""
        return False

    def memorised(self, fit: Fit[Draft]) -> set[Case]:
        """The rows for which the fit spells out what it could copy."""
        return set()

    def doubt(self, fit: Fit[Draft]) -> Doubt:
        return Doubt.NONE

    def computes(self, fit: Fit[Draft]) -> bool:
        return False

    def unshared(self) -> "Problem[Draft] | None":
        """The same problem with more variables, if this one ties some together to search faster."""
        return None

    def refinements(self, fit: Fit[Draft]) -> Iterator["Problem[Draft]"]:
        """Problems with more variables, which might explain rows that the fit leaves out."""
        return iter(())

    def evident_refinements(self) -> Iterator["Problem[Draft]"]:
        """Problems with more variables, for which the labels alone give a reason."""
        return iter(())

    def choosing(self, fit: Fit[Draft]) -> int:
        """How many modules have more than one program."""
        return 0

    def surcharge(self, fit: Fit[Draft]) -> int:
        """What the objective adds for the refinements that led to this problem."""
        return 0

    @cached_property
    def variables_of(self) -> list[frozenset[Variable]]:
        """For each row, the variables of its parses."""
        return [
            frozenset(
                self.variable(row, parse, node)
                for parse, nodes in enumerate(case.trees)
                for node in nodes
            )
            - {None}
            for row, case in enumerate(self.cases)
        ]

    @cached_property
    def rows_of(self) -> dict[Variable, list[int]]:
        found: dict[Variable, list[int]] = {}
        for row, variables in enumerate(self.variables_of):
            for variable in sorted(variables, key=repr):
                found.setdefault(variable, []).append(row)
        return found
