"""Indices from the clusters' centroids. They cost O(nd), so they always use all clustered rows.

Davies and Bouldin (1979); Caliński and Harabasz (1974).
"""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.sizes import ALL_NOISE, cluster_sizes, degeneracy

_COINCIDENT = 1e12
"""A ratio of scatter to separation beyond which the separation is rounding error."""


class Scatter(NamedTuple):
    """Centroids (k, d) about the mean, mean distances to them (k,), and the sums of squares."""

    centres: Floats
    radii: Floats
    within: float
    between: float


def scatter(X: Floats, labels: Ints, sizes: Ints) -> Scatter:
    """How the clustered rows spread, given canonical labels with at least one cluster."""
    anchors, offsets = np.zeros((2, len(sizes), X.shape[1]))
    radii = np.zeros(len(sizes))
    within = _spread(X, labels, sizes, np.zeros(len(sizes), bool), anchors, offsets, radii)
    centres = anchors - anchors[0] + offsets
    weights = sizes[:, np.newaxis]
    centres -= (weights * centres).sum(axis=0) / sizes.sum()
    return Scatter(centres, radii / sizes, within, float((weights * centres**2).sum()))


def centroid_indices(X: Floats, labels: Ints) -> Outcomes:
    """WSS, the share of the sum of squares between clusters, and the two named indices."""
    sizes = cluster_sizes(labels)
    ratios = ("davies_bouldin", "calinski_harabasz")
    if not len(sizes):
        return dict.fromkeys(("wss", "between_total_ss", *ratios), ALL_NOISE)
    centres, radii, within, between = scatter(X, labels, sizes)
    total = within + between
    outcomes: Outcomes = {
        "wss": within,
        "between_total_ss": between / total if total else "all clustered rows are identical",
    }
    if reason := degeneracy(sizes):
        return outcomes | dict.fromkeys(ratios, reason)
    n, k = int(sizes.sum()), len(sizes)
    worst = np.zeros(k)
    _worst_ratios(np.ascontiguousarray(centres.T), radii, np.empty(k), worst)
    return outcomes | {
        "davies_bouldin": (
            float(worst.sum()) / k if worst.max() < _COINCIDENT else "two clusters share a centroid"
        ),
        "calinski_harabasz": (
            between * (n - k) / (within * (k - 1))
            if within
            else "the rows of every cluster are identical"
        ),
    }


@kernel()
def _spread(
    X: Floats,
    labels: Ints,
    sizes: Ints,
    seen: Bools,
    anchors: Floats,
    offsets: Floats,
    radii: Floats,
) -> float:
    """WSS. Each centroid is an offset from the cluster's first row, its anchor, so that a far
    origin costs no digits and identical rows have no scatter at all."""
    n, d = X.shape
    for i in range(n):
        c = labels[i]
        if c < 0:
            continue
        if not seen[c]:
            seen[c] = True
            for f in range(d):
                anchors[c, f] = X[i, f]
        for f in range(d):
            offsets[c, f] += X[i, f] - anchors[c, f]
    for c in range(len(sizes)):
        for f in range(d):
            offsets[c, f] /= sizes[c]
    within = 0.0
    for i in range(n):
        c = labels[i]
        if c >= 0:
            squared = 0.0
            for f in range(d):
                gap = X[i, f] - anchors[c, f] - offsets[c, f]
                squared += gap * gap
            within += squared
            radii[c] += np.sqrt(squared)
    return within


@kernel()
def _worst_ratios(centres: Floats, radii: Floats, squared: Floats, worst: Floats) -> None:
    """Each cluster's largest (sum of two radii) / (distance of the centres (d, k))."""
    k = len(radii)
    for a in range(k):
        squared_from(centres, a, squared)
        squared[a] = np.inf
        radius = radii[a]
        for b in range(k):
            ratio = (radius + radii[b]) / np.sqrt(squared[b]) if squared[b] > 0 else np.inf
            worst[b] = max(worst[b], ratio)


@kernel()
def squared_from(columns: Floats, point: int, squared: Floats) -> None:
    """Squared distances from one of the points `columns` (d, m) to them all."""
    d, m = columns.shape
    for j in range(m):
        squared[j] = 0.0
    for f in range(d):
        x = columns[f, point]
        for j in range(m):
            gap = columns[f, j] - x
            squared[j] += gap * gap
