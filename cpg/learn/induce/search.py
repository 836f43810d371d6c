"""From rows to their grammar, by the method that suits their outputs."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cpg.example import Example
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.direct import dependencies, formulas, numbers, texts
from cpg.learn.induce.drafts.writing import Draft, write
from cpg.learn.induce.rows import MOST_WORDS, Row, require_most, shortest_first, spread
from cpg.learn.induce.trees.outliers import drop_outliers
from cpg.learn.induce.trees.rules import Analysis, Slot, witnesses
from cpg.learn.induce.trees.types import Typed, with_types
from cpg.programs.copy.kind import Copy
from cpg.programs.substitution.kind import Substitution
from cpg.programs.substitution.program import Layout

_TEACHING_ROWS = 30
_NEARLY_ALL = 0.9


class Found(NamedTuple):
    draft: Draft
    semantics: Copy | Substitution
    explained: list[Example]  # Shortest first.
    teaching: list[Example]  # A few of them that should be enough for the exact learner.


Search = Callable[[list[Row]], Found]


def search_for(all_rows: list[Row], seed: int, clock: Clock, say: Callable[[str], None]) -> Search:
    """Return a function that finds the grammar of some of these rows.

    A second call to it may start from the rules that the first one found.
    """

    def number_names(rows: list[Row]) -> Found:
        say(f"Looking for the values of words in {len(rows):,} rows")
        return _without_trees(*numbers.find_grammar(rows, clock), rows, Copy())

    def terms(layout: Layout, rows: list[Row]) -> Found:
        say(f"Reading the terms of {len(rows):,} rows")
        analyses = drop_outliers(dependencies.analyse(rows, layout, clock), clock)
        require_most(analyses, rows)
        typed = with_types(analyses, clock, say, dependencies.sort_of)
        draft = write(typed, dependencies.entries_of(typed.accepts))
        return _with_trees(draft, typed.analyses, Substitution(draft.dictionary, layout))

    def computed_numbers(rows: list[Row]) -> Found:
        return _without_trees(*formulas.find_grammar(rows), rows, Copy())

    def operations(keywords: set[str], rows: list[Row]) -> Found:
        say(f"Looking for operations on text in {len(rows):,} rows")
        # Constants would only widen the search where outputs hold nothing but input words.
        constants = sum(set(r.tokens) <= set(r.words) for r in rows) < _NEARLY_ALL * len(rows)
        copy = Copy(constants=constants, slices=not constants)
        return _without_trees(*texts.find_grammar(rows, keywords, clock), rows, copy)

    def phrases(find: Callable[[list[Row]], Typed], rows: list[Row]) -> Found:
        typed = find(rows)
        return _with_trees(write(typed, {}), typed.analyses, Copy())

    if numbers.are_number_names(all_rows):
        return number_names
    if layout := dependencies.find_layout(all_rows):
        return partial(terms, layout)
    if formulas.are_formulas(all_rows):
        return computed_numbers
    if keywords := texts.find_keywords(all_rows):
        return partial(operations, keywords)
    from cpg.learn.induce.synchronous.search import SynchronousSearch  # This imports numpy.

    return partial(phrases, SynchronousSearch(seed, clock, say).find)


def usable(rows: list[Row]) -> list[Row]:
    """The rows in which a grammar is looked for, shortest first.

    If a sentence has two outputs, neither is believed until rules from other rows give it.
    """
    short = shortest_first([row for row in rows if len(row.words) <= MOST_WORDS])
    filled = [row for row in short if row.words and row.tokens]
    outputs: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for row in filled:
        outputs[row.words].add(row.tokens)
    unanimous = [row for row in filled if len(outputs[row.words]) == 1]
    require_most(unanimous, short)
    return unanimous


def _with_trees(draft: Draft, analyses: list[Analysis], semantics: Copy | Substitution) -> Found:
    examples = list(dict.fromkeys(analysis.row.example for analysis in analyses))
    return Found(draft, semantics, examples, _teaching_rows(analyses))


def _without_trees(draft: Draft, parsed: list[Row], rows: list[Row], semantics: Copy) -> Found:
    """With no trees to choose by, the teaching rows are spread over all that the grammar parses.

    A slice shows only in a row where no other rule slices it again, so those are the shortest.
    """
    require_most(parsed, rows)
    examples = [row.example for row in parsed]
    teaching = examples[:_TEACHING_ROWS] if semantics.slices else spread(examples, _TEACHING_ROWS)
    return Found(draft, semantics, examples, teaching)


def _teaching_rows(analyses: list[Analysis]) -> list[Example]:
    """Short rows that show each rule in each place, and each use of a word with several senses."""
    senses: dict[str, set[str | None]] = defaultdict(set)
    for analysis in analyses:
        for word, token in zip(analysis.row.words, analysis.row.links):
            senses[word].add(token)
    chosen = set(witnesses(analyses, rows_a_filling=1, words_a_slot=3))
    shown: set[tuple[Slot, str, str | None]] = set()
    for analysis in analyses:
        words, links = analysis.row.words, analysis.row.links
        places = [(slot, at) for slot, at in analysis.places() if isinstance(at, int)]
        uses = {(slot, words[at], links[at]) for slot, at in places if len(senses[words[at]]) > 1}
        if not uses <= shown:
            chosen.add(analysis)
            shown |= uses
    return list(dict.fromkeys(each.row.example for each in analyses if each in chosen))
