"""A task: a folder with a grammar, the kind of program to learn, and where its splits are."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Any

from cpg.errors import CPGError, DataError
from cpg.files import StrPath, read_text
from cpg.grammar.analysis.sampling import Bounds
from cpg.grammar.grammar import Grammar
from cpg.grammar.load import load_grammar
from cpg.model.store import digest, grammar_digest
from cpg.programs.copy.kind import Copy
from cpg.programs.copy.program import Template
from cpg.programs.semantics import AnySemantics, Programs
from cpg.programs.substitution.kind import Substitution
from cpg.programs.substitution.program import Entry, Layout

from ..io.download import Remote
from ..io.read import paired_targets
from .schema import FORMAT, CopyTable, EntryTable, SplitTable, SubstitutionTable, TaskFile
from .sources import Files, Generated, Source
from .toml import key_error, read_toml, validated

TRAIN = "train"
SUBSET = "fewshot"  # Where a split is named, this names the subset selected last.
BUILT_IN = Path(str(resources.files("cpg_data.grammars")))


@dataclass(frozen=True, eq=False)
class Task:
    folder: Path
    settings: TaskFile
    # The task's own file and then the files that it extends, each with the keys that it has.
    files: dict[Path, list[str]]

    @property
    def is_built_in(self) -> bool:
        return self.folder.parent == BUILT_IN.resolve()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def reference(self) -> str:
        """What `load_task` finds this task by, from any folder."""
        return self.name if self.is_built_in else str(self.folder)

    @property
    def strategy(self) -> str:
        """How to select examples when the user has not said."""
        return self.settings.strategy or ("new-types" if self.is_built_in else "all")

    @property
    def learner(self) -> str:
        """How to learn when the user has not said."""
        return self.settings.learner or ("exact" if self.has_grammar else "auto")

    @property
    def names_file(self) -> Path | None:
        """With no grammar, the lexicon lists names for the weighted learner."""
        return None if self.has_grammar else self.lexicon_file

    @property
    def inputs(self) -> list[Path]:
        """The files that the task names. It loads no grammar, whose lexicon may not exist yet."""
        names = [name for split in self._splits.values() for name in (split.file, split.targets)]
        data = [self._path("splits", name) for name in names if name]
        own = [
            *self.files,
            self.grammar_file,
            self.lexicon_file,
            self.programs_file,
            *self._dictionary_files,
        ]
        return [file for file in (*own, *data, *map(paired_targets, data)) if file]

    @property
    def grammar_file(self) -> Path:
        return self._path("grammar", self.settings.grammar or "grammar.lark")

    @property
    def lexicon_file(self) -> Path | None:
        return self._path("lexicon", self.settings.lexicon) if self.settings.lexicon else None

    @property
    def programs_file(self) -> Path | None:
        name = self.settings.programs_file
        return self._path("programs_file", name) if name else None

    @cached_property
    def has_grammar(self) -> bool:
        """A task with none is only its rows, which can still be built, measured and scored."""
        return any("grammar" in keys for keys in self.files.values()) or self.grammar_file.exists()

    @cached_property
    def grammar(self) -> Grammar:
        grammar = load_grammar(
            self.grammar_file,
            self.lexicon_file,
            start=self.settings.start,
            named_words_are_arguments=self.semantics.named_words_are_arguments,
        )
        self.semantics.check(grammar)
        return grammar

    @cached_property
    def semantics(self) -> AnySemantics:
        match self._programs:
            case CopyTable(constants=constants, slices=slices):
                return Copy(constants, slices)
            case table:
                files = self._dictionary_files
                entries = {name: entry for file in files for name, entry in _entries(file).items()}
                others = table.other_separators
                if table.front:
                    order = table.front, table.front_separator, table.separator
                    entries = {name: entry.with_front(*order) for name, entry in entries.items()}
                    others += (table.front_separator,)
                layout = Layout(table.variable, table.separator, others)
                return Substitution(entries if files else None, layout, table.gaps)

    @cached_property
    def digest(self) -> str:
        """It changes with the grammar, the lexicon, the dictionary and the programs."""
        parts = [self.has_grammar and grammar_digest(self.grammar), repr(self.semantics)]
        files = self.programs_file, self.names_file
        return digest([*parts, *(read_text(file) for file in files if file)])

    def induces(self, learner: str) -> bool:
        """Whether this learner would work from the pairs alone."""
        return not self.has_grammar or learner in ("auto", "weighted")

    @cached_property
    def splits(self) -> dict[str, Source]:
        return {check_split_name(name): self.source(name) for name in self._splits}

    @property
    def protected(self) -> set[str]:
        """The splits that have a password, because their authors want them kept off the web."""
        return {name for name, split in self._splits.items() if split.password}

    def groups(self, categories: Collection[str]) -> dict[str, list[str]]:
        """Those of these categories that are in a group, by group and in the task's order."""
        groups = defaultdict(list)
        for name, category in self.settings.categories.items():
            if category.group and name in categories:
                groups[category.group].append(name)
        return groups

    def source(self, name: str) -> Source:
        """Where a split's rows come from. The grammar is loaded only if it generates them."""
        split, key = self._splits.get(name, SplitTable()), f"splits.{name}.generate"
        if split.generate is None:
            return self._files(name, split)
        if split != SplitTable(generate=split.generate):
            raise self.error(key, "goes with no other key")
        programs = self._reference_programs()
        if isinstance(split.generate, str):
            return Generated(self.grammar, self.pattern(key, split.generate), programs)
        table = split.generate
        bounds = Bounds(**{each.name: getattr(table, each.name) for each in fields(Bounds)})
        try:
            bounds.check(self.grammar)
        except CPGError as problem:
            raise self.error(key, f"cannot be met: {str(problem).rstrip('.')}") from None
        matching = self.pattern(f"{key}.matching", table.matching)
        return Generated(self.grammar, matching, programs, table.size, bounds, table.seed)

    def pattern(self, key: str, text: str) -> re.Pattern[str]:
        try:
            return re.compile(text)
        except re.error as problem:
            raise self.error(key, f"is not a pattern: {problem}") from None

    def error(self, key: str, fault: str) -> DataError:
        """An error about a key, such as `splits.train`, in the file that has it."""
        return key_error(self._file_with(key.partition(".")[0]), key, fault)

    def _file_with(self, key: str) -> Path:
        """A top-level key comes from the nearest file that has it, and a default from the last."""
        return next((file for file, keys in self.files.items() if key in keys), [*self.files][-1])

    def _path(self, key: str, name: str) -> Path:
        return self._file_with(key).parent / name

    @cached_property
    def _programs(self) -> CopyTable | SubstitutionTable:
        table, file = self.settings.programs, self._file_with("programs")
        match table.get("kind", "copy"):
            case "copy":
                return validated(table, CopyTable, file, "programs")
            case "substitution":
                return validated(table, SubstitutionTable, file, "programs")
        raise self.error("programs.kind", f"must be copy or substitution, not {table['kind']!r}")

    @property
    def _dictionary_files(self) -> list[Path]:
        named = self._programs.dictionary if isinstance(self._programs, SubstitutionTable) else []
        names = [named] if isinstance(named, str) else named
        return [self._path("programs", name) for name in names if name]

    @property
    def _splits(self) -> dict[str, SplitTable]:
        """`train = "rows.tsv"` is short for `train = { file = "rows.tsv" }`."""
        return {
            name: SplitTable(file=split) if isinstance(split, str) else split
            for name, split in self.settings.splits.items()
        }

    def _files(self, name: str, split: SplitTable) -> Files:
        download = self.settings.download
        if not split.file:
            raise self.error(f"splits.{name}.file", "is missing")

        def place(file: str, checksum: str | None) -> Path | Remote:
            if checksum is None:
                return self._path("splits", file)
            if not (download.repo and download.commit):
                key = "download.commit" if download.repo else "download.repo"
                raise self.error(key, "is missing")
            return Remote(download.repo, download.commit, file, checksum)

        return Files(
            place(split.file, split.checksum),
            place(split.targets, split.targets_checksum) if split.targets else None,
            split.member,
            split.password,
            split.input_column or None,
            split.output_column or None,
        )

    def _reference_programs(self) -> Programs:
        for module, steps in self.settings.reference.items():
            rules = self.grammar.modules.get(module)
            arity = len(rules[0].arguments) if rules else 0
            if not all(isinstance(step, str) or 0 <= step < arity for step in steps):
                fault = f"must list tokens, and children below {arity}"
                raise self.error(f"reference.{module}", fault)
        return {module: Template(steps) for module, steps in self.settings.reference.items()}


