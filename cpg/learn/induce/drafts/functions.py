"""The function by which a slot changes its numbers, as `7` may become `07` or `19`."""

from collections import Counter
from typing import NamedTuple

from cpg.programs.copy.functions import compute
from cpg.programs.copy.program import Call, Computed, Step, Term

_LEAST_CHANCE = 0.001
_FEWEST_VALUES = 3  # That must fit a function of a number.

Table = dict[str, Counter[str]]  # What each number in a slot wrote, and how often.


class Function(NamedTuple):
    table: Table
    step: Computed | None  # It is applied to child 0. It is None if no function fits.
    exceptions: dict[str, str]  # The numbers that it does not fit, with what they wrote.

    def on_child(self, k: int) -> Step:
        assert self.step
        source, calls = self.step.source, self.step.calls
        if isinstance(source, int):
            return Computed(k, calls) if calls else k
        return Computed((Term(1, (k,)), *source[1:]), calls)

    def may_be_like(self, other: "Function") -> bool:
        """Whether this slot may have the other's function, and by chance no number to show it."""
        mine, theirs = self.step, other.step
        if mine is None or theirs is None or mine == theirs or not theirs.calls:
            return False
        if any(compute(theirs, [word]) not in tokens for word, tokens in self.table.items()):
            return False
        alike = sum(compute(mine, [word]) == compute(theirs, [word]) for word in other.table)
        return bool((alike / len(other.table)) ** len(self.table) >= _LEAST_CHANCE)


def fit_function(table: Table) -> Function:
    """The function that fits most of the numbers."""
    written = {word: tokens.most_common(1)[0][0] for word, tokens in table.items()}
    whole = [(word, token) for word, token in written.items() if (word + token).isdigit()]
    width = min(map(len, written.values()))
    formats = [(), (Call("number"),), (Call("number"), Call("pad", str(width)))]
    steps = [Computed(0, calls) for calls in formats]
    for offset, _ in Counter(int(token) - int(word) for word, token in whole).most_common(1):
        steps += [Computed((Term(1, (0,)), Term(offset, ())), calls[1:]) for calls in formats[1:]]

    def exceptions(step: Computed) -> dict[str, str]:
        return {word: token for word, token in written.items() if compute(step, [word]) != token}

    best = min(steps, key=lambda step: len(exceptions(step)))
    odd = exceptions(best)
    fitting = len(written) - len(odd)
    if (best != steps[0] or odd) and fitting < max(_FEWEST_VALUES, 3 * len(odd)):
        return Function(table, None, {})
    return Function(table, best, odd)
