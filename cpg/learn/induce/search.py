"""From rows to their grammar. Several attempts are made, and the simplest grammar is kept."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sized
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from cpg.errors import NoGrammarError
from cpg.example import Example
from cpg.learn.induce import dependencies, numbers, reshape
from cpg.learn.induce.chart import Matcher
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.drafts.classes import senses_of
from cpg.learn.induce.drafts.writing import Draft, write
from cpg.learn.induce.links import link
from cpg.learn.induce.rows import (
    MOST_WORDS,
    Analysis,
    Row,
    Rule,
    Slot,
    Tree,
    child,
    is_balanced,
    is_punctuation,
    shortest_first,
)
from cpg.learn.induce.segments import segment
from cpg.learn.induce.synchronous.corpus import Corpus
from cpg.learn.induce.synchronous.forests import Codes
from cpg.learn.induce.synchronous.inventory import Inventory
from cpg.learn.induce.types import as_seen, generalise, witnesses
from cpg.programs.copy.kind import Copy
from cpg.programs.substitution.kind import Substitution

_ATTEMPTS = 4
_SHORT_ROWS, _OTHER_ROWS = 150, 350  # The rules are looked for in a sample of these sizes.
_COST_A_TOKEN = 3.0  # Of a row that has to be spelt out.
_COST_OF_AMBIGUITY = 50.0
_COST_A_TYPE = 40.0
_RIGHTWARD = (0.8, 1e-12)  # Operators group as is likeliest, or else to the left where they can.
_FEW_ROWS = 50  # With so few, a failed attempt is no reason to give up.
_MANY_RULES = 60
_NUMBER_ROWS = 30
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


class Search:
    """Finds the grammar of some rows. A second call starts from the rules of the first."""

    def __init__(
        self, rows: list[Row], seed: int, clock: Clock, say: Callable[[str], None]
    ) -> None:
        self._layout = dependencies.find_layout(rows)
        self._are_numbers = numbers.are_number_names(rows)
        self._seed, self.clock, self.say = seed, clock, say
        self._codes = Codes()
        self._best: list[Analysis] = []
        self._tried: set[Hashable] = set()  # The shapes of the rows that attempts have seen.

    def find(self, rows: list[Row]) -> Found:
        rows = shortest_first([row for row in rows if len(row.words) <= MOST_WORDS])
        usable = _unanimous([row for row in rows if row.words and row.tokens])
        _require_most(usable, rows)
        rows = usable
        if self._are_numbers:
            self.say(f"Looking for the values of words in {len(rows):,} rows")
            draft, explained = numbers.find_grammar(rows, self.clock)
            _require_most(explained, rows)
            examples = [row.example for row in explained]
            return Found(draft, Copy(), examples, examples[:: len(examples) // _NUMBER_ROWS + 1])
        if self._layout:
            self.say(f"Reading the terms of {len(rows):,} rows")
            analyses = self._tidy(dependencies.analyse(rows, self._layout))
        else:
            analyses = _within_margins(link(segment(rows)), self._synchronous)
        _require_most(analyses, rows)
        self.say(f"Finding the types of {len(analyses):,} trees")
        accepts = generalise(analyses, self.clock)
        draft = write(analyses, accepts, dependencies.entries_of(list(accepts)))
        semantics = Substitution(draft.dictionary, self._layout) if self._layout else Copy()
        examples = [analysis.row.example for analysis in analyses]
        return Found(draft, semantics, examples, _teaching_rows(analyses))

    def _synchronous(self, rows: list[Row]) -> list[Analysis]:
        corpus = Corpus(rows, self._codes, self.clock)
        sample = rows
        if len(rows) > _SHORT_ROWS + _OTHER_ROWS:
            others = random.Random(self._seed).sample(rows, _OTHER_ROWS)
            sample = corpus.varied(rows)[:_SHORT_ROWS] + others
        if not self._best:
            self._improve(corpus, sample)
        analyses = self._tidy(corpus.extend(self._best, rows))
        explained = {analysis.row for analysis in analyses}
        missing = corpus.varied([row for row in rows if row not in explained])
        if any(corpus.shapes[row] not in self._tried for row in missing):
            self._improve(corpus, sample + missing[:_SHORT_ROWS])
            analyses = self._tidy(corpus.extend(self._best, rows))
        return analyses

    def _improve(self, corpus: Corpus, rows: list[Row]) -> None:
        """Stops early when a second attempt has found the best rules again."""
        rows = shortest_first(list(dict.fromkeys(rows)))
        self._tried.update(corpus.shapes[row] for row in rows)
        results: dict[frozenset[Rule], _Attempt] = {}
        for attempt in range(1 if self._best and len(rows) > _SHORT_ROWS else _ATTEMPTS):
            self.say(f"Looking for rules in {len(rows):,} rows, attempt {attempt + 1}")
            seed = self._seed * _ATTEMPTS + attempt
            found = corpus.find_rules(rows, seed, [] if attempt else self._best)
            if not attempt and not self._best and len(found) > max(_MANY_RULES, len(rows) / 5):
                raise NoGrammarError(
                    f"No grammar was found: {len(rows):,} rows took {len(found):,} rules, so their "
                    "wording is too free, or they are too few."
                )
            matcher = Matcher(found, found.phrase_slots())
            analyses = corpus.trees(rows, matcher, seed, _RIGHTWARD[0])
            analyses = reshape.inline(reshape.drop_singletons(analyses))
            if not results and not self._best and len(rows) > _FEW_ROWS:
                _require_most(analyses, rows)
            rules = Inventory.of(analyses)
            rules.factor(operators_only=True)
            if (key := frozenset(rules)) not in results:
                matcher = Matcher(rules, rules.phrase_slots() | found.phrase_slots())
                results[key] = self._grouped(corpus, rows, matcher, seed)
            elif results[key].cost == min(each.cost for each in results.values()):
                break
        attempts = list(results.values())
        if self._best:
            attempts.insert(0, self._judged(rows, corpus.extend(self._best, rows)))
        self._best = min(attempts, key=lambda each: each.cost).analyses

    def _grouped(self, corpus: Corpus, rows: list[Row], matcher: Matcher, seed: int) -> _Attempt:
        found = [corpus.trees(rows, matcher, seed, weight) for weight in _RIGHTWARD]
        distinct = {tuple(each.tree for each in analyses): analyses for analyses in found}
        attempts = [self._judged(rows, analyses) for analyses in distinct.values()]
        return min(attempts, key=lambda each: each.cost)

    def _judged(self, rows: list[Row], analyses: list[Analysis]) -> _Attempt:
        analyses = reshape.split_operators(reshape.drop_singletons(analyses), self.clock)
        analyses = self._tidy(analyses)
        explained = {analysis.row for analysis in analyses}
        left_out = sum(len(row.words) + len(row.tokens) for row in rows if row not in explained)
        types = {frozenset(fillers) for fillers in generalise(analyses, self.clock).values()}
        cost = reshape.length(analyses) + _COST_A_TOKEN * left_out + _COST_A_TYPE * len(types)
        cost += _COST_OF_AMBIGUITY * (as_seen(analyses).ambiguous + _unclear_words(analyses))
        return _Attempt(cost, analyses)

    def _tidy(self, analyses: list[Analysis]) -> list[Analysis]:
        return reshape.drop_misleading(reshape.drop_singletons(analyses), self.clock)


def _unanimous(rows: list[Row]) -> list[Row]:
    """If a sentence has two outputs, neither is believed until rules from other rows give it."""
    outputs: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for row in rows:
        outputs[row.words].add(row.tokens)
    return [row for row in rows if len(outputs[row.words]) == 1]


def _within_margins(
    rows: list[Row], analyse: Callable[[list[Row]], list[Analysis]]
) -> list[Analysis]:
    """A mark that starts or ends nearly every sentence, like a full stop, is set aside first."""
    sentences = [row.words for row in rows if len(row.words) > 1]

    def mark(at: int) -> tuple[str, ...]:
        counts = Counter(words[at] for words in sentences)
        usual = [word for word in counts if counts[word] > _NEARLY_ALL * len(sentences)]
        return tuple(word for word in usual if is_punctuation(word) and is_balanced([word]))

    first, last = mark(0), mark(-1)
    if not first and not last:
        return analyse(rows)
    outer: dict[Row, tuple[Row, Rule, int]] = {}
    for row in rows:
        start = int(row.words[:1] == first and len(row.words) > 1)
        end = len(row.words) - (row.words[-1:] == last and len(row.words) > start + 1)
        inner = replace(row, words=row.words[start:end], links=row.links[start:end])
        outer[inner] = row, Rule((*row.words[:start], None, *row.words[end:]), child(0)), start

    @cache
    def shifted(node: Tree | int) -> Tree | int:
        if isinstance(node, int):
            return node + 1
        return Tree(node.rule, tuple(map(shifted, node.children)))

    found = []
    for analysis in analyse(list(outer)):
        row, rule, start = outer[analysis.row]
        tree = shifted(analysis.tree) if start else analysis.tree
        found.append(Analysis(row, Tree(rule, (tree,)) if len(rule.pattern) > 1 else tree))
    return found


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
    return [analysis.row.example for analysis in analyses if analysis in chosen]


def _require_most(analyses: Sized, rows: list[Row]) -> None:
    if not analyses or len(analyses) < _LEAST_SHARE * len(rows):
        raise NoGrammarError(
            f"No grammar was found: general rules explain only {len(analyses):,} of {len(rows):,} "
            f"rows of up to {MOST_WORDS} words. Each construction needs at least two rows, and "
            "short rows help most. You can also write a grammar, and use `cpg train`."
        )
