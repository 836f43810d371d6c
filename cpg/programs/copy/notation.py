"""Copy programs as text, and back.

put x onto y -> place ( y , x )          Tokens, written with a space between them.
x is y -> join('{"', x, '": ', y, '}')   Pieces, written with nothing between them.
x pm -> {x + 12}                         What is computed stands in braces.
[NOUN is house or girl] red -> roja      One line of a choice.
"""

import re
from difflib import get_close_matches
from fractions import Fraction

from cpg.grammar.grammar import Grammar
from cpg.programs.copy.context import possible_answers
from cpg.programs.copy.functions import FUNCTIONS, write_number
from cpg.programs.copy.program import (
    UNSEEN,
    Branch,
    Call,
    Choice,
    Computed,
    Condition,
    Formula,
    Number,
    Program,
    Selector,
    Step,
    Template,
    Term,
)
from cpg.programs.notation import NotationError, Scanner, name_or_quoted

_NOTHING, _UNKNOWN = "(nothing)", "(unknown)"
_VARIABLE = r"(?:[xyz]|x[0-9]+)"
# A token needs quotes if it could be taken for anything else in the notation.
_BARE = re.compile(
    rf"(?!(?:{_VARIABLE}|->|#|\(nothing\)|\(unknown\))(?!\S)|join\()[^\s'\"{{}}]+(?!\S)"
)
_INSIDE = rf"\b{_VARIABLE}\b"
_FUNCTION = re.compile(r"[a-z][a-z-]*\(")
_MOST_NESTED = 20


def variable_names(count: int) -> list[str]:
    return list("xyz"[:count]) if count <= 3 else [f"x{k + 1}" for k in range(count)]


def show(grammar: Grammar, module: str, program: Program) -> str:
    arity = _arity(grammar, module)
    source = _source(grammar, module)
    if isinstance(program, Template) or program == UNSEEN:
        template = program if isinstance(program, Template) else None
        return f"{source} -> {_show_template(template, arity)}"
    lines = []
    for conditions, template in program.branches:
        tests = [
            f"{show_selector(selector, arity)} is {' or '.join(map(name_or_quoted, answers))}"
            for selector, answers in conditions
        ]
        heading = ", ".join(tests) or "otherwise"
        lines.append(f"[{heading}] {source} -> {_show_template(template, arity)}")
    return "\n".join(lines)


def show_selector(selector: Selector, arity: int) -> str:
    if isinstance(selector.subject, int):
        return variable_names(arity)[selector.subject]
    name = name_or_quoted(selector.subject)
    if re.fullmatch(rf"{_VARIABLE}|last|place|otherwise", name):
        name = repr(name)
    return {"first": name, "last": f"last {name}", "place": f"place in {name}"}[selector.kind]


def _arity(grammar: Grammar, module: str) -> int:
    rules = grammar.modules.get(module)
    return len(rules[0].arguments) if rules else 0


def _source(grammar: Grammar, module: str) -> str:
    """The rule with a variable for each argument, or the word."""
    if module in grammar.modules:
        rule = grammar.modules[module][0]
        names = dict(zip(rule.arguments, variable_names(len(rule.arguments))))
        parts = [names.get(at) or _token(_spelling(grammar, s)) for at, s in enumerate(rule.body)]
    else:
        parts = [_token(grammar.word_modules[module])]
    if parts and parts[0][0] in "[#":
        parts[0] = repr(parts[0])
    return " ".join(parts) or _NOTHING


def _spelling(grammar: Grammar, symbol: str) -> str:
    words = grammar.terminals[grammar.terminal_index[symbol]].words
    return next(iter(words)) if len(words) == 1 else symbol


def _token(text: str) -> str:
    plain = _BARE.fullmatch(text) and text.isprintable() and not re.search(_INSIDE, text)
    return text if plain else repr(text)


def _show_template(template: Template | None, arity: int) -> str:
    if template is None:
        return _UNKNOWN
    names = variable_names(arity)
    items = []
    for step in template.steps:
        if isinstance(step, str):
            items.append(_token(step) if template.spaced else repr(step))
        elif isinstance(step, int):
            items.append(names[step])
        else:
            text = _show_computed(step, names)
            items.append(f"{{{text}}}" if template.spaced else text)
    return (" ".join(items) or _NOTHING) if template.spaced else f"join({', '.join(items)})"


