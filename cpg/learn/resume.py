"""Incremental re-training (the paper's section 5.3): what survives a change of grammar."""

from dataclasses import replace

from cpg.errors import CPGError, LearningError
from cpg.grammar.parsing.parser import Parser
from cpg.learn.cases import Case
from cpg.model.model import Model
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Programs, Semantics


def carried_over(
    old: Model, parser: Parser, semantics: Semantics, new: list[Case]
) -> tuple[Semantics, Programs, list[Case]]:
    """The settled programs whose rule or word is unchanged, and the examples that still parse.

    Those examples go on holding the modules that were open, and teach rules that were edited.
    """
    if type(semantics) is not type(old.semantics):
        raise LearningError("The model to resume has another kind of program than this task.")
    if isinstance(semantics, Copy) and isinstance(old.semantics, Copy):
        semantics = replace(semantics, spaced=old.semantics.spaced)
    grammar = parser.grammar
    words = {t.module(word) or t.name for t in grammar.terminals for word in t.words}
    words |= grammar.terminal_index.keys()

    def unchanged(module: str) -> bool:
        before = {(rule.body, rule.arguments) for rule in old.grammar.modules.get(module, ())}
        after = {(rule.body, rule.arguments) for rule in grammar.modules.get(module, ())}
        return bool(before & after) or module in words

    frozen = {m: p for m, p in old.programs.items() if m not in old.rivalled and unchanged(m)}
    given = {tuple(case.words) for case in new}
    earlier = []
    for example in old.examples:
        try:
            case = Case(example._replace(line=0), parser)
        except CPGError:
            continue
        if tuple(case.words) not in given:
            earlier.append(case)
    return semantics, frozen, earlier
