"""Learning copy programs, as a problem for the search."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from cpg.errors import LimitError
from cpg.grammar.grammar import Grammar, Node
from cpg.learn.cases import Case
from cpg.learn.exact.copy import choices, costs, evidence, forms, match
from cpg.learn.exact.copy.choices import FORM, Splits, Variant
from cpg.learn.exact.copy.estimate import Estimate, Estimator, Row, pieces_of
from cpg.learn.exact.copy.lookahead import Lookahead
from cpg.learn.exact.copy.match import Draft, Item, Label
from cpg.learn.exact.copy.options import Decision, Module, extended
from cpg.learn.exact.problem import (
    MARGIN,
    Cursor,
    Fit,
    Need,
    Option,
    Problem,
    Reach,
    Subproblem,
    Variable,
)
from cpg.programs.copy.context import Context
from cpg.programs.copy.functions import FUNCTIONS, Stage
from cpg.programs.copy.kind import Copy
from cpg.programs.copy.program import (
    PASS,
    Call,
    Computed,
    Program,
    Step,
    Template,
    children_of,
    templates_of,
)
from cpg.programs.copy.run import chosen, write

_Table = dict[Variable, Draft]
_NEVER = Template(("\0",))  # No label has this, so it stands for a given program that refuses.
_DIGITS = re.compile(r"\d+")
_FEW_WORDS = 8
_ABSENT = 8.0


class _Part(NamedTuple):
    """A node of a parse. It has a variable, a given template, or else is a word that is copied."""

    variable: Variant | None
    given: Template | None
    children: tuple[int, ...]
    words: str | None


class CopyProblem(Problem[Draft]):
    def __init__(
        self,
        grammar: Grammar,
        semantics: Copy,
        cases: Sequence[Case],
        given: Mapping[str, Program],
        spaced: bool,
        trusting: bool,
        splits: Splits | None = None,
    ) -> None:
        """If `trusting`, one odd row is taken for an exception sooner than for a mistake."""
        self.grammar, self.semantics, self.cases, self.given = grammar, semantics, cases, given
        self.spaced, self.trusting, self.splits = spaced, trusting, splits or {}
        self.targets = [" ".join(c.label.split()) if spaced else c.label for c in cases]
        self.proof_width = 64
        if not semantics.constants and not semantics.slices:
            self.proof_width = 1500
            self.low_bounds = [step * costs.DROP + MARGIN for step in (0, 1, 2, 4)]
        self._balanced = 3 * sum(costs.unbalanced(t) > 0 for t in self.targets) <= len(cases)
        self.modules: dict[str, Module] = {}
        self.occurrences: dict[tuple[int, int], dict[Node, Variant]] = {}
        self.parts = [
            [self._parts(row, parse, nodes) for parse, nodes in enumerate(case.trees)]
            for row, case in enumerate(cases)
        ]
        self.constant = cache(self._constant)

    def _parts(self, row: int, parse: int, nodes: list[Node]) -> list[_Part]:
        words = self.cases[row].words
        context, index = Context(nodes, words), {node: at for at, node in enumerate(nodes)}
        variables = self.occurrences[row, parse] = {}
        parts: list[_Part] = []
        leaves: list[list[Node]] = []
        for node in nodes:
            children = tuple(index[child] for child in node.children)
            own = [leaf for at in children for leaf in leaves[at]] if node.rule else [node]
            leaves.append(own[: _FEW_WORDS + 1])
            text = None
            if len(own) <= _FEW_WORDS and any(leaf.module is None for leaf in own):
                text = " ".join(leaf.lemma for leaf in own)
            variable = given = None
            if node.module in self.given:
                template = chosen(self.given, node, context)
                given = template if isinstance(template, Template) else _NEVER
            elif node.module:
                variable = variables[node] = choices.variant(self.splits, node, context)
                self._describe(variable.group, node, words)
            parts.append(_Part(variable, given, children, text))
        return parts

    def _describe(self, group: str, node: Node, words: list[str]) -> None:
        unit = bool(node.rule and node.rule.unit and not node.rule.family)
        if group not in self.modules:
            inside = {at for child in node.children for at in range(child.start, child.end)}
            spelling = " ".join(words[at] for at in range(node.start, node.end) if at not in inside)
            own = frozenset(piece.lower() for piece in costs.PIECE.findall(spelling))
            self.modules[group] = Module(len(node.children), unit, spelling, own, self._balanced)

    def variable(self, row: int, parse: int, node: Node) -> Variable | None:
        return self.occurrences[row, parse].get(node)

    @cached_property
    def labels(self) -> list[Label]:
        return [
            match.label_of(
                target, self.spaced, frozenset(n.lemma for n in case.trees[0] if not n.module)
            )
            for case, target in zip(self.cases, self.targets)
        ]

    @cached_property
    def siblings(self) -> dict[str, list[Variant]]:
        found: dict[str, dict[Variant, None]] = {}
        for variables in self.occurrences.values():
            for variable in variables.values():
                found.setdefault(variable.group, {})[variable] = None
        return {group: list(variables) for group, variables in found.items()}

    def _constant(self, variable: Variable, text: str) -> int:
        assert isinstance(variable, Variant)
        own = self.modules[variable.group].own_words
        return sum(costs.piece_cost(piece, own) for piece in costs.PIECE.findall(text))

    def unexplained(self, table: _Table, row: int) -> Row:
        """A row for the estimate, in which the programs that are not in the table copy once."""
        parts = self.parts[row][0]
        outputs, pieces = (
            self.outputs(table, parts),
            Counter(pieces_of(" ".join(self.labels[row].pieces))),
        )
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

    def restricted(self, fixed: _Table, rows: list[int], reach: Reach) -> "_Restricted":
        return _Restricted(self, fixed, rows, reach)

    def outputs(self, table: _Table, parts: list[_Part]) -> list[str | None]:
        outputs: list[str | None] = []
        for variable, template, children, words in parts:
            if variable:
                template = table[variable].template if variable in table else None
            try:
                if template:
                    outputs.append(write(template, [outputs[at] for at in children]))
                else:
                    outputs.append(None if variable else words)
            except LimitError:
                outputs.append(None)
        return outputs

    def right_parse(self, table: _Table, row: int) -> int | None:
        for parse, parts in enumerate(self.parts[row]):
            if self.outputs(table, parts)[-1] == self.targets[row]:
                return parse
        return None

    def used(self, table: _Table, row: int) -> Iterable[Hashable] | None:
        parse = self.right_parse(table, row)
        if parse is None:
            return None
        parts = self.parts[row][parse]
        reached = {len(parts) - 1}
        for at in reversed(range(len(parts))):
            variable, template, children, _ = parts[at]
            if at in reached and (template := table[variable].template if variable else template):
                reached.update(children[c] for step in template.steps for c in children_of(step))
        return {parts[at].variable for at in reached}

    def trimmed(self, table: _Table, used: set[Hashable]) -> _Table:
        return {variable: draft for variable, draft in table.items() if variable in used}

    def cost(self, table: _Table) -> int:
        distinct: dict[tuple[str, str], dict[Template | None, int]] = {}
        for variable, draft in table.items():
            assert isinstance(variable, Variant)
            distinct.setdefault((variable.group, variable.scope), {}).setdefault(
                draft.template, draft.cost
            )
        programs = sum(
            sum(own.values()) + self.variant_cost(scope) * (len(own) - 1)
            for (_, scope), own in distinct.items()
        )
        return programs + costs.NEW_FUNCTION * len(calls_in(table.values()))

    def _evidence(self, fit: Fit[Draft]) -> evidence.Evidence:
        rows = []
        for row, case in enumerate(self.cases):
            if row not in fit.left_out:
                parse = self.right_parse(fit.table, row) or 0
                nodes = case.trees[parse]
                outputs = dict(zip(nodes, self.outputs(fit.table, self.parts[row][parse])))
                rows.append(evidence.Solved(case, nodes, self.occurrences[row, parse], outputs))
        templates = {
            variable: draft.template
            for variable, draft in fit.table.items()
            if isinstance(variable, Variant) and draft.template
        }
        return evidence.Evidence(self.grammar, self.splits, templates, rows, self.trusting)

    def programs(self, fit: Fit[Draft]) -> dict[str, Program]:
        programs = self._evidence(fit).programs() | dict(self.given)
        return programs | forms.inferred(self.grammar, programs)

    def may_memorise(self, fit: Fit[Draft]) -> bool:
        for variable, draft in fit.table.items() if self.semantics.constants else ():
            assert isinstance(variable, Variant)
            used = {c for _, step in draft.pairs if step is not None for c in children_of(step)}
            is_odd = len(used) < self.modules[variable.group].arity or draft.pairs == (("", None),)
            if is_odd and not self._is_confirmed(variable, draft):
                return True
        return False

    def is_ragged(self, fit: Fit[Draft]) -> bool:
        pairs = (draft.pairs for draft in fit.table.values())
        return not self.spaced and any(p[0][0][:1] == " " or p[-1][0][-1:] == " " for p in pairs)

    def computes(self, fit: Fit[Draft]) -> bool:
        """Joining digits counts too, as arithmetic may be what was meant."""
        pairs = [pair for draft in fit.table.values() for pair in draft.pairs]
        if not self.semantics.constants or any(isinstance(step, Computed) for _, step in pairs):
            return self.semantics.constants
        written = set(_DIGITS.findall(" ".join(text for text, _ in pairs)))
        return any(
            set(_DIGITS.findall(label.text))
            - written
            - set(_DIGITS.findall(" ".join(label.copied)))
            for label in self.labels
        )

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

    def variant_cost(self, scope: str) -> int:
        """The forms of a rule are rules of their own, so it costs nothing that they differ."""
        return costs.VARIANT if set(self.splits.get(scope, ())) - {FORM} else 0

    def surcharge(self, fit: Fit[Draft]) -> int:
        return self._evidence(fit).contexts.cost if self.splits else 0


def calls_in(drafts: Iterable[Draft]) -> set[Call]:
    """Slices are asked for by the task, so their first use costs nothing more."""
    return {
        call
        for draft in drafts
        for _, step in draft.pairs
        if isinstance(step, Computed)
        for call in step.calls
        if FUNCTIONS[call.name].stage != Stage.SLICE
    }


class _Restricted(Subproblem[Draft]):
    def __init__(self, problem: CopyProblem, fixed: _Table, rows: list[int], reach: Reach) -> None:
        self._reach = reach
        self._computing = reach == Reach.ALL and problem.semantics.constants
        self._problem, self._fixed, self._rows = problem, fixed, rows
        self._fixed_calls = calls_in(fixed.values())
        self._absence = cache(self._absence_cost)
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

    def advance(self, cursor: Cursor, table: _Table) -> Cursor | None:
        return match.advance(cursor, table)

    @cached_property
    def _estimator(self) -> Estimator:
        rows = [self._problem.unexplained(self._fixed, row) for row in self._rows]
        return Estimator(rows, self._problem.constant, attrgetter("group"))

    def first_outlook(self) -> Estimate | None:
        """Without constants a module has so few programs that no estimate is needed."""
        return self._estimator.start if self._problem.semantics.constants else None

    def outlook(
        self, old: Estimate, need: Need, option: Option[Draft], cursors: list[Cursor], table: _Table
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

    @cached_property
    def _lookahead(self) -> Lookahead:
        return Lookahead(self._estimator)

    def options(
        self, need: Need, cursors: list[Cursor], table: _Table, spare: int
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
            text, step = new.pairs[-1]
            gist = "".join(filter(str.isalnum, text)), step
            if new.template in variants:  # It is paid for already.
                return Option(variants[new.template], -draft.cost, bias - draft.cost, True, gist)
            if new.template and variants:
                extra = problem.variant_cost(variable.scope)
                cost += extra
                bias -= 0.7 * extra  # The split was made so that there could be variants.
            return Option(new, cost, cost + bias, new.template is not None, gist)

        if not draft.pairs:
            yield from (option(variant, 0, 0) for variant in variants.values())
            if module.unit:
                yield option(
                    match.draft_of(PASS._replace(spaced=problem.spaced), problem.spaced), 0, -1
                )
        if module.unit and self._reach == Reach.USUAL:
            return
        decision = Decision(
            problem.semantics,
            module,
            draft,
            cursors,
            table,
            calls if self._computing else None,
            spare,
        )
        if all(cursor.passive for cursor in cursors):
            if not draft.pairs and not module.unit:
                yield option(self._literal(module), 0, 0)
            return
        for text, step in decision.pairs():
            cost, bias = decision.cost(text, step), decision.guide(text, step)
            if problem.semantics.constants:
                cost += problem.constant(variable, text)
            new = extended(draft, (text, step), cost, problem.spaced)
            if isinstance(step, Computed):
                self._computes = True
                cost += costs.NEW_FUNCTION * len(calls_in([new]) - calls)
            yield option(new, cost, bias)

    def _literal(self, module: Module) -> Draft:
        """Under a function the label does not show a module's output, so it keeps its words."""
        steps: tuple[Step, ...] = (
            (*range(module.arity),) if module.arity else (*module.spelling.split(),)
        )
        draft = match.draft_of(Template(steps), self._problem.spaced)
        return draft._replace(template=match.template_of(draft.pairs, self._problem.spaced))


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
