"""Read TOML into the types of `schema.py`, and report a mistake by its file and key."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from msgspec import inspect

from cpg.errors import DataError
from cpg.files import read_text

T = TypeVar("T")

_IN_WORDS = {
    inspect.StrType: "text",
    inspect.BoolType: "true or false",
    inspect.IntType: "a whole number",
    inspect.DictType: "a table",
    inspect.StructType: "a table",
}


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as problem:
        raise DataError(f"{file} is not valid TOML: {problem}.") from None


def key_error(file: Path, key: str, fault: str) -> DataError:
    return DataError(f"{file}: `{key}` {fault}.")


def validated(value: object, kind: type[T], file: Path, *keys: str) -> T:
    """Convert the value, which stands under the `keys` in the file, to the type."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        if isinstance(value, dict):
            _check_each_key(value, kind, file, keys)
        wanted = _in_words(inspect.type_info(kind))
        raise key_error(file, ".".join(keys), f"must be {wanted}, not {value!r}") from None


def _check_each_key(table: dict[str, object], kind: Any, file: Path, keys: tuple[str, ...]) -> None:
    """Raise at the key that is at fault, which msgspec's own error does not always name."""
    if get_origin(kind) is dict:
        for key, value in table.items():
            validated(value, get_args(kind)[1], file, *keys, key)
    for option in kind, *get_args(kind):
        if isinstance(option, type) and issubclass(option, msgspec.Struct):
            fields = {field.name: field for field in msgspec.structs.fields(option)}
            for key, value in table.items():
                if key not in fields:
                    near = get_close_matches(key.lower(), fields, 1)
                    hint = f"did you mean `{near[0]}`" if near else f"use {', '.join(fields)}"
                    raise key_error(file, ".".join([*keys, key]), f"is not a known key; {hint}")
                validated(value, fields[key].type, file, *keys, key)
            for key, field in fields.items():
                if field.required and key not in table:
                    raise key_error(file, ".".join([*keys, key]), "is missing")


def _in_words(kind: inspect.Type) -> str:
    match kind:
        case inspect.Metadata(extra_json_schema={"description": str(description)}):
            return description
        case inspect.LiteralType(values):
            return f"one of {', '.join(map(str, values))}"
        case inspect.UnionType(options):
            return " or ".join(_in_words(each) for each in options if each != inspect.NoneType())
        case inspect.CollectionType(item_type=item):
            return f"a list in which each item is {_in_words(item)}"
    return _IN_WORDS[type(kind)]
