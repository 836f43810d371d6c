"""Write a split as a task folder."""

import json
import os
import shutil
from pathlib import Path

from cpg.errors import DataError, GrammarError, WriteError
from cpg.example import Example
from cpg.files import new_folder, write_text
from cpg.grammar.lexicon import format_lexicon
from cpg.grammar.load import load_grammar
from cpg.tables import without_sheet

from ..io.export import export
from ..tasks.schema import FORMAT
from ..tasks.sources import Files
from ..tasks.toml import toml_line
from .corpus import Corpus
from .split import Partition


def write_folder(made: Partition, corpus: Corpus, out: Path) -> None:
    if corpus.describer and not (corpus.task or corpus.grammar_file):
        raise DataError("To write a task folder, give the grammar as the path of its file.")
    report = made.report
    with new_folder(out, last="task.toml") as folder:
        files = {side: write_rows(rows, folder / side) for side, rows in made.rows.items()}
        about = f"{corpus.name}, split by {report['by']}. It tests on {report['held_out']}."
        keys = {"description": about} | _grammar_keys(corpus, folder, out)
        lines = [f"format = {FORMAT}", *(toml_line(key, text) for key, text in keys.items())]
        lines += ["", "[splits]", *(toml_line(side, files[side]) for side in ("train", "test"))]
        if "rest" in files:
            lines.append(f"# The rows that neither side took are in {files['rest']}.")
        if made.induced:
            lines += [
                "",
                "# induced.lark made this split. It has seen the test rows, so it is not used.",
            ]
            write_text(folder / "induced.lark", made.induced.grammar)
            if made.induced.lexicon:
                write_text(folder / "induced-lexicon.tsv", format_lexicon(made.induced.lexicon))
        write_text(folder / "task.toml", "\n".join(lines) + "\n")
        write_text(folder / "split.json", json.dumps(report, indent=1, ensure_ascii=False) + "\n")
        sources = corpus.task.splits.values() if corpus.task else ()
        if any(isinstance(source, Files) and source.password for source in sources):
            write_text(folder / ".gitignore", "*\n")  # Its authors want it kept off the web.


def write_rows(rows: list[Example], stem: Path) -> str:
    """Write TSV, or JSON Lines if a row has what TSV cannot hold, and return the file's name."""
    has_categories = any(row.category for row in rows)
    try:
        (path,) = export({"": rows}, stem.with_suffix(".tsv"), None, {}, categories=has_categories)
    except WriteError:
        raise
    except DataError:
        (path,) = export({"": rows}, stem.with_suffix(".jsonl"), None, {})
    return path.name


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
