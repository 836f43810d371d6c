"""The `cpg predict` command."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cpg.errors import CPGError, DataError
from cpg.files import NOT_TEXT, STDIN, STRAY_RETURN

from .common import AsJson, InputColumn, Jobs, ModelFile, note, open_model

if TYPE_CHECKING:
    from cpg.model.model import Model


def predict(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="FILE", help="One sentence a line, or a table. By default standard input."
        ),
    ] = None,
    model: ModelFile = None,
    input_column: InputColumn = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Translate sentences: one line in, one line out.

    A sentence that cannot be translated gives an empty line, the reason on standard error, and
    exit status 1 at the end. With --json, each line is an object.

    Example: echo "jump twice" | cpg predict --model derived/scan/model.json
    """
    from ..execution.progress import progress
    from ..execution.workers import Workers
    from ..io.sentences import sentence_batches

    opened = open_model(model)
    failed = False
    with progress("Translating", unit="lines", shown=not sys.stdout.isatty()) as advance:
        for batch in sentence_batches(STDIN if file in (None, "-") else str(file), input_column):
            for text, reasons in Workers(jobs).map(_translate, batch, shared=(opened, as_json)):
                if reasons:
                    failed = True
                    note("\n".join(reasons))
                print(text, flush=True)
                advance(text.count("\n") + 1)
    if failed:
        raise typer.Exit(1)


def _translate(shared: tuple["Model", bool], lines: list[tuple[int, str]]) -> tuple[str, list[str]]:
    model, as_json = shared
    outputs, reasons = [], []
    for number, sentence in lines:
        output, reason = "", None
        try:
            if "\0" in sentence:
                raise DataError(NOT_TEXT)
            if "\r" in sentence.strip().replace("\r\n", ""):  # A table's cell may have lines.
                raise DataError(STRAY_RETURN)
            output = model.translate(sentence)
        except CPGError as error:
            if sentence.strip():  # An empty line that is no sentence stays an empty line.
                reason = str(error)
                reasons.append(f"line {number}: {reason}")
        if as_json:
            record = {"input": sentence, "output": None if reason else output, "error": reason}
            output = json.dumps(record, ensure_ascii=False)
        outputs.append(output)
    return "\n".join(outputs), reasons
