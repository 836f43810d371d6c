"""The `cpg check` command."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cpg.errors import CPGError

from ..report.cells import plural
from .shared.opening import open_task
from .shared.options import (
    AsJson,
    StartType,
    option,
)
from .shared.output import for_json, print_json

if TYPE_CHECKING:
    from cpg.grammar.analysis.ambiguity import Ambiguity
    from cpg.grammar.analysis.checks import Findings
    from cpg.grammar.grammar import Grammar
    from cpg.model.model import Model

_REFACTORINGS = {
    "reuse": "this sequence is already the type {}",
    "merge": "the type {} is used only here",
}


def check(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="GRAMMAR_OR_TASK",
            help="A Lark file, a built-in task or a task folder. By default the task built last.",
        ),
    ] = None,
    lexicon: Annotated[Path | None, option("FILE", "The words of a Lark file's classes.")] = None,
    start: StartType = None,
    model: Annotated[
        Path | None, option("FILE", "Check this model, and the grammar inside it.")
    ] = None,
    rule: Annotated[
        str | None,
        option("NAME", "Only print the shortest sentence that uses this alias, type or rule."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Examine a grammar or a model.

    Lists useless types, an ambiguous sentence and refactorings. For a model, also what is still
    open, and the rules that could share a module. The exit status is 0 whatever it finds.

    Example: cpg check scan --rule around
    """
    from cpg.grammar.analysis.checks import check_grammar, shortest_uses
    from cpg.grammar.parsing.parser import Parser
    from cpg.model.model import load

    if model and (source or lexicon or start):
        raise CPGError("A model has its grammar and lexicon inside it: give --model alone.")
    opened = load(model) if model else None
    parser = opened.parser if opened else Parser(_grammar(source, lexicon, start))
    seen = [word for row in opened.examples for word in row.input.split()] if opened else []
    if rule is not None:
        uses = shortest_uses(parser.grammar, rule, seen)
        if as_json:
            print_json([use._asdict() for use in uses])
            return
        for name, line, sentence in uses:
            shown = "(no sentence uses it)" if sentence is None else sentence or "(no words)"
            print(f"line {line}: {name}\n  {shown}")
        return
    findings = check_grammar(parser, seen)
    learned = _examine(opened) if opened else {}
    if as_json:
        print_json(for_json(vars(findings) | learned))
        return
    _print_findings(parser.grammar, findings)
    if opened:
        _print_model(opened, learned)


def _grammar(source: str | None, lexicon: Path | None, start: str | None) -> "Grammar":
    from cpg.grammar.load import load_grammar

    path = Path(source or "")
    if path.suffix == ".lark" or (path.is_file() and path.name != "task.toml"):
        if path.suffix == ".json":
            raise CPGError(f"To check a model, write `cpg check --model {source}`.")
        return load_grammar(path, lexicon, start=start)
    if lexicon or start:
        given = "--lexicon" if lexicon else "--start"
        raise CPGError(f"{given} goes with a Lark file. A task names its own in task.toml.")
    return open_task(source)[0].grammar


def _examine(model: "Model") -> dict[str, Any]:
    from cpg.grammar.analysis.checks import same_programs

    settled = {
        name: program for name, program in model.programs.items() if name not in model.doubtful
    }
    return {"open": model.questions(), "same_program": same_programs(model.grammar, settled)}


def _section(title: str, lines: Iterable[str]) -> None:
    text = "".join(f"\n  {line}" for line in lines)
    print(f"{title}:{text or ' none'}")


def _print_findings(grammar: "Grammar", findings: "Findings") -> None:
    print(
        f"{plural(len(grammar.rules_of), 'type')} and {plural(len(grammar.rules), 'rule')}, "
        f"starting from the type {grammar.start}.\n"
    )
    _section("Unreachable types", (f"line {n}: {name}" for name, n in findings.unreachable))
    _section("Unproductive types", (f"line {n}: {name}" for name, n in findings.unproductive))
    _section("Ambiguity", _describe(findings.ambiguity))
    _section(
        "Refactorings",
        (
            f"line {line}: {_REFACTORINGS[kind].format(name)}\n    for    {old}\n    write  {new}"
            for kind, name, line, old, new in findings.refactorings
        ),
    )


def _describe(found: "Ambiguity") -> list[str]:
    if found.sentence is not None:
        count = "infinitely many" if found.parses == math.inf else f"{found.parses:,}"
        return [f"{found.sentence!r} has {count} parses. The first is chosen:", *found.trees]
    lines = [
        f"None found in {plural(found.tried, 'sentence')}: every shape of up to "
        f"{plural(found.every_up_to, 'word')}, and random ones. A longer one may be ambiguous."
    ]
    if found.untried_classes:
        lines.append(f"Not tried, for want of a sample word: {', '.join(found.untried_classes)}.")
    return lines


def _print_model(model: "Model", learned: dict[str, Any]) -> None:
    _section(
        "Still open",
        (
            f"{each.reason}\n    To settle it, translate: {each.sentence or '(no words)'}"
            for each in learned["open"]
        ),
    )
    _section(
        "Rules with the same program, which could share a module by having one alias",
        (
            f"{', '.join(modules)}" + "".join(f"\n    {model.show(name)}" for name in modules)
            for modules in learned["same_program"]
        ),
    )
