"""Lark's grammar syntax, converted to a Grammar.

Lark reads the file, applies templates and makes types for repetitions. The optional parts are
multiplied out here, because Lark would forget which alternative each rule came from. Only this
file and lark_checks.py know Lark's internals.
"""

import itertools
import json
import math
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lark import Tree
from lark import load_grammar as lark
from lark.grammar import RuleOptions
from lark.lexer import PatternStr, TerminalDef

from cpg.errors import GrammarError
from cpg.files import read_text
from cpg.grammar.forms import Choice, Parts, Symbol, forms_of
from cpg.grammar.grammar import Grammar, Rule, Terminal
from cpg.grammar.lark_checks import LarkTree, Source, check_collisions, check_expansion
from cpg.grammar.lexicon import Lexicon
from cpg.grammar.naming import Alternative, make_rules
from cpg.grammar.patterns import Pattern

_copy_tree: Any = lark.nr_deepcopy_tree  # Lark's transformers change a tree in place.


def _read(folder: object, name: str) -> tuple[str, str]:
    """Read an imported grammar like any other file. On OSError, Lark looks in its own library."""
    if not isinstance(folder, str) or not os.path.isfile(path := os.path.join(folder, name)):
        raise FileNotFoundError(name)
    text = read_text(path, GrammarError)
    Source(text, path)  # This checks it.
    return path, text


def from_lark(
    text: str,
    name: str = "<grammar>",
    lexicon: Lexicon | None = None,
    *,
    start: str | None = None,
    named_words_are_arguments: bool = False,
) -> Grammar:
    """Convert a grammar. Unless given, its start type is `start`, or else the first one defined.

    A named terminal of one word (`PLUS: "+"`) never varies, so it counts as a literal, unless a
    dictionary may give it a meaning.
    """
    source, lexicon = Source(text, name), lexicon or {}
    with source.reporting_mistakes():
        definitions, _ = lark.load_grammar(text, name, [_read], False)  # type: ignore[no-untyped-call]
        types = [str(head) for head, parameters, _, _ in definitions.rule_defs if not parameters]
        if not types:
            raise GrammarError(f"{name} has no rules.")
        check_expansion(definitions, source)
        converter = _Converter(definitions, source, lexicon, named_words_are_arguments)
        alternatives = list(converter.alternatives())
        rules = make_rules(alternatives)
    if start is not None and start not in types:
        raise GrammarError(f"{name} has no type {start!r}. Its types are {', '.join(types)}.")
    assumed = start is None and "start" not in types
    if assumed:
        start = min(types, key=lambda head: source.line_of(head) or math.inf)
    grammar = Grammar(
        start or "start",
        rules,
        tuple(converter.used[each] for each in _symbols(alternatives) if each in converter.used),
        tuple(converter.defined[each].pattern.to_regexp() for each in definitions.ignore),
        start_is_assumed=assumed and len(types) > 1,
    )
    _check_symbols(grammar, lexicon, source)
    return grammar


class _Converter:
    def __init__(
        self,
        definitions: lark.Grammar,
        source: Source,
        lexicon: Lexicon,
        named_words_are_arguments: bool,
    ) -> None:
        self._source, self._lexicon = source, lexicon
        self._named_words_are_arguments = named_words_are_arguments
        self._trees: dict[str, LarkTree] = {}
        terminals = []
        for name, (tree, priority) in definitions.term_defs:
            if tree:
                self._trees[name] = lark.PrepareLiterals().transform(_copy_tree(tree))
                pattern = lark.TerminalTreeToPattern().transform(_copy_tree(self._trees[name]))
                terminals.append(TerminalDef(name, pattern, priority))
        self._rules = _compile_rules(definitions, terminals)
        self.defined = {str(each.name): each for each in terminals}
        self.used: dict[str, Terminal] = {}
        self._converted: dict[str, Terminal | None] = {}

    def alternatives(self) -> Iterator[Alternative]:
        for head, tree, options, is_repetition in self._rules:
            line = self._source.line_of(head)
            tree.expand_kids_by_data("expansions")  # `%extend` nests its alternatives.
            check_collisions(head, tree, self._source)
            for child in tree.children:
                alias = ""
                if child.data == "alias":
                    child, alias = child.children[0], str(child.children[1].name)
                parts = self._parts(child, options.keep_all_tokens)
                yield Alternative(head, parts, alias, options.priority or 0, line, is_repetition)

    def _parts(self, tree: Any, keep_all: bool) -> Parts:
        if not isinstance(tree, Tree):
            return () if tree is lark._EMPTY else self._symbol(tree, keep_all)
        children = tuple(self._parts(child, keep_all) for child in tree.children)
        if tree.data != "expansions" or len(children) == 1:
            return tuple(itertools.chain(*children))
        if len(children[0]) == 1 and isinstance(inner := children[0][0], Choice):
            return (Choice((*inner.alternatives, *children[1:])),)  # As in `["a" | "b"]`.
        return (Choice(children),)

    def _symbol(self, symbol: Any, keep_all: bool) -> Parts:
        name = str(symbol.name)
        if not symbol.is_term:
            return (Symbol(name),)
        if name not in self._converted:
            self._converted[name] = self._terminal(name)
        terminal = self._converted[name]
        if terminal is None:
            return (Choice(((),)),)  # White space stands for nothing.
        kept = keep_all or not symbol.filter_out
        fixed = len(terminal.words) == 1 and name not in self._lexicon
        if fixed and not (kept and name in self._source.mentions):
            name = json.dumps(next(iter(terminal.words)), ensure_ascii=False)
            if terminal.ignore_case:
                name += "i"
        elif name.startswith("__"):
            name = f"/{terminal.pattern}/"
        if name not in self.used:
            added = self._lexicon.get(name, {})
            words = terminal.words | {terminal.listed(word): added[word] for word in added}
            self.used[name] = replace(terminal, name=name, words=words)
        is_argument = kept and (not fixed or self._named_words_are_arguments)
        return (Symbol(name, is_argument, is_mark=kept and not is_argument),)

    def _terminal(self, name: str) -> Terminal | None:
        """None if it is only white space, which always separates words, and is never asked for."""
        if name not in self.defined:
            return Terminal(name)
        pattern, priority = self.defined[name].pattern, self.defined[name].priority
        tree = self._trees.get(name, Tree("pattern", [pattern]))
        literals: list[Any] = [each.children[0] for each in tree.find_data("pattern")]
        is_one_regexp = len(literals) == 1 and not isinstance(literals[0], PatternStr)
        words = None if is_one_regexp else _listed_words(tree)
        if words is None:
            if Pattern(pattern.to_regexp()).matches_only_space:
                return None
            return Terminal(name, pattern=pattern.to_regexp(), priority=priority)
        ignore_case = any("i" in literal.flags for literal in literals)
        if ignore_case:
            words = [word.lower() for word in words]
        listed = sorted(" ".join(word.split()) for word in words if word.strip())
        if not listed:
            return None
        spaces = None if all(map(str.strip, words)) else r"\s+"  # As in `SEPARATOR: "," | " "`.
        return Terminal(name, dict.fromkeys(listed), spaces, ignore_case, priority)


