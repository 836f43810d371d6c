"""Reading rule programs and queries, by precedence climbing."""

import json
import re

from cpg.deduction.rules.language.terms import (
    ATOM,
    COMPARISONS,
    Expression,
    Numeral,
    Operation,
    Pattern,
    Statement,
    Variable,
    line_error,
    normalized,
    read_number,
)
from cpg.errors import DeductionError

MAX_PARTS = 100  # Of a list with commas, and brackets inside one another.
MAX_SIGNS = 200  # In one statement.

_DIGITS = r"[0-9]++(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+"
_BLANK = re.compile(r"(?:\s++|%[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(
    rf"""(?P<number>{_DIGITS})
    | (?P<variable>[A-Z_]\w*+'*+)
    | (?P<string>"(?:[^"\\\n]|\\.)*+")
    | (?P<quoted>'(?:[^'\\\n]|\\.|'')*+')
    | (?P<name>[a-z]\w*+)
    | (?<=[0-9])\.e[0-9]+  # In 1.e5 the full stop would end the number, and start a fact.
    | =:= | =\\= | \\==? | \\\+ | [-+*/|&:?<>=!]= | =< | <> | [:?]- | ::? | // | /\* | \*\* | -+>
    | \.\.+ | . |""",
    re.VERBOSE,
)
# Plain facts are left as text, to be read in bulk. A token for each comma would be too slow.
_CONSTANT = rf' *+(?:-?{_DIGITS}|[a-z]\w*+|"[^"\\,()\n]*+") *+'
_ARGUMENTS = rf"\({_CONSTANT}(?:,{_CONSTANT}){{,{MAX_PARTS - 1}}}+\)"
_ENDING = rf"(?: *+(?:[:+]|min|max)?+= *+-?{_DIGITS})?+\.(?!e?[0-9]|\.)\s*+"
_PLAIN_FACTS = re.compile(rf"(?:[a-z]\w*+{_ARGUMENTS}{_ENDING})++|(?P<bare>[a-z]\w*+{_ENDING})++")
_BARE_FACT = re.compile(rf"([a-z]\w*+)({_ENDING})")

_WORD_OPERATOR = re.compile(r"([a-z]\w*+)[ \t]*=")
_OPERATORS = {":-": ":-", ":=": ":=", "=": ":=", "+=": "+=", "min=": "min=", "max=": "max="}
_SPELLINGS = {
    "×": "*",
    "≥": ">=",
    **dict.fromkeys(["=<", "≤"], "<="),
    **dict.fromkeys(["=", "is", "=:="], "=="),
    **dict.fromkeys(["\\=", "\\==", "=\\=", "<>", "≠"], "!="),
}
_PRECEDENCE = {
    **dict.fromkeys(COMPARISONS, 1),
    **dict.fromkeys(["+", "-"], 2),
    **dict.fromkeys(["*", "/", "//", "mod"], 3),
}

_NO_OPERATOR = "The operator {} is not supported. Use :-, :=, min=, max= or +=."
# What other dialects mean by a token that has no place here.
_FEATURES = [
    ("[ ]", "Lists are not supported. Give each element a fact with its position."),
    ("{ }", "Braces, as in aggregates, choices and dynabases, are not supported."),
    ("; |", "Alternatives (; and |) are not supported. Write a rule for each."),
    ("&", "The sign & is not supported. Join conditions with commas, and quote no terms."),
    ("** ^", "Powers are not supported."),
    ("*= /= -= |= &= ?=", _NO_OPERATOR),
    (": ::", "Types, modules and annotations (with :) are not supported."),
    ("-> -->", "Arrows ({}) are not supported. Write the head first, and then :-."),
    (".. ...", "Ranges are not supported. Count with a rule, as in n(I + 1) :- n(I), I < 9."),
    ("#", "Directives with # are not supported. A comment starts with %."),
    ("$ @ `", "Built-in and embedded code (with {}) is not supported."),
    ("in", "Membership (in) is not supported. List the members as facts."),
    ("with_key arg", "Backpointers ({}) are not supported. Ask for a proof, with --proof."),
    ("else", "If-else is not supported. Write a rule for each case, with a condition."),
    ("new", "Dynabases (new) are not supported."),
    ("/*", "A comment that starts with /* is not closed."),
    ("\" '", "A quotation mark is not closed on its line."),
    ("“ ” ‘ ’", "Curly quotation marks are not supported. Type straight ones."),
]
_UNSUPPORTED = {token: message for tokens, message in _FEATURES for token in tokens.split()}


