"""From rows to their grammar. Several attempts are made, and the simplest grammar is kept."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Sized
from typing import NamedTuple

from cpg.errors import NoGrammarError
from cpg.example import Example
from cpg.learn.induce import dependencies, formulas, numbers, reshape, texts
from cpg.learn.induce.chart import Matcher
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.drafts.classes import senses_of
from cpg.learn.induce.drafts.writing import Draft, write
from cpg.learn.induce.links import link
from cpg.learn.induce.margins import Margins
from cpg.learn.induce.rivals import with_rivals
from cpg.learn.induce.rows import (
    MOST_WORDS,
    Analysis,
    Row,
    Rule,
    Slot,
    shortest_first,
)
from cpg.learn.induce.segments import segment
from cpg.learn.induce.synchronous.corpus import Corpus
from cpg.learn.induce.synchronous.forests import Codes
from cpg.learn.induce.synchronous.inventory import Inventory
from cpg.learn.induce.types import Typed, as_seen, generalise, witnesses
from cpg.programs.copy.kind import Copy
from cpg.programs.substitution.kind import Substitution

_ATTEMPTS = 4
_SHORT_ROWS, _OTHER_ROWS = 150, 350  # The rules are looked for in a sample of these sizes.
_COST_A_TOKEN = 3.0  # Of a row that has to be spelt out.
_COST_A_TYPE = 40.0
_RIVAL_MARGIN = 40.0  # A grammar that costs no more than this above the best is about as simple.
_RIGHTWARD = (0.8, 1e-12)  # Operators group as is likeliest, or else to the left where they can.
_HOPELESS, _COMPLETE = 0.2, 0.98  # Shares of the rows that an attempt explains.
_MANY_RULES = 60
_TEACHING_ROWS = 30
_LEAST_SHARE = 0.5
_NEARLY_ALL = 0.9


class Found(NamedTuple):
    draft: Draft
    semantics: Copy | Substitution
    explained: list[Example]  # Shortest first.
    teaching: list[Example]  # A few of them that should be enough for the exact learner.


class _Attempt(NamedTuple):
    cost: float
    analyses: list[Analysis]


class _Reading(NamedTuple):
    """One way to take the rows, with the attempts that were made on it, the best first."""

    margins: Margins
    signs: bool  # Whether words may stand for signs such as `+`.
    corpus: Corpus
    attempts: list[_Attempt]


class Search:
    """Finds the grammar of some rows. A second call starts from the rules of the first."""

    def __init__(
        self, rows: list[Row], seed: int, clock: Clock, say: Callable[[str], None]
    ) -> None:
        self._layout = dependencies.find_layout(rows)
        self._are_numbers = numbers.are_number_names(rows)
        self._are_formulas = not self._layout and formulas.are_formulas(rows)
        self._keywords = set() if self._layout else texts.find_keywords(rows)
        self._seed, self.clock, self.say = seed, clock, say
        self._codes = Codes()
        self._reading: _Reading | None = None
        self._tried: set[Hashable] = set()  # The shapes of the rows that attempts have seen.

    def find(self, rows: list[Row]) -> Found:
        rows = shortest_first([row for row in rows if len(row.words) <= MOST_WORDS])
        usable = _unanimous([row for row in rows if row.words and row.tokens])
        _require_most(usable, rows)
        rows = usable
        if self._are_numbers:
            self.say(f"Looking for the values of words in {len(rows):,} rows")
            return _unanalysed(*numbers.find_grammar(rows, self.clock), rows, Copy())
        if self._are_formulas:
            return _unanalysed(*formulas.find_grammar(rows), rows, Copy())
        if self._keywords:
            self.say(f"Looking for operations on text in {len(rows):,} rows")
            # Constants would only widen the search where outputs hold nothing but input words.
            constants = sum(set(r.tokens) <= set(r.words) for r in rows) < _NEARLY_ALL * len(rows)
            copy = Copy(constants=constants, slices=not constants)
            return _unanalysed(*texts.find_grammar(rows, self._keywords, self.clock), rows, copy)
        if self._layout:
            self.say(f"Reading the terms of {len(rows):,} rows")
            analyses = self._tidy(dependencies.analyse(rows, self._layout, self.clock))
            typed = self._typed(analyses, rows)
        else:
            typed = self._synchronous(rows)
        draft = write(typed, dependencies.entries_of(list(typed.accepts)))
        semantics = Substitution(draft.dictionary, self._layout) if self._layout else Copy()
        examples = list(dict.fromkeys(analysis.row.example for analysis in typed.analyses))
        return Found(draft, semantics, examples, _teaching_rows(typed.analyses))

    def _typed(self, analyses: list[Analysis], rows: list[Row]) -> Typed:
        _require_most(analyses, rows)
        self.say(f"Finding the types of {len(analyses):,} trees")
        analyses = reshape.split_open_groupings(analyses)
        return Typed(analyses, generalise(analyses, self.clock, dependencies.sort_of))

    def _synchronous(self, rows: list[Row]) -> Typed:
        rows, known = segment(rows), self._reading
        margins = known and Margins(rows, self._codes, known.margins.is_wide)
        if known and margins and margins.marks == known.margins.marks:
            known = known._replace(margins=margins, corpus=self._corpus(margins, known.signs))
        else:  # Rules that were found inside other margins would not derive these rows.
            known = self._start(rows)
        margins, _, corpus, attempts = known
        analyses = self._extended(attempts[0].analyses, corpus)
        explained = {analysis.row for analysis in analyses}
        missing = corpus.varied([row for row in corpus.rows if row not in explained])
        if any(corpus.shapes[row] not in self._tried for row in missing):
            sample = self._sample(corpus) + missing[:_SHORT_ROWS]
            attempts = self._attempts(corpus, sample, _near_best(attempts))
            analyses = self._extended(attempts[0].analyses, corpus)
        self._reading = known._replace(attempts=attempts)
        best = self._typed(analyses, rows)
        others = [self._extended(each, corpus) for each in _near_best(attempts)[1:]]
        rivals = [self._typed(each, rows) for each in others if len(each) >= len(analyses)]
        return margins.restored(with_rivals(best, rivals, self._codes))

    def _extended(self, known: list[Analysis], corpus: Corpus) -> list[Analysis]:
        return self._tidy(reshape.drop_word_tables(corpus.extend(known, corpus.rows), corpus.rows))

    def _corpus(self, margins: Margins, signs: bool) -> Corpus:
        return Corpus(link(margins.inner, self.clock, signs), self._codes, self.clock)

    def _start(self, rows: list[Row]) -> _Reading:
        """Words may stand for signs if rows are left out, and margins be wider if rules clash."""

        def read(margins: Margins, signs: bool, rival: _Reading | None = None) -> _Reading:
            corpus = self._corpus(margins, signs)
            if rival and rival.margins is margins and not corpus.has_signs:
                return rival
            to_beat = rival.attempts[0].cost if rival else math.inf
            attempts = self._attempts(corpus, self._sample(corpus), [], to_beat)
            if rival and attempts[0].cost >= to_beat:
                return rival
            return _Reading(margins, signs, corpus, attempts)

        found = read(Margins(rows, self._codes, wide=False), False)
        best, sample = found.attempts[0].analyses, self._sample(found.corpus)
        share = found.corpus.share(best, sample)
        if share < _COMPLETE:
            found = read(found.margins, True, found)
        if share - as_seen(best).ambiguous / len(sample) < _COMPLETE:
            wide = Margins(rows, self._codes, wide=True)
            found = found if wide.marks == found.margins.marks else read(wide, found.signs, found)
        _require_most(found.attempts[0].analyses, sample)
        return found

    def _sample(self, corpus: Corpus) -> list[Row]:
        if len(corpus.rows) <= _SHORT_ROWS + _OTHER_ROWS:
            return corpus.rows
        others = random.Random(self._seed).sample(corpus.rows, _OTHER_ROWS)
        return list(dict.fromkeys(corpus.varied(corpus.rows)[:_SHORT_ROWS] + others))

    def _attempts(
        self,
        corpus: Corpus,
        rows: list[Row],
        known: list[list[Analysis]],
        to_beat: float = math.inf,
    ) -> list[_Attempt]:
        """The best first. It starts from the known trees, and gives up if it is not ahead."""
        rows = shortest_first(list(dict.fromkeys(rows)))
        self._tried.update(corpus.shapes[row] for row in rows)
        results = [self._judged(rows, corpus.extend(each, rows), math.inf) for each in known]
        costs: dict[frozenset[Rule], float] = {}

        def best() -> _Attempt:
            return min(results, key=lambda each: each.cost)

        def attempt(number: int, start: list[Analysis]) -> bool:
            """Returns whether it found the best rules again."""
            self.say(f"Looking for rules in {len(rows):,} rows, attempt {number + 1}")
            seed = self._seed * _ATTEMPTS + number
            found = corpus.find_rules(rows, seed, start)
            if not results and len(found) > max(_MANY_RULES, len(rows) / 5):
                raise NoGrammarError(
                    f"No grammar was found: {len(rows):,} rows took {len(found):,} rules, so their "
                    "wording is too free, or they are too few."
                )
            matcher = Matcher(found, found.phrase_slots())
            analyses = corpus.trees(rows, matcher, seed, _RIGHTWARD[0])
            rules = Inventory.of(reshape.inline(reshape.drop_singletons(analyses)))
            rules.factor(operators_only=True)
            if (key := frozenset(rules)) in costs:
                return costs[key] == best().cost
            matcher = Matcher(rules, rules.phrase_slots() | found.phrase_slots())
            trees = [corpus.trees(rows, matcher, seed, weight) for weight in _RIGHTWARD]
            if _unclear_words(analyses) and len(finer := rules.specialised()) > len(rules):
                trees.append(corpus.trees(rows, Matcher(finer, finer.phrase_slots()), seed, 1))
            distinct = {tuple(each.tree for each in analyses): analyses for analyses in trees}
            for analyses in distinct.values():
                results.append(self._judged(rows, analyses, best().cost if results else math.inf))
            costs[key] = min(each.cost for each in results[-len(distinct) :])
            return False

        is_large = len(rows) > _SHORT_ROWS
        for number in range(1 if known and is_large else _ATTEMPTS):
            if attempt(number, known[0] if known and not number else []):
                break
            if best().cost > to_beat:
                return [best()]
            share = corpus.share(best().analyses, rows)
            # Many rows leave less to luck, and each attempt takes longer.
            if is_large and (share < _HOPELESS or (number and share >= _NEARLY_ALL)):
                break
        # A doubtful rule may have been found before the others, which would now explain its rows.
        start = None
        while start is not best():
            start, number = best(), number + 1
            if 0 < len(common := reshape.drop_doubtful(start.analyses)) < len(start.analyses):
                attempt(number, common)
        return sorted(results, key=lambda each: each.cost)

    def _judged(self, rows: list[Row], analyses: list[Analysis], to_beat: float) -> _Attempt:
        analyses = reshape.split_operators(reshape.drop_singletons(analyses), self.clock)
        analyses = self._tidy(analyses)
        explained = {analysis.row for analysis in analyses}
        left_out = sum(len(row.words) + len(row.tokens) for row in rows if row not in explained)
        unclear = as_seen(analyses).ambiguous + _unclear_words(analyses)
        cost = reshape.length(analyses) + _COST_A_TOKEN * left_out
        cost += reshape.COST_OF_AMBIGUITY * unclear
        if cost > to_beat + _RIVAL_MARGIN:  # Types take long to find, and only add to the cost.
            return _Attempt(math.inf, analyses)
        types = {frozenset(fillers) for fillers in generalise(analyses, self.clock).values()}
        return _Attempt(cost + _COST_A_TYPE * len(types), analyses)

    def _tidy(self, analyses: list[Analysis]) -> list[Analysis]:
        return reshape.drop_misleading(reshape.drop_singletons(analyses), self.clock)


def _unanalysed(draft: Draft, parsed: list[Row], rows: list[Row], semantics: Copy) -> Found:
    """With no trees to choose by, the teaching rows are spread over all that the grammar parses.

    A slice shows only in a row where no other rule slices it again, so those are the shortest.
    """
    _require_most(parsed, rows)
    examples = [row.example for row in parsed]
    step = 1 if semantics.slices else len(examples) // _TEACHING_ROWS + 1
    return Found(draft, semantics, examples, examples[::step][:_TEACHING_ROWS])


def _near_best(attempts: list[_Attempt]) -> list[list[Analysis]]:
    return [each.analyses for each in attempts if each.cost <= attempts[0].cost + _RIVAL_MARGIN]


def _unanimous(rows: list[Row]) -> list[Row]:
    """If a sentence has two outputs, neither is believed until rules from other rows give it."""
    outputs: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for row in rows:
        outputs[row.words].add(row.tokens)
    return [row for row in rows if len(outputs[row.words]) == 1]


def _unclear_words(analyses: list[Analysis]) -> int:
    """How many words write different things in one slot."""
    in_slots = [own for (slot, _), own in senses_of(analyses).items() if slot]
    return sum(len(own) - len({word for word, _ in own}) for own in in_slots)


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


def _require_most(analyses: Sized, rows: list[Row]) -> None:
    if not analyses or len(analyses) < _LEAST_SHARE * len(rows):
        raise NoGrammarError(
            f"No grammar was found: general rules explain only {len(analyses):,} of {len(rows):,} "
            f"rows of up to {MOST_WORDS} words. Each construction needs at least two rows, and "
            "short rows help most. You can also write a grammar, and use `cpg train`."
        )
