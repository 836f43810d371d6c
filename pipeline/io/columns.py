"""Which columns of a table hold the input, the output and the category."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cpg.errors import DataError

# The first name of each list is preferred. If a header has two of the others, it is ambiguous.
INPUTS = (
    "input", "source", "src", "sentence", "command", "utterance", "question", "query", "text",
)  # fmt: skip
OUTPUTS = (
    "output", "target", "tgt", "action", "logical_form", "lf", "translation", "gold", "reference",
    "answer",
)  # fmt: skip
PREDICTIONS = ("prediction", "predicted", "predicted_output", "pred", "hypothesis")
CATEGORIES = ("category", "gen_type", "generalization_type")
# Columns of these names are taken for predictions only if the user chooses them.
NOT_PREDICTIONS = (*CATEGORIES, "id", "index", "line", "error")
GOLD = ("gold", "reference", "expected", "label")

# A record holds an input, an output, a category and a line. The input is None where predictions
# come without one, and the output is None where a system refused to predict one.
Record = tuple[str | None, str | None, str, int]


class Columns(NamedTuple):
    input: int | None
    output: int | None
    category: int | None = None


@dataclass(frozen=True)
class Wanted:
    """What a caller wants from a table: sentences need no output, and predictions no input."""

    kind: Literal["examples", "sentences", "predictions"]
    input_column: str | None = None
    output_column: str | None = None
    is_gold: bool = False  # Whether the predictions are the right outputs.

    @property
    def chose_columns(self) -> bool:
        return bool(self.input_column or self.output_column)

    @property
    def names(self) -> list[str]:
        """The columns that were chosen by name, which only a header can give."""
        options = (self.input_column, self.output_column)
        return [option for option in options if option and _number(option) is None]

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether the row is surely a header, as it names all that is needed."""
        has_input = bool(_matches(cells, INPUTS))
        has_output = bool(_matches(cells, OUTPUTS + PREDICTIONS))
        return (
            bool(_matches(cells, self.names))
            or (has_input and (has_output or self.kind == "sentences"))
            or (self.kind == "predictions" and bool(_matches(cells, PREDICTIONS)))
        )

    def count_names(self, cells: Sequence[str]) -> int:
        return len(_matches(cells, [*INPUTS, *OUTPUTS, *PREDICTIONS, *self.names]))

    def by_name(self, names: Sequence[str], where: str) -> Columns:
        """The columns under a header. `where` is the file and line, for messages."""
        source = _chosen(self.input_column, names, where)
        target = _chosen(self.output_column, names, where)
        if source is None:
            source = _known(names, INPUTS, target, where, "--input-column")
        if source is None and self.kind != "predictions":
            raise _unnamed("input", names, where)
        if self.kind == "sentences":
            return Columns(source, None)
        if target is None and self.kind == "predictions":
            target = _prediction(names, source, where)
        for known in OUTPUTS, PREDICTIONS:
            if target is None:
                target = _known(names, known, source, where, "--output-column")
        if target is None:
            raise _unnamed("output", names, where)
        categories = [i for i in _matches(names, CATEGORIES) if i not in (source, target)]
        return _distinct(Columns(source, target, categories[0] if categories else None), where)

    def by_position(self, width: int, where: str) -> Columns:
        """The columns of a table with no header."""
        if self.names:
            raise DataError(f"{where}: there is no header with a column {self.names[0]!r}.")
        source = _chosen(self.input_column, [""] * width, where)
        target = _chosen(self.output_column, [""] * width, where)
        if width == 1 and self.kind != "examples":
            return Columns(0, None) if self.kind == "sentences" else Columns(None, 0)
        if width == 1:
            raise DataError(f"{where}: there is one field, but an input and an output are needed.")
        if width > 2 and target is None and self.kind == "predictions":
            numbers = [str(index + 1) for index in range(width) if index != (source or 0)]
            raise _unsure_of_predictions(f"columns {', '.join(numbers[:20])}", where)
        if width > 3 and not self.chose_columns:
            raise DataError(
                f"{where}: there are {width} fields and no known header. "
                "Choose two with --input-column and --output-column."
            )
        if source is None:
            source = 1 if target == 0 else 0
        if target is None:
            target = 0 if source == 1 else 1
        has_category = width == 3 and 2 not in (source, target)
        return _distinct(Columns(source, target, 2 if has_category else None), where)


def may_be_header(cells: Sequence[str]) -> bool:
    """Whether a first row has a known name. A third cell, as a category, may be any word."""
    named = _matches(cells, INPUTS + OUTPUTS + PREDICTIONS)
    return bool(_matches(cells, CATEGORIES)) or any(index != 2 for index in named)


def _key(name: str) -> str:
    """The name without its case, punctuation or plural."""
    return (re.sub(r"[\W_]+", "", name.casefold()) or name.strip()).removesuffix("s")


def _matches(names: Sequence[str], known: Sequence[str]) -> list[int]:
    """The positions of the names that are among the known ones."""
    keys = {_key(name) for name in known}
    # A name is a few words; "target ( )" and "?query" are data.
    return [
        index
        for index, name in enumerate(names)
        if name in known or (re.fullmatch(r"\s*\w[\w\s-]*:?\s*", name) and _key(name) in keys)
    ]


def _number(option: str) -> int | None:
    return int(option) if re.fullmatch(r"-?[0-9]{1,9}", option) else None


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:20]) or "none"


def _chosen(option: str | None, names: Sequence[str], where: str) -> int | None:
    """The column that the user chose, by name or by number."""
    if not option:
        return None
    if (number := _number(option)) is not None:
        if not 1 <= number <= len(names):
            raise DataError(f"{where}: there is no column {number}; they are 1 to {len(names)}.")
        return number - 1
    found = [i for i, name in enumerate(names) if name == option] or _matches(names, [option])
    if len(found) != 1:
        amount = "more than one" if found else "no"
        raise DataError(f"{where}: there is {amount} column {option!r} among {_listed(names)}.")
    return found[0]


def _known(
    names: Sequence[str], known: Sequence[str], taken: int | None, where: str, option: str
) -> int | None:
    """The one column that has a known name, apart from the one that is taken."""
    for group in known[:1], known:
        found = [index for index in _matches(names, group) if index != taken]
        if len(found) > 1:
            raise DataError(
                f"{where}: each of {_listed([names[i] for i in found])} could be the {known[0]}. "
                f"Choose one with {option}."
            )
        if found:
            return found[0]
    return None


def _prediction(names: Sequence[str], source: int | None, where: str) -> int:
    """The one column that is named as a prediction, or else the only one that could be."""
    ruled_out = {source, *_matches(names, NOT_PREDICTIONS)}
    others = [index for index, name in enumerate(names) if name and index not in ruled_out]
    found = _matches(names, PREDICTIONS) or others
    if len(found) != 1 or found[0] in _matches(names, GOLD):
        raise _unsure_of_predictions(_listed([names[index] for index in found] or names), where)
    return found[0]


def _unnamed(role: str, names: Sequence[str], where: str) -> DataError:
    return DataError(
        f"{where}: cannot tell which column is the {role} among {_listed(names)}. "
        f"Name it with --{role}-column, or use the header 'input' and 'output'."
    )


def _unsure_of_predictions(candidates: str, where: str) -> DataError:
    return DataError(
        f"{where}: cannot tell which column holds the predictions, among {candidates}. "
        "Choose one with --output-column, or call it 'prediction' in a header."
    )


def _distinct(columns: Columns, where: str) -> Columns:
    if columns.input == columns.output:
        raise DataError(f"{where}: the input and the output cannot be the same column.")
    return columns
