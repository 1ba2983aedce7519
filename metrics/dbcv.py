"""DBCV (Moulavi et al., 2014), with squared Euclidean distance throughout, as its authors use.

Rows at distance 0 add nothing to a core distance. Ties in a cluster's spanning tree are broken as
Prim's algorithm does from the first row: the lowest row, by the edge that was found first. A
cluster with no edge between inner nodes uses all its edges, and with no inner node, all its rows.
"""

import numpy as np

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.centroids import squared_from
from clusterboard.metrics.pairs import contrast
from clusterboard.metrics.sizes import cluster_sizes


def dbcv_indices(X: Floats, labels: Ints) -> Outcomes:
    """DBCV of labels that are not degenerate. Noise and clusters of one row score 0."""
    sizes = cluster_sizes(labels)
    clusters = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels + 1)))[1:-1]
    core, sparseness = np.zeros(len(X)), np.zeros(len(sizes))
    inner_rows = []
    for c, rows in enumerate(clusters):
        core[rows], inner, sparseness[c] = _describe(np.ascontiguousarray(X[rows].T))
        inner_rows.append(rows[inner])
    rows = np.concatenate(inner_rows)
    separation = np.full(len(sizes), np.inf)
    columns = np.ascontiguousarray(X[rows].T)
    _separate(columns, core[rows], labels[rows], np.empty(len(rows)), separation)
    validity = np.where(sizes > 1, contrast(separation, sparseness), 0.0)
    return {"dbcv": float((sizes * validity).sum()) / len(X)}


def _describe(columns: Floats) -> tuple[Floats, Ints, float]:
    """Core distances, inner nodes and sparseness of one cluster, given as (d, m)."""
    m = columns.shape[1]
    core, parent, weight = np.zeros(m), np.zeros(m, dtype=np.int64), np.full(m, np.inf)
    _core_distances(columns, np.empty(m), core)
    _prim(columns, core, np.empty(m), np.zeros(m, dtype=bool), parent, weight)
    inner = np.bincount(np.append(parent[1:], np.arange(1, m)), minlength=m) > 1
    inner_edges = inner[1:] & inner[parent[1:]]
    edges = weight[1:][inner_edges] if inner_edges.any() else weight[1:]
    return core, np.flatnonzero(inner) if inner.any() else np.arange(m), edges.max(initial=0.0)


@kernel()
def _core_distances(columns: Floats, squared: Floats, core: Floats) -> None:
    d, m = columns.shape
    for i in range(m):
        squared_from(columns, i, squared)
        nearest = np.inf
        for j in range(m):
            if 0 < squared[j] < nearest:
                nearest = squared[j]
        if nearest < np.inf:
            # In units of the nearest distance, no power overflows.
            density = 0.0
            for j in range(m):
                if squared[j] > 0:
                    density += (nearest / squared[j]) ** d
            core[i] = nearest * (density / (m - 1)) ** (-1 / d)


@kernel()
def _prim(
    columns: Floats, core: Floats, squared: Floats, joined: Bools, parent: Ints, weight: Floats
) -> None:
    latest = 0
    for _ in range(len(core) - 1):
        joined[latest] = True
        squared_from(columns, latest, squared)
        best = -1
        for j in range(len(core)):
            if not joined[j]:
                reach = max(squared[j], core[j], core[latest])
                if reach < weight[j]:
                    weight[j], parent[j] = reach, latest
                if best < 0 or weight[j] < weight[best]:
                    best = j
        latest = best


@kernel()
def _separate(
    columns: Floats, core: Floats, labels: Ints, squared: Floats, separation: Floats
) -> None:
    for i in range(len(core)):
        squared_from(columns, i, squared)
        least = separation[labels[i]]
        for j in range(len(core)):
            if labels[j] != labels[i]:
                least = min(least, max(squared[j], core[i], core[j]))
        separation[labels[i]] = least
