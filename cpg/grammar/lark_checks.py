"""Mistakes in a Lark file, each with its line, and files that would expand past a limit."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lark import Token, Tree
from lark.exceptions import LarkError, UnexpectedToken, VisitError
from lark.load_grammar import REPEAT_BREAK_THRESHOLD, SMALL_FACTOR_THRESHOLD, PrepareLiterals
from lark.load_grammar import Grammar as Definitions
from lark.utils import bfs

from cpg import limits
from cpg.errors import GrammarError, LimitError
from cpg.grammar.patterns import Pattern

LarkTree = Tree[Any]  # Lark's leaves are tokens, symbols or patterns, depending on the stage.

# Lark reports some mistakes in a grammar with Python's own errors.
_MISTAKES = (
    *(LarkError, re.error, OSError, ImportError, AssertionError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)


class Source:
    """The text of a Lark file, and the name under which its mistakes are reported."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self._lines = text.split("\n")
        self._definitions: dict[str, int] = {}
        for number, line in enumerate(self._lines, 1):
            if head := re.match(r"\s*[?!]*(\w+)[^:]*:", line):
                self._definitions.setdefault(head[1], number)

    def line_of(self, symbol: str) -> int:
        """The line that defines a symbol, or the template that it came from; 0 if none does."""
        return self._definitions.get(symbol.partition("{")[0], 0)

    def find(self, pattern: str) -> int:
        """The first line, comments aside, that has the pattern; 0 if there is none."""
        lines = enumerate(self._lines, 1)
        return next((n for n, line in lines if re.search(pattern, line.split("//")[0])), 0)

    def error(self, line: int | None, message: str) -> GrammarError:
        place = f"{self.name}, line {line}" if line else self.name
        return GrammarError(f"{place}: {message}")

    @contextmanager
    def reporting_mistakes(self) -> Iterator[None]:
        """Turn whatever Lark raises into an error of ours."""
        try:
            yield
        except RecursionError:
            raise LimitError(f"{self.name}: brackets are nested too deeply.") from None
        except _MISTAKES as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> GrammarError:
        if isinstance(error, UnexpectedToken):
            signs = {"_COLON": "colon", "_RPAR": ")", "_RBRA": "]", "_RBRACE": "}"}
            hint = "".join(
                f" Is a {signs[name]} missing?" for name in signs if name in error.accepts
            )
            found = error.token.strip() or "end of the line"
            return self.error(error.line, f"unexpected {found} at column {error.column}.{hint}")
        if isinstance(error, OSError):
            return self.error(self.find("%import"), f"cannot import {error.filename}.")
        # Lark's other errors have no fields, so only their text can lead to a line.
        message = str(error.orig_exc if isinstance(error, VisitError) else error).strip()
        if at := re.search(r"line (\d+)", message):
            return self.error(int(at[1]), message)
        if named := re.search(r"'([\w.]+)'|: (\S+)$", message):
            name = re.escape(named[1] or named[2])
            return self.error(self.find(rf"(?<!\w){name}(?!\w)"), message)
        return self.error(None, message)


def check_definitions(definitions: Definitions, source: Source) -> None:
    """Find the mistakes for which Lark would name no line, or on which it would never finish."""
    for name, _, tree, _ in definitions.rule_defs:
        if tree is None:
            line = source.find(rf"%declare.*\b{name}\b")
            raise source.error(line, "only a class, in capitals, is declared.")
    rules = {name: tree for name, _, tree, _ in definitions.rule_defs}
    terminals = {name: tree for name, (tree, _) in definitions.term_defs if tree}
    for name, tree in (rules | terminals).items():
        if _length(tree, {}, in_rule=name in rules) > limits.PATTERN_SIZE:
            raise LimitError(f"{source.name}, line {source.line_of(name)}: {name} is too large.")
        for literal in tree.find_data("literal"):
            _check_literal(literal, source)
    if sum(map(_count_forms, rules.values())) > limits.GRAMMAR_RULES:
        raise LimitError(f"{source.name} expands to more than {limits.GRAMMAR_RULES:,} rules.")
    _check_templates(definitions, source)


def _check_literal(literal: LarkTree, source: Source) -> None:
    token = literal.children[0]
    assert isinstance(token, Token)
    try:
        pattern = PrepareLiterals().transform(literal).children[0]
        if token.type == "REGEXP":
            Pattern(pattern.to_regexp())
    except LimitError as error:
        raise LimitError(f"{source.name}, line {token.line}: {error}") from None
    except _MISTAKES as error:
        reason = getattr(error, "orig_exc", error)
        raise source.error(token.line, f"bad {token}: {reason}.") from None


def _repeats(tree: LarkTree) -> range | None:
    """How many copies Lark writes out for `x~n..m`; None for any other tree."""
    if tree.data != "expr" or tree.children[1] != "~":
        return None
    least, most = int(str(tree.children[2])), int(str(tree.children[-1]))
    if most >= REPEAT_BREAK_THRESHOLD:  # Lark then builds it from short repeats.
        least = most = SMALL_FACTOR_THRESHOLD
    return range(least, most + 1)


def _length(tree: object, known: dict[int, int], in_rule: bool) -> int:
    """The leaves of a tree once it is written out. Terminals share the trees of their parts."""
    if not isinstance(tree, Tree):
        return 1
    if id(tree) not in known:
        known[id(tree)] = sum(_length(child, known, in_rule) for child in tree.children)
        if in_rule and (repeats := _repeats(tree)):
            known[id(tree)] *= sum(repeats)
    return known[id(tree)]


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
