"""The time limit. It only ever stops the work, so a run that ends gives the same model anywhere."""

import time

from cpg.errors import LearningError


class Clock:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def check(self) -> None:
        if self.left <= 0:
            raise LearningError(
                f"No grammar was found within the time limit of {self.seconds:g} s. "
                "Raise --time-limit, or add some short rows."
            )
