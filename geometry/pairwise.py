"""One pass over all pairs of rows, for many labellings at once.

Rows are sorted into cells: the rows on which all labellings agree. A panel of `WIDTH` rows meets
every row in turn. Its distances are summed within a cell, and only the cell's sum is added to a
cluster of each labelling. Distances come from differences, so they stay exact far from the origin.
"""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.kernels import in_parallel, kernel
from clusterboard.geometry.pairwise_lanes import (
    WIDTH,
    absolute,
    add,
    divide,
    higher,
    if_equal,
    load,
    lower,
    multiply_add,
    root,
    spread,
    store,
    subtract,
)

_TILE = 16
"""Rows that a panel meets at a time: a multiple of 4."""

_TASK_WORK = 2**25
"""Roughly the number of arithmetic steps for which handing work to a thread pays."""

_EUCLIDEAN, _SQUARED, _MANHATTAN = range(3)


class PairSums(NamedTuple):
    """What a pass finds for each of L labellings. Noise rows belong to no pair.

    `own`, `total` and `nearest` have shape (L, n) and mean nothing at noise rows: a row's summed
    distance to its own cluster and to all clusters, and its mean distance to the nearest other.
    `separation` and `diameter` have shape (L,): the smallest distance between two clusters, and
    the largest within one.
    """

    own: Floats
    total: Floats
    nearest: Floats
    separation: Floats
    diameter: Floats


def pair_sums(X: Floats, labelings: Ints, manhattan: bool = False) -> PairSums:
    """Distance sums over the rows of `X` (n, d) for canonical `labelings` (L, n)."""
    return _pass(X, labelings, _MANHATTAN if manhattan else _EUCLIDEAN)


def pair_extremes(X: Floats, labelings: Ints) -> tuple[Floats, Floats]:
    """Euclidean `separation` and `diameter` alone, from half of the pairs and no square roots."""
    found = _pass(X, labelings, _SQUARED)
    return np.sqrt(found.separation), np.sqrt(found.diameter)


