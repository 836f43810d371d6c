"""Lark's grammar syntax, converted to a Grammar. No other file knows Lark's internals."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from lark import Tree
from lark.exceptions import LarkError, VisitError
from lark.lexer import PatternStr
from lark.load_grammar import load_grammar

from cpg import limits
from cpg.errors import GrammarError, LimitError
from cpg.grammar.grammar import Grammar, Rule, Terminal
from cpg.grammar.lexicon import Lexicon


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
        body, arguments, marks = [], [], []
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
        if body != [head] or len(rule.expansion) == 1:
            rules.append(Rule(head, tuple(body), tuple(arguments), alias, False, priority, line))
    _check_classes(terminals, lexicon, text, source)
    unique = {rule.name: rule for rule in _own_repetitions(rules)}
    ignore = tuple(t.pattern.to_regexp() for t in lark_terminals if t.name in ignored)
    return Grammar(start, tuple(_name_modules(unique.values())), tuple(terminals.values()), ignore)


def _compile(text: str, source: str) -> tuple[str, list[Any], list[Any], list[str]]:
    try:
        loaded, _ = load_grammar(text, source, [], False)  # type: ignore[no-untyped-call]
        types = [str(name) for name, parameters, _, _ in loaded.rule_defs if not parameters]
        if not types:
            raise GrammarError(f"{source} has no rules.")
        _check_size(loaded.rule_defs, source)
        # Every type is given as a start, or Lark would silently drop the unreachable ones.
        terminals, rules, ignored = loaded.compile(types, set())
        for terminal in terminals:
            re.compile(terminal.pattern.to_regexp())
    except RecursionError:
        raise LimitError(f"{source}: brackets are nested too deeply.") from None
    except re.error as error:
        line = _find(text, re.escape(str(error.pattern)))
        raise GrammarError(f"{source}, line {line}: bad pattern: {error}.") from None
    # Lark reports some mistakes in a grammar with Python's own errors.
    except (LarkError, OSError, AssertionError, ValueError, LookupError, TypeError) as error:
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
    if isinstance(error, OSError):
        return f"{source}, line {_find(text, '%import')}: cannot import {error.filename}."
    named = re.search(r"'([\w.]+)'|: (\S+)$", message)
    line = _find(text, rf"(?<!\w){re.escape(named[1] or named[2])}(?!\w)") if named else 0
    if at := re.search(r"line (\d+)", message):
        line = int(at[1])
    return f"{source}{f', line {line}' if line else ''}: {message}"


def _check_size(definitions: list[Any], source: str) -> None:
    """Refuse a grammar before Lark multiplies out its optional parts and templates."""

    def size(tree: Any) -> int:
        if not isinstance(tree, Tree):
            return 1
        sizes = [size(child) for child in tree.children]
        if tree.data == "expr" and tree.children[1] == "~":
            return int(sizes[0] ** min(int(str(tree.children[-1])), 50))
        if tree.data in ("expr", "maybe"):
            return sizes[0] + 1
        return sum(sizes) if tree.data == "expansions" else math.prod(sizes)

    if sum(size(tree) for _, _, tree, _ in definitions) > limits.GRAMMAR_RULES:
        raise LimitError(f"{source} expands to more than {limits.GRAMMAR_RULES:,} rules.")
    for name, parameters, tree, _ in definitions:
        for use in tree.find_data("template_usage") if parameters else ():
            if use.children[0].name == name and len(list(use.find_data("template_usage"))) > 1:
                raise GrammarError(f"{source}: the template {name} expands without end.")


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


def _own_repetitions(rules: list[Rule]) -> list[Rule]:
    """Give each use of `x+` or `x*` its own type, named after where it is used.

    Lark numbers these types, so their names would shift, and shares one between uses that may
    well join their items differently.
    """
    hidden: dict[str, list[Rule]] = {}
    for rule in rules:
        if rule.head.startswith("__"):
            hidden.setdefault(rule.head, []).append(rule)

    def describe(name: str) -> str:
        if name not in hidden:
            return name
        items = [" ".join(map(describe, r.body)) for r in hidden[name] if name not in r.body]
        return f"({' | '.join(items)})+" if len(items) > 1 or " " in items[0] else items[0] + "+"

    done, made = [], set()
    queue = [(rule, "") for rule in rules if rule.head not in hidden]
    for rule, place in queue:
        keyword = next((symbol for symbol in rule.body if symbol.startswith('"')), "")
        leads = keyword and rule.body[0] == keyword
        place = place or rule.module or (keyword.strip('"') if leads else rule.head)
        names = {name: f"{describe(name)}@{place}" for name in rule.body if name in hidden}
        done.append(replace(rule, body=tuple(names.get(name, name) for name in rule.body)))
        for name, own in names.items():
            if own not in made:
                made.add(own)
                queue += [(replace(r, head=own, line=rule.line), place) for r in hidden[name]]
    return done


def _name_modules(rules: Iterable[Rule]) -> Iterable[Rule]:
    rules = list(rules)
    arities: dict[str, set[int]] = {}
    for rule in rules:
        arities.setdefault(rule.module, set()).add(len(rule.arguments))
    for rule in rules:
        if not rule.module:
            yield replace(rule, module=rule.name, unit=len(rule.body) == len(rule.arguments) == 1)
        elif len(arities[rule.module]) > 1:  # The forms of `verb [mod] -> act` cannot share.
            yield replace(rule, module=f"{rule.module}({', '.join(rule.children)})")
        else:
            yield rule


def _definition_lines(text: str) -> dict[str, int]:
    heads = [re.match(r"\s*[?!]*(\w+)[^:]*:", line) for line in text.split("\n")]
    return {head[1]: number for number, head in reversed(list(enumerate(heads, 1))) if head}


def _find(text: str, pattern: str) -> int:
    """The first line, comments aside, that has the pattern; 0 if there is none."""
    lines = enumerate(text.split("\n"), 1)
    return next((n for n, line in lines if re.search(pattern, line.split("//")[0])), 0)
