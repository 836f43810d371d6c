"""A shortcut past the chart for a sentence with one parse.

Where the automaton has a choice, every branch is followed. So a result is the sentence's only
parse. A sentence with no parse, with two, or with much local doubt is left to the chart.
"""

from typing import Any

from cpg.grammar.grammar import Derivation
from cpg.grammar.parsing.automaton import SHIFT, Action, Automaton, State
from cpg.grammar.parsing.dots import Dots, Kind


class Shortcut:
    def __init__(self, dots: Dots) -> None:
        self._dots = dots
        self._automaton = Automaton(dots)

    def only_parse(self, kinds: tuple[Kind, ...]) -> Derivation | None:
        kinds = (*kinds, self._dots.end)
        root = self._dots.root_rule
        state, position, kind = self._automaton.start(), 0, kinds[0]
        stack: Any = (state, None)  # It is a linked list, so that branches can share it.
        steps: list[int] = []
        branches = []
        found = action = None
        for _ in range(self._automaton.steps_a_word * len(kinds)):
            step, pops, symbol, other = action or state.actions.get(kind) or self._act(state, kind)
            action = None
            if other:
                branches.append((other, stack, position, len(steps)))
            if pops == SHIFT:
                position += 1
                kind = kinds[position]
            elif pops >= 0 and step != root:
                while pops:
                    stack = stack[1]
                    pops -= 1
                state = stack[0]
            else:  # The branch has ended, with a whole parse or at a dead end.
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
            state = state.after.get(symbol) or self._automaton.move(state, symbol)
            stack = (state, stack)
        return None

    def _act(self, state: State, kind: Kind) -> Action:
        action = state.actions[kind] = self._automaton.action(state, kind)
        return action
