"""Matching unfinished copy programs against a label, from left to right."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from cpg.errors import LimitError
from cpg.learn.exact.copy.costs import PIECE, piece_cost
from cpg.learn.exact.copy.steps import missing_operand
from cpg.learn.exact.problem import Cursor, Variable
from cpg.programs.copy.functions import compute, read_number
from cpg.programs.copy.program import Computed, Step, Template, children_of
from cpg.programs.copy.run import write

NUMERAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_DEEPEST_VALUE = 200
_HINT, _NO_HINT = 0.8, 1e-12  # The weights of passive cursors.

# A constant, which may be empty, and what follows it: a child, something computed, or the end.
Pair = tuple[str, int | Computed | None]


class Draft(NamedTuple):
    pairs: tuple[Pair, ...] = ()
    cost: int = 0
    template: Template | None = None  # Once the program is complete.

    @property
    def children(self) -> Counter[int]:
        """How many steps use each child."""
        return Counter(c for _, step in self.pairs if step is not None for c in children_of(step))


Drafts = Mapping[Variable, Draft]


class Label:
    """In spaced programs every token ends with its space, so that an empty child needs no care."""

    def __init__(self, output: str, spaced: bool, copied: frozenset[str] = frozenset()) -> None:
        self.copied = copied  # The words of the input that stand for themselves.
        self.space = " " if spaced else ""
        self.text = output + self.space if output else ""
        self.pieces = re.findall(r"\S+ ?|\s", self.text) if spaced else _pieces(output, copied)
        self.cuts = [0, *accumulate(map(len, self.pieces))]
        self.piece_at = [k for k, piece in enumerate(self.pieces) for _ in piece]
        self.piece_at.append(len(self.pieces))
        costs = (sum(map(piece_cost, PIECE.findall(piece))) for piece in self.pieces)
        credits = [0, *accumulate(costs)]
        self.progress = [credits[k] for k in self.piece_at]

    def is_cut(self, position: int) -> bool:
        return self.cuts[self.piece_at[position]] == position


def _pieces(output: str, copied: frozenset[str]) -> list[str]:
    """A copied word that stands only inside a run, as `f3` does in `Nf3`, is cut out of it."""
    cuts = {0, *accumulate(map(len, PIECE.findall(output)))}
    for word in copied:
        spans = [found.span() for found in re.finditer(re.escape(word), output)]
        if len(spans) == 1 and len(word) > 1:
            cuts.update(spans[0])
    return [output[start:end] for start, end in pairwise(sorted(cuts))]


label_of = lru_cache(1 << 12)(Label)


class Item:
    """A node of a parse. If all the programs in it are fixed, only its output is kept."""

    __slots__ = ("children", "draft", "output", "variable", "words")

    def __init__(
        self,
        variable: Variable,
        draft: Draft | None,
        children: list["Item"],
        output: str | None,
        words: str | None,
    ) -> None:
        self.variable, self.draft, self.children, self.output = variable, draft, children, output
        self.words = words  # Its few words, if some of them stand for themselves.


# An item, the index of its next pair, and where to go on when it ends.
Frame = tuple[Item, int, "Frame | Return | None"]


class Return(NamedTuple):
    """The place in the label to come back to, after a child is matched against a number."""

    label: Label
    position: int
    frame: Frame


def template_of(pairs: tuple[Pair, ...], spaced: bool) -> Template:
    steps: list[Step] = []
    for text, step in pairs:
        if text:
            steps += text.split() if spaced else [text]
        if step is not None:
            steps.append(step)
    return Template(tuple(steps), spaced)


def draft_of(template: Template, spaced: bool) -> Draft:
    """A finished program, for matching with labels that are spaced or not."""
    pairs: list[Pair] = []
    text = ""
    for at, step in enumerate(template.steps):
        if at and template.spaced and not spaced:
            text += " "
        if isinstance(step, str):
            text += step + " " if spaced else step
        else:
            pairs.append((text, step))
            text = ""
    return Draft((*pairs, (text, None)), 0, template)


def output_of(item: Item, table: Drafts, depth: int = 0) -> str | None:
    """None if it depends on a program that is not complete."""
    if item.output is not None:
        return item.output
    draft = item.draft or table.get(item.variable)
    if not draft or not draft.template or depth > _DEEPEST_VALUE:
        return None
    try:
        return write(draft.template, [output_of(each, table, depth + 1) for each in item.children])
    except LimitError:
        return None


def advance(cursor: Cursor, table: Drafts) -> Cursor | None:
    label, position, (item, at, above) = cursor.state
    text, space = label.text, label.space
    progress = cursor.progress
    # An item that is entered twice at one position writes nothing. To walk it again would double
    # the work at each level of a rule that repeats its child.
    entered: dict[int, int] = {}
    while True:
        draft = item.draft or table.get(item.variable)
        if draft is None or at == len(draft.pairs):
            state = label, position, (item, at, above)
            progress = max(progress, label.progress[position])
            return Cursor(cursor.row, (item.variable, at), state, progress)
        constant, step = draft.pairs[at]
        if not text.startswith(constant, position):
            return None
        start, position = position, position + len(constant)
        if step is None:
            if above is None or type(above) is Return:
                if position != len(text):
                    return None
                if above is None:
                    return Cursor(cursor.row, None, None, label.progress[position])
                label, position, above = above
                text, entered = label.text, {}
            item, at, above = above
            continue
        if type(step) is int:
            child = item.children[step]
            output = child.output
            if output is None and entered.get(id(child)) != position:
                entered[id(child)] = position
                item, at, above = child, 0, (item, at + 1, above)
                continue
        else:
            values = [output_of(child, table) for child in item.children]
            unknown = [child for child in children_of(step) if values[child] is None]
            numeral = NUMERAL.match(text, position)
            if len(unknown) == 1 and numeral and not isinstance(step.source, int):
                wanted = read_number(numeral[0]) or 0
                output = missing_operand(step.source, values, unknown[0], wanted)
                if output is None or not text.startswith(space, numeral.end()):
                    return None
                back = Return(label, numeral.end() + len(space), (item, at + 1, above))
                progress = max(progress, label.progress[position])
                item, at, above = item.children[unknown[0]], 0, back
                label, position = label_of(output, bool(space)), 0
                text, entered = label.text, {}
                continue
            if unknown and not numeral and not isinstance(step.source, int):
                return None
            if unknown:
                if not (first := _first_open(item.children[unknown[0]], table)):
                    return None
                need = first.variable, len(table.get(first.variable, Draft()).pairs)
                state = label, start, (item, at, above)
                is_formula = not isinstance(step.source, int)
                progress = max(progress, label.progress[position])
                # The digits of a number hint at a word's value, but nothing hints at a rule.
                weight = _HINT if is_formula and not first.children else _NO_HINT
                return Cursor(cursor.row, need, state, progress, weight)
            output = compute(step, values)
            if output is None:
                return None
        if output:
            if not text.startswith(output + space, position):
                return None
            position += len(output) + len(space)
        at += 1


def wanted_numeral(cursor: Cursor, table: Drafts) -> str | None:
    """The number that a passive cursor's formula must give. None if it waits at a function."""
    label, position, (item, at, _) = cursor.state
    constant, step = (item.draft or table[item.variable]).pairs[at]
    numeral = NUMERAL.match(label.text, position + len(constant))
    is_formula = isinstance(step, Computed) and not isinstance(step.source, int)
    return numeral[0] if numeral and is_formula else None


def _first_open(item: Item, table: Drafts) -> Item | None:
    """A node whose program the item's output waits for."""
    todo = [item]
    for item in todo:
        if item.output is None:
            draft = item.draft or table.get(item.variable) or Draft()
            if not draft.template:
                return item
            steps = draft.template.steps
            todo += [item.children[c] for c in {c for step in steps for c in children_of(step)}]
    return None


def next_text(frame: Frame | Return | None, table: Drafts) -> str | None:
    """The first text that is written from this frame on: "" at the end, and None if not known."""
    while frame is not None and not isinstance(frame, Return):
        item, at, above = frame
        if item.output is not None:
            if item.output:
                return item.output
            frame = above
            continue
        draft = item.draft or table.get(item.variable)
        if draft is None or at == len(draft.pairs):
            return None
        constant, step = draft.pairs[at]
        if constant:
            return constant
        if isinstance(step, Computed):
            return None
        frame = above if step is None else (item.children[step], 0, (item, at + 1, above))
    return ""
