"""The kinds of split. Each gives every row a side, and says what it held out."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from cpg.errors import DataError
from cpg.example import Example
from cpg.grammar.parsing.text import fold

from .anneal import Problem, anneal
from .groups import TEST, TRAIN, Ints, count_matrix, joined, numbered, random_sides
from .parts import Parts, tokens

MCD_ATOM_DIVERGENCE = 0.02  # The bound of Keysers et al. (2020).
# A number or a quoted string. A string before a colon is a key, and not a value.
_LITERAL = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|(?<!\w)'[^']*+')(?P<key>\s*+:)?|\b\d[\d.]*+\b""")
# The value of a key, if it is a string that starts with a letter, such as the name of an intent.
_NAMED_VALUE = re.compile(r"""(?<=["']):\s*+(?P<string>"[^\W\d][^"\\]*+"|'[^\W\d][^'\\]*+')""")


class Settings(NamedTuple):
    """What only some kinds take. None leaves the choice to the kind."""

    train_size: int | None = None
    length_of: str | None = None
    word: str | None = None
    keep: int | None = None
    pair: str | None = None
    max_atom_divergence: float | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


@dataclass(frozen=True)
class Request:
    rows: Sequence[Example]
    parts: Sequence[Parts]
    sizes: tuple[int, int, int]  # Of train, test and the rest.
    settings: Settings
    rng: np.random.Generator

    @cached_property
    def inputs(self) -> Ints:
        """Rows with equal inputs have one number."""
        return numbered(" ".join(parts.words) for parts in self.parts)

    def with_equal_inputs(self, rows: Iterable[int]) -> Ints:
        """The sides, if these rows and those with the same inputs are the test set."""
        return np.where(np.isin(self.inputs, self.inputs[list(rows)]), TEST, TRAIN)


class Outcome(NamedTuple):
    sides: Ints  # Of each row.
    held_out: str  # What the test set is, in words.


def _random(request: Request) -> Outcome:
    return Outcome(_at_random(request, request.inputs), "inputs drawn at random")


def _template(request: Request) -> Outcome:
    groups = joined(request.inputs, numbered(templates(request.rows)))
    if not groups.any():
        raise DataError("All of the outputs have one template, so none can be held out.")
    sides = _at_random(request, groups)
    count = len(np.unique(groups[sides == TEST]))
    return Outcome(sides, f"{count:,} of the {groups.max() + 1:,} templates of the outputs")


def templates(rows: Sequence[Example]) -> list[tuple[str, ...]]:
    """Each output with a blank for every run of numbers, quoted strings and copied words.

    A word counts as copied if every row that has it in its output also has it in its input.
    """
    labels = _labels(rows)

    def blanked(literal: re.Match[str]) -> str:
        if literal["key"]:
            return literal[0]
        return labels.get(literal[0], "0")

    texts = (_LITERAL.sub(blanked, row.output) for row in rows)
    outputs = list(map(tokens, texts))
    own: set[str] = set()
    for row, output in zip(rows, outputs):
        given = {"0", *map(fold, tokens(row.input))}
        own.update(token for token in set(output) - own if fold(token) not in given)
    found = []
    for output in outputs:
        runs = groupby(output, own.__contains__)
        found.append(tuple(each for is_own, run in runs for each in (run if is_own else [""])))
    return found


def _labels(rows: Sequence[Example]) -> dict[str, str]:
    """The strings that JSON outputs have in place of names, each with a word to stand for it.

    Such a string is the value of a key in several rows, and is not always copied from the input.
    """
    uses: Counter[str] = Counter()
    uncopied = set()
    for row in rows:
        for string in dict.fromkeys(_NAMED_VALUE.findall(row.output)):
            uses[string] += 1
            if fold(string[1:-1]) not in fold(row.input):
                uncopied.add(string)
    labels = [string for string, count in uses.items() if count > 1 and string in uncopied]
    return {string: f"_label_{number}" for number, string in enumerate(labels)}


def _at_random(request: Request, groups: Ints) -> Ints:
    return random_sides(np.bincount(groups), request.sizes, request.rng)[groups]


def _length(request: Request) -> Outcome:
    column = request.settings.length_of or "output"
    if column not in ("input", "output"):
        raise DataError(f"The length is that of the input or the output, not of {column!r}.")
    lengths = [len(tokens(getattr(row, column))) for row in request.rows]
    sides, most = _greatest(request, lengths, f"{column} length")
    return Outcome(sides, f"the {column}s of more than {most:,} tokens")


def _depth(request: Request) -> Outcome:
    sides, most = _greatest(request, [parts.depth or 0 for parts in request.parts], "depth")
    return Outcome(sides, f"the rows with a depth of more than {most:,}")


def _greatest(request: Request, values: list[int], what: str) -> tuple[Ints, int]:
    """Cut between two values, as near to the size as that allows. Also give the last in train."""
    of_input = np.zeros(request.inputs.max() + 1, np.int64)
    np.maximum.at(of_input, request.inputs, values)
    levels, counts = np.unique(of_input[request.inputs], return_counts=True)
    if len(levels) == 1:
        raise DataError(f"Every row has the {what} {levels[0]}, so that cannot split them.")
    above = len(values) - np.cumsum(counts)[:-1]
    most = int(levels[abs(above - request.sizes[TEST]).argmin()])
    return np.where(of_input[request.inputs] > most, TEST, TRAIN), most


