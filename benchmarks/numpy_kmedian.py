"""K-median as a careful NumPy user would write it."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.distance import cdist

from clusterboard.geometry.arrays import Floats, Ints


def kmedian(X: Floats, starts: Iterable[Floats], max_iter: int) -> tuple[Ints, Floats, float]:
    """The labels, centres and Manhattan cost of the best descent from these (k, d) starts."""
    return min((_descend(X, start, max_iter) for start in starts), key=lambda fit: fit[2])


def _descend(X: Floats, start: Floats, max_iter: int) -> tuple[Ints, Floats, float]:
    centres = np.array(start, dtype=np.float64)
    distances = cdist(X, centres, "cityblock")
    labels = distances.argmin(axis=1)
    for _ in range(max_iter):
        for cluster in np.flatnonzero(np.bincount(labels)):
            members = X.compress(labels == cluster, axis=0)
            centres[cluster] = np.median(members, axis=0, overwrite_input=True)
        cdist(X, centres, "cityblock", out=distances)
        before, labels = labels, distances.argmin(axis=1)
        if np.array_equal(before, labels):
            break
    return labels, centres, float(distances.min(axis=1).sum())
