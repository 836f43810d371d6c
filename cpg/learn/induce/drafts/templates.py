"""The programs that the trees show, with the outputs' own spacing.

They spare the exact learner its search. It is left the rules that change quoted text or scale
numbers, and the words with several senses, to find how those compute and agree. It is also left the
rules that the trees do not settle, so that it keeps their rivals.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable
from itertools import combinations

from cpg.learn.induce.rows import ANY_NUMBER, Analysis, Row, Rule, Slot, Tree, is_child
from cpg.learn.induce.types import witnesses
from cpg.programs.copy.functions import compute
from cpg.programs.copy.program import (
    Branch,
    Call,
    Choice,
    Computed,
    Condition,
    Program,
    Selector,
    Step,
    Template,
    Term,
)

_MOST_ROWS = 500  # Whose spacing is compared.
_LEAST_CHANCE = 0.001
_FEWEST_VALUES = 3  # That must fit a function of a number.

_Table = dict[str, Counter[str]]  # What each number in a slot wrote, and how often.
_Functions = dict[Slot, tuple[Computed | None, dict[str, str]]]  # Each with its exceptions.


def programs_of(
    analyses: list[Analysis], literal: Container[Slot], cases: dict[Slot, str]
) -> dict[Rule, Program]:
    """The word in a `literal` slot is part of its rule. `cases` has functions for other slots."""
    templates: dict[Rule, Counter[Template]] = defaultdict(Counter)
    numbers: dict[Slot, _Table] = defaultdict(lambda: defaultdict(Counter))
    left_open, mixed = set(), set()
    for analysis in analyses[:: len(analyses) // _MOST_ROWS + 1] + witnesses(analyses):
        for rule, template in _templates_in(analysis, literal):
            templates[rule][template] += 1
    for analysis in analyses:
        row = analysis.row
        for slot, at in analysis.places():
            if isinstance(at, int) and row.kinds[at] == ANY_NUMBER:
                numbers[slot][row.words[at]][row.links[at] or ""] += 1
                continue
            mixed.add(slot)
            if isinstance(at, int) and row.words[at] not in (row.kinds[at], row.links[at]):
                left_open.add(slot[0])
    left_open |= _with_equal_children(analyses)
    functions = {slot: _function(table) for slot, table in numbers.items()}
    odd_rows: Counter[str] = Counter()
    for slot, table in numbers.items():
        odd_rows.update({word: table[word].total() for word in functions[slot][1]})
    programs: dict[Rule, Program] = {}
    for rule, counts in templates.items():
        ((template, _),) = counts.most_common(1)
        slots = [(rule, k) for k in range(rule.arity) if (rule, k) not in literal]
        own = {k: functions[slot] for k, slot in enumerate(slots) if slot in numbers}
        steps = {k: _on_child(step, k) for k, (step, _) in own.items() if step is not None}
        # A function of numbers cannot be applied in a slot that also holds other things.
        is_mixed = any(steps.get(k) != k and slots[k] in mixed for k in own)
        # A few large numbers do not show whether a slot pads its numbers as another one does.
        may_differ = any(
            _may_be_like(slots[k], other, functions, numbers) for k in own for other in numbers
        )
        if rule in left_open or len(steps) < len(own) or is_mixed or may_differ:
            continue
        steps |= {k: Computed(k, (Call(cases[s]),)) for k, s in enumerate(slots) if s in cases}
        branches = []
        for k, (_, exceptions) in own.items():
            # An exception needs two rows. Where this slot has not shown that number, it is open.
            for word in odd_rows:
                if word in exceptions or word not in numbers[slots[k]]:
                    is_shown = word in exceptions and odd_rows[word] > 1
                    special = (
                        _replaced(template, steps | {k: exceptions[word]}) if is_shown else None
                    )
                    branches.append(Branch((Condition(Selector("child", k), (word,)),), special))
        usual = _replaced(template, steps)
        programs[rule] = Choice((*branches, Branch((), usual))) if branches else usual
    return programs


def _with_equal_children(analyses: list[Analysis]) -> set[Rule]:
    """The rules with two children that are the same in every row, which may so be exchanged."""
    equal: dict[Rule, list[tuple[int, ...]]] = {}

    def visit(node: Tree | int, row: Row) -> Hashable:
        if isinstance(node, int):
            return row.links[node]
        children = [visit(each, row) for each in node.children]
        pairs = equal.get(node.rule, combinations(range(len(children)), 2))
        equal[node.rule] = [(a, b) for a, b in pairs if children[a] == children[b]]
        return node.rule, *children

    for analysis in analyses[:: len(analyses) // _MOST_ROWS + 1] + witnesses(analyses):
        visit(analysis.tree, analysis.row)
    return {rule for rule, pairs in equal.items() if pairs}


def _function(table: _Table) -> tuple[Computed | None, dict[str, str]]:
    """The function of child 0 that fits most of the numbers, and what the others wrote."""
    written = {word: tokens.most_common(1)[0][0] for word, tokens in table.items()}
    whole = [(word, token) for word, token in written.items() if (word + token).isdigit()]
    width = min(map(len, written.values()))
    formats = [(), (Call("number"),), (Call("number"), Call("pad", str(width)))]
    steps = [Computed(0, calls) for calls in formats]
    for offset, _ in Counter(int(token) - int(word) for word, token in whole).most_common(1):
        steps += [Computed((Term(1, (0,)), Term(offset, ())), calls[1:]) for calls in formats[1:]]

    def exceptions(step: Computed) -> dict[str, str]:
        return {word: token for word, token in written.items() if compute(step, [word]) != token}

    best = min(steps, key=lambda step: len(exceptions(step)))
    odd = exceptions(best)
    fitting = len(written) - len(odd)
    if (best != steps[0] or odd) and fitting < max(_FEWEST_VALUES, 3 * len(odd)):
        return None, {}
    return best, odd


def _may_be_like(
    slot: Slot, other: Slot, functions: _Functions, numbers: dict[Slot, _Table]
) -> bool:
    """Whether the slot may have the other's function, and by chance no number that shows it."""
    mine, theirs = functions[slot][0], functions[other][0]
    if mine is None or theirs is None or mine == theirs or not theirs.calls:
        return False
    if any(compute(theirs, [word]) not in tokens for word, tokens in numbers[slot].items()):
        return False
    alike = sum(compute(mine, [word]) == compute(theirs, [word]) for word in numbers[other])
    return bool((alike / len(numbers[other])) ** len(numbers[slot]) >= _LEAST_CHANCE)


