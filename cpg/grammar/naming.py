"""Names for repetitions and modules that stay the same when an unrelated rule is added."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from cpg.grammar.grammar import Rule

_LONGEST_NAME = 120


def own_repetitions(rules: list[Rule]) -> list[Rule]:
    """Give each use of `x+` or `x*` its own type, named after where it is used.

    Lark numbers these types, so their names would shift, and shares one between uses that may
    well join their items differently.
    """
    hidden: dict[str, list[Rule]] = {}
    for rule in rules:
        if rule.head.startswith("__"):
            hidden.setdefault(rule.head, []).append(rule)

    @cache
    def describe(name: str) -> str:
        if name not in hidden:
            return name
        items = [" ".join(map(describe, r.body)) for r in hidden[name] if name not in r.body]
        text = " | ".join(items)
        if len(text) > _LONGEST_NAME:
            text = f"{text[: _LONGEST_NAME // 2]} ...{zlib.crc32(text.encode()):x}"
        return f"({text})+" if " " in text else text + "+"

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


def name_modules(rules: Iterable[Rule]) -> Iterable[Rule]:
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
