"""The `cpg predict` command."""

import json
import sys
from typing import Annotated

import typer

from cpg.errors import DataError
from cpg.files import NOT_TEXT, STDIN, STRAY_RETURN
from cpg.model.interface import AnyModel, Guess

from .shared.opening import open_model
from .shared.options import (
    AsJson,
    InputColumn,
    Jobs,
    ModelFile,
)
from .shared.output import note


def predict(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="FILE", help="One sentence a line, or a table. By default standard input."
        ),
    ] = None,
    model: ModelFile = None,
    best_guess: Annotated[
        bool, typer.Option("--best-guess", help="Also answer where a weighted model is unsure.")
    ] = False,
    input_column: InputColumn = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Translate sentences: one line in, one line out.

    A sentence that cannot be translated gives an empty line, the reason on standard error, and
    exit status 1 at the end. With --json, each line is an object, with a weighted model's
    probability.

    Example: echo "jump twice" | cpg predict --model derived/scan/model.json
    """
    from ..execution.progress import progress
    from ..execution.workers import Workers
    from ..io.sentences import sentence_batches

    opened = open_model(model)
    shared = opened, best_guess, as_json
    failed = False
    with progress("Translating", unit="lines", shown=not sys.stdout.isatty()) as advance:
        for batch in sentence_batches(STDIN if file in (None, "-") else str(file), input_column):
            for text, reasons in Workers(jobs).map(_translate, batch, shared=shared):
                if reasons:
                    failed = True
                    note("\n".join(reasons))
                print(text, flush=True)
                advance(text.count("\n") + 1)
    if failed:
        raise typer.Exit(1)


def _translate(
    shared: tuple[AnyModel, bool, bool], lines: list[tuple[int, str]]
) -> tuple[str, list[str]]:
    model, best_guess, as_json = shared
    faults = [_fault(sentence) for _, sentence in lines]
    guesses = iter(model.guesses(line[1] for line, fault in zip(lines, faults) if not fault))
    outputs, reasons = [], []
    for (number, sentence), fault in zip(lines, faults):
        guess = Guess(None, None, DataError(fault)) if fault else next(guesses)
        outcome = guess.outcome(best_guess)
        output, reason = "", None
        if isinstance(outcome, str):
            output = outcome
        elif sentence.strip():  # An empty line that is no sentence stays an empty line.
            reason = str(outcome)
            reasons.append(f"line {number}: {reason}")
        if as_json:
            record: dict[str, object] = {"input": sentence, "output": None if reason else output}
            record["error"] = reason
            if guess.probability is not None:
                record["probability"] = guess.probability
            output = json.dumps(record, ensure_ascii=False)
        outputs.append(output)
    return "\n".join(outputs), reasons


def _fault(sentence: str) -> str:
    if "\0" in sentence:
        return NOT_TEXT
    if "\r" in sentence and "\r" in sentence.strip().replace("\r\n", ""):  # A cell may have lines.
        return STRAY_RETURN
    return ""
