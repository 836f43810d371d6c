"""How likely a translation is to be right, and when to refuse it."""

import math

import msgspec

from cpg.errors import UnsureError
from cpg.example import clipped
from cpg.weighted.decoder import Reading

_SUREST = 0.999  # Past this, the chart's own probability says no more.
_MOST_UNKNOWN = 0.25  # A greater share of unknown words marks text from another domain.


def evidence(reading: Reading) -> list[float]:
    """Return the inputs of the logistic regression that gives the probability."""
    chance = min(max(reading.probability, 1 - _SUREST), _SUREST)
    odds = math.log(chance / (1 - chance))
    return [1.0, odds, len(reading.unknown), reading.new_words, reading.surprise]


class Confidence(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    coefficients: tuple[float, ...]  # Evidence that has none is not heeded.
    threshold: float

    def probability(self, reading: Reading) -> float:
        score = sum(a * b for a, b in zip(self.coefficients, evidence(reading)))
        return round((1 + math.tanh(score / 2)) / 2, 4)

    def refusal(self, reading: Reading) -> UnsureError | None:
        words, probability = reading.tree.end, self.probability(reading)
        unknown = clipped(", ".join(dict.fromkeys(reading.unknown)))
        hint = f" No training row has: {unknown}." if unknown else ""
        new = len(reading.unknown) + reading.new_words
        if len(reading.unknown) > _MOST_UNKNOWN * words or new == words:
            return UnsureError(f"This looks like text from another domain.{hint}")
        if probability < self.threshold:
            return UnsureError(
                f"The best translation has probability {probability:.4g}, and the model answers "
                f"from {self.threshold:.4g}.{hint}"
            )
        return None
