"""The ways in which a copy program may go on, read off the labels of the rows that wait for it."""

import itertools
from collections.abc import Iterator
from functools import lru_cache
from os.path import commonprefix

from cpg.learn.exact.copy import steps
from cpg.learn.exact.copy.decision import Decision, Module, Waiting
from cpg.learn.exact.copy.match import (
    NUMERAL,
    Draft,
    Drafts,
    Frame,
    Item,
    Pair,
    next_text,
    template_of,
)
from cpg.learn.exact.problem import Cursor
from cpg.programs.copy.functions import FUNCTIONS, Stage, apply, read_number
from cpg.programs.copy.kind import Copy
from cpg.programs.copy.program import Call, Computed

_SOURCES = 4  # Where rows may be left out, constants are read off this many of them.
_SHORT_RUN = 2  # Letters in a code such as `Bx`, which may be two things.
_MOST_SILENT = 3  # Copies of a child that has written nothing so far.
_LONGEST_GUESS = 60  # Pieces in a constant, where nothing known follows it.


class Options(Decision):
    def __init__(
        self,
        semantics: Copy,
        module: Module,
        draft: Draft,
        cursors: list[Cursor],
        table: Drafts,
        calls_in_use: set[Call] | None,
        spare: int,
        constants: bool,
    ) -> None:
        """With None for the calls that are in use, no step that computes is offered."""
        super().__init__(semantics, module, draft, cursors, table)
        self._computes, self._calls_in_use = calls_in_use is not None, calls_in_use or set()
        self._offers_constants = constants
        self._spare = min(spare, len(self._rows) // 2)

    def pairs(self) -> Iterator[Pair]:
        count = min(self._spare + 1, _SOURCES)
        sources = self._rows[:: max(1, len(self._rows) // count)][:count]
        found: dict[Pair, None] = {}
        for row in sources:
            shared = self._shared(row)
            found |= dict.fromkeys(self._copies(row, shared))
            if self._computes:
                found |= dict.fromkeys(self._formulas(row, shared))
            if self._computes or self._semantics.slices:
                found |= dict.fromkeys(self._functions(row, shared))
        # Steps that write nothing could otherwise be added for ever.
        most = _MOST_SILENT * self._module.arity + len(sources[0].label.pieces)
        is_full = len(self._draft.pairs) > most
        for text, step in found:
            if is_full and step is not None:
                continue
            passes = self._module.unit and not text and self._draft.pairs == (("", 0),)
            if not (passes and step is None):  # That program is offered whole.
                yield text, step

    def _shared(self, row: Waiting) -> str:
        """The longest text that the row could write next, and enough of the others too."""
        if not self._offers_constants:
            is_word = not self._module.arity and row.rest
            return row.label.pieces[row.label.piece_at[row.position]] if is_word else ""
        if self._spare:
            lengths = sorted(len(commonprefix([row.rest, other.rest])) for other in self._rows)
            shared = row.rest[: lengths[self._spare]]
        else:
            shared = commonprefix([other.rest for other in self._rows])
        if row.label.space:  # A spaced constant is whole tokens, with one space after each.
            whole = itertools.takewhile(
                _is_token, row.label.pieces[row.label.piece_at[row.position] :]
            )
            length = min(len(shared), sum(map(len, whole)))
            return shared[: shared.rfind(" ", 0, length) + 1]
        return shared

    def _constants(self, row: Waiting, shared: str, follower: str | None) -> Iterator[str]:
        """The starts of the shared text after which the follower could come."""
        label, rest = row.label, row.rest
        if follower == "":
            if shared == rest:
                yield shared
        elif follower:
            at = rest.find(follower, 0, len(shared) + len(follower))
            while at >= 0:
                if not label.space or label.is_cut(row.position + at):
                    yield rest[:at]
                at = rest.find(follower, at + 1, len(shared) + len(follower))
        else:
            first = label.piece_at[row.position] + 1
            ends = [0, *(cut - row.position for cut in label.cuts[first : first + _LONGEST_GUESS])]
            # A run of letters is cut only where the rows part, or after the word's own spelling.
            # A number or a short code is also cut after its first character.
            ends.append(len(shared))
            if not label.space and (rest[:1].isdigit() or ends[1:2] <= [_SHORT_RUN]):
                ends.append(1)
            spelling = self._module.spelling.lower()
            if not label.space and rest.lower().startswith(spelling):
                ends.append(len(spelling))
            yield from (shared[:end] for end in ends if end <= len(shared))

    def _copies(self, row: Waiting, shared: str) -> Iterator[Pair]:
        item, _, above = row.frame
        most_silent = _MOST_SILENT if self._offers_constants else 1
        for child, value in enumerate(row.values):
            # The repeats of a child that writes nothing so far would have no end.
            if self._is_silent(child) and self._copies_of(child) >= most_silent:
                continue
            follower = value or next_text((item.children[child], 0, _UNKNOWN), self._table)
            yield from ((text, child) for text in self._constants(row, shared, follower))
        for text in self._constants(row, shared, next_text(above, self._table)):
            yield text, None

    def _copies_of(self, child: int) -> int:
        return [step for _, step in self._draft.pairs].count(child)

    def _functions(self, row: Waiting, shared: str) -> Iterator[Pair]:
        for child in range(self._module.arity):
            value = self._operand(row, child)
            for chain in self._chains(child):
                if value is not None and (output := apply(chain, value)) is not None:
                    for text in self._constants(row, shared, output or None):
                        yield text, Computed(child, chain)

    def _chains(self, child: int) -> list[steps.Chain]:
        """The functions of a child whose result some row has."""
        chains: dict[steps.Chain, None] = {}
        operands = [(row, value) for row in self._rows if (value := self._operand(row, child))]
        for _, value in operands[: 2 * _SOURCES] if self._semantics.slices else []:
            for call in steps.calls_of(Stage.SLICE):
                if apply([call], value):
                    chains[(call,)] = None
        if not self._computes:
            return list(chains)
        found: dict[steps.Chain, None] = {}
        for row, value in operands:
            item = row.frame[0].children[child]
            if not item.children or (item.words and value not in row.rest):
                for output, some in _rewritings_in(row.label.text, value):
                    if output in row.rest and (output not in value or value not in row.rest):
                        found |= dict.fromkeys(some)
        # One row may show one function, and another row a second.
        for one, other in itertools.permutations(list(found)[:8], 2):
            found[steps.merged(one, other)] = None
        if any(row.frame[0].children[child].words for row, _ in operands):
            for chain, call in itertools.product(
                [(), *list(found)[:8]], sorted(self._calls_in_use)
            ):
                found[steps.merged(chain, (call,))] = None
        return [*chains, *found]

    def _formulas(self, row: Waiting, shared: str) -> Iterator[Pair]:
        if not any(value is None or read_number(value) is not None for value in row.values):
            return
        for match in NUMERAL.finditer(row.rest):
            text = row.rest[: match.start()]
            if len(text) > len(shared):
                return
            if row.label.space and not row.label.is_cut(row.position + len(text)):
                continue
            found = [
                (other, numeral[0])
                for other in self._rows
                if other.rest.startswith(text) and (numeral := NUMERAL.match(other.rest, len(text)))
            ]
            if len(found) < len(self._rows) - self._spare:
                continue
            if all(numeral in other.label.copied for other, numeral in found):
                continue
            for sample in self._samples(found):
                equations = tuple((tuple(r.values), read_number(n) or 0) for r, n in sample)
                for chain in steps.number_formats([numeral for _, numeral in sample]):
                    for formula in steps.formulas(equations):
                        padded = [(call,) for call in self._calls_in_use if _is_numeric(call)]
                        for calls in [chain] if chain else [(), *sorted(padded)]:
                            yield text, Computed(formula, calls)

    def _samples(self, found: list[tuple[Waiting, str]]) -> Iterator[list[tuple[Waiting, str]]]:
        """If a row may be wrong, or be an exception, then some subsets lack it."""
        yield found
        if self._spare:
            size = max(1, min(3, len(found) - 1))
            yield from (found[at : at + size] for at in range(0, min(len(found), 9), size))
            yield found[-size:]


# A frame whose program is not known, so that nothing is known to follow an empty child.
_UNKNOWN: Frame = (Item(object(), None, [], None, None), 0, None)


@lru_cache(1 << 14)
def _rewritings_in(label: str, value: str) -> list[tuple[str, list[steps.Chain]]]:
    if value.isalpha() and label.casefold().count(value.casefold()) == label.count(value):
        return []  # Functions change only the case of a plain word.
    is_whole_number = value.isascii() and value.isdigit() and value[0] != "0"
    if is_whole_number and f"0{value}" not in label and f"{value}.0" not in label:
        return []  # They only add zeros to it.
    return [(text, chains) for text, chains in steps.rewritings(value).items() if text in label]


def _is_token(piece: str) -> bool:
    return len(piece) > 1 and piece.endswith(" ")


def _is_numeric(call: Call) -> bool:
    return FUNCTIONS[call.name].stage == Stage.NUMBER


def extended(draft: Draft, pair: Pair, cost: int, spaced: bool) -> Draft:
    pairs = (*draft.pairs, pair)
    template = template_of(pairs, spaced) if pair[1] is None else None
    return Draft(pairs, draft.cost + cost, template)
