"""The commands that make data sets: a split, its measurement, and rows drawn from a model."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from cpg.errors import CPGError
from cpg.example import Example
from cpg.files import require_new_folder

from .common import (
    AsJson,
    InputColumn,
    Jobs,
    LexiconFile,
    ModelFile,
    OutputColumn,
    TaskName,
    check_task_or_grammar,
    claim_output,
    note,
    open_exact_model,
    open_task,
    option,
    plural,
    print_json,
    print_table,
    some_of,
)
from .subsets import Format

InputGrammar = Annotated[Path | None, option("FILE", "A Lark grammar of the inputs.")]


def split(
    rows: Annotated[
        list[str], typer.Argument(metavar="ROWS", help="Files of rows to pool, or a task.")
    ],
    by: Annotated[str, option("KIND", "random, length, template, word, pair, depth, tmcd or mcd.")],
    out: Annotated[Path, option("FOLDER", "The task folder to make.")],
    test_share: Annotated[
        float | None, option("X", "The share of the rows to test on. By default 0.2.")
    ] = None,
    test_size: Annotated[int | None, option("N", "Their number, in place of a share.")] = None,
    train_size: Annotated[
        int | None, option("N", "Train on only N rows. The others go to rest.tsv.")
    ] = None,
    grammar: InputGrammar = None,
    lexicon: LexiconFile = None,
    seed: Annotated[int, option("N", "The same seed gives the same files.")] = 0,
    length_of: Annotated[
        str | None, option("COLUMN", "For length: input or output. By default output.")
    ] = None,
    word: Annotated[str | None, option("TEXT", "For word: the word or phrase to hold out.")] = None,
    keep: Annotated[
        int | None, option("N", "For word: train on the N shortest inputs with it. By default 1.")
    ] = None,
    pair: Annotated[
        str | None, option("TEXT", "For pair: the one to hold out, as 'PARENT > CHILD'.")
    ] = None,
    max_atom_divergence: Annotated[
        float | None, option("X", "By default 0.02 for mcd, and no bound for tmcd.")
    ] = None,
    input_column: InputColumn = None,
    output_column: OutputColumn = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Split rows into train and test, and write them as a task folder.

    Example: cpg-data split scan --by word --word jump --out add-jump
    """
    from ..execution.workers import Workers
    from ..splits.corpus import open_corpus
    from ..splits.folder import write_folder
    from ..splits.kinds import Settings
    from ..splits.split import check_request, split
    from ..tasks.task import folder_reference
    from ..workspace.workspace import Workspace

    settings = Settings(train_size, length_of, word, keep, pair, max_atom_divergence)
    check_request(by, settings)  # These two come before work that may be long.
    require_new_folder(out)
    space = Workspace(workers=Workers(jobs))
    columns = {"input_column": input_column, "output_column": output_column}
    corpus = open_corpus(rows, space, grammar, lexicon, **columns)
    made = split(corpus, by, test_share, test_size, seed, settings, space.workers)
    write_folder(made, corpus, out)
    if as_json:
        print_json({"task": folder_reference(out)} | made.report)
    else:
        _show_split(made.report)
        print(f"Wrote {out}\nNext: cpg run {shlex.quote(folder_reference(out))}")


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

    from ..execution.workers import Workers
    from ..io.read import read_examples
    from ..selection.current import rows_of, saved_examples
    from ..splits.stats import compare_all
    from ..tasks.task import SUBSET, TRAIN, is_split_name
    from ..workspace.build import build, describer_of
    from ..workspace.describe import Describer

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


def sample(
    size: Annotated[int, option("N", "The number of rows.", min=1)],
    out: Annotated[Path, option("FILE", "Where to write them. It may be /dev/stdout.")],
    model: ModelFile = None,
    seed: Annotated[int, option("N", "The same seed gives the same rows.")] = 0,
    min_length: Annotated[int, option("N", "The fewest words in an input.")] = 1,
    max_length: Annotated[int | None, option("N", "The most words in an input.")] = None,
    min_depth: Annotated[int, option("N", "How often a type must stand inside itself.")] = 0,
    max_depth: Annotated[int | None, option("N", "How often one may.")] = None,
    rule: Annotated[
        list[str] | None, option("NAME", "A rule or word that every row must use. May be repeated.")
    ] = None,
    exclude: Annotated[
        list[str] | None, option("FILE", "Rows or sentences to leave out. May be repeated.")
    ] = None,
    input_column: InputColumn = None,
    format: Format = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Draw distinct sentences from a model's grammar, and label them with the model.

    Example: cpg-data sample --model model.json --size 1000 --min-depth 4 --out deep.tsv
    """
    from cpg.grammar.analysis.sampling import Bounds

    from ..io.read import read_examples
    from ..splits.sample import write_sample

    claim_output(out, [model, *(exclude or [])])
    bounds = Bounds(min_length, max_length, min_depth, max_depth, tuple(rule or ()))
    excluded = [
        row.input
        for file in exclude or []
        for row in read_examples(file, unlabelled=True, input_column=input_column)
    ]
    written, record = write_sample(
        open_exact_model(model), size, bounds, seed, excluded, out, format, jobs
    )
    if as_json:
        print_json({"written": written} | record)
    else:
        count = plural(record["rows"], "model-labelled row")
        print(f"Wrote {count} to {' and '.join(map(str, written))}")
    if record["rows"] < size:
        note(f"No more were found, so there are fewer than the {size:,} that you asked for.")


def _show_split(report: dict[str, Any]) -> None:
    print(f"Held out: {report['held_out']}")
    if report["grammar"] == "induced":
        print("Grammar: induced from rows of both sides, for this split only")
    print("Rows:", ", ".join(f"{side} {count:,}" for side, count in report["sizes"].items()))
    print(f"Overlap: {plural(report['overlap'], 'test row')} with an input that is in train")
    print(f"Atom divergence: {report['atom_divergence']:.3f} (of the {report['measure']})")
    print(f"Compound divergence: {report['compound_divergence']:.3f}")
    if atoms := report["unseen_atoms"]:
        print(f"Atoms of test that are not in train: {some_of(atoms, 20)}")
    else:
        print("Every atom of test is in train.")
    if report["unseen_words"] and report["measure"] != "words":
        print(f"Words of test that are not in train: {some_of(report['unseen_words'])}")
    if report["unparsed"] or report["unparsed_in_training"]:
        print(
            f"Rows that do not parse, and so are not measured: {report['unparsed_in_training']:,} "
            f"in train, {report['unparsed']:,} in test"
        )
    bound = report["settings"].get("max_atom_divergence", 1)
    if report["atom_divergence"] > bound:
        print(f"No split was found with an atom divergence of at most {bound:g}.")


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
