"""Learning substitution programs, and their dictionary, as a problem for the search.

The words write their terms in order, so each word class takes the next few terms of a label. That
fixes all of the label but its slots. Each slot's filler is then read off the label, and the search
is only for the child that it came from.
"""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from cpg.grammar.grammar import Grammar, Node
from cpg.learn.cases import Case
from cpg.learn.exact.problem import MARGIN, Cursor, Fit, Need, Option, Problem, Subproblem, Variable
from cpg.learn.slots import Reading, read_slots
from cpg.programs.semantics import Untaught
from cpg.programs.substitution.kind import Substitution
from cpg.programs.substitution.program import (
    GAP,
    HOLE,
    LEMMA,
    SLOT,
    VARIABLE,
    Entry,
    Fillings,
    Place,
    Table,
)
from cpg.programs.substitution.run import Interpreter, module_of, token_text

MOST_TERMS = 6  # Of one word class.
_UNIT = MARGIN + 1  # Any more terms, slots or delays than needed make a fit no rival.
_DICTIONARY_DONE: Need = "", None  # Slots are filled once no row waits for an entry.

_Terms = list[list[str]]


class Draft(NamedTuple):
    entry: Entry | None = None  # For a word class.
    slots: tuple[tuple[Place, Place | None, int], ...] = ()  # For a rule, each with its cost.
    cost: int = 0


_Table = dict[Variable, Draft]


class _Sentence(NamedTuple):
    nodes: list[Node]
    words: list[Node]
    label: str
    terms: tuple[_Terms, _Terms]  # Those not at the front, and those at the front.
    references: set[str]  # The words' lemmas and variables.


class _Writing(NamedTuple):
    """A cursor's state while entries are chosen."""

    sentence: _Sentence
    word: int
    taken: tuple[int, int]  # How many terms of each sort.


class _Filling(NamedTuple):
    """A cursor's state while slots are filled."""

    interpreter: Interpreter
    reading: Reading
    group: list[Place]  # The sentence's slots that the next decision fills.
    offered: list[list[Place]]


class _Undecided(Exception):
    pass


class SubstitutionProblem(Problem[Draft]):
    proof_width = 500

    def __init__(
        self, grammar: Grammar, semantics: Substitution, cases: Sequence[Case], given: Table
    ) -> None:
        self.grammar, self.semantics, self.cases, self.given = grammar, semantics, cases, given
        self.entries = {
            m: p for m, p in {**semantics.supplied(), **given}.items() if type(p) is Entry
        }
        self.fillings = {m: dict(p.slots) for m, p in given.items() if isinstance(p, Fillings)}
        self.sentences = [[self._sentence(case, nodes) for nodes in case.trees] for case in cases]
        self.interpreter = cache(self._interpreter)
        self.readings: dict[tuple[int, Interpreter], Reading | None] = {}
        self.constants = {
            token
            for sentence, *_ in self.sentences
            for term in itertools.chain(*sentence.terms)
            for token in term
            if token not in sentence.references
        }

    def _sentence(self, case: Case, nodes: list[Node]) -> _Sentence:
        layout, label = self.semantics.layout, " ".join(case.label.split())
        words = sorted((node for node in nodes if node.rule is None), key=lambda node: node.start)
        terms: tuple[_Terms, _Terms] = [], []
        if self.semantics.dictionary is None:
            for term in layout.split(label):
                terms[layout.is_front(term)].append(layout.token.findall(term))
        references = {text for node in words for text in (node.lemma, layout.name(node.start))}
        return _Sentence(nodes, words, label, terms, references)

    def _interpreter(self, learned: frozenset[tuple[str, Entry]]) -> Interpreter:
        return self.semantics.interpreter(self.grammar, self.entries | dict(learned))

    def variable(self, row: int, parse: int, node: Node) -> Variable | None:
        module = module_of(node)
        return None if module in self.entries else module

    def restricted(self, fixed: _Table, rows: list[int]) -> "_Restricted":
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
) -> list[SubstitutionProblem]:
    return [SubstitutionProblem(grammar, semantics, cases, given)]


