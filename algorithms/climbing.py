"""Mean shift's ascent of a Gaussian kernel density, in coordinates where the kernel is standard."""

from functools import partial
from typing import NamedTuple

import numpy as np

from clusterboard.algorithms.pair_moments import gaussian_weights, tiled_shares
from clusterboard.algorithms.tiles import ROWS, add_weighted_rows, tiled, widened
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import in_parallel, kernel

MOST_SWEEPS = 399
# In kernel widths. The bandwidth itself matches that of R's ks to about 1e-4.
_SAME_PATH = 1e-4
_AT_REST = 1e-6
_TIDY_EVERY = 3
_PAIRS_PER_BLOCK = 250_000
_POINTS_AT_ONCE = 8


class Ascent(NamedTuple):
    """Point i ended at `ends[paths[i]]`, where the density is proportional to `heights`."""

    ends: Floats
    paths: Ints
    heights: Floats
    n_iter: int
    converged: bool


def climb(points: Floats, counts: Ints, root: Floats, tolerance: float) -> Ascent:
    """Move all points uphill until none steps further than `tolerance`.

    Steps and end points are in the data's coordinates, `points @ root`. Points that have met go on
    as one, and points that have come to rest are not visited again.
    """
    shift = partial(_shift, tiled(points), tiled_shares(counts.astype(np.float64)))
    ends, heights = widened(points), np.empty(len(points))
    to_data = widened(root.T).T
    cell = min(_SAME_PATH, tolerance / np.linalg.norm(root, axis=0).min())
    leaders, moving = np.arange(len(points)), np.arange(len(points))
    for n_iter in range(1, MOST_SWEEPS + 1):
        before = ends[moving]
        after, heights[moving] = shift(before)
        ends[moving] = after
        steps = after - before
        lengths = _squared_lengths(steps @ to_data)
        converged = bool(lengths.max() <= tolerance**2)
        if converged:
            break
        if n_iter % _TIDY_EVERY == 1:
            restless = (lengths > (tolerance / 100) ** 2) | (_squared_lengths(steps) > _AT_REST**2)
            moving = _merge(ends, moving[restless], cell, leaders)
    _merge(ends, np.flatnonzero(leaders == np.arange(len(points))), cell, leaders)
    while (leaders[leaders] != leaders).any():
        leaders = leaders[leaders]
    kept, paths = np.unique(leaders, return_inverse=True)
    return Ascent(ends[kept] @ to_data, paths, heights[kept], n_iter, converged)


def _squared_lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return lengths


def _merge(ends: Floats, among: Ints, cell: float, leaders: Ints) -> Ints:
    """Make the points of a grid cell follow the first of them. Returns those that lead."""
    cells = np.rint(ends[among] / cell)
    order = np.lexsort(cells.T)
    cells, among = cells[order], among[order]
    first = np.append(True, (cells[1:] != cells[:-1]).any(axis=1))
    leaders[among] = among[first][np.cumsum(first) - 1]
    return among[first]


def _shift(tiles: Floats, counts: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The kernel-weighted mean of the rows about each point, and the sum of the weights."""
    sums, totals = np.zeros(points.shape), np.zeros(len(points))
    size = max(_PAIRS_PER_BLOCK // counts.size, _POINTS_AT_ONCE)

    def add_up(first: int) -> None:
        block, work = slice(first, first + size), np.empty((_POINTS_AT_ONCE, ROWS))
        _add_neighbours(tiles, counts, points[block], work, sums[block], totals[block])

    in_parallel(add_up, range(0, len(points), size))
    return sums / totals[:, None], totals


@kernel()
def _add_neighbours(
    tiles: Floats, counts: Floats, points: Floats, work: Floats, sums: Floats, totals: Floats
) -> None:
    for t in range(len(tiles)):
        for first in range(0, len(points), len(work)):
            last = first + len(work)
            gaussian_weights(tiles[t], counts[t], points[first:last], work)
            add_weighted_rows(tiles[t], work, sums[first:last], totals[first:last])
