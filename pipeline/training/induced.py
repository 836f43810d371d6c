"""The rows from which a grammar is induced, and the task folder that holds the result."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from cpg.example import Example
from cpg.files import new_folder, write_text
from cpg.grammar.lexicon import format_lexicon, read_lexicon
from cpg.learn.induce.learner import Induction
from cpg.programs.copy.kind import Copy
from cpg.programs.substitution.kind import Substitution

from ..splits.folder import write_rows
from ..tasks.schema import FORMAT
from ..tasks.task import TRAIN, Task
from ..tasks.toml import toml_line
from ..workspace.workspace import Workspace


def training_rows(task: Task, space: Workspace) -> Iterable[Example]:
    """The training split as it is. A grammar is read only if it generates the rows."""
    if TRAIN in task.splits and TRAIN not in space.swaps(task):
        return task.splits[TRAIN].rows(space.raw)
    return space.training_rows(task)


def write_task(result: Induction, rows: Sequence[Example], name: str, out: Path) -> None:
    """It trains on the rows that taught the model, so running it gives that model again."""
    draft, semantics = result.draft, result.model.semantics
    used = {*result.examples, *result.unexplained}
    with new_folder(out, last="task.toml") as folder:
        write_text(folder / "grammar.lark", draft.grammar)
        lines = [f"format = {FORMAT}"]
        lines.append(toml_line("description", f"A grammar induced from {name}."))
        lines.append(
            toml_line("supplied", "a grammar that was induced from the rows of both splits")
        )
        lines.append(toml_line("grammar", "grammar.lark"))
        if draft.lexicon:
            write_text(folder / "lexicon.tsv", format_lexicon(draft.lexicon))
            lines.append(toml_line("lexicon", "lexicon.tsv"))
        if result.programs:
            write_text(folder / "programs.txt", result.programs)
            lines.append(toml_line("programs_file", "programs.txt"))
        if isinstance(semantics, Substitution):
            tables = [
                f"[{name}]\n{toml_line('terms', terms)}\n{toml_line('objects', objects)}\n"
                for name, (terms, objects, _) in draft.dictionary.items()
            ]
            write_text(folder / "dictionary.toml", "\n".join(tables))
            keys = {"kind": "substitution", "dictionary": "dictionary.toml"}
            keys |= asdict(semantics.layout)
            lines += ["", "[programs]", *(toml_line(*each) for each in keys.items() if each[1])]
        elif isinstance(semantics, Copy) and semantics != Copy():
            lines += ["", "[programs]", *(toml_line(*each) for each in asdict(semantics).items())]
        lines += ["", "[splits]", toml_line(TRAIN, write_rows(result.examples, folder / TRAIN))]
        if rest := [row for row in rows if row not in used]:
            lines.append(toml_line("rest", write_rows(rest, folder / "rest")))
        if result.unexplained:
            file = write_rows(result.unexplained, folder / "unexplained")
            lines.append(f"# The rows that no general rule explains are in {file}.")
        write_text(folder / "task.toml", "\n".join(lines) + "\n")


def write_weighted_task(
    rows: Sequence[Example], lexicon: Path | None, name: str, out: Path
) -> None:
    """A weighted model has no grammar to write, so this is its rows and its names."""
    with new_folder(out, last="task.toml") as folder:
        lines = [f"format = {FORMAT}", toml_line("description", f"The rows of {name}.")]
        lines.append(toml_line("learner", "weighted"))
        if lexicon:
            write_text(folder / "lexicon.tsv", format_lexicon(read_lexicon(lexicon)))
            lines.append(toml_line("lexicon", "lexicon.tsv"))
        lines += ["", "[splits]", toml_line(TRAIN, write_rows(list(rows), folder / TRAIN))]
        write_text(folder / "task.toml", "\n".join(lines) + "\n")