def built_in_names() -> list[str]:
    return sorted(file.parent.name for file in BUILT_IN.glob("*/task.toml"))


def folder_reference(folder: Path) -> str:
    """What `load_task` finds a folder by, even if a built-in task has its name."""
    return f"./{folder}" if str(folder) in built_in_names() else str(folder)


def is_task(name: StrPath) -> bool:
    """Whether a name that may also be a file of rows is a task's."""
    path = Path(name)
    if path.is_file():
        return path.name == "task.toml"
    return name in built_in_names() or (path / "task.toml").is_file()


def load_task(name: StrPath) -> Task:
    """A built-in task by name, or a task folder by path."""
    file = _find(name, Path())
    folder, tables = file.parent.resolve(), {file: _read(file)}
    while parent := tables[file].get("extends"):
        child, file = file, _find(parent, file.parent)
        if any(map(file.samefile, tables)):
            raise key_error(child, "extends", "leads back to this task")
        tables[file] = _read(file)
    merged = {key: value for table in reversed(tables.values()) for key, value in table.items()}
    keys = {file: list(table) for file, table in tables.items()}
    return Task(folder, validated(merged, TaskFile, file), keys)


def given_task(
    name: str, grammar: Grammar | None, semantics: AnySemantics, splits: Mapping[str, Source]
) -> Task:
    """A task that has no folder, for a temporary workspace."""
    task = Task(Path(name), TaskFile(), {Path(name): []})
    sources = {check_split_name(name): source for name, source in splits.items()}
    # These are set as if they had been cached.
    vars(task).update(has_grammar=grammar is not None, semantics=semantics, splits=sources)
    if grammar is not None:
        vars(task).update(grammar=grammar)
    return task


