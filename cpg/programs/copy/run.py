"""The interpreter of copy programs."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from operator import itemgetter

from cpg import limits
from cpg.errors import LimitError
from cpg.grammar.grammar import Derivation, Grammar, Node, Terminal
from cpg.grammar.parsing.evaluator import Functions, RuleFunction, WordFunction, no_value
from cpg.programs.copy.context import Context
from cpg.programs.copy.functions import compute
from cpg.programs.copy.notation import show_selector
from cpg.programs.copy.program import (
    PASS,
    Choice,
    Computed,
    Program,
    Template,
    children_of,
    templates_of,
)
from cpg.programs.semantics import Run, Untaught

Table = Mapping[str, Program | None]
# An output that is not known matters only if it is used, so it is passed up as a value.
Value = str | Untaught

_FEW_PIECES = 20


def write(template: Template, values: Sequence[str | None]) -> str | None:
    """What the template writes, or None if it needs a value that is missing or unsuitable."""
    pieces = []
    for step in template.steps:
        if isinstance(step, str):
            piece: str | None = step
        else:
            piece = values[step] if isinstance(step, int) else compute(step, values)
        if piece is None:
            return None
        if piece:
            pieces.append(piece)
    if sum(map(len, pieces)) > limits.OUTPUT_CHARACTERS:
        raise _too_long()
    return (" " if template.spaced else "").join(pieces)


def evaluate(programs: Table, nodes: list[Node], words: list[str]) -> dict[Node, Value]:
    """What each node writes."""
    context = Context(nodes, words)
    values: dict[Node, Value] = {}
    for node in nodes:
        if node.module is None:
            values[node] = node.lemma
            continue
        template = chosen(programs, node, context)
        if isinstance(template, Untaught):
            values[node] = template
            continue
        children = [values[child] for child in node.children]
        output = write(template, [each if isinstance(each, str) else None for each in children])
        values[node] = _failure(node.module, template, children) if output is None else output
    return values


def chosen(programs: Table, node: Node, context: Context) -> Template | Untaught:
    """The template that applies at this node."""
    assert node.module is not None
    program = program_of(programs, node)
    if not isinstance(program, Choice):
        return program or Untaught(node.module)
    answers = {}
    for conditions, template in program.branches:
        for selector, _ in conditions:
            if selector not in answers:
                answers[selector] = context.answer(selector, node)
        if all(answers[selector] in allowed for selector, allowed in conditions):
            if template:
                return template
            break
    arity = len(node.children)
    facts = [f"{show_selector(each, arity)} is {text[:80]!r}" for each, text in answers.items()]
    # Any second value settles a question about a child, whereas each neighbour needs its own.
    gap = tuple(text for selector, text in answers.items() if selector.kind != "child")
    return Untaught(node.module, f"where {' and '.join(facts)}" if facts else "", gap)


def program_of(programs: Table, node: Node) -> Program | None:
    """A unit rule passes its child on, unless the table says otherwise."""
    return programs.get(node.module or "", PASS if node.rule and node.rule.unit else None)


def untaught_units(grammar: Grammar, programs: Table) -> list[str]:
    """The unit rules with no program that might do more than pass their child on.

    That is one over a pattern, as a string may need quotes where a number needs none, a form of
    a longer rule, and every one if some other unit rule was found to do more.
    """
    units = [rule for rule in grammar.rules if rule.unit]
    taught = [programs.get(rule.module) for rule in units if not rule.family]
    any_writes = any(t.steps != PASS.steps for p in filter(None, taught) for t in templates_of(p))
    patterns = {terminal.name for terminal in grammar.terminals if not terminal.words}
    return [
        rule.module
        for rule in units
        if rule.module not in programs and (any_writes or rule.family or rule.body[0] in patterns)
    ]


def _failure(module: str, template: Template, children: list[Value]) -> Untaught:
    used = [children[child] for step in template.steps for child in children_of(step)]
    for value in used:
        if isinstance(value, Untaught):
            return value
    texts = [each if isinstance(each, str) else None for each in children]
    step = next(s for s in template.steps if isinstance(s, Computed) and compute(s, texts) is None)
    shown = " and ".join(repr(str(texts[child])[:80]) for child in children_of(step))
    return Untaught(module, f"for a value like {shown}", step)


def _too_long() -> LimitError:
    return LimitError(f"An output may have {limits.OUTPUT_CHARACTERS:,} characters.")


def template_functions(grammar: Grammar, programs: Table) -> Functions:
    """Most sentences need only templates, which run on a stack with no tree being built."""
    rules: list[RuleFunction | None] = []
    for rule in grammar.rules:
        program = programs.get(rule.module, PASS if rule.unit else None)
        if rule.unit and program == PASS:
            rules.append(None)
        elif isinstance(program, Template):
            rules.append(_rule_function(program, rule.arguments))
        else:
            rules.append(no_value)
    words = [
        _word_function(each, programs) if each.name in grammar.children and each.words else None
        for each in grammar.terminals
    ]
    return Functions(words, rules)


def compile_programs(grammar: Grammar, programs: Table) -> Run:
    meanings, rules = template_functions(grammar, programs)
    sizes = [len(rule.body) for rule in grammar.rules]
    most = limits.OUTPUT_CHARACTERS

    def by_tree(derivation: Derivation, words: list[str]) -> str:
        nodes = grammar.nodes(derivation, words)
        for node in nodes:  # Even under a dropped argument, as it might change what the rule does.
            if node.module and program_of(programs, node) is None:
                raise Untaught(node.module)
        output = evaluate(programs, nodes, words)[nodes[-1]]
        if isinstance(output, Untaught):
            raise output
        return output.strip()

    def run(derivation: Derivation, words: list[str]) -> str:
        stack: list[str] = []
        next_word = iter(words).__next__
        for step in derivation:
            if step < 0:
                meaning = meanings[~step]
                value = meaning(next_word()) if meaning else next_word()
            elif function := rules[step]:
                base = len(stack) - sizes[step]
                value = function(stack, base)
                del stack[base:]
            else:
                continue
            if value is None:
                return by_tree(derivation, words)
            if len(value) > most:
                raise _too_long()
            stack.append(value)
        return stack[0].strip()

    return run


def _rule_function(template: Template, places: tuple[int, ...]) -> RuleFunction:
    """`places` says where each argument is in the rule's body."""
    pieces = [
        places[step] if isinstance(step, int) else step
        for step in template.steps
        if not isinstance(step, Computed)
    ]
    # Only `write` checks the length of an output before it is made.
    if len(pieces) < len(template.steps) or len(pieces) > _FEW_PIECES:
        return lambda stack, base: write(template, [stack[base + at] for at in places])
    return _joining(tuple(piece for piece in pieces if piece != ""), " " if template.spaced else "")


