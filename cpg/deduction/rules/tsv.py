"""Reading facts from tab-separated files."""

import csv
import io
from collections.abc import Collection, Iterator

from cpg.deduction.rules.terms import Constants, Fact, Predicate
from cpg.errors import DataError, DeductionError
from cpg.files import StrPath, read_text

_TRUTH = {"true": True, "false": False}


def read_facts(path: StrPath, name: str | None, used: Collection[Predicate]) -> Iterator[Fact]:
    """Each row is a name (unless one is given), the arguments, and perhaps a weight.

    The number of arguments that the program uses tells whether the last cell is a weight.
    """
    lines = io.StringIO(read_text(path))
    rows = csv.reader(lines, delimiter="\t", skipinitialspace=True)
    constant = Constants().__getitem__
    shapes: dict[str, tuple[int, bool]] = {}
    line = 0
    try:
        for row in rows:
            line += 1
            if line != rows.line_num:
                raise DataError("A quotation mark is not closed.")
            while row and not row[-1].strip():
                row.pop()
            if not row:
                continue
            head = name or row.pop(0).strip()
            cells = tuple(map(constant, row))
            if "" in cells:
                raise DataError("A cell is empty.")
            if head not in shapes:
                shapes[head] = len(cells), _is_weighted(head, len(cells), used)
            width, weighted = shapes[head]
            if len(cells) != width:
                raise DataError(
                    f"{head} has {len(cells)} values here, but {width} in earlier rows."
                )
            if not weighted:
                yield head, cells, ":=", True, line
            elif not isinstance(weight := cells[-1], str):
                yield head, cells[:-1], ":=", weight, line
            elif weight.lower() in _TRUTH:
                yield head, cells[:-1], ":=", _TRUTH[weight.lower()], line
            else:
                raise DataError(
                    f"The weight {weight[:40]!r} is not a number such as 1234.5. "
                    "The file takes no header."
                )
    except csv.Error as problem:
        raise DataError(f"{path}, line {line + 1}: Cannot split the row: {problem}.") from None
    except (DataError, DeductionError) as problem:
        raise DataError(f"{path}, line {line}: {problem}") from None


def _is_weighted(name: str, width: int, used: Collection[Predicate]) -> bool:
    arities = sorted(arity for other, arity in used if other == name)
    if not arities:
        raise DataError(
            f"The program has no predicate {name[:40]!r}. Separate the cells with tabs, leave out "
            "any header, and start each row with a predicate, or name one as in NAME=FILE."
        )
    if width in arities and width - 1 in arities:
        raise DataError(
            f"The program uses {name} with both {width - 1} and {width} arguments, so the last "
            "cell may or may not be a weight. Rename one of them."
        )
    if width not in arities and width - 1 not in arities:
        raise DataError(
            f"{name} takes {arities[0]} arguments and perhaps a weight, separated by tabs, "
            f"but this row has {width} values."
        )
    return width not in arities
