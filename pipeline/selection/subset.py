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
from .pool import Pool, drawn
from .teach import teach
from .without_grammar import without_grammar


@dataclass(frozen=True)
class Subset:
    strategy: str
    examples: tuple[Example, ...]  # Shortest first.
    adds: tuple[tuple[str, ...], ...]  # For each example, the types that none before it has.
    uncovered: tuple[str, ...]  # The training split's types that no example has.
    lower_bound: int | None  # No fewer rows have every type. Known to min-cover and teach.
    cover_is_smallest: bool | None  # Whether that was proved of the cover that they found.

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
            "cover_is_smallest": self.cover_is_smallest,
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
            data.get("cover_is_smallest"),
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
    lower_bound = is_smallest = None
    if strategy == "no-grammar" and query is None:
        if size:
            raise CPGError("The strategy no-grammar finds its own size.")
        found = tuple(without_grammar(pool))
        return Subset(strategy, found, ((),) * len(found), (), None, None)
    if query is not None:
        strategy, rows = "query", for_query(pool, query, size)
    elif strategy == "random":
        rows = pool.rows(drawn(pool.distinct(), size or len(new_types(pool)), seed))
    elif strategy == "new-types":
        rows = new_types(pool)
    elif strategy == "new-parses":
        rows = new_parses(pool)
    elif strategy == "all":
        rows = pool.rows(pool.distinct(labelled=True))
    else:
        cover, lower_bound = smallest_cover(pool)
        is_smallest = len(cover) == lower_bound
        rows = teach(pool, cover) if strategy == "teach" else cover
    if size and strategy not in ("query", "random"):
        rows = to_size(pool, rows, size)
    seen: set[str] = set()
    adds = []
    for row in rows:
        adds.append(tuple(name for name in row.types if name not in seen))
        seen.update(row.types)
    uncovered = tuple(sorted(pool.split.record["types"].keys() - seen))
    examples = tuple(row.example for row in rows)
    return Subset(strategy, examples, tuple(adds), uncovered, lower_bound, is_smallest)
