"""A table of a TOML file, whose mistakes are reported by file and key."""

import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from cpg.errors import DataError
from cpg.files import read_text

T = TypeVar("T")

_KINDS = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    list: "a list",
    dict: "a table",
}


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any]
    file: Path
    place: str = ""  # The keys that lead to this table, each with its dot.

    @classmethod
    def read(cls, file: Path) -> "Settings":
        try:
            return cls(tomllib.loads(read_text(file)), file)
        except (tomllib.TOMLDecodeError, RecursionError) as problem:
            raise DataError(f"{file} is not valid TOML: {problem}.") from None

    def error(self, key: str, fault: str) -> DataError:
        return DataError(f"{self.file}: `{self.place}{key}` {fault}.")

    def only(self, *keys: str) -> "Settings":
        for key in self.values.keys() - set(keys):
            near = get_close_matches(key.lower(), keys, 1)
            hint = f"did you mean `{near[0]}`" if near else f"the keys are {', '.join(keys)}"
            raise self.error(key, f"is not a known key; {hint}")
        return self

    def get(self, key: str, default: T) -> T:
        """The value, which must be of the default's type."""
        value = self.values.get(key, default)
        if type(value) is not type(default):
            raise self.error(key, f"must be {_KINDS[type(default)]}, not {value!r}")
        return value

    def text(self, key: str) -> str:
        if not (value := self.get(key, "")):
            raise self.error(key, "is missing")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        items: list[Any] = self.get(key, [])
        if not all(isinstance(item, str) for item in items):
            raise self.error(key, "must be a list of texts")
        return tuple(items)

    def path(self, key: str) -> Path | None:
        """Relative to the file that names it."""
        return self._beside(key, name) if (name := self.get(key, "")) else None

    def paths(self, key: str) -> list[Path]:
        """One file, or a list of them."""
        names = self.texts(key) if isinstance(self.values.get(key), list) else [self.get(key, "")]
        return [self._beside(key, name) for name in names if name]

    def _beside(self, key: str, name: str) -> Path:
        if "\0" in name:
            raise self.error(key, "is not the name of a file")
        return self.file.parent / name

    def table(self, key: str) -> "Settings":
        return Settings(self.get(key, {}), self.file, f"{self.place}{key}.")

    def tables(self) -> dict[str, "Settings"]:
        return {key: self.table(key) for key in self.values}
