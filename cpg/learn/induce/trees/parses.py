"""How many parses the training sentences have, while what the slots accept is changed."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from cpg.errors import LimitError
from cpg.learn.induce.trees.chart import Match, Span, matcher_of
from cpg.learn.induce.trees.rules import (
    ROOT,
    Accepts,
    Analysis,
    Filler,
    Slot,
    observed,
    takes_phrases,
    witnesses,
)


class Sentences:
    """Training sentences with all their parses by untyped rules, to count typed ones quickly."""

    def __init__(self, analyses: list[Analysis], may_grow: bool = False) -> None:
        """Slots accept what the trees have in them. If `may_grow`, `allow` can add to that."""
        accepts = {slot: dict.fromkeys(counts) for slot, counts in observed(analyses).items()}
        self.accepts: Accepts = accepts
        matcher = matcher_of(accepts)
        word_slots = {slot for slot in accepts if not takes_phrases(accepts[slot])}
        known = {filler for fillers in accepts.values() for filler in fillers}
        self._charts: list[tuple[tuple[str, ...], list[Match]]] = []
        self._rows_with: dict[tuple[Slot, Filler], list[int]] = defaultdict(list)

        def is_possible(kinds: tuple[str, ...], match: Match) -> bool:
            return may_grow or all(
                kinds[start] in accepts[match.rule, k]
                for k, (start, _) in enumerate(match.children)
                if (match.rule, k) in word_slots
            )

        for analysis in witnesses(analyses):
            words, kinds = analysis.row.words, analysis.row.kinds
            is_linked = [kind in known for kind in kinds]
            with suppress(LimitError):
                self._add(kinds, matcher.matches(words, is_linked, partial(is_possible, kinds)))
        self.parses = [self.count(number) for number in range(len(self._charts))]

    def _add(self, kinds: tuple[str, ...], matches: list[Match]) -> None:
        whole = 0, len(kinds)
        used, kept = {whole}, []
        fillers: dict[Span, set[Filler]] = {(at, at + 1): {kind} for at, kind in enumerate(kinds)}
        for match in reversed(matches):
            if match.span in used:
                used.update(match.children)
                kept.append(match)
                fillers.setdefault(match.span, set()).add(match.rule)
        places = {((m.rule, k), span) for m in kept for k, span in enumerate(m.children)}
        places.add((ROOT, whole))
        for filling in {(slot, f) for slot, span in places for f in fillers.get(span, ())}:
            self._rows_with[filling].append(len(self._charts))
        self._charts.append((kinds, kept[::-1]))

    def count(self, number: int) -> int:
        kinds, matches = self._charts[number]
        counts: dict[Span, dict[Filler, int]] = {(k, k + 1): {w: 1} for k, w in enumerate(kinds)}

        def total(slot: Slot, span: Span) -> int:
            if span not in counts:
                return 0
            accepted = self.accepts[slot]
            return sum([count for filler, count in counts[span].items() if filler in accepted])

        for span, rule, children in matches:
            product = 1
            for k, each in enumerate(children):
                product *= total((rule, k), each)
                if not product:
                    break
            else:
                own = counts.setdefault(span, {})
                own[rule] = own.get(rule, 0) + product
        return total(ROOT, (0, len(kinds)))

    @property
    def ambiguous(self) -> int:
        return sum(count > 1 for count in self.parses)

    def rows_with(self, fillings: Iterable[tuple[Slot, Filler]]) -> list[int]:
        return sorted({row for each in fillings for row in self._rows_with.get(each, ())})

    def allow(self, fillings: list[tuple[Slot, Filler]]) -> bool:
        """Add all of these, unless that gives some sentence another parse."""
        for slot, filler in fillings:
            self.accepts[slot][filler] = None
        if all(self.count(row) == self.parses[row] for row in self.rows_with(fillings)):
            return True
        for slot, filler in fillings:
            del self.accepts[slot][filler]
        return False
