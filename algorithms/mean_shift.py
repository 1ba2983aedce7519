"""Mean shift with a full plug-in bandwidth matrix, as `kms` of R's ks (Chacón and Duong 2018)."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from clusterboard.algorithms.bandwidth import space_bandwidth
from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.climbing import climb
from clusterboard.algorithms.requirements import (
    distinct_rows,
    new_rows,
    require_above,
    require_choice,
)
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.neighbours import nearest_rows
from clusterboard.geometry.space import Space


class MeanShift(Clusterer):
    """Clusters the rows by the mode of a Gaussian kernel density that each of them climbs to.

    The kernel's covariance is `bandwidth_scale` times the plug-in bandwidth. A group with at most
    1% of the rows joins the group with the nearest mode. With `absorb="mode"` the union keeps the
    absorbing group's mode, and the order of the rows makes no difference. With "ks" it keeps the
    mode of the group that comes first in the data, which reproduces R.

    Collinear data is clustered on its principal components, and data with more than 16 dimensions
    or too few rows for its dimensions on the leading five. Time grows as n² and memory as n.
    A fit sets `labels_`, `cluster_centers_` (the modes), `bandwidth_` (d, d), `n_components_`,
    `n_iter_` and `converged_`.
    """

    def __init__(self, bandwidth_scale: float = 1.0, absorb: str = "mode") -> None:
        self.bandwidth_scale = bandwidth_scale
        self.absorb = absorb

    def check_parameters(self) -> None:
        require_above("bandwidth_scale", self.bandwidth_scale, 0)
        require_choice("absorb", self.absorb, ("mode", "ks"))

    def _fit(self, space: Space) -> None:
        _, places, counts = space.shared(distinct_rows)
        self._plugin = plugin = space.shared(space_bandwidth)
        width = math.sqrt(self.bandwidth_scale)
        ends, paths, heights, self.n_iter_, self.converged_ = climb(
            plugin.whitened / width, counts, plugin.root * width, 0.001 * plugin.ranges.min()
        )
        # Where groups tie, the one that comes first prevails: in the data, or else in density.
        precedence = paths[places] if self.absorb == "ks" else np.argsort(-heights, kind="stable")
        groups = _in_order_of(precedence, _join(ends, 0.01 * plugin.ranges.max()))
        rows_at_end = np.bincount(paths, counts)
        sizes = np.bincount(groups, rows_at_end)
        modes = np.column_stack([np.bincount(groups, rows_at_end * x) / sizes for x in ends.T])
        owners = np.arange(len(sizes))
        _absorb(modes, sizes, round(len(places) / 100), self.absorb == "ks", owners)
        kept, clusters = np.unique(owners, return_inverse=True)
        self._distinct_labels: Ints = clusters[groups[paths]]
        self.labels_ = self._distinct_labels[places]
        self.cluster_centers_ = modes[kept] @ plugin.components.axes.T + plugin.components.origin
        self.bandwidth_ = self.bandwidth_scale * plugin.matrix()
        self.n_components_ = len(plugin.root)

    def predict(self, X: ArrayLike) -> Ints:
        """The cluster of the nearest fitted row, in the kernel's metric."""
        rows = new_rows(self, X)
        whitened = self._plugin.components.scores(rows) @ np.linalg.inv(self._plugin.root)
        return self._distinct_labels[nearest_rows(self._plugin.whitened, whitened)[0]]

    def diagnostics(self) -> dict[str, float]:
        return {"n_iter": self.n_iter_, "converged": float(self.converged_)}


def _join(ends: Floats, height: float) -> Ints:
    """Complete linkage cut at `height`, applied only within chains of points that are so close."""
    pairs = KDTree(ends).query_pairs(height, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs), dtype=bool), pairs.T), shape=(len(ends), len(ends)))
    chains = connected_components(graph, directed=False)[1].astype(np.int64)
    sizes = np.bincount(chains)
    links = np.bincount(chains[pairs[:, 0]], minlength=len(sizes))
    groups: Ints = chains.copy()
    for chain in np.flatnonzero(links < sizes * (sizes - 1) // 2):
        from scipy.cluster.hierarchy import fcluster, linkage

        members = chains == chain
        parts = fcluster(linkage(ends[members], "complete"), height, "distance")
        groups[members] = groups.max() + parts
    return groups


def _in_order_of(precedence: Ints, groups: Ints) -> Ints:
    """Groups renumbered from 0 by their first appearance in `groups[precedence]`."""
    names, first = np.unique(groups[precedence], return_index=True)
    return np.argsort(np.argsort(first))[np.searchsorted(names, groups)]


@kernel()
def _absorb(modes: Floats, sizes: Floats, limit: int, as_ks: bool, owners: Ints) -> None:
    """Unite groups of at most `limit` rows with their nearest, smallest first.

    `owners` starts as each group's own number, and ends as that of the group whose mode it has.
    """
    count = len(sizes)
    for _ in range(count - 1):
        small, least = 0, np.inf
        for g in range(count):
            if sizes[g] < least or (sizes[g] == least and not as_ks):
                small, least = g, sizes[g]
        if least > limit:
            break
        near, least = 0, np.inf
        for g in range(count):
            if owners[g] == g and g != small:
                squared = 0.0
                for j in range(modes.shape[1]):
                    squared += (modes[g, j] - modes[small, j]) ** 2
                if squared < least:
                    near, least = g, squared
        kept, lost = (small, near) if as_ks and small < near else (near, small)
        sizes[kept] += sizes[lost]
        sizes[lost] = np.inf
        for g in range(count):
            owners[g] = kept if owners[g] == lost else owners[g]