def _compile_rules(
    definitions: lark.Grammar, terminals: list[TerminalDef]
) -> list[tuple[str, Any, RuleOptions, bool]]:
    """Each type's name, tree and options, and whether it was made for a repetition.

    These are the first steps of Lark's own `compile`. The literals are added to `terminals`.
    """
    internals: Any = lark
    queue = [(*each[:2], _copy_tree(each[2]), each[3]) for each in definitions.rule_defs]
    literals, repetitions = internals.PrepareAnonTerminals(terminals), internals.EBNF_to_BNF()
    prepare = internals.PrepareLiterals() * internals.ValidateSymbols() * literals
    prepare *= internals.ApplyTemplates(queue)  # It adds each use of a template to the queue.
    rules = []
    for name, parameters, tree, options in queue:
        if not parameters:
            inherited = RuleOptions(keep_all_tokens=options.keep_all_tokens)
            literals.rule_options = repetitions.rule_options = inherited
            repetitions.prefix = name
            compiled = repetitions.transform(prepare.transform(tree))
            rules.append((str(name), compiled, options, False))
    return rules + [(name, tree, options, True) for name, tree, options in repetitions.new_rules]


def _listed_words(tree: Any) -> list[str] | None:
    """The words of a terminal that lists them, perhaps after a common start or before an end."""
    if tree.data == "pattern":
        pattern = tree.children[0]
        if isinstance(pattern, PatternStr):
            return [pattern.value]
        word = None if set(pattern.flags) - {"i"} else Pattern(pattern.value).literal
        return None if word is None else [word]
    if tree.data not in ("expansions", "expansion", "value"):
        return None
    parts = []
    for child in tree.children:
        if (words := _listed_words(child)) is None:
            return None
        parts.append(words)
    if tree.data == "expansions":
        return list(itertools.chain(*parts))
    if sum(len(words) > 1 for words in parts) > 1:  # As in `DIGIT DIGIT`, which is a pattern.
        return None
    return ["".join(choice) for choice in itertools.product(*parts)]


def _symbols(alternatives: list[Alternative]) -> list[str]:
    """Every symbol, in the order in which the forms first use them."""
    forms = (form for each in alternatives for form in forms_of(each.parts))
    return list(dict.fromkeys(symbol.name for form in forms for _, symbol in form))


def _check_symbols(grammar: Grammar, lexicon: Lexicon, source: Source) -> None:
    if lexicon and not lexicon.keys() & grammar.terminal_index.keys():
        classes = ", ".join(lexicon)
        raise GrammarError(f"{source.name} uses none of the lexicon's classes: {classes}.")
    uses = [(symbol, rule.line) for rule in grammar.rules for symbol in rule.body]
    for symbol, line in [(grammar.start, source.line_of(grammar.start)), *uses]:
        if symbol not in grammar.rules_of and symbol not in grammar.terminal_index:
            raise source.error(line, f"{symbol} has no rule. A template needs its arguments.")
    # Grammars declare classes for a program to fill, such as _INDENT. Only their rules are lost.
    if grammar.empty_classes and not _has_sentence(grammar):
        name = grammar.empty_classes[0]
        message = f"{name} is declared, but no lexicon gives it any words."
        raise source.error(source.mentions.get(name), message)


def _has_sentence(grammar: Grammar) -> bool:
    def cost(rule: Rule) -> float:
        return math.inf if grammar.has_empty_class(rule) else 0

    return grammar.least_costs(cost, lambda rule: rule.body)[grammar.start] < math.inf
