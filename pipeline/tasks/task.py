"""A task: a folder with a grammar, the kind of program to learn, and where its splits are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from cpg.errors import DataError
from cpg.files import StrPath
from cpg.grammar.grammar import Grammar
from cpg.grammar.load import load_grammar
from cpg.model.store import digest, grammar_digest
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Semantics
from cpg.programs.substitution.kind import Entry, Layout, Substitution

from ..io.read import paired_targets
from .settings import Settings
from .sources import Source, source_of

FORMAT = 1
TRAIN = "train"
SUBSET = "fewshot"  # Where a split is named, this names the subset selected last.
BUILT_IN = Path(str(resources.files("cpg_data.grammars")))
_KEYS = (
    "format extends description credit grammar lexicon strategy supplied derived learned "
    "programs download splits reference set_aside categories derive_lexicon"
)


class Category(NamedTuple):
    group: str
    description: str


@dataclass(frozen=True, eq=False)
class Task:
    """Each top-level key comes from the nearest of the task's file and the files it extends."""

    folder: Path
    files: tuple[Settings, ...]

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
        """How to select when no one has said."""
        return self.text("strategy") or ("new-types" if self.is_built_in else "all")

    @property
    def inputs(self) -> list[Path]:
        """The files that the task names. It loads no grammar, whose lexicon may not exist yet."""
        splits = self.split_tables.tables().values()
        data = [file for each in splits for file in (*each.paths("file"), *each.paths("targets"))]
        own = [*(each.file for each in self.files), self.path("grammar"), self.path("lexicon")]
        dictionary = self.table("programs").paths("dictionary")
        return [file for file in (*own, *dictionary, *data, *map(paired_targets, data)) if file]

    def text(self, key: str) -> str:
        """One of description, credit, supplied, derived and learned."""
        return self._file_with(key).get(key, "")

    def table(self, key: str) -> Settings:
        return self._file_with(key).table(key)

    def path(self, key: str) -> Path | None:
        return self._file_with(key).path(key)

    @cached_property
    def grammar(self) -> Grammar:
        grammar = load_grammar(
            self.path("grammar") or self.folder / "grammar.lark",
            self.path("lexicon"),
            named_words_are_arguments=isinstance(self.semantics, Substitution),
        )
        if isinstance(self.semantics, Substitution):
            self.semantics.check(grammar)
        return grammar

    @cached_property
    def semantics(self) -> Semantics:
        programs = self.table("programs")
        kind = programs.get("kind", "copy")
        if kind == "copy":
            programs.only("kind", "constants", "slices")
            return Copy(programs.get("constants", True), programs.get("slices", False))
        if kind != "substitution":
            raise programs.error("kind", f"must be copy or substitution, not {kind!r}")
        layout = vars(Layout())
        programs.only("kind", "dictionary", "gaps", *layout)
        written = Layout(**{key: programs.get(key, default) for key, default in layout.items()})
        if written.variable.count("{}") != 1:
            raise programs.error("variable", "needs one {} for the word's position")
        for key in "separator", "front_separator":
            if not getattr(written, key).strip():
                raise programs.error(key, "must have more than spaces")
        files = programs.paths("dictionary")
        entries = {name: entry for file in files for name, entry in _dictionary(file).items()}
        return Substitution(entries if files else None, written, programs.texts("gaps"))

    @cached_property
    def digest(self) -> str:
        """It changes with the grammar, the lexicon, the dictionary and the kind of program."""
        return digest([grammar_digest(self.grammar), repr(self.semantics)])

    @property
    def split_tables(self) -> Settings:
        """`train = "rows.tsv"` is short for `train = { file = "rows.tsv" }`."""
        tables = self.table("splits")
        full = {k: {"file": v} if isinstance(v, str) else v for k, v in tables.values.items()}
        return replace(tables, values=full)

    @cached_property
    def splits(self) -> dict[str, Source]:
        download, reference = self.table("download"), self.table("reference")
        return {
            check_split_name(name): source_of(split, download, reference, self.grammar)
            for name, split in self.split_tables.tables().items()
        }

    @cached_property
    def set_aside(self) -> dict[str, str]:
        """Categories of training rows that are not sentences, each with the reason."""
        reasons = self.table("set_aside")
        return {category: reasons.text(category) for category in reasons.values}

    @cached_property
    def categories(self) -> dict[str, Category]:
        return {
            name: Category(*(each.only(*Category._fields).get(key, "") for key in Category._fields))
            for name, each in self.table("categories").tables().items()
        }

    def _file_with(self, key: str) -> Settings:
        return next((file for file in self.files if key in file.values), self.files[0])


def built_in_names() -> list[str]:
    return sorted(file.parent.name for file in BUILT_IN.glob("*/task.toml"))


def load_task(task: "StrPath | Task") -> Task:
    """A built-in task by name, or a task folder by path."""
    if isinstance(task, Task):
        return task
    files = [_read(_find(task, Path()))]
    while parent := files[-1].get("extends", ""):
        file = _find(parent, files[-1].file.parent)
        if any(file.samefile(each.file) for each in files):
            raise files[-1].error("extends", "leads back to this task")
        files.append(_read(file))
    if not any("grammar" in each.values for each in files):  # It is beside the first task's file.
        files[-1].values["grammar"] = "grammar.lark"
    return Task(files[0].file.parent.resolve(), tuple(files))


def given_task(
    name: str, grammar: Grammar, semantics: Semantics, splits: Mapping[str, Source]
) -> Task:
    """A task that has no folder, for a temporary workspace."""
    task = Task(Path(name), (Settings({}, Path(name)),))
    sources = {check_split_name(name): source for name, source in splits.items()}
    vars(task).update(grammar=grammar, semantics=semantics, splits=sources)
    return task


def check_split_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_]{0,60}", name) or name == SUBSET:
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


def _read(file: Path) -> Settings:
    settings = Settings.read(file)
    if (version := settings.get("format", FORMAT)) > FORMAT:
        raise DataError(
            f"{file} has format {version}, from a newer release; this one reads format {FORMAT}. "
            "Upgrade cpg-toolkit."
        )
    return settings.only(*_KEYS.split())


def _dictionary(file: Path) -> dict[str, Entry]:
    settings, entries = Settings.read(file), {}
    for name, table in settings.tables().items():
        entries[name] = Entry(*map(table.only(*Entry._fields).texts, Entry._fields))
        if fault := entries[name].fault():
            raise settings.error(name, fault)
    return entries
