"""Fit, on held-out rows, how likely a translation is to be right and where to start refusing."""

from collections.abc import Sequence

import numpy as np

from cpg.weighted.confidence import Confidence, evidence
from cpg.weighted.decoder import Reading

_PRECISION = 0.95
_LOWEST_THRESHOLD = 0.5  # An answer that is more likely wrong than right is never given.
# With few rows, the chart's own probability is discounted, and more so for each unknown word
# and for a missing symbol.
_PRIOR = np.array([0.0, 0.7, -1.5, -0.5, -1.5])
_PRIOR_STRENGTH = np.array([1.0, 4.0, 4.0, 2.0, 4.0])


def calibrate(readings: Sequence[Reading], is_right: Sequence[bool]) -> Confidence:
    inputs = np.array([evidence(reading) for reading in readings]).reshape(-1, len(_PRIOR))
    right = np.array(is_right, float)
    # A logistic regression. These steps use a bound on its curvature, so they cannot diverge.
    bound = inputs.T @ inputs / 4 + np.diag(_PRIOR_STRENGTH)
    coefficients = _PRIOR
    for _ in range(200):
        errors = right - (1 + np.tanh(inputs @ coefficients / 2)) / 2
        slope = inputs.T @ errors + _PRIOR_STRENGTH * (_PRIOR - coefficients)
        coefficients = coefficients + np.linalg.solve(bound, slope)
    fitted = Confidence(tuple(coefficients.round(4).tolist()), 0.0)
    answered = [index for index, each in enumerate(readings) if not fitted.refusal(each)]
    chances = [fitted.probability(readings[index]) for index in answered]
    return Confidence(fitted.coefficients, _threshold(np.array(chances), right[answered]))


def _threshold(chances: np.ndarray, right: np.ndarray) -> float:
    """Return the least probability from which enough of the answers are right."""
    for threshold in sorted({_LOWEST_THRESHOLD, *chances[chances > _LOWEST_THRESHOLD].tolist()}):
        answers = right[chances >= threshold]
        if len(answers) and answers.mean() >= _PRECISION:
            return threshold
    return _PRECISION
