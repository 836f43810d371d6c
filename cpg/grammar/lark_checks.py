"""Mistakes in a Lark file, each with its line, and files that would expand past a limit."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lark import Token, Tree, load_grammar
from lark.exceptions import LarkError, UnexpectedCharacters, UnexpectedToken, VisitError
from lark.load_grammar import REPEAT_BREAK_THRESHOLD, SMALL_FACTOR_THRESHOLD, PrepareLiterals
from lark.load_grammar import Grammar as Definitions
from lark.utils import bfs

from cpg import limits
from cpg.errors import GrammarError, LimitError
from cpg.grammar.forms import Choice, Parts, Symbol, forms_of
from cpg.grammar.patterns import Pattern

LarkTree = Tree[Any]  # Lark's leaves are tokens, symbols or patterns, depending on the stage.

# Lark reports some mistakes in a grammar with Python's own errors.
_MISTAKES = (
    *(LarkError, re.error, OSError, ImportError, AssertionError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)
_NAMES = ("RULE", "TERMINAL")
_CHARACTERS_A_PART = 10  # A long literal counts as several parts toward the limit on size.


class Source:
    """A Lark file as it is written. It is checked before Lark loads it, since Lark would name no
    line for most mistakes, and would never finish on some.
    """

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self._lines: dict[str, int] = {}
        self._bodies: dict[str, list[LarkTree]] = {}  # `%extend` gives a symbol a further one.
        self._sizes: dict[str, int] = {}
        self.mentions: dict[str, int] = {}  # The first line on which each name stands.
        with self.reporting_mistakes():
            tree = load_grammar._get_parser().parse(text + "\n", "start")  # type: ignore[no-untyped-call]
            for token in _names(tree):
                self.mentions.setdefault(str(token), token.line or 0)
            for statement in tree.children:
                self._define(statement)
            self._check_uses(tree)
            for literal in tree.find_data("literal"):
                self._check_literal(literal)
            for symbol in self._bodies:
                if self._size_of(symbol) > limits.PATTERN_SIZE:
                    place = f"{name}, line {self.line_of(symbol)}"
                    raise LimitError(f"{place}: {symbol} is too large.")

    def line_of(self, symbol: str) -> int:
        """The line that defines a symbol, or the template that it came from; 0 if none does."""
        return self._lines.get(symbol.partition("{")[0], 0)

    def error(self, line: int | None, message: str) -> GrammarError:
        place = f"{self.name}, line {line}" if line else self.name
        return GrammarError(f"{place}: {message}")

    @contextmanager
    def reporting_mistakes(self) -> Iterator[None]:
        """Turn whatever Lark raises into an error of ours."""
        try:
            yield
        except RecursionError:
            raise LimitError(f"{self.name}: its definitions are nested too deeply.") from None
        except _MISTAKES as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> GrammarError:
        if isinstance(error, UnexpectedToken):
            signs = {"_COLON": "colon", "_RPAR": ")", "_RBRA": "]", "_RBRACE": "}"}
            hint = "".join(
                f" Is a {signs[name]} missing?" for name in signs if name in (error.accepts or ())
            )
            found = error.token.strip() or "end of the line"
            return self.error(error.line, f"unexpected {found} at column {error.column}.{hint}")
        if isinstance(error, UnexpectedCharacters):
            hint = " Is it closed?" if error.char in '"/' else ""
            if error.char in "'“”‘’":
                hint = ' Put a word in straight double quotes: "word".'
            elif error.char.isspace():
                hint = " Use a plain space."
            found = f"unexpected {error.char} at column {error.column}."
            return self.error(error.line, found + hint)
        if isinstance(error, OSError):
            module = os.path.basename(error.filename).removesuffix(".lark")
            return self.error(self.mentions.get(module), f"cannot import {error.filename}.")
        return self.error(None, str(error.orig_exc if isinstance(error, VisitError) else error))

    def _define(self, statement: LarkTree) -> None:
        if statement.data == "declare":
            for name in _names(statement):
                if name.type == "RULE":
                    raise self.error(name.line, "only a class, in capitals, is declared.")
        elif statement.data not in ("import", "ignore"):
            name = next(_names(statement))
            is_new = statement.data in ("rule", "term")
            if is_new and name in self._lines:
                first = self._lines[name]
                raise self.error(name.line, f"{name} is already defined, on line {first}.")
            self._lines.setdefault(str(name), name.line or 0)
            body = (statement if is_new else statement.children[0]).children[-1]
            self._bodies.setdefault(str(name), []).append(body)

    def _check_uses(self, tree: LarkTree) -> None:
        """Lark itself finds what this lets pass, such as a parameter outside its template."""
        known = set(self._lines)
        for part in tree.find_pred(lambda t: t.data in ("import", "declare", "template_params")):
            known.update(_names(part))
        for value in tree.find_data("value"):
            name = next(_names(value), None)
            if name and name not in known:
                raise self.error(name.line, f"{name} is used, but not defined.")

    def _check_literal(self, literal: LarkTree) -> None:
        token = literal.children[0]
        assert isinstance(token, Token)
        try:
            pattern = PrepareLiterals().transform(literal).children[0]
            if token.type == "REGEXP":
                Pattern(pattern.to_regexp())
        except LimitError as error:
            raise LimitError(f"{self.name}, line {token.line}: {error}") from None
        except _MISTAKES as error:
            reason = getattr(error, "orig_exc", error)
            raise self.error(token.line, f"bad {token}: {reason}.") from None

    def _size_of(self, symbol: str) -> int:
        """The parts of a definition once it is written out. A terminal takes in those it names."""
        if self._sizes.get(symbol) == 0:
            raise self.error(self.line_of(symbol), f"{symbol} holds itself, as only a type may.")
        if symbol not in self._sizes:
            self._sizes[symbol] = 0
            sizes = [self._size(body, symbol.isupper()) for body in self._bodies.get(symbol, [])]
            self._sizes[symbol] = max(1, sum(sizes))
        return self._sizes[symbol]

    def _size(self, tree: LarkTree | Token, in_terminal: bool) -> int:
        if isinstance(tree, Token):
            if in_terminal and tree.type == "RULE":
                raise self.error(tree.line, f"a class cannot hold a type, such as {tree}.")
            if in_terminal and tree.type == "TERMINAL":
                return self._size_of(tree)
            return max(1, len(tree) // _CHARACTERS_A_PART)
        size = sum(self._size(child, in_terminal) for child in tree.children)
        if not in_terminal and (repeats := _repeats(tree)):
            size *= sum(repeats)
        return size


def _names(tree: LarkTree) -> Iterator[Token]:
    return tree.scan_values(lambda leaf: isinstance(leaf, Token) and leaf.type in _NAMES)


def check_expansion(definitions: Definitions, source: Source) -> None:
    """Refuse a grammar whose optional parts or templates would make too many rules."""
    if sum(_count_forms(tree) for _, _, tree, _ in definitions.rule_defs) > limits.GRAMMAR_RULES:
        raise LimitError(f"{source.name} expands to more than {limits.GRAMMAR_RULES:,} rules.")
    _check_templates(definitions, source)


def check_collisions(head: str, tree: LarkTree, source: Source) -> None:
    """Refuse a rule that matches one sequence in two ways that Lark's tree would tell apart."""

    def parts(node: Any) -> Parts:
        if not isinstance(node, Tree):
            return (Symbol(str(node.name)),)
        children = tuple(map(parts, node.children))
        return (Choice(children),) if node.data == "expansions" else sum(children, ())

    readings: dict[tuple[str, ...], tuple[list[str], Parts]] = {}
    for child in tree.children:
        assert isinstance(child, Tree)
        written, *alias = child.children if child.data == "alias" else [child]
        for form in forms_of(parts(written)):
            names = [symbol.name for _, symbol in form]
            body = tuple(name for name in names if name != load_grammar._EMPTY.name)
            reading = names, sum(map(parts, alias), ())
            if body and readings.setdefault(body, reading) != reading:
                raise source.error(
                    source.line_of(head),
                    f"the rule {head} can match `{' '.join(body)}` in two ways, as its "
                    "optional parts or alternatives collide. Write each form once.",
                )


