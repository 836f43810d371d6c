"""The ways in which a copy program may go on, read off the labels of the rows that wait for it."""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

from cpg.learn.exact.copy import costs, steps
from cpg.learn.exact.copy.match import (
    NUMERAL,
    Draft,
    Drafts,
    Frame,
    Item,
    Label,
    Pair,
    next_text,
    output_of,
    template_of,
)
from cpg.learn.exact.problem import Cursor, Variable
from cpg.programs.copy.functions import FUNCTIONS, Stage, apply, compute, evaluate, read_number
from cpg.programs.copy.kind import Copy
from cpg.programs.copy.program import Call, Computed, Formula, children_of

_SOURCES = 4  # Where rows may be left out, constants are read off this many of them.
_SHORT_RUN = 2  # Letters in a code such as `Bx`, which may be two things.
_LONGEST_GUESS = 60  # Pieces in a constant, where nothing known follows it.

# These only order the search.
_OUT_OF_ORDER = 0.3  # Of equal programs, the one in reading order is found first.
_COMPUTED = 8.0  # In favour of a step that writes what no copy could.
_IDLE = 8.0  # Against a function that changes nothing, which can only be a rival.
_LOST = 8.0  # Against a child that is dropped although the label may have it.
_UNIT = 2.0  # Against a unit rule that does more than pass its child on.
_LOPSIDED = 2.0  # Against a bracket with no partner.
_SILENT = 4.0  # Against a word that writes nothing.


class Module(NamedTuple):
    """What the options of one variable depend on."""

    arity: int
    unit: bool
    spelling: str  # Of the word, or of the rule's literal words.
    own_words: frozenset[str]
    balanced: bool  # Whether brackets and quotes come in pairs in the labels.


class _Waiting(NamedTuple):
    label: Label
    position: int
    frame: Frame
    rest: str
    values: list[str | None]  # Each child's output, if it is known.


