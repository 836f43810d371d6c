"""The `cpg-data fewshot` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cpg.errors import CPGError

from ..shared.opening import claim_output, open_task
from ..shared.options import AsJson, Format, TaskName, option
from ..shared.output import joined, note, print_json, print_table, some_of
from ..shared.summaries import subset_summary

if TYPE_CHECKING:
    from ...selection.subset import Subset


_ROWS_SHOWN = 60


def fewshot(
    task: TaskName = None,
    strategy: Annotated[
        str | None,
        option(
            "NAME",
            "new-types, new-parses, min-cover, teach, no-grammar, random or all. By default the "
            "task's `strategy`, or else new-types, or no-grammar if it has none.",
        ),
    ] = None,
    size: Annotated[int | None, option("N", "Cut or fill the subset to N rows.", min=1)] = None,
    seed: Annotated[int, option("N", "For the random strategy.")] = 0,
    query: Annotated[
        str | None, option("SENTENCE", "Select the rows that best prepare for this sentence.")
    ] = None,
    out: Annotated[Path | None, option("FILE", "Also write the rows here.")] = None,
    format: Format = None,
    as_json: AsJson = False,
) -> None:
    """Select a few training rows to learn from. Only teach and no-grammar read their labels.

    Example: cpg-data fewshot cogs --strategy teach --out few.tsv
    """
    from ...io.export import format_of
    from ...selection.current import export_rows, fewshot
    from ...tasks.task import SUBSET

    if out:
        format_of(out, format)
    elif format:
        raise CPGError("--format goes with --out FILE, which may be /dev/stdout.")
    opened, space = open_task(task)
    claim_output(out, space.inputs(opened))
    strategy = strategy or opened.settings.strategy
    strategy = strategy or ("new-types" if opened.has_grammar else "no-grammar")
    subset = fewshot(opened, space, strategy, size=size, seed=seed, query=query)
    written = export_rows(opened, space, [SUBSET], out, format) if out else []
    if as_json:
        print_json({"task": opened.name} | subset.to_dict())
    else:
        _show_subset(subset)
    if written:
        note(f"Wrote {joined(written)}")


def _show_subset(subset: "Subset") -> None:
    rows = [
        (number, example.line, example.input[:300], "; ".join(adds))
        for number, (example, adds) in enumerate(zip(subset.examples[:_ROWS_SHOWN], subset.adds), 1)
    ]
    print_table(("#", "Line", "Sentence", "Adds"), rows)
    if more := len(subset.examples) - len(rows):
        print(f"... and {more:,} more, which --json and --out give")
    print(f"\n{subset_summary(subset)}")
    if subset.uncovered:
        print(f"Types of the training split that they lack: {some_of(subset.uncovered)}")
