"""The lexicon file: a word, its class and optionally its lemma on each line."""

import csv
import re
from contextlib import suppress

from cpg.errors import GrammarError
from cpg.files import StrPath, read_text

Lexicon = dict[str, dict[str, str | None]]  # Class to word to lemma.

HEADER = ["word", "class", "lemma"]
_CLASS = re.compile(r"_?[A-Z][A-Z0-9_]*")  # As Lark spells a terminal.


def read_lexicon(path: StrPath) -> Lexicon:
    """A header, which is optional, may put the columns in another order, among others."""
    lexicon: Lexicon = {}
    header: list[str] = []
    for number, line in enumerate(read_text(path, GrammarError).split("\n"), 1):
        if not line.replace(",", "").replace(";", "").strip() or line.startswith("# "):
            continue
        cells = _cells(line)
        if {"word", "class"} <= set(titles := [cell.lower() for cell in cells]):
            header = titles
            continue
        columns = header or HEADER
        row = dict(zip(columns, cells))
        word, name, lemma = row.get("word"), row.get("class", "").upper(), row.get("lemma") or None
        if not word or not _CLASS.fullmatch(name) or any(cells[len(columns) :]) or "\0" in line:
            raise GrammarError(
                f"{path}, line {number}: expected a word, its class and optionally its lemma, "
                f"separated by tabs, but found {line.strip()[:80]!r}. Start a comment with '# '."
            )
        if lexicon.setdefault(name, {}).setdefault(word, lemma) != lemma:
            raise GrammarError(f"{path}, line {number}: {word!r} already has a lemma as {name}.")
    return lexicon


def _cells(line: str) -> list[str]:
    # A word may itself be a comma, so the separator is what stands before the class.
    separator = re.search(r"\t", line) or re.search(r'(?<=\S)[,;](?= *"?\w)', line)
    if not separator:
        return line.split()
    cells = line.split(separator[0])
    # Between tabs a quote is text, unless a spreadsheet has quoted the class too.
    if '"' in line and (separator[0] != "\t" or re.match(r'".*"\t"', line)):
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator[0], skipinitialspace=True))
    return [" ".join(cell.split()) for cell in cells]


def format_lexicon(lexicon: Lexicon) -> str:
    rows = [
        [word, name, *([lemma] if lemma else [])]
        for name, words in lexicon.items()
        for word, lemma in sorted(words.items())
    ]
    return "".join("\t".join(row) + "\n" for row in [HEADER, *rows])
