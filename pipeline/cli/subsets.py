"""The commands that select, describe and export rows."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cpg.errors import CPGError
from cpg.example import Example

from .common import (
    AsJson,
    InputColumn,
    Jobs,
    OutputColumn,
    TaskName,
    claim_output,
    note,
    open_task,
    option,
    plural,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from ..selection.subset import Subset

Format = Annotated[
    str | None,
    option("NAME", "dataset, jsonl, json, parquet, tsv, csv or prompt. By default by suffix."),
]
_ROWS_SHOWN = 60
_NAMES_SHOWN = 8


def fewshot(
    task: TaskName = None,
    strategy: Annotated[
        str | None,
        option(
            "NAME",
            "new-types, new-parses, min-cover, teach, random or all. By default the task's "
            "`strategy`, or else new-types.",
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
    """Select a few training rows to learn from. Only teach reads their labels.

    Example: cpg-data fewshot cogs --strategy teach --out few.tsv
    """
    from ..io.export import format_of
    from ..selection.current import export_rows, fewshot
    from ..tasks.task import SUBSET

    if out:
        format_of(out, format)
    elif format:
        raise CPGError("--format goes with --out FILE, which may be /dev/stdout.")
    opened, space = open_task(task)
    claim_output(out, space.inputs(opened))
    strategy = strategy or opened.settings.strategy or "new-types"
    subset = fewshot(opened, space, strategy, size=size, seed=seed, query=query)
    written = export_rows(opened, space, [SUBSET], out, format) if out else []
    if as_json:
        print_json({"task": opened.name} | subset.to_dict())
    else:
        _show_subset(subset)
    if written:
        note(f"Wrote {' and '.join(map(str, written))}")


def export(
    out: Annotated[Path, option("PATH", "A file, or a folder for a DatasetDict.")],
    task: TaskName = None,
    split: Annotated[
        list[str] | None,
        option(
            "NAME",
            "A split, or fewshot for the subset selected last. May be repeated. By default "
            "fewshot for a file, and all of them for a DatasetDict.",
        ),
    ] = None,
    format: Format = None,
    as_json: AsJson = False,
) -> None:
    """Write splits or the subset for other tools. Their provenance goes beside them.

    Example: cpg-data export cogs --split fewshot --out prompt.txt
    """
    from ..selection.current import export_rows

    opened, space = open_task(task)
    claim_output(out, space.inputs(opened))
    written = export_rows(opened, space, split, out, format)
    if as_json:
        print_json({"written": written})
    else:
        print(f"Wrote {' and '.join(map(str, written))}")


def stats(
    task: TaskName = None,
    split: Annotated[
        str | None, option("NAME", "Compare this split, or fewshot, with the test splits.")
    ] = None,
    examples: Annotated[str | None, option("FILE", "Compare these rows instead.")] = None,
    against: Annotated[
        list[str] | None, option("NAME", "A test split. By default all but train.")
    ] = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Show type coverage by split. Also show what a test split has that the training rows lack.

    By default the rows are those of train, and of the subset if one has been selected.

    Example: cpg-data stats cogs --split fewshot --against gen
    """
    from ..io.read import read_examples
    from ..selection.current import rows_of, saved_examples
    from ..selection.stats import compare, profile
    from ..tasks.task import SUBSET, TRAIN
    from ..workspace.build import build
    from ..workspace.describe import Describer

    opened, space = open_task(task, jobs)
    splits = build(opened, space)
    describer = Describer(opened.grammar, opened.semantics)
    rows: dict[str, Iterable[Example]]
    if examples:
        columns = {"input_column": input_column, "output_column": output_column}
        rows = {examples: read_examples(examples, unlabelled=True, **columns)}
    else:
        names = [split or TRAIN]
        if not split and saved_examples(opened, space):
            names.append(SUBSET)
        set_aside = opened.settings.set_aside
        rows = {
            name: (row for row in rows_of(opened, space, name) if row.category not in set_aside)
            for name in names
        }
    tests = {
        name: profile(describer, rows_of(opened, space, name), space.workers)
        for name in against or [name for name in splits if name != TRAIN]
    }
    compared = {}
    for name, each in rows.items():
        own = profile(describer, each, space.workers)
        if own.unparsed:
            count = plural(len(own.sentences), "row")
            note(f"{own.unparsed:,} of the {count} of {name} do not parse.")
        compared[name] = {test: compare(own, tests[test]) for test in tests}
    coverage = {name: each.record["types"] for name, each in splits.items()}
    if as_json:
        print_json({"task": opened.name, "coverage": coverage, "compared": compared})
        return
    types = sorted({name for counts in coverage.values() for name in counts})
    table = [(name, *(counts.get(name, 0) for counts in coverage.values())) for name in types]
    table.append(("(types covered)", *map(len, coverage.values())))
    table.append(("(all rows)", *(each.record["rows"] for each in splits.values())))
    print_table(("Type", *coverage), table, "Rows that use each type")
    for name, results in compared.items():
        if results:
            _show_comparison(name, results)


def summary(subset: "Subset") -> str:
    text = f"Selected {plural(len(subset), 'example')} by {subset.strategy}"
    if subset.lower_bound:
        text += f" (lower bound: {subset.lower_bound})"
    if subset.strategy == "min-cover" and not subset.cover_is_smallest:
        text += ". The search reached its limit, so this cover is not proved smallest."
    return text


def _show_subset(subset: "Subset") -> None:
    rows = [
        (number, example.line, example.input[:300], "; ".join(adds))
        for number, (example, adds) in enumerate(zip(subset.examples[:_ROWS_SHOWN], subset.adds), 1)
    ]
    print_table(("#", "Line", "Sentence", "Adds"), rows)
    if more := len(subset.examples) - len(rows):
        print(f"... and {more:,} more, which --json and --out give")
    print(f"\n{summary(subset)}")
    if subset.uncovered:
        print(f"Types of the training split that they lack: {_some(subset.uncovered)}")


def _show_comparison(name: str, results: dict[str, dict[str, Any]]) -> None:
    def cell(value: Any) -> object:
        if isinstance(value, list):
            return len(value)
        return f"{value:.3f}" if isinstance(value, float) else value

    keys = list(next(iter(results.values())))
    table = [(key.replace("_", " "), *(cell(r[key]) for r in results.values())) for key in keys]
    print()
    print_table(("", *results), table, f"Test splits against {name}")
    for test, result in results.items():
        for key, value in result.items():
            if isinstance(value, list) and value:
                print(f"{test}, {key.replace('_', ' ')}: {_some(value)}")


def _some(names: Sequence[str]) -> str:
    shown, more = "; ".join(names[:_NAMES_SHOWN]), len(names) - _NAMES_SHOWN
    return f"{shown}; and {more:,} more" if more > 0 else shown
