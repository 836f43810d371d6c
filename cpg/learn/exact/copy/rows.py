"""The rows of a copy problem, and the cost and outputs of a table of programs on them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from cpg.errors import LimitError
from cpg.grammar.grammar import Grammar, Node
from cpg.learn.cases import Case
from cpg.learn.exact.copy import choices, costs, match
from cpg.learn.exact.copy.choices import FORM, Splits, Variant
from cpg.learn.exact.copy.decision import Module
from cpg.learn.exact.copy.match import Draft, Label
from cpg.learn.exact.problem import (
    COMPUTING,
    COPYING,
    COUNTING,
    MARGIN,
    PAPER,
    UNGUIDED,
    Problem,
    Variable,
)
from cpg.programs.copy.context import Context
from cpg.programs.copy.functions import FUNCTIONS, Stage
from cpg.programs.copy.kind import Copy
from cpg.programs.copy.program import (
    Call,
    Computed,
    Program,
    Template,
    children_of,
)
from cpg.programs.copy.run import chosen, write

Table = dict[Variable, Draft]
_NEVER = Template(("\0",))  # No label has this, so it stands for a given program that refuses.
_PROOF_NODES = 20_000
_FEW_WORDS = 8  # A function is tried on a phrase of up to this many before its program is known.


class _Part(NamedTuple):
    """A node of a parse. It has a variable, a given template, or else is a word that is copied."""

    variable: Variant | None
    given: Template | None
    children: tuple[int, ...]
    words: str | None


class CopyRows(Problem[Draft]):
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
        self.key = spaced, frozenset((scope, frozenset(own)) for scope, own in self.splits.items())
        self.targets = [" ".join(c.label.split()) if spaced else c.label for c in cases]
        # The smaller a problem is, the less a wide proof costs and the more rivals it may have.
        self.proof_width = max(64, _PROOF_NODES // max(1, sum(len(c.trees[0]) for c in cases)))
        if semantics.constants:
            self.styles = COPYING, PAPER, COMPUTING, COUNTING, UNGUIDED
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
        module = self.modules[variable.group]
        sign = costs.SIGN if module.arity else costs.SIGN_OF_WORD
        return sum(costs.piece_cost(p, module.own_words, sign) for p in costs.PIECE.findall(text))

    def outputs(self, table: Table, parts: list[_Part]) -> list[str | None]:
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

    def right_parse(self, table: Table, row: int) -> int | None:
        for parse, parts in enumerate(self.parts[row]):
            if self.outputs(table, parts)[-1] == self.targets[row]:
                return parse
        return None

    def used(self, table: Table, row: int) -> Iterable[Hashable] | None:
        parse = self.right_parse(table, row)
        if parse is None:
            return None
        parts = self.parts[row][parse]
        return {parts[at].variable for at in self.written(table, parts)}

    def written(self, table: Table, parts: list[_Part]) -> set[int]:
        """The nodes that are not under a child that is dropped."""
        reached = {len(parts) - 1}
        for at in reversed(range(len(parts))):
            variable, template, children, _ = parts[at]
            if at in reached and (template := table[variable].template if variable else template):
                reached.update(children[c] for step in template.steps for c in children_of(step))
        return reached

    def trimmed(self, table: Table, used: set[Hashable]) -> Table:
        return {variable: draft for variable, draft in table.items() if variable in used}

    def cost(self, table: Table) -> int:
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

    def variant_cost(self, scope: str) -> int:
        """The forms of a rule are rules of their own, so it costs nothing that they differ."""
        return costs.VARIANT if set(self.splits.get(scope, ())) - {FORM} else 0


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
