"""Syntax-directed translation: each rule's value is worked out as soon as the rule is parsed.

No derivation is made. It gives up where the automaton has a choice or a function has no value, so
a result comes from the sentence's only parse.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cpg import limits
from cpg.grammar.parsing.automaton import DEAD_END, SHIFT, Automaton, State
from cpg.grammar.parsing.dots import Dots, Kind

WordFunction = Callable[[str], str | None]
# It takes a stack, and the place in it of the value of the rule's first symbol.
RuleFunction = Callable[[list[str], int], str | None]
# The state to shift to (None to reduce), the function, the rule's length, and a number that stands
# for its head before this kind of word. That is negative, so that one table holds it and the kinds.
_Move = tuple[State | None, Any, int, int]

_LONG = 1000  # Characters in a value, past which its parts are not left to lie on the stack.


class Functions(NamedTuple):
    """One for each terminal and each rule. None keeps the word, or the rule's one value."""

    words: Sequence[WordFunction | None]
    rules: Sequence[RuleFunction | None]


def no_value(*_: object) -> None:
    return None


class Evaluator:
    def __init__(self, dots: Dots, functions: Functions) -> None:
        self._dots, self._functions = dots, functions
        self._automaton = Automaton(dots)

    def evaluate(self, words: list[str], kinds: tuple[Kind, ...]) -> str | None:
        state, long = self._automaton.start(), min(_LONG, limits.OUTPUT_CHARACTERS)
        # The stack has a value for each symbol, and the state before it. It is never shortened.
        size = len(words) + 2
        states, values, top = [state] * size, [""] * size, 0
        steps = self._automaton.steps_a_word * size
        word: str | None
        for kind, word in zip((*kinds, self._dots.end), (*words, "")):
            try:
                target, function, length, head = state.actions[kind]
            except KeyError:
                target, function, length, head = state.actions[kind] = self._plan(state, kind)
            while target is None:
                top -= length
                if function is not None:
                    value = function(values, top)
                    if value is None:
                        return None
                    if len(value) > long:
                        if len(value) > limits.OUTPUT_CHARACTERS:
                            return None
                        values[top : top + length] = [""] * length
                    values[top] = value
                    if not length:  # An empty rule takes a place that no word has made.
                        states.append(state)
                        values.append("")
                state = states[top]
                top += 1
                try:
                    states[top], target, function, length, head = state.actions[head]
                except KeyError:
                    move = state.actions[head] = self._go_to(state, head)
                    states[top], target, function, length, head = move
                steps -= 1
                if not steps:  # The grammar has a cycle.
                    return None
            if function is not None and (word := function(word)) is None:
                return None
            values[top] = word
            top += 1
            state = states[top] = target
        return values[0]

    def _plan(self, state: State, kind: Kind) -> _Move:
        action = step, pops, symbol, other = self._automaton.action(state, kind)
        if other or action is DEAD_END:
            return None, no_value, 0, 0
        if pops == SHIFT:
            return self._automaton.move(state, symbol), self._functions.words[~step], 0, 0
        if step == self._dots.root_rule:  # The end of the sentence is shifted like a word.
            return state, None, 0, 0
        return None, self._functions.rules[step], pops, ~(kind * len(self._dots.starts) + symbol)

    def _go_to(self, state: State, head: int) -> tuple[State, *_Move]:
        """The state after the head and any rules that only pass its value on, with its move."""
        kind, symbol = divmod(~head, len(self._dots.starts))
        for _ in self._dots.starts:
            after = self._automaton.move(state, symbol)
            step, pops, symbol, other = self._automaton.action(after, kind)
            if other or pops != 1 or step == self._dots.root_rule or self._functions.rules[step]:
                break
        return after, *self._plan(after, kind)
