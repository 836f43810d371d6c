"""What each way to go on with a copy program costs, and how promising it looks."""

from collections import Counter
from typing import NamedTuple

from cpg.learn.exact.copy import costs, steps
from cpg.learn.exact.copy.match import (
    NUMERAL,
    Draft,
    Drafts,
    Frame,
    Label,
    output_of,
)
from cpg.learn.exact.problem import Cursor, Variable
from cpg.programs.copy.functions import compute, evaluate, read_number
from cpg.programs.copy.kind import Copy
from cpg.programs.copy.program import Computed, Formula, children_of

# These only order the search.
_OUT_OF_ORDER = 0.3  # Of equal programs, the one in reading order is found first.
_COMPUTED = 8.0  # In favour of a step that writes what no copy could.
_IDLE = 8.0  # Against a function that changes nothing, which can only be a rival.
_LOST = 8.0  # Against a child that is dropped although the label may have it.
_UNIT = 2.0  # Against a unit rule that does more than pass its child on.
_LOPSIDED = 2.0  # Against a bracket with no partner.
_SILENT = 5.0  # Against a word that writes nothing.


class Module(NamedTuple):
    """What the options of one variable depend on."""

    arity: int
    unit: bool
    spelling: str  # Of the word, or of the rule's literal words.
    own_words: frozenset[str]
    balanced: bool  # Whether brackets and quotes come in pairs in the labels.


class Waiting(NamedTuple):
    label: Label
    position: int
    frame: Frame
    rest: str
    values: list[str | None]  # Each child's output, if it is known.


