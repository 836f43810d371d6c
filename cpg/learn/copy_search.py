"""Which families of copy programs are searched, and in what order."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cpg.grammar.grammar import Grammar
from cpg.learn.cases import Case
from cpg.learn.copy_problem import CopyProblem
from cpg.learn.copy_table import Space, Table
from cpg.learn.search import Budget, Fits, Search
from cpg.model.copy import Copy
from cpg.model.semantics import Programs

if TYPE_CHECKING:
    from cpg.learn.bags import Hint

STEPS_UNAIDED = 4000  # After these, token counts are worth the time that they take.
STEPS_AIDED = 60_000
_Attempt = tuple[Table, "Hint | None", float]  # With the steps that it may take.
_GLUED = re.compile(r"\w[(\[{,:=)\]}]|[(\[{,=]\w")


def search_copy(
    grammar: Grammar, semantics: Copy, cases: list[Case], frozen: Programs, budget: Budget
) -> tuple[Copy, Fits] | None:
    """The simplest fits from the first family, smallest first, that has any.

    A search that runs long is put off, and tried with hints, so that it holds up no other.
    """

    def search(table: Table, hint: "Hint | None") -> Fits | None:
        fits = Search(CopyProblem(table, hint), budget).cheapest(table.runs)
        if fits and hint:  # A hint may be wrong about rare modules, so those are learned again.
            sure = {module: p for module, p in fits.agreed.items() if module in hint.sure}
            with budget.at_most(STEPS_AIDED // 4):
                if again := search(Table(table.space, cases, {**frozen, **sure}), None):
                    return replace(again, agreed=again.agreed | sure)
        if fits and table.space.units:  # Where some unit rules add constants, any may.
            seen = {node.module for case in cases for tree in case.trees for node in tree}
            fits.undecided |= _open_units(grammar) - seen - frozen.keys()
        return fits

    def attempts() -> Iterator[_Attempt]:
        for space in _spaces(grammar, semantics, cases, bool(frozen)):
            table = Table(space, cases, frozen)
            yield table, None, math.inf if semantics.slices else STEPS_UNAIDED
            if not unfinished or unfinished[-1][0] is not table:
                continue
            if not space.constants:  # A few long examples can have too many fits that drop a child.
                unfinished.pop()
                yield Table(space._replace(drops=False), cases, frozen), None, math.inf
                yield table, None, math.inf
            else:
                from cpg.learn.bags import hints  # It loads scipy, which takes a while.

                yield from ((table, hint, STEPS_AIDED) for hint in hints(table, budget))
        while unfinished:
            table, hint, steps = unfinished.popleft()
            yield table, hint, 4 * steps if unfinished else math.inf

    unfinished: deque[_Attempt] = deque()
    for attempt in attempts():
        table, hint, steps = attempt
        unfinished.append(attempt)
        with budget.at_most(steps):
            if fits := search(table, hint):
                return table.space.style, fits
            unfinished.pop()
    return None


def _spaces(grammar: Grammar, semantics: Copy, cases: list[Case], resumed: bool) -> Iterator[Space]:
    styles = [semantics]
    if semantics.constants and not resumed:
        glued = any(
            _GLUED.search(token) and token not in case.example.input
            for case in cases
            for token in case.example.output.split()
        )
        styles = [replace(semantics, spaced=spaced) for spaced in (not glued, glued)]
    cuts: list[tuple[Copy, Callable[[str], list[str]]]] = [
        (style, style.tokens) for style in styles
    ]
    # Letters and digits may run together too, as in 21 for `twenty one`.
    cuts += [(style, list) for style in styles if not style.spaced and not style.slices]
    units = _open_units(grammar)
    patterns = {terminal.name for terminal in grammar.terminals if terminal.pattern}
    over_patterns = frozenset(m for m in units if grammar.modules[m][0].body[0] in patterns)
    for style, tokens in cuts:
        if style.spaced:
            yield Space(style, tokens, constants=False, empty_words=False)
            yield Space(style, tokens, constants=False)
        if style.constants:
            for some in dict.fromkeys([frozenset(), over_patterns, units]):
                yield Space(style, tokens, units=some)


def _open_units(grammar: Grammar) -> frozenset[str]:
    """The unit rules that could add something that their child's own rules cannot."""
    uses = [child for rule in grammar.rules for child in rule.children] + [grammar.start]
    once = {child for child in set(uses) if uses.count(child) == 1}
    for terminal in grammar.terminals:
        if terminal.pattern or any(terminal.words.values()):
            once.discard(terminal.name)
    return frozenset(r.module for r in grammar.rules if r.unit and r.body[0] not in once)
