"""What the notations of all kinds of program share: tokens, quoting and the programs file.

A programs file has each module's name on a line of its own, and its program indented under it.
"""

import ast
import re
import textwrap
from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from cpg import limits
from cpg.errors import GrammarError, LimitError
from cpg.grammar.grammar import Grammar
from cpg.programs.semantics import AnySemantics, Programs

_Item = TypeVar("_Item")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_ESCAPE = re.compile(r"""(\\[\\'"nrtxuU])|\\""")
_BARE = re.compile(r"\S+")


class NotationError(ValueError):
    """A program is not well written. Its reader adds the file and the line."""

    line = 0  # Within the program, from 0.


class Given(NamedTuple):
    """A program that a user wrote."""

    program: Any
    place: str  # The file and the line.


class Scanner:
    """Reads one line from left to right."""

    def __init__(self, line: str) -> None:
        self._line = line.strip()
        self._at = 0

    @property
    def at_end(self) -> bool:
        return self._at == len(self._line)

    def take(self, pattern: str | re.Pattern[str]) -> str:
        """The text that matches next, or an empty string."""
        match = re.compile(pattern).match(self._line, self._at)
        if not match:
            return ""
        self._at = match.end()
        while self._line[self._at : self._at + 1].isspace():
            self._at += 1
        return match[0]

    def expect(self, pattern: str | re.Pattern[str], what: str) -> str:
        found = self.take(pattern)
        if not found:
            raise self.unexpected(what)
        return found

    def unexpected(self, what: str) -> NotationError:
        rest = self._line[self._at :][:40]
        found = f"`{rest}`" if rest else "the end of the line"
        return NotationError(f"expected {what}, but found {found}")

    def quoted(self) -> str | None:
        """Text in quotes, with Python's escapes. Any other backslash stands for itself."""
        written = self.take(_QUOTED)
        if not written:
            return None
        try:
            return str(ast.literal_eval(_ESCAPE.sub(lambda m: m[1] or "\\\\", written)))
        except (SyntaxError, ValueError):
            raise NotationError(f"{written[:40]} has a bad escape") from None

    def text(self, what: str, bare: str | re.Pattern[str] = _BARE) -> str:
        quoted = self.quoted()
        return self.expect(bare, what) if quoted is None else quoted

    def several(self, item: Callable[[], _Item], separator: str) -> list[_Item]:
        items = [item()]
        while self.take(separator):
            items.append(item())
        return items


def name_or_quoted(text: str) -> str:
    return text if re.fullmatch(r"\w+", text) else repr(text)


def write_programs(
    grammar: Grammar, semantics: AnySemantics, programs: Programs, doubtful: Collection[str] = ()
) -> str:
    """The forms of one written rule stand under its name if they all have the same program.

    A doubtful program is a comment, so that reading it back does not make it certain.
    """

    def is_alike(one: str, other: str) -> bool:
        arities = {len(grammar.modules[module][0].arguments) for module in (one, other)}
        return len(arities) == 1 and programs.get(one) == programs[other]

    blocks: dict[str, str] = {}
    for module, program in programs.items():
        name, modules = module, [module]
        if rules := grammar.modules.get(module):
            forms = grammar.families.get(rules[0].family, [])
            if len(forms) > 1 and all(is_alike(form, module) for form in forms):
                name, modules = rules[0].family, forms
        if name in blocks:
            continue
        shown = textwrap.indent(semantics.show(grammar, module, program), "    ")
        block = f"{_heading(name)}\n{shown}\n"
        if any(each in doubtful for each in modules):
            block = f"# The examples leave this open:\n{textwrap.indent(block, '# ')}"
        blocks[name] = block
    return "".join(blocks.values())


def read_programs(
    grammar: Grammar, semantics: AnySemantics, text: str, source: str
) -> dict[str, Given]:
    if len(text) > limits.PROGRAMS_CHARACTERS:
        raise LimitError(f"{source} may have {limits.PROGRAMS_CHARACTERS:,} characters.")
    modules_of = grammar.families | {name: [name] for name in semantics.learnable(grammar)}
    names = {_heading(name): modules for name, modules in modules_of.items()}
    given: dict[str, Given] = {}
    for (number, name), *lines in _blocks(text, source):
        place = f"{source}, line {number}"
        if name not in names:
            name = " ".join(name.split())
        if name not in names:
            hint = _hint(name[:200], names)
            raise GrammarError(f"{place}: the grammar has no rule or word {name[:200]}. {hint}")
        if not lines:
            raise GrammarError(f"{place}: {name} has no program indented under it.")
        for module in names[name]:
            if module in given:
                raise GrammarError(f"{place}: {name} has a program in {given[module].place} too.")
            try:
                program = semantics.read_given(
                    grammar, module, "\n".join(line for _, line in lines)
                )
            except NotationError as error:
                form = f", in the form {module}" if _heading(module) != name else ""
                place = f"{source}, line {lines[error.line][0]}"
                raise GrammarError(f"{place}{form}: {error}.") from None
            given[module] = Given(program, f"{source}, line {lines[0][0]}")
    return given


def _heading(name: str) -> str:
    """A name on one line, even if its word has a line break or another control character."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in name)


def _hint(name: str, names: Collection[str]) -> str:
    if near := get_close_matches(name, names, 1):
        return f"Did you mean {near[0]}?"
    if re.fullmatch(r"\S+\.\w+", name):
        return "In Python, give the name of a file as a `Path`."
    return "A program is indented under its name, as `cpg show` prints it."


def _blocks(text: str, source: str) -> list[list[tuple[int, str]]]:
    """Each name with the lines under it, all numbered."""
    blocks: list[list[tuple[int, str]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not line[0].isspace():
            blocks.append([(number, line.rstrip())])
        elif blocks:
            blocks[-1].append((number, line))
        else:
            raise GrammarError(f"{source}, line {number}: a program needs a rule's name above it.")
    return blocks
