"""Infinite sums of real numbers, by Newton's method (Etessami and Yannakakis 2009).

The nodes of a cycle satisfy polynomial equations x = f(x), and their sums are the least solution.
Iterating f cannot tell slow convergence from slow divergence. Newton's method can: from below, it
reaches the least solution, or else a point where the Jacobian's spectral radius is at least 1.
"""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph, linalg

from cpg.deduction.arithmetic import PRODUCTS, rounded
from cpg.deduction.cheapest import best
from cpg.deduction.hypergraph import Diverges, Hypergraph, Label, schedule, subgraph
from cpg.errors import LimitError

MAX_NEWTON_STEPS = 100  # At the very edge of divergence, a step gains one bit.
MAX_KRYLOV_STEPS = 1_000
_TOLERANCE = Decimal("1e-13")
_SURE_DIGITS = 18  # The last step, which is within the tolerance, adds at least five more.
# A sum that magnifies errors by more than this cannot be told from one that diverges. With x at
# 10 / 3 from an earlier cycle, y = 1 + 0.3 * x * y must not get a value from x's last digits.
_MAX_MAGNIFICATION = 1e18
_DENSE_SIZE = 30  # A program may have thousands of small cycles, and sparse set-up is slow.
_DIRECT_WORK = 10**10  # Nodes times bandwidth squared, which bounds the time to factorize.

_Vector = NDArray[np.float64]
_Entries = tuple[_Vector, tuple[NDArray[np.intp], NDArray[np.intp]]]  # Values, rows and columns.


def sum_cycle(
    graph: Hypergraph,
    weigh: Callable[[Label], Any],
    nodes: list[int],
    values: list[Any],
    logs: bool,
) -> None:
    """Fill in the values of a cycle's nodes, each of which must have a derivation."""
    place = {node: index for index, node in enumerate(nodes)}
    # Near divergence f(x) - x cancels almost entirely, so floats would leave half the digits wrong.
    with decimal.localcontext(PRODUCTS):
        system: Hypergraph = [[] for _ in nodes]
        for node, terms in zip(nodes, system):
            for label, tails in graph[node]:
                factor = _decimal(weigh(label), logs)
                for tail in tails:
                    if tail not in place:
                        factor *= _decimal(values[tail], logs)
                terms.append((factor, tuple(place[tail] for tail in tails if tail in place)))
        # A sum with mixed signs has one value, in any order, only if it converges absolutely.
        sizes: Hypergraph = [[(abs(factor), tails) for factor, tails in terms] for terms in system]
        sums = bounds = _newton(sizes, _lower_bound(sizes))
        if bounds and sizes != system:
            sums = _newton(system, [Decimal(0)] * len(nodes), bounds)
        if not sums or not bounds:
            raise Diverges("The sum diverges, or is too extreme to work out with floats.", nodes[0])
        # A later cycle on the edge of divergence would turn 1e-13 of error into 1e-6.
        exact = [Decimal(f"{value:.11e}") for value in sums]
        if [_evaluate(terms, exact) for terms in system] == exact:
            sums = exact
        else:
            sums = [rounded(x, bound.adjusted() - _SURE_DIGITS) for x, bound in zip(sums, bounds)]
        for node, value in zip(nodes, sums):
            values[node] = float(value.ln()) if logs else value


def _decimal(number: float | Decimal, logs: bool) -> Decimal:
    if logs:
        with decimal.localcontext(prec=15):  # The exponentials of log 0.1 and log 0.9 add up to 1.
            return Decimal(number).exp()
    return Decimal(number)


def _lower_bound(system: Hypergraph) -> list[Decimal]:
    """The value of one large derivation of each node."""
    x = [Decimal(0)] * len(system)
    tree = subgraph(best(system, lambda c: max(0, -_log(c)) if c else math.inf)[1])
    for node in schedule(tree):
        assert isinstance(node, int)
        x[node] = _evaluate(tree[node], x)
    return x


def _log(number: Decimal) -> float:
    exponent = number.adjusted()
    return exponent + math.log10(number.scaleb(-exponent))


def _evaluate(terms: list[tuple[Decimal, tuple[int, ...]]], x: list[Decimal]) -> Decimal:
    total = Decimal(0)
    for product, tails in terms:
        for tail in tails:
            product *= x[tail]
        total += product
    return total


