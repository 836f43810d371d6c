"""The forms of a written alternative: one for each choice among its optional and inner parts."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias


class Symbol(NamedTuple):
    name: str
    is_argument: bool = True
    is_mark: bool = False  # A fixed word that Lark's tree would keep, such as `PLUS: "+"`.


class Choice(NamedTuple):
    """Inner alternatives. An optional part is a choice with an empty alternative."""

    alternatives: tuple["Parts", ...]


Parts: TypeAlias = tuple[Symbol | Choice, ...]
Form = tuple[tuple[int, Symbol], ...]  # Each symbol with its place among those written.


def forms_of(parts: Parts) -> list[Form]:
    """Every form, in Lark's order."""
    return _forms(parts, itertools.count())


def _forms(parts: Parts, places: Iterator[int]) -> list[Form]:
    """Each symbol that is written takes the next of `places`."""
    options: list[list[Form]] = []
    for part in parts:
        if isinstance(part, Symbol):
            options.append([((next(places), part),)])
        else:
            options.append([form for each in part.alternatives for form in _forms(each, places)])
    return [tuple(itertools.chain(*choice)) for choice in itertools.product(*options)]


def as_written(parts: Parts, show: Callable[[str], str]) -> str:
    """The parts in one spelling: `x?` and `(x | )` are both `[x]`."""
    texts = []
    for part in parts:
        if isinstance(part, Symbol):
            texts.append(show(part.name))
            continue
        alternatives = [as_written(each, show) for each in part.alternatives]
        text = " | ".join(filter(None, alternatives))
        if text:
            texts.append(f"[{text}]" if "" in alternatives else f"({text})")
    return " ".join(texts)
