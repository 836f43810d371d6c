"""An SLR automaton whose states are made when they are first reached."""

from typing import Any

from cpg import limits
from cpg.grammar.parsing.dots import COMPLETE, Dots, Kind, terminals_in

# A step of the derivation, the symbols that it pops (or SHIFT), the symbol that it pushes,
# and the next alternative.
Action = tuple[int, int, int, Any]
SHIFT = -1
DEAD_END: Action = (0, -2, 0, None)


class State:
    __slots__ = ("actions", "after", "dots")

    def __init__(self, dots: dict[int, list[int]]) -> None:
        self.dots = dots  # By the symbol after the dot.
        self.actions: dict[Kind, Any] = {}  # A parser keeps here what it does on each kind.
        self.after: dict[int, State] = {}


class Automaton:
    def __init__(self, dots: Dots) -> None:
        self._dots = dots
        # A parser gives up after so many. A word may climb through every type.
        self.steps_a_word = 30 + len(dots.starts)
        self._states: dict[frozenset[int], State] = {}
        self._start: State | None = None

    def start(self) -> State:
        """The first state. If there are too many others, they are forgotten."""
        if not self._start or len(self._states) > limits.CACHE_ENTRIES:
            self._states.clear()
            self._start = self._state([self._dots.first_dot[self._dots.root_rule]])
        return self._start

    def move(self, state: State, symbol: int) -> State:
        state.after[symbol] = self._state([dot + 1 for dot in state.dots[symbol]])
        return state.after[symbol]

    def action(self, state: State, kind: Kind) -> Action:
        """What may be done before a word of this kind, as a chain of alternatives."""
        dots = self._dots
        action: Action | None = None
        for dot in state.dots.get(COMPLETE, ()):
            if dots.ahead[dot] & kind:
                rule = dots.rule[dot]
                action = (rule, len(dots.bodies[rule]), dots.heads[rule], action)
        for symbol in terminals_in(kind):
            if symbol in state.dots:
                action = (symbol, SHIFT, symbol, action)
        return action or DEAD_END

    def _state(self, kernel: list[int]) -> State:
        key = frozenset(kernel)
        if key not in self._states:
            by_symbol: dict[int, list[int]] = {}
            for dot in kernel:
                symbol = self._dots.symbol[dot]
                if symbol > 0 and symbol not in by_symbol:
                    kernel += self._dots.starts[symbol]
                by_symbol.setdefault(symbol, []).append(dot)
            self._states[key] = State(by_symbol)
        return self._states[key]
