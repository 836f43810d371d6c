"""Group a split's wrong rows by cause, and by the module that they share."""

from collections import Counter
from collections.abc import Callable

import polars as pl

from ..build import Split
from .judge import REFUSALS, RIGHT
from .result import Failure, Mistake, Score
from .tally import with_verdicts

MOST_FAILURES = 50
_EXAMPLES = 3
_ODDS = 2  # A module is suspect if it surely cuts a row's odds of being right by this factor.

# The prediction for a row's number and input, or else why there is none.
Answer = Callable[[int, str], tuple[str | None, str]]


def suspects(total: Score, constructions: dict[str, Score]) -> list[str]:
    """The modules whose sentences fail more than the others, worst first.

    Refused rows are left out, since each says its own reason.
    """
    found = []
    for module, score in constructions.items():
        using = Score(score.rows - score.refused, score.right, score.loose)
        others = Score(total.rows - total.refused - using.rows, total.right - using.right, 0)
        at_best, without = using.interval[1], others.accuracy
        if _ODDS * at_best * (100 - without) < without * (100 - at_best):
            found.append((at_best, module))
    return [module for _, module in sorted(found)]


def failures(
    split: Split, verdicts: pl.DataFrame, suspect: list[str], answer: Answer
) -> list[Failure]:
    """The largest groups, each with its shortest rows. A row is blamed on its worst suspect."""
    if (verdicts["cause"] == RIGHT).all():
        return []
    ranks = {module: rank for rank, module in enumerate(suspect)}
    rank = pl.element().replace_strict(ranks, default=None, return_dtype=pl.Int64)
    worst = pl.lit(pl.Series(suspect, dtype=pl.String)).gather(
        pl.col("types").list.eval(rank).list.min()
    )
    module = pl.when(pl.col("cause").is_in(REFUSALS)).then("module").otherwise(worst)
    counts: Counter[tuple[str, str | None]] = Counter()
    kept: list[pl.DataFrame] = []
    for frame in with_verdicts(split, verdicts, "input", "output", "line", "length", "types"):
        wrong = frame.filter(pl.col("cause") != RIGHT).with_columns(module=module).drop("types")
        counts.update({(c, m): n for c, m, n in wrong.group_by("cause", "module").len().rows()})
        shortest = pl.concat([*kept, wrong]).sort("length", "row")
        kept = [shortest.filter(pl.int_range(pl.len()).over("cause", "module") < _EXAMPLES)]

    def examples(cause: str, module: str | None) -> list[Mistake]:
        rows = kept[0].filter(pl.col("module").eq_missing(module), cause=cause)
        return [
            Mistake(line, text, target, *answer(row, text))
            for row, line, text, target in rows["row", "line", "input", "output"].rows()
        ]

    largest = sorted(counts, key=lambda key: (-counts[key], key[0], key[1] or ""))
    return [Failure(*key, counts[key], examples(*key)) for key in largest[:MOST_FAILURES]]
