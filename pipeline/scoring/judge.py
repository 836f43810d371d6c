"""A verdict on each row: right, or the cause of its being wrong."""

from collections.abc import Iterable

import polars as pl

from cpg.errors import CPGError, ParseError, UnsettledError
from cpg.model.model import Model
from cpg.programs.semantics import Semantics

from ..execution.progress import progress
from ..execution.workers import Workers
from .loose import same_but_for_form

RIGHT, FORM_ONLY, WRONG_OUTPUT = "right", "form only", "wrong output"
CAUSES = (
    "no parse",
    "unknown word",
    "untaught",
    "left open",
    "past a limit",
    "refused",
    WRONG_OUTPUT,
    FORM_ONLY,
)
_VERDICTS = pl.Schema({"cause": pl.Enum([RIGHT, *CAUSES]), "module": pl.String()})


def judge(
    frames: Iterable[pl.DataFrame],
    rows: int,
    model: Model | None,
    semantics: Semantics,
    workers: Workers,
) -> pl.DataFrame:
    """The cause of each row, and the module that a refusal names.

    A frame has the model's inputs or, with no model, the predictions; and then the targets.
    """
    verdicts = [pl.DataFrame(schema=_VERDICTS)]
    with progress("Scoring", rows) as advance:
        for part in workers.map(_judge, frames, shared=(model, semantics)):
            verdicts.append(part)
            advance(len(part))
    return pl.concat(verdicts)


def _judge(shared: tuple[Model | None, Semantics], frame: pl.DataFrame) -> pl.DataFrame:
    model, semantics = shared
    causes, modules = [], []
    for text, target in frame.iter_rows():
        module = None
        try:
            prediction = model.translate(text) if model else text
        except CPGError as error:
            cause, module = _refusal(error)
        else:
            if prediction == target:
                cause = RIGHT
            elif prediction is None:
                cause = "refused"
            else:
                alike = same_but_for_form(semantics, prediction, target)
                cause = FORM_ONLY if alike else WRONG_OUTPUT
        causes.append(cause)
        modules.append(module)
    return pl.DataFrame({"cause": causes, "module": modules}, _VERDICTS)


def _refusal(error: CPGError) -> tuple[str, str | None]:
    if isinstance(error, UnsettledError):
        return "untaught" if str(error).startswith("No example") else "left open", error.module
    if isinstance(error, ParseError):
        return "unknown word" if str(error).startswith("Unknown word") else "no parse", None
    return "past a limit", None
