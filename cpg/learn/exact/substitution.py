"""Learning substitution programs, and their dictionary, as a problem for the search.

The words write their terms in order, so each word class takes the next few terms of each of a
label's sections. That fixes all of the label but its slots. Each slot's filler is then read off the
label, and the search is only for the child that it came from.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from cpg.grammar.grammar import Grammar, Node
from cpg.learn.cases import Case
from cpg.learn.exact.entries import Sentence, Writing
from cpg.learn.exact.problem import (
    MARGIN,
    Cursor,
    Doubt,
    Fit,
    Need,
    Option,
    Problem,
    Style,
    Subproblem,
    Variable,
)
from cpg.learn.exact.sections import divisions, likely_sections, with_two_sections_merged
from cpg.learn.slots import Reading, read_slots
from cpg.programs.semantics import Untaught
from cpg.programs.substitution.kind import Substitution
from cpg.programs.substitution.program import (
    GAP,
    HOLE,
    Entry,
    Fillings,
    Place,
    Section,
    Table,
)
from cpg.programs.substitution.run import Interpreter, module_of

_UNIT = MARGIN + 1  # Any more terms, sections, slots or delays than needed make a fit no rival.
_TERM_PROGRESS = 8  # Slots fit anything, so a term that starts with one earns none.
_DICTIONARY_DONE: Need = "", None  # Slots are filled once no row waits for an entry.


class Draft(NamedTuple):
    entry: Entry | None = None  # For a word class.
    slots: tuple[tuple[Place, Place | None, int], ...] = ()  # For a rule, each with its cost.
    cost: int = 0


_Table = dict[Variable, Draft]


class _Filling(NamedTuple):
    """A cursor's state while slots are filled. Before that, it is a `Writing`."""

    interpreter: Interpreter
    reading: Reading
    group: list[Place]  # The sentence's slots that the next decision fills.
    offered: list[list[Place]]


class _Undecided(Exception):
    pass


class SubstitutionProblem(Problem[Draft]):
    proof_width = 500

    def __init__(
        self,
        grammar: Grammar,
        semantics: Substitution,
        cases: Sequence[Case],
        given: Table,
        sections: tuple[Section, ...] = (),
    ) -> None:
        """With `sections`, it is learned in which of them each term stands."""
        self.grammar, self.semantics, self.cases, self.given = grammar, semantics, cases, given
        self.sections, self.supplied = sections, semantics.supplied()
        self.key = sections
        self.learns_entries = semantics.dictionary is None or bool(sections)
        self.entries = {m: e for m, e in self.supplied.items() if not (sections and e.terms)}
        self.entries |= {m: p for m, p in given.items() if type(p) is Entry}
        self.fillings = {m: dict(p.slots) for m, p in given.items() if isinstance(p, Fillings)}
        self.starts = [list(self._starts(case)) for case in cases]
        self.interpreter = cache(self._interpreter)
        self.readings: dict[tuple[int, Interpreter], Reading | None] = {}
        self.constants = {
            token
            for start, *_ in self.starts
            for token in semantics.layout.token.findall(start.sentence.label)
            if token not in start.sentence.references
        }

    def _starts(self, case: Case) -> Iterator[Writing]:
        layout, label = self.semantics.layout, " ".join(case.label.split())
        ways = list(divisions(layout, label, self.sections)) if self.learns_entries else []
        for nodes in case.trees:
            words = sorted((n for n in nodes if n.rule is None), key=lambda node: node.start)
            references = {text for node in words for text in (node.lemma, layout.name(node.start))}
            known = layout, self.sections, self.supplied
            yield Writing(Sentence(nodes, words, label, references, *known), ways)

    def _interpreter(self, learned: frozenset[tuple[str, Entry]]) -> Interpreter:
        return self.semantics.interpreter(self.grammar, self.entries | dict(learned))

    def variable(self, row: int, parse: int, node: Node) -> Variable | None:
        module = module_of(node)
        return None if module in self.entries else module

    def restricted(self, fixed: _Table, rows: list[int], style: Style) -> "_Restricted":
        return _Restricted(self, fixed)

    def used(self, table: _Table, row: int) -> Iterable[Hashable] | None:
        whole = _Restricted(self, table)
        for cursor in whole.starts(row):
            whole.consulted.clear()
            end = whole.advance(cursor, {"": Draft()})
            if end and end.need is None:
                return {*whole.consulted, *(word.type for word in cursor.state.sentence.words)}
        return None

    def trimmed(self, table: _Table, used: set[Hashable]) -> _Table:
        kept: _Table = {}
        for module, draft in table.items():
            slots = tuple(sorted(each for each in draft.slots if (module, each[0]) in used))
            if slots:
                kept[module] = Draft(None, slots, sum(cost for _, _, cost in slots))
            elif draft.entry and module in used:
                kept[module] = draft
        return kept

    def cost(self, table: _Table) -> int:
        return sum(draft.cost for draft in table.values())

    def doubt(self, fit: Fit[Draft]) -> Doubt:
        """Whether two sections could be one. A search with fewer has then missed its fit."""
        learned = {str(name): draft.entry for name, draft in fit.table.items() if draft.entry}
        rows = [starts for row, starts in enumerate(self.starts) if row not in fit.left_out]
        for entries in with_two_sections_merged(learned, self.sections):
            interpreter = self.interpreter(frozenset(entries.items()))
            if all(any(self.reading(s.sentence, interpreter) for s in starts) for starts in rows):
                return Doubt.MEMORISES
        return Doubt.NONE

    def reading(self, sentence: Sentence, interpreter: Interpreter) -> Reading | None:
        key = id(sentence), interpreter
        if key not in self.readings:
            self.readings[key] = read_slots(interpreter, sentence.nodes, sentence.label)
        return self.readings[key]

    def programs(self, fit: Fit[Draft]) -> dict[str, Any]:
        programs = dict(self.given)
        for row, variables in enumerate(self.variables_of):
            # A rule may be seen and have no slot to fill.
            if row not in fit.left_out:
                first = {module_of(node) for node in self.cases[row].trees[0] if node.rule}
                programs |= {str(m): Fillings() for m in variables & first if m not in programs}
        for module, draft in fit.table.items():
            slots = {slot: source for slot, source, _ in draft.slots}
            programs[str(module)] = draft.entry or Fillings.of(
                self.fillings.get(str(module), {}) | slots
            )
        return programs


