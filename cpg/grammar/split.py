"""The same language and modules, with a rule for each operator word.

Weights belong to rules, so under `e: e OP e` they could not tell `plus` from `times`. A rule or
class that is split leaves its first part in its own place, so a derivation of the written grammar
still runs, and gives the same nodes.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from cpg.grammar.grammar import Grammar, Terminal
from cpg.grammar.patterns import Pattern

_MOST_NEW_RULES = 200  # For one symbol.
_SMALL_CLASS = 24  # Words. Of a larger class, only those in use get a rule of their own.


def split_operators(grammar: Grammar, used: Iterable[str] = ()) -> Grammar:
    """Split the operators' symbols. The `used` words stand in for those of an open class."""
    if grammar.written:
        return grammar
    symbols, used = operator_symbols(grammar), list(dict.fromkeys(used))
    classes = [terminal for terminal in grammar.terminals if terminal.name in symbols]
    return _split(grammar, tuple((t.name, _own_words(grammar, t, used)) for t in classes))


@lru_cache(16)
def operator_symbols(grammar: Grammar) -> frozenset[str]:
    """The classes and types that tell one operator, or one phrase that attaches, from another."""
    rules = [rule for rule in grammar.rules if len(rule.body) > 1 and not rule.is_repetition]

    def units(type: str) -> set[str]:
        return grammar.reached(type, lambda rule: rule.body if len(rule.body) == 1 else ())

    recursive = {rule.body[0] for rule in rules if rule.head in units(rule.body[0])}

    def starts(symbol: str) -> set[str]:
        return grammar.reached(symbol, lambda r: () if r.head in recursive else r.body[:1])

    found: set[str] = set()
    for type in recursive:
        operands = units(type)
        for rule in rules:
            if rule.head in operands and type in (rule.body[0], rule.body[-1]):
                operator = rule.body[1] if rule.body[0] == type else rule.body[0]
                found |= starts(operator) - operands
                found |= {between for between in operands if rule.head in units(between)}
    # In `np: N | N pp` and `vp: V np | V np pp`, the `pp` may go on with either of two types.
    bodies = {(rule.head, rule.body) for rule in grammar.rules}
    hosts: dict[str, set[str]] = defaultdict(set)
    for rule in rules:
        for at in range(1, len(rule.body)):
            if (rule.head, rule.body[:at]) in bodies:
                hosts[rule.body[at]].add(rule.head)
    found.update(*(starts(symbol) for symbol, heads in hosts.items() if len(heads) > 1))
    return frozenset(found - recursive - {grammar.start})


def _own_words(grammar: Grammar, terminal: Terminal, used: list[str]) -> tuple[str, ...]:
    """The words that get a class of their own."""
    patterns = {each.name: Pattern(each.pattern) for each in grammar.terminals if each.pattern}

    def takes(each: Terminal, word: str) -> bool:
        is_match = each.name in patterns and patterns[each.name].end(word) == len(word)
        return is_match or each.listed(word) in each.words

    words = set(terminal.words) if len(terminal.words) <= _SMALL_CLASS else set()
    for word in used:
        # To list a word that another class takes too would change how sentences are read.
        alone = takes(terminal, word) and sum(takes(t, word) for t in grammar.terminals) == 1
        if alone or terminal.listed(word) in terminal.words:
            words.add(terminal.listed(word))
    return tuple(sorted(words))


@lru_cache(16)
def _split(grammar: Grammar, classes: tuple[tuple[str, tuple[str, ...]], ...]) -> Grammar:
    types = [type for type in grammar.rules_of if type in operator_symbols(grammar)]
    for name, words in classes:
        grammar = _split_class(grammar, name, words)
    while types:
        # A type is split after those inside it, which give it more rules.
        inside = {t: {s for r in grammar.rules_of[t] for s in grammar.rules[r].body} for t in types}
        type = next((t for t in types if inside[t].isdisjoint(types)), types[0])
        types.remove(type)
        if type not in inside[type]:
            heads = {index: f"{type}/{k}" for k, index in enumerate(grammar.rules_of[type], 1)}
            if _fits(grammar, type, len(heads)):
                rules = [replace(r, head=heads.get(k, r.head)) for k, r in enumerate(grammar.rules)]
                grammar = _using(replace(grammar, rules=tuple(rules)), type, list(heads.values()))
    return grammar


def _split_class(grammar: Grammar, name: str, words: tuple[str, ...]) -> Grammar:
    index = grammar.terminal_index[name]
    whole = grammar.terminals[index]
    parts = [
        replace(whole, name=f'{name} "{w}"', words={w: whole.words.get(w, w)}, pattern=None)
        for w in words
    ]
    rest = {word: lemma for word, lemma in whole.words.items() if word not in words}
    if rest or whole.pattern:
        parts.insert(0, replace(whole, words=rest))
    if not _fits(grammar, name, len(parts)):
        return grammar
    terminals = (*grammar.terminals[:index], parts[0], *grammar.terminals[index + 1 :], *parts[1:])
    return _using(replace(grammar, terminals=terminals), name, [part.name for part in parts])


def _fits(grammar: Grammar, symbol: str, parts: int) -> bool:
    added: int = sum(parts ** rule.body.count(symbol) - 1 for rule in grammar.rules)
    return 0 < added <= _MOST_NEW_RULES


def _using(grammar: Grammar, symbol: str, parts: list[str]) -> Grammar:
    firsts, others = [], []
    for rule in grammar.rules:
        bodies = itertools.product(*(parts if each == symbol else [each] for each in rule.body))
        firsts.append(replace(rule, body=next(bodies)))
        others += [replace(rule, body=body) for body in bodies]
    written = grammar.written | dict.fromkeys(parts, symbol)
    return replace(grammar, rules=(*firsts, *others), written=written)
