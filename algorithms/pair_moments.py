"""Gaussian-weighted sums over all ordered pairs of points, each point with itself included.

For a pair, v is the difference of the points, t = |v|², and the weight is exp(-t/2) times the
shares of the two points.
"""

from itertools import permutations

import numpy as np

from clusterboard.algorithms.powers import LOG2_E, exp2
from clusterboard.algorithms.tiles import (
    EUCLIDEAN,
    ROWS,
    add_weighted_rows,
    dot,
    tile_distances,
    tiled,
    widened,
)
from clusterboard.geometry.arrays import Floats, aligned
from clusterboard.geometry.kernels import in_parallel, kernel

POINTS_AT_ONCE = 8


def tiled_shares(shares: Floats) -> Floats:
    """A value per row as (tiles, ROWS), with 0 for the padding."""
    return np.append(shares, np.zeros(-len(shares) % ROWS)).reshape(-1, ROWS)


@kernel(fastmath={"contract"})
def add_kernel_sums(
    tiles: Floats,
    shares: Floats,
    values: Floats,
    points: Floats,
    work: Floats,
    sums: Floats,
    totals: Floats,
) -> None:
    """Add up the rows' tiled `values` about each point, weighted by their shares and exp(-t/2)."""
    for t in range(len(tiles)):
        for first in range(0, len(points), len(work)):
            last = min(first + len(work), len(points))
            tile_distances(tiles[t], points[first:last], EUCLIDEAN, work)
            for p in range(last - first):
                for i in range(work.shape[1]):
                    work[p, i] = shares[t, i] * exp2(-0.5 * LOG2_E * work[p, i])
            add_weighted_rows(values[t], work, sums[first:last], totals[first:last])


def sixth_derivative(points: Floats, shares: Floats) -> float:
    """The weighted sum of Δ³exp(-t/2) / exp(-t/2), a cubic in t."""
    tiles, wide, tile_shares = tiled(points), widened(points), tiled_shares(shares)

    def add_up(first: int) -> float:
        block, work = slice(first * ROWS, (first + 1) * ROWS), aligned(POINTS_AT_ONCE, ROWS)
        later = tiles[first:], tile_shares[first:]
        return _add_cubics(*later, wide[block], points.shape[1], work)

    return float(sum(in_parallel(add_up, range(len(tiles)))))


@kernel(fastmath={"contract"}, forceinline=True)
def _cubic_term(t: float, d: int) -> float:
    cubic = ((t - 3 * (d + 4)) * t + 3 * (d + 2) * (d + 4)) * t - d * (d + 2) * (d + 4)
    return cubic * exp2(-0.5 * LOG2_E * t)


@kernel()
def _add_cubics(tiles: Floats, shares: Floats, points: Floats, d: int, work: Floats) -> float:
    """The sum over the pairs of `points`, which are the first tile, with all the tiles."""
    total = 0.0
    for other in range(len(tiles)):
        for first in range(0, len(points), len(work)):
            some = points[first : first + len(work)]
            tile_distances(tiles[other], some, EUCLIDEAN, work)
            for p in range(len(some)):
                for i in range(work.shape[1]):
                    work[p, i] = _cubic_term(work[p, i], d)
                total += (2 if other else 1) * shares[0, first + p] * dot(work[p], shares[other])
    return total


def fourth_moments(points: Floats, shares: Floats) -> tuple[float, Floats, Floats]:
    """The weighted sums of 1, of v ⊗ v (d, d) and of v ⊗ v ⊗ v ⊗ v (d, d, d, d).

    With v = x - y expanded, each term has a factor of degree two at most in one of the points. So
    one pass gathers, about each x, the weighted sums of 1, y and y ⊗ y, and the rest is O(n).
    """
    n, d = points.shape
    a, b = np.triu_indices(d)
    place = np.empty((d, d), dtype=np.int64)
    place[a, b] = place[b, a] = np.arange(len(a))
    squares = points[:, a] * points[:, b]
    tiles, wide, tile_shares = tiled(points), widened(points), tiled_shares(shares)
    values = tiled(np.hstack([points, squares]))
    sums, totals = np.zeros((n, values.shape[1])), np.zeros(n)

    def add_up(first: int) -> None:
        block, work = slice(first, first + ROWS), aligned(POINTS_AT_ONCE, ROWS)
        add_kernel_sums(tiles, tile_shares, values, wide[block], work, sums[block], totals[block])

    in_parallel(add_up, range(0, n, ROWS))
    sums, totals = sums * shares[:, None], totals * shares
    y, yy = sums[:, :d], sums[:, d : d + len(a)]
    xx, xy = squares * totals[:, None], points[:, a] * y[:, b] + y[:, a] * points[:, b]
    second = (2 * xx - xy).sum(axis=0)[place]
    # Up to the order of the factors, the sum of v⁴ is that of 2 x⁴ - 8 x³ y + 6 x² y².
    unordered = (squares.T @ (2 * xx - 4 * xy + 6 * yy))[place[:, :, None, None], place]
    orders = list(permutations(range(4)))
    fourth: Floats = sum(map(unordered.transpose, orders), np.zeros(1)) / len(orders)
    return float(totals.sum()), second, fourth