def _pass(X: Floats, labelings: Ints, distance: int) -> PairSums:
    n, d = X.shape
    order = np.lexsort(labelings[::-1])
    labels = np.ascontiguousarray(labelings.T[order])
    ends_cell = np.append((labels[1:] != labels[:-1]).any(axis=1), True)
    # Repeating the last row fills the last panel and changes no extreme.
    padded = np.append(order, np.full(-n % WIDTH, order[-1]))
    rows = np.ascontiguousarray(X[padded])
    # Each labelling has a slot for noise, followed by one for each cluster.
    counts = [np.bincount(labeling + 1) for labeling in labelings]
    bounds = np.cumsum([0, *map(len, counts)])
    sizes = np.concatenate(counts).astype(np.float64)
    slots = labels + bounds[:-1] + 1
    per_row = np.zeros((3, len(labelings), n))

    def run(panels: range) -> tuple[Floats, Floats]:
        separation, diameter = _lanes(len(labelings), np.inf), _lanes(len(labelings), 0.0)
        scratch = [_lanes(size, 0.0) for size in (d, len(labelings), _TILE, len(sizes), 3)]
        _scan(
            rows, slots, ends_cell, bounds, sizes, order, distance,
            panels.start, panels.step, *scratch, separation, diameter, per_row,
        )  # fmt: skip
        return separation.min(axis=1), diameter.max(axis=1)

    panels = len(padded) // WIDTH
    tasks = min(1 + n * n * (d + 16) // _TASK_WORK, panels, 64)
    extremes = np.array(in_parallel(run, [range(task, panels, tasks) for task in range(tasks)]))
    own, total, nearest = per_row
    return PairSums(own, total, nearest, extremes[:, 0].min(axis=0), extremes[:, 1].max(axis=0))


def _lanes(rows: int, value: float) -> Floats:
    """An array (rows, WIDTH) that starts on a cache line, so that no load straddles two."""
    buffer = np.full(rows * WIDTH + 8, value)
    start = -buffer.ctypes.data % 64 // 8
    return buffer[start : start + rows * WIDTH].reshape(rows, WIDTH)


@kernel(inline="always")
def _fill_tile(panel: Floats, rows: Floats, start: int, distance: int, tile: Floats) -> None:
    """Distances from the panel (d, WIDTH) to the `_TILE` rows from `start`."""
    if distance == _MANHATTAN:
        for t in range(_TILE):
            a = spread(0.0)
            for f in range(len(panel)):
                a = add(a, absolute(subtract(load(panel, f), spread(rows[start + t, f]))))
            store(tile, t, a)
        return
    for t in range(0, _TILE, 4):
        # Four rows at a time: their sums stay in registers, and each load serves all four.
        j = start + t
        a = b = c = e = spread(0.0)
        for f in range(len(panel)):
            x = load(panel, f)
            gap = subtract(x, spread(rows[j, f]))
            a = multiply_add(gap, gap, a)
            gap = subtract(x, spread(rows[j + 1, f]))
            b = multiply_add(gap, gap, b)
            gap = subtract(x, spread(rows[j + 2, f]))
            c = multiply_add(gap, gap, c)
            gap = subtract(x, spread(rows[j + 3, f]))
            e = multiply_add(gap, gap, e)
        if distance == _EUCLIDEAN:
            a, b, c, e = root(a), root(b), root(c), root(e)
        store(tile, t, a)
        store(tile, t + 1, b)
        store(tile, t + 2, c)
        store(tile, t + 3, e)


@kernel()
def _scan(
    rows: Floats,
    slots: Ints,
    ends_cell: Bools,
    bounds: Ints,
    sizes: Floats,
    order: Ints,
    distance: int,
    first_panel: int,
    step: int,
    panel: Floats,
    own_slots: Floats,
    tile: Floats,
    sums: Floats,
    summary: Floats,
    separation: Floats,
    diameter: Floats,
    per_row: Floats,
) -> None:
    """Every `step`-th panel against all rows. `slots` (n, L) holds each row's clusters."""
    n, n_labelings = slots.shape
    zero, far = spread(0.0), spread(np.inf)
    for first in range(first_panel * WIDTH, n, step * WIDTH):
        for lane in range(WIDTH):
            for f in range(len(panel)):
                panel[f, lane] = rows[first + lane, f]
            for m in range(n_labelings):
                own_slots[m, lane] = slots[min(first + lane, n - 1), m]
        for slot in range(len(sums)):
            store(sums, slot, zero)

        total, low, high = zero, far, zero
        for start in range(first if distance == _SQUARED else 0, n, _TILE):
            _fill_tile(panel, rows, start, distance, tile)
            for j in range(start, min(start + _TILE, n)):
                between = load(tile, j - start)
                total, low, high = add(total, between), lower(low, between), higher(high, between)
                if not ends_cell[j]:
                    continue
                for m in range(n_labelings):
                    slot = slots[j, m]
                    store(sums, slot, add(load(sums, slot), total))
                    # Extremes need each pair only once.
                    if j >= first and slot != bounds[m]:
                        own, other = load(own_slots, m), spread(slot)
                        apart = if_equal(own, spread(bounds[m]), far, low)
                        apart = if_equal(own, other, far, apart)
                        store(separation, m, lower(load(separation, m), apart))
                        within = if_equal(own, other, high, zero)
                        store(diameter, m, higher(load(diameter, m), within))
                total, low, high = zero, far, zero

        for m in range(n_labelings):
            own, inside, total, nearest = load(own_slots, m), zero, zero, far
            for slot in range(bounds[m] + 1, bounds[m + 1]):
                summed, other = load(sums, slot), spread(slot)
                inside, total = if_equal(own, other, summed, inside), add(total, summed)
                mean = divide(summed, spread(sizes[slot]))
                nearest = lower(nearest, if_equal(own, other, far, mean))
            store(summary, 0, inside)
            store(summary, 1, total)
            store(summary, 2, nearest)
            for lane in range(min(WIDTH, n - first)):
                for part in range(3):
                    per_row[part, m, order[first + lane]] = summary[part, lane]