def read_program(text: str, source: str) -> tuple[list[Statement], list[tuple[Pattern, int]], str]:
    """The statements, the queries with their lines, and the text of the plain facts.

    In that text, each fact is on the same line as in the program, and has brackets.
    """
    statements, queries, plain = [], [], []
    reader, line = _Reader(text, source), 1
    while reader.token:
        if run := _PLAIN_FACTS.match(reader.text, reader.start):
            plain.append("\n" * (reader.line - line))
            plain += map("()".join, _BARE_FACT.findall(run[0])) if run["bare"] else [run[0]]
            line = reader.line + run[0].count("\n")
            reader.move_to(run.end())
        elif reader.accept("?-"):
            queries.append((reader.query(), reader.line))
            reader.expect(".", "a full stop")
        else:
            statements.append(reader.statement())
    return statements, queries, "".join(plain)


def read_query(text: str) -> Pattern:
    reader = _Reader(text, "The query")
    reader.accept("?-")
    pattern = reader.query()
    reader.accept(".")
    reader.expect("", "no more")
    return pattern


class _Reader:
    """Has one token in view, which is empty at the end of the text."""

    def __init__(self, text: str, source: str) -> None:
        self.text, self._source = normalized(text), source
        self.start, self.line, self._signs = 0, 1, 0
        self.move_to(0)

    def move_to(self, position: int) -> None:
        blank = _BLANK.match(self.text, position)
        found = blank and _TOKEN.match(self.text, blank.end())
        assert found
        self.token, self._kind, self._end = found[0], found.lastgroup, found.end()
        if self.token:  # An error at the end belongs to the last line that has a token.
            self.line += self.text.count("\n", self.start, found.start())
        self.start = found.start()

    def accept(self, *tokens: str) -> bool:
        if self.token not in tokens:
            return False
        self.move_to(self._end)
        return True

    def expect(self, token: str, description: str) -> None:
        if not self.accept(token):
            raise self._unexpected(description)

    def query(self) -> Pattern:
        self._signs = 0
        pattern = self._term()
        if self.token == "," or self._sign() in _PRECEDENCE:
            raise self._error("A query of several parts is not supported. Make them a rule.")
        return pattern

    def statement(self) -> Statement:
        line, self._signs = self.line, 0
        if self.token == ":-":
            raise self._error("Directives and constraints, which start with :-, are not supported.")
        head = self._term()
        operator = _OPERATORS.get(self.token)
        if word := _WORD_OPERATOR.match(self.text, self.start):
            operator = _OPERATORS.get(f"{word[1]}=")
            if not operator:
                raise self._error(_NO_OPERATOR.format(f"{word[1][:20]}="))
        body: tuple[Expression, ...] = ()
        if operator:
            self.move_to(word.end() if word else self._end)
            body = self._list()
        conditions = self._list() if self.accept("for", "whenever", "if") else ()
        if self.token != ".":
            raise self._unexpected("a full stop" if operator else "a full stop or an operator")
        self._take()
        return Statement(head, operator or ":=", body or (True,), conditions, line)

    def _take(self) -> str:
        token = self.token
        self.move_to(self._end)
        return token

    def _sign(self) -> str:
        return _SPELLINGS.get(self.token, self.token)

    def _list(self, depth: int = 0) -> tuple[Expression, ...]:
        expressions = [self._expression(depth)]
        while self.accept(","):
            expressions.append(self._expression(depth))
            if len(expressions) > MAX_PARTS:
                raise self._error(f"Commas join more than {MAX_PARTS} parts.")
        return tuple(expressions)

    def _expression(self, depth: int, least: int = 1) -> Expression:
        """Read on while the signs have at least the precedence `least`."""
        left = self._operand(depth)
        while (precedence := _PRECEDENCE.get(sign := self._sign(), 0)) >= least:
            self._signs += 1
            if self._signs > MAX_SIGNS:
                raise self._error(f"A statement has more than {MAX_SIGNS} signs.")
            self._take()
            left = Operation(sign, (left, self._expression(depth + 1, precedence + 1)))
        return left

    def _operand(self, depth: int) -> Expression:
        if depth > MAX_PARTS:
            raise self._error(f"An expression is more than {MAX_PARTS} levels deep.")
        kind, start, depth = self._kind, self.start, depth + 1
        if kind == "number":
            try:
                read_number(self.token)
            except DeductionError as problem:
                raise self._error(str(problem)) from None
            return Numeral(self._take())
        if kind == "variable":
            name = self._take()
            if self.token == "(":
                raise self._error(f"A variable as the name of an item, {name}, is not supported.")
            return Variable(name, start) if name == "_" else Variable(name)
        if kind == "string" or (kind == "quoted" and not self.text.startswith("(", self._end)):
            return self._string()
        if self.accept("-"):
            value = self._operand(depth)
            if isinstance(value, Numeral) and not value.text.startswith("-"):
                return Numeral(f"-{value.text}")
            return Operation("*", (-1, value))
        if self.accept("("):
            inside = self._list(depth)
            self.expect(")", "a closing bracket")
            return inside[0] if len(inside) == 1 else Operation(",", inside)
        if self.accept("\\+", "!"):
            if self.token in (",", "."):
                raise self._error("The cut (!) is not supported.")
            return Operation("not", (self._expression(depth),))
        if kind not in ("name", "quoted"):
            raise self._unexpected("an item, a variable or a constant")
        term = self._term(depth)
        if term == Pattern("not") and (self._kind or self.token == "("):
            return Operation("not", (self._expression(depth),))
        if term in (Pattern("new"), Pattern("if")) and self._kind:
            raise self._error(_UNSUPPORTED["new" if term.name == "new" else "else"])
        return term

    def _term(self, depth: int = 0) -> Pattern:
        if self._kind not in ("name", "quoted"):
            raise self._unexpected("a name that starts with a small letter")
        name = self._take() if self._kind == "name" else self._string()
        if not ATOM.fullmatch(name):
            raise self._error(f"An item's name must be a word with a small letter first: {name!r}.")
        if not self.accept("("):
            return Pattern(name)
        args = () if self.token == ")" else self._list(depth)
        self.expect(")", "a comma or a closing bracket")
        return Pattern(name, args)

    def _string(self) -> str:
        text = self.token[1:-1]
        if self._kind == "quoted":
            as_json = {"''": "'", "\\'": "'", '"': '\\"'}
            text = re.sub(r"""''|\\.|\"""", lambda found: as_json.get(found[0], found[0]), text)
        try:
            value: str = json.loads(f'"{text}"', strict=False)
            value.encode()  # Refuses half of a surrogate pair, which could not be printed.
        except ValueError:
            raise self._error(f"The string {self.token[:40]!a} has a bad escape.") from None
        self._take()
        return normalized(value)

    def _unexpected(self, description: str) -> DeductionError:
        if self.token in _UNSUPPORTED:
            return self._error(_UNSUPPORTED[self.token].format(self.token))
        rest = self.text[self.start : self.start + 20].partition("\n")[0]
        return self._error(
            f"Expected {description}, but found {repr(rest) if rest else 'the end'}."
        )

    def _error(self, message: str) -> DeductionError:
        return line_error(self._source, self.line, message)
