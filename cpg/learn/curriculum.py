"""The paper's curriculum: one stage for each sentence length."""

import itertools
from typing import NamedTuple

from cpg.learn.cases import Case


class Progress(NamedTuple):
    """One step of the Gumbel trainer: a point of the paper's Figure 6."""

    step: int
    stage: int  # The length of its sentences.
    loss: float
    accuracy: float  # Of this step's draw on the stage, from 0 to 1.
    temperature: float
    validation: float | None = None  # Accuracy on the validation set, on a stage's last step.


def stages(cases: list[Case]) -> list[list[Case]]:
    by_length = sorted(cases, key=lambda case: len(case.words))
    return [list(stage) for _, stage in itertools.groupby(by_length, lambda c: len(c.words))]
