"""A lexicon from the training split alone, by the task's `[derive_lexicon]` table.

Patterns put marks on the words of each row. The marks of one word in one row are a frame, and
the frames that a lemma is ever seen in decide its classes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from cpg.errors import DataError
from cpg.example import Example
from cpg.grammar.lexicon import Lexicon

from .schema import LexiconRules
from .task import Task

Frame = frozenset[str]


def derive_lexicon(task: Task, rows: Iterable[Example]) -> Lexicon:
    """Every form of a lemma, and the lemma itself, joins all of the lemma's classes."""
    rules = task.settings.derive_lexicon
    if not rules or not rules.groups:
        raise DataError(f"The task {task.name} has no [derive_lexicon] table with groups.")
    patterns = {mark: _pattern(task, mark, text) for mark, text in rules.marks.items()}
    forms: dict[str, dict[Frame, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        for word, lemma, frame in _marked_words(row, patterns, rules.after):
            forms[lemma][frame].add(word)
    lexicon: Lexicon = {name: {} for group in rules.groups.values() for name in group.classes}
    for key, group in rules.groups.items():
        seen = _frames(task, rules, f"{key}.seen", group.seen)
        never = _frames(task, rules, f"{key}.never", group.never)
        for lemma, frames in sorted(forms.items()):
            if seen & frames.keys() and not never & frames.keys():
                words = dict.fromkeys(sorted({lemma}.union(*frames.values())), lemma)
                for name in group.classes:
                    lexicon[name].update(words)
    return lexicon


def _marked_words(
    row: Example, patterns: dict[str, re.Pattern[str]], after: Mapping[str, list[str]]
) -> Iterator[tuple[str, str, Frame]]:
    """Yield each word that the output speaks of, with its lemma and its frame."""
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


def _pattern(task: Task, mark: str, text: str) -> re.Pattern[str]:
    key = f"derive_lexicon.marks.{mark}"
    pattern = task.pattern(key, text)
    if "lemma" not in pattern.groupindex:
        raise task.error(key, "needs a group (?P<lemma>...)")
    return pattern


def _frames(task: Task, rules: LexiconRules, key: str, texts: Iterable[str]) -> set[Frame]:
    frames = {frozenset(text.split()) for text in texts}
    if unknown := set().union(*frames) - {*rules.marks, *rules.after}:
        fault = f"names {min(unknown)!r}, which is not a mark"
        raise task.error(f"derive_lexicon.groups.{key}", fault)
    return frames
