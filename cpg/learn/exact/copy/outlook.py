"""How much worse a decision makes the rest of a search look. This only orders the search."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from statistics import fmean

from cpg.learn.exact.copy import match
from cpg.learn.exact.copy.estimate import Estimate, Estimator, Row, pieces_of
from cpg.learn.exact.copy.lookahead import Lookahead
from cpg.learn.exact.copy.match import Draft
from cpg.learn.exact.copy.rows import CopyRows, Table
from cpg.learn.exact.problem import (
    Cursor,
    Need,
    Option,
    Variable,
)
from cpg.programs.copy.program import (
    Step,
)

_ABSENT = 8.0  # For each row whose label lacks a constant.


class Outlook:
    def __init__(self, problem: CopyRows, fixed: Table, rows: list[int]) -> None:
        self._problem, self._rows = problem, rows
        unexplained = [self._unexplained(fixed, row) for row in rows]
        self._estimator = Estimator(unexplained, problem.constant, attrgetter("group"))
        self._lookahead = Lookahead(self._estimator)
        self._absence = cache(self._absence_cost)
        self.start = self._estimator.start

    def _unexplained(self, table: Table, row: int) -> Row:
        """A row for the estimate, in which the programs that are not in the table copy once."""
        parts = self._problem.parts[row][0]
        outputs = self._problem.outputs(table, parts)
        pieces = Counter(pieces_of(" ".join(self._problem.labels[row].pieces)))
        uses: Counter[Variable] = Counter()
        times = Counter({len(parts) - 1: 1})
        for at in reversed(range(len(parts))):
            variable, template, children, _ = parts[at]
            steps: Sequence[Step] = [outputs[at] or ""]
            if outputs[at] is None:
                template = table[variable].template if variable in table else template
                steps = template.steps if template else range(len(children))
                if not template:
                    uses[variable] += times[at]
            for step in steps:
                if isinstance(step, str):
                    for piece in pieces_of(step):
                        pieces[piece] -= times[at]
                elif isinstance(step, int):
                    times[children[step]] += times[at]
        return Row(+pieces, +uses)

    def after(
        self, old: Estimate, need: Need, option: Option[Draft], cursors: list[Cursor], table: Table
    ) -> tuple[Estimate, float]:
        variable, done = need
        assert isinstance(done, int)
        pairs, labels = option.draft.pairs[done:], self._problem.labels
        # What a module writes for a formula or a function to work on is not in the label.
        shown = [c.state for c in cursors[:8] if not c.passive and c.state[0] is labels[c.row]]
        text = " ".join([constant for constant, _ in pairs]) if shown else ""
        constant, child = pairs[0]
        again = ""
        if isinstance(child, int) and any(step == child for _, step in option.draft.pairs[:done]):
            # The estimate counts each child once, so a second copy is like a constant to it.
            outputs = {match.output_of(item.children[child], table) for _, _, (item, _, _) in shown}
            again = (outputs.pop() or "") if len(outputs) == 1 else ""
        new = self._estimator.after(old, variable, f"{text} {again}".strip(), option.complete)
        rise = new.value - old.value
        if text:
            rise += self._absence(variable, constant)
        if shown and isinstance(child, int):
            regrets = [
                self._lookahead.cost(item.children[child], label, position + len(constant))
                for label, position, (item, _, _) in shown
            ]
            rise += fmean(sorted(regrets)[len(regrets) // 2 :])
        return new, rise

    def _absence_cost(self, variable: Variable, constant: str) -> float:
        """A constant must stand whole in the label of each row that uses its module."""
        problem = self._problem
        labels = [problem.labels[r] for r in self._rows if variable in problem.variables_of[r]]
        if constant.strip().isdigit():  # It may be an operand.
            return 0
        lacking = sum(constant not in label.text for label in labels)
        return _ABSENT * min(3, max(0, lacking - len(labels) // 8))
