"""Copy programs (the paper's Algorithm 4), with constants and slices."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from cpg import limits
from cpg.errors import LimitError
from cpg.grammar.grammar import Derivation, Grammar, Node
from cpg.programs.semantics import Programs, Translator, Untaught, variable_names

SLICES = {
    "first": slice(1),
    "last": slice(-1, None),
    "all-but-first": slice(1, None),
    "all-but-last": slice(-1),
    "middle": slice(1, -1),
    "reversed": slice(None, None, -1),
}


class Slice(NamedTuple):
    child: int
    part: str


Step = int | str | Slice  # A child, a constant token, or a slice of a child.
Program = tuple[Step, ...]
PASS: Program = (0,)

_PIECES = re.compile(r"[^\W\d]+|\d+|.", re.DOTALL)
# The value of an untaught module is its name between these, so that it matters only if it
# reaches the output. No word may contain one.
_MARK = "\0"


def children_of(program: Iterable[Step]) -> set[int]:
    """The children that a program uses."""
    return {s if isinstance(s, int) else s.child for s in program if not isinstance(s, str)}


@dataclass(frozen=True)
class Copy:
    """Each rule lists its children, in any order and any number of times.

    Without `constants` a word means one token or none, as in the paper. If not `spaced`, outputs
    are cut at punctuation too, as in `f(x, y)`, and a space is a token like any other.
    """

    constants: bool = True
    slices: bool = False
    spaced: bool = True

    def supplied(self) -> Programs:
        return {}

    def module(self, node: Node) -> str | None:
        return None if node.rule and node.rule.unit else node.module

    def tokens(self, text: str) -> list[str]:
        return text.split() if self.spaced else _PIECES.findall(text)

    def translator(self, grammar: Grammar, programs: Programs) -> Translator:
        rules, words_of = self._compile(grammar, programs)
        sizes = [len(rule.body) for rule in grammar.rules]
        most = limits.OUTPUT_CHARACTERS

        def translate(derivation: Derivation, words: list[str]) -> str:
            stack: list[str] = []
            next_word = iter(words).__next__
            for step in derivation:
                if step < 0:
                    meaning, word = words_of[~step], next_word()
                    stack.append(meaning(word) if meaning else "")
                elif run := rules[step]:
                    base = len(stack) - sizes[step]
                    value = run(*stack[base:])
                    if len(value) > most:
                        raise LimitError(f"An output may have {most:,} characters.")
                    del stack[base:]
                    stack.append(value)
            if _MARK in stack[0]:
                raise Untaught(stack[0].split(_MARK)[1])
            return stack[0].strip()

        return translate

    def trace(self, grammar: Grammar, programs: Programs, nodes: list[Node]) -> list[str]:
        values: dict[Node, str] = {}
        for node in nodes:
            if node.module is None:
                value = node.lemma + " " * self.spaced
            else:
                default = PASS if self.module(node) is None else None
                arguments = range(len(node.children))
                run = self._function(node.module, programs.get(node.module, default), arguments)
                value = run(*[values[child] for child in node.children])
            if len(value) > limits.OUTPUT_CHARACTERS:
                raise LimitError(f"An output may have {limits.OUTPUT_CHARACTERS:,} characters.")
            values[node] = value
        return [re.sub("\0.*?\0", "? ", value).strip() for value in values.values()]

    def show(self, grammar: Grammar, module: str, program: Program) -> str:
        source, names = module, []
        if module in grammar.modules:
            rule = grammar.modules[module][0]
            names = variable_names(len(rule.arguments))
            named = dict(zip(rule.arguments, names))
            parts = [
                named.get(at) or s.removesuffix('"i').strip('"') for at, s in enumerate(rule.body)
            ]
            source = " ".join(parts) or "(nothing)"
        elif '"' in module:
            source = module[module.index('"') + 1 : -1]

        def step_text(step: Step) -> str:
            if isinstance(step, str):
                return f'"{step}"' if step in names else step
            return names[step] if isinstance(step, int) else f"{step.part}({names[step.child]})"

        return f"{source} -> {(' ' * self.spaced).join(map(step_text, program)) or '(nothing)'}"

    def _compile(
        self, grammar: Grammar, programs: Programs
    ) -> tuple[list[Callable[..., str] | None], list[Callable[[str], str] | None]]:
        """A function for each rule and each terminal; None where there is nothing to do."""
        rules = [
            None
            if rule.unit and programs.get(rule.module, PASS) == PASS
            else self._function(rule.module, programs.get(rule.module), rule.arguments)
            for rule in grammar.rules
        ]
        arguments = {child for rule in grammar.rules for child in rule.children}
        space = " " * self.spaced

        def meaning(index: int) -> Callable[[str], str]:
            terminal = grammar.terminals[index]
            listed: dict[str, str] = {}

            def value(word: str) -> str:
                if word not in listed:
                    module = terminal.module(word)
                    if module is None:
                        return terminal.lemma(word) + space
                    listed[word] = self._function(module, programs.get(module), ())()
                return listed[word]

            return value if terminal.words else ("{}" + space).format

        used = [terminal.name in arguments for terminal in grammar.terminals]
        return rules, [meaning(index) if use else None for index, use in enumerate(used)]

    def _function(
        self, module: str, program: Program | None, places: tuple[int, ...] | range
    ) -> Callable[..., str]:
        """A value is text in which each token ends with its space, so a program is a format."""
        if program is None:
            return lambda *_: _MARK + module + _MARK
        space = " " * self.spaced
        slices = [step for step in program if isinstance(step, Slice)]

        def field(step: Step) -> str:
            if isinstance(step, str):
                return step.replace("{", "{{").replace("}", "}}") + space
            at = len(slices) + places[step] if isinstance(step, int) else slices.index(step)
            return f"{{{at}}}"

        write = "".join(map(field, program)).format

        def cut(value: str, part: str) -> str:
            if _MARK in value:
                return value
            return "".join([token + space for token in self.tokens(value)[SLICES[part]]])

        def with_slices(*values: str) -> str:
            return write(*[cut(values[places[child]], part) for child, part in slices], *values)

        return with_slices if slices else write
