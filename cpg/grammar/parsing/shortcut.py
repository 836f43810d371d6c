"""A shortcut past the chart for a sentence with one parse: a lazily built SLR automaton.

Where the automaton has a choice, every branch is followed. So a result is the sentence's only
parse. A sentence with no parse, with two, or with much local doubt is left to the chart.
"""

from typing import Any

from cpg import limits
from cpg.grammar.grammar import Derivation
from cpg.grammar.parsing.dots import COMPLETE, Dots, Kind, terminals_in

# A step of the derivation, the symbols that it pops (-1 to shift), the symbol that it pushes,
# and the next alternative.
Action = tuple[int, int, int, Any]
_DEAD_END: Action = (0, -2, 0, None)
_STEPS_A_WORD = 30  # Besides one for each type, since a word may climb through them all.


class _State:
    __slots__ = ("actions", "after", "dots")

    def __init__(self, dots: dict[int, list[int]]) -> None:
        self.dots = dots  # By the symbol after the dot.
        self.actions: dict[Kind, Action] = {}
        self.after: dict[int, _State] = {}


class Shortcut:
    def __init__(self, dots: Dots) -> None:
        self._dots = dots
        self._reset()

    def only_parse(self, kinds: tuple[Kind, ...]) -> Derivation | None:
        if len(self._states) > limits.CACHE_ENTRIES:
            self._reset()
        kinds = (*kinds, self._dots.end)
        root = self._dots.root_rule
        state, position, kind = self._start, 0, kinds[0]
        stack: Any = (state, None)
        steps: list[int] = []
        branches = []
        found = action = None
        for _ in range((_STEPS_A_WORD + len(self._dots.starts)) * len(kinds)):
            step, pops, symbol, other = action or state.actions.get(kind) or self._act(state, kind)
            action = None
            if other:
                branches.append((other, stack, position, len(steps)))
            if pops == -1:
                position += 1
                kind = kinds[position]
            elif pops >= 0 and step != root:
                while pops:
                    stack = stack[1]
                    pops -= 1
                state = stack[0]
            else:
                if pops >= 0:
                    if found:
                        return None
                    found = tuple(steps)
                if not branches:
                    return found
                action, stack, position, length = branches.pop()
                state, kind = stack[0], kinds[position]
                del steps[length:]
                continue
            steps.append(step)
            state = state.after.get(symbol) or self._move(state, symbol)
            stack = (state, stack)
        return None

    def _reset(self) -> None:
        self._states: dict[frozenset[int], _State] = {}
        self._start = self._state([self._dots.first_dot[self._dots.root_rule]])

    def _state(self, kernel: list[int]) -> _State:
        key = frozenset(kernel)
        if key not in self._states:
            by_symbol: dict[int, list[int]] = {}
            for dot in kernel:
                symbol = self._dots.symbol[dot]
                if symbol > 0 and symbol not in by_symbol:
                    kernel += self._dots.starts[symbol]
                by_symbol.setdefault(symbol, []).append(dot)
            self._states[key] = _State(by_symbol)
        return self._states[key]

    def _move(self, state: _State, symbol: int) -> _State:
        state.after[symbol] = self._state([dot + 1 for dot in state.dots[symbol]])
        return state.after[symbol]

    def _act(self, state: _State, kind: Kind) -> Action:
        dots = self._dots
        action: Action | None = None
        for dot in state.dots.get(COMPLETE, ()):
            if dots.ahead[dot] & kind:
                rule = dots.rule[dot]
                action = (rule, len(dots.bodies[rule]), dots.heads[rule], action)
        for symbol in terminals_in(kind):
            if symbol in state.dots:
                action = (symbol, -1, symbol, action)
        state.actions[kind] = action or _DEAD_END
        return state.actions[kind]
