"""What the sizes of the clusters say about a partition."""

import numpy as np

from clusterboard.geometry.arrays import Ints
from clusterboard.metrics.catalogue import Outcomes

ALL_NOISE = "every row is noise"


def cluster_sizes(labels: Ints) -> Ints:
    """The number of rows in each cluster of canonical labels."""
    return np.bincount(labels + 1)[1:]


def degeneracy(sizes: Ints) -> str | None:
    """Why no index can compare distances within these clusters to those between them, if so."""
    if len(sizes) < 2:
        return "there is only one cluster" if len(sizes) else ALL_NOISE
    return "every cluster is a single row" if sizes.max() == 1 else None


def size_indices(sizes: Ints, n_rows: int) -> Outcomes:
    """Counts and shares. With no cluster, the smallest and the largest hold no rows."""
    clustered = int(sizes.sum())
    smallest, largest = (int(sizes.min()), int(sizes.max())) if clustered else (0, 0)
    return {
        "n_clusters": len(sizes),
        "coverage": clustered / n_rows,
        "balance": smallest / largest if clustered else ALL_NOISE,
        "smallest_cluster": smallest,
        "smallest_share": smallest / n_rows,
        "largest_share": largest / max(clustered, 1),
    }