def _repeats(tree: LarkTree) -> range | None:
    """How many copies Lark writes out for `x~n..m`; None for any other tree."""
    if tree.data != "expr" or tree.children[1] != "~":
        return None
    least, most = int(str(tree.children[2])), int(str(tree.children[-1]))
    if most >= REPEAT_BREAK_THRESHOLD:  # Lark then builds it from short repeats.
        least = most = SMALL_FACTOR_THRESHOLD
    return range(least, most + 1)


def _count_forms(tree: object) -> int:
    if not isinstance(tree, Tree):
        return 1
    counts = [_count_forms(child) for child in tree.children]
    if repeats := _repeats(tree):
        return sum(min(counts[0], limits.GRAMMAR_RULES) ** copies for copies in repeats)
    if tree.data in ("expr", "maybe"):
        return counts[0] + 1
    return sum(counts) if tree.data == "expansions" else math.prod(counts)


def _check_templates(definitions: Definitions, source: Source) -> None:
    """Refuse a template that comes back to itself with a larger argument."""
    templates: dict[str, tuple[tuple[str, ...], Any]] = {
        name: (parameters, tree)
        for name, parameters, tree, _ in definitions.rule_defs
        if parameters
    }

    def mentioned(name: str) -> list[str]:
        parameters, tree = templates[name]
        if any(use.children[0].name in parameters for use in tree.find_data("template_usage")):
            return list(templates)
        return [symbol for symbol in _symbols(tree) if symbol in templates]

    for name, (parameters, tree) in templates.items():
        for use in tree.find_data("template_usage"):
            callee = use.children[0].name
            inner = [each for each in use.find_data("template_usage") if each is not use]
            grows = any(symbol in parameters for each in inner for symbol in _symbols(each))
            if grows and name in bfs([callee if callee in templates else name], mentioned):
                raise source.error(
                    source.line_of(name), f"the template {name} expands without end."
                )


def _symbols(tree: LarkTree) -> list[str]:
    return [symbol.name for symbol in tree.scan_values(lambda leaf: hasattr(leaf, "name"))]
