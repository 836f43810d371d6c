"""Lark's grammar syntax, converted to a Grammar. No other file knows Lark's internals."""

import json
import math
import re
from dataclasses import replace
from typing import Any

from lark import Tree
from lark.exceptions import LarkError, UnexpectedToken, VisitError
from lark.lexer import PatternStr
from lark.load_grammar import (
    REPEAT_BREAK_THRESHOLD,
    SMALL_FACTOR_THRESHOLD,
    PrepareLiterals,
    load_grammar,
)
from lark.utils import bfs

from cpg import limits
from cpg.errors import GrammarError, LimitError
from cpg.grammar.grammar import Grammar, Rule, Terminal
from cpg.grammar.lexicon import Lexicon
from cpg.grammar.naming import name_modules, own_repetitions

# Lark reports some mistakes in a grammar with Python's own errors.
_MISTAKES = (
    *(LarkError, re.error, OSError, ImportError, AssertionError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)


def from_lark(
    text: str,
    source: str = "<grammar>",
    lexicon: Lexicon | None = None,
    *,
    named_words_are_arguments: bool = False,
) -> Grammar:
    """Convert a grammar. Its start type is `start`, or else the first one defined.

    A named terminal of one word (`PLUS: "+"`) never varies, so it counts as a literal, unless a
    dictionary may give it a meaning.
    """
    lexicon = lexicon or {}
    start, lark_terminals, lark_rules, ignored = _compile(text, source)
    by_name = {each.name: _terminal(each) for each in lark_terminals}
    terminals: dict[str, Terminal] = {}
    lines, written = _definition_lines(text), set(re.findall(r"\w+", text))
    rules = []
    for rule in lark_rules:
        body: list[str] = []
        arguments, marks = [], []
        for symbol in rule.expansion:
            name, argument = str(symbol.name), True
            if symbol.is_term:
                terminal = by_name.get(name, Terminal(name))
                if _is_space(terminal):
                    continue
                word = _only_word(terminal) if name not in lexicon else None
                if word and (symbol.filter_out or name not in written):
                    name = json.dumps(word, ensure_ascii=False) + "i" * terminal.ignore_case
                elif name.startswith("__"):
                    name = f"/{terminal.pattern}/"
                argument = not symbol.filter_out and (not word or named_words_are_arguments)
                if not argument and not symbol.filter_out:
                    marks.append(name)
                if name not in terminals:
                    words = terminal.words | lexicon.get(name, {})
                    terminals[name] = replace(terminal, name=name, words=words)
            if argument:
                arguments.append(len(body))
            body.append(name)
        head = str(rule.origin.name)
        # Lark's tree would keep the marks, so rules that differ in them mean different things.
        alias = " ".join([str(rule.alias), *marks]) if rule.alias else ""
        priority = rule.options.priority or 0
        line = lines.get(head.partition("{")[0], 0)
        # `s: s WS` adds nothing but parses.
        if body != [head] or len(rule.expansion) == 1:
            rules.append(Rule(head, tuple(body), tuple(arguments), alias, False, priority, line))
    _check_classes(terminals, lexicon, text, source)
    defined = {rule.head for rule in rules} | terminals.keys()
    for name, line in [(start, lines.get(start, 0)), *((s, r.line) for r in rules for s in r.body)]:
        if name not in defined:
            raise GrammarError(
                f"{source}, line {line}: {name} has no rule. A template needs its arguments."
            )
    unique = {rule.name: rule for rule in own_repetitions(rules)}
    ignore = tuple(t.pattern.to_regexp() for t in lark_terminals if t.name in ignored)
    return Grammar(start, tuple(name_modules(unique.values())), tuple(terminals.values()), ignore)


def _compile(text: str, source: str) -> tuple[str, list[Any], list[Any], list[str]]:
    try:
        loaded, _ = load_grammar(text, source, [], False)  # type: ignore[no-untyped-call]
        types = [str(name) for name, parameters, _, _ in loaded.rule_defs if not parameters]
        if not types:
            raise GrammarError(f"{source} has no rules.")
        _check_definitions(loaded, text, source)
        _check_size(loaded.rule_defs, source)
        _check_templates(loaded.rule_defs, source)
        # Every type is given as a start, or Lark would silently drop the unreachable ones.
        terminals, rules, ignored = loaded.compile(types, set())
        for terminal in terminals:
            re.compile(terminal.pattern.to_regexp())
    except RecursionError:
        raise LimitError(f"{source}: brackets are nested too deeply.") from None
    except _MISTAKES as error:
        raise GrammarError(_explain(error, text, source)) from None
    lines = _definition_lines(text)
    first = min(types, key=lambda name: lines.get(name, math.inf))
    return "start" if "start" in types else first, terminals, rules, ignored


def _explain(error: Exception, text: str, source: str) -> str:
    message = str(error.orig_exc if isinstance(error, VisitError) else error).strip()
    if twice := re.search(r"Rules defined twice:\s+\* <(\S+) : (.*?)>", message):
        head, body = twice.groups()
        return (
            f"{source}, line {_definition_lines(text).get(head, 0)}: the rule {head} can match "
            f"`{body}` in two ways, as its optional parts or alternatives collide. "
            "Write each form once."
        )
    if isinstance(error, UnexpectedToken):
        signs = {"_COLON": "colon", "_RPAR": ")", "_RBRA": "]", "_RBRACE": "}"}
        hint = "".join(f" Is a {s} missing?" for name, s in signs.items() if name in error.accepts)
        found = error.token.strip() or "end of the line"
        return f"{source}, line {error.line}: unexpected {found} at column {error.column}.{hint}"
    if isinstance(error, OSError):
        return f"{source}, line {_find(text, '%import')}: cannot import {error.filename}."
    named = re.search(r"'([\w.]+)'|: (\S+)$", message)
    line = _find(text, rf"(?<!\w){re.escape(named[1] or named[2])}(?!\w)") if named else 0
    if at := re.search(r"line (\d+)", message):
        line = int(at[1])
    return f"{source}{f', line {line}' if line else ''}: {message}"


def _check_definitions(loaded: Any, text: str, source: str) -> None:
    """Find the mistakes for which Lark would name no line."""
    for name, _, tree, _ in loaded.rule_defs:
        if tree is None:
            line = _find(text, rf"%declare.*\b{name}\b")
            raise GrammarError(f"{source}, line {line}: only a class, in capitals, is declared.")
    trees = [each[2] for each in loaded.rule_defs] + [tree for _, (tree, _) in loaded.term_defs]
    for literal in (each for tree in trees if tree for each in tree.find_data("literal")):
        try:
            pattern = PrepareLiterals().transform(literal).children[0]
            re.compile(pattern.to_regexp())
        except _MISTAKES as error:
            token, reason = literal.children[0], getattr(error, "orig_exc", error)
            raise GrammarError(f"{source}, line {token.line}: bad {token}: {reason}.") from None


def _check_size(definitions: list[Any], source: str) -> None:
    """Refuse a grammar before Lark multiplies out its optional parts and templates."""

    def size(tree: Any) -> int:
        if not isinstance(tree, Tree):
            return 1
        sizes = [size(child) for child in tree.children]
        if tree.data == "expr" and tree.children[1] == "~":
            least, most = int(str(tree.children[2])), int(str(tree.children[-1]))
            if most >= REPEAT_BREAK_THRESHOLD:  # Lark then builds it from short repeats.
                least = most = SMALL_FACTOR_THRESHOLD
            return sum(min(sizes[0], limits.GRAMMAR_RULES) ** n for n in range(least, most + 1))
        if tree.data in ("expr", "maybe"):
            return sizes[0] + 1
        return sum(sizes) if tree.data == "expansions" else math.prod(sizes)

    if sum(size(tree) for _, _, tree, _ in definitions) > limits.GRAMMAR_RULES:
        raise LimitError(f"{source} expands to more than {limits.GRAMMAR_RULES:,} rules.")


def _check_templates(definitions: list[Any], source: str) -> None:
    """Refuse a template that comes back to itself with a larger argument."""
    templates = {name: (params, tree) for name, params, tree, _ in definitions if params}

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
                raise GrammarError(f"{source}: the template {name} expands without end.")


def _symbols(tree: Any) -> list[str]:
    return [symbol.name for symbol in tree.scan_values(lambda leaf: hasattr(leaf, "name"))]


_ESCAPED = r"(?:\\\W|[^\\.^$*+?{}\[\]()|])+"


def _terminal(definition: Any) -> Terminal:
    name, pattern = str(definition.name), definition.pattern
    regexp = pattern.to_regexp()
    ignore_case = "i" in pattern.flags or "(?i:" in regexp
    # Lark turns `"red" | "green"` into a pattern, but these are words whose meaning is learned.
    flat = re.sub(r"(?<!\\)(?:\(\?i?:|\))", "", regexp)
    nested = re.search(r"[^|:]\(\?|(?<!\\)\)[^|)]", regexp)
    if isinstance(pattern, PatternStr):
        words = [pattern.value]
    elif pattern.raw is None and not nested and re.fullmatch(rf"{_ESCAPED}(\|{_ESCAPED})*", flat):
        words = [re.sub(r"\\(\W)", r"\1", word) for word in re.findall(_ESCAPED, flat)]
    else:
        return Terminal(name, pattern=regexp, priority=definition.priority)
    listed = sorted(" ".join((word.lower() if ignore_case else word).split()) for word in words)
    listed = list(filter(None, listed)) or [""]
    return Terminal(name, dict.fromkeys(listed), None, ignore_case, definition.priority)


def _only_word(terminal: Terminal) -> str | None:
    return next(iter(terminal.words)) if len(terminal.words) == 1 else None


def _is_space(terminal: Terminal) -> bool:
    """White space always separates words, so a rule need not, and cannot, ask for it."""
    if terminal.pattern is None:
        return list(terminal.words) == [""]
    matches = [text for text in " \na0" if re.fullmatch(terminal.pattern, text)]
    return bool(matches) and "".join(matches).isspace()


def _check_classes(
    terminals: dict[str, Terminal], lexicon: Lexicon, text: str, source: str
) -> None:
    for name, terminal in terminals.items():
        if not terminal.words and terminal.pattern is None:
            raise GrammarError(
                f"{source}, line {_find(text, name)}: {name} is declared, but no lexicon gives "
                "it any words."
            )
    if lexicon and not lexicon.keys() & terminals.keys():
        raise GrammarError(f"{source} uses none of the lexicon's classes: {', '.join(lexicon)}.")


def _definition_lines(text: str) -> dict[str, int]:
    heads = [re.match(r"\s*[?!]*(\w+)[^:]*:", line) for line in text.split("\n")]
    return {head[1]: number for number, head in reversed(list(enumerate(heads, 1))) if head}


def _find(text: str, pattern: str) -> int:
    """The first line, comments aside, that has the pattern; 0 if there is none."""
    lines = enumerate(text.split("\n"), 1)
    return next((n for n, line in lines if re.search(pattern, line.split("//")[0])), 0)
