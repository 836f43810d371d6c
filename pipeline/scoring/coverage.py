"""How a model with probabilities trades the share of rows that it answers for being right."""

import math
from typing import Any, NamedTuple

import polars as pl

from .judge import UNSURE

_MOST_POINTS = 50


class Cut(NamedTuple):
    """The rows whose best guess has at least some probability."""

    probability: float
    answered: int
    right: int


class Coverage(NamedTuple):
    rows: int
    answered: int  # With the model's own refusals.
    right: int
    best_guess_right: int
    curve: list[Cut]

    def to_dict(self) -> dict[str, Any]:
        return {
            "best_guess": {
                "right": self.best_guess_right,
                "accuracy": 100 * self.best_guess_right / self.rows,
            },
            "answered": {"rows": self.answered, "right": self.right},
            "coverage_curve": [cut._asdict() for cut in self.curve],
        }


def coverage(verdicts: pl.DataFrame) -> Coverage | None:
    """Return None for a system that gives no probabilities."""
    guesses = verdicts.drop_nulls("probability")
    if guesses.is_empty():
        return None
    ties = guesses.group_by("probability").agg(pl.len(), pl.sum("guess_is_right"))
    ties = ties.sort("probability", descending=True)
    cuts = ties.with_columns(pl.col("len", "guess_is_right").cum_sum()).rows()
    step = math.ceil(len(cuts) / _MOST_POINTS)
    first = (len(cuts) - 1) % step  # The last cut, which has every guess, must be among them.
    curve = [Cut(*cut) for cut in cuts[first::step]]
    answers = guesses.filter(pl.col("cause") != UNSURE)["guess_is_right"]
    return Coverage(len(verdicts), len(answers), int(answers.sum()), curve[-1].right, curve)
