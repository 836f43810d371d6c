"""A table as Markdown, CSV or LaTeX. In each, a cell stays text and the notes go with it."""

import re

from ..io.export import csv_line
from .cells import cell_text, numeric_columns
from .tables import Table

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # After \\, these two would be read as its options.
    "*": "{*}",
    "–": "--",
}
_NEEDS_LUALATEX = (
    "% pdflatex may lack some of these characters. Compile with lualatex and a font that has\n"
    "% them, as docs/reports.md of cpg-toolkit shows.\n"
)


def markdown_text(text: object) -> str:
    # An underscore inside a word is safe as it is.
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", cell_text(text))


def as_markdown(table: Table, notes: list[str]) -> str:
    rule = ["---:" if numeric else "---" for numeric in numeric_columns(table.header, table.rows)]
    header, *rows = ([markdown_text(cell) for cell in row] for row in table.grid)
    lines = [f"| {' | '.join(row)} |\n" for row in [header, rule, *rows]]
    return "".join(lines + [f"\n{markdown_text(note)}\n" for note in notes])


def as_csv(table: Table, notes: list[str]) -> str:
    """Notes take a column, since a line of their own would not be a row."""

    def value(cell: object, is_numeric: bool) -> str | float:
        if is_numeric and re.fullmatch(r"[-+]\d+\.\d+", str(cell)):
            return float(str(cell))  # As text, its sign would get an apostrophe.
        return "" if cell == "-" else str(cell)

    numeric = numeric_columns(table.header, table.rows)
    header, *rows = (list(map(value, row, numeric)) for row in table.grid)
    if notes:
        header, rows = [*header, "Note"], [[*row, " ".join(notes)] for row in rows]
    return "".join(map(csv_line, [header, *rows]))


def as_latex(table: Table, notes: list[str]) -> str:
    """A `tabular` with the rules of the booktabs package."""

    def escaped(cell: object) -> str:
        # TeX would join two hyphens into a dash, and two commas into a quotation mark.
        parts = re.split(r"(?<=-)(?=-)|(?<=,)(?=,)", cell_text(cell))
        return r"\kern0pt".join(part.translate(str.maketrans(_LATEX)) for part in parts)

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in table.grid)
    columns = "".join(
        "r" if numeric else "l" for numeric in numeric_columns(table.header, table.rows)
    )
    feet = [rf"\multicolumn{{{len(columns)}}}{{l}}{{\footnotesize {escaped(n)}}} \\" for n in notes]
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    text = "\n".join([*lines, r"\bottomrule", *feet, r"\end{tabular}", ""])
    return _NEEDS_LUALATEX + text if re.search("[^\0-\xff]", text) else text


FORMATS = {".md": as_markdown, ".csv": as_csv, ".tex": as_latex}
