"""Giving clusters to rows that were not fitted: the rest of a large table, or new data."""

import numpy as np
from scipy.spatial.distance import cdist

from clusterboard.geometry.arrays import Floats, Ints

CENTRE_RULES = ("centres", "medians", "memberships")
_BLOCK = 20_000


def nearest_centres(X: Floats, centres: Floats, rule: str) -> Ints:
    """Each row's nearest centre: in Manhattan distance for medians, else Euclidean."""
    metric = "cityblock" if rule == "medians" else "sqeuclidean"
    blocks = (X[start : start + _BLOCK] for start in range(0, len(X), _BLOCK))
    return np.concatenate([cdist(block, centres, metric).argmin(axis=1) for block in blocks])


def highest_discriminants(X: Floats, discriminants: Floats) -> Ints:
    """For each row, the highest of (k, 1 + d) linear functions, whose intercepts come first."""
    blocks = (X[start : start + _BLOCK] for start in range(0, len(X), _BLOCK))
    values = (block @ discriminants[:, 1:].T + discriminants[:, 0] for block in blocks)
    return np.concatenate([block.argmax(axis=1) for block in values])
