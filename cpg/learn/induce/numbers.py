"""A grammar for rows whose outputs are whole numbers, such as `two hundred and five` for `205`.

Number names are built in one way in most languages: the word of greatest value is
multiplied by what stands before it, and what stands after it is added. So only the words' values
are searched for, and the types follow from their order.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from cpg.grammar.lexicon import Lexicon
from cpg.learn.induce.clock import Clock
from cpg.learn.induce.drafts.naming import Names, block, identifier, quoted
from cpg.learn.induce.drafts.writing import IGNORE_SPACES, Draft
from cpg.learn.induce.rows import Row, is_number, is_punctuation
from cpg.programs.copy.program import Computed, Program, Template, Term

_MOST_DIGITS = 18
_CANDIDATES = [*range(100), *range(200, 1000, 100), *(10**k for k in range(2, _MOST_DIGITS))]
_LEAST_SHARES = (0.5, 0.8, 0.3)  # One for each attempt.
_SWEEPS = 3
_NEIGHBOURS = 60
_ROWS_A_WORD = 30
_MOST_WORDS = 300
_NEARLY_ALL = 0.9

_PROGRAMS: dict[str, Program] = {
    "number": Template((0,)),
    "sum": Template((Computed((Term(1, (0,)), Term(1, (1,)))),)),
    "product": Template((Computed((Term(1, (0, 1)),)),)),
}

_Values = dict[str, int]  # A word that is missing, such as `and`, has no value.


def are_number_names(rows: list[Row]) -> bool:
    named = [row for row in rows if _target(row) is not None and not any(map(is_number, row.words))]
    words = {word for row in named for word in row.words}
    return len(named) >= _NEARLY_ALL * len(rows) and len(words) <= _MOST_WORDS


def _target(row: Row) -> int | None:
    text = row.example.output
    return int(text) if text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS else None


def find_grammar(rows: list[Row], clock: Clock) -> tuple[Draft, list[Row]]:
    """The grammar, and the rows that it explains."""
    pairs = {row: target for row in rows if (target := _target(row)) is not None}
    values: _Values = {}
    explained: list[Row] = []
    for least_share in _LEAST_SHARES:
        found = _find_values(pairs, least_share, clock)
        right = [row for row in pairs if _suffix_values(row.words, found)[-1:] == [pairs[row]]]
        if len(right) > len(explained):
            values, explained = found, right
        if len(explained) == len(pairs):
            break
    if len({values.get(word, 0) for row in explained for word in row.words} - {0}) < 2:
        return Draft("", {}, {}, {}), []
    return _write(explained, values), explained


def _suffix_values(words: Sequence[str], values: _Values) -> list[int]:
    """The value of each end of the name, from the last word to the whole."""
    found = []
    above: list[int] = []  # The greater words to the right, whose factor this word is part of.
    total = last = 0
    scale = 1
    for word in reversed(words):
        if (value := values.get(word)) is None:
            continue
        if above and value >= above[-1]:
            total += last
        while above and value >= above[-1]:
            scale //= above.pop()
        last = value * scale
        found.append(total + last)
        if value:
            above.append(value)
            scale *= value
    return found


def _find_values(pairs: dict[Row, int], least_share: float, clock: Clock) -> _Values:
    """The end of a name gives the last digits, so the words are settled from the right."""
    values: _Values = {}
    names = {row: [word for word in row.words if not is_punctuation(word)] for row in pairs}

    def score(row: Row) -> int:
        digits, suffixes = str(pairs[row]), _suffix_values(names[row], values)
        if suffixes and suffixes[-1] == pairs[row]:
            return len(digits) + 2
        return max([len(text) for text in map(str, suffixes) if digits.endswith(text)], default=0)

    def settle(word: str, rows: list[Row], least_share: float) -> None:
        """Give the word its best value, or none unless that helps this share of the rows."""
        clock.check()
        rows = rows[:: len(rows) // _ROWS_A_WORD + 1]
        values.pop(word, None)
        without = list(map(score, rows))
        scores = {}
        for value in _CANDIDATES:
            values[word] = value
            scores[value] = list(map(score, rows))
        values[word] = best = max(scores, key=lambda value: sum(scores[value]))
        helped = sum(new > old for new, old in zip(scores[best], without))
        if sum(scores[best]) <= sum(without) or helped < least_share * len(rows):
            del values[word]

    settled: list[str] = []
    endings = Counter(name[-1] for name in names.values() if name)
    endings = Counter({word: count for word, count in endings.items() if count > 0.03 * len(pairs)})
    while True:
        waiting: dict[str, list[Row]] = defaultdict(list)
        for row in pairs:
            if unknown := [word for word in names[row] if word not in settled]:
                waiting[unknown[-1]].append(row)
        if not waiting:
            break
        word = max(waiting, key=lambda word: (endings[word], len(waiting[word])))
        settle(word, waiting[word], least_share)
        settled.append(word)
    counts = Counter(each for row in pairs for each in pairwise(names[row]))
    neighbours = [
        each for (a, b), _ in counts.most_common(_NEIGHBOURS) for each in ((a, b), (b, a))
    ]
    # A word that was settled before its neighbours may have been given only part of its value.
    for _ in range(_SWEEPS):
        before = dict(values)
        # In `hundred and`, the word that was settled first took the other's value.
        for word, other in neighbours:
            if word not in values and other in values:
                total = sum(map(score, pairs))
                values[word] = values.pop(other)
                if sum(map(score, pairs)) <= total:
                    values[other] = values.pop(word)
        for word in reversed(settled):
            own = [row for row in pairs if word in row.words]
            if sum(score(row) > len(str(pairs[row])) for row in own) < _NEARLY_ALL * len(own):
                settle(word, own, 0.1)
        if values == before:
            break
    # `a million` would be right without `a`, which is all the same a factor of one.
    for word in dict.fromkeys(name[0] for name in names.values() if name[1:]):
        if word not in values:
            total = sum(map(score, pairs))
            values[word] = 1
            if sum(map(score, pairs)) < total:
                del values[word]
    return values


class _Level(NamedTuple):
    """Words of neighbouring values that combine in the same way."""

    words: list[str]
    factor: int  # The greatest value seen in what multiplies them, or 0.
    addend: int  # The greatest value that may be in what is added to them, or 0.


def _levels(rows: list[Row], values: _Values) -> list[_Level]:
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


def _write(rows: list[Row], values: _Values) -> Draft:
    levels, names = _levels(rows, values), Names()
    # Words with no value may stand before a name, after it, or between any two of its parts.
    fillers: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        runs = [list(run) for _, run in groupby(row.words, values.__contains__)]
        for at, run in enumerate(runs):
            if run[0] not in values:
                place = "before" if not at else "after" if at == len(runs) - 1 else "between"
                fillers[place][" ".join(map(quoted, run))] = None
    optional = {place: f"[{' | '.join(own)}]" for place, own in fillers.items()}
    between = f" {optional.pop('between')} " if "between" in optional else " "
    top = "number" if optional else "start"
    lexicon: Lexicon = {}
    types: list[tuple[int, str]] = []  # Each with the least value of its own words.
    blocks, zero = [], []

    def up_to(value: int) -> str:
        return next((name for least, name in reversed(types) if least <= value), types[0][1])

    for words, factor, addend in levels:
        name = identifier([words[0]]) or str(values[words[0]])
        head = names.fresh(f"like_{name}".upper())
        lexicon[head] = {word: str(values[word]) for word in words}
        if factor and types:
            word_class, head = head, names.fresh(f"times_{name}")
            product = f"{up_to(factor)}{between}{word_class}", "product"
            blocks.append(block(head, [(word_class, ""), product]))
        own = (
            top
            if words is levels[-1].words
            else names.fresh(f"up_to_{identifier([words[-1]]) or values[words[-1]]}")
        )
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
    return Draft("\n\n".join([*reversed(blocks), declared, IGNORE_SPACES]), lexicon, {}, _PROGRAMS)
