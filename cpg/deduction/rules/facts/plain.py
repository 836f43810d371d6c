"""Reading the plain facts of a program, such as `road(a, b) := 3.`, all at once."""

from collections.abc import Iterator

import numpy as np

from cpg.deduction.rules.facts.batches import Batch
from cpg.deduction.rules.facts.columns import Coded
from cpg.deduction.rules.facts.weights import Weights
from cpg.deduction.rules.language.terms import read_number
from cpg.deduction.semirings import Weight

_WORTH_ARROW = 1_000_000  # Characters. Python splits fewer in the time that Arrow takes to load.


def read_plain_facts(text: str, source: str) -> Iterator[Batch]:
    """The text has passed the reader's check. The arguments are left as they are spelled.

    It is cut into arguments and joints. A joint, such as `) := 3. road(`, ends one fact and
    starts the next.
    """
    if not text:
        return
    # With a comma inside each bracket, splitting at the commas parts the arguments from the joints.
    text = text.replace(", ", ",").replace("(", "(,").replace(")", ",)").replace(",,", ",")
    cells = _split(")." + text)
    places = np.flatnonzero(cells.map(lambda cell: cell.startswith(")")).array(bool))
    joints = cells.take(places)
    lines = 1 + np.cumsum(joints.map(lambda joint: joint.count("\n")).array(int))
    names = joints.map(_name)
    operators = joints.map(_operator).distinct()
    arities = np.diff(places) - 1
    kinds = arities * len(operators.values) + operators.codes[1:]
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        facts = np.flatnonzero(kinds == kind)
        arity, operator = divmod(kind, len(operators.values))
        args = cells.take(places[facts, None] + 1 + np.arange(arity))
        weights = Weights.of(joints.take(facts + 1).convert(_weight, source, lines[facts]))
        yield Batch(
            names.take(facts), operators.values[operator], args, weights, source, lines[facts]
        )


def _split(text: str) -> Coded:
    if len(text) < _WORTH_ARROW:
        return Coded.of(text.split(","))
    from cpg.deduction.rules.facts.cells import Cells

    return Cells.split(text, ",").coded()


def _name(joint: str) -> str:
    return joint.rpartition(".")[2].strip().removesuffix("(")


def _operator(joint: str) -> str:
    before, equals, _ = joint.removeprefix(")").partition("=")
    return f"{before.strip()}=" if equals and before.strip() else ":="


def _weight(joint: str) -> Weight:
    number = joint.rpartition(".")[0].partition("=")[2].strip()
    return read_number(number) if number else True
