"""Formats whose values have types and may be nested: JSON, JSON Lines and polars frames."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING

from cpg import limits
from cpg.errors import DataError

from .columns import Columns, Record, Wanted

if TYPE_CHECKING:
    import polars as pl

_SPACE = re.compile(r"\s*")


class _Number(str):
    """A number as it was written."""


# Objects become tuples of pairs, so that no repeated key is lost.
_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, object_pairs_hook=tuple)


def json_records(blocks: Iterator[str], name: str, wanted: Wanted) -> Iterator[Record]:
    """Read objects, lists of cells or plain strings: in one list, or one after another."""
    line = 0

    @lru_cache(maxsize=256)
    def columns_of(shape: tuple[str, ...] | int) -> Columns:
        where = f"{name}, line {line}"
        if isinstance(shape, int):
            return wanted.by_position(shape, where)
        return wanted.by_name(shape, where)

    for line, value in _JsonValues(blocks, name):
        if value in ((), []):
            raise DataError(f"{name}, line {line}: the record is empty.")
        if isinstance(value, tuple):
            names, cells = zip(*_json_fields(value))
            columns = columns_of(names)
        else:
            cells = tuple(value) if isinstance(value, list) else (value,)
            columns = columns_of(len(cells))
        picked = ["" if index is None else cells[index] for index in columns]
        if isinstance(picked[1], tuple):  # An output may be a JSON object.
            try:
                picked[1] = _json_text(picked[1])
            except RecursionError:
                raise DataError(f"{name}, line {line}: the output is nested too deeply.") from None
        yield _record(picked, columns, wanted, f"{name}, line", line)


def _json_text(value: object) -> str:
    """Write a decoded value on one line, with a space after each comma and colon."""
    if isinstance(value, tuple):
        return "{" + ", ".join(f"{_json_text(k)}: {_json_text(inner)}" for k, inner in value) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_json_text, value)) + "]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def _json_fields(pairs: tuple[tuple[str, object], ...]) -> list[tuple[str, object]]:
    """The fields of an object, followed by those inside them, named as in `translation.en`."""
    fields = list(pairs)
    for name, value in fields:
        if isinstance(value, tuple):
            fields.extend((f"{name}.{key}", inner) for key, inner in value)
    return fields


class _JsonValues:
    """The top-level values of a text, or the items of its one list, each with its line.

    Streaming parsers give no lines and respell numbers, so `json` decodes one value at a time.
    """

    def __init__(self, blocks: Iterator[str], name: str) -> None:
        self.blocks, self.name = blocks, name
        self.text, self.at, self.line = "", 0, 1

    def __iter__(self) -> Iterator[tuple[int, object]]:
        is_list = self._advance(0) == "["
        if is_list and self.name.lower().endswith((".jsonl", ".ndjson")):
            # In JSON Lines a list of strings is a row, but a list of records is the whole file.
            is_list = bool(re.match(r"\s*\[\s*[\[{\]]", self.text))
        following = self._advance(self.at + 1 if is_list else self.at)
        while following != ("]" if is_list else ""):
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as problem:
                raise self._invalid(problem.msg.removesuffix(" at"), problem.pos) from None
            except RecursionError:
                raise self._invalid("nested too deeply", self.at) from None
            yield self.line, value
            following = self._advance(end)
            if is_list and following == ",":
                following = self._advance(self.at + 1)
            elif is_list and following != "]":
                raise self._invalid("expecting ',' or ']'", self.at)
        if is_list and self._advance(self.at + 1):
            raise self._invalid("text after the end of the list", self.at)

    def _advance(self, position: int) -> str:
        """Move to the next character that is not a space, and return it, or "" at the end.

        Enough text is kept ahead to hold the longest value allowed.
        """
        while True:
            space = _SPACE.match(self.text, position)
            assert space
            self.line += self.text.count("\n", self.at, space.end())
            self.at = space.end()
            ahead = len(self.text) - self.at
            if ahead > limits.LINE_CHARACTERS or (block := next(self.blocks, None)) is None:
                return self.text[self.at : self.at + 1]
            parts = [self.text[self.at :], block]
            while ahead < 2 * limits.LINE_CHARACTERS and (block := next(self.blocks, None)):
                parts.append(block)
                ahead += len(block)
            self.text, self.at, position = "".join(parts), 0, 0

    def _invalid(self, cause: str, position: int) -> DataError:
        line = self.line + self.text.count("\n", self.at, position)
        begun = f", in the record from line {self.line}" if line != self.line else ""
        return DataError(f"{self.name}, line {line}: not valid JSON ({cause}{begun}).")


def parquet_records(name: str, wanted: Wanted) -> Iterator[Record]:
    import polars as pl

    try:
        yield from frame_records([pl.scan_parquet(name, glob=False)], name, wanted)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as problem:
        raise DataError(f"Cannot read {name} as Parquet: {first_line(problem)}") from None


def frame_records(parts: Iterable["pl.LazyFrame"], name: str, wanted: Wanted) -> Iterator[Record]:
    """Read the parts of one table, and of them only the columns that are wanted."""
    import polars as pl

    from .parquet import frames_of

    numbers = count(1)
    for part in parts:
        schema: Mapping[str, object] = part.collect_schema()
        fields = [(key, pl.nth(index), schema[key]) for index, key in enumerate(schema)]
        for key, column, kind in fields:
            if isinstance(kind, pl.Struct):
                fields.extend((f"{key}.{k}", column.struct.field(k), inner) for k, inner in kind)
        columns = wanted.by_name([key for key, _, _ in fields], name)
        picked = [pl.lit("") if index is None else fields[index][1] for index in columns]
        for frame in frames_of(part.select(**dict(zip(Columns._fields, picked)))):
            for cells in frame.iter_rows():
                yield _record(cells, columns, wanted, f"{name}, row", next(numbers))


def _record(
    cells: Sequence[object], columns: Columns, wanted: Wanted, where: str, line: int
) -> Record:
    texts = []
    for role, cell in zip(Columns._fields, cells):
        may_be_null = role == "category" or (role == "output" and wanted.kind != "examples")
        if isinstance(cell, str):
            # JSON can spell half of a surrogate pair, which no file can hold.
            if not cell.isascii() and re.search("[\ud800-\udfff]", cell):
                raise DataError(f"{where} {line}: the {role} has a broken \\u escape.")
            texts.append(cell.strip())
        elif cell is None and may_be_null:
            texts.append("")
        elif cell is None or cell != cell:  # Only NaN differs from itself.
            raise DataError(f"{where} {line}: the {role} is null. It must be text.")
        elif isinstance(cell, int | float):
            texts.append(json.dumps(cell))
        else:
            raise DataError(
                f"{where} {line}: the {role} is not a single value. It must be text. "
                "A field inside a column is chosen as COLUMN.FIELD."
            )
    text = None if columns.input is None else texts[0]
    return text, None if cells[1] is None else texts[1], texts[2], line


def first_line(problem: BaseException) -> str:
    return str(problem).strip().partition("\n")[0] or type(problem).__name__
