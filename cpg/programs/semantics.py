"""What the two kinds of program have in common."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from cpg.grammar.grammar import Derivation, Grammar, Node

Programs = Mapping[str, Any]  # By module. Dictionary entries are programs with no arguments.
Translator = Callable[[Derivation, list[str]], str]


class Untaught(Exception):
    """A translation needs a program, or a part of one, that is missing."""

    def __init__(self, module: str) -> None:
        self.module = module


class Semantics(Protocol):
    """A kind of program, with what a task supplies about it."""

    def supplied(self) -> Programs:
        """The programs that are given and not learned."""

    def module(self, node: Node) -> str | None:
        """The module that the node needs a program for; None if there is nothing to decide."""

    def translator(self, grammar: Grammar, programs: Programs) -> Translator: ...

    def trace(self, grammar: Grammar, programs: Programs, nodes: list[Node]) -> list[str]:
        """The output so far at each node."""

    def show(self, grammar: Grammar, module: str, program: Any) -> str:
        """The program in words."""


def variable_names(count: int) -> list[str]:
    return list("xyz"[:count]) if count <= 3 else [f"x{k + 1}" for k in range(count)]
