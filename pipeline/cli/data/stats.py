"""The `cpg-data stats` command."""

from collections.abc import Iterable
from typing import Annotated, Any

from cpg.errors import CPGError
from cpg.example import Example

from ..shared.opening import open_task
from ..shared.options import (
    AsJson,
    InputColumn,
    InputGrammar,
    Jobs,
    LexiconFile,
    OutputColumn,
    TaskName,
    check_task_or_grammar,
    option,
)
from ..shared.output import note, print_json, print_table, some_of


def stats(
    task: TaskName = None,
    split: Annotated[
        str | None, option("NAME", "Compare this split, or fewshot, with the test splits.")
    ] = None,
    examples: Annotated[str | None, option("FILE", "Compare these rows instead.")] = None,
    against: Annotated[
        list[str] | None, option("NAME", "A test split, or a file. By default all but train.")
    ] = None,
    measure: Annotated[
        str | None,
        option("NAME", "derivations, outputs or words. By default the first that the rows allow."),
    ] = None,
    grammar: InputGrammar = None,
    lexicon: LexiconFile = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Show type coverage by split, what a test split has that train lacks, and their divergence.

    By default the rows are those of train, and of the subset if one has been selected. With files
    for both --examples and --against, it needs no task.

    Example: cpg-data stats cogs --split fewshot --against gen
    """
    from cpg.grammar.load import load_grammar
    from cpg.programs.copy.kind import Copy

    from ...execution.workers import Workers
    from ...io.read import read_examples
    from ...selection.current import rows_of, saved_examples
    from ...splits.stats import compare_all
    from ...tasks.task import SUBSET, TRAIN, is_split_name
    from ...workspace.build import build, describer_of
    from ...workspace.describe import Describer

    def read(file: str) -> Iterable[Example]:
        by_input = measure == "words" or (describer is not None and measure != "outputs")
        return read_examples(
            file, input_column=input_column, output_column=output_column, unlabelled=by_input
        )

    check_task_or_grammar(task, grammar, lexicon)
    trains: dict[str, Iterable[Example]]
    if not task and examples and against and not any(map(is_split_name, against)):
        describer = Describer(load_grammar(grammar, lexicon), Copy()) if grammar else None
        tests = {file: read(file) for file in against}
        compared = compare_all({examples: read(examples)}, tests, measure, describer, Workers(jobs))
        _show_stats({"compared": compared}, {}, as_json)
        return
    if grammar:
        raise CPGError("--grammar goes with a file for both --examples and --against.")
    opened, space = open_task(task, jobs)
    splits, describer = build(opened, space), describer_of(opened)
    if examples:
        trains = {examples: read(examples)}
    else:
        names = [split or TRAIN]
        if not split and saved_examples(opened, space):
            names.append(SUBSET)
        set_aside = opened.settings.set_aside
        trains = {
            name: (row for row in rows_of(opened, space, name) if row.category not in set_aside)
            for name in names
        }
    tests = {
        name: rows_of(opened, space, name) if is_split_name(name) else read(name)
        for name in against or [name for name in splits if name != TRAIN]
    }
    result = {
        "task": opened.name,
        "coverage": {name: each.record["types"] for name, each in splits.items()},
        "compared": compare_all(trains, tests, measure, describer, space.workers),
    }
    _show_stats(result, {name: each.record["rows"] for name, each in splits.items()}, as_json)


def _show_stats(result: dict[str, Any], sizes: dict[str, int], as_json: bool) -> None:
    for name, results in result["compared"].items():
        if unparsed := max((each["unparsed_in_training"] for each in results.values()), default=0):
            note(f"Rows of {name} that do not parse: {unparsed:,}")
    if as_json:
        print_json(result)
        return
    coverage = result.get("coverage", {})
    if types := sorted({name for counts in coverage.values() for name in counts}):
        table = [(name, *(counts.get(name, 0) for counts in coverage.values())) for name in types]
        table.append(("(types covered)", *map(len, coverage.values())))
        table.append(("(all rows)", *sizes.values()))
        print_table(("Type", *coverage), table, "Rows that use each type")
    for number, (name, results) in enumerate(result["compared"].items()):
        if results:
            if types or number:
                print()
            _show_comparison(name, results)


def _show_comparison(name: str, results: dict[str, dict[str, Any]]) -> None:
    def cell(value: Any) -> object:
        if isinstance(value, list):
            return len(value)
        return f"{value:.3f}" if isinstance(value, float) else value

    first = next(iter(results.values()))
    keys = [key for key in first if key not in ("measure", "unparsed_in_training")]
    table = [(key.replace("_", " "), *(cell(r[key]) for r in results.values())) for key in keys]
    print_table(("", *results), table, f"Test splits against {name}, by {first['measure']}")
    for test, result in results.items():
        for key, value in result.items():
            if isinstance(value, list) and value:
                print(f"{test}, {key.replace('_', ' ')}: {some_of(value)}")
