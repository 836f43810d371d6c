"""Why some rows do not fit: a wrong label, too few examples, or a job beyond the programs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cpg.errors import LearningError, LimitError
from cpg.example import clipped
from cpg.learn.cases import MOST_PARSES, Case
from cpg.learn.exact.learner import Outcome
from cpg.model.model import Model

_MOST_ROWS = 10  # Shown for one cause.
_MISTAKES = 0.25  # If more of a module's rows fail, it is not their labels that are at fault.


class Misfit(NamedTuple):
    case: Case
    module: str  # The lowest whose output the label lacks, or else the highest.
    output: str | None  # What the other rows' programs write for it.


def misfit(model: Model, case: Case) -> Misfit:
    """The row is read by the parse that comes closest to its label."""
    semantics, found = model.semantics, []
    for nodes in case.trees[:16]:
        try:
            texts = semantics.trace(model.grammar.unsplit, model.table, nodes, case.words)
        except LimitError:
            texts = ["?"] * len(nodes)
        names = [semantics.module(node) or node.module or "" for node in nodes]
        parts = [
            (name, text)
            for name, node, text in zip(names, nodes, texts)
            if name not in semantics.supplied() and (semantics.module(node) or name in model.table)
        ]
        missing = [name for name, text in parts if not _is_in(model, text, case.label)]
        module = next(iter(missing or [name for name, _ in parts[-1:]]), "")
        found.append((len(missing), Misfit(case, module, None if texts[-1] == "?" else texts[-1])))
    return min(found, key=lambda each: each[0])[1]


def _is_in(model: Model, text: str, label: str) -> bool:
    """Whether the label has an output so far: the whole of it, or each term with no open slot."""
    if not model.semantics.separators:
        return text in label
    return all(term in label or "y" in term.split() for term in model.semantics.terms(text))


def no_fit(
    outcome: Outcome, cases: list[Case], places: Mapping[str, str], allowed: int
) -> LearningError:
    """`places` says where each program that was not learned came from."""
    model = outcome.model
    left_out = sorted(outcome.left_out, key=lambda case: case.example.line)
    misfits = [misfit(model, case) for case in left_out[:200]]
    failing = Counter(each.module for each in misfits)
    uses = Counter(module for case in cases[:5000] for module in _modules(model, case))
    causes: dict[str, list[Misfit]] = {}
    for each in misfits:
        suspects = outcome.suspects.get(each.case)
        if suspects and each.module not in places:
            shared = set.intersection(*(_modules(model, case) for case in [each.case, suspects[0]]))
            each = each._replace(
                module=min(sorted(shared), key=uses.__getitem__, default=each.module)
            )
        is_rare = failing[each.module] <= max(1, _MISTAKES * uses[each.module])
        causes.setdefault(_cause(outcome, each, places, is_rare), []).append(each)
    but = f" but {allowed}" if allowed else ""
    lines = [f"No model fits every row{but}."]
    for cause, own in causes.items():
        lines.append(cause)
        for each in own[:_MOST_ROWS]:
            lines += _row(each, outcome, each.module in places)
        if len(own) > _MOST_ROWS:
            lines.append(f"  ... and {len(own) - _MOST_ROWS:,} more")
    if any(case.parses > MOST_PARSES for case in left_out):
        lines.append(f"Only a row's best {MOST_PARSES} parses are tried; add priorities.")
    lines += filter(None, [model.semantics.limitation])
    lines.append(f"To learn from the other rows, use --allow-errors {len(left_out)}.")
    named = [*left_out, *(other for others in outcome.suspects.values() for other in others)]
    return LearningError("\n".join(lines), tuple(sorted({case.example.line for case in named})))


def _modules(model: Model, case: Case) -> set[str]:
    return set(model.modules_of(case.derivation, case.words))


def _cause(outcome: Outcome, each: Misfit, places: Mapping[str, str], is_rare: bool) -> str:
    model, module = outcome.model, each.module
    what = f"the {'rule' if module in model.grammar.modules else 'word'} {module}"
    terms = model.semantics.terms
    if module in places:
        return f"The program for {what}, from {places[module]}, contradicts:"
    if each.case in outcome.suspects:
        return f"Rows disagree, and too few show which is wrong. Add examples of {what}:"
    if each.output and sorted(terms(each.output)) == sorted(terms(each.case.label)):
        return "These labels fit but for the order of their terms:"
    if each.output is not None and is_rare:
        return "Probably mislabelled, as the other rows agree on something else:"
    return (
        f"No program of this kind was found that does what these rows show, at {what}. "
        "Split the rule into cases, or write its program and give it with --programs:"
    )


def _row(each: Misfit, outcome: Outcome, is_given: bool) -> Iterator[str]:
    suspects = [] if is_given else outcome.suspects.get(each.case, [])
    yield f"  {each.case}"
    yield from (f"  {other}" for other in suspects)
    if each.output is not None and not suspects:
        source = "With it the output is" if is_given else "The others give"
        yield f"    {source}: {clipped(each.output)}"
