"""Incremental re-training (the paper's section 5.3): what survives a change of grammar."""

from cpg.errors import CPGError, LearningError
from cpg.learn.cases import Case
from cpg.model.model import Model
from cpg.programs.semantics import Programs


def carried_over(old: Model, blank: Model, new: list[Case]) -> tuple[Programs, list[Case]]:
    """The settled programs whose rule or word is unchanged, and the examples that still parse.

    Those examples go on holding the modules that were open, and teach rules that were edited.
    They also teach again the programs that compute or choose, which may gain a case.
    """
    if blank.semantics.name != old.semantics.name:
        raise LearningError("The model to resume has another kind of program than this task.")
    grammar = blank.grammar
    words = set(blank.semantics.learnable(grammar)) - grammar.modules.keys()

    def is_kept(module: str, program: object) -> bool:
        if module in old.doubtful:
            return False
        if module not in old.given and not old.semantics.is_final(program):
            return False
        before = {(rule.body, rule.arguments) for rule in old.grammar.modules.get(module, ())}
        after = {(rule.body, rule.arguments) for rule in grammar.modules.get(module, ())}
        return bool(before & after) or module in words

    kept = {module: each for module, each in old.programs.items() if is_kept(module, each)}
    replaced = {tuple(case.words) for case in new}
    earlier = []
    for example in old.examples:
        try:
            case = Case(example, blank.parser, is_resumed=True)
        except CPGError:
            continue
        if tuple(case.words) not in replaced:
            earlier.append(case)
    return kept, earlier
