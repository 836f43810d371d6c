"""Substitution programs as text, and back.

LINK ID -> LINK.slot1 = open, LINK.slot2 = ID.object1    A rule.
LINK -> '{lemma} ( {y} , {y} )' ['{x}']                  A word class: its terms and its objects.
THE -> section 1 ' ; ': '* {y} ( {y} )'                  The same, if outputs have sections.
"""

import re

from cpg.grammar.grammar import Grammar
from cpg.programs.notation import NotationError, Scanner, name_or_quoted
from cpg.programs.substitution.program import GAP, Entry, Fillings, Place, Program, Section

_NO_TERM, _NO_SLOT = "(no term)", "passes on"


def show(grammar: Grammar, module: str, program: Program) -> str:
    if isinstance(program, Entry):
        terms = list(map(repr, program.terms))
        for at, section in enumerate(program.sections):
            if at == 0 or section != program.sections[at - 1]:
                terms[at] = f"section {section.number} {section.separator!r}: {terms[at]}"
        text = ", ".join(terms) or _NO_TERM
        if program.objects:
            text += f" [{', '.join(map(repr, program.objects))}]"
        return f"{name_or_quoted(module)} -> {text}"
    names = _child_names(grammar, module)
    steps = []
    for (child, k), source in program.slots:
        slot = "gap" if k == GAP else f"slot{k + 1}"
        filler = f"{names[source[0]]}.object{source[1] + 1}" if source else "open"
        steps.append(f"{names[child]}.{slot} = {filler}")
    return f"{' '.join(names)} -> {', '.join(steps) or _NO_SLOT}".strip()


def _child_names(grammar: Grammar, module: str) -> list[str]:
    """Each child's type, numbered if the rule has it twice."""
    types = grammar.modules[module][0].children
    return [
        name_or_quoted(name) + (f"#{types[: k + 1].count(name)}" if types.count(name) > 1 else "")
        for k, name in enumerate(types)
    ]


def read(grammar: Grammar, module: str, text: str) -> Program:
    scanner = Scanner(text.replace("\n", " "))
    while not scanner.take("->"):
        scanner.text("`->`")
    if module in grammar.modules:
        program: Program = _read_fillings(scanner, _child_names(grammar, module))
    else:
        program = _read_entry(scanner)
    if not scanner.at_end:
        raise scanner.unexpected("the end of the line")
    return program


def _read_entry(scanner: Scanner) -> Entry:
    sections: list[Section] = []

    def text() -> str:
        return scanner.text("text in quotes", "(?!)")

    def term() -> str:
        if scanner.take("section"):
            sections.append(Section(int(scanner.expect("[0-9]{1,6}", "its number")), text()))
            scanner.expect(":", "`:`")
        elif sections:
            sections.append(sections[-1])
        return text()

    terms = [] if scanner.take(re.escape(_NO_TERM)) else scanner.several(term, ",")
    objects = []
    if scanner.take(r"\["):
        objects = scanner.several(text, ",")
        scanner.expect(r"\]", "`]`")
    if not "".join(terms + objects).isprintable():
        raise NotationError("the entry has a control character")
    entry = Entry(tuple(terms), tuple(objects), tuple(sections))
    if fault := entry.fault():
        raise NotationError(f"the entry {fault}")
    return entry


def _read_fillings(scanner: Scanner, names: list[str]) -> Fillings:
    any_child = "|".join(re.escape(f"{name}.") for name in names) or "(?!)"

    def child() -> int:
        return names.index(scanner.expect(any_child, f"one of the children {' '.join(names)}")[:-1])

    def numbered(word: str) -> int:
        text = scanner.expect(rf"{word}[1-9][0-9]{{0,5}}", f"{word}1 or the like")
        return int(text.removeprefix(word)) - 1

    def filling() -> tuple[Place, Place | None]:
        slot = child(), GAP if scanner.take(r"gap\b") else numbered("slot")
        scanner.expect("=", "`=`")
        if scanner.take(r"open(?![\w.#])"):
            return slot, None
        return slot, (child(), numbered("object"))

    if scanner.take(_NO_SLOT):
        return Fillings()
    fillings = scanner.several(filling, ",")
    if len(dict(fillings)) < len(fillings):
        raise NotationError("a slot is filled twice")
    return Fillings.of(dict(fillings))
