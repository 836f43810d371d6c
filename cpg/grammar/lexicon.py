"""The lexicon file: a word, its class and optionally its lemma on each line."""

import re

from cpg.errors import GrammarError
from cpg.files import StrPath, read_text

Lexicon = dict[str, dict[str, str | None]]  # Class to word to lemma.

HEADER = ["word", "class", "lemma"]


def read_lexicon(path: StrPath) -> Lexicon:
    lexicon: Lexicon = {}
    for number, line in enumerate(read_text(path, GrammarError).split("\n"), 1):
        if not line.strip(" \t,;") or line.startswith("# "):
            continue
        # A word may itself be a comma, so the separator is what stands before the class.
        separator = "\t" if "\t" in line else r"[,;]" if re.search(r"\S[,;]", line) else " +"
        cells = [cell.strip() for cell in re.split(separator, line.strip())]
        while not cells[-1]:
            cells.pop()
        if [cell.lower() for cell in cells] in (HEADER, HEADER[:2]):
            continue
        if len(cells) not in (2, 3) or not all(cells):
            raise GrammarError(
                f"{path}, line {number}: expected a word, its class and optionally its lemma, "
                f"separated by tabs, but found {line.strip()[:80]!r}. Start a comment with '# '."
            )
        word, name, lemma = cells[0], cells[1].upper(), cells[2] if cells[2:] else None
        if lexicon.setdefault(name, {}).setdefault(word, lemma) != lemma:
            raise GrammarError(f"{path}, line {number}: {word!r} already has a lemma as {name}.")
    return lexicon


def format_lexicon(lexicon: Lexicon) -> str:
    rows = [
        [word, name, *([lemma] if lemma else [])]
        for name, words in lexicon.items()
        for word, lemma in sorted(words.items())
    ]
    return "".join("\t".join(row) + "\n" for row in [HEADER, *rows])
