"""Rows and predictions that are given in Python: lists, frames and datasets."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from cpg.errors import CPGError, DataError
from cpg.example import Example, examples_of
from cpg.tables import frame_rows

# The column that a row stands for if it is only a string. With None, a string is an error.
Bare = Literal["input", "output"] | None


def given_splits(data: Iterable[Any], name: str, bare: Bare = None) -> dict[str, Iterator[Example]]:
    """The splits of a dict or a DatasetDict. Other rows are one split with this name."""
    splits = data if isinstance(data, Mapping) else {name: data}
    return {key: given_examples(rows, bare) for key, rows in splits.items()}


def given_examples(data: Iterable[Any], bare: Bare = None) -> Iterator[Example]:
    def whole(row: object) -> object:
        return {"input": "", "output": "", bare: row} if bare and isinstance(row, str) else row

    return examples_of(map(whole, frame_rows(data)))


def given_predictions(data: Iterable[Any]) -> Iterator[tuple[str | None, str | None]]:
    """Yield what `read_predictions` would. An error, as `translate_many` gives, is a refusal."""
    for item in frame_rows(data):
        match item:
            case {"input": str(text), "prediction": output} | (str(text), output):
                yield text, _prediction(output, item)
            case {"prediction": output} | output:
                yield None, _prediction(output, item)


def _prediction(output: object, item: object) -> str | None:
    if isinstance(output, str):
        return output.strip()
    if output is None or isinstance(output, CPGError):
        return None
    raise DataError(
        "A prediction must be a string, a pair of input and prediction, or a row with those "
        f"columns, not {str(item)[:100]}."
    )