def _word(request: Request) -> Outcome:
    sentences = [tokens(fold(" ".join(parts.words))) for parts in request.parts]
    having = _rows_with(sentences)
    word = request.settings.word
    if word is None:
        word = _likely_word(request, having, {each[0] for each in sentences if len(each) == 1})
    phrase = " ".join(tokens(fold(word)))
    rows = [at for at, words in enumerate(sentences) if f" {phrase} " in f" {' '.join(words)} "]
    if not rows:
        raise _not_found(f"No input has {word!r}.", phrase, having)
    shortest = sorted(rows, key=lambda at: len(sentences[at]))
    keep = 1 if request.settings.keep is None else request.settings.keep
    kept = list(dict.fromkeys(request.inputs[shortest]))[:keep]
    sides = request.with_equal_inputs(rows)
    sides[np.isin(request.inputs, kept)] = TRAIN
    if not keep:
        return Outcome(sides, f"the inputs with {word!r}")
    but = repr(request.rows[shortest[0]].input) if keep == 1 else f"the shortest {keep:,}"
    return Outcome(sides, f"the inputs with {word!r}, except for {but}")


def _likely_word(request: Request, having: dict[str, list[int]], alone: set[str]) -> str:
    """The word in the nearest number of rows, or one in about as many that is a whole input.

    Such a word can be taught with no context at all, as `jump` is in SCAN.
    """
    candidates = [
        word
        for word in _nearest_first(request, having)
        if word[0].isalnum() and np.ptp(request.inputs[having[word]]) > 0
    ]
    if not candidates:
        raise DataError("No word is in several inputs and not in all, so none can be held out.")
    for word in candidates:
        if word in alone and 0.5 <= len(having[word]) / request.sizes[TEST] <= 2:
            return word
    return candidates[0]


def _pair(request: Request) -> Outcome:
    having = _rows_with(parts.compounds for parts in request.parts)
    pair = request.settings.pair
    if pair is None:
        pair = _pair_that_spares_atoms(request, having)
    wanted = " ".join(pair.split())
    matching = [name for name in having if wanted in _spellings(name)]
    if not matching:
        raise _not_found(f"No row has the pair {pair!r}.", wanted, having)
    rows = (at for name in matching for at in having[name])
    return Outcome(request.with_equal_inputs(rows), f"the rows with the pair {wanted}")


def _pair_that_spares_atoms(request: Request, having: dict[str, list[int]]) -> str:
    """The pair in the nearest number of rows, of those that leave every atom in training."""
    every = Counter(atom for parts in request.parts for atom in parts.atoms)
    candidates = _nearest_first(request, having)
    if not candidates:
        raise DataError("No pair is in only some of the rows, so none can be held out.")
    for pair in candidates:
        held = Counter(atom for at in having[pair] for atom in request.parts[at].atoms)
        if all(count < every[atom] for atom, count in held.items()):
            return pair
    return candidates[0]


def _spellings(compound: str) -> set[str]:
    """A user may leave out the position, and a symbol's number of arguments."""
    parent, position, child = re.split(r" > (\d+) > ", compound, maxsplit=1)
    parents = parent, re.sub(r"/\d+$", "", parent)
    return {f"{name} > {middle}{child}" for name in parents for middle in ("", f"{position} > ")}


def _rows_with(names: Iterable[Sequence[str]]) -> dict[str, list[int]]:
    having = defaultdict(list)
    for at, some in enumerate(names):
        for name in dict.fromkeys(some):
            having[name].append(at)
    return having


def _nearest_first(request: Request, having: dict[str, list[int]]) -> list[str]:
    """The names that some rows lack, by how near their rows come to the size. Ties are random."""
    names = [name for name in sorted(having) if len(having[name]) < len(request.rows)]
    shuffled = [names[at] for at in request.rng.permutation(len(names))]
    return sorted(shuffled, key=lambda name: abs(len(having[name]) - request.sizes[TEST]))


def _not_found(message: str, name: str, known: Iterable[str]) -> DataError:
    near = get_close_matches(name, list(known), 3)
    return DataError(f"{message} The nearest: {'; '.join(near)}." if near else message)


def _most_divergent(request: Request) -> Outcome:
    groups, bound = request.inputs, request.settings.max_atom_divergence
    problem = Problem(
        count_matrix(groups, [parts.atoms for parts in request.parts]),
        count_matrix(groups, [parts.compounds for parts in request.parts]),
        np.bincount(groups),
        request.sizes,
        1.0 if bound is None else bound,
    )
    return Outcome(anneal(problem, request.rng)[groups], "rows with other compounds than train's")


class Kind(NamedTuple):
    choose: Callable[[Request], Outcome]
    takes: tuple[str, ...] = ()  # Among the settings.
    needs_trees: bool = False
    measure: str | None = None  # The only one that it works with.
    defaults: Settings = Settings()


_SEARCH = ("train_size", "max_atom_divergence")
KINDS = {
    "random": Kind(_random, ("train_size",)),
    "length": Kind(_length, ("length_of",)),
    "template": Kind(_template, ("train_size",)),
    "word": Kind(_word, ("word", "keep")),
    "pair": Kind(_pair, ("pair",), needs_trees=True),
    "depth": Kind(_depth, needs_trees=True),
    "tmcd": Kind(_most_divergent, _SEARCH, True, "outputs"),
    "mcd": Kind(
        _most_divergent,
        _SEARCH,
        True,
        "derivations",
        Settings(max_atom_divergence=MCD_ATOM_DIVERGENCE),
    ),
}
