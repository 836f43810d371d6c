"""Copy programs by search: write each output from left to right, a step at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from cpg.grammar.grammar import Grammar, Node
from cpg.learn.cases import Case
from cpg.learn.debts import Debts, Outline, debts_of
from cpg.learn.search import Budget, Fits, Learned, Run, Search
from cpg.model.copy import PASS, SLICES, Copy, Slice
from cpg.model.semantics import Programs

# What makes a program less simple. Using each child once is free.
CONSTANT, REPEAT, DROP, EMPTY, SLICE = 2, 1, 2, 3, 1
# A repeat that writes nothing in the examples at hand could go on for ever, so they are counted.
MOST_SILENT_REPEATS = 4

_END = None
_Tree = tuple[int, tuple[Any, ...]]  # A module's number, and its children.
_GLUED = re.compile(r"\w[(\[,:=)\]]|[(\[,=]\w")


class Space(NamedTuple):
    """A family of models. In the paper's, which is finite, every model that fits is kept."""

    constants: bool
    empty_words: bool
    unit_rules: bool = False


def search_copy(
    grammar: Grammar, semantics: Copy, cases: list[Case], frozen: Programs, budget: Budget
) -> tuple[Copy, Fits] | None:
    """The simplest fits from the first family, smallest first, that has any."""
    spaces = [Space(False, False), Space(False, True)]
    styles = [semantics]
    if semantics.constants:
        spaces += [Space(True, True)] + [Space(True, True, True)] * bool(_open_units(grammar))
        glued = any(
            _GLUED.search(token) and token not in case.example.input
            for case in cases
            for token in case.example.output.split()
        )
        if not frozen:
            styles = [Copy(True, semantics.slices, spaced) for spaced in (not glued, glued)]
    for style in styles:
        for space in spaces if style.spaced else spaces[2:]:
            problem = _CopyProblem(grammar, style, space, frozen)
            if fits := Search(problem, budget).cheapest(problem.start(cases)):
                return style, fits
    return None


def _open_units(grammar: Grammar) -> set[str]:
    """The unit rules that could add something that their child's own rules cannot."""
    uses = [child for rule in grammar.rules for child in rule.children] + [grammar.start]
    once = {child for child in set(uses) if uses.count(child) == 1}
    for terminal in grammar.terminals:
        if terminal.pattern or any(terminal.words.values()):
            once.discard(terminal.name)
    return {rule.module for rule in grammar.rules if rule.unit and rule.body[0] not in once}


class _Need(NamedTuple):
    name: str
    module: int
    arity: int
    link: int = -1  # Whether this link's child is used at all; if -1, the module's next step.


class _State(NamedTuple):
    closed: int = 0
    kept: int = 0
    dropped: int = 0
    silent_repeats: int = 0
    debts: Debts | None = None


