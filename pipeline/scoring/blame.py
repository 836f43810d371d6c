"""Group a split's wrong rows by cause, and by the module that they share."""

from collections import Counter
from collections.abc import Callable

import polars as pl

from ..workspace.build import Split
from .judge import FORM_ONLY, RIGHT, WRONG_OUTPUT
from .result import Failure, Mistake, Score, share
from .tally import with_verdicts

_MOST_FAILURES = 50
_EXAMPLES = 3
_MOST_SETS = 200_000  # Past this many sets of modules, suspects come from the rows so far.
_ODDS = 2  # A module is suspect if it surely cuts a row's odds of being right by this factor.

# Given a row's number and input, it returns the prediction, or None and the reason.
Answer = Callable[[int, str], tuple[str | None, str]]


def failures(split: Split, verdicts: pl.DataFrame, answer: Answer) -> list[Failure]:
    """The largest groups of wrong rows, each with its shortest rows.

    A refusal names its own module. A row with a wrong output is blamed on its worst suspect.
    """
    if (verdicts["cause"] == RIGHT).all():
        return []
    counted, module = _count_by_modules(split, verdicts), pl.col("module")
    for cause in WRONG_OUTPUT, FORM_ONLY:
        for suspect in reversed(_suspects(counted.filter(pl.col("cause").is_in([RIGHT, cause])))):
            blamed = (pl.col("cause") == cause) & pl.col("types").list.contains(suspect)
            module = pl.when(blamed).then(pl.lit(suspect)).otherwise(module)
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
    return [Failure(*key, counts[key], examples(*key)) for key in largest[:_MOST_FAILURES]]


def _count_by_modules(split: Split, verdicts: pl.DataFrame) -> pl.DataFrame:
    """How many rows have each set of modules and each cause."""
    parts: list[pl.DataFrame] = []
    for frame in with_verdicts(split, verdicts, "types"):
        ones = frame.select("types", "cause", rows=pl.lit(1, pl.Int64))
        parts = [pl.concat([*parts, ones]).group_by("types", "cause").sum()]
        if len(parts[0]) > _MOST_SETS:
            break
    return parts[0].with_columns(right=pl.when(cause=RIGHT).then("rows").otherwise(0))


def _suspects(counted: pl.DataFrame) -> list[str]:
    """The modules whose rows fail more than the others, worst first.

    A suspect's rows are then put aside, so that the modules beside it do not share its blame.
    """
    found: list[str] = []
    while len(found) < _MOST_FAILURES:
        rows, right = counted["rows", "right"].sum().row(0)
        modules = counted["types", "rows", "right"].explode("types").drop_nulls().group_by("types")
        ranked = []
        for module, its_rows, its_right in modules.sum().iter_rows():
            at_best = Score(its_rows, its_right, 0).interval[1]
            without = share(right - its_right, rows - its_rows)
            if _ODDS * at_best * (100 - without) < without * (100 - at_best):
                ranked.append((at_best, module))
        if not ranked:
            break
        found.append(min(ranked)[1])
        counted = counted.filter(~pl.col("types").list.contains(found[-1]))
    return found
