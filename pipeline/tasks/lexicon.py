"""A lexicon from the training split alone, by the task's `[derive_lexicon]` table.

Patterns put marks on the words of each row. The marks of one word in one row are a frame, and
the frames that a lemma is ever seen in decide its classes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cpg.errors import DataError
from cpg.example import Example
from cpg.files import StrPath
from cpg.grammar.lexicon import Lexicon

from ..io.read import read_examples
from ..workspace.workspace import Workspace
from .settings import Settings
from .sources import files_of
from .task import TRAIN, Task

Frame = frozenset[str]


class _Group(NamedTuple):
    """Classes that take each lemma with a frame of `seen` and none of `never`."""

    classes: tuple[str, ...]
    seen: set[Frame]
    never: set[Frame]


def derive_lexicon(task: Task, space: Workspace, file: StrPath | None = None) -> Lexicon:
    """Every form of a lemma, and the lemma itself, joins all of the lemma's classes.

    The rows are those of `file`, or else of the training split as it was last built.
    """
    table = task.table("derive_lexicon").only("marks", "after", "groups")
    if not table.values:
        raise DataError(f"The task {task.name} has no [derive_lexicon] table to derive one by.")
    patterns = {mark: _pattern(table.table("marks"), mark) for mark in table.table("marks").values}
    after = {mark: table.table("after").texts(mark) for mark in table.table("after").values}
    groups = [_group(each, {*patterns, *after}) for each in table.table("groups").tables().values()]
    forms: dict[str, dict[Frame, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in _training_rows(task, space, file):
        for word, lemma, frame in _marked_words(row, patterns, after):
            forms[lemma][frame].add(word)
    lexicon: Lexicon = {name: {} for group in groups for name in group.classes}
    for lemma, frames in sorted(forms.items()):
        words = dict.fromkeys(sorted({lemma}.union(*frames.values())), lemma)
        for group in groups:
            if group.seen & frames.keys() and not group.never & frames.keys():
                for name in group.classes:
                    lexicon[name].update(words)
    return lexicon


def _training_rows(task: Task, space: Workspace, file: StrPath | None) -> Iterable[Example]:
    """Not through `task.splits`, which loads the grammar and so needs the lexicon."""
    if file:
        return read_examples(file)
    if swapped := space.swaps(task).get(TRAIN):
        return read_examples(swapped, **space.manifest(task).get("columns", {}))
    return files_of(task.split_tables.table(TRAIN), task.table("download")).examples(space.raw)


def _marked_words(
    row: Example, patterns: dict[str, re.Pattern[str]], after: dict[str, tuple[str, ...]]
) -> Iterator[tuple[str, str, Frame]]:
    """Each word that the output speaks of, with its lemma and its frame."""
    words = row.input.split()
    marks: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    for mark, pattern in patterns.items():
        for match in pattern.finditer(row.output):
            if match["lemma"]:
                marks[match["lemma"], match.groupdict().get("at")].add(mark)
    for (lemma, at), frame in marks.items():
        if at is None:
            yield lemma, lemma, frozenset(frame)
            continue
        if not at.isdecimal() or int(at) >= len(words):
            raise DataError(
                f"Line {row.line} of the training split has {len(words)} words, counted from 0, "
                f"but its output puts {lemma!r} at {at!r}."
            )
        before = words[: int(at)][-1:]
        frame.update(mark for mark, cues in after.items() if set(before) & set(cues))
        yield words[int(at)], lemma, frozenset(frame)


def _pattern(marks: Settings, mark: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(marks.text(mark))
    except re.error as problem:
        raise marks.error(mark, f"is not a pattern: {problem}") from None
    if "lemma" not in pattern.groupindex:
        raise marks.error(mark, "needs a group (?P<lemma>...)")
    return pattern


def _group(table: Settings, marks: set[str]) -> _Group:
    def frames(key: str) -> set[Frame]:
        found = {frozenset(frame.split()) for frame in table.texts(key)}
        if unknown := set().union(*found) - marks:
            raise table.error(key, f"names {min(unknown)!r}, which is not a mark")
        return found

    table.only(*_Group._fields)
    for key in "classes", "seen":
        if not table.texts(key):
            raise table.error(key, "is missing")
    return _Group(table.texts("classes"), frames("seen"), frames("never"))
