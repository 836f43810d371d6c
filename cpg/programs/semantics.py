"""The interface that every kind of program has."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from cpg.grammar.grammar import Derivation, Grammar, Node, Rule
from cpg.grammar.parsing.evaluator import Functions

Program = TypeVar("Program")
Run = Callable[[Derivation, list[str]], str]  # From a parse and its words to the output.


class Untaught(Exception):
    """A translation needs a program, or a part of one, that is missing."""

    def __init__(self, module: str, when: str = "", gap: Hashable = None) -> None:
        self.module = module
        self.when = when  # The circumstances that the program does not cover, in words.
        self.gap = gap  # Equal for any two sentences that one example would settle.


class Semantics(ABC, Generic[Program]):
    """A kind of program, with what a task supplies about it.

    It is the one place that runs, prints and reads its programs. Programs are immutable values,
    so `==` compares them, and a model file holds them as they are printed.
    """

    name: ClassVar[str]  # As task and model files spell it.
    named_words_are_arguments: ClassVar[bool] = False
    forgiven: ClassVar[str] = "white space"  # What `same_but_for_form` overlooks.

    def supplied(self) -> Mapping[str, Program]:
        """The programs that the task gives, which are not learned."""
        return {}

    def check(self, grammar: Grammar) -> None:
        """Raise a GrammarError unless what the task supplies suits the grammar."""
        return

    @abstractmethod
    def module(self, node: Node) -> str | None:
        """The module that the node needs a program for, or None if it needs none."""

    @abstractmethod
    def needs_program(self, rule: Rule) -> bool:
        """Whether the rule does nothing by default."""

    @abstractmethod
    def learnable(self, grammar: Grammar) -> list[str]:
        """Every module of the grammar that may have a program, words first."""

    @abstractmethod
    def compile(self, grammar: Grammar, programs: Mapping[str, Program | None]) -> Run:
        """A function that translates a parse. A program of None is one that is not known."""

    def functions(
        self, grammar: Grammar, programs: Mapping[str, Program | None]
    ) -> Functions | None:
        """The programs in a form that can run during parsing, if this kind has one."""
        return None

    @abstractmethod
    def trace(
        self,
        grammar: Grammar,
        programs: Mapping[str, Program | None],
        nodes: list[Node],
        words: list[str],
    ) -> list[str]:
        """The output so far at each node, with `?` for what is not known."""

    @abstractmethod
    def show(self, grammar: Grammar, module: str, program: Program) -> str:
        """The program in the notation that `read` takes."""

    @abstractmethod
    def read(self, grammar: Grammar, module: str, text: str) -> Program:
        """Raises a NotationError if the text is not a program for this module."""

    def cases_used(
        self, programs: Mapping[str, Program | None], nodes: list[Node], words: list[str]
    ) -> Mapping[Node, Program]:
        """For each node whose program has several cases, the program with only the one in use."""
        return {}

    def read_given(self, grammar: Grammar, module: str, text: str) -> Program:
        """Like `read`, but it also refuses what can be run and a user cannot have meant."""
        return self.read(grammar, module, text)

    def without_defaults(self, grammar: Grammar, programs: "Programs") -> "Programs":
        """Without the programs that say only what their rules would do anyway."""
        return programs

    def is_final(self, program: Program) -> bool:
        """False if the program has cases or limits, which more examples may change."""
        return True

    def computes(self, program: Program) -> bool:
        """Whether the program works on a value, and does not only copy it."""
        return False

    @abstractmethod
    def outline(self, program: Program) -> Hashable:
        """A few sample sentences cannot show that two programs which differ in this are alike."""

    @property
    def limitation(self) -> str:
        """A setting that may be why some rows do not fit."""
        return ""

    @property
    def separators(self) -> list[str]:
        """The texts between the terms of an output, where a long one may be broken."""
        return []

    def same_but_for_form(self, one: str, other: str) -> bool:
        return one.split() == other.split()

    def tokens(self, output: str) -> list[str]:
        """The units in which two outputs are lined up."""
        return re.findall(r"\S+", output)

    def terms(self, output: str) -> list[str]:
        """The parts of an output that a label may have in another order by mistake."""
        return self.tokens(output)


# Code outside a kind's own folder holds programs without looking inside them.
AnySemantics = Semantics[Any]
Programs = Mapping[str, Any]
