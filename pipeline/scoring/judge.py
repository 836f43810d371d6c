"""A verdict on each row: right, or the cause of its being wrong."""

from collections.abc import Iterable

import polars as pl

from cpg.errors import CPGError, ParseError, UnsettledError, UnsureError, UntaughtError
from cpg.model.interface import AnyModel, Guess
from cpg.programs.semantics import AnySemantics

from ..execution.progress import progress
from ..execution.workers import Workers

RIGHT, FORM_ONLY, WRONG_OUTPUT = "right", "form only", "wrong output"
UNSURE = "unsure"
CAUSES = (
    "no parse",
    "unknown word",
    "untaught",
    "left open",
    UNSURE,
    "past a limit",
    "refused",
    WRONG_OUTPUT,
    FORM_ONLY,
)
_VERDICTS = pl.Schema(
    {
        "cause": pl.Enum([RIGHT, *CAUSES]),
        "module": pl.String(),
        "probability": pl.Float64(),
        "guess_is_right": pl.Boolean(),
    }
)


def judge(
    frames: Iterable[pl.DataFrame],
    rows: int,
    model: AnyModel | None,
    semantics: AnySemantics,
    workers: Workers,
) -> pl.DataFrame:
    """Return the cause of each row, the module that a refusal names, and how its best guess did.

    A frame's second column holds the targets. Its first holds the model's inputs or, if there is
    no model, the predictions.
    """
    verdicts = [pl.DataFrame(schema=_VERDICTS)]
    with progress("Scoring", rows) as advance:
        for part in workers.map(judge_frame, frames, shared=(model, semantics)):
            verdicts.append(part)
            advance(len(part))
    return pl.concat(verdicts)


def judge_frame(shared: tuple[AnyModel | None, AnySemantics], frame: pl.DataFrame) -> pl.DataFrame:
    model, semantics = shared
    texts, targets = (column.to_list() for column in frame)
    guesses = model.guesses(texts, advise=False) if model else [Guess(t, None, None) for t in texts]
    verdicts = [
        (*_verdict(semantics, guess, target), guess.probability, guess.output == target)
        for guess, target in zip(guesses, targets)
    ]
    return pl.DataFrame(verdicts, _VERDICTS, orient="row")


def _verdict(semantics: AnySemantics, guess: Guess, target: str) -> tuple[str, str | None]:
    if guess.refusal:
        return _refusal(guess.refusal)
    if guess.output is None:
        return "refused", None
    if guess.output == target:
        return RIGHT, None
    return FORM_ONLY if semantics.same_but_for_form(guess.output, target) else WRONG_OUTPUT, None


def _refusal(error: CPGError) -> tuple[str, str | None]:
    if isinstance(error, UnsettledError):
        return "untaught" if isinstance(error, UntaughtError) else "left open", error.module
    if isinstance(error, UnsureError):
        return UNSURE, None
    if isinstance(error, ParseError):
        return "unknown word" if error.unknown_word else "no parse", None
    return "past a limit", None
