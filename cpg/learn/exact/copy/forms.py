"""Programs for the forms of a rule that no example has, from what each optional part changes.

If `x -> x` and `not x -> NOT x` and `x first -> x LIMIT 1`, then `not x first` has both changes.
"""

import itertools
from collections.abc import Mapping
from difflib import SequenceMatcher

from cpg.grammar.grammar import Grammar, Rule
from cpg.learn.exact.copy.costs import PIECE
from cpg.programs.copy.program import Computed, Program, Step, Template, Term

_MOST_TRIPLES = 30_000

_Form = frozenset[int]  # The parts of the written rule that it has.


def inferred(grammar: Grammar, programs: Mapping[str, Program | None]) -> dict[str, Program]:
    found: dict[str, Program] = {}
    for modules in grammar.families.values():
        rules = [grammar.modules[module][0] for module in modules]
        seen = {rule: program for rule in rules if (program := programs.get(rule.module))}
        if seen and len(seen) < len(rules):
            found |= _in_family(rules, seen)
    return found


def _in_family(rules: list[Rule], seen: dict[Rule, Program]) -> dict[str, Program]:
    silent = _silent_parts(seen)
    forms = {rule: frozenset(rule.places) - silent for rule in rules}
    same = {forms[rule]: program for rule, program in seen.items()}
    known = {
        forms[rule]: _renumbered(program, dict(enumerate(_argument_places(rule))))
        for rule, program in seen.items()
        if isinstance(program, Template)
    }
    wanted = set(forms.values()) - same.keys()
    while new := _combined(known, wanted):
        known |= {form: template for form, template in new.items() if template}
        wanted -= new.keys()
    found: dict[str, Program] = {}
    for rule in rules:
        numbers = {place: child for child, place in enumerate(_argument_places(rule))}
        if forms[rule] in same:
            found[rule.module] = seen.get(rule) or same[forms[rule]]
        elif forms[rule] in known:
            try:
                found[rule.module] = _renumbered(known[forms[rule]], numbers)
            except KeyError:  # The changes together need a child that this form lacks.
                continue
    return found


def _argument_places(rule: Rule) -> list[int]:
    return [rule.places[at] for at in rule.arguments]


def _silent_parts(seen: dict[Rule, Program]) -> _Form:
    """The literal words that some example adds with no change, such as `please`."""
    silent: _Form = frozenset()
    alike = [
        (frozenset(one.places), frozenset(other.places), seen[one] == seen[other])
        for one, other in itertools.permutations(seen, 2)
        if _argument_places(one) == _argument_places(other)
    ]
    while added := [b - a - silent for a, b, equal in alike if equal and a - silent < b - silent]:
        silent = silent.union(*added)
    # A word that changes nothing in one form may yet change another.
    mixed = any(not equal and a - silent == b - silent for a, b, equal in alike)
    return frozenset() if mixed else silent


def _combined(known: dict[_Form, Template], wanted: set[_Form]) -> dict[_Form, Template | None]:
    """The wanted forms that have two known changes of one base. None if two ways disagree."""
    found: dict[_Form, Template | None] = {}
    triples = ((base, *pair) for base in known for pair in itertools.combinations(known, 2))
    for base, one, other in itertools.islice(triples, _MOST_TRIPLES):
        form = base ^ (base ^ one) ^ (base ^ other)
        if form in wanted and (base ^ one).isdisjoint(base ^ other):
            template = _merged(known[base], known[one], known[other])
            if template and found.setdefault(form, template) != template:
                found[form] = None
    return found


def _merged(base: Template, one: Template, other: Template) -> Template | None:
    """A three-way merge. It fails if the changes overlap, or if their order is not known."""
    if base in (one, other):
        return other if base == one else one
    spaced = base.spaced and one.spaced and other.spaced
    steps, *versions = (_pieces(template, spaced) for template in (base, one, other))
    edits = [
        (start, end, version[first:last])
        for version in versions
        for tag, start, end, first, last in SequenceMatcher(
            None, steps, version, False
        ).get_opcodes()
        if tag != "equal"
    ]
    edits.sort(key=lambda edit: edit[:2])
    for before, after in itertools.pairwise(edits):
        if before[1] > after[0] or before[:2] == after[:2]:
            return None
    for start, end, replacement in reversed(edits):
        steps[start:end] = replacement
    if spaced:
        return Template(tuple(steps))
    joined: list[Step] = []
    for is_text, group in itertools.groupby(steps, lambda step: isinstance(step, str)):
        run = list(group)
        joined += ["".join(map(str, run))] if is_text else run
    return Template(tuple(joined), spaced=False)


def _pieces(template: Template, spaced: bool) -> list[Step]:
    if spaced:
        return list(template.steps)
    pieces: list[Step] = []
    for at, step in enumerate(template.steps):
        if at and template.spaced:
            pieces.append(" ")
        pieces += PIECE.findall(step) if isinstance(step, str) else [step]
    return pieces


def _renumbered(template: Template, numbers: Mapping[int, int]) -> Template:
    def renumbered(step: Step) -> Step:
        if not isinstance(step, Computed):
            return step if isinstance(step, str) else numbers[step]
        if isinstance(step.source, int):
            return step._replace(source=numbers[step.source])
        terms = (
            Term(c, tuple(numbers[child] for child in children)) for c, children in step.source
        )
        return step._replace(source=tuple(terms))

    return template._replace(steps=tuple(map(renumbered, template.steps)))