class Decision:
    """The next constant and step of one program."""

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
        self._semantics, self._module, self._draft, self._table = semantics, module, draft, table
        self._computes, self._calls_in_use = calls_in_use is not None, calls_in_use or set()
        self._offers_constants = constants
        self._rows = [
            _Waiting(
                label,
                position,
                frame,
                label.text[position:],
                [output_of(child, table) for child in frame[0].children],
            )
            for label, position, frame in (each.state for each in cursors if not each.passive)
        ]
        self._spare = min(spare, len(self._rows) // 2)
        self._written = {
            c for _, step in draft.pairs if step is not None for c in children_of(step)
        }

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
        is_full = len(self._draft.pairs) > self._module.arity + len(sources[0].label.pieces)
        for text, step in found:
            if is_full and step is not None:
                continue
            passes = self._module.unit and not text and self._draft.pairs == (("", 0),)
            if not (passes and step is None):  # That program is offered whole.
                yield text, step

    def cost(self, text: str, step: int | Computed | None) -> int:
        """What the pair costs, apart from the pieces of its constant and any new function."""
        pairs, module = self._draft.pairs, self._module
        cost = 0
        if module.unit and not pairs:
            cost += costs.UNIT if self._semantics.constants else costs.DROP
        if step is None:
            cost += costs.DROP * (module.arity - len(self._written))
            if not module.arity and not text:
                cost += costs.EMPTY
            cost += costs.UNBALANCED * self._unbalanced(text)
        elif (self._semantics.constants or self._semantics.slices) and self._written.intersection(
            children_of(step)
        ):
            cost += costs.REPEAT
        if isinstance(step, Computed):
            cost += costs.CALL * len(step.calls)
            if not isinstance(step.source, int):
                cost += costs.formula_cost(step.source)
        if self._rows and not self._rows[0].label.space:
            cost += self._joining_cost(text, step)
        return cost

    def guide(self, text: str, step: int | Computed | None) -> float:
        if isinstance(step, Computed):
            idle = _IDLE if self._is_idle(step) else 0
            if not isinstance(step.source, int):
                return idle + self._formula_guide(text, step.source)
            guides = sorted(self._computing_guide(text, step, row) for row in self._rows[:8])
            return idle + sum(guides[-3:])
        if step is None:
            is_silent = not self._module.arity and not text and self._semantics.constants
            lopsided = _LOPSIDED * self._unbalanced(text)
            return _SILENT if is_silent else self._dropping_guide() + lopsided
        if step in self._written and self._is_silent(step):
            return _LOST
        skipped = isinstance(step, int) and not self._written.issuperset(range(step))
        if self._module.unit and not self._draft.pairs:
            return _UNIT
        row = self._rows[0]
        is_ragged = row.values[step] is None and row.rest.startswith(" ", len(text))
        return (_OUT_OF_ORDER if skipped else 0) + (costs.EDGE if is_ragged else 0)

    def _is_idle(self, step: Computed) -> bool:
        """Whether the step's last function changes nothing in these rows."""
        if not step.calls:
            return False
        plainer = step._replace(calls=step.calls[:-1])
        operands = map(self._operands, self._rows)
        return all(compute(step, values) == compute(plainer, values) for values in operands)

    def _operands(self, row: _Waiting) -> list[str | None]:
        return [self._operand(row, child) for child in range(self._module.arity)]

    def _formula_guide(self, text: str, formula: Formula) -> float:
        """A formula is likelier for each new number that it explains without being fitted to it."""
        children = {child for term in formula for child in term.children}
        explained: set[str] = set()
        operands: dict[Variable, Counter[str | None]] = {}
        is_last = True
        for row in self._rows[:12]:
            if not (numeral := NUMERAL.match(row.rest, len(text))):
                continue
            is_last = is_last and not row.rest[numeral.end() :].strip()
            unknown = [child for child in children if row.values[child] is None]
            item = row.frame[0].children[unknown[0]] if unknown else None
            wanted = read_number(numeral[0]) or 0
            if item and len(unknown) == 1 and not item.children:
                operand = steps.missing_operand(formula, row.values, unknown[0], wanted)
                operands.setdefault(item.variable, Counter())[operand] += 1
            elif numeral[0] not in row.label.copied and evaluate(formula, row.values) == wanted:
                explained.add(numeral[0])
        # The rows with one unknown word agree or disagree on its value.
        votes = sum(2 * max(each.values()) - each.total() - 1 for each in operands.values())
        fitted = sum(term.coefficient != 1 or not term.children for term in formula)
        evidence = max(0, len(explained) - fitted) + votes
        guide = -_COMPUTED * max(-3, min(3, evidence))
        dropped = set(range(self._module.arity)) - children - self._written
        return guide + _LOST * len(dropped) if is_last else guide

    def _unbalanced(self, last: str) -> int:
        if not (self._semantics.constants and self._module.balanced):
            return 0
        return costs.unbalanced("".join([text for text, _ in self._draft.pairs]) + last)

    def _computing_guide(self, text: str, step: Computed, row: _Waiting) -> float:
        """The estimate does not see that the step writes runs which no child has."""
        values = self._operands(row)
        output = compute(step, values)
        if output is None:
            return 0
        if not row.rest.startswith(text + output):  # It may wait for a child, and not fail yet.
            return _LOST
        known = set(costs.PIECE.findall(" ".join(filter(None, values))))
        is_new = any(p.isalnum() and p not in known for p in costs.PIECE.findall(output))
        return -_COMPUTED if is_new else 0

    def _dropping_guide(self) -> float:
        """The estimate takes each child to be copied, so it does not see what is lost."""
        guide = 0.0
        for child in set(range(self._module.arity)) - self._written:
            values = ((row.values[child], row.rest) for row in self._rows)
            guide += _LOST * min(3, sum(value is None or value in rest for value, rest in values))
        return guide

    def _joining_cost(self, text: str, step: int | Computed | None) -> int:
        pairs, cost = self._draft.pairs, 0
        if not pairs and text.startswith(" "):
            cost += costs.EDGE
        if step is None and text.endswith(" "):
            cost += costs.EDGE
        if pairs and (text or step is not None):
            cost += self._cut_cost(0)
        if text and step is not None:
            cost += self._cut_cost(len(text))
        return cost

    def _cut_cost(self, offset: int) -> int:
        for row in self._rows:
            if offset < len(row.rest) and not row.label.is_cut(row.position + offset):
                return costs.CUT_DIGITS if row.rest[offset].isdigit() else costs.CUT_LETTERS
        return 0

    def _shared(self, row: _Waiting) -> str:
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

    def _constants(self, row: _Waiting, shared: str, follower: str | None) -> Iterator[str]:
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

    def _copies(self, row: _Waiting, shared: str) -> Iterator[Pair]:
        item, _, above = row.frame
        most_silent = 2 if self._offers_constants else 1
        for child, value in enumerate(row.values):
            # The repeats of a child that writes nothing so far would have no end.
            if self._is_silent(child) and self._copies_of(child) >= most_silent:
                continue
            follower = value or next_text((item.children[child], 0, _UNKNOWN), self._table)
            yield from ((text, child) for text in self._constants(row, shared, follower))
        for text in self._constants(row, shared, next_text(above, self._table)):
            yield text, None

    def _is_silent(self, child: int) -> bool:
        return all(row.values[child] == "" for row in self._rows)

    def _copies_of(self, child: int) -> int:
        return [step for _, step in self._draft.pairs].count(child)

    def _functions(self, row: _Waiting, shared: str) -> Iterator[Pair]:
        for child in range(self._module.arity):
            value = self._operand(row, child)
            for chain in self._chains(child):
                if value is not None and (output := apply(chain, value)) is not None:
                    for text in self._constants(row, shared, output or None):
                        yield text, Computed(child, chain)

    def _operand(self, row: _Waiting, child: int) -> str | None:
        value = row.values[child]
        if value is None and self._semantics.constants:
            return row.frame[0].children[child].words
        return value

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

    def _formulas(self, row: _Waiting, shared: str) -> Iterator[Pair]:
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

    def _samples(self, found: list[tuple[_Waiting, str]]) -> Iterator[list[tuple[_Waiting, str]]]:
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
