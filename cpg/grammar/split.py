"""The same language and modules, with a rule for each word of a class.

Weights belong to rules, so under `e: e OP e` they could not tell `plus` from `times`.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from cpg.grammar.grammar import Grammar

_MOST_NEW_RULES = 100


def splits(grammar: Grammar) -> Iterator[Grammar]:
    """A grammar for each small class of listed words, and each type that only lists words."""
    for terminal in grammar.terminals:
        if not terminal.pattern and _is_small(grammar, terminal.name, len(terminal.words)):
            parts = [
                replace(terminal, name=f'{terminal.name} "{word}"', words={word: lemma})
                for word, lemma in terminal.words.items()
            ]
            others = [other for other in grammar.terminals if other is not terminal]
            classes = replace(grammar, terminals=(*others, *parts))
            yield _using(classes, terminal.name, [part.name for part in parts])
    for head, own in grammar.rules_of.items():
        symbols = {symbol for index in own for symbol in grammar.rules[index].body}
        lexical = head != grammar.start and symbols.isdisjoint(grammar.rules_of)
        if lexical and _is_small(grammar, head, len(own)):
            heads = {index: f"{head}/{k}" for k, index in enumerate(own, 1)}
            rules = [replace(r, head=heads.get(k, r.head)) for k, r in enumerate(grammar.rules)]
            yield _using(replace(grammar, rules=tuple(rules)), head, list(heads.values()))


def _is_small(grammar: Grammar, symbol: str, parts: int) -> bool:
    added: int = sum(parts ** rule.body.count(symbol) - 1 for rule in grammar.rules)
    return parts > 1 and 0 < added <= _MOST_NEW_RULES


def _using(grammar: Grammar, symbol: str, parts: list[str]) -> Grammar:
    rules = [
        replace(rule, body=body)
        for rule in grammar.rules
        for body in itertools.product(*(parts if each == symbol else [each] for each in rule.body))
    ]
    return replace(grammar, rules=tuple(rules))
