"""Mean shift's ascent of a Gaussian kernel density, in coordinates where the kernel is standard."""

from typing import NamedTuple

import numpy as np

from clusterboard.algorithms.kernel_means import kernel_means
from clusterboard.algorithms.tiles import widened
from clusterboard.geometry.arrays import Floats, Ints

_MOST_SWEEPS = 399
# In kernel widths. Complete linkage of the end points feels much coarser short cuts than this,
# such as merging points that have come within 1e-5 of each other.
_AT_REST = 1e-6


class Ascent(NamedTuple):
    """Where each point ended, and a multiple of the density there."""

    ends: Floats
    heights: Floats
    n_iter: int
    converged: bool


def climb(points: Floats, counts: Ints, root: Floats, tolerance: float) -> Ascent:
    """Move all points uphill until none steps further than `tolerance`.

    Steps and end points are in the data's coordinates, `points @ root`. Points that have come to
    rest are not visited again.
    """
    shift = kernel_means(points, counts.astype(np.float64))
    ends, heights = widened(points), np.empty(len(points))
    to_data = widened(root.T).T
    moving, places = np.arange(len(points)), ends.copy()
    n_iter, converged = 0, False
    while not converged and n_iter < _MOST_SWEEPS:
        n_iter += 1
        before = places
        places, heights[moving] = shift(before)
        steps = places - before
        lengths = _squared_lengths(steps @ to_data)
        converged = bool(lengths.max() <= tolerance**2)
        restless = (lengths > (tolerance / 100) ** 2) | (_squared_lengths(steps) > _AT_REST**2)
        if not restless.all():
            ends[moving[~restless]] = places.compress(~restless, axis=0)
            moving, places = moving[restless], places.compress(restless, axis=0)
    ends[moving] = places
    return Ascent(ends @ to_data, heights, n_iter, converged)


def _squared_lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return lengths
