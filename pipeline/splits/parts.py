"""The parts of a row that divergence is measured on: its atoms and its compounds.

They come from the input's derivation, from the output's tree, or, failing both, from the words.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from sys import intern
from typing import NamedTuple, Protocol

import regex

from cpg.errors import CPGError, DataError
from cpg.example import Example
from cpg.grammar.parsing.text import composed, is_unspaced
from cpg.trees import Tree, read_tree

from ..execution.progress import progress
from ..execution.workers import Workers, chunks
from ..workspace.describe import Describer

# The Chernoff coefficients of Keysers et al. (2020). The low one asks mostly whether a test
# compound was seen at all, and not how often.
ATOM_ALPHA, COMPOUND_ALPHA = 0.5, 0.1
MEASURES = ("derivations", "outputs", "words")
SAMPLE_ROWS = 200  # This many rows show whether the outputs are trees.

_TOKEN = regex.compile(r"\w+(?:['’]\w+)*|\S")


class Parts(NamedTuple):
    words: list[str]
    atoms: Sequence[str] = ()
    compounds: Sequence[str] = ()  # Each is written `parent > position > child`.
    depth: int | None = None  # None if the row does not parse.


class Measure(Protocol):
    name: str
    atom: str  # What its atoms are called.

    def parts(self, row: Example) -> Parts: ...


@dataclass
class Derivations:
    """An atom is a rule or a word, and a compound is a rule with an atom right under it."""

    describer: Describer
    name: str = "derivations"
    atom: str = "rule"

    def parts(self, row: Example) -> Parts:
        parse = self.describer.parser.try_parse(row.input)
        if parse is None:
            return Parts(tokens(row.input))
        words, derivation, _ = parse
        shape = self.describer.shape(derivation)
        atoms = self.describer.types(shape, words)
        return Parts(words, atoms, self.describer.pairs(derivation, words), shape.depth)


class Outputs:
    """An atom is a symbol, and a compound is a symbol with one of its arguments (Shaw et al.)."""

    name, atom = "outputs", "symbol"

    def parts(self, row: Example) -> Parts:
        tree = _tree(row.output)
        if tree is None:
            return Parts(tokens(row.input))
        nodes = list(tree.nodes())
        compounds = [
            f"{node.symbol}/{len(node.children)} > {position} > {child.symbol}"
            for node in nodes
            for position, child in enumerate(node.children, 1)
        ]
        depth, level = 0, list(tree.children)
        while level:
            depth, level = depth + 1, [child for node in level for child in node.children]
        atoms = list(dict.fromkeys(node.symbol for node in nodes))
        return Parts(tokens(row.input), atoms, compounds, depth)


class Words:
    """An atom is a word of the input, and a compound is two words in a row."""

    name, atom = "words", "word"

    def parts(self, row: Example) -> Parts:
        words = tokens(row.input)
        compounds = [f"{first} {second}" for first, second in pairwise(words)]
        return Parts(words, list(dict.fromkeys(words)), compounds, 0)


def choose_measure(
    name: str | None, describer: Describer | None, sample: Sequence[Example]
) -> Measure:
    """The measure of that name, or by default the first one that these rows allow."""
    if name not in (None, *MEASURES):
        raise DataError(f"There is no measure {name!r}. The measures are {', '.join(MEASURES)}.")
    if describer and name in (None, "derivations"):
        return Derivations(describer)
    if name == "derivations":
        raise DataError("Derivations need a grammar. Give one with --grammar.")
    if name != "words" and outputs_are_trees(sample):
        return Outputs()
    if name == "outputs":
        raise DataError(
            "Most of these outputs are not trees, which are function calls, s-expressions or JSON. "
            "Use the derivations of the inputs instead, as `split --by mcd` does."
        )
    return Words()


def outputs_are_trees(rows: Sequence[Example]) -> bool:
    """Whether most outputs of an evenly spaced sample are trees, and some have branches."""
    sample = rows[:: max(1, len(rows) // SAMPLE_ROWS)]
    trees = [tree for row in sample if (tree := _tree(row.output))]
    return 2 * len(trees) > len(sample) and any(tree.children for tree in trees)


def parts_of(measure: Measure, rows: Iterable[Example], workers: Workers) -> Iterator[Parts]:
    with progress("Counting") as advance:
        for some in workers.map(_parts_of_chunk, chunks(rows, 5_000), shared=measure):
            yield from some
            advance(len(some))


def tokens(text: str) -> list[str]:
    """Words and punctuation marks. In a script with no spaces, each character is a word."""
    found: list[str] = _TOKEN.findall(composed(text))
    if text.isascii():
        return found
    return [each for word in found for each in (word if is_unspaced(word[0]) else [word])]


def _tree(output: str) -> Tree | None:
    try:
        return read_tree(output)
    except CPGError:
        return None


def _parts_of_chunk(measure: Measure, rows: list[Example]) -> list[Parts]:
    """Rows share most of their parts, so each is kept in memory once."""
    found = []
    for row in rows:
        try:
            parts = measure.parts(row)
        except CPGError:  # The sentence is past a limit.
            parts = Parts(tokens(row.input))
        words, atoms, compounds = (list(map(intern, names)) for names in parts[:3])
        found.append(Parts(words, atoms, compounds, parts.depth))
    return found