def substitution_problems(
    grammar: Grammar, semantics: Substitution, cases: Sequence[Case], given: Table, trusting: bool
) -> Iterator[SubstitutionProblem]:
    """Yield the problem with the order that is known, and then with more and more sections."""
    yield SubstitutionProblem(grammar, semantics, cases, given)
    if any(entry.sections for entry in semantics.supplied().values()):
        return
    labels = [" ".join(case.label.split()) for case in cases]
    layout = semantics.layout.with_separators_of(labels)
    entries = [entry for entry in given.values() if isinstance(entry, Entry)]
    for sections in likely_sections(layout, labels, entries):
        yield SubstitutionProblem(
            grammar, replace(semantics, layout=layout), cases, given, sections
        )


class _Restricted(Subproblem[Draft]):
    def __init__(self, problem: SubstitutionProblem, fixed: _Table) -> None:
        self._problem, self._fixed = problem, fixed
        self.consulted: set[tuple[str, Place]] = set()

    def starts(self, row: int) -> list[Cursor]:
        return [Cursor(row, None, start) for start in self._problem.starts[row]]

    def advance(self, cursor: Cursor, table: _Table) -> Cursor | None:
        table = self._fixed | table
        if isinstance(cursor.state, _Filling):
            return self._fill(cursor, cursor.state.interpreter, cursor.state.reading, table)
        problem, sentence = self._problem, cursor.state.sentence
        if problem.learns_entries:
            written = self._write(cursor, table)
            if not written or written.need != _DICTIONARY_DONE or "" not in table:
                return written
            cursor = written
        learned = frozenset((str(m), draft.entry) for m, draft in table.items() if draft.entry)
        interpreter = problem.interpreter(learned)
        reading = problem.reading(sentence, interpreter)
        return reading and self._fill(cursor, interpreter, reading, table)

    def _write(self, cursor: Cursor, table: _Table) -> Cursor | None:
        state: Writing = cursor.state
        while state.ways and state.position < len(state.sentence.words):
            name = state.word.type
            entry = self._problem.entries.get(name) or table.get(name, Draft()).entry
            if entry is None:
                return Cursor(cursor.row, (name, None), state, _TERM_PROGRESS * state.own_terms)
            state = state.after(entry)
        if not state.is_complete:
            return None
        progress = _TERM_PROGRESS * state.own_terms
        return Cursor(cursor.row, _DICTIONARY_DONE, state, progress, weight=0)

    def _fill(
        self, cursor: Cursor, interpreter: Interpreter, reading: Reading, table: _Table
    ) -> Cursor | None:
        def choose(
            module: str, slot: Place, group: list[Place], offered: list[list[Place]]
        ) -> Place | None:
            decided = {at: source for at, source, _ in table.get(module, Draft()).slots}
            decided |= self._problem.fillings.get(module, {})
            if slot not in decided:
                raise _Undecided((module, slot), _Filling(interpreter, reading, group, offered))
            self.consulted.add((module, slot))
            source = decided[slot]
            if source and not _fits(source, _Filling(interpreter, reading, group, offered)):
                raise Untaught(module)
            return source

        try:
            *_, fillers = interpreter.fill(reading.nodes, choose)
        except _Undecided as stop:
            return cursor._replace(need=stop.args[0], state=stop.args[1], weight=1)
        except Untaught:
            return None
        return cursor._replace(need=None) if len(fillers) == len(reading.wanted) else None

    def options(
        self, need: Need, cursors: list[Cursor], table: _Table, spare: int
    ) -> Iterator[Option[Draft]]:
        module, slot = need
        if need == _DICTIONARY_DONE:
            yield Option(Draft(), 0, 0, True)
        elif isinstance(slot, tuple):
            draft = table.get(module) or self._fixed.get(module, Draft())
            for source, cost in _sources(slot, [cursor.state for cursor in cursors], spare):
                new = Draft(None, (*draft.slots, (slot, source, cost)), draft.cost + cost)
                yield Option(new, cost, cost, False)
        else:
            problem, sizes = self._problem, dict[Entry, int]()
            for cursor in cursors[: min(spare, 2) + 1]:
                if supplied := problem.supplied.get(str(module)):
                    sizes |= dict.fromkeys(cursor.state.placements(supplied), 0)
                else:
                    sizes.update(cursor.state.entries(problem.constants))
            for entry, size in sizes.items():
                # It is simpler to have few sections, and to keep a word's terms in one.
                guide = size + len(set(entry.sections[1:]) - set(entry.sections[:1]))
                cost = _UNIT * (guide + len(problem.sections))
                yield Option(Draft(entry, (), cost), cost, guide, True)