def _show_computed(step: Computed, names: list[str]) -> str:
    text = names[step.source] if isinstance(step.source, int) else _show_sum(step.source, names)
    for name, argument in step.calls:
        if argument is None:
            text = f"{name}({text})"
        else:
            text = f"{name}({text}, {argument if argument.isdecimal() else repr(argument)})"
    return text


def _show_sum(formula: Formula, names: list[str]) -> str:
    text = ""
    for coefficient, children in formula:
        factors = [names[child] for child in children]
        # A lone `x` would be read as a copy of the child's text.
        if abs(coefficient) != 1 or not factors or len(formula) == len(factors) == 1:
            factors.insert(0, (write_number(coefficient) or str(coefficient)).lstrip("-"))
        if text:
            text += " - " if coefficient < 0 else " + "
        elif coefficient < 0:
            text = "-"
        text += " * ".join(factors)
    return text


def read(grammar: Grammar, module: str, text: str, strict: bool = False) -> Program:
    """If `strict`, the words and the conditions must be the grammar's."""
    branches = []
    lines = text.split("\n")
    for number, line in enumerate(lines):
        try:
            words, branch = _LineReader(_arity(grammar, module), line).branch()
            branches.append(branch)
            if strict:
                _check_words(grammar, module, words)
                for condition in branch.conditions:
                    _check_condition(grammar, module, condition)
            if number and not branches[-2].conditions:
                raise NotationError("the line above always applies, so this one never does")
        except NotationError as error:
            error.line = number
            raise
    if branches[0].conditions:
        return Choice(tuple(branches))
    return branches[0].template or UNSEEN


def _check_words(grammar: Grammar, module: str, words: list[str]) -> None:
    """The left side decides nothing, so a stray word there may be a misplaced condition."""
    if rules := grammar.modules.get(module):
        forms = grammar.families.get(rules[0].family, [])
        rules = [rule for each in (module, *forms) for rule in grammar.modules[each]]
        symbols = {symbol for rule in rules for symbol in rule.body}
        own = [_spelling(grammar, each) for each in symbols if each in grammar.terminal_index]
    else:
        own = [grammar.word_modules[module]]
    known = " ".join([*own, _NOTHING]).lower().split()
    if stray := [word for word in " ".join(words).split() if word.lower() not in known]:
        raise NotationError(
            f"{stray[0][:40]!r} does not belong before `->`: here that side is "
            f"`{_source(grammar, module)}`, and a condition goes first, in square brackets"
        )


def _check_condition(grammar: Grammar, module: str, condition: Condition) -> None:
    """A misspelt condition would never hold, and a later line would answer in its place."""
    selector, answers = condition
    subject = selector.subject
    is_symbol = subject in grammar.rules_of or subject in grammar.terminal_index
    if isinstance(subject, str) and not is_symbol:
        raise NotationError(f"the grammar has no type or word class {subject}")
    possible = possible_answers(grammar, module, selector)
    if possible and (wrong := [answer for answer in answers if answer not in possible]):
        (near,) = get_close_matches(wrong[0].lower(), possible, 1, cutoff=0)
        raise NotationError(
            f"{show_selector(selector, _arity(grammar, module))} is never "
            f"{name_or_quoted(wrong[0])}. The nearest is {name_or_quoted(near)}"
        )


