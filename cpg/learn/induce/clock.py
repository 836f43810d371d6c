"""The time limit. It only ever stops the work, so a run that ends gives the same model anywhere."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from cpg.errors import LearningError

_Item = TypeVar("_Item")


class Clock:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def watching(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """The items, with a check before each, for a pass over many rows."""
        for item in items:
            self.check()
            yield item

    def check(self) -> None:
        if self.left <= 0:
            raise LearningError(
                f"No grammar was found within the time limit of {self.seconds:g} s. "
                "Raise --time-limit, or add some short rows."
            )
