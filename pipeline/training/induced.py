"""The task folder that holds an induced grammar."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cpg.example import Example
from cpg.files import new_folder, write_text
from cpg.grammar.lexicon import format_lexicon, read_lexicon
from cpg.learn.induce.learner import Induction
from cpg.programs.copy.kind import Copy
from cpg.programs.substitution.kind import Substitution

from ..tasks.task import TRAIN
from ..tasks.writing import toml_text, write_rows, write_task_file


def write_task(result: Induction, rows: Sequence[Example], name: str, out: Path) -> None:
    """It trains on the rows that taught the model, so running it gives that model again."""
    draft, semantics = result.draft, result.model.semantics
    used = {*result.examples, *result.unexplained}
    keys: dict[str, Any] = {
        "description": f"A grammar induced from {name}.",
        "supplied": "a grammar that was induced from the rows of both splits",
        "grammar": "grammar.lark",
    }
    with new_folder(out, last="task.toml") as folder:
        write_text(folder / "grammar.lark", draft.grammar)
        if draft.lexicon:
            write_text(folder / "lexicon.tsv", format_lexicon(draft.lexicon))
            keys["lexicon"] = "lexicon.tsv"
        if result.programs:
            write_text(folder / "programs.txt", result.programs)
            keys["programs_file"] = "programs.txt"
        if isinstance(semantics, Substitution):
            tables = {
                word_class: {"terms": entry.terms, "objects": entry.objects}
                for word_class, entry in draft.dictionary.items()
            }
            write_text(folder / "dictionary.toml", toml_text(tables))
            layout = {key: value for key, value in asdict(semantics.layout).items() if value}
            keys["programs"] = {"kind": "substitution", "dictionary": "dictionary.toml", **layout}
        elif isinstance(semantics, Copy) and semantics != Copy():
            keys["programs"] = asdict(semantics)
        keys["splits"] = {TRAIN: write_rows(result.examples, folder / TRAIN)}
        if rest := [row for row in rows if row not in used]:
            keys["splits"]["rest"] = write_rows(rest, folder / "rest")
        comments = []
        if result.unexplained:
            file = write_rows(result.unexplained, folder / "unexplained")
            comments.append(f"The rows that no general rule explains are in {file}.")
        write_task_file(folder, keys, comments)


def write_weighted_task(
    rows: Sequence[Example], lexicon: Path | None, name: str, out: Path
) -> None:
    """A weighted model has no grammar to write, so this is its rows and its names."""
    keys: dict[str, Any] = {"description": f"The rows of {name}.", "learner": "weighted"}
    with new_folder(out, last="task.toml") as folder:
        if lexicon:
            write_text(folder / "lexicon.tsv", format_lexicon(read_lexicon(lexicon)))
            keys["lexicon"] = "lexicon.tsv"
        keys["splits"] = {TRAIN: write_rows(rows, folder / TRAIN)}
        write_task_file(folder, keys)
