"""One derivation as an SVG tree, as in the paper's Figures 2 and 3."""

import re
import textwrap
from dataclasses import dataclass, field

from cpg.model.explain import Explanation, Part
from cpg.model.interface import AnyModel

from .render import render

_LETTER, _LINE = 7.25, 16  # Of the fixed-width font, in pixels.
_PADDING, _ACROSS, _DOWN, _MARGIN = 9, 14, 26, 16
_COLUMNS = 44
_MOST_LINES = 8


@dataclass
class Box:
    depth: int
    type: str
    lines: list[tuple[str, str]]  # Each with its kind: words, program, teacher or output.
    children: list["Box"] = field(default_factory=list)
    span: float = 0  # The width of the box with all that is under it.
    left: float = _MARGIN  # Of that span.
    x: float = 0
    y: float = 0

    @property
    def width(self) -> float:
        return 2 * _PADDING + _LETTER * max(len(self.type), *(len(t) for _, t in self.lines))

    @property
    def height(self) -> int:
        return _PADDING + _LINE * (len(self.lines) + 1) + 8


def derivation_svg(model: AnyModel, explanation: Explanation) -> str:
    boxes = [_box(model, part) for part in explanation.parts]
    _place(boxes)
    width = max(boxes[0].span + 2 * _MARGIN, 360)
    notes = textwrap.wrap(explanation.reason, int(width / 6) - 5)
    height = max(box.y + box.height for box in boxes) + _MARGIN + 15 * len(notes)
    return render(
        "derivation.svg",
        title=explanation.sentence,
        width=width,
        height=height,
        notes=notes,
        boxes=boxes,
        letter=_LETTER,
        line=_LINE,
        padding=_PADDING,
    )


def _box(model: AnyModel, part: Part) -> Box:
    breaks = ["-> ", ", ", *model.semantics.separators]
    # A supplied entry is what the output shows already, with the word put in.
    program = "" if part.module in model.semantics.supplied() else part.program
    texts = {
        "words": part.words or "(empty)",
        "program": program,
        "teacher": part.taught_by and f"taught by “{part.taught_by}”",
        "output": part.output or "(nothing)",
    }
    lines = [(kind, line) for kind, text in texts.items() for line in _wrapped(text, breaks)]
    return Box(part.depth, part.type, lines)


def _wrapped(text: str, breaks: list[str]) -> list[str]:
    """Lines end between terms or steps where they can."""
    ends = "|".join(f"(?<={re.escape(end)})" for end in breaks)
    pieces = re.split(f"(?:{ends})(?![^(]*\\))", text[: _COLUMNS * (_MOST_LINES + 1)])
    joined = [""]
    for piece in pieces:
        if len(joined[-1] + piece.rstrip()) > _COLUMNS:
            joined.append("")
        joined[-1] += piece
    lines = [line for each in joined for line in textwrap.wrap(each, _COLUMNS)]
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"]


def _place(boxes: list[Box]) -> None:
    """Parents come before their children, so loops do the work of recursion at any depth."""
    path: list[Box] = []
    for box in boxes:
        if box.depth:
            path[box.depth - 1].children.append(box)
        path[box.depth :] = [box]
    for box in reversed(boxes):
        box.span = max(box.width, sum(child.span + _ACROSS for child in box.children) - _ACROSS)
    boxes[0].y = _MARGIN
    for box in boxes:
        left = box.left + (box.span + _ACROSS - sum(c.span + _ACROSS for c in box.children)) / 2
        for child in box.children:
            child.left, child.y = left, box.y + box.height + _DOWN
            left += child.span + _ACROSS
    for box in reversed(boxes):
        ends = [child.x + child.width / 2 for child in box.children[:1] + box.children[-1:]]
        middle = sum(ends) / 2 if ends else box.left + box.span / 2
        box.x = min(max(middle - box.width / 2, box.left), box.left + box.span - box.width)
