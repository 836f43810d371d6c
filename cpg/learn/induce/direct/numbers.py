"""A grammar for rows whose outputs are whole numbers, such as `two hundred and five` for `205`.

Number names are built in one way in most languages: the word of greatest value is
multiplied by what stands before it, and what stands after it is added. So only the words' values
are searched for, and the types follow from their order.
"""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from cpg.grammar.lexicon import Lexicon
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.direct.number_values import MOST_DIGITS, Values, find_values
from cpg.learn.induce.drafts.naming import Names, block, identifier, lark_file, quoted
from cpg.learn.induce.drafts.writing import Draft
from cpg.learn.induce.rows import Row, is_number
from cpg.programs.copy.program import Computed, Program, Template, Term

_MOST_WORDS = 300
_NEARLY_ALL = 0.9

_PROGRAMS: dict[str, Program] = {
    "number": Template((0,)),
    "sum": Template((Computed((Term(1, (0,)), Term(1, (1,)))),)),
    "product": Template((Computed((Term(1, (0, 1)),)),)),
}


def are_number_names(rows: list[Row]) -> bool:
    named = [row for row in rows if _target(row) is not None and not any(map(is_number, row.words))]
    words = {word for row in named for word in row.words}
    return len(named) >= _NEARLY_ALL * len(rows) and len(words) <= _MOST_WORDS


def _target(row: Row) -> int | None:
    text = row.example.output
    return int(text) if text.isascii() and text.isdigit() and len(text) <= MOST_DIGITS else None


def find_grammar(rows: list[Row], clock: Clock) -> tuple[Draft, list[Row]]:
    """The grammar, and the rows that it explains."""
    targets = {row: target for row in rows if (target := _target(row)) is not None}
    values, explained = find_values(targets, clock)
    if len({values.get(word, 0) for row in explained for word in row.words} - {0}) < 2:
        return Draft("", {}, {}, {}), []
    return _write(explained, values), explained


class _Level(NamedTuple):
    """Words of neighbouring values that combine in the same way."""

    words: list[str]
    factor: int  # The greatest value seen in what multiplies them, or 0.
    addend: int  # The greatest value that may be in what is added to them, or 0.


def _levels(rows: list[Row], values: Values) -> list[_Level]:
    factors: dict[int, int] = defaultdict(int)
    addends: dict[int, int] = defaultdict(int)

    def visit(name: list[int]) -> int:
        if not name:
            return 0
        at = name.index(head := max(name))
        factors[head] = max(factors[head], visit(name[:at]))
        addends[head] = max(addends[head], visit(name[at + 1 :]))
        return head

    for row in rows:
        visit([values[word] for word in row.words if word in values])
    seen = dict.fromkeys(word for row in rows for word in row.words if word in values)

    def kind(word: str) -> tuple[int, ...]:
        value = values[word]
        return len(str(value)), value % 10 == 0, value if factors[value] else 0

    levels = []
    for (digits, *_), group in groupby(sorted(seen, key=values.__getitem__), kind):
        words = list(group)
        addend = max(addends[values[word]] for word in words)
        if addend:  # Rows seldom show `a million and five`, but any shorter number may follow.
            addend = max(addend, 10 ** (digits - 1) - 1)
        levels.append(_Level(words, factors[values[words[0]]], addend))
    return levels


def _optional_words(rows: list[Row], values: Values) -> dict[str, str]:
    """Words with no value may stand before a name, after it, or between any two of its parts."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        runs = [list(run) for _, run in groupby(row.words, values.__contains__)]
        places = {len(runs) - 1: "after", 0: "before"}
        for at, run in enumerate(runs):
            if run[0] not in values:
                found[places.get(at, "between")][" ".join(map(quoted, run))] = None
    return {place: f"[{' | '.join(own)}]" for place, own in found.items()}


def _write(rows: list[Row], values: Values) -> Draft:
    levels, optional, names = _levels(rows, values), _optional_words(rows, values), Names()
    between = f" {optional.pop('between')} " if "between" in optional else " "
    top = "number" if optional else "start"
    lexicon: Lexicon = {}
    types: list[tuple[int, str]] = []  # Each with the least value of its own words.
    blocks, zero = [], []

    def up_to(value: int) -> str:
        return next((name for least, name in reversed(types) if least <= value), types[0][1])

    def name_of(word: str) -> str:
        return identifier([word]) or str(values[word])

    for words, factor, addend in levels:
        name = name_of(words[0])
        head = names.fresh(f"like_{name}".upper())
        lexicon[head] = {word: str(values[word]) for word in words}
        if factor and types:
            word_class, head = head, names.fresh(f"times_{name}")
            product = f"{up_to(factor)}{between}{word_class}", "product"
            blocks.append(block(head, [(word_class, ""), product]))
        own = top if words is levels[-1].words else names.fresh(f"up_to_{name_of(words[-1])}")
        rules = [*((name, "") for _, name in types[-1:]), (head, "")]
        if addend and types:
            rules.append((f"{head}{between}{up_to(addend)}", "sum"))
        if not values[words[0]]:  # Zero is part of no other number.
            zero = [(head, "")]
            continue
        if own == top:
            rules += zero
        blocks.append(block(own, rules))
        types.append((values[words[0]], own))
    if optional:
        body = [optional.get("before"), top, optional.get("after")]
        blocks.append(f"start: {' '.join(filter(None, body))} -> number")
    declared = f"// The lexicon gives each word's value.\n%declare {' '.join(lexicon)}"
    return Draft(lark_file(*reversed(blocks), declared), lexicon, {}, _PROGRAMS)