class _Restricted(Subproblem[Draft]):
    def __init__(self, problem: SubstitutionProblem, fixed: _Table) -> None:
        self._problem, self._fixed, self._layout = problem, fixed, problem.semantics.layout
        self.consulted: set[tuple[str, Place]] = set()

    def starts(self, row: int) -> list[Cursor]:
        return [Cursor(row, None, _Writing(s, 0, (0, 0))) for s in self._problem.sentences[row]]

    def advance(self, cursor: Cursor, table: _Table) -> Cursor | None:
        table = self._fixed | table
        if isinstance(cursor.state, _Filling):
            return self._fill(cursor, cursor.state.interpreter, cursor.state.reading, table)
        problem, sentence = self._problem, cursor.state.sentence
        if problem.semantics.dictionary is None:
            written = self._write(cursor, table)
            if not written or written.need != _DICTIONARY_DONE or "" not in table:
                return written
            cursor = written
        learned = frozenset((str(m), draft.entry) for m, draft in table.items() if draft.entry)
        interpreter = problem.interpreter(learned)
        key = id(sentence), interpreter
        if key not in problem.readings:
            problem.readings[key] = read_slots(interpreter, sentence.nodes, sentence.label)
        reading = problem.readings[key]
        return reading and self._fill(cursor, interpreter, reading, table)

    def _write(self, cursor: Cursor, table: _Table) -> Cursor | None:
        sentence, first, (rest, front) = cursor.state
        taken = [rest, front]
        for index, word in enumerate(sentence.words[first:], first):
            entry = self._problem.entries.get(word.type) or table.get(word.type, Draft()).entry
            if entry is None:
                state = _Writing(sentence, index, (taken[0], taken[1]))
                return Cursor(cursor.row, (word.type, None), state, 8 * sum(taken))
            for term in entry.terms:
                sort = int(self._layout.is_front(term))
                actual = sentence.terms[sort][taken[sort] :][:1]
                if not actual or not self._matches(sentence, word, term.split(), actual[0]):
                    return None
                taken[sort] += 1
        if taken != [len(terms) for terms in sentence.terms]:
            return None
        state = _Writing(sentence, len(sentence.words), (taken[0], taken[1]))
        return Cursor(cursor.row, _DICTIONARY_DONE, state, 8 * sum(taken), passive=True)

    def _matches(self, sentence: _Sentence, word: Node, term: list[str], actual: list[str]) -> bool:
        return len(term) == len(actual) and all(
            text in sentence.references
            if token == SLOT
            else text == token_text(self._layout, word, token)
            for token, text in zip(term, actual)
        )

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
            return cursor._replace(need=stop.args[0], state=stop.args[1], passive=False)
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
                yield Option(new, cost, cost, False, source)
        else:
            sources = cursors[: min(spare, 2) + 1]
            for entry, cost in dict(
                e for each in sources for e in self._entries(each.state)
            ).items():
                yield Option(Draft(entry, (), _UNIT * cost), _UNIT * cost, cost, True, entry)

    def _entries(self, state: _Writing) -> Iterator[tuple[Entry, int]]:
        """A token that is the word's own lemma or variable becomes that; another word's, a slot."""
        sentence, word = state.sentence, state.sentence.words[state.word]
        own = {token: token_text(self._layout, word, token) for token in (VARIABLE, LEMMA)}
        written = {token for term in itertools.chain(*sentence.terms) for token in term}
        objects = tuple(token for token, text in own.items() if text in written)
        shared = sum(other.lemma == word.lemma for other in sentence.words) > 1

        def readings(text: str) -> list[str]:
            found = [token for token in own if own[token] == text]
            if text in sentence.references and (not found or (shared and LEMMA in found)):
                found.append(SLOT)
            return [*found, text] if text in self._problem.constants else found

        rest, front = (
            terms[at : at + MOST_TERMS] for terms, at in zip(sentence.terms, state.taken)
        )
        for some, others in itertools.product(range(len(front) + 1), range(len(rest) + 1)):
            choices = [
                [" ".join(tokens) for tokens in itertools.product(*map(readings, term))]
                for term in front[:some] + rest[:others]
            ]
            for terms in itertools.product(*choices):
                tokens = " ".join(terms).split()
                taken_as_is = sum(token in sentence.references for token in tokens)
                yield Entry(terms, objects), len(terms) + tokens.count(SLOT) + 2 * taken_as_is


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
