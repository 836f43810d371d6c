"""The `cpg ask` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cpg.errors import CPGError

from ..report.cells import plural
from .shared.opening import open_task
from .shared.options import (
    AsJson,
    GrammarFile,
    LexiconFile,
    StartType,
    TaskName,
    check_task_or_grammar,
    option,
)
from .shared.output import note, print_json


def ask(
    task: TaskName = None,
    grammar: GrammarFile = None,
    lexicon: LexiconFile = None,
    start: StartType = None,
    sentences: Annotated[
        str | None, option("FILE", "Unlabelled sentences to pick from. By default any.")
    ] = None,
    answers: Annotated[
        Path,
        typer.Option(
            "--answers", "--examples", metavar="FILE", help="The answers so far. It need not exist."
        ),
    ] = Path("answers.tsv"),
    model_file: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="FILE", help="Go on from this model, such as an induced one."
        ),
    ] = None,
    programs: Annotated[Path | None, option("FILE", "Take these programs as given.")] = None,
    out: Annotated[Path | None, option("MODEL", "Save what the answers teach.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the sentences worth translating, or ask at a prompt.

    Add each with its translation to the answers and ask again, until none is listed.

    Example: cpg ask --grammar robot.lark --answers answers.tsv --out robot.json
    """
    from cpg import Copy, Model, learn, load_grammar
    from cpg.learn.ask import worth_labelling
    from cpg.model.model import load
    from cpg.programs.semantics import AnySemantics

    from ..training.answers import add_answer, read_answers, read_candidates

    check_task_or_grammar(task, grammar, lexicon, start)
    for file in grammar, lexicon, sentences, answers, programs:
        if out and file and out.resolve() == Path(file).resolve():
            raise CPGError(f"--out would overwrite {file}. Give the model another name.")
    semantics: AnySemantics
    given: Path | None = programs
    old = None
    if model_file:
        if task or grammar:
            raise CPGError("A model has its grammar inside it, so give no task and no --grammar.")
        old = load(model_file)
        rules, semantics = old.grammar, old.semantics
    elif grammar:
        rules, semantics = load_grammar(grammar, lexicon, start=start), Copy()
    else:
        opened, _ = open_task(task)
        rules, semantics = opened.grammar, opened.semantics
        given = programs or opened.programs_file
    pool = None
    if sentences:
        pool, unparsed = read_candidates(sentences, rules)
        if unparsed:
            count, first = plural(len(unparsed), "sentence"), min(row.line for row in unparsed)
            note(f"Left out {count} of {sentences} with no parse, the first on line {first}.")
    prompting = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    if prompting:
        if answers.suffix.lower() != ".tsv":
            raise CPGError(f"Answers given at a prompt are saved in a .tsv file, not {answers}.")
        note(f"Type each translation, or nothing to stop. Answers are saved in {answers}.")
    while True:
        rows = read_answers(answers)
        model = old or Model(rules, semantics, {})
        if rows or given:
            model = learn(rules, rows, semantics=semantics, programs=given or "", resume=old)
            if out:
                model.save(out)
        questions = worth_labelling(model, [*(old.examples if old else ()), *rows], pool)
        answer = _prompt(questions[0]) if prompting and questions else ""
        if not answer:
            break
        add_answer(answers, questions[0], answer)
    if as_json:
        saved = str(out) if out and (rows or given) else None
        print_json({"answers": len(rows), "sentences": questions, "model": saved})
    elif not prompting:
        print("".join(f"{question}\n" for question in questions), end="")
    state = f"{plural(len(questions), 'sentence')} to translate" if questions else "nothing is open"
    if gaps := sorted(model.given.intersection(each.module for each in model.questions())):
        note(f"These given programs have no output for some sentences: {', '.join(gaps)}.")
        state = state if questions else "nothing else is open"
    note(f"After {plural(len(rows), 'answer')} in {answers}: {state}.")


def _prompt(sentence: str) -> str:
    try:
        return input(f"{sentence}\n> ").replace("\t", " ").strip()
    except EOFError:
        return ""
