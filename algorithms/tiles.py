"""Rows in feature-major tiles, and the loops over a tile that iterative algorithms share.

A tile holds `ROWS` rows, one feature after another, so that loops over its rows vectorise and
stay in the first-level cache. Features are padded with zeros to a multiple of five and taken five
at a time, which keeps partial sums in registers. Centres are padded alike.
"""

from typing import Any, NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints, aligned
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.space import Space

ROWS = 256
GROUP = 5
# For kernels to pass as `manhattan`: a literal False would compile a second copy of the callee.
EUCLIDEAN: Any = np.False_


def widened(points: Floats) -> Floats:
    """(n, d) points with zero columns added up to the tiles' width."""
    n, d = points.shape
    wide = np.zeros((n, d + -d % GROUP))
    wide[:, :d] = points
    return wide


def tiled(X: Floats, origin: Floats | None = None) -> Floats:
    """(n, d) rows, less any origin, as (tiles, width, ROWS). Zeros fill the last tile."""
    n, d = X.shape
    tiles = aligned(-(-n // ROWS), d + -d % GROUP, ROWS)
    tiles[:, d:] = tiles[-1] = 0
    _transpose(np.ascontiguousarray(X), np.zeros(d) if origin is None else origin, tiles)
    return tiles


@kernel()
def _transpose(X: Floats, origin: Floats, tiles: Floats) -> None:
    for t in range(len(tiles)):
        rows = X[t * ROWS : (t + 1) * ROWS]
        for j in range(len(origin)):
            for i in range(len(rows)):
                tiles[t, j, i] = rows[i, j] - origin[j]


def space_tiles(space: Space) -> Floats:
    """The tiles of a space's rows."""
    return tiled(space.X)


@kernel(fastmath={"contract"})
def tile_distances(tile: Floats, centres: Floats, manhattan: bool, out: Floats) -> None:
    """Set out[c, i] to the Manhattan or squared Euclidean distance of centre c from row i."""
    for group in range(len(tile) // GROUP):
        j = group * GROUP
        for c in range(len(centres)):
            c0, c1, c2 = centres[c, j], centres[c, j + 1], centres[c, j + 2]
            c3, c4 = centres[c, j + 3], centres[c, j + 4]
            for i in range(tile.shape[1]):
                v0, v1, v2 = tile[j, i] - c0, tile[j + 1, i] - c1, tile[j + 2, i] - c2
                v3, v4 = tile[j + 3, i] - c3, tile[j + 4, i] - c4
                total = out[c, i] if group else 0.0
                if manhattan:
                    out[c, i] = total + abs(v0) + abs(v1) + abs(v2) + abs(v3) + abs(v4)
                else:
                    out[c, i] = total + v0 * v0 + v1 * v1 + v2 * v2 + v3 * v3 + v4 * v4


@kernel(fastmath={"contract", "reassoc"})
def add_weighted_rows(tile: Floats, weights: Floats, sums: Floats, totals: Floats) -> None:
    """Add the rows, weighted by weights[c], to sums[c], and those weights to totals[c]."""
    for group in range(len(tile) // GROUP):
        j = group * GROUP
        for c in range(len(sums)):
            total = s0 = s1 = s2 = s3 = s4 = 0.0
            for i in range(tile.shape[1]):
                weight = weights[c, i]
                total += weight
                s0 += weight * tile[j, i]
                s1 += weight * tile[j + 1, i]
                s2 += weight * tile[j + 2, i]
                s3 += weight * tile[j + 3, i]
                s4 += weight * tile[j + 4, i]
            sums[c, j] += s0
            sums[c, j + 1] += s1
            sums[c, j + 2] += s2
            sums[c, j + 3] += s3
            sums[c, j + 4] += s4
            if group == 0:
                totals[c] += total


@kernel(fastmath={"contract", "reassoc"})
def dot(a: Floats, b: Floats) -> float:
    """The scalar product, summed in the order that vectorises."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


class Assignment(NamedTuple):
    """Each row's nearest centre (the first of equals), its distance, and that of the next."""

    labels: Ints
    nearest: Floats
    runner_up: Floats


def nearest_centres(tiles: Floats, n: int, centres: Floats, manhattan: bool) -> Assignment:
    """Assign the n rows to widened centres."""
    labels = np.empty((len(tiles), ROWS), dtype=np.int64)
    nearest, runner_up = aligned(2, len(tiles), ROWS)
    _assign(tiles, centres, manhattan, aligned(len(centres), ROWS), labels, nearest, runner_up)
    return Assignment(labels.ravel()[:n], nearest.ravel()[:n], runner_up.ravel()[:n])


@kernel()
def _assign(
    tiles: Floats,
    centres: Floats,
    manhattan: bool,
    work: Floats,
    labels: Ints,
    nearest: Floats,
    runner_up: Floats,
) -> None:
    for t in range(len(tiles)):
        tile_distances(tiles[t], centres, manhattan, work)
        for i in range(work.shape[1]):
            labels[t, i], nearest[t, i], runner_up[t, i] = 0, work[0, i], np.inf
        for c in range(1, len(centres)):
            for i in range(work.shape[1]):
                distance, least, label = work[c, i], nearest[t, i], labels[t, i]
                labels[t, i] = c if distance < least else label
                nearest[t, i] = min(distance, least)
                runner_up[t, i] = min(runner_up[t, i], max(distance, least))
