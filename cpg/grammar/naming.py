"""Rules from written alternatives, with names that stay when an unrelated rule is added."""

import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cpg.grammar.forms import Form, Parts, as_written, forms_of
from cpg.grammar.grammar import Rule

_LONGEST_NAME = 120


class Alternative(NamedTuple):
    """What stands between two bars of a definition."""

    head: str
    parts: Parts
    alias: str
    priority: int
    line: int
    is_repetition: bool  # Lark made it, for `x+`, `x*` or `x~n`.


def make_rules(alternatives: list[Alternative]) -> tuple[Rule, ...]:
    """Multiply the alternatives out, and name their repetitions, families and modules."""
    repetitions = _Repetitions(alternatives)
    groups = list(repetitions.rules_by_alternative())
    aliases = Counter(rules[0].alias for rules, _ in groups if len(rules) > 1)
    unique: dict[str, Rule] = {}
    for rules, text in groups:
        for rule in rules:
            if len(rules) == 1:
                unique[rule.name] = replace(rule, places=())
            elif rule.alias and aliases[rule.alias] == 1:
                unique[rule.name] = replace(rule, family=rule.alias)
            else:  # Places line up only within one alternative, so a shared alias will not do.
                unique[rule.name] = replace(rule, family=f"{rule.head}: {text}")
    return tuple(_name_modules(list(unique.values())))


def _rules(alternative: Alternative) -> list[Rule]:
    """One rule for each form. Its module is still only its alias, with any marks."""
    forms: dict[tuple[str, ...], Form] = {}
    for form in forms_of(alternative.parts):
        forms.setdefault(tuple(symbol.name for _, symbol in form), form)
    rules = []
    for body, form in forms.items():
        # Lark's tree would keep the marks, so rules that differ in them mean different things.
        marks = [symbol.name for _, symbol in form if symbol.is_mark]
        rule = Rule(
            alternative.head,
            body,
            arguments=tuple(at for at, (_, symbol) in enumerate(form) if symbol.is_argument),
            module=" ".join([alternative.alias, *marks]) if alternative.alias else "",
            priority=alternative.priority,
            line=alternative.line,
            alias=alternative.alias,
            is_repetition=alternative.is_repetition,
            places=tuple(place for place, _ in form),
        )
        rules.append(rule)
    return rules


class _Repetitions:
    """Gives each use of `x+` or `x*` its own type, named after where it is used.

    Lark numbers these types, so their names would shift, and shares one between uses that may
    well join their items differently.
    """

    def __init__(self, alternatives: list[Alternative]) -> None:
        self._written = [each for each in alternatives if not each.is_repetition]
        self._made: dict[str, list[Alternative]] = {}
        for each in alternatives:
            if each.is_repetition:
                self._made.setdefault(each.head, []).append(each)
        self._descriptions: dict[str, str] = {}

    def rules_by_alternative(self) -> Iterator[tuple[list[Rule], str]]:
        """Yield the rules of each alternative, and its text."""
        named = set()
        queue = [(alternative, "") for alternative in self._written]
        for alternative, outer_use in queue:
            rules = []
            for rule in _rules(alternative):
                use = outer_use or _use(rule)
                names = {s: f"{self._describe(s)}@{use}" for s in rule.body if s in self._made}
                body = tuple(names.get(symbol, symbol) for symbol in rule.body)
                # What is left of `s: s WS` or `s: s "!"?` would add nothing but parses.
                if body != (rule.head,) or len(alternative.parts) == 1:
                    rules.append(replace(rule, body=body))
                for symbol, name in names.items():
                    if name not in named:
                        named.add(name)
                        for each in self._made[symbol]:
                            queue.append((each._replace(head=name, line=rule.line), use))
            yield rules, as_written(alternative.parts, self._describe)

    def _describe(self, symbol: str) -> str:
        if symbol not in self._made:
            return symbol
        if symbol not in self._descriptions:
            bodies = [rule.body for each in self._made[symbol] for rule in _rules(each)]
            items = [" ".join(map(self._describe, body)) for body in bodies if symbol not in body]
            text = " | ".join(dict.fromkeys(items))
            if len(text) > _LONGEST_NAME:
                text = f"{text[: _LONGEST_NAME // 2]} ...{zlib.crc32(text.encode()):x}"
            self._descriptions[symbol] = f"({text})+" if " " in text else text + "+"
        return self._descriptions[symbol]


def _use(rule: Rule) -> str:
    """What a repetition in this rule is named after: the alias, the first word or the type."""
    if rule.module:
        return rule.module
    if rule.body and rule.body[0].startswith('"'):
        return rule.body[0].strip('"')
    return rule.head


def _name_modules(rules: list[Rule]) -> Iterator[Rule]:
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