def is_split_name(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9][a-z0-9_]{0,60}", name))


def check_split_name(name: str) -> str:
    if not is_split_name(name) or name == SUBSET:
        raise DataError(
            f"The split name {name!r} must be small letters, digits and '_', and not {SUBSET}."
        )
    return name


def _find(task: StrPath, base: Path) -> Path:
    names = built_in_names()
    if task in names:
        return BUILT_IN / task / "task.toml"
    path = base / task
    file = path if path.name == "task.toml" else path / "task.toml"
    if file.is_file():
        return file
    if path.is_dir():
        raise DataError(f"{path} has no task.toml. `cpg-data init NAME` writes a task folder.")
    near = get_close_matches(str(task).lower(), names, 1)
    hint = f"Did you mean {near[0]}? " if near else ""
    raise DataError(f"There is no task or folder {task}. {hint}Built in: {', '.join(names)}.")


def _read(file: Path) -> dict[str, Any]:
    table = read_toml(file)
    # The format is checked first, because a newer one may have keys that are unknown here.
    if (version := validated(table.get("format", FORMAT), int, file, "format")) > FORMAT:
        raise DataError(
            f"{file} has format {version}, from a newer release; this one reads format {FORMAT}. "
            "Upgrade cpg-toolkit."
        )
    validated(table, TaskFile, file)
    return table


def _entries(file: Path) -> dict[str, Entry]:
    tables = validated(read_toml(file), dict[str, EntryTable], file)
    entries = {name: Entry(table.terms, table.objects) for name, table in tables.items()}
    for name, entry in entries.items():
        if fault := entry.fault():
            raise key_error(file, name, fault)
    return entries
