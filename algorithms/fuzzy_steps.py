"""Fuzzy c-means' two updates, fused into one pass over the rows with no n × k temporary.

With squared distances D, r = min(D) / D and w = r^(1/(m-1)), a row's memberships are u = w / Σw.
As r is at most 1, nothing overflows however near m is to 1. The weights u^m = w r (Σw)^-m need one
more power per row, not per entry, and the row's part of the objective is min(D) (Σw)^(1-m).
"""

import math
from typing import NamedTuple

import numpy as np

from clusterboard.algorithms.powers import exp2, log2
from clusterboard.algorithms.tiles import (
    EUCLIDEAN,
    ROWS,
    add_weighted_rows,
    dot,
    tile_distances,
)
from clusterboard.geometry.arrays import Floats, aligned
from clusterboard.geometry.kernels import in_parallel, kernel

_BLOCK_TILES = 64
# The squared distance of a row that lies on a centre.
_TOUCHING = 1e-290


class Step(NamedTuple):
    """The next centres, with the objective and the weighted RMS distance at the present ones."""

    centres: Floats
    objective: float
    spread: float


def fuzzy_step(tiles: Floats, n: int, centres: Floats, m: float) -> Step:
    """One update of (k, width) centres."""

    def add_up(first: int) -> tuple[float, Floats, Floats]:
        sums, totals = np.zeros(centres.shape), np.zeros(len(centres))
        block, work = tiles[first : first + size], aligned(2 * len(centres) + 2, ROWS)
        return _add_block(block, n - first * ROWS, centres, m, work, sums, totals), sums, totals

    size = math.ceil(len(tiles) / math.ceil(len(tiles) / _BLOCK_TILES))
    (objective, sums, totals), *others = in_parallel(add_up, range(0, len(tiles), size))
    for other in others:
        objective, sums, totals = objective + other[0], sums + other[1], totals + other[2]
    weight = _divide(sums, totals, centres)
    return Step(sums, objective, math.sqrt(objective / weight) if weight else 0.0)


def fuzzy_memberships(tiles: Floats, n: int, centres: Floats, m: float) -> Floats:
    """The (n, k) memberships of the rows."""
    memberships = np.empty((n, len(centres)))
    _write_memberships(tiles, centres, m, aligned(2 * len(centres) + 2, ROWS), memberships)
    return memberships


@kernel(fastmath={"contract"})
def _weigh(m: float, r: Floats, w: Floats, nearest: Floats, total: Floats) -> None:
    """Turn the squared distances in `r` into r, and fill in w, min(D) and Σw."""
    power = 1 / (m - 1)
    for i in range(len(total)):
        nearest[i], total[i] = np.inf, 0.0
    for c in range(len(r)):
        for i in range(len(total)):
            nearest[i] = min(nearest[i], r[c, i] + _TOUCHING)
    for c in range(len(r)):
        for i in range(len(total)):
            r[c, i] = ratio = nearest[i] / (r[c, i] + _TOUCHING)
            w[c, i] = ratio * ratio if power == 2 else ratio
        if power != 1 and power != 2:
            # Two short loops overlap their iterations better than one long one.
            for i in range(len(total)):
                w[c, i] = power * log2(w[c, i])
            for i in range(len(total)):
                w[c, i] = exp2(w[c, i])
        for i in range(len(total)):
            total[i] += w[c, i]


@kernel(fastmath={"contract"})
def _add_block(
    tiles: Floats, n: int, centres: Floats, m: float, work: Floats, sums: Floats, totals: Floats
) -> float:
    k = len(centres)
    r, w, nearest, total = work[:k], work[k : 2 * k], work[2 * k], work[2 * k + 1]
    objective = 0.0
    for t in range(len(tiles)):
        tile_distances(tiles[t], centres, EUCLIDEAN, r)
        _weigh(m, r, w, nearest, total)
        for i in range(len(total)):
            nearest[i] *= total[i]
        if m == 2:
            for i in range(len(total)):
                total[i] = 1 / (total[i] * total[i])
        else:
            for i in range(len(total)):
                total[i] = exp2(-m * log2(total[i]))
        for i in range(n - t * ROWS, ROWS):
            total[i] = 0.0
        objective += dot(nearest, total)
        for c in range(k):
            for i in range(len(total)):
                w[c, i] *= r[c, i] * total[i]
        add_weighted_rows(tiles[t], w, sums, totals)
    return objective


@kernel()
def _divide(sums: Floats, totals: Floats, centres: Floats) -> float:
    """Turn sums into means; a centre with no weight stays put. Returns the whole weight."""
    weight = 0.0
    for c in range(len(sums)):
        weight += totals[c]
        for j in range(sums.shape[1]):
            sums[c, j] = sums[c, j] / totals[c] if totals[c] > 0 else centres[c, j]
    return weight


@kernel()
def _write_memberships(tiles: Floats, centres: Floats, m: float, work: Floats, out: Floats) -> None:
    k = len(centres)
    r, w, nearest, total = work[:k], work[k : 2 * k], work[2 * k], work[2 * k + 1]
    for t in range(len(tiles)):
        tile_distances(tiles[t], centres, EUCLIDEAN, r)
        _weigh(m, r, w, nearest, total)
        for i in range(min(ROWS, len(out) - t * ROWS)):
            for c in range(k):
                out[t * ROWS + i, c] = w[c, i] / total[i]
