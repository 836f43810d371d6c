"""Reading facts from tab-separated files and workbooks."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache

from cpg.deduction.rules.terms import (
    NUMBER,
    Constant,
    Fact,
    Predicate,
    as_argument,
    composed,
    read_number,
)
from cpg.deduction.semirings import Weight
from cpg.errors import DataError, DeductionError
from cpg.files import StrPath
from cpg.tables import QUOTED_TSV, read_rows, require_text


class Cells(dict[str, Constant]):
    """The argument for each cell seen: a number if that prints as the cell does, or else text."""

    def __init__(self) -> None:
        self.numerals: set[str] = set()  # The cells that look like numbers but are text, as 007 is.

    def __missing__(self, cell: str) -> Constant:
        if not cell:
            raise DataError("A cell is empty.")
        if "\n" in cell:
            raise DataError("A quotation mark is not closed on its line.")
        value: Constant = composed(cell)
        if NUMBER.fullmatch(cell):
            with suppress(DeductionError):  # An identifier such as 1e999 is too large a number.
                value = as_argument(read_number(cell))
            if value == cell or str(value) != cell:
                value = cell
                self.numerals.add(cell)
        self[cell] = value
        return value


def read_facts(
    path: StrPath, name: str | None, used: Collection[Predicate], cells: Cells
) -> Iterator[Fact]:
    """Each row is a name (unless one is given), the arguments, and perhaps a weight.

    The number of arguments that the program uses tells whether the last cell is a weight.
    """
    constant = cells.__getitem__
    shapes: dict[str, tuple[int, bool]] = {}  # Each name's width, and whether it has weights.
    for line, row in read_rows(path, [QUOTED_TSV]):
        require_text(row, path, line)
        while not row[-1]:
            row.pop()
        try:
            head = name or row.pop(0)
            if head not in shapes:
                shapes[head] = len(row), _is_weighted(head, len(row), used)
            width, weighted = shapes[head]
            if len(row) != width:
                raise DataError(f"{head} has {len(row)} values here, but {width} in earlier rows.")
            weight = _weight(row.pop()) if weighted else True
            yield head, tuple(map(constant, row)), ":=", weight, line
        except (DataError, DeductionError) as problem:
            raise DataError(f"{path}, line {line}: {problem}") from None


@lru_cache(maxsize=4096)
def _weight(text: str) -> Weight:
    if NUMBER.fullmatch(text):
        return read_number(text)
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    raise DataError(
        f"The weight {text[:40]!r} is not a number such as 1234.5. The file takes no header."
    )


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
