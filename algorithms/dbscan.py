"""DBSCAN as a cut through the mutual-reachability tree.

Two core rows share a cluster exactly if the tree joins them by edges no longer than eps. A row
that is not core has fewer than `min_samples` rows within eps, so its neighbour list holds them all.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.requirements import require_above, require_counts
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.disjoint_sets import unite
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.neighbours import Neighbours, nearest_neighbours, neighbours_within
from clusterboard.geometry.partitions import NOISE
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import (
    SPARE_NEIGHBOURS,
    Tree,
    reachability_forest,
    reachability_tree,
)


class DBSCAN(Clusterer):
    """Density-based clustering (Ester, Kriegel, Sander and Xu, 1996).

    A row is core if `min_samples` rows, itself included, have a squared distance of at most `eps`²
    from it. `labels_` (n,) and `core_sample_indices_` are those of scikit-learn's k-d tree version,
    border rows and numbering included. Memory is O(n · min_samples), whatever `eps` is.

    One rounding case differs. If a pair is further than `eps` by its square but not by its root
    (3 > √3² in floats), scikit-learn counts it or not according to the shape of its tree's boxes.
    Here it never counts.
    """

    def __init__(self, eps: float = 0.5, min_samples: int = 5) -> None:
        self.eps = eps
        self.min_samples = min_samples

    def check_parameters(self) -> None:
        require_above("eps", self.eps, 0)
        require_counts(min_samples=self.min_samples)

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of `X`, of shape (n, d), looking no further than `eps`."""
        self.check_parameters()
        space = Space(validate_data(self, X, dtype=np.float64))
        self._label(*_reach_within(space, self.min_samples, _square(self.eps)))
        return self

    def _fit(self, space: Space) -> None:
        if self.min_samples > len(space.X):
            self._label(*_no_core_rows(len(space.X)))
        else:
            near = space.shared(nearest_neighbours, self.min_samples)
            self._label(near, space.shared(reachability_tree, self.min_samples))

    def _label(self, near: Neighbours, tree: Tree) -> None:
        self.labels_ = _cuts(near, tree, [_square(self.eps)])[0]
        self.core_sample_indices_ = np.flatnonzero(tree.core_squared <= _square(self.eps))


def dbscan_path(X: ArrayLike, eps_values: ArrayLike, min_samples: int = 5) -> Ints:
    """DBSCAN's labels for each eps, of shape (len(eps_values), n), from one tree."""
    radii = np.asarray(eps_values, dtype=np.float64)
    if radii.ndim != 1 or not len(radii):
        raise ValueError("eps_values must be a list of one or more numbers.")
    for eps in radii.tolist():
        DBSCAN(eps, min_samples).check_parameters()
    limits = [_square(eps) for eps in radii]
    space = Space(check_array(X, dtype=np.float64))
    return _cuts(*_reach_within(space, min_samples, max(limits)), limits)


def _square(eps: float) -> float:
    """Kept finite, since an infinite core distance stands for a row that is never core."""
    return min(float(eps) * float(eps), float(np.finfo(np.float64).max))


def _reach_within(space: Space, min_samples: int, limit: float) -> tuple[Neighbours, Tree]:
    """What cuts up to a squared radius need, which is cheaper than the whole tree."""
    if min_samples > len(space.X):
        return _no_core_rows(len(space.X))
    near = neighbours_within(space, min_samples + SPARE_NEIGHBOURS, limit)
    return near, reachability_forest(space, near, min_samples, limit)


def _no_core_rows(n: int) -> tuple[Neighbours, Tree]:
    near = Neighbours(np.arange(n).reshape(n, 1), np.zeros((n, 1)))
    return near, Tree(np.empty((0, 2), dtype=np.int64), np.empty(0), np.full(n, np.inf))


def _cuts(near: Neighbours, tree: Tree, limits: list[float]) -> Ints:
    labels = np.empty((len(limits), len(tree.core_squared)), dtype=np.int64)
    parents, done = np.arange(labels.shape[1]), 0
    for cut in np.argsort(limits):
        stop = int(np.searchsorted(tree.squared, limits[cut], side="right"))
        _label_cores(parents, tree.ends[done:stop], tree.core_squared, limits[cut], labels[cut])
        _label_borders(*near, tree.core_squared, limits[cut], labels[cut])
        done = stop
    return labels


@kernel()
def _label_cores(parents: Ints, edges: Ints, core: Floats, limit: float, labels: Ints) -> None:
    """Add the edges, and number the clusters in the order of their first core rows."""
    for edge in range(len(edges)):
        unite(parents, edges[edge, 0], edges[edge, 1])
    count = 0
    for row in range(len(labels)):
        if parents[row] < row:
            labels[row] = labels[parents[row]]
        elif core[row] <= limit:
            labels[row] = count
            count += 1
        else:
            labels[row] = NOISE


@kernel()
def _label_borders(
    indices: Ints, squared: Floats, core: Floats, limit: float, labels: Ints
) -> None:
    """scikit-learn grows one cluster after another, so the lowest-numbered gets a shared row."""
    for row in range(len(labels)):
        if core[row] <= limit:
            continue
        for place in range(1, indices.shape[1]):
            if squared[row, place] > limit:
                break
            other = indices[row, place]
            if core[other] <= limit and not 0 <= labels[row] <= labels[other]:
                labels[row] = labels[other]
