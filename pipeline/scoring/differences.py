"""A prediction lined up under its target, short enough to read."""

import itertools
import os

from cpg.deduction.alignment import align
from cpg.programs.semantics import AnySemantics

_CONTEXT = 8  # Equal tokens kept on each side of a difference.
_ALIGNED = 90  # Tokens from the first difference on. Aligning takes time by the square of this.
_SHOWN = 70
_GAP = ("…", "…")


def differences(semantics: AnySemantics, target: str, prediction: str) -> list[tuple[str, str]]:
    """Pairs of a target token and a predicted one, with "" opposite a missing or extra token."""
    wanted, given = semantics.tokens(target), semantics.tokens(prediction)
    start = len(os.path.commonprefix([wanted, given]))
    end = start + _ALIGNED
    pairs = [(a or "", b or "") for b, a in align(given[start:end], wanted[start:end])]
    if end < max(len(wanted), len(given)):  # The last pairs show only where the two were cut.
        pairs[_SHOWN:] = [_GAP]
    pairs[:0] = zip(wanted[:start], given)
    shown = []
    for equal, group in itertools.groupby(pairs, lambda pair: pair[0] == pair[1]):
        run = list(group)
        long = equal and len(run) > 3 * _CONTEXT
        shown += [*run[:_CONTEXT], _GAP, *run[-_CONTEXT:]] if long else run
    return shown
