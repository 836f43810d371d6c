"""Choosing a teaching subset, by any strategy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cpg.errors import CPGError
from cpg.example import Example

from ..tasks.schema import STRATEGIES
from ..tasks.task import Task
from ..workspace.workspace import Workspace
from .budget import for_query, to_size
from .covers import new_parses, new_types, smallest_cover
from .pool import Pool, Row, drawn
from .teach import teach


@dataclass(frozen=True)
class Subset:
    strategy: str
    examples: tuple[Example, ...]  # Shortest first.
    adds: tuple[tuple[str, ...], ...]  # For each example, the types that none before it has.
    uncovered: tuple[str, ...]  # The training split's types that no example has.
    lower_bound: int | None  # No fewer rows have every type. Known to min-cover and teach.

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def __len__(self) -> int:
        return len(self.examples)

    def to_dict(self) -> dict[str, Any]:
        rows = [row._asdict() | {"adds": adds} for row, adds in zip(self.examples, self.adds)]
        return {
            "strategy": self.strategy,
            "count": len(rows),
            "lower_bound": self.lower_bound,
            "uncovered": self.uncovered,
            "examples": rows,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Subset":
        return cls(
            data["strategy"],
            tuple(Example(*(row[key] for key in Example._fields)) for row in data["examples"]),
            tuple(tuple(row["adds"]) for row in data["examples"]),
            tuple(data["uncovered"]),
            data["lower_bound"],
        )


def select(
    task: Task,
    space: Workspace,
    strategy: str,
    *,
    size: int | None = None,
    seed: int = 0,
    query: str | None = None,
) -> Subset:
    check_strategy(strategy)  # Before a build that may be long.
    return choose(Pool(task, space), strategy, size=size, seed=seed, query=query)


def check_strategy(strategy: str) -> None:
    if strategy not in STRATEGIES:
        raise CPGError(f"There is no strategy {strategy!r}. Choose from {', '.join(STRATEGIES)}.")


def choose(
    pool: Pool, strategy: str, *, size: int | None = None, seed: int = 0, query: str | None = None
) -> Subset:
    """`size` cuts or fills the strategy's rows. A `query` takes the place of the strategy."""
    check_strategy(strategy)
    if size is not None and size < 1:
        raise CPGError(f"The size must be at least 1, not {size}.")
    smallest: list[Row] = []
    if query is not None:
        strategy, rows = "query", for_query(pool, query, size)
    elif strategy == "random":
        rows = pool.rows(drawn(pool.distinct(), size or len(new_types(pool)), seed))
    else:
        if strategy in ("min-cover", "teach"):
            smallest = smallest_cover(pool)
        rows = {
            "new-types": lambda: new_types(pool),
            "new-parses": lambda: new_parses(pool),
            "min-cover": lambda: smallest,
            "teach": lambda: teach(pool, smallest),
            "all": lambda: pool.rows(pool.distinct(labelled=True)),
        }[strategy]()
        rows = to_size(pool, rows, size) if size else rows
    seen: set[str] = set()
    adds = []
    for row in rows:
        adds.append(tuple(name for name in row.types if name not in seen))
        seen.update(row.types)
    uncovered = tuple(sorted(pool.split.record["types"].keys() - seen))
    examples = tuple(row.example for row in rows)
    return Subset(strategy, examples, tuple(adds), uncovered, len(smallest) or None)
