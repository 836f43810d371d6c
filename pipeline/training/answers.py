"""The files that `cpg ask` works with: sentences to pick from, and the answers so far."""

from collections.abc import Iterable, Iterator
from heapq import nsmallest
from pathlib import Path

from cpg.errors import DataError
from cpg.example import Example
from cpg.files import read_text, write_text
from cpg.grammar.grammar import Grammar
from cpg.grammar.parsing.parser import Parser
from cpg.learn.cases import Case, parse_cases

from ..io.read import read_examples

MOST_SENTENCES = 30_000  # Of a file of unlabelled ones, the shortest.


def read_candidates(source: str, grammar: Grammar) -> tuple[list[Case], list[Example]]:
    """The shortest distinct sentences: those that parse, and those that do not."""
    rows = _distinct(read_examples(source, unlabelled=True))
    shortest = nsmallest(MOST_SENTENCES, rows, key=lambda row: len(row.input.split()))
    cases, unparsed = parse_cases(shortest, Parser(grammar), len(shortest))
    if not cases:
        raise DataError(f"No sentence in {source} parses.")
    return cases, unparsed


def _distinct(rows: Iterable[Example]) -> Iterator[Example]:
    """Only recent sentences are remembered, as the file may be larger than memory."""
    recent: set[str] = set()
    for row in rows:
        if row.input not in recent:
            if len(recent) == 10 * MOST_SENTENCES:
                recent.clear()
            recent.add(row.input)
            yield row._replace(output="")


def read_answers(path: Path) -> list[Example]:
    is_blank = not path.exists() or (path.is_file() and not path.read_bytes().strip())
    return [] if is_blank else list(read_examples(path))


def add_answer(path: Path, sentence: str, answer: str) -> None:
    lines = read_text(path).rstrip("\n").splitlines() if path.exists() else []
    more_columns = "\t" * (lines[0].count("\t") - 1) if lines else ""
    write_text(path, "\n".join([*lines, f"{sentence}\t{answer}{more_columns}\n"]))