def _on_child(step: Computed, k: int) -> Step:
    if isinstance(step.source, int):
        return Computed(k, step.calls) if step.calls else k
    return Computed((Term(1, (k,)), *step.source[1:]), step.calls)


def _replaced(template: Template, steps: dict[int, Step]) -> Template:
    new = (steps.get(step, step) if isinstance(step, int) else step for step in template.steps)
    return template._replace(steps=tuple(new))


def _templates_in(analysis: Analysis, literal: Container[Slot]) -> list[tuple[Rule, Template]]:
    output, found = analysis.row.example.output, []
    starts, stops = [], [0]
    for token in analysis.row.tokens:
        starts.append(output.index(token, stops[-1]))
        stops.append(starts[-1] + len(token))

    def visit(node: Tree | int, first: int) -> int:
        """Given the token at which the phrase's output starts, returns the one after it."""
        if isinstance(node, int):
            return first + 1
        rule = node.rule
        arguments = [k for k in range(rule.arity) if (rule, k) not in literal]
        pieces: list[str | int] = []
        end, written = first, starts[first]
        for code in rule.output:
            start, k = end, ord(code)
            end = visit(node.children[k], start) if is_child(code) else start + 1
            if k in arguments:
                pieces += [output[written : starts[start]], arguments.index(k)]
                written = stops[end]
        found.append((rule, _template([*pieces, output[written : stops[end]]])))
        return end

    visit(analysis.tree, 0)
    return found


def _template(pieces: list[str | int]) -> Template:
    """Tokens with a space between them if that gives the same text, as it is easier to read."""
    marked = "".join(piece if isinstance(piece, str) else f"\0{piece}\0" for piece in pieces)
    tokens = marked.split(" ")
    if all(re.fullmatch(r"\0[0-9]+\0|[^\s\0]+", token) for token in tokens):
        return Template(tuple(int(t[1:-1]) if t[0] == "\0" else t for t in tokens))
    return Template(tuple(piece for piece in pieces if piece != ""), spaced=False)
