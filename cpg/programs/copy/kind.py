"""Copy programs, as a kind of program."""

from collections.abc import Hashable
from dataclasses import dataclass

from cpg.grammar.grammar import Grammar, Node, Rule
from cpg.grammar.parsing.evaluator import Functions
from cpg.programs.copy import notation
from cpg.programs.copy.context import Context
from cpg.programs.copy.functions import FUNCTIONS, Stage
from cpg.programs.copy.program import (
    PASS,
    Choice,
    Computed,
    Program,
    Template,
    children_of,
    templates_of,
)
from cpg.programs.copy.run import (
    Table,
    compile_programs,
    evaluate,
    template_functions,
    untaught_units,
)
from cpg.programs.semantics import Programs, Run, Semantics


@dataclass(frozen=True)
class Copy(Semantics[Program]):
    """Each rule writes its children, in any order and any number of times.

    With `constants` it may also write text of its own, compute and choose. Without them a word
    means one token or none, as in the paper. With `slices` it may write a part of a child.
    """

    name = "copy"

    constants: bool = True
    slices: bool = False

    def module(self, node: Node) -> str | None:
        return None if node.rule and node.rule.unit else node.module

    def needs_program(self, rule: Rule) -> bool:
        return not rule.unit

    def learnable(self, grammar: Grammar) -> list[str]:
        return [*sorted(grammar.word_modules), *grammar.modules]

    def compile(self, grammar: Grammar, programs: Table) -> Run:
        return compile_programs(grammar, self._completed(grammar, programs))

    def functions(self, grammar: Grammar, programs: Table) -> Functions:
        return template_functions(grammar, self._completed(grammar, programs))

    def _completed(self, grammar: Grammar, programs: Table) -> Table:
        if not self.constants:
            return programs
        return {**dict.fromkeys(untaught_units(grammar, programs)), **programs}

    def trace(
        self, grammar: Grammar, programs: Table, nodes: list[Node], words: list[str]
    ) -> list[str]:
        values = evaluate(self._completed(grammar, programs), nodes, words).values()
        return [value if isinstance(value, str) else "?" for value in values]

    def cases_used(
        self, programs: Table, nodes: list[Node], words: list[str]
    ) -> dict[Node, Program]:
        context, used = Context(nodes, words), dict[Node, Program]()
        for node in nodes:
            program = programs.get(node.module or "")
            for branch in program.branches if isinstance(program, Choice) else ():
                if all(context.answer(s, node) in answers for s, answers in branch.conditions):
                    used[node] = Choice((branch,))
                    break
        return used

    def show(self, grammar: Grammar, module: str, program: Program) -> str:
        return notation.show(grammar, module, program)

    def read(self, grammar: Grammar, module: str, text: str) -> Program:
        return notation.read(grammar, module, text)

    def read_given(self, grammar: Grammar, module: str, text: str) -> Program:
        return notation.read(grammar, module, text, strict=True)

    @property
    def limitation(self) -> str:
        if self.constants:
            return ""
        return (
            "Constants are off, so rules only copy and a word means at most one token. "
            "They are on with --grammar, or `constants = true` in the task."
        )

    def without_defaults(self, grammar: Grammar, programs: Programs) -> Programs:
        units = {rule.module for rule in grammar.rules if rule.unit}
        needed = {m: p for m, p in programs.items() if m not in units or p != PASS}
        wanted = self._completed(grammar, needed)
        return {module: program for module, program in programs.items() if module in wanted}

    def is_final(self, program: Program) -> bool:
        return isinstance(program, Template) and not _computed(program)

    def computes(self, program: Program) -> bool:
        return bool(_computations(program))

    def outline(self, program: Program) -> Hashable:
        orders = frozenset(
            tuple(child for step in template.steps for child in children_of(step))
            for template in templates_of(program)
        )
        return _computations(program), orders - {()}


def _computed(program: Program) -> list[Computed]:
    steps = (step for template in templates_of(program) for step in template.steps)
    return [step for step in steps if isinstance(step, Computed)]


def _computations(program: Program) -> frozenset[Computed]:
    """The steps that do more than slice or guard a child."""
    found = set()
    for source, calls in _computed(program):
        work = tuple(call for call in calls if FUNCTIONS[call.name].stage < Stage.SLICE)
        if work or not isinstance(source, int):
            found.add(Computed(source, work))
    return frozenset(found)
