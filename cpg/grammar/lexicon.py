"""The lexicon file: a word, its class and optionally its lemma on each line."""

import re
from itertools import dropwhile

from cpg.errors import DataError, GrammarError
from cpg.files import StrPath
from cpg.tables import COMMAS, QUOTED_TSV, SEMICOLONS, TSV, read_rows, require_text

Lexicon = dict[str, dict[str, str | None]]  # Class to word to lemma.

HEADER = ["word", "class", "lemma"]
_CLASS = re.compile(r"_?[A-Z][A-Z0-9_]*")  # This is how Lark spells a terminal.


def read_lexicon(path: StrPath) -> Lexicon:
    """A header, which is optional, may put the columns in another order, among others."""
    lexicon: Lexicon = {}
    columns = HEADER
    try:
        rows = list(read_rows(path, [TSV, QUOTED_TSV, COMMAS, SEMICOLONS], _fits, "# "))
        table = list(dropwhile(lambda row: not any(row[1][1:]), rows))
        if table and _is_header(table[0][1]):  # The lines of one cell above it are a title.
            rows = table
        for line, cells in rows:
            if len(cells) == 1:  # The line was typed with spaces.
                cells = cells[0].split()
            if _is_header(cells):
                columns = [cell.lower() for cell in cells]
                continue
            used = [dict(zip(columns, cells)).get(column, "") for column in HEADER]
            require_text(used, path, line)
            word, name, lemma = (" ".join(cell.split()) for cell in used)
            name = name.upper()
            if not word or not _CLASS.fullmatch(name) or any(cells[len(columns) :]):
                raise DataError(
                    f"{path}, line {line}: expected a word, its class and optionally its lemma, "
                    f"separated by tabs, but found {' '.join(cells)[:80]!r}. "
                    "Start a comment with '# '."
                )
            if lexicon.setdefault(name, {}).setdefault(word, lemma or None) != (lemma or None):
                raise DataError(f"{path}, line {line}: {word!r} already has a lemma as {name}.")
    except DataError as problem:
        raise GrammarError(str(problem)) from None
    return lexicon


def _is_header(cells: list[str]) -> bool:
    return {"word", "class"} <= {cell.lower() for cell in cells}


def _fits(cells: list[str]) -> bool:
    """A word may itself be a comma or a quote, so the class is what tells the separator."""
    return bool(cells[0]) and any(_CLASS.fullmatch(cell.upper()) for cell in cells[1:])


def format_lexicon(lexicon: Lexicon) -> str:
    rows = [
        [word, name, *([lemma] if lemma else [])]
        for name, words in lexicon.items()
        for word, lemma in sorted(words.items())
    ]
    return "".join("\t".join(row) + "\n" for row in [HEADER, *rows])