@lru_cache(limits.CACHE_ENTRIES)
def _joining(pieces: tuple[str | int, ...], space: str) -> RuleFunction:
    """Join constants, and the values at some places on the stack."""
    texts, slots = [""], []  # The texts stand before, between and after the slots.
    for index, piece in enumerate(pieces):
        if index:
            texts[-1] += space
        if isinstance(piece, str):
            texts[-1] += piece
        else:
            slots.append(piece)
            texts.append("")

    @cache
    def without(slot: int) -> RuleFunction:
        """An empty value takes no space beside it."""
        return _joining(tuple(piece for piece in pieces if piece != slot), space)

    # An f-string is the quickest way to join, so the usual numbers of slots have their own.
    match slots, texts:
        case [], [a]:
            return lambda s, n: a
        case [i], [a, b]:
            return lambda s, n: f"{a}{x}{b}" if (x := s[n + i]) else without(i)(s, n)
        case [i, j], [a, b, c]:
            return lambda s, n: (
                f"{a}{x}{b}{y}{c}"
                if (x := s[n + i]) and (y := s[n + j])
                else without(j if x else i)(s, n)
            )
        case [i, j, k], [a, b, c, d]:
            return lambda s, n: (
                f"{a}{x}{b}{y}{c}{z}{d}"
                if (x := s[n + i]) and (y := s[n + j]) and (z := s[n + k])
                else without((k if y else j) if x else i)(s, n)
            )
    # The constants go after the values, where they are counted from the end.
    constants = [piece for piece in pieces if isinstance(piece, str)]
    pick = itemgetter(
        *(constants.index(p) - len(constants) if isinstance(p, str) else p for p in pieces)
    )
    end = max(slots) + 1
    return lambda s, n: space.join(filter(None, pick(s[n : n + end] + constants)))


def _word_function(terminal: Terminal, programs: Table) -> WordFunction:
    def meaning(word: str) -> str | None:
        module = terminal.module(word)
        if module is None:
            return terminal.lemma(word)
        program = programs.get(module)
        return write(program, ()) if isinstance(program, Template) else None

    return meaning if terminal.pattern else lru_cache(limits.CACHE_ENTRIES)(meaning)