class _LineReader(Scanner):
    def __init__(self, arity: int, line: str) -> None:
        super().__init__(line)
        self._names = variable_names(arity)

    def branch(self) -> tuple[list[str], Branch]:
        """The words before the arrow, and what the line says."""
        conditions = []
        if self.take(r"\[") and not self.take(r"otherwise\s*\]"):
            conditions = self.several(self._condition, ",")
            self.expect(r"\]", "`]`")
        variables, words = [], []
        while not self.take(r"->(?!\S)"):
            if name := self.take(rf"{_VARIABLE}(?!\S)"):
                variables.append(name)
            else:
                words.append(self.text("`->`, with a space on each side"))
        if variables and variables != self._names:
            raise self._bad_variable(" ".join(variables))
        template = self._template()
        if not self.at_end:
            raise self.unexpected("the end of the line")
        return words, Branch(tuple(conditions), template)

    def _condition(self) -> Condition:
        if name := self.take(rf"{_VARIABLE}\b"):
            selector = Selector("child", self._child(name))
        elif self.take(r"place\s+in\b"):
            selector = Selector("place", self._symbol())
        else:
            selector = Selector("last" if self.take(r"last\b") else "first", self._symbol())
        self.expect(r"is\b", "`is`")
        answers = self.several(lambda: self.text("a word", r"\w+"), r"or\b")
        return Condition(selector, tuple(answers))

    def _symbol(self) -> str:
        return self.text("a type or a word class", r"\w+")

    def _template(self) -> Template | None:
        if self.take(rf"{re.escape(_UNKNOWN)}(?!\S)"):
            return None
        if self.take(rf"{re.escape(_NOTHING)}(?!\S)"):
            return Template(())
        steps: list[Step] = []
        if self.take(r"join\("):
            if not self.take(r"\)"):
                steps = self.several(self._piece, ",")
                self.expect(r"\)", "`,` or `)`")
            return Template(tuple(steps), spaced=False)
        while not (self.at_end and steps):
            if self.take(r"\{"):
                steps.append(self._expression())
                self.expect(r"\}", "`}`")
            elif name := self.take(rf"{_VARIABLE}(?!\S)"):
                steps.append(self._child(name))
            else:
                steps.append(self._constant())
        return Template(tuple(step for step in steps if step != ""))

    def _constant(self) -> str:
        text = self.quoted()
        if text is not None:
            return text
        if self.take(r"#(?!\S)"):
            raise NotationError("a comment needs a line of its own. To write `#`, quote it")
        token = self.expect(_BARE, f"a token, text in quotes or {_NOTHING}")
        # Taken as a constant, `upper(x)` or `x,` would be a silent mistake.
        if self._names and re.search(_INSIDE, token):
            raise NotationError(
                f"`{token}` has a variable inside it. Put what is computed in braces, use "
                "join(...) for pieces with no space between them, or quote a constant"
            )
        return token

    def _piece(self) -> Step:
        text = self.quoted()
        return self._expression() if text is None else text

    def _expression(self) -> Step:
        names: list[str] = []
        while name := self.take(_FUNCTION)[:-1]:
            if name not in FUNCTIONS or len(names) == _MOST_NESTED:
                raise NotationError(f"{name} is not one of the functions {', '.join(FUNCTIONS)}")
            names.append(name)
        source = self._sum()
        calls = tuple(self._call(name) for name in reversed(names))
        return source if isinstance(source, int) and not calls else Computed(source, calls)

    def _call(self, name: str) -> Call:
        function = FUNCTIONS[name]
        argument = self.text("an argument", r"\w+") if self.take(",") else None
        if argument is None and None not in function.arguments:
            raise NotationError(f"{name} needs a second argument")
        if argument is not None and not re.fullmatch(function.argument_pattern or "(?!)", argument):
            raise NotationError(f"{name} does not take the argument {argument[:40]!r}")
        self.expect(r"\)", "`)`")
        return Call(name, argument)

    def _sum(self) -> int | Formula:
        if name := self.take(rf"{_VARIABLE}(?=\s*[,)}}])"):
            return self._child(name)
        terms = [self._term(self.take("-"))]
        while sign := self.take("[-+]"):
            terms.append(self._term(sign))
        return tuple(terms)

    def _term(self, sign: str) -> Term:
        coefficient: Number = -1 if sign == "-" else 1
        children, operator = [], "*"
        for _ in range(_MOST_NESTED):
            if operator == "*" and (name := self.take(rf"{_VARIABLE}\b")):
                children.append(self._child(name))
            else:
                what = "a variable or a number" if operator == "*" else "a number"
                number = Fraction(self.expect(r"[0-9]{1,60}(\.[0-9]{1,60})?", what))
                if operator == "/" and not number:
                    raise NotationError("it divides by zero")
                coefficient *= number if operator == "*" else 1 / number
            if not (operator := self.take("[*/]")):
                break
        if coefficient.denominator == 1:
            coefficient = int(coefficient)
        return Term(coefficient, tuple(children))

    def _child(self, name: str) -> int:
        if name not in self._names:
            raise self._bad_variable(name)
        return self._names.index(name)

    def _bad_variable(self, name: str) -> NotationError:
        own = f"are {' '.join(self._names)}, in that order" if self._names else "are none"
        return NotationError(f"it has `{name}`, but the variables here {own}. Quote a constant")
