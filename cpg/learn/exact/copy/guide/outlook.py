"""How much worse a decision makes the rest of a search look. This only orders the search."""

from functools import cache
from statistics import fmean

from cpg.learn.exact.copy import match
from cpg.learn.exact.copy.choices import Variant
from cpg.learn.exact.copy.guide.counts import Copies, Counting
from cpg.learn.exact.copy.guide.estimate import Estimate, Estimator
from cpg.learn.exact.copy.guide.lookahead import Lookahead
from cpg.learn.exact.copy.match import Draft
from cpg.learn.exact.copy.rows import CopyRows, Table
from cpg.learn.exact.problem import Cursor, Need, Option, Variable

_ABSENT = 8.0  # For each row whose label lacks a constant.


class Outlook:
    def __init__(
        self, problem: CopyRows, rows: list[int], counting: Counting, copies: Copies
    ) -> None:
        self._problem, self._rows, self._copies = problem, rows, copies
        self._estimator = Estimator(counting.fields, counting.tally(copies), problem.constant)
        self._lookahead = Lookahead(self._estimator, copies)
        self._absence = cache(self._absence_cost)
        self.start = self._estimator.start

    def after(
        self, old: Estimate, need: Need, option: Option[Draft], cursors: list[Cursor], table: Table
    ) -> tuple[Estimate, float]:
        variable, done = need
        assert isinstance(variable, Variant) and isinstance(done, int)
        pairs, labels = option.draft.pairs[done:], self._problem.labels
        # What a module writes for a formula or a function to work on is not in the label.
        shown = [c.state for c in cursors[:8] if not c.passive and c.state[0] is labels[c.row]]
        text = " ".join([constant for constant, _ in pairs]) if shown else ""
        constant, child = pairs[0]
        again = ""
        copied = [step for _, step in option.draft.pairs[:done]].count(child)
        if isinstance(child, int) and copied >= self._copies.get((variable.group, child), 1):
            # A copy that the estimate does not expect is like a constant to it.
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
