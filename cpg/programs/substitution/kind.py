"""Substitution programs, as a kind of program."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from cpg.errors import GrammarError
from cpg.grammar.grammar import Grammar, Node, Rule
from cpg.programs.semantics import Run, Semantics
from cpg.programs.substitution import notation
from cpg.programs.substitution.compare import same_but_for_form
from cpg.programs.substitution.program import Entry, Layout, Program, Table
from cpg.programs.substitution.run import Interpreter, module_of


@dataclass(frozen=True)
class Substitution(Semantics[Program]):
    """Each rule fills its children's slots with their objects.

    With no `dictionary`, the entries are learned. So are their sections, unless it has those. The
    empty rule of a type in `gaps` gives a hole.
    """

    name = "substitution"
    named_words_are_arguments = True
    forgiven = "conjunct order and variable names"

    dictionary: dict[str, Entry] | None = None
    layout: Layout = field(default_factory=Layout)
    gaps: tuple[str, ...] = ()

    def supplied(self) -> Mapping[str, Entry]:
        return self.dictionary or {}

    def check(self, grammar: Grammar) -> None:
        empty = {rule.head for rule in grammar.rules if not rule.body}
        if wrong := [name for name in self.gaps if name not in empty]:
            raise GrammarError(f"The gap {wrong[0]} needs an empty rule: `{wrong[0]}:`.")
        for name, entry in self.supplied().items():
            if fault := entry.fault():
                raise GrammarError(f"The dictionary's entry {name} {fault}.")
        texts = [self.layout.variable, *self.layout.separators]
        for entry in self.supplied().values():
            texts += entry.terms + entry.objects
        # The interpreter marks the places of lemmas with these two.
        if not {"\0", "\1"}.isdisjoint("".join(texts)):
            raise GrammarError(
                "The dictionary, a separator or the variable has a control character."
            )
        missing = [name for name in _classes(grammar) if name not in self.supplied()]
        if missing and self.dictionary is not None:
            raise GrammarError(
                f"The dictionary has no entry for {', '.join(missing)}. "
                f"For a class that contributes nothing, write `{missing[0]} = {{}}`."
            )

    def module(self, node: Node) -> str | None:
        return module_of(node)

    def needs_program(self, rule: Rule) -> bool:
        return len(rule.arguments) > 1 or rule.module != rule.name

    def learnable(self, grammar: Grammar) -> list[str]:
        return [*_classes(grammar), *grammar.modules]

    def interpreter(self, grammar: Grammar, programs: Table) -> Interpreter:
        return Interpreter(grammar, self.layout, self.gaps, {**self.supplied(), **programs})

    def compile(self, grammar: Grammar, programs: Table) -> Run:
        return self.interpreter(grammar, programs).compile()

    def trace(
        self, grammar: Grammar, programs: Table, nodes: list[Node], words: list[str]
    ) -> list[str]:
        return self.interpreter(grammar, programs).trace(nodes)

    def show(self, grammar: Grammar, module: str, program: Program) -> str:
        return notation.show(grammar, module, program)

    def read(self, grammar: Grammar, module: str, text: str) -> Program:
        return notation.read(grammar, module, text)

    def is_final(self, program: Program) -> bool:
        return not isinstance(program, Entry)  # More examples may show that there are sections.

    def outline(self, program: Program) -> Hashable:
        """A change of section may show only in a long sentence, so no sample can rule it out."""
        return program.sections if isinstance(program, Entry) else ()

    @property
    def separators(self) -> list[str]:
        return list(self.layout.separators)

    def same_but_for_form(self, one: str, other: str) -> bool:
        return same_but_for_form(self.layout, one, other)

    def tokens(self, output: str) -> list[str]:
        return self.layout.token.findall(output)

    def terms(self, output: str) -> list[str]:
        return self.layout.with_separators_of([output]).split(output)


def _classes(grammar: Grammar) -> list[str]:
    return sorted(grammar.children - grammar.rules_of.keys())
