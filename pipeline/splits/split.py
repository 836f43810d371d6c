"""Divide rows into a training and a test set, and measure how far apart the two are."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np

from cpg.errors import DataError, LearningError
from cpg.example import Example
from cpg.model.store import digest
from cpg.programs.copy.kind import Copy
from cpg.version import VERSION

from ..execution.workers import Workers
from ..io.export import dataset_dict, frame_of
from ..workspace.describe import Describer
from .corpus import Corpus
from .groups import SIDES, TEST, TRAIN, numbered
from .kinds import KINDS, Kind, Request, Settings
from .parts import Measure, Parts, choose_measure, outputs_are_trees, parts_of, tokens
from .stats import compare, profile

if TYPE_CHECKING:
    import datasets
    import polars as pl

    from cpg.learn.induce.drafts.writing import Draft

DEFAULT_TEST_SHARE = 0.2
# These say which rows a grammar is induced from.
_SHORT_ROWS, _SHORT_WORDS, _ANY_ROWS = 2000, 12, 100
_COMMON_WORDS, _ROWS_A_WORD = 2000, 10


@dataclass(frozen=True, repr=False, eq=False)
class Partition(Mapping[str, "pl.DataFrame"]):
    """A frame for `train`, one for `test`, and one for `rest` if any rows are in neither."""

    rows: dict[str, list[Example]]
    sides: list[str]  # Of each row, in the order in which they were given.
    report: dict[str, Any]
    induced: "Draft | None" = None  # The grammar that it was made with, if that was induced.

    def __getitem__(self, side: str) -> "pl.DataFrame":
        return frame_of(self.rows[side])

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{side} {len(rows):,}" for side, rows in self.rows.items())
        return f"<Partition by {self.report['by']}: {sizes}>"

    def to_datasets(self) -> "datasets.DatasetDict":
        return dataset_dict(self.rows)


def check_request(by: str, settings: Settings) -> Kind:
    if by not in KINDS:
        raise DataError(f"There is no kind of split {by!r}. The kinds are {', '.join(KINDS)}.")
    for name, value in settings.given.items():
        option = "--" + name.replace("_", "-")
        if name not in KINDS[by].takes:
            takers = [other for other, kind in KINDS.items() if name in kind.takes]
            raise DataError(f"{option} goes with --by {' or '.join(takers)}, not with {by}.")
        if isinstance(value, int | float) and not value >= 0:
            raise DataError(f"{option} must not be negative.")
    return KINDS[by]


def split(
    corpus: Corpus,
    by: str,
    test_share: float | None,
    test_size: int | None,
    seed: int,
    settings: Settings,
    workers: Workers,
) -> Partition:
    kind, rows = check_request(by, settings), corpus.rows
    if seed < 0:
        raise DataError("The seed must not be negative.")
    settings = kind.defaults._replace(**settings.given)
    train_size, test_size = _sizes(len(rows), test_share, test_size, settings.train_size)
    measure, induced = _measure(kind, corpus, seed)
    parts = list(parts_of(measure, rows, workers))
    free = _free_rows(kind, corpus, parts)
    if len(free) <= test_size:
        raise DataError(
            f"Only {len(free):,} of the {len(rows):,} rows parse, which is too few for a test set "
            f"of {test_size:,} and a training set."
        )
    train_size = max(1, train_size - (len(rows) - len(free)))
    request = Request(
        [rows[at] for at in free],
        [parts[at] for at in free],
        (train_size, test_size, len(free) - train_size - test_size),
        settings,
        np.random.default_rng(seed),
    )
    if not request.inputs.any():
        raise DataError("All of the rows have one input, so they cannot be split.")
    outcome = kind.choose(request)
    sides = np.full(len(rows), TRAIN)
    sides[free] = outcome.sides
    for side in TRAIN, TEST:
        if side not in sides:
            raise DataError(f"Holding out {outcome.held_out} leaves {SIDES[side]} with no rows.")
    members = {name: np.flatnonzero(sides == side) for side, name in enumerate(SIDES)}
    train, test = (profile(parts[at] for at in members[name]) for name in SIDES[:2])
    divided = {name: [rows[at] for at in some] for name, some in members.items() if len(some)}
    given_grammar = "given" if corpus.describer else None
    report = {
        "by": by,
        "held_out": outcome.held_out,
        "seed": seed,
        "settings": {"test_size": test_size} | settings.given,
        "source": corpus.name,
        "data": digest([row[:3] for row in rows]),
        "grammar": "induced" if induced else given_grammar,
        "version": VERSION,
        "sizes": {name: len(some) for name, some in divided.items()},
    } | compare(train, test, measure)
    del report["rows"]
    report["unseen_atoms"] = report[f"unseen_{measure.atom}s"]
    return Partition(divided, [SIDES[side] for side in sides], report, induced)


def _sizes(
    total: int, test_share: float | None, test_size: int | None, train_size: int | None
) -> tuple[int, int]:
    if total < 2:
        raise DataError("A split needs at least two rows.")
    if test_size is None:
        share = DEFAULT_TEST_SHARE if test_share is None else test_share
        if not 0 < share < 1:
            raise DataError(f"The test share must be between 0 and 1, such as 0.2, not {share:g}.")
        test_size = min(max(round(share * total), 1), total - 1)
    elif test_share is not None:
        raise DataError("Give the test set a share or a size, not both.")
    if not 0 < test_size < total:
        raise DataError(f"The test size must be from 1 to {total - 1:,}, not {test_size:,}.")
    most = total - test_size
    if train_size is not None and not 0 < train_size <= most:
        raise DataError(f"The train size must be from 1 to {most:,}, not {train_size:,}.")
    return train_size or most, test_size


def _measure(kind: Kind, corpus: Corpus, seed: int) -> tuple[Measure, "Draft | None"]:
    """If the kind needs trees that nothing else gives, a grammar is induced, and returned too."""
    name, describer, draft = kind.measure, corpus.describer, None
    if kind.needs_trees and not name and not describer and not outputs_are_trees(corpus.rows):
        name = "derivations"
    if name == "derivations" and not describer:
        from cpg.grammar.from_lark import from_lark
        from cpg.learn.induce.learner import induce_grammar

        try:
            sample = _teaching_sample(corpus.rows, seed)
            draft = induce_grammar(sample, seed=seed, hold_out=False).draft
        except LearningError:
            raise DataError(
                "This kind of split needs a grammar, and none could be induced; `cpg induce` says "
                "why. Give one with --grammar. If the outputs are trees, --by tmcd needs none."
            ) from None
        describer = Describer(from_lark(draft.grammar, "induced.lark", draft.lexicon), Copy())
    return choose_measure(name, describer, corpus.rows), draft


def _teaching_sample(rows: list[Example], seed: int) -> list[Example]:
    """Rows at random, mostly short ones, and the shortest few with each common word.

    Its size does not grow with the data, and long rows would make the search much slower.
    """
    random = Random(seed)
    words = [tokens(row.input) for row in rows]
    by_length = sorted(range(len(rows)), key=lambda at: len(words[at]))
    short = by_length[: max(sum(len(some) <= _SHORT_WORDS for some in words), _SHORT_ROWS)]
    chosen = set(random.sample(short, min(len(short), _SHORT_ROWS)))
    chosen.update(random.sample(by_length, min(len(rows), _ANY_ROWS)))
    counts = Counter(word for some in words for word in some if not word.isdigit())
    wanted = {word: _ROWS_A_WORD for word, _ in counts.most_common(_COMMON_WORDS)}
    for at in by_length:
        if needed := [word for word in words[at] if wanted.get(word)]:
            chosen.add(at)
            wanted.update({word: wanted[word] - 1 for word in needed})
    return [rows[at] for at in sorted(chosen)]


def _free_rows(kind: Kind, corpus: Corpus, parts: list[Parts]) -> list[int]:
    """The others stay in train: rows that are set aside, or lack the tree that the kind needs."""
    set_aside = corpus.task.settings.set_aside if corpus.task else {}
    stays = [
        row.category in set_aside or (kind.needs_trees and its.depth is None)
        for row, its in zip(corpus.rows, parts)
    ]
    inputs = numbered(" ".join(its.words) for its in parts)
    free: list[int] = np.flatnonzero(~np.isin(inputs, inputs[stays])).tolist()
    return free
