"""A grammar for rows that apply operations to runs of words, such as `reverse join a b , c d`.

An operation may reorder, drop or respell the words, so outputs say little about phrases. The rules
are read off the sentences alone, and the exact learner finds what each one does.
"""

import re
from collections import Counter
from itertools import groupby, pairwise, product

from cpg.learn.induce.clock import Clock
from cpg.learn.induce.drafts.classes import name_pattern
from cpg.learn.induce.drafts.naming import block, lark_file, named_rules
from cpg.learn.induce.drafts.writing import Draft
from cpg.learn.induce.rows import Pattern, Row, spread

_SAMPLE = 1000
_FEW_USES = 15
_LEAST_COPIED = 0.3  # Of all words. The others are keywords, or are dropped.
_BY_CHANCE = 0.1  # The share of its rows in which a keyword may seem to be copied.
_LEAST_CHANGED = 0.1  # Of the runs.
_FEWEST_RUNS, _FEWEST_LENGTHS = 50, 3
_COMMON_WORDS = 50
_MOST_MISSING = 0.05  # Of the pairs of words that chance would give.
_MOST_RULES = 60


def find_keywords(rows: list[Row]) -> set[str]:
    """The words between the runs. Empty unless runs are free text that outputs change."""
    rows = spread(rows, _SAMPLE)
    uses, copies = Counter[str](), Counter[str]()
    for row in rows:
        output = row.example.output.lower()
        uses.update(row.words)
        copies.update(word for word in row.words if word[0].isalnum() and word.lower() in output)
    common = {word for word in uses if uses[word] >= min(_FEW_USES, len(rows) / 20)}
    keywords = {word for word in common if copies[word] < _BY_CHANCE * uses[word]}
    runs = [(run, row) for row in rows for run in _runs(row, keywords) if len(run) > 1]
    changed = sum(not _is_subsequence(run, row.tokens) for run, row in runs)
    is_text = (
        len(runs) >= _FEWEST_RUNS
        and len({len(run) for run, _ in runs}) >= _FEWEST_LENGTHS
        and changed >= _LEAST_CHANGED * len(runs)
        and _is_free([run for run, _ in runs])
        and copies.total() >= _LEAST_COPIED * uses.total()
    )
    return keywords if is_text else set()


def _is_free(runs: list[list[str]]) -> bool:
    """Whether words follow each other as if by chance, so that the runs have no syntax."""
    pairs = Counter(pair for run in runs for pair in pairwise(run))
    firsts = Counter(word for run in runs for word in run[:-1]).most_common(_COMMON_WORDS)
    seconds = Counter(word for run in runs for word in run[1:]).most_common(_COMMON_WORDS)
    expected = [
        first * second / pairs.total()
        for (a, first), (b, second) in product(firsts, seconds)
        if a != b and (a, b) not in pairs
    ]
    return sum(count for count in expected if count > 2) <= _MOST_MISSING * pairs.total()


def _runs(row: Row, keywords: set[str]) -> list[list[str]]:
    return [list(run) for literal, run in groupby(row.words, keywords.__contains__) if not literal]


def _is_subsequence(run: list[str], tokens: tuple[str, ...]) -> bool:
    rest = iter(tokens)
    return all(word in rest for word in run)


def find_grammar(rows: list[Row], keywords: set[str], clock: Clock) -> tuple[Draft, list[Row]]:
    """The grammar, and the rows that it parses. What is left of the shortest rows is a rule."""
    shapes = {row: _shape(row, keywords) for row in rows}
    counts = Counter(shapes.values())
    left = {shape: shape for shape in counts}
    rules: list[Pattern] = []
    while len(rules) < _MOST_RULES:
        clock.check()
        support: Counter[Pattern] = Counter()
        for shape, rest in left.items():
            support[rest] += counts[shape]
        new = [rest for rest, count in support.items() if count > 1 and rest != (None,)]
        if not new:
            break
        rules.append(min(new, key=len))
        left = {shape: _reduced(rest, rules) for shape, rest in left.items()}
    parsed = [row for row in rows if left[shapes[row]] == (None,)]
    _, word = name_pattern([w for row in parsed for run in _runs(row, keywords) for w in run])
    nests = any(shapes[row] not in [*rules, (None,)] for row in parsed)
    lines = [("TEXT", "")] if nests or (None,) in counts else []
    lines += named_rules(rules, "start" if nests else "TEXT")
    word = word or r"\w+"
    # A run ends at a keyword, even one that looks like its words.
    if nests and (alike := sorted(each for each in keywords if re.fullmatch(word, each))):
        word = rf"(?!(?:{'|'.join(map(re.escape, alike))})\b){word}"
    text = lark_file(block("start", lines), f"TEXT: /{word}( {word})*/")
    return Draft(text, {}, {}, {}), parsed


def _shape(row: Row, keywords: set[str]) -> Pattern:
    groups = groupby(row.words, keywords.__contains__)
    return tuple(each for literal, run in groups for each in (run if literal else [None]))


def _reduced(shape: Pattern, rules: list[Pattern]) -> Pattern:
    """The shape with one child in place of each phrase, from the right."""
    for at in reversed(range(len(shape))):
        for rule in reversed(rules):
            if shape[at : at + len(rule)] == rule:
                return _reduced((*shape[:at], None, *shape[at + len(rule) :]), rules)
    return shape
