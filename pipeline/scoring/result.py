"""What a report holds, and its JSON."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from cpg.errors import DataError
from cpg.example import Example
from cpg.learn.curriculum import Progress
from cpg.model.model import Model

from ..tasks.task import Task
from .coverage import Coverage

_Z = 1.96  # The normal quantile of a 95% interval.


def per_cent(value: float) -> str:
    """Rounded down, so that 100.0 means every row."""
    return f"{math.floor(round(10 * value, 9)) / 10:.1f}"


def share(part: int, whole: int) -> float:
    """In per cent, and 0 if there is no whole."""
    return 100 * part / whole if whole else 0.0


class Score(NamedTuple):
    rows: int
    right: int
    loose: int  # Right, or wrong only in form.
    sample: str = ""  # The shortest of the sentences.

    @property
    def accuracy(self) -> float:
        return share(self.right, self.rows)

    @property
    def loose_accuracy(self) -> float:
        return share(self.loose, self.rows)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which still has a width at 0 and at 100."""
        spread = self.right * (self.rows - self.right) / max(1, self.rows)
        centre, half = self.right + _Z**2 / 2, _Z * math.sqrt(spread + _Z**2 / 4)
        low, high = (100 * (centre + side) / (self.rows + _Z**2) for side in (-half, half))
        return low if self.right else 0.0, high if self.right < self.rows else 100.0

    def to_dict(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "right": self.right,
            "rows": self.rows,
            "interval": list(self.interval),
            "loose_accuracy": self.loose_accuracy,
        }


def summed(scores: list[Score]) -> Score:
    rows, right, loose = (sum(counts) for counts in zip(*(score[:3] for score in scores)))
    return Score(rows, right, loose)


class Mistake(NamedTuple):
    line: int
    input: str
    target: str
    prediction: str | None
    reason: str  # Why there is no prediction.


class Failure(NamedTuple):
    """The wrong rows that have one cause and one module to blame."""

    cause: str
    module: str | None
    rows: int
    examples: list[Mistake]


@dataclass(frozen=True)
class SplitReport:
    name: str
    total: Score
    # The keys are groups, categories, constructions, output_lengths, lengths and depths.
    by: dict[str, dict[Any, Score]]
    causes: dict[str, int]
    failures: list[Failure]  # The largest first.
    overlap: int | None  # Rows whose input is among the training examples, if those are known.
    source: str
    swapped: bool
    protected: bool  # Its authors want its rows kept off the web.
    coverage: Coverage | None  # Of a system that gives probabilities.

    def with_and_without(self, module: str) -> tuple[Score, Score]:
        """The rows that use the module, and the others."""
        using = self.by["constructions"].get(module, Score(0, 0, 0))
        rows, right, loose = (a - b for a, b in zip(self.total[:3], using[:3]))
        return using, Score(rows, right, loose)

    def to_dict(self) -> dict[str, Any]:
        def blame(failure: Failure) -> dict[str, Any]:
            examples = [] if self.protected else [each._asdict() for each in failure.examples]
            record = failure._asdict() | {"examples": examples}
            if failure.module:
                scores = (score.to_dict() for score in self.with_and_without(failure.module))
                record |= zip(("with_module", "without_module"), scores)
            return record

        return {
            **self.total.to_dict(),
            **(self.coverage.to_dict() if self.coverage else {}),
            "overlap": self.overlap,
            "source": self.source,
            "swapped": self.swapped,
            "causes": self.causes,
            "blame": [blame(failure) for failure in self.failures],
            **{
                facet: {str(key): score.to_dict() for key, score in scores.items()}
                for facet, scores in self.by.items()
            },
        }


@dataclass(frozen=True, repr=False)
class Report:
    task: Task
    system: str  # What was scored: CPG, or the name of a file.
    splits: dict[str, SplitReport]
    signature: dict[str, Any]
    knowledge: dict[str, str]  # What was supplied, derived and learned.
    swapped: dict[str, str]  # The local file of train, or of a split that was scored.
    seen: dict[str, tuple[int, int]]  # The range of lengths and of depths in training.
    model: Model | None = None  # If it is an exact one, whose programs can be shown.
    examples: tuple[Example, ...] = ()
    curve: tuple[Progress, ...] = ()

    @property
    def ignores_case(self) -> bool:
        return self.signature.get("case") == "ignored"

    def accuracy(self, split: str) -> float:
        """Strict match, in per cent."""
        if split not in self.splits:
            raise DataError(f"The report has no split {split!r}. It has: {', '.join(self.splits)}.")
        return self.splits[split].total.accuracy

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task.name,
            "system": self.system,
            "signature": self.signature,
            **self.knowledge,
            "swapped": self.swapped,
            "splits": {name: split.to_dict() for name, split in self.splits.items()},
        }

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {per_cent(self.accuracy(name))}%" for name in self.splits)
        return f"<Report of {self.system} on {self.task.name}: {scores}>"