class _CopyProblem:
    """First it is settled which children are dropped, and then each program's steps.

    A run's state is its target, its position there, and a linked stack of frames: a tree, its next
    step, where its output began, its children known to write nothing, and the frame above.
    """

    def __init__(self, grammar: Grammar, style: Copy, space: Space, frozen: Programs) -> None:
        self._style, self._space, self._frozen = style, space, frozen
        self._units = _open_units(grammar) if space.unit_rules else set()
        self._priced = space.constants or style.slices
        self._numbers: dict[object, int] = {}
        self._needs: list[_Need] = []
        self._steps: list[list[Any]] = []
        self._links: list[_Need] = []
        self._first_link: list[int] = []
        self._tokens: dict[str, int] = {}
        self._outlines: list[Outline] = []
        self._history: list[_State] = []
        self._state = _State()

    @property
    def closed(self) -> int:
        return self._state.closed

    def start(self, cases: list[Case]) -> list[list[Run]]:
        runs = [[self._start(case, nodes) for nodes in case.trees] for case in cases]
        self._state = self._with_debts(self._state)
        return runs

    def _start(self, case: Case, nodes: list[Node]) -> Run:
        trees: dict[Node, _Tree] = {}
        for node in nodes:
            children = tuple(trees[child] for child in node.children)
            module = node.module
            if module is None:
                tokens = tuple(self._style.tokens(node.lemma))
                trees[node] = self._number((node.lemma,), 0, tokens), ()
            elif self._style.module(node) or module in self._units or module in self._frozen:
                trees[node] = (
                    self._number(module, len(children), self._frozen.get(module)),
                    children,
                )
            else:
                trees[node] = children[0]
        root, scope = trees[nodes[-1]], 0
        modules: dict[int, int] = {}
        pending: dict[tuple[int, int], None] = {}
        queue = [(root, 0)]
        for (number, children), links in queue:
            scope |= 1 << number
            modules[links] = modules.get(links, 0) | 1 << number
            for link, child in enumerate(children, self._first_link[number]):
                pending[link, links] = None
                queue.append((child, links | 1 << link))
        target = self._style.tokens(case.example.output)
        if len(case.trees) == 1:
            self._outlines.append(Outline(self._set(target), modules))
        return Run(scope, (target, tuple(pending), 0, (root, 0, 0, 0, None)))

    def _number(self, key: object, arity: int, program: tuple[Any, ...] | None) -> int:
        if key not in self._numbers:
            number = self._numbers[key] = len(self._steps)
            first, need = len(self._links), _Need(str(key), number, arity)
            self._needs.append(need)
            self._first_link.append(first)
            self._links += [need._replace(link=first + child) for child in range(arity)]
            self._steps.append([] if program is None else [*program, _END])
            if program is not None:
                closed, kept, dropped, *_ = self._state
                used = sum(1 << child for child in _children(program))
                unused = (1 << arity) - 1 - used
                self._state = _State(
                    closed | 1 << number, kept | used << first, dropped | unused << first
                )
        return self._numbers[key]

    def _token(self, token: str) -> int:
        return self._tokens.setdefault(token, len(self._tokens))

    def _set(self, steps: list[Any]) -> int:
        return sum(1 << self._token(step) for step in dict.fromkeys(steps) if type(step) is str)

    def _with_debts(self, state: _State) -> _State:
        written = [self._set(steps) for steps in self._steps]
        free = sum(1 << n.module for n in self._needs if self._space.constants or not n.arity)
        kept = 0 if self._style.slices else state.kept  # A slice may hide any part of a child.
        debts = debts_of(self._outlines, written, free & ~state.closed, kept, state.dropped)
        return state._replace(debts=debts)

    def advance(self, run: Run) -> Run | bool:
        target, pending, position, (tree, at, began, silent, above) = run.state
        _, kept, dropped, _, debts = self._state
        if debts is None:
            return False
        for link, links in pending:
            if not (kept | dropped) >> link & 1 and not links & dropped:
                return Run(run.scope, run.state, self._links[link], urgent=True)
        all_steps = self._steps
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
            elif step is _END:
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
                    return Run(run.scope, (target, (), position, frame), self._needs[value[0]])
                part = value[SLICES[step.part]]
                if target[position : position + len(part)] != part:
                    return False
                position += len(part)
        state = (target, (), position, (tree, at, began, silent, above))
        return Run(run.scope, state, self._needs[tree[0]])

    def _value(self, root: _Tree, length: int) -> list[str] | _Tree:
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

    def options(self, need: _Need, waiting: list[Run]) -> list[tuple[int, Any]]:
        options = [(0, True), (DROP, False)] if need.link >= 0 else self._next_steps(need, waiting)
        return [(cost * self._priced, option) for cost, option in options]

    def _next_steps(self, need: _Need, waiting: list[Run]) -> Iterator[tuple[int, Any]]:
        """Each with whether it is a silent repeat."""
        _, kept, _, silent_repeats, debts = self._state
        assert debts
        steps, first = self._steps[need.module], self._first_link[need.module]
        children = [child for child in range(need.arity) if kept >> first + child & 1]
        used = _children(steps)
        writing = [run.state for run in waiting if run.state[3][0][0] == need.module]
        ahead = {target[at] if at < len(target) else _END for target, _, at, _ in writing}
        tokens = dict.fromkeys(ahead if writing else waiting[0].state[0])
        if len(ahead) < 2 and (self._space.constants or not steps):
            for token in tokens:
                if token is not _END and debts.allowed[need.module] >> self._token(token) & 1:
                    yield CONSTANT, (token, False)
        yield from ((0, (child, False)) for child in children if child not in used)
        if len(used) == len(children) and (steps or self._space.empty_words):
            yield EMPTY * (not steps), (_END, False)
        for child in sorted(used):
            silent = all(frame[3] >> child & 1 for *_, frame in writing)
            if not silent or silent_repeats < MOST_SILENT_REPEATS:
                yield REPEAT, (child, silent)
        for child in children * self._style.slices:
            values = [self._value(frame[0][1][child], len(t)) for t, *_, frame in writing]
            for part, cut in SLICES.items():
                silent = not any(isinstance(value, list) and value[cut] for value in values)
                if not silent or silent_repeats < MOST_SILENT_REPEATS:
                    yield SLICE + REPEAT * (child in used), (Slice(child, part), silent)

    def choose(self, need: _Need, option: Any) -> Learned:
        closed, kept, dropped, silent_repeats, debts = state = self._state
        assert debts
        self._history.append(state)
        if need.link >= 0:
            kept, dropped = kept | option << need.link, dropped | (not option) << need.link
            self._state = self._with_debts(_State(closed, kept, dropped, silent_repeats))
            return {}
        step, silent = option
        steps = self._steps[need.module]
        steps.append(step)
        if step is _END:
            closed, debts = closed | 1 << need.module, debts.without(need.module)
        elif type(step) is str:
            debts = debts.paid(need.module, self._token(step))
        self._state = _State(closed, kept, dropped, silent_repeats + silent, debts)
        program = tuple(steps[:-1])
        passes = need.name in self._units and program == PASS
        return {need.name: program} if step is _END and not passes else {}

    def undo(self, need: _Need) -> None:
        self._state = self._history.pop()
        if need.link < 0:
            self._steps[need.module].pop()

    def at_least(self, scope: int) -> int:
        debts = self._state.debts
        return CONSTANT * debts.fewest_constants(scope) if debts and self._priced else 0


def _children(steps: Iterable[Any]) -> set[int]:
    return {step if type(step) is int else step.child for step in steps if type(step) is not str}
