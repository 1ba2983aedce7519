"""Spectral clustering of the nearest-neighbour graph.

The spectrum of a graph is the union of the spectra of its connected components, so each is solved
on its own. That removes the repeated eigenvalue 0 on which iterative solvers stall.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from sklearn.utils import check_random_state

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.kmeans import serial_and_unchecked
from clusterboard.algorithms.neighbour_graph import neighbour_graph, vertices
from clusterboard.algorithms.requirements import (
    require_above,
    require_counts,
    require_distinct_rows,
    require_seed,
)
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.neighbours import nearest_rows
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space

_SMALLEST_TIER = 16
_DENSE_ROWS = 300


class _Component(NamedTuple):
    rows: Ints
    graph: Any


class _Spectrum(NamedTuple):
    """The lowest eigenvalues of a component's random-walk Laplacian, rising, and their vectors."""

    values: Floats
    vectors: Floats


class Spectral(Clusterer):
    """Normalised cuts (Shi and Malik, 2000) of the graph of each row's `n_neighbors` nearest rows.

    As in scikit-learn the row itself counts as a neighbour, and an edge weighs 1 if it is mutual
    and ½ if not. Duplicate rows are one vertex. The eigenvectors are clustered by k-means from the
    pivoted-QR start of Damle, Minden and Ying (2019); `random_state` only starts the eigensolver.
    If the graph has more components than `n_clusters`, the largest are the clusters and each of the
    others joins the one that it comes closest to.
    """

    def __init__(self, n_clusters: int = 8, n_neighbors: int = 10, random_state: Any = 0) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def check_parameters(self) -> None:
        require_above("n_neighbors", self.n_neighbors, 1)
        require_counts(n_clusters=self.n_clusters, n_neighbors=self.n_neighbors)
        require_seed(self.random_state)

    def _fit(self, space: Space) -> None:
        k = int(self.n_clusters)
        require_distinct_rows(space, k)
        points, places = space.shared(vertices)
        components = space.shared(_components, self.n_neighbors)
        if len(components) >= k:
            labels = _join_components(points, components, k)
        else:
            # The size of the embedding depends on k alone, never on the other fits in the space.
            tier = max(_SMALLEST_TIER, 1 << (k - 1).bit_length())
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
            with serial_and_unchecked():
                spectra = space.shared(_spectra, self.n_neighbors, tier, seed)
                labels = _split_components(components, spectra, k)
        self.labels_ = canonical(labels[places])


def _components(space: Space, n_neighbors: int) -> list[_Component]:
    """The connected components of the graph of distinct rows, largest first."""
    graph = space.shared(neighbour_graph, n_neighbors)
    component = canonical(csgraph.connected_components(graph, directed=False)[1])
    members = np.split(np.argsort(component, kind="stable"), np.bincount(component).cumsum()[:-1])
    return [_Component(part, graph[part][:, part]) for part in members]


def _spectra(space: Space, n_neighbors: int, size: int, seed: int) -> list[_Spectrum]:
    components = space.shared(_components, n_neighbors)
    # Every other component takes one of the `size` lowest eigenvalues with its 0.
    return [_spectrum(part.graph, size - len(components) + 1, seed) for part in components]


def _spectrum(graph: Any, size: int, seed: int) -> _Spectrum:
    n = graph.shape[0]
    size = min(size, n)
    scale = sparse.diags_array(graph.sum(axis=1) ** -0.5)
    affinity = scale @ graph @ scale
    laplacian = sparse.eye_array(n) - affinity
    start = np.random.default_rng(seed).uniform(-1, 1, n)
    if n <= max(_DENSE_ROWS, 4 * size):
        values, vectors = linalg.eigh(laplacian.toarray(), subset_by_index=(0, size - 1))
    elif _is_thin(graph):
        shift = -1e-8
        shifted = (laplacian - shift * sparse.eye_array(n)).tocsc()
        factors = splu(shifted, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        inverse = LinearOperator((n, n), factors.solve, dtype=np.float64)
        values, vectors = eigsh(laplacian, size, sigma=shift, OPinv=inverse, v0=start, tol=1e-8)
    else:
        values, vectors = eigsh(
            affinity, size, which="LA", v0=start, tol=1e-8, ncv=max(2 * size + 1, 40)
        )
        values = 1 - values
    order = np.argsort(values)
    return _Spectrum(values[order], scale @ vectors[:, order])


def _is_thin(graph: Any) -> bool:
    """Whether small sets of vertices separate the graph, as for data of few intrinsic dimensions.

    Such a graph has sparse factors, but eigenvalues so close that plain Lanczos iteration is slow.
    For other graphs the reverse holds. Each level of a breadth-first search is a separator.
    """
    far = csgraph.breadth_first_order(graph, 0, return_predecessors=False)[-1]
    levels = csgraph.dijkstra(graph, indices=far, unweighted=True).astype(np.int64)
    return bool(np.bincount(levels).max() ** 2 <= 30 * graph.shape[0])


def _split_components(components: list[_Component], spectra: list[_Spectrum], k: int) -> Ints:
    """Give each component as many clusters as it has eigenvalues among the k lowest."""
    values = np.concatenate([spectrum.values[1:] for spectrum in spectra])
    owners = np.repeat(np.arange(len(spectra)), [len(spectrum.values) - 1 for spectrum in spectra])
    lowest = np.argsort(values, kind="stable")[: k - len(components)]
    counts = 1 + np.bincount(owners[lowest], minlength=len(components))
    labels = np.empty(sum(len(part.rows) for part in components), dtype=np.int64)
    for part, spectrum, count, stop in zip(
        components, spectra, counts, counts.cumsum(), strict=True
    ):
        labels[part.rows] = stop - count + _group(spectrum.vectors[:, :count])
    return labels


def _group(points: Floats) -> Ints:
    """As many clusters as the embedding has columns."""
    from sklearn.cluster import k_means

    n, k = points.shape
    if k == 1:
        return np.zeros(n, dtype=np.int64)
    pivots = linalg.qr(points.T, mode="r", pivoting=True)[1][:k]
    left, _, right = linalg.svd(points[pivots].T)
    labels = np.abs(points @ (left @ right)).argmax(axis=1)
    labels[pivots] = np.arange(k)
    centres = np.array([points[labels == label].mean(axis=0) for label in range(k)])
    return np.asarray(k_means(points, k, init=centres, n_init=1)[1], dtype=np.int64)


def _join_components(X: Floats, components: list[_Component], k: int) -> Ints:
    labels = np.empty(len(X), dtype=np.int64)
    for label, part in enumerate(components[:k]):
        labels[part.rows] = label
    large = np.concatenate([part.rows for part in components[:k]])
    if len(large) < len(X):
        nearest, squared = nearest_rows(X[large], X)
        for part in components[k:]:
            labels[part.rows] = labels[large[nearest[part.rows[squared[part.rows].argmin()]]]]
    return labels
