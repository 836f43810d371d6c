"""The programs that the trees show, with the outputs' own spacing.

They spare the exact learner its search. It is left the rules that change quoted text or scale
numbers, and the words with several senses, to find how those compute and agree. It is also left the
rules that the trees do not settle, so that it keeps their rivals.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable
from itertools import combinations

from cpg.learn.induce.drafts.functions import Function, Table, fit_function
from cpg.learn.induce.rows import ANY_NUMBER, Row, spread
from cpg.learn.induce.trees.rules import Analysis, Rule, Slot, Tree, is_child, witnesses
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
)

_MOST_ROWS = 500  # Whose spacing is compared.


def programs_of(
    analyses: list[Analysis], literal: Container[Slot], cases: dict[Slot, str]
) -> dict[Rule, Program]:
    """The word in a `literal` slot is part of its rule. `cases` has functions for other slots."""
    sample = spread(analyses, _MOST_ROWS) + witnesses(analyses)
    templates: dict[Rule, Counter[Template]] = defaultdict(Counter)
    for analysis in sample:
        for rule, template in _templates_in(analysis, literal):
            templates[rule][template] += 1
    left_open = _with_equal_children(sample)
    numbers: dict[Slot, Table] = defaultdict(lambda: defaultdict(Counter))
    mixed = set()  # The slots that hold something other than a number.
    for analysis in analyses:
        row = analysis.row
        for slot, at in analysis.places():
            if isinstance(at, int) and row.kinds[at] == ANY_NUMBER:
                numbers[slot][row.words[at]][row.links[at] or ""] += 1
                continue
            mixed.add(slot)
            if isinstance(at, int) and row.words[at] not in (row.kinds[at], row.links[at]):
                left_open.add(slot[0])
    functions = {slot: fit_function(table) for slot, table in numbers.items()}
    odd_rows: Counter[str] = Counter()  # In how many rows each number is an exception.
    for function in functions.values():
        odd_rows.update({word: function.table[word].total() for word in function.exceptions})

    def is_settled(slot: Slot) -> bool:
        function = functions[slot]
        # A function of numbers cannot be applied in a slot that also holds other things.
        if function.step is None or (slot in mixed and function.on_child(0) != 0):
            return False
        # A few large numbers do not show whether a slot pads its numbers as another one does.
        return not any(map(function.may_be_like, functions.values()))

    programs: dict[Rule, Program] = {}
    for rule, counts in templates.items():
        slots = [(rule, k) for k in range(rule.arity) if (rule, k) not in literal]
        if rule in left_open or not all(is_settled(slot) for slot in slots if slot in functions):
            continue
        ((template, _),) = counts.most_common(1)
        own = {k: functions[slot] for k, slot in enumerate(slots) if slot in functions}
        steps = {k: function.on_child(k) for k, function in own.items()}
        steps |= {k: Computed(k, (Call(cases[s]),)) for k, s in enumerate(slots) if s in cases}
        programs[rule] = _with_exceptions(template, steps, own, odd_rows)
    return programs


def _with_exceptions(
    template: Template,
    steps: dict[int, Step],
    functions: dict[int, Function],
    odd_rows: Counter[str],
) -> Program:
    """The template with these steps for its children, and a branch for each exceptional number."""
    branches = []
    for k, function in functions.items():
        for word, rows in odd_rows.items():
            conditions = (Condition(Selector("child", k), (word,)),)
            if word in function.exceptions and rows > 1:
                special = _replaced(template, steps | {k: function.exceptions[word]})
                branches.append(Branch(conditions, special))
            # An exception needs two rows. Where this slot has not shown that number, it is open.
            elif word in function.exceptions or word not in function.table:
                branches.append(Branch(conditions, None))
    usual = _replaced(template, steps)
    return Choice((*branches, Branch((), usual))) if branches else usual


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

    for analysis in analyses:
        visit(analysis.tree, analysis.row)
    return {rule for rule, pairs in equal.items() if pairs}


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
