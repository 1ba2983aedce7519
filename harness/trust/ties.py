"""When two partitions are the same answer."""

import numpy as np

from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.sampling import sample_rows

MAX_ROWS = 20_000
MOVED_SHARE = 0.01
CLUSTER_OVERLAP = 0.9


def indistinguishable(a: Ints, b: Ints) -> bool:
    """Whether the clusters pair off, each pair with a Jaccard overlap of at least 0.9, and at most
    1% of the rows change sides. Noise pairs with noise. Long tables are judged on a fixed sample.
    """
    rows = sample_rows(len(a), MAX_ROWS)
    a, b = a[rows] + 1, b[rows] + 1
    sizes_a, sizes_b = np.bincount(a), np.bincount(b)
    clusters = np.count_nonzero(sizes_a[1:])
    if clusters != np.count_nonzero(sizes_b[1:]):
        return False
    cells, shared = np.unique(a * len(sizes_b) + b, return_counts=True)
    left, right = np.divmod(cells, len(sizes_b))
    overlap = shared / (sizes_a[left] + sizes_b[right] - shared)
    # An overlap above one half leaves no room for a second partner.
    paired = (left > 0) & (right > 0) & (overlap >= CLUSTER_OVERLAP)
    moved = shared[~paired & (cells > 0)].sum()
    return bool(paired.sum() == clusters and moved <= MOVED_SHARE * len(rows))
