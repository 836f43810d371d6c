"""A grammar for rows whose numbers are computed, such as `2 hours 5 minutes` for `7500`.

No token of the output belongs to one number of the input, so outputs say nothing about phrases.
Each form of sentence is a rule, and the exact learner finds its formula.
"""

from collections import defaultdict

from cpg.learn.induce.drafts.classes import number_pattern
from cpg.learn.induce.drafts.naming import block, lark_file, named_rules
from cpg.learn.induce.drafts.writing import Draft
from cpg.learn.induce.rows import Pattern, Row, is_number

_MOST_FORMS = 60
_FEWEST_ROWS = 3  # Of a form. Two numbers fit any two rows.
_FEW_VALUES = 31  # So few, like hours or days, are each linked to their number.
_LEAST_COMPUTED = 0.4
_NEARLY_ALL = 0.9


def are_formulas(rows: list[Row]) -> bool:
    """Whether the sentences have few forms, and their outputs many numbers that are no copies."""
    forms = _forms(rows)
    if len(forms) > _MOST_FORMS or sum(map(len, forms.values())) < _NEARLY_ALL * len(rows):
        return False
    computed = []
    for own in forms.values():
        new = [_numbers(row.tokens) - _numbers(row.words) for row in own]
        if len(set(new)) > len(own) / 2:
            computed += new
    return len(computed) >= _LEAST_COMPUTED * len(rows) and len(set(computed)) > _FEW_VALUES


def _numbers(tokens: tuple[str, ...]) -> frozenset[float]:
    return frozenset(float(token) for token in tokens if is_number(token))


def _forms(rows: list[Row]) -> dict[Pattern, list[Row]]:
    forms: dict[Pattern, list[Row]] = defaultdict(list)
    for row in rows:
        forms[tuple(None if is_number(word) else word for word in row.words)].append(row)
    return {form: own for form, own in forms.items() if len(own) >= _FEWEST_ROWS}


def find_grammar(rows: list[Row]) -> tuple[Draft, list[Row]]:
    """The grammar, and the rows that it parses."""
    forms = _forms(rows)
    parsed = [row for own in forms.values() for row in own]
    pattern = number_pattern([word for row in parsed for word in row.words if is_number(word)])
    text = lark_file(block("start", named_rules(forms, "NUMBER")), f"NUMBER: /{pattern}/")
    return Draft(text, {}, {}, {}), parsed
