"""Reading off a label what each slot of a parse must hold. Both learners start from this."""

from typing import NamedTuple

from cpg.grammar.grammar import Node
from cpg.programs.substitution.program import SLOT, Place
from cpg.programs.substitution.run import Interpreter, token_text


class Reading(NamedTuple):
    """One parse of an example, with the text that each of its slots and objects has."""

    nodes: list[Node]
    wanted: dict[Place, str]
    texts: dict[Place, str]


def read_slots(interpreter: Interpreter, nodes: list[Node], label: str) -> Reading | None:
    """None if the label differs from the words' terms outside their slots."""
    layout, entries = interpreter.layout, interpreter.entries
    words = sorted((node for node in nodes if node.rule is None), key=lambda node: node.start)
    if any(node.type not in entries for node in words):
        return None

    def text(node: Node, token: str, slot: int) -> str:
        return f"\0{node.start}.{slot}" if token == SLOT else token_text(layout, node, token)

    expected = layout.token.findall(interpreter.write(words, text))
    target = layout.token.findall(" ".join(label.split()))
    if len(expected) != len(target):
        return None
    wanted = {}
    for token, actual in zip(expected, target):
        if token[0] == "\0":
            position, k = token[1:].split(".")
            wanted[int(position), int(k)] = actual
        elif token != actual:
            return None
    texts = {
        (node.start, k): token_text(layout, node, token)
        for node in words
        for k, token in enumerate(entries[node.type].objects)
    }
    return Reading(nodes, wanted, texts)
