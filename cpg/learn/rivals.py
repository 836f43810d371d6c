"""Other programs that fit the examples, kept in a model if they would translate differently."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

from cpg.errors import LimitError
from cpg.grammar.analysis.generate import Sentence
from cpg.model.model import Model
from cpg.model.probes import Prober
from cpg.programs.semantics import Programs, Run, Untaught

MOST_RIVALS = 256  # The modules of any more are left undecided.


def with_rivals(model: Model, others: Iterable[Programs]) -> Model:
    """Each of `others` is a whole set of programs."""
    distinct: dict[frozenset[object], Programs] = {}
    for other in others:
        needed = model.semantics.without_defaults(model.grammar, other)
        modules = dict.fromkeys([*model.programs, *needed])
        changes = {m: other.get(m) for m in modules if other.get(m) != model.programs.get(m)}
        if changes and model.undecided.isdisjoint(changes):
            distinct.setdefault(frozenset(changes.items()), changes)
    rivals = _different(model, sorted(distinct.values(), key=len))
    beyond = {module for rival in rivals[MOST_RIVALS:] for module in rival}
    return replace(model, rivals=tuple(rivals[:MOST_RIVALS]), undecided=model.undecided | beyond)


def held_to(drawn: Model, exact: Model) -> Model:
    """A model from another learner, which refuses whatever the exact learner finds open."""
    known = {module: p for module, p in drawn.programs.items() if module in exact.programs}
    others = [{**drawn.programs, **exact.programs, **rival} for rival in ({}, *exact.rivals)]
    model = replace(drawn, programs=known, undecided=exact.undecided, examples=exact.examples)
    return with_rivals(model, ({m: p for m, p in each.items() if p is not None} for each in others))


def _different(model: Model, rivals: list[Programs]) -> list[Programs]:
    """A constant can often move between a rule and its child, and change no translation."""
    if not rivals:
        return []
    prober, modules = Prober(model), {module for rival in rivals for module in rival}
    trials: list[tuple[Sentence, set[str | None], str]] = []
    for sentence in itertools.chain(prober.around(modules, 2), prober.through_rules()):
        if (output := _output(model.run, sentence)) is not None:
            nodes = model.grammar.nodes(*sentence)
            used = {node.module for node in nodes} | set(map(model.semantics.module, nodes))
            trials.append((sentence, used, output))

    def differs(rival: Programs) -> bool:
        outline = model.semantics.outline
        pairs = [(program, model.table.get(module)) for module, program in rival.items()]
        if any(outline(new) != outline(old) for new, old in pairs if None not in (new, old)):
            return True
        run = model.run_with(rival)
        own = [(s, output) for s, used, output in trials if not used.isdisjoint(rival)]
        return not own or any(_output(run, sentence) != output for sentence, output in own)

    return list(filter(differs, rivals))


def _output(run: Run, sentence: Sentence) -> str | None:
    try:
        return run(*sentence)
    except (Untaught, LimitError):
        return None
