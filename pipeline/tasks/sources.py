"""Where a split's rows come from: a download, a local file, or the grammar itself."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import astuple, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from cpg.errors import DataError
from cpg.example import Example
from cpg.grammar.analysis.generate import Sentence, every_sentence
from cpg.grammar.analysis.sampling import Bounds, sample
from cpg.grammar.grammar import Grammar
from cpg.grammar.parsing.parser import Parser
from cpg.model.store import digest
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Programs, Untaught
from cpg.tables import without_sheet

from ..io.download import Remote, fetch, sha256_of, unzip
from ..io.memory import Bare, given_splits
from ..io.read import paired_targets, read_examples


class Source(Protocol):
    def identify(self, raw: Path) -> dict[str, Any]:
        """Fetch and verify the source. The result changes whenever its rows may have."""

    def rows(self, raw: Path) -> Iterator[Example]: ...


@dataclass(frozen=True)
class Files:
    file: Path | Remote
    targets: Path | Remote | None = None
    member: str = ""  # Of a zip archive.
    password: str = ""
    input_column: str | None = None
    output_column: str | None = None

    def identify(self, raw: Path) -> dict[str, Any]:
        file = self.file
        name = f"{file.repo}@{file.commit}/{file.path}" if isinstance(file, Remote) else str(file)
        paths = [without_sheet(path) for path in self._paths(raw) if path]
        # A saved dataset is a folder.
        parts = [f for path in paths for f in (sorted(path.rglob("*")) or [path]) if not f.is_dir()]
        hashes = [sha256_of(part) for part in parts]
        found: dict[str, Any] = {
            "source": name,
            "sha256": hashes[0] if len(hashes) == 1 else hashes,
        }
        if self.member:
            found["member"] = self.member
        if self.input_column or self.output_column:
            found["columns"] = [self.input_column, self.output_column]
        return found

    def rows(self, raw: Path) -> Iterator[Example]:
        path, targets = self._paths(raw)
        with ExitStack() as stack:
            if self.member:
                path = stack.enter_context(unzip(path, self.member, self.password))
            yield from read_examples(
                path,
                targets=targets,
                input_column=self.input_column,
                output_column=self.output_column,
            )

    def _paths(self, raw: Path) -> tuple[Path, Path | None]:
        path = fetch(self.file, raw) if isinstance(self.file, Remote) else self.file
        targets = fetch(self.targets, raw) if isinstance(self.targets, Remote) else self.targets
        return path, targets or paired_targets(path)


@dataclass(frozen=True)
class Generated:
    """Sentences that match a pattern, labelled by programs that no learner sees.

    They are all of a finite language, in the order of its rules, or a sample of some `size`.
    """

    grammar: Grammar
    matching: re.Pattern[str]
    programs: Programs
    size: int | None = None
    bounds: Bounds = field(default_factory=Bounds)
    seed: int = 0

    def identify(self, raw: Path) -> dict[str, Any]:
        drawing = [self.size, astuple(self.bounds), self.seed] if self.size else []
        recipe = [self.matching.pattern, self.programs, *drawing]
        return {"source": "generated", "recipe": digest(recipe)}

    def rows(self, raw: Path) -> Iterator[Example]:
        translate = Copy(constants=False).compile(self.grammar, self.programs)
        line = 0
        for line, (text, (derivation, words)) in enumerate(self._sentences(), 1):
            try:
                yield Example(text, translate(derivation, words), "", line)
            except Untaught as missing:
                raise DataError(f"[reference] has no program for {missing.module}.") from None
        if self.size and line < self.size:
            raise DataError(f"`generate` asks for {self.size:,} rows, but {line:,} were found.")

    def _sentences(self) -> Iterator[tuple[str, Sentence]]:
        if self.size is None:
            listed = ((" ".join(each[1]), each) for each in every_sentence(self.grammar))
            return (each for each in listed if self.matching.search(each[0]))
        parser = Parser(self.grammar)

        def parsed(text: str) -> Sentence | None:
            parse = parser.try_parse(text) if self.matching.search(text) else None
            return (parse.derivation, parse.words) if parse else None

        return islice(sample(parser, self.bounds, self.seed, parsed), self.size)


@dataclass(frozen=True)
class Rows:
    """Rows in memory, or from a place that has no bytes to hash, such as the Hub."""

    examples: tuple[Example, ...]
    name: str = "rows given in Python"

    def identify(self, raw: Path) -> dict[str, Any]:
        return {"source": self.name, "recipe": digest(self.examples)}

    def rows(self, raw: Path) -> Iterator[Example]:
        return iter(self.examples)


def given_sources(data: Iterable[Any], name: str, bare: Bare = None) -> dict[str, Source]:
    return {key: Rows(tuple(rows)) for key, rows in given_splits(data, name, bare).items()}


def named_source(name: str, **columns: Any) -> Source:
    """Whatever the reader takes: a file, a saved dataset's split or a Hub id."""
    if os.path.isfile(name):
        return Files(Path(name), **columns)
    return Rows(tuple(read_examples(name, **columns)), name)