def _newton(
    system: Hypergraph, x: list[Decimal], sizes: list[Decimal] | None = None
) -> list[Decimal] | None:
    """Solve x = f(x), or return None. `sizes` is the solution with every sign made positive."""
    for _ in range(MAX_NEWTON_STEPS):
        residual = [_evaluate(terms, x) - value for terms, value in zip(system, x)]
        if not any(residual) and not any(x):
            return x
        # In units of each node's size, floats hold the linear system whatever the magnitudes.
        units = [abs(size) or Decimal(1) for size in sizes or x]
        step = _step(system, x, residual, units, signed=bool(sizes))
        if step and all(abs(change) < _TOLERANCE * unit for change, unit in zip(step, units)):
            return [value + change for value, change in zip(x, step)]
        if not step:
            # In a long random walk, one derivation is 1e-1000 of the sum, and so a useless unit.
            # The nodes that are still far off then take the largest residual as their unit.
            far = [abs(r) for r, unit in zip(residual, units) if abs(r) * 10**6 > unit]
            floor = max(far, default=Decimal(0))
            step = _step(system, x, residual, [max(u, floor) for u in units], signed=bool(sizes))
        if not step:
            return None
        x = [value + change for value, change in zip(x, step)]
    return None


def _step(
    system: Hypergraph,
    x: list[Decimal],
    residual: list[Decimal],
    units: list[Decimal],
    signed: bool,
) -> list[Decimal] | None:
    """Solve (I - J) step = residual, unless J's spectral radius reaches 1 or floats overflow."""
    with np.errstate(all="ignore"):
        divide = _linear_solver(_jacobian_system(system, x, units), len(x))
        if not divide:
            return None
        magnification = divide(np.ones(len(x)))
        step = divide(np.array([float(r / unit) for r, unit in zip(residual, units)]))
    # Without signs, I - J maps a positive vector to all ones just when that radius is below 1.
    if not (signed or np.all(magnification > 0)) or not np.all(np.isfinite(step)):
        return None
    if np.all(np.abs(step) < float(_TOLERANCE)) and magnification.max() > _MAX_MAGNIFICATION:
        return None
    step[np.abs(step) < 1e-250] = 0  # Close to underflow, floats are too coarse to trust.
    return [Decimal(change) * unit for change, unit in zip(step, units)]


def _jacobian_system(system: Hypergraph, x: list[Decimal], units: list[Decimal]) -> _Entries:
    """I - J, where J is the Jacobian of f at x."""
    rows, columns, entries = [], [], []
    for head, terms in enumerate(system):
        row = {head: units[head]}
        for factor, tails in terms:
            for i, tail in enumerate(tails):
                slope = _evaluate([(factor * units[tail], tails[:i] + tails[i + 1 :])], x)
                row[tail] = row.get(tail, 0) - slope
        rows += [head] * len(row)
        columns += list(row)
        entries += [float(entry / units[head]) for entry in row.values()]
    return np.array(entries), (np.array(rows), np.array(columns))


def _linear_solver(entries: _Entries, size: int) -> Callable[[_Vector], _Vector] | None:
    """A solver for linear systems in this matrix, or None if it is singular.

    Factors stay sparse on long, thin graphs, and iteration is quick on the well-connected ones.
    """
    values, (rows, columns) = entries
    if size <= _DENSE_SIZE:
        dense = np.zeros((size, size))
        dense[rows, columns] = values
        try:
            return np.linalg.inv(dense).dot
        except np.linalg.LinAlgError:
            return None
    matrix = sparse.csr_array(entries)
    position = np.argsort(csgraph.reverse_cuthill_mckee(matrix))
    bandwidth = int(np.abs(position[rows] - position[columns]).max())
    if size * bandwidth**2 <= _DIRECT_WORK:
        try:
            return linalg.splu(matrix.tocsc(), diag_pivot_thresh=0).solve
        except RuntimeError:
            return None

    def iterate(vector: _Vector) -> _Vector:
        scale = np.abs(vector).max() or 1
        result, failed = linalg.gmres(
            matrix, vector / scale, rtol=1e-8, restart=50, maxiter=MAX_KRYLOV_STEPS // 50
        )
        if failed:
            raise LimitError(
                f"A sum over a cycle of {size:,} items diverges, or does not settle in "
                f"{MAX_KRYLOV_STEPS:,} steps."
            )
        return np.asarray(result * scale, dtype=np.float64)

    return iterate
