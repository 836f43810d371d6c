"""Formats that name their own fields: JSON, JSON Lines, Parquet and Hugging Face datasets."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, repeat
from pathlib import Path
from typing import Any

from cpg.errors import DataError

from .columns import Columns, Wanted
from .layout import MAX_ROW
from .table import Row

_BATCH = 50_000
_SPACE = re.compile(r"\s*")
# Numbers stay as they are written. Objects become tuples of pairs, so that no repeated key is lost.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=tuple)


def json_rows(pieces: Iterator[str], path: Path, wanted: Wanted) -> Iterator[Row]:
    """Rows from objects, lists of cells or plain strings: in one list, or one after another."""
    line = 0

    @lru_cache(maxsize=256)
    def columns_of(shape: tuple[str, ...] | int) -> Columns:
        where = f"{path}, line {line}"
        if isinstance(shape, int):
            return wanted.by_position(shape, where)
        return wanted.by_name(shape, where)

    for line, value in _JsonValues(pieces, path):
        if value in ((), []):
            raise DataError(f"{path}, line {line}: the record is empty.")
        if isinstance(value, tuple):
            names, cells = zip(*value)
            columns = columns_of(names)
        else:
            cells = tuple(value) if isinstance(value, list) else (value,)
            columns = columns_of(len(cells))
        picked = ["" if index is None else cells[index] for index in columns]
        yield _row(picked, columns, wanted, f"{path}, line", line)


class _JsonValues:
    """The top-level values of a text, or the items of its one list, without holding it all."""

    def __init__(self, pieces: Iterator[str], path: Path) -> None:
        self.pieces, self.path = pieces, path
        self.text, self.at, self.line = "", 0, 1

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        is_list = self._next_character() == "["
        if is_list and self.path.suffix.lower() in (".jsonl", ".ndjson"):
            # In JSON Lines a list of strings is a row, but a list of records is the whole file.
            is_list = bool(re.match(r"\[\s*[\[{\]]", self.text[self.at :]))
        if not is_list:
            while self._next_character():
                yield self.line, self._value()
            return
        self.at += 1
        while self._next_character() != "]":
            yield self.line, self._value()
            if self._next_character() == ",":
                self.at += 1
            elif self._next_character() != "]":
                raise self._invalid("expecting ',' or ']'", self.at)
        self.at += 1
        if self._next_character():
            raise self._invalid("text after the end of the list", self.at)

    def _read_more(self) -> bool:
        before = len(self.text) - self.at
        parts, size = [self.text[self.at :]], 0
        for piece in self.pieces:  # Doubling keeps a long or broken value from costing n squared.
            parts.append(piece)
            size += len(piece)
            if size > max(before, 1 << 16):
                break
        self.text, self.at = "".join(parts), 0
        return size > 0

    def _move(self, end: int) -> None:
        self.line += self.text.count("\n", self.at, end)
        self.at = end

    def _next_character(self) -> str:
        while True:
            space = _SPACE.match(self.text, self.at)
            assert space
            self._move(space.end())
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as problem:
                offset = problem.pos - self.at
                if len(self.text) - self.at > MAX_ROW or not self._read_more():
                    cause = problem.msg[0].lower() + problem.msg[1:].removesuffix(" at")
                    raise self._invalid(cause, self.at + offset) from None
            except RecursionError:
                raise self._invalid("nested too deeply", self.at) from None
            else:
                length = end - self.at
                if end < len(self.text) or not self._read_more():  # A number may go on.
                    self._move(self.at + length)
                    return value

    def _invalid(self, cause: str, position: int) -> DataError:
        line = self.line + self.text.count("\n", self.at, position)
        begun = f", in the record from line {self.line}" if line != self.line else ""
        return DataError(f"{self.path}, line {line}: not valid JSON ({cause}{begun}).")


def parquet_rows(path: Path, wanted: Wanted) -> Iterator[Row]:
    import polars as pl

    from .parquet import frames_of

    def batches(names: list[str]) -> Iterator[dict[str, list[Any]]]:
        chosen = frame.select(pl.nth([schema.index(name) for name in names]))
        return (batch.to_dict(as_series=False) for batch in frames_of(chosen))

    try:
        frame = pl.scan_parquet(path, glob=False)
        schema = frame.collect_schema().names()
        yield from _batch_rows(schema, batches, str(path), wanted)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as problem:
        raise DataError(f"Cannot read {path} as Parquet: {_first_line(problem)}") from None


def saved_rows(folder: Path, split: str | None, wanted: Wanted) -> Iterator[Row]:
    if not any((folder / name).is_file() for name in ("dataset_dict.json", "state.json")):
        raise DataError(f"{folder} is a folder, and not a saved dataset. Name a file in it.")
    import datasets

    try:
        data = datasets.load_from_disk(str(folder))
    except Exception as problem:  # A damaged folder raises many kinds, with no common base.
        raise DataError(f"Cannot read the dataset {folder}: {_first_line(problem)}") from None
    if isinstance(data, dict):
        split = split or (next(iter(data)) if len(data) == 1 else "train")
        if split not in data:
            raise DataError(
                f"{folder} has no split {split!r}, only {', '.join(data)}. "
                f"Choose one as {folder}:SPLIT."
            )
        data = data[split]
    elif split:
        raise DataError(f"{folder} is a single split. Leave out ':{split}'.")
    return _dataset_rows(data, str(folder), wanted)


def hub_rows(name: str, config: str | None, split: str | None, wanted: Wanted) -> Iterator[Row]:
    import datasets

    try:
        data = datasets.load_dataset(name, config, split=split or "train")
    except Exception as problem:  # As above, and those of the network as well.
        raise DataError(
            f"There is no file {name}, and it cannot be loaded from the Hugging Face Hub: "
            f"{_first_line(problem)}"
        ) from None
    return _dataset_rows(data, name, wanted)


def _dataset_rows(data: Any, source: str, wanted: Wanted) -> Iterator[Row]:
    def batches(names: list[str]) -> Iterator[dict[str, list[Any]]]:
        for batch in data.with_format(None).select_columns(names).iter(_BATCH):
            for name in names:
                # A ClassLabel column holds numbers that stand for names, and -1 for none.
                if labels := dict(enumerate(getattr(data.features[name], "names", ()))):
                    batch[name] = [labels.get(number) for number in batch[name]]
            yield batch

    return _batch_rows(data.column_names, batches, source, wanted)


def _batch_rows(
    names: list[str],
    batches: Callable[[list[str]], Iterable[dict[str, list[Any]]]],
    source: str,
    wanted: Wanted,
) -> Iterator[Row]:
    columns = wanted.by_name(names, source)
    numbers, where = count(1), f"{source}, row"
    for batch in batches([names[index] for index in columns if index is not None]):
        picked = [repeat("") if index is None else batch[names[index]] for index in columns]
        for cells in zip(*picked):
            yield _row(cells, columns, wanted, where, next(numbers))


def _row(cells: Sequence[Any], columns: Columns, wanted: Wanted, where: str, line: int) -> Row:
    texts = []
    for role, cell in zip(Columns._fields, cells):
        if isinstance(cell, str):
            # JSON can spell half of a surrogate pair, which no file can hold.
            if not cell.isascii() and re.search("[\ud800-\udfff]", cell):
                raise DataError(f"{where} {line}: the {role} has a broken \\u escape.")
            texts.append(cell.strip())
        elif isinstance(cell, int | float) and cell == cell:
            texts.append(json.dumps(cell))
        elif cell is None and (
            role == "category" or (role == "output" and wanted.kind != "examples")
        ):
            texts.append("")
        else:
            found = "null" if cell is None or cell != cell else "not a single value"
            raise DataError(f"{where} {line}: the {role} is {found}. It must be text.")
    output = None if cells[1] is None else texts[1]
    return None if columns.input is None else texts[0], output, texts[2], line


def _first_line(problem: BaseException) -> str:
    return str(problem).strip().partition("\n")[0] or type(problem).__name__
