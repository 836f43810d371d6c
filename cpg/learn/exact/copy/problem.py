"""Learning copy programs, as a problem for the search."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from cpg.grammar.grammar import Grammar
from cpg.learn.cases import Case
from cpg.learn.exact.copy import choices, costs, evidence, forms
from cpg.learn.exact.copy.choices import FORM, Splits, Variant
from cpg.learn.exact.copy.guide.counts import Copies, Counting
from cpg.learn.exact.copy.match import Draft
from cpg.learn.exact.copy.rows import CopyRows, Table
from cpg.learn.exact.copy.subproblem import CopySubproblem
from cpg.learn.exact.problem import Budget, Doubt, Fit, Style
from cpg.programs.copy.kind import Copy
from cpg.programs.copy.program import (
    Computed,
    Program,
    templates_of,
)

_DIGITS = re.compile(r"\d+")
_ROWS_TO_COUNT = 50


class CopyProblem(CopyRows):
    _copies: Copies | None = None

    def restricted(self, fixed: Table, rows: list[int], style: Style) -> CopySubproblem:
        return CopySubproblem(self, fixed, rows, style, self._likely_copies)

    def _likely_copies(self, budget: Budget) -> Copies:
        if self._copies is None:
            rows = range(0, len(self.cases), 1 + len(self.cases) // _ROWS_TO_COUNT)
            self._copies = Counting(self, {}, rows).likely_copies(budget)
        return self._copies

    def _evidence(self, fit: Fit[Draft]) -> evidence.Evidence:
        rows = []
        for row, case in enumerate(self.cases):
            if row not in fit.left_out:
                parse = self.right_parse(fit.table, row) or 0
                nodes, parts = case.trees[parse], self.parts[row][parse]
                outputs = dict(zip(nodes, self.outputs(fit.table, parts)))
                written = sorted(self.written(fit.table, parts))
                variants = {nodes[at]: v for at in written if (v := parts[at].variable)}
                rows.append(evidence.Solved(case, nodes, variants, outputs))
        templates = {
            variable: draft.template
            for variable, draft in fit.table.items()
            if isinstance(variable, Variant) and draft.template
        }
        return evidence.Evidence(self.grammar, self.splits, templates, rows, self.trusting)

    def programs(self, fit: Fit[Draft]) -> dict[str, Program]:
        programs = self._evidence(fit).programs() | dict(self.given)
        return programs | forms.inferred(self.grammar, programs)

    def memorised(self, fit: Fit[Draft]) -> set[Case]:
        return self._evidence(fit).memorised()

    def doubt(self, fit: Fit[Draft]) -> Doubt:
        if self._may_memorise(fit):
            return Doubt.MEMORISES
        return Doubt.ODD if self._is_ragged(fit) or self.computes(fit) else Doubt.NONE

    def _may_memorise(self, fit: Fit[Draft]) -> bool:
        for variable, draft in fit.table.items() if self.semantics.constants else ():
            assert isinstance(variable, Variant)
            drops = len(draft.children) < self.modules[variable.group].arity
            if drops and not self._is_confirmed(variable, draft):
                return True
        return False

    def _is_ragged(self, fit: Fit[Draft]) -> bool:
        """That is a space at the edge of a program, or a word that writes nothing."""
        for variable, draft in fit.table.items() if self.semantics.constants else ():
            assert isinstance(variable, Variant)
            first, last = draft.pairs[0][0], draft.pairs[-1][0]
            if not self.spaced and (first.startswith(" ") or last.endswith(" ")):
                return True
            if draft.pairs == (("", None),) and not self._is_confirmed(variable, draft):
                return True
        return False

    def computes(self, fit: Fit[Draft]) -> bool:
        """Joining digits counts too, as arithmetic may be what was meant."""
        pairs = [pair for draft in fit.table.values() for pair in draft.pairs]
        if not self.semantics.constants or any(isinstance(step, Computed) for _, step in pairs):
            return self.semantics.constants
        written = set(_DIGITS.findall(" ".join(text for text, _ in pairs)))
        return not written.issuperset(self._new_numbers)

    @cached_property
    def _new_numbers(self) -> set[str]:
        """Those that a label has, and its input does not."""
        found: set[str] = set()
        for label in self.labels:
            copied = _DIGITS.findall(" ".join(label.copied))
            found |= set(_DIGITS.findall(label.text)).difference(copied)
        return found

    def _is_confirmed(self, variable: Variant, draft: Draft) -> bool:
        """Whether several rows show the program, with no module of their own to memorise in."""
        rows = self.rows_of[variable]
        shared = [r for r in rows if all(len(self.rows_of[v]) > 1 for v in self.variables_of[r])]
        constants = " ".join(text for text, _ in draft.pairs).lower()
        repeats = all(any(w.lower() in constants for w in self.labels[r].copied) for r in rows[:8])
        return len(shared) >= 3 and not repeats

    def refinements(self, fit: Fit[Draft]) -> Iterator["CopyProblem"]:
        for splits in choices.promising(
            self.splits, self.cases, self.given, fit.left_out, self.semantics.constants
        ):
            yield self._with(splits)

    def evident_refinements(self) -> Iterator["CopyProblem"]:
        if self.semantics.constants:
            yield from map(self._with, choices.evident(self.cases, self.given))

    def unshared(self) -> "CopyProblem | None":
        forms: dict[Variant, set[str | None]] = {}
        for variables in self.occurrences.values():
            for node, variable in variables.items():
                forms.setdefault(variable._replace(answers=()), set()).add(node.module)
        scopes = {variable.scope for variable, modules in forms.items() if len(modules) > 1}
        asked = {scope: self.splits.get(scope, ()) for scope in sorted(scopes)}
        more = {scope: (*own, FORM) for scope, own in asked.items() if FORM not in own}
        return self._with({**self.splits, **more}) if more else None

    def _with(self, splits: Splits) -> "CopyProblem":
        return CopyProblem(
            self.grammar, self.semantics, self.cases, self.given, self.spaced, self.trusting, splits
        )

    def choosing(self, fit: Fit[Draft]) -> int:
        tables = ([fit.table.get(v) for v in variants] for variants in self.siblings.values())
        return sum(len({draft.template for draft in own if draft}) > 1 for own in tables)

    def surcharge(self, fit: Fit[Draft]) -> int:
        if not self.splits:
            return 0
        return costs.UNSUPPORTED if self._evades_given(fit) else self._evidence(fit).contexts.cost

    def _evades_given(self, fit: Fit[Draft]) -> bool:
        """Whether some case of a rule drops a given module's output, which another case copies."""
        for parts, *_ in self.parts if self.given else ():
            has_given: list[bool] = []
            for variable, given, children, _ in parts:
                has_given.append(bool(given) or any(has_given[at] for at in children))
                if variable and variable in fit.table and self.variant_cost(variable.scope):
                    cases = (fit.table[v] for v in self.siblings[variable.group] if v in fit.table)
                    copied = {child for draft in cases for child in draft.children}
                    lost = copied - fit.table[variable].children.keys()
                    if any(has_given[children[child]] for child in lost):
                        return True
        return False

    def blames_given(self, fit: Fit[Draft]) -> bool:
        return all(any(part.given for part in self.parts[row][0]) for row in fit.left_out)


def copy_problems(
    grammar: Grammar,
    semantics: Copy,
    cases: Sequence[Case],
    given: Mapping[str, Program],
    trusting: bool,
) -> Iterator[CopyProblem]:
    """The labels read as tokens and as characters, the likelier reading first."""
    readings = [True]
    if semantics.constants:
        tokens = {token for case in cases for token in case.label.split()}
        copied = {p for case in cases for word in case.words for p in word.split()}
        glued = any(len(costs.PIECE.findall(token)) > 1 for token in tokens - copied)
        irregular = any(" ".join(case.label.split()) != case.label for case in cases)
        readings = [False, True] if glued or irregular else [True, False]
    if any(not each.spaced for program in given.values() for each in templates_of(program)):
        readings = [False]
    return (CopyProblem(grammar, semantics, cases, given, each, trusting) for each in readings)
