"""The decisions of a search among copy programs."""

from collections.abc import Callable, Iterator

from cpg.learn.exact.copy import costs, match
from cpg.learn.exact.copy.choices import Variant
from cpg.learn.exact.copy.decision import Module
from cpg.learn.exact.copy.guide.counts import Copies, Counting
from cpg.learn.exact.copy.guide.estimate import Estimate
from cpg.learn.exact.copy.guide.outlook import Outlook
from cpg.learn.exact.copy.match import Draft, Item
from cpg.learn.exact.copy.options import Options, extended
from cpg.learn.exact.copy.rows import CopyRows, Table, calls_in
from cpg.learn.exact.copy.steps import place_values
from cpg.learn.exact.problem import (
    Budget,
    Cursor,
    Need,
    Option,
    Style,
    Subproblem,
)
from cpg.programs.copy.program import (
    PASS,
    Computed,
    Step,
    Template,
)


class CopySubproblem(Subproblem[Draft]):
    def __init__(
        self,
        problem: CopyRows,
        fixed: Table,
        rows: list[int],
        style: Style,
        likely_copies: Callable[[Budget], Copies],
    ) -> None:
        self._computing = style.computes and problem.semantics.constants
        self._constants = style.constants and problem.semantics.constants
        self._problem, self._fixed, self._rows = problem, fixed, rows
        self._fixed_calls = calls_in(fixed.values())
        self._style, self._likely_copies = style, likely_copies
        self._copies: Copies = {}
        self._computes = False  # Whether any option so far had a function.

    def starts(self, row: int) -> list[Cursor]:
        problem, cursors = self._problem, []
        for parts in problem.parts[row]:
            items: list[Item] = []
            for part, output in zip(parts, problem.outputs(self._fixed, parts)):
                draft = self._fixed.get(part.variable)
                if part.given:
                    draft = match.draft_of(part.given, problem.spaced)
                children = [items[at] for at in part.children]
                items.append(Item(part.variable, draft, children, output, part.words))
            if items[-1].output in (None, problem.targets[row]):
                root = Item(None, match.draft_of(PASS, problem.spaced), items[-1:], None, None)
                cursors.append(Cursor(row, None, (problem.labels[row], 0, (root, 0, None))))
        return cursors

    def advance(self, cursor: Cursor, table: Table) -> Cursor | None:
        return match.advance(cursor, table)

    def first_outlook(self, budget: Budget) -> Estimate | None:
        """Without constants a module has so few programs that no estimate is needed."""
        if not self._constants:
            return None
        if self._style.counts:
            self._copies = self._likely_copies(budget)
        counting = Counting(self._problem, self._fixed, self._rows)
        self._outlook = Outlook(self._problem, self._rows, counting, self._copies)
        return self._outlook.start

    def outlook(
        self, old: Estimate, need: Need, option: Option[Draft], cursors: list[Cursor], table: Table
    ) -> tuple[Estimate, float]:
        return self._outlook.after(old, need, option, cursors, table)

    def options(
        self, need: Need, cursors: list[Cursor], table: Table, spare: int
    ) -> Iterator[Option[Draft]]:
        problem, variable = self._problem, need[0]
        assert isinstance(variable, Variant)
        module, draft = problem.modules[variable.group], table.get(variable, Draft())
        others = (table.get(v) or self._fixed.get(v) for v in problem.siblings[variable.group])
        variants = {other.template: other for other in others if other and other.template}
        calls = (
            self._fixed_calls | calls_in(table.values()) if self._computes else self._fixed_calls
        )

        def option(new: Draft, cost: int, bias: float) -> Option[Draft]:
            if new.template in variants:  # It is paid for already.
                return Option(variants[new.template], -draft.cost, bias - draft.cost, True)
            if new.template and variants:
                extra = problem.variant_cost(variable.scope)
                cost += extra
                bias -= 0.7 * extra  # The split was made so that there could be variants.
            return Option(new, cost, cost + bias, new.template is not None)

        if not draft.pairs:
            yield from (option(variant, 0, 0) for variant in variants.values())
            if module.unit:
                yield option(
                    match.draft_of(PASS._replace(spaced=problem.spaced), problem.spaced), 0, -1
                )
        decision = Options(
            problem.semantics,
            module,
            draft,
            cursors,
            table,
            calls if self._computing else None,
            spare,
            self._constants,
        )
        if all(cursor.passive for cursor in cursors):
            if not draft.pairs and not module.unit:
                numerals = [match.wanted_numeral(cursor, table) for cursor in cursors]
                yield from (option(new, new.cost, 0) for new in self._guesses(module, numerals))
            return
        copies = [self._copies.get((variable.group, child), 1) for child in range(module.arity)]
        for text, step in decision.pairs():
            cost, bias = decision.cost(text, step), decision.guide(text, step, copies)
            if problem.semantics.constants:
                cost += problem.constant(variable, text)
            new = extended(draft, (text, step), cost, problem.spaced)
            if isinstance(step, Computed):
                self._computes = True
                cost += costs.NEW_FUNCTION * len(calls_in([new]) - calls)
            yield option(new, cost, bias)

    def _guesses(self, module: Module, numerals: list[str | None]) -> Iterator[Draft]:
        """Programs for a module whose output no label shows, as it goes into a computed step."""
        spaced = self._problem.spaced
        if module.arity or None in numerals:
            steps: tuple[Step, ...] = (*range(module.arity),) or (*module.spelling.split(),)
            draft = match.draft_of(Template(steps), spaced)
            yield draft._replace(template=match.template_of(draft.pairs, spaced))
            return
        least = min(float(numeral or 0) for numeral in numerals)
        for value in sorted(set.intersection(*(place_values(n or "") for n in numerals))):
            if int(value) <= least:
                yield match.draft_of(Template((value,), spaced), spaced)._replace(cost=costs.RUN)
