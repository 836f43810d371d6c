"""Which families of copy programs are searched, and in what order."""

import math
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cpg.grammar.grammar import Grammar
from cpg.learn.cases import Case
from cpg.learn.exact.copy_problem import CopyProblem
from cpg.learn.exact.copy_table import Space, Table
from cpg.learn.exact.search import Budget, Fits, Search
from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import Programs

if TYPE_CHECKING:
    from cpg.learn.exact.bags import Hint

STEPS_UNAIDED = 4000  # After these, token counts are worth the time that they take.
STEPS_WITH_DROPS = 1000
STEPS_AIDED = 60_000
_GLUED = re.compile(r"\w[(\[{,:=)\]}]|[(\[{,=]\w|\w[+*^|;]\w")

_Attempt = tuple[Table, "Hint | None", float]  # With the steps that it may take.


def search_copy(
    grammar: Grammar, semantics: Copy, cases: list[Case], frozen: Programs, budget: Budget
) -> tuple[Copy, Fits] | None:
    """The simplest fits from the first family, smallest first, that has any."""
    searcher, finer = _Searcher(grammar, cases, frozen, budget), True
    for cut in _cuts(semantics, cases, bool(frozen)):
        if finer or cut.style.spaced:
            if fits := searcher.first_fits(_spaces(grammar, cut)):
                return cut.style, fits
            # If these tokens can be shared out among the modules, smaller ones would not help.
            whole = Table(cut._replace(drops=False, units=_open_units(grammar)), cases, frozen)
            finer = finer and not CopyProblem(whole, None).feasible
    return None


@dataclass
class _Searcher:
    grammar: Grammar
    cases: list[Case]
    frozen: Programs
    budget: Budget

    def first_fits(self, spaces: Iterable[Space]) -> Fits | None:
        """A search that runs long is put off, so that it holds up no other."""
        unfinished: deque[_Attempt] = deque()
        for attempt in self._attempts(spaces, unfinished):
            table, hint, steps = attempt
            unfinished.append(attempt)
            with self.budget.at_most(steps):
                if fits := self._search(table, hint):
                    return fits
                unfinished.pop()
        return None

    def _attempts(self, spaces: Iterable[Space], unfinished: deque[_Attempt]) -> Iterator[_Attempt]:
        for space in spaces:
            table = Table(space, self.cases, self.frozen)
            steps: float = STEPS_UNAIDED if space.constants else STEPS_WITH_DROPS
            yield table, None, math.inf if space.style.slices else steps
            if not unfinished or unfinished[-1][0] is not table:
                continue
            if space.constants:
                from cpg.learn.exact.bags import hints  # It loads scipy, which takes a while.

                yield from ((table, hint, STEPS_AIDED) for hint in hints(table, self.budget))
            else:  # A few long examples can have very many fits that drop a child.
                unfinished.pop()
                yield Table(space._replace(drops=False), self.cases, self.frozen), None, math.inf
                yield table, None, math.inf
        while unfinished:
            table, hint, steps = unfinished.popleft()
            yield table, hint, 4 * steps if unfinished else math.inf

    def _search(self, table: Table, hint: "Hint | None") -> Fits | None:
        search = Search(CopyProblem(table, hint), self.budget, follow_up=table.space.constants)
        fits = search.cheapest(table.runs)
        if fits and hint:  # A hint may be wrong about rare modules, so those are learned again.
            sure = {module: p for module, p in fits.agreed.items() if module in hint.sure}
            rest = Table(table.space, self.cases, {**self.frozen, **sure})
            with self.budget.at_most(STEPS_AIDED // 4):
                if again := self._search(rest, None):
                    return replace(again, agreed=again.agreed | sure)
            # That took too long, so what rests on a single example is not trusted.
            uses = Counter(m for case in self.cases for m in {node.module for node in case.nodes})
            fits.undecided |= {module for module in fits.agreed if uses[module] == 1}
            fits.undecided |= {m for each in fits.doubts for m in each[0] if uses[m] == 1}
        if fits and table.space.units:  # Where some unit rules add constants, any may.
            seen = {node.module for case in self.cases for tree in case.trees for node in tree}
            fits.undecided |= _open_units(self.grammar) - seen - self.frozen.keys()
        return fits


def _cuts(semantics: Copy, cases: list[Case], resumed: bool) -> list[Space]:
    """The ways to cut outputs into tokens, likeliest first."""
    styles = [semantics]
    if semantics.constants and not resumed:
        glued = any(
            _GLUED.search(token) and token not in case.example.input
            for case in cases
            for token in case.example.output.split()
        )
        styles = [replace(semantics, spaced=spaced) for spaced in (not glued, glued)]
    # Letters and digits may run together too, as in 21 for `twenty one`.
    letters = [Space(style, list) for style in styles if not style.spaced and not style.slices]
    return [Space(style, style.tokens) for style in styles] + letters


def _spaces(grammar: Grammar, cut: Space) -> Iterator[Space]:
    if cut.style.spaced:
        yield cut._replace(constants=False, empty_words=False)
        yield cut._replace(constants=False)
    if cut.style.constants:
        units = _open_units(grammar)
        patterns = {terminal.name for terminal in grammar.terminals if terminal.pattern}
        over_patterns = frozenset(m for m in units if grammar.modules[m][0].body[0] in patterns)
        for some in dict.fromkeys([frozenset(), over_patterns, units]):
            yield cut._replace(units=some)


def _open_units(grammar: Grammar) -> frozenset[str]:
    """The unit rules that could add something that their child's own rules cannot."""
    uses = [child for rule in grammar.rules for child in rule.children] + [grammar.start]
    once = {child for child in set(uses) if uses.count(child) == 1}
    for terminal in grammar.terminals:
        if terminal.pattern or any(terminal.words.values()):
            once.discard(terminal.name)
    return frozenset(r.module for r in grammar.rules if r.unit and r.body[0] not in once)
