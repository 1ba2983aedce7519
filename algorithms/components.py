"""The coordinates in which a table has a plug-in bandwidth: few, and none redundant."""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.components import principal_axes

MOST_DIMENSIONS = 16
"""The plug-in's cost for each pair of rows grows as the fourth power of the dimension."""
LEADING_COMPONENTS = 5
_COLLINEAR = 1e-6


class Components(NamedTuple):
    """Orthonormal (d, r) axes about an origin. They are `complete` if they span the rows."""

    origin: Floats
    axes: Floats
    complete: bool

    def scores(self, X: Floats) -> Floats:
        """The (n, r) coordinates of rows."""
        return (X - self.origin) @ self.axes


def components(rows: Floats, counts: Ints) -> Components:
    """The columns that vary or, if those are collinear or too many, their principal components."""
    varying = np.ptp(rows, axis=0) > 0
    origin = np.where(varying, np.average(rows, axis=0, weights=counts), rows[0])
    centred = (rows - origin)[:, varying] * np.sqrt(counts)[:, None]
    # Standardised, so that a column in small units does not pass for a redundant one.
    singular = np.linalg.svd(centred / np.linalg.norm(centred, axis=0), compute_uv=False)
    rank = kept = min(int((singular > _COLLINEAR).sum()), len(rows) - 1)
    if rank > min(MOST_DIMENSIONS, len(rows) // 2):
        kept = min(rank, LEADING_COMPONENTS)
    axes = np.zeros((len(origin), kept))
    if kept == varying.sum():
        axes[varying] = np.eye(kept)
    else:
        axes[varying] = principal_axes(centred)[0][:, :kept]
    return Components(origin, axes, kept == rank)


def quartile_ranges(points: Floats, counts: Ints) -> Floats:
    """Each column's interquartile range or, where that is 0, a normal's of the same variance."""
    every_row = np.repeat(points, counts, axis=0)
    lower, upper = np.percentile(every_row, [25, 75], axis=0)
    normal = 1.349 * every_row.std(axis=0, ddof=1)
    ranges: Floats = np.where(upper - lower > 1e-12 * normal, upper - lower, normal)
    return ranges
