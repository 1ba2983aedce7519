"""Gaussian-weighted sums over all ordered pairs of points, each point with itself included.

For a pair, v is the difference of the points, t = |v|², and the weight is exp(-t/2) times the
shares of the two points. Every summand is even in v, so pairs of tiles are visited once.
"""

import numpy as np

from clusterboard.algorithms.powers import LOG2_E, exp2
from clusterboard.algorithms.tiles import (
    EUCLIDEAN,
    ROWS,
    add_weighted_rows,
    tile_distances,
    tiled,
    widened,
)
from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.kernels import in_parallel, kernel


def tiled_shares(shares: Floats) -> Floats:
    """A value per row as (tiles, ROWS), with 0 for the padding."""
    return np.append(shares, np.zeros(-len(shares) % ROWS)).reshape(-1, ROWS)


@kernel(fastmath={"contract"})
def gaussian_weights(tile: Floats, shares: Floats, points: Floats, out: Floats) -> None:
    """Set out[p, i] to row i's share times exp(-t/2), for its squared distance t from point p."""
    tile_distances(tile, points, EUCLIDEAN, out)
    for p in range(len(points)):
        for i in range(len(shares)):
            out[p, i] = shares[i] * exp2(-0.5 * LOG2_E * out[p, i])


def sixth_derivative(points: Floats, shares: Floats) -> float:
    """The weighted sum of Δ³exp(-t/2) / exp(-t/2), a cubic in t."""
    d = points.shape[1]
    tiles, wide, tile_shares = tiled(points), widened(points), tiled_shares(shares)

    def add_up(first: int) -> float:
        block, total = wide[first * ROWS : (first + 1) * ROWS], 0.0
        t, weights = np.empty((2, len(block), ROWS))
        for other in range(first, len(tiles)):
            tile_distances(tiles[other], block, False, t)
            gaussian_weights(tiles[other], tile_shares[other], block, weights)
            weights *= ((t - 3 * (d + 4)) * t + 3 * (d + 2) * (d + 4)) * t - d * (d + 2) * (d + 4)
            pairs = (weights.sum(axis=1) * tile_shares[first, : len(block)]).sum()
            total += pairs if other == first else 2 * pairs
        return total

    return float(sum(in_parallel(add_up, range(len(tiles)))))


def fourth_moments(points: Floats, shares: Floats) -> tuple[float, Floats, Floats]:
    """The weighted sums of 1, of v ⊗ v (d, d) and of v ⊗ v ⊗ v ⊗ v (d, d, d, d).

    The last is the Gram matrix of the d(d+1)/2 distinct products of two coordinates.
    """
    d = points.shape[1]
    tiles, wide, tile_shares = tiled(points), widened(points), tiled_shares(shares)
    a, b = np.triu_indices(d)
    count = len(a)

    def add_up(first: int) -> Floats:
        products = tiled(np.zeros((ROWS, count)))[0]
        sums, totals = np.zeros((count + 1, len(products))), np.zeros(count + 1)
        block, weighted = wide[first * ROWS : (first + 1) * ROWS], np.empty((count + 1, ROWS))
        weights = np.empty((len(block), ROWS))
        for other in range(first, len(tiles)):
            gaussian_weights(tiles[other], tile_shares[other], block, weights)
            weights *= tile_shares[first, : len(block), None] * (1 if other == first else 2)
            _add_products(tiles[other], block, d, weights, products, weighted, sums, totals)
        return np.column_stack([sums[:, :count], totals])

    gram = np.sum(in_parallel(add_up, range(len(tiles))), axis=0)
    place = np.empty((d, d), dtype=np.int64)
    place[a, b] = place[b, a] = np.arange(count)
    return gram[count, count], gram[count, place], gram[place[:, :, None, None], place]


@kernel()
def _add_products(
    tile: Floats,
    points: Floats,
    d: int,
    weights: Floats,
    products: Floats,
    weighted: Floats,
    sums: Floats,
    totals: Floats,
) -> None:
    for p in range(len(points)):
        q = 0
        for a in range(d):
            for b in range(a, d):
                along_a, along_b = points[p, a], points[p, b]
                for i in range(tile.shape[1]):
                    products[q, i] = product = (tile[a, i] - along_a) * (tile[b, i] - along_b)
                    weighted[q, i] = product * weights[p, i]
                q += 1
        for i in range(tile.shape[1]):
            weighted[q, i] = weights[p, i]
        add_weighted_rows(products, weighted, sums, totals)
