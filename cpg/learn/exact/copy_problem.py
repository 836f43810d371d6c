"""Copy programs by search: write each output from left to right, a step at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from cpg.learn.exact.copy_table import END, Need, Table
from cpg.learn.exact.debts import Debts, debts_of
from cpg.learn.exact.lookahead import GAP, Sketch, Tree, can_give
from cpg.learn.exact.search import Learned, Run
from cpg.programs.copy.kind import PASS, SLICES, Slice, children_of

if TYPE_CHECKING:
    from cpg.learn.exact.bags import Bags, Hint

# What makes a program less simple. Using each child once is free.
CONSTANT, REPEAT, DROP, EMPTY, SLICE = 2, 1, 3, 3, 1
# A unit rule that does more than pass its child on, and a space at either end of a program.
UNIT, EDGE = 1, 4
# A repeat that writes nothing in the examples at hand could go on for ever, so they are counted.
MOST_SILENT_REPEATS = 4


class _State(NamedTuple):
    closed: int
    kept: int
    dropped: int
    silent_repeats: int = 0
    debts: Debts | None = None  # None if nothing can fit.
    bags: "Bags | None" = None


class CopyProblem:
    """First it is settled which children are dropped, and then each program's steps."""

    def __init__(self, table: Table, hint: "Hint | None") -> None:
        self._table, self._space = table, table.space
        self._priced = self._space.constants or self._space.style.slices
        self._steps = [list(program) for program in table.programs]
        self._targets = list(table.targets)
        self._history: list[_State] = []
        self._repeats, bags = hint[:2] if hint else ({}, None)
        used = {link: times > 0 for link, times in self._repeats.items()}
        used |= {need.link: True for need in table.links if not self._space.drops}
        closed = [need for need in table.modules if self._steps[need.module]]
        for need in closed:
            children = children_of(self._steps[need.module][:-1])
            used |= {link: child in children for child, link in enumerate(need.links)}
        self._state = self._with_debts(
            _State(
                closed=sum(1 << need.module for need in closed),
                kept=sum(1 << link for link in used if used[link]),
                dropped=sum(1 << link for link in used if not used[link]),
                bags=bags,
            )
        )
        self._sketches = [self._sketch(need) for need in table.modules]
        self._stale: set[int] = set()  # Modules that have changed since they were sketched.

    @property
    def closed(self) -> int:
        return self._state.closed

    @property
    def feasible(self) -> bool:
        return self._state.debts is not None

    def _with_debts(self, state: _State) -> _State:
        table, space = self._table, self._space
        written = [table.token_set(steps) for steps in self._steps]
        free = sum(1 << need.module for need in table.modules if space.constants or not need.links)
        kept = 0 if space.style.slices else state.kept  # A slice may hide any part of a child.
        debts = debts_of(table.outlines, written, free & ~state.closed, kept, state.dropped)
        return state._replace(debts=debts)

    def advance(self, run: Run) -> Run | bool:
        target, pending, position, (tree, at, began, silent, above) = run.state
        _, kept, dropped, _, debts, bags = self._state
        if debts is None:
            return False
        for link, links in pending:
            if not (kept | dropped) >> link & 1 and not links & dropped:
                # A link that the counts left open is rare, and easier once the rest is known.
                return Run(run.scope, run.state, self._table.links[link], -1 if bags else 1)
        all_steps, modules = self._steps, self._table.modules
        steps = all_steps[tree[0]]
        while at < len(steps):
            step = steps[at]
            at += 1
            if type(step) is str:
                if position == len(target) or target[position] != step:
                    return False
                position += 1
            elif type(step) is int:
                if not silent >> step & 1:
                    above = (tree, at, began, silent, above)
                    tree, at, began, silent = tree[1][step], 0, position, 0
                    steps = all_steps[tree[0]]
            elif step is END:
                if above is None:
                    return bool(position == len(target))
                nothing = position == began
                tree, at, began, silent, above = above
                steps = all_steps[tree[0]]
                silent |= nothing << steps[at - 1]
            else:
                value = self._value(tree[1][step.child], len(target))
                if not isinstance(value, list):  # The child's program must be guessed first.
                    frame = (tree, at - 1, began, silent, above)
                    return Run(run.scope, (target, (), position, frame), modules[value[0]])
                part = value[SLICES[step.part]]
                if target[position : position + len(part)] != part:
                    return False
                position += len(part)
        state = (target, (), position, (tree, at, began, silent, above))
        return Run(run.scope, state, modules[tree[0]])

    def _value(self, root: Tree, length: int) -> list[str] | Tree:
        """The tree's whole output, or a tree in it whose program is not finished."""
        values: dict[int, list[str]] = {}
        stack = [root]
        while stack:
            number, children = tree = stack[-1]
            if not self.closed >> number & 1:
                return tree
            steps = self._steps[number][:-1]
            used = [children[s if type(s) is int else s[0]] for s in steps if type(s) is not str]
            if missing := [child for child in used if id(child) not in values]:
                stack += missing
                continue
            value = values[id(stack.pop())] = []
            for step in steps:
                if type(step) is str:
                    value.append(step)
                elif type(step) is int:
                    value += values[id(children[step])]
                else:
                    value += values[id(children[step.child])][SLICES[step.part]]
            if len(value) > 1000 * (length + 10):
                return ["\0"]  # Far too long to be of use: it will match nothing.
        return values[id(root)]

    def options(self, need: Need, waiting: list[Run]) -> list[tuple[int, Any]]:
        options = [(0, True), (DROP, False)] if need.link >= 0 else self._next_steps(need, waiting)
        return [(cost * self._priced, option) for cost, option in options]

    def _next_steps(self, need: Need, waiting: list[Run]) -> Iterator[tuple[int, Any]]:
        """Each with whether it is a silent repeat."""
        _, _, _, silent_repeats, debts, _ = self._state
        assert debts
        steps, space = self._steps[need.module], self._space
        children, used = self._kept(need), children_of(steps)
        writing = [run.state for run in waiting if run.state[3][0][0] == need.module]
        ahead = {target[at] if at < len(target) else END for target, _, at, _ in writing}
        tokens = dict.fromkeys(ahead if writing else waiting[0].state[0])
        if len(ahead) < 2 and (space.constants or not steps):
            for token in tokens:
                if token is not END and debts.allowed[need.module] >> self._table.token(token) & 1:
                    yield CONSTANT + EDGE * (token == " " and not steps), (token, False)
        yield from ((0, (child, False)) for child in children if child not in used)
        due = [c for c in children if steps.count(c) < self._repeats.get(need.links[c], 0)]
        if len(used) == len(children) and not due and (steps or space.empty_words):
            busy = need.name in space.units and tuple(steps) != PASS
            yield EMPTY * (not steps) + UNIT * busy + EDGE * (steps[-1:] == [" "]), (END, False)
        for child in sorted(used):
            silent = all(frame[3] >> child & 1 for *_, frame in writing)
            if need.links[child] in self._repeats:  # Every model has these, so they are free.
                yield from [(0, (child, False))] * (child in due)
            elif not silent or silent_repeats < MOST_SILENT_REPEATS:
                yield REPEAT, (child, silent)
        for child in children * space.style.slices:
            values = [self._value(frame[0][1][child], len(t)) for t, *_, frame in writing]
            for part, cut in SLICES.items():
                silent = not any(isinstance(value, list) and value[cut] for value in values)
                if not silent or silent_repeats < MOST_SILENT_REPEATS:
                    yield SLICE + REPEAT * (child in used), (Slice(child, part), silent)

    def _kept(self, need: Need) -> list[int]:
        return [child for child, link in enumerate(need.links) if self._state.kept >> link & 1]

    def choose(self, need: Need, option: Any) -> Learned:
        closed, kept, dropped, silent_repeats, debts, bags = state = self._state
        assert debts
        self._history.append(state)
        self._stale.add(need.module)
        if need.link >= 0:
            kept, dropped = kept | option << need.link, dropped | (not option) << need.link
            self._state = self._with_debts(state._replace(kept=kept, dropped=dropped))
            return {}
        step, silent = option
        steps = self._steps[need.module]
        steps.append(step)
        if step is END:
            closed, debts = closed | 1 << need.module, debts.without(need.module)
            bags = bags.without(need.module) if bags and debts else None
        elif type(step) is str:
            debts = debts.paid(need.module, self._table.token(step))
            bags = bags and bags.paid(need.module, self._table.token(step))
        if (state.bags and not bags) or (step is END and debts and not self._possible(need)):
            debts = None
        self._state = _State(closed, kept, dropped, silent_repeats + silent, debts, bags)
        program = tuple(steps[:-1])
        passes = need.name in self._space.units and program == PASS
        return {need.name: program} if step is END and not passes else {}

    def _sketch(self, need: Need) -> Sketch:
        steps, letter = self._steps[need.module], self._table.letter
        known = [letter(s) if type(s) is str else s if type(s) is int else GAP for s in steps]
        if steps and steps[-1] is END:
            return known[:-1], []
        whole = [] if self._space.style.slices else self._kept(need)
        return [*known, GAP], [child for child in whole if child not in steps]

    def _possible(self, need: Need) -> bool:
        if not self._space.constants:  # Then a wrong program fails too soon for this to pay.
            return True
        while self._stale:
            module = self._stale.pop()
            self._sketches[module] = self._sketch(self._table.modules[module])
        targets = self._targets
        for at, (scope, roots, target) in enumerate(targets):
            if scope >> need.module & 1 and not any(
                can_give(root, self._sketches, target) for root in roots
            ):
                targets.insert(0, targets.pop(at))  # It is likely to refute the next one too.
                return False
        return True

    def undo(self, need: Need) -> None:
        self._state = self._history.pop()
        self._stale.add(need.module)
        if need.link < 0:
            self._steps[need.module].pop()

    def at_least(self, scope: int) -> int:
        *_, debts, bags = self._state
        if not debts or not self._priced:
            return 0
        counted = bags.fewest_constants(scope) if bags else {}
        return CONSTANT * debts.fewest_constants(scope, counted)
