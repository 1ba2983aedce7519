"""One pass over all pairs of rows, for many labellings at once.

Rows are sorted into cells, on which all labellings agree, and cut into panels of `LANES` rows.
Each row keeps its summed distance to every cluster of every labelling: a slot for each. Distances
are summed within a cell first, so a further labelling costs one addition per cell, not per pair.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints, aligned
from clusterboard.geometry.kernels import in_parallel
from clusterboard.geometry.lanes import LANES
from clusterboard.geometry.pairwise_kernels import (
    EUCLIDEAN,
    MANHATTAN,
    SQUARED,
    meet,
    summarise,
)

_TASK_WORK = 2**24
"""Roughly the number of arithmetic steps for which handing work to a thread pays."""

_MAX_SUMS = 2**24
"""The most sums (128 MB) that are held for all rows at once."""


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
    scan = _Pass(X, labelings, MANHATTAN if manhattan else EUCLIDEAN)
    n_panels, n_slots = len(scan.panels), len(scan.sizes)
    summary = np.empty((3, len(labelings), n_panels * LANES))

    def finish(panels: range, sums: Floats) -> None:
        summarise(scan.panel_slots, scan.bounds, scan.sizes, panels.start, sums, summary)

    def against_all(panels: range) -> Floats:
        sums = aligned(len(panels), n_slots, LANES, fill=0)
        extremes = scan.meet(panels, range(n_panels), sums, mirror=False)
        finish(panels, sums)
        return extremes

    n, d = X.shape
    if n * n_slots <= _MAX_SUMS and n_slots <= 16 * (d + 16):
        sums = aligned(n_panels, n_slots, LANES, fill=0)
        scan.each_pair_once(sums)
        finish(range(n_panels), sums)
    else:
        # With so many clusters, measuring each pair twice beats holding the sums of all rows.
        step = 1 + min(_TASK_WORK // (n * (d + 16)), _MAX_SUMS // (64 * n_slots)) // LANES
        parts = [range(n_panels)[start : start + step] for start in range(0, n_panels, step)]
        scan.keep(in_parallel(against_all, parts))
    own, total, nearest = summary.take(scan.position, axis=2)
    return PairSums(own, total, nearest, scan.extremes[0], scan.extremes[1])


def pair_extremes(X: Floats, labelings: Ints) -> tuple[Floats, Floats]:
    """Euclidean `separation` and `diameter` alone, which need no sums and no square roots."""
    scan = _Pass(X, labelings, SQUARED)
    scan.each_pair_once(aligned(0, 0, LANES, fill=0))
    return np.sqrt(scan.extremes[0]), np.sqrt(scan.extremes[1])


class _Pass:
    """The sorted rows in the layouts that the kernels read, and the extremes found so far."""

    def __init__(self, X: Floats, labelings: Ints, distance: int) -> None:
        self.distance = distance
        order = np.lexsort(labelings[::-1])
        self.position = np.empty_like(order)
        self.position[order] = np.arange(len(X))
        # Labelling m has the slot bounds[m] for noise, followed by one for each cluster.
        counts = [np.bincount(labels + 1) for labels in labelings]
        self.bounds = np.cumsum([0, *map(len, counts)])
        self.sizes = np.concatenate(counts).astype(np.float64)
        # Repeating the last row fills the last panel and changes no extreme.
        padded = np.append(order, np.full(-len(X) % LANES, order[-1]))
        self.rows = np.ascontiguousarray(X[padded])
        slots = np.ascontiguousarray(labelings.T[padded] + self.bounds[:-1] + 1)
        self.panels, self.panel_slots = _as_panels(self.rows), _as_panels(slots)
        self.slots = slots[: len(X)]
        self.ends_cell = np.append((self.slots[1:] != self.slots[:-1]).any(axis=1), True)
        self.ends_cell[LANES - 1 :: LANES] = True
        self.extremes = np.repeat([[np.inf], [0.0]], len(labelings), axis=1)

    def meet(self, mine: range, theirs: range, sums: Floats, mirror: bool) -> Floats:
        """Measure two ranges of panels against each other; returns their extremes (2, L)."""
        tiles, extremes = aligned(2, LANES, LANES, fill=0), aligned(*self.extremes.shape, LANES)
        extremes[:] = self.extremes[..., np.newaxis]
        meet(
            self.rows, self.panels, self.slots, self.panel_slots, self.ends_cell, self.bounds,
            self.distance, mine.start, mine.stop, theirs.start, theirs.stop, mirror,
            tiles[0], tiles[1], sums, extremes[0], extremes[1],
        )  # fmt: skip
        return np.array([extremes[0].min(axis=1), extremes[1].max(axis=1)])

    def keep(self, found: list[Floats]) -> None:
        """Take over the extremes that calls of `meet` returned."""
        each = np.array(found)
        self.extremes = np.array([each[:, 0].min(axis=0), each[:, 1].max(axis=0)])

    def each_pair_once(self, sums: Floats) -> None:
        """Add each distance to the `sums` of both its rows, in an order that no thread changes."""
        n, d = self.rows.shape
        wanted = math.isqrt(n * n * (d + 16) // _TASK_WORK)
        for meetings in _rounds(len(self.panels), max(1, min(wanted // 4 * 4, 128))):
            self.keep(in_parallel(lambda pair: self.meet(pair[0], pair[1], sums, True), meetings))


def _rounds(n_panels: int, n_groups: int) -> Iterator[list[tuple[range, range]]]:
    """A tournament of groups of panels: all pairs meet, and no group meets two in one round."""
    groups = [
        range(n_panels * g // n_groups, n_panels * (g + 1) // n_groups) for g in range(n_groups)
    ]
    for turn in range(n_groups):
        pairs = [(a, (turn - a) % n_groups) for a in range(n_groups)]
        # A group that meets itself has half the work, so it goes last.
        pairs.sort(key=lambda pair: pair[0] == pair[1])
        yield [(groups[a], groups[b]) for a, b in pairs if a <= b]


def _as_panels(rows: Floats | Ints) -> Floats:
    """(n, d) as (n / LANES, d, LANES)."""
    n, d = rows.shape
    panels = aligned(n // LANES, d, LANES, fill=0)
    panels[:] = rows.reshape(-1, LANES, d).transpose(0, 2, 1)
    return panels
