"""The `cpg-data split` command."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from cpg.files import require_new_folder

from ...report.cells import plural
from ..shared.options import (
    AsJson,
    InputColumn,
    InputGrammar,
    Jobs,
    LexiconFile,
    OutputColumn,
    option,
)
from ..shared.output import print_json, some_of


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
    from ...execution.workers import Workers
    from ...splits.corpus import open_corpus
    from ...splits.folder import write_folder
    from ...splits.kinds import Settings
    from ...splits.split import check_request, split
    from ...tasks.task import folder_reference
    from ...workspace.workspace import Workspace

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
