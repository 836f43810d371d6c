"""Names and literals in Lark's syntax."""

import re
import unicodedata
from collections.abc import Iterable

from cpg.learn.induce.rows import Pattern

_SIGNS = {"(": "parentheses", "[": "brackets", "{": "braces", "-": "minus", "/": "slash"}
_SIGNS |= {"*": "star", "^": "caret", ".": "dot"}


class Names:
    """Numbers a name that is taken."""

    def __init__(self) -> None:
        self._taken = {"start", "WS"}

    def fresh(self, name: str) -> str:
        found, number = name, 1
        while found in self._taken:
            number += 1
            found = f"{name}_{number}"
        self._taken.add(found)
        return found


def identifier(words: list[str]) -> str:
    """A name from the first few words. It is empty if they have no letters that Lark allows."""
    parts = []
    for word in words[:3]:
        if len(word) == 1 and not word.isalnum():
            word = _SIGNS.get(word) or unicodedata.name(word, "").removesuffix(" SIGN")
        plain = unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode()
        parts += re.findall("[a-z0-9]+", plain)
    name = "_".join(parts)
    return f"n{name}" if name[:1].isdigit() else name


def block(name: str, rules: list[tuple[str, str]]) -> str:
    """A type's rules, each a body with its alias, which may be empty."""
    width = max((len(body) for body, alias in rules if alias), default=0)
    texts = [f"{body:{width}}  -> {alias}" if alias else body for body, alias in rules]
    return f"{name}: " + f"\n{' ' * len(name)}| ".join(texts)


def named_rules(patterns: Iterable[Pattern], child: str) -> list[tuple[str, str]]:
    """A body for each pattern, with this symbol as every child, and an alias from its words."""
    names, rules = Names(), []
    for pattern in patterns:
        body = " ".join(quoted(word) if word else child for word in pattern)
        rules.append((body, names.fresh(identifier([word for word in pattern if word]) or "rule")))
    return rules


def lark_file(*blocks: str) -> str:
    return "\n\n".join([*filter(None, blocks), "%import common.WS\n%ignore WS\n"])


def quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'
