"""The mean of the rows about a point, weighted by a standard Gaussian kernel.

In general that is a sum over the rows. In the plane it comes from a grid instead, at a cost that
does not depend on their number. The kernel is a convolution of two narrower ones,

    exp(-|y - z|² / 2) ∝ ∫ exp(-|y - g|²) exp(-|g - z|²) dg,

and a sum over nodes g with spacing h gives that integral to 2 exp(-π² / 2h²), or 1e-13. So the
rows z are spread over the nodes once, and a point y gathers from the nodes around it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from clusterboard.algorithms.pair_moments import POINTS_AT_ONCE, add_kernel_sums, tiled_shares
from clusterboard.algorithms.powers import LOG2_E, exp2
from clusterboard.algorithms.tiles import ROWS, tiled
from clusterboard.geometry.arrays import Floats, aligned
from clusterboard.geometry.kernels import in_parallel, kernel

_PAIRS_PER_BLOCK = 1_000_000
_SPACING = 0.4
_WINDOW = 32  # Nodes further away have weights below exp(-36).
_MOST_NODES = 4_000_000

KernelMeans = Callable[[Floats], tuple[Floats, Floats]]
"""Widened points within the rows' range, to their means and to a multiple of their density."""


def kernel_means(rows: Floats, counts: Floats) -> KernelMeans:
    """The faster way to take means of these (n, d) rows, each of which occurs `counts` times."""
    if rows.shape[1] <= 2:
        plane = np.column_stack([rows, np.zeros(len(rows))])[:, :2].copy()
        corner = plane.min(axis=0) - _SPACING * (_WINDOW / 2 + 1)
        shape = (plane.max(axis=0) - corner) / _SPACING + _WINDOW / 2 + 3
        # The grid's error is a share of the kernel's width, which must not dwarf the rows.
        if shape.prod() <= _MOST_NODES and np.ptp(rows) > _SPACING:
            grid = np.zeros(shape.astype(np.int64))
            _spread(plane, counts, corner, np.empty((2, _WINDOW)), grid)
            return partial(_from_grid, grid, corner, rows.shape[1])
    return partial(_from_rows, tiled(rows), tiled_shares(counts))


def _from_rows(tiles: Floats, counts: Floats, points: Floats) -> tuple[Floats, Floats]:
    sums, totals = np.zeros(points.shape), np.zeros(len(points))
    size = max(_PAIRS_PER_BLOCK // counts.size, POINTS_AT_ONCE)

    def add_up(first: int) -> None:
        block, work = slice(first, first + size), aligned(POINTS_AT_ONCE, ROWS)
        add_kernel_sums(tiles, counts, tiles, points[block], work, sums[block], totals[block])

    in_parallel(add_up, range(0, len(points), size))
    # Under a kernel narrower than the rows' rounding, a point can lose sight of its own row.
    return np.divide(sums, totals[:, None], out=points.copy(), where=totals[:, None] > 0), totals


def _from_grid(grid: Floats, corner: Floats, d: int, points: Floats) -> tuple[Floats, Floats]:
    means, totals = points.copy(), np.empty(len(points))
    _gather(grid, corner, np.empty((2, _WINDOW)), means, totals)
    means[:, d:] = 0
    return means, totals


@kernel(fastmath={"contract"}, forceinline=True)
def _window(place: float, weights: Floats, axis: int) -> tuple[np.uint64, float]:
    """Weigh the nodes about a place on one axis. Returns the first node, and its offset."""
    first = int(place / _SPACING) - _WINDOW // 2 + 1
    offset = first * _SPACING - place
    for i in range(weights.shape[1]):
        weights[axis, i] = exp2(-LOG2_E * (offset + i * _SPACING) ** 2)
    return np.uint64(first), offset


@kernel(fastmath={"contract"})
def _spread(rows: Floats, counts: Floats, corner: Floats, weights: Floats, grid: Floats) -> None:
    for p in range(len(rows)):
        top, _ = _window(rows[p, 0] - corner[0], weights, 0)
        left, _ = _window(rows[p, 1] - corner[1], weights, 1)
        for i in range(weights.shape[1]):
            weight = counts[p] * weights[0, i]
            for j in range(weights.shape[1]):
                grid[top + np.uint64(i), left + np.uint64(j)] += weight * weights[1, j]


@kernel(fastmath={"contract", "reassoc"})
def _weigh_nodes(
    grid: Floats, top: np.uint64, left: np.uint64, weights: Floats
) -> tuple[float, float, float]:
    """The sums over a window of its weights, and of those times a node's row and its column."""
    total = down = across = 0.0
    for j in range(weights.shape[1]):
        column = moment = 0.0
        for i in range(_WINDOW):
            node = weights[0, i] * grid[top + np.uint64(i), left + np.uint64(j)]
            column += node
            moment += i * node
        total += weights[1, j] * column
        down += weights[1, j] * moment
        across += weights[1, j] * column * j
    return total, down, across


@kernel()
def _gather(grid: Floats, corner: Floats, weights: Floats, points: Floats, totals: Floats) -> None:
    """Move each point to its mean of the rows, which is twice as far as its mean of the nodes."""
    for p in range(len(points)):
        top, above = _window(points[p, 0] - corner[0], weights, 0)
        left, before = _window(points[p, 1] - corner[1], weights, 1)
        totals[p], down, across = _weigh_nodes(grid, top, left, weights)
        points[p, 0] += 2 * (above + _SPACING * down / totals[p])
        points[p, 1] += 2 * (before + _SPACING * across / totals[p])
