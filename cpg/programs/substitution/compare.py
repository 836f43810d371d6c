"""The loose match: the same output up to white space, conjunct order and variable names."""

import re
from collections import Counter, defaultdict
from functools import cache

from cpg.programs.substitution.program import Layout

_Term = tuple[tuple[str, ...], tuple[str, ...]]  # The text between variables, and the variables.
_MOST_WORK = 100_000  # Terms visited in search of a renaming.


def same_but_for_form(layout: Layout, prediction: str, target: str) -> bool:
    """True only if a one-to-one renaming and a reordering turn one into the other."""
    prediction, target = " ".join(prediction.split()), " ".join(target.split())
    if prediction == target:
        return True
    layout = layout.with_separators_of([target])
    left, right = (_terms(layout, text) for text in (prediction, target))
    if sorted(text for text, _ in left) != sorted(text for text, _ in right):
        return False
    return (
        sorted(left) == sorted(right)
        or _renumbered(left) == _renumbered(right)
        or _renames_to(left, right)
    )


@cache
def _variable(written: str) -> re.Pattern[str]:
    parts = (re.escape(re.sub(r"\s+", " ", part)) for part in written.split("{}"))
    return re.compile(r"(?<!\S)(" + r"\d+".join(parts) + r")(?!\S)")


def _terms(layout: Layout, output: str) -> list[_Term]:
    pieces = map(_variable(layout.variable).split, layout.split(output))
    return [(tuple(parts[::2]), tuple(parts[1::2])) for parts in pieces]


def _renumbered(terms: list[_Term]) -> list[int]:
    """Number the variables by first use in the sorted terms, which finds most renamings quickly."""
    numbers: dict[str, int] = {}
    in_order = sorted(terms, key=lambda term: term[0])
    return [numbers.setdefault(name, len(numbers)) for _, names in in_order for name in names]


def _renames_to(left: list[_Term], right: list[_Term]) -> bool:
    """Colour refinement: colour each variable by its terms, until no two on a side are alike."""
    terms = [
        (side, text, [(side, name) for name in names])
        for side, some in enumerate((left, right))
        for text, names in some
    ]
    colours = {variable: 0 for _, _, variables in terms for variable in variables}
    for _ in range(max(2, _MOST_WORK // len(terms))):
        coloured = [(text, *map(colours.__getitem__, variables)) for _, text, variables in terms]
        if Counter(coloured[: len(left)]) != Counter(coloured[len(left) :]):
            return False
        count = len(set(colours.values()))
        if 2 * count == len(colours):  # Each colour is on both sides, so the colours are names.
            return True
        uses = defaultdict(list)
        for term, (_, _, variables) in zip(coloured, terms):
            for place, variable in enumerate(variables):
                uses[variable].append((place, term))
        palette: dict[object, int] = {}
        colours = {
            variable: palette.setdefault(
                (colour, frozenset(Counter(uses[variable]).items())), len(palette)
            )
            for variable, colour in colours.items()
        }
        if len(palette) == count and not _individualise(colours):
            return False
    return False


def _individualise(colours: dict[tuple[int, str], int]) -> bool:
    """Of variables that nothing tells apart, give one on each side a colour of their own."""
    commonest, _ = Counter(colours.values()).most_common(1)[0]
    pair = {variable[0]: variable for variable, colour in colours.items() if colour == commonest}
    colours.update(dict.fromkeys(pair.values(), -1))
    return len(pair) == 2
