"""The rows to split, with their grammar if they have one: from files, a task, or memory."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from cpg import limits
from cpg.errors import DataError, LimitError
from cpg.example import Example
from cpg.files import StrPath
from cpg.grammar.grammar import Grammar
from cpg.grammar.load import load_grammar
from cpg.programs.copy.kind import Copy

from ..io.memory import given_splits
from ..io.read import read_examples
from ..tasks.task import Task, is_task, load_task
from ..workspace.build import build, describer_of
from ..workspace.describe import Describer
from ..workspace.workspace import Workspace

Rows = StrPath | Iterable[Any]


@dataclass(frozen=True)
class Corpus:
    name: str
    rows: list[Example]
    describer: Describer | None = None
    task: Task | None = None
    grammar_file: Path | None = None
    lexicon_file: Path | None = None


def open_corpus(
    sources: Sequence[Rows],
    space: Workspace,
    grammar: Grammar | StrPath | None = None,
    lexicon: StrPath | None = None,
    **columns: Any,
) -> Corpus:
    """Pool the sources, or all the splits of a task."""
    names = [source for source in sources if isinstance(source, str | os.PathLike)]
    if lexicon and not isinstance(grammar, str | os.PathLike):
        raise DataError("A lexicon goes with a grammar file.")
    if any(map(is_task, names)):
        if len(sources) > 1 or grammar or any(columns.values()):
            raise DataError("A task names its own rows and grammar, so give no others with it.")
        task = load_task(names[0])
        rows = _limited(row for split in build(task, space).values() for row in split.examples())
        return Corpus(task.name, rows, describer_of(task), task)
    grammar_file = None
    if isinstance(grammar, str | os.PathLike):
        grammar_file, grammar = Path(grammar), load_grammar(grammar, lexicon)
    return Corpus(
        " and ".join(Path(name).name for name in names) or "rows given in Python",
        _limited(row for source in sources for row in rows_in(source, **columns)),
        Describer(grammar, Copy()) if grammar else None,
        None,
        grammar_file,
        Path(lexicon) if lexicon else None,
    )


def rows_in(source: Rows, unlabelled: bool = False, **columns: Any) -> Iterator[Example]:
    """The rows of a file, of a list, frame or Dataset, or of every split of a DatasetDict."""
    if isinstance(source, str | os.PathLike):
        return read_examples(source, unlabelled=unlabelled, **columns)
    return chain(*given_splits(source, "", "input" if unlabelled else None).values())


def _limited(rows: Iterable[Example]) -> list[Example]:
    found = list(islice(rows, limits.SPLIT_ROWS + 1))
    if len(found) > limits.SPLIT_ROWS:
        raise LimitError(f"There are more than {limits.SPLIT_ROWS:,} rows to split.")
    return found
