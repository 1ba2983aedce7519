"""The inner loops of `pairwise`, which describes their arrays.

Distances come from differences, so they stay exact far from the origin. `load` and `store` count
runs of `LANES` values through the whole of an array, whatever its shape.
"""

import numpy as np

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.lanes import LANES, below, larger, load, spread, store
from clusterboard.geometry.pairwise_lanes import (
    absolute,
    divide,
    if_equal,
    multiply_add,
    root,
    smaller,
    transpose,
)

EUCLIDEAN, MANHATTAN, SQUARED = range(3)
"""Under `SQUARED`, only the extremes are found."""


@kernel()
def meet(
    rows: Floats,
    panels: Floats,
    slots: Ints,
    panel_slots: Floats,
    ends_cell: Bools,
    bounds: Ints,
    distance: int,
    my_start: int,
    my_stop: int,
    their_start: int,
    their_stop: int,
    mirror: bool,
    tile: Floats,
    flipped: Floats,
    sums: Floats,
    separation: Floats,
    diameter: Floats,
) -> None:
    """Add the distances between two ranges of panels to `sums`, and update the extremes.

    With `mirror`, `sums` covers all panels, and a distance is added for both its rows. Without,
    it covers the first range only. The extremes hold a value for each labelling and lane.
    """
    for mine in range(my_start, my_stop):
        close, wide = _thresholds(separation, diameter)
        for theirs in range(max(mine, their_start) if mirror else their_start, their_stop):
            _measure(panels, mine, rows, theirs * LANES, distance, tile)
            if theirs >= mine:
                _extremes(
                    tile, mine, theirs, slots, panel_slots, ends_cell, bounds,
                    close, wide, separation, diameter,
                )  # fmt: skip
            if distance != SQUARED:
                _add(tile, theirs, slots, ends_cell, sums, mine if mirror else mine - my_start)
                if mirror and theirs != mine:
                    transpose(tile, flipped)
                    _add(flipped, mine, slots, ends_cell, sums, theirs)


@kernel()
def _measure(
    panels: Floats, panel: int, rows: Floats, start: int, distance: int, tile: Floats
) -> None:
    """Row t of the tile becomes the distances from row `start + t` to the panel."""
    d = rows.shape[1]
    if distance == MANHATTAN:
        for t in range(LANES):
            a = spread(0.0)
            for f in range(d):
                a = a + absolute(load(panels, panel * d + f) - spread(rows[start + t, f]))
            store(tile, t, a)
        return
    for t in range(0, LANES, 4):
        # Four rows at a time: their sums stay in registers, and each load serves all four.
        j = start + t
        a = b = c = e = spread(0.0)
        for f in range(d):
            x = load(panels, panel * d + f)
            gap = x - spread(rows[j, f])
            a = multiply_add(gap, gap, a)
            gap = x - spread(rows[j + 1, f])
            b = multiply_add(gap, gap, b)
            gap = x - spread(rows[j + 2, f])
            c = multiply_add(gap, gap, c)
            gap = x - spread(rows[j + 3, f])
            e = multiply_add(gap, gap, e)
        if distance == EUCLIDEAN:
            a, b, c, e = root(a), root(b), root(c), root(e)
        store(tile, t, a)
        store(tile, t + 1, b)
        store(tile, t + 2, c)
        store(tile, t + 3, e)


@kernel()
def _add(tile: Floats, theirs: int, slots: Ints, ends_cell: Bools, sums: Floats, mine: int) -> None:
    """Add the tile's rows, those of panel `theirs`, to their slots in `sums[mine]`."""
    start, first_slot = theirs * LANES, mine * sums.shape[1]
    total = spread(0.0)
    for j in range(start, min(start + LANES, len(slots))):
        total = total + load(tile, j - start)
        if ends_cell[j]:
            for m in range(slots.shape[1]):
                slot = first_slot + slots[j, m]
                store(sums, slot, load(sums, slot) + total)
            total = spread(0.0)


@kernel()
def _thresholds(separation: Floats, diameter: Floats) -> tuple[float, float]:
    """Distances from the first value to the second can change no labelling's extremes."""
    close, wide = 0.0, np.inf
    for m in range(len(separation)):
        least, most = np.inf, 0.0
        for lane in range(LANES):
            least, most = min(least, separation[m, lane]), max(most, diameter[m, lane])
        close, wide = max(close, least), min(wide, most)
    return close, wide


@kernel()
def _extremes(
    tile: Floats,
    mine: int,
    theirs: int,
    slots: Ints,
    panel_slots: Floats,
    ends_cell: Bools,
    bounds: Ints,
    close: float,
    wide: float,
    separation: Floats,
    diameter: Floats,
) -> None:
    n, n_labelings = slots.shape
    start, zero, far = theirs * LANES, spread(0.0), spread(np.inf)
    low, high = far, zero
    for j in range(start, min(start + LANES, n)):
        between = load(tile, j - start)
        low, high = smaller(low, between), larger(high, between)
        if not ends_cell[j]:
            continue
        if below(low, spread(close)):
            for m in range(n_labelings):
                if slots[j, m] != bounds[m]:
                    own = load(panel_slots, mine * n_labelings + m)
                    apart = if_equal(own, spread(bounds[m]), far, low)
                    apart = if_equal(own, spread(slots[j, m]), far, apart)
                    store(separation, m, smaller(load(separation, m), apart))
        if below(spread(wide), high):
            for m in range(n_labelings):
                if slots[j, m] != bounds[m]:
                    own = load(panel_slots, mine * n_labelings + m)
                    within = if_equal(own, spread(slots[j, m]), high, zero)
                    store(diameter, m, larger(load(diameter, m), within))
        low, high = far, zero


@kernel()
def summarise(
    panel_slots: Floats, bounds: Ints, sizes: Floats, start: int, sums: Floats, summary: Floats
) -> None:
    """`own`, `total` and `nearest` into `summary` (3, L, n), for the panels from `start` on."""
    n_panels, n_labelings, _ = panel_slots.shape
    far = spread(np.inf)
    for held in range(len(sums)):
        panel = start + held
        for m in range(n_labelings):
            own_slot = load(panel_slots, panel * n_labelings + m)
            own, total, nearest = spread(0.0), spread(0.0), far
            for slot in range(bounds[m] + 1, bounds[m + 1]):
                summed = load(sums, held * len(sizes) + slot)
                own, total = if_equal(own_slot, spread(slot), summed, own), total + summed
                mean = divide(summed, spread(sizes[slot]))
                nearest = smaller(nearest, if_equal(own_slot, spread(slot), far, mean))
            store(summary, m * n_panels + panel, own)
            store(summary, (n_labelings + m) * n_panels + panel, total)
            store(summary, (2 * n_labelings + m) * n_panels + panel, nearest)
