"""One derivation, as in the paper's Figures 2 and 3."""

from collections.abc import Callable
from dataclasses import dataclass

from cpg.errors import UnsettledError
from cpg.example import Example, clipped
from cpg.model.translator import Translator

_WORDS_SHOWN = 40
_CHARACTERS_SHOWN = 1000
_DEEPEST_INDENT = 30


@dataclass(frozen=True)
class Part:
    """A rule or a word of the parse. Rules that only pass a child on are left out."""

    depth: int
    type: str
    words: str
    module: str
    program: str  # Empty for a word that stands for itself.
    output: str  # So far.
    taught_by: str  # The example's input, or empty if the part is given or untaught.


@dataclass(frozen=True)
class Explanation:
    sentence: str
    output: str | None
    reason: str  # Why there is no output.
    parses: float
    parts: tuple[Part, ...]  # Each parent before its children.
    probability: float | None = None  # A weighted model gives one.

    def __str__(self) -> str:
        lines = []
        for part in self.parts:
            indent = "  " * min(part.depth, _DEEPEST_INDENT)
            lines.append(f"{indent}{part.type}: {part.words}  =>  {part.output}")
            lines += [f"{indent}  | {line}" for line in part.program.splitlines()]
            if part.taught_by and part.program:
                lines[-1] += f"  (taught by: {part.taught_by})"
        if self.probability is not None and not self.reason:
            lines.append(f"Probability: {self.probability:.4g}")
        return "\n".join([*lines, self.reason or f"= {self.output}"])


def explain(model: Translator, sentence: str, translate: Callable[[str], str]) -> Explanation:
    words, derivation, parses = model.parser.parse(sentence)
    output, reason = None, ""
    try:
        output = translate(sentence)
    except UnsettledError as error:
        reason = str(error)
    nodes = model.grammar.nodes(derivation, words)
    programs = model.table
    so_far = dict(zip(nodes, model.semantics.trace(model.grammar.unsplit, programs, nodes, words)))
    cases = model.semantics.cases_used(programs, nodes, words)
    teachers = _teachers_of_cases(model) if cases else {}
    parts = []
    stack = [(nodes[-1], 0)]
    while stack:
        node, depth = stack.pop()
        module = model.semantics.module(node) or (node.module if node.module in programs else "")
        if not module and len(node.children) == 1:
            stack.append((node.children[0], depth))
            continue
        shown = words[node.start : min(node.end, node.start + _WORDS_SHOWN)]
        if node.end - node.start > _WORDS_SHOWN:
            shown.append("...")
        program, example = model.show(module) if module else "", model.taught_by.get(module or "")
        if module and node in cases:
            program = model.semantics.show(model.grammar.unsplit, module, cases[node])
            example = example and teachers.get((module, cases[node]), example)
        parts.append(
            Part(
                depth,
                node.type,
                " ".join(shown),
                module or "",
                program,
                clipped(so_far[node], _CHARACTERS_SHOWN),
                example.input if example else "",
            )
        )
        stack += [(child, depth + 1) for child in reversed(node.children)]
    return Explanation(sentence, output, reason, parses, tuple(parts))


def _teachers_of_cases(model: Translator) -> dict[tuple[str | None, object], Example]:
    """For each module and case of its program, the shortest example that uses it."""
    found: dict[tuple[str | None, object], Example] = {}
    for example, (words, derivation, _) in model.parsed_examples.items():
        nodes = model.grammar.nodes(derivation, words)
        for node, case in model.semantics.cases_used(model.table, nodes, words).items():
            found.setdefault((node.module, case), example)
    return found
