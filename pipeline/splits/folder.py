"""Write a split as a task folder."""

import os
import shutil
from pathlib import Path

from cpg.errors import DataError, GrammarError
from cpg.files import new_folder, write_json, write_text
from cpg.grammar.lexicon import format_lexicon
from cpg.grammar.load import load_grammar
from cpg.tables import without_sheet

from ..tasks.writing import write_rows, write_task_file
from .corpus import Corpus
from .split import Partition


def write_folder(made: Partition, corpus: Corpus, out: Path) -> None:
    if corpus.describer and not (corpus.task or corpus.grammar_file):
        raise DataError("To write a task folder, give the grammar as the path of its file.")
    report = made.report
    with new_folder(out, last="task.toml") as folder:
        files = {side: write_rows(rows, folder / side) for side, rows in made.rows.items()}
        about = f"{corpus.name}, split by {report['by']}. It tests on {report['held_out']}."
        splits = {side: files[side] for side in ("train", "test")}
        comments = []
        if "rest" in files:
            comments.append(f"The rows that neither side took are in {files['rest']}.")
        if made.induced:
            comments.append(
                "induced.lark made this split. It has seen the test rows, so it is not used."
            )
            write_text(folder / "induced.lark", made.induced.grammar)
            if made.induced.lexicon:
                write_text(folder / "induced-lexicon.tsv", format_lexicon(made.induced.lexicon))
        keys = {"description": about, **_grammar_keys(corpus, folder, out), "splits": splits}
        write_task_file(folder, keys, comments)
        write_json(folder / "split.json", report)
        if corpus.task and corpus.task.protected:
            write_text(folder / ".gitignore", "*\n")


def _grammar_keys(corpus: Corpus, folder: Path, out: Path) -> dict[str, str]:
    """Copy the grammar and lexicon into the folder where that works, and name them."""
    if task := corpus.task:
        keys = {"extends": task.name if task.is_built_in else _path_from(out, task.folder)}
        if task.settings.derived:
            keys["derived"] = f"{task.settings.derived}, as in the task {task.name}"
        return keys
    if corpus.grammar_file is None:
        return {}
    keys = {"grammar": "grammar.lark"}
    shutil.copyfile(corpus.grammar_file, folder / "grammar.lark")
    if lexicon := corpus.lexicon_file:
        file = without_sheet(lexicon)
        shutil.copyfile(file, folder / f"lexicon{file.suffix}")
        keys["lexicon"] = f"lexicon{file.suffix}{str(lexicon).removeprefix(str(file))}"
    try:
        load_grammar(folder / "grammar.lark", corpus.lexicon_file)
    except GrammarError:  # It imports files that stand beside it.
        (folder / "grammar.lark").unlink()
        keys["grammar"] = _path_from(out, corpus.grammar_file)
    return keys


def _path_from(folder: Path, target: Path) -> str:
    return os.path.relpath(target.resolve(), folder.resolve())