class Decision:
    """The next constant and step of one program."""

    def __init__(
        self, semantics: Copy, module: Module, draft: Draft, cursors: list[Cursor], table: Drafts
    ) -> None:
        self._semantics, self._module, self._draft, self._table = semantics, module, draft, table
        self._rows = [
            Waiting(
                label,
                position,
                frame,
                label.text[position:],
                [output_of(child, table) for child in frame[0].children],
            )
            for label, position, frame in (each.state for each in cursors if not each.passive)
        ]
        self._written = draft.children

    def cost(self, text: str, step: int | Computed | None) -> int:
        """What the pair costs, apart from the pieces of its constant and any new function."""
        pairs, module = self._draft.pairs, self._module
        cost = 0
        if module.unit and not pairs:
            cost += costs.UNIT if self._semantics.constants else costs.DROP
        if step is None:
            cost += costs.DROP * (module.arity - len(self._written))
            if not module.arity and not text:
                cost += costs.EMPTY
            cost += costs.UNBALANCED * self._unbalanced(text)
        elif (self._semantics.constants or self._semantics.slices) and any(
            child in self._written for child in children_of(step)
        ):
            cost += costs.REPEAT
        if isinstance(step, Computed):
            cost += costs.CALL * len(step.calls)
            if not isinstance(step.source, int):
                cost += costs.formula_cost(step.source)
        if self._rows and not self._rows[0].label.space:
            cost += self._joining_cost(text, step)
        return cost

    def guide(self, text: str, step: int | Computed | None, copies: list[int]) -> float:
        """`copies` says how often each child is expected."""
        if isinstance(step, Computed):
            idle = _IDLE if self._is_idle(step) else 0
            if not isinstance(step.source, int):
                return idle + self._formula_guide(text, step.source)
            guides = sorted(self._computing_guide(text, step, row) for row in self._rows[:8])
            return idle + sum(guides[-3:])
        if step is None:
            is_silent = not self._module.arity and not text and self._semantics.constants
            lopsided = _LOPSIDED * self._unbalanced(text)
            return _SILENT if is_silent else self._dropping_guide(copies) + lopsided
        if not copies[step] or (step in self._written and self._is_silent(step)):
            return _LOST
        if 0 < self._written[step] < copies[step]:
            return -costs.REPEAT
        skipped = any(child not in self._written for child in range(step))
        if self._module.unit and not self._draft.pairs:
            return _UNIT
        row = self._rows[0]
        is_ragged = row.values[step] is None and row.rest.startswith(" ", len(text))
        return (_OUT_OF_ORDER if skipped else 0) + (costs.EDGE if is_ragged else 0)

    def _is_idle(self, step: Computed) -> bool:
        """Whether the step's last function changes nothing in these rows."""
        if not step.calls:
            return False
        plainer = step._replace(calls=step.calls[:-1])
        operands = map(self._operands, self._rows)
        return all(compute(step, values) == compute(plainer, values) for values in operands)

    def _operands(self, row: Waiting) -> list[str | None]:
        return [self._operand(row, child) for child in range(self._module.arity)]

    def _formula_guide(self, text: str, formula: Formula) -> float:
        """A formula is likelier for each new number that it explains without being fitted to it."""
        children = {child for term in formula for child in term.children}
        explained: set[str] = set()
        operands: dict[Variable, Counter[str | None]] = {}
        is_last = True
        for row in self._rows[:12]:
            if not (numeral := NUMERAL.match(row.rest, len(text))):
                continue
            is_last = is_last and not row.rest[numeral.end() :].strip()
            unknown = [child for child in children if row.values[child] is None]
            item = row.frame[0].children[unknown[0]] if unknown else None
            wanted = read_number(numeral[0]) or 0
            if item and len(unknown) == 1 and not item.children:
                operand = steps.missing_operand(formula, row.values, unknown[0], wanted)
                operands.setdefault(item.variable, Counter())[operand] += 1
            elif numeral[0] not in row.label.copied and evaluate(formula, row.values) == wanted:
                explained.add(numeral[0])
        # The rows with one unknown word agree or disagree on its value.
        votes = sum(2 * max(each.values()) - each.total() - 1 for each in operands.values())
        fitted = sum(term.coefficient != 1 or not term.children for term in formula)
        evidence = max(0, len(explained) - fitted) + votes
        guide = -_COMPUTED * max(-3, min(3, evidence))
        dropped = set(range(self._module.arity)) - children - self._written.keys()
        return guide + _LOST * len(dropped) if is_last else guide

    def _unbalanced(self, last: str) -> int:
        if not (self._semantics.constants and self._module.balanced):
            return 0
        return costs.unbalanced("".join([text for text, _ in self._draft.pairs]) + last)

    def _computing_guide(self, text: str, step: Computed, row: Waiting) -> float:
        """The estimate does not see that the step writes runs which no child has."""
        values = self._operands(row)
        output = compute(step, values)
        if output is None:
            return 0
        if not row.rest.startswith(text + output):  # It may wait for a child, and not fail yet.
            return _LOST
        known = set(costs.PIECE.findall(" ".join(filter(None, values))))
        is_new = any(p.isalnum() and p not in known for p in costs.PIECE.findall(output))
        return -_COMPUTED if is_new else 0

    def _dropping_guide(self, copies: list[int]) -> float:
        """The estimate takes the expected copies for granted, so it does not see what is lost."""
        guide = 0.0
        for child, expected in enumerate(copies):
            if not expected and not self._written[child]:
                guide -= costs.DROP
            if self._written[child] >= expected:
                continue
            values = ((row.values[child], row.rest) for row in self._rows)
            guide += _LOST * min(3, sum(value is None or value in rest for value, rest in values))
        return guide

    def _joining_cost(self, text: str, step: int | Computed | None) -> int:
        pairs, cost = self._draft.pairs, 0
        if not pairs and text.startswith(" "):
            cost += costs.EDGE
        if step is None and text.endswith(" "):
            cost += costs.EDGE
        if pairs and (text or step is not None):
            cost += self._cut_cost(0)
        if text and step is not None:
            cost += self._cut_cost(len(text))
        return cost

    def _cut_cost(self, offset: int) -> int:
        for row in self._rows:
            if offset < len(row.rest) and not row.label.is_cut(row.position + offset):
                return costs.CUT_DIGITS if row.rest[offset].isdigit() else costs.CUT_LETTERS
        return 0

    def _is_silent(self, child: int) -> bool:
        return all(row.values[child] == "" for row in self._rows)

    def _operand(self, row: Waiting, child: int) -> str | None:
        value = row.values[child]
        if value is None and self._semantics.constants:
            return row.frame[0].children[child].words
        return value