def _sources(slot: Place, states: list[_Filling], spare: int) -> Iterator[tuple[Place | None, int]]:
    """Yield each object that could fill the slot, and None to leave it open, each with its cost."""
    places = [(c, k) for c, objects in enumerate(states[0].offered) for k in range(len(objects))]
    fitting = {at: [state for state in states if _fits(at, state)] for at in places}
    if slot[1] == GAP:  # Binding a gap to the hole is the same as letting it move up.
        fitting = {
            (c, k): own
            for (c, k), own in fitting.items()
            if any(s.offered[c][k] != HOLE for s in own)
        }
    yield from ((at, 0) for at, own in fitting.items() if own and len(own) >= len(states) - spare)
    # A slot is filled at the lowest rule that can, unless its filler may be another, equal word.
    fillable = any(len(own) == len(states) for own in fitting.values())
    yield None, _UNIT if fillable and not all(map(_has_twin, states)) else 0


def _fits(at: Place, state: _Filling) -> bool:
    _, reading, group, offered = state
    if at[1] >= len(offered[at[0]]):
        return False
    source = offered[at[0]][at[1]]
    return source == HOLE or all(reading.wanted[slot] == reading.texts[source] for slot in group)


def _has_twin(state: _Filling) -> bool:
    _, reading, group, offered = state
    here = Counter(reading.texts.get(each) for objects in offered for each in objects)
    text = reading.wanted[group[0]]
    return list(reading.texts.values()).count(text) > here[text]
