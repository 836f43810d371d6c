"""Minimum set cover, as an integer program."""

from collections.abc import Hashable, Iterable, Sequence


def min_cover(
    sets: Sequence[Iterable[Hashable]], sizes: Sequence[float] | None = None
) -> list[int]:
    """The indices of the fewest sets that cover their union; of those, the smallest in size."""
    import numpy as np
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csc_array

    elements: dict[Hashable, int] = {}
    cells = [
        (elements.setdefault(element, len(elements)), column)
        for column, members in enumerate(sets)
        for element in members
    ]
    if not cells:
        return []
    rows, columns = np.array(cells, dtype=np.int32).T
    matrix = csc_array((np.ones(len(cells)), (rows, columns)), shape=(len(elements), len(sets)))
    cost = np.ones(len(sets))
    if sizes is not None:  # Scaled so that all of the sizes together weigh less than one set.
        cost += np.array(sizes) / (max(sizes) * len(elements) + 1)
    result = milp(
        cost,
        constraints=LinearConstraint(matrix, lb=1),
        integrality=np.ones(len(sets), dtype=int),
        options={"mip_rel_gap": 0},
    )
    assert result.x is not None, "Taking every set is always a cover."
    return [int(column) for column in np.flatnonzero(result.x > 0.5)]
