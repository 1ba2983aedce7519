"""Mean shift's ascent of a Gaussian kernel density, in coordinates where the kernel is standard."""

from typing import NamedTuple

import numpy as np

from clusterboard.algorithms.kernel_means import kernel_means
from clusterboard.algorithms.tiles import widened
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.neighbours import neighbours_within
from clusterboard.geometry.space import Space

_MOST_SWEEPS = 399
_CANDIDATES = 4
_FEW = 16  # Moving so few points costs less than finding their neighbours.
# In kernel widths. Complete linkage of the end points feels much coarser short cuts than this,
# such as merging points that have come within 1e-5 of each other.
_AT_REST = 1e-6


class Ascent(NamedTuple):
    """Where each point ended, and a multiple of the density there."""

    ends: Floats
    heights: Floats
    n_iter: int
    converged: bool


def climb(points: Floats, counts: Ints, root: Floats, tolerance: float, reach: float) -> Ascent:
    """Move all points uphill until none steps further than `tolerance`.

    Steps and end points are in the data's coordinates, `points @ root`. Points that have come to
    rest are not visited again. Nor is one that closes in on a higher point within `reach` kernel
    widths: it ends where that one does.
    """
    shift = kernel_means(points, counts.astype(np.float64))
    (n, d), ends = points.shape, widened(points)
    to_data = widened(root.T).T
    heights, leaders, moving = np.empty(n), np.arange(n), np.arange(n)
    n_iter, converged = 0, False
    while not converged and n_iter < _MOST_SWEEPS:
        n_iter += 1
        before = ends.take(moving, axis=0)
        ends[moving], heights[moving] = places, _ = shift(before)
        steps = places - before
        lengths = _squared_lengths(steps @ to_data)
        if reach and len(moving) > _FEW:
            leaders[moving] = moving[_leaders(before[:, :d], places[:, :d], heights[moving], reach)]
        leading = leaders[moving] == moving
        converged = bool(lengths[leading].max() <= tolerance**2)
        restless = (lengths > (tolerance / 100) ** 2) | (_squared_lengths(steps) > _AT_REST**2)
        moving = moving[leading & restless]
    while (leaders != leaders[leaders]).any():
        leaders = leaders[leaders]
    return Ascent(ends[leaders] @ to_data, heights[leaders], n_iter, converged)


def _leaders(before: Floats, after: Floats, heights: Floats, reach: float) -> Ints:
    """For each point, the highest of its nearest within `reach`. It wins a tie itself.

    A neighbour from which the step took it further may lie across a valley, and does not count.
    """
    near, squared = neighbours_within(Space(before), _CANDIDATES, reach**2)
    near = np.where(near < len(near), near, near[:, :1])
    closing = np.square(after[near] - after[:, None]).sum(axis=2) <= squared
    highest: Ints = near[np.arange(len(near)), np.where(closing, heights[near], -1).argmax(axis=1)]
    return highest


def _squared_lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return lengths
