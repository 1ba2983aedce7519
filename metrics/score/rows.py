"""Which rows stand for a table. Neither their order nor repeating them changes the answer."""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints

_CROWDED = 0.1
"""From this many chance copies of each row on, copies are counted."""


def standing_rows(X: Floats, most: int) -> Ints:
    """From 2 to `most` rows, evenly spaced in the order of a fixed random projection.

    A copy of a row is no second witness of a cluster, so it is left out. Only where the columns
    have so few values that rows must coincide do the counts carry the table's shape.
    """
    spans = np.ptp(X, axis=0)
    weights = np.zeros(len(spans))
    weights[spans > 0] = np.random.default_rng(0).normal(size=(spans > 0).sum()) / spans[spans > 0]
    # BLAS may round equal rows differently, depending on their places.
    keys = np.einsum("ij,j->i", X, weights)
    _, distinct, counts = np.unique(keys, return_index=True, return_counts=True)
    counts //= np.gcd.reduce(counts)
    if counts.max() > 1:
        some = X[distinct[:: -(-len(distinct) // most)]]
        if len(distinct) * np.prod([_tie_chance(column) for column in some.T]) < _CROWDED:
            counts[:] = 1
    ends = counts.cumsum()
    size = int(np.clip(ends[-1], 2, most))
    places = (2 * np.arange(size) + 1) * ends[-1] // (2 * size)
    return np.asarray(distinct[np.searchsorted(ends, places, "right")])


def _tie_chance(column: Floats) -> float:
    """How often two rows share a value: as seen, or as the column's finest step suggests."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) < 2:
        return 1.0
    seen = counts @ (counts - 1) / (len(column) * (len(column) - 1))
    return float(max(seen, 1 / (1 + np.ptp(values) / np.diff(values).min())))
