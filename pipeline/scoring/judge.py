"""A verdict on each row: right, or the cause of its being wrong."""

from collections.abc import Iterable

import polars as pl

from cpg.errors import CPGError, ParseError, UnsettledError, UntaughtError
from cpg.model.model import Model
from cpg.programs.semantics import AnySemantics

from ..execution.progress import progress
from ..execution.workers import Workers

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
    semantics: AnySemantics,
    workers: Workers,
) -> pl.DataFrame:
    """Return the cause of each row, and the module that a refusal names.

    A frame's second column holds the targets. Its first holds the model's inputs or, if there is
    no model, the predictions.
    """
    verdicts = [pl.DataFrame(schema=_VERDICTS)]
    with progress("Scoring", rows) as advance:
        for part in workers.map(judge_frame, frames, shared=(model, semantics)):
            verdicts.append(part)
            advance(len(part))
    return pl.concat(verdicts)


def judge_frame(shared: tuple[Model | None, AnySemantics], frame: pl.DataFrame) -> pl.DataFrame:
    verdicts = [_verdict(*shared, text, target) for text, target in frame.iter_rows()]
    return pl.DataFrame(verdicts, _VERDICTS, orient="row")


def _verdict(
    model: Model | None, semantics: AnySemantics, text: str | None, target: str
) -> tuple[str, str | None]:
    if text is None:
        return "refused", None
    try:
        prediction = model.decide(text) if model else text
    except CPGError as error:
        return _refusal(error)
    if prediction == target:
        return RIGHT, None
    return FORM_ONLY if semantics.same_but_for_form(prediction, target) else WRONG_OUTPUT, None


def _refusal(error: CPGError) -> tuple[str, str | None]:
    if isinstance(error, UnsettledError):
        return "untaught" if isinstance(error, UntaughtError) else "left open", error.module
    if isinstance(error, ParseError):
        return "unknown word" if error.unknown_word else "no parse", None
    return "past a limit", None
