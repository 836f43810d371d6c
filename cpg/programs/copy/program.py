"""Copy programs as data: the paper's Algorithm 4, with constants, functions and choices."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

Number = int | Fraction


class Term(NamedTuple):
    coefficient: Number
    children: tuple[int, ...]  # Their values are multiplied. With none, the term is a constant.


Formula = tuple[Term, ...]  # A sum.


class Call(NamedTuple):
    """One of the functions in `functions.py`."""

    name: str
    argument: str | None = None


class Computed(NamedTuple):
    """A child's output or a formula's value, passed through some functions, innermost first."""

    source: int | Formula
    calls: tuple[Call, ...] = ()


Step = str | int | Computed  # A constant, a child as it is, or something computed from children.


class Template(NamedTuple):
    """What a rule or a word writes, a step at a time."""

    steps: tuple[Step, ...]
    spaced: bool = True  # Whether a space goes between the steps that write something.


class Selector(NamedTuple):
    """A question about a node's surroundings, which `context.py` answers."""

    kind: Literal["child", "first", "last", "place"]
    subject: int | str  # A child's number, or the name of a type or a word class.


class Condition(NamedTuple):
    selector: Selector
    answers: tuple[str, ...]  # It holds if the answer is one of these.


class Branch(NamedTuple):
    conditions: tuple[Condition, ...]
    template: Template | None  # None if no example has shown what to write.


class Choice(NamedTuple):
    """The first branch whose conditions all hold. If there is none, the output is not known."""

    branches: tuple[Branch, ...]


Program = Template | Choice

PASS = Template((0,))
# A module that the examples have only under a dropped argument: it is known, but not its output.
UNSEEN = Choice(())


def children_of(step: Step) -> tuple[int, ...]:
    if isinstance(step, str):
        return ()
    source = step if isinstance(step, int) else step.source
    if isinstance(source, int):
        return (source,)
    return tuple(child for term in source for child in term.children)


def templates_of(program: Program) -> Iterator[Template]:
    if isinstance(program, Template):
        yield program
    else:
        yield from (branch.template for branch in program.branches if branch.template)
