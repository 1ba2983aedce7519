"""Neighbour agreement: do a row's nearest neighbours lie in its cluster more than by chance?"""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.neighbours import nearest_neighbours
from clusterboard.geometry.space import Space
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.sampling import mean_with_error
from clusterboard.metrics.sizes import cluster_sizes

NEIGHBOURS = 10


def other_neighbours(space: Space) -> Ints:
    """Each row's nearest other rows, of shape (n, min(NEIGHBOURS, n − 1))."""
    found = space.shared(nearest_neighbours, min(NEIGHBOURS + 1, len(space.X)))
    return np.array(found.indices[:, 1:], dtype=np.int64, order="C")


def agreement_indices(neighbours: Ints, labels: Ints) -> Outcomes:
    """(s − p) / (1 − p), for labels that are not degenerate.

    s is the share of (row, neighbour) pairs in one cluster, among those with no noise row, and p
    is the chance that two clustered rows share a cluster.
    """
    counts = np.zeros((2, len(labels)))
    _count(neighbours, labels, counts)
    agreeing, pairs = counts[:, labels >= 0]
    if not pairs.any():
        return {"neighbour_agreement": "every neighbour of a clustered row is noise"}
    share = agreeing.sum() / pairs.sum()
    chance = np.square(cluster_sizes(labels) / len(pairs)).sum()
    # Linearised, a ratio of sums is a mean over rows, which gives its standard error.
    per_row = share + (agreeing - share * pairs) / pairs.mean()
    return mean_with_error("neighbour_agreement", (per_row - chance) / (1 - chance))


@kernel()
def _count(neighbours: Ints, labels: Ints, counts: Floats) -> None:
    """For each row, the neighbours in its cluster and the neighbours in any."""
    for i in range(len(labels)):
        agreeing = clustered = 0
        for j in range(neighbours.shape[1]):
            other = labels[neighbours[i, j]]
            agreeing += other == labels[i]
            clustered += other >= 0
        counts[0, i], counts[1, i] = agreeing, clustered
