"""HDBSCAN*: the most persistent clusters of the mutual-reachability hierarchy."""

from typing import NamedTuple

import numpy as np

from clusterboard.algorithms.base import Clusterer, Unsuitable
from clusterboard.algorithms.requirements import (
    require_above,
    require_choice,
    require_counts,
    require_flag,
)
from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.dendrogram import reachability_dendrogram
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.partitions import NOISE, canonical
from clusterboard.geometry.space import Space


class _Condensed(NamedTuple):
    """The clusters of the hierarchy, parents first. Cluster 0 holds all rows."""

    last: Ints  # by node: the last cluster that holds it
    leaving: Floats  # by node: the height at which it leaves that cluster
    parent: Ints
    birth: Floats  # the height at which a cluster splits off
    stability: Floats


class HDBSCAN(Clusterer):
    """Hierarchical density-based clustering (Campello, Moulavi and Sander, 2013).

    The parameters are scikit-learn's: `min_samples` counts the row itself and defaults to
    `min_cluster_size`; `cluster_selection_method` is "eom" (excess of mass) or "leaf". Splits at a
    distance below `cluster_selection_epsilon` are undone. All rows together are a candidate only
    with `allow_single_cluster`; that cluster keeps the rows that stay in it down to epsilon or,
    without one, to its end. Fits with the same `min_samples` share one tree.

    Edges of equal weight are cut at once, as in the paper, so the partition does not depend on the
    order of the rows. scikit-learn cuts them one by one: a row that alone bridges two clusters
    falls to either of them there, and is noise here.
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_method: str = "eom",
        cluster_selection_epsilon: float = 0.0,
        allow_single_cluster: bool = False,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_method = cluster_selection_method
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.allow_single_cluster = allow_single_cluster

    def check_parameters(self) -> None:
        require_above("min_cluster_size", self.min_cluster_size, 1)
        require_counts(min_cluster_size=self.min_cluster_size)
        if self.min_samples is not None:
            require_counts(min_samples=self.min_samples)
        require_choice("cluster_selection_method", self.cluster_selection_method, ("eom", "leaf"))
        require_above("cluster_selection_epsilon", self.cluster_selection_epsilon, 0, or_equal=True)
        require_flag("allow_single_cluster", self.allow_single_cluster)

    def _fit(self, space: Space) -> None:
        n, min_samples = len(space.X), self.min_samples or self.min_cluster_size
        if min_samples > n:
            raise Unsuitable(
                f"min_samples={min_samples} needs as many rows, but the data has fewer "
                f"(n_samples={n}); lower min_samples"
            )
        children, heights, merged = space.shared(reachability_dendrogram, min_samples)
        sizes = np.concatenate([np.ones(n, dtype=np.int64), merged])
        last, parent = np.zeros(2 * n - 1, np.int64), np.zeros(n, np.int64)
        tree = _Condensed(last, np.zeros(2 * n - 1), parent, np.full(n, np.inf), np.zeros(n))
        smallest, parts = int(self.min_cluster_size), np.zeros(n - 1, dtype=np.int64)
        _count_large_parts(children, heights, sizes, smallest, parts)
        count = _condense(children, heights, sizes, smallest, parts, tree)
        chosen = self._choose(tree, count)
        labels = np.full(count, 0 if chosen[0] else NOISE)
        _label_from_highest(parent, chosen, labels)
        labels = labels[last[:n]]
        if chosen[0]:
            end = tree.birth[1] if count > 1 else tree.leaving[:n].min()
            labels[tree.leaving[:n] > (self.cluster_selection_epsilon or end)] = NOISE
        self.labels_ = canonical(labels)

    def _choose(self, tree: _Condensed, count: int) -> Bools:
        """Mark clusters. Of those that hold a row, the highest is the row's."""
        if self.cluster_selection_method == "leaf":
            chosen: Bools = np.bincount(tree.parent[1:count], minlength=count) == 0
            chosen[0] = False
        else:
            chosen = np.zeros(count, dtype=np.bool_)
            _excess_of_mass(tree.parent, tree.stability, np.zeros(count), chosen)
        for own in np.flatnonzero(tree.birth[:count] < self.cluster_selection_epsilon)[::-1]:
            chosen[tree.parent[own]] |= chosen[own]
        chosen[0] &= self.allow_single_cluster
        return chosen


@kernel()
def _count_large_parts(
    children: Ints, heights: Floats, sizes: Ints, smallest: int, parts: Ints
) -> None:
    """How many parts of `smallest` rows or more each merge leaves once its height is cut."""
    n = len(children) + 1
    for merge in range(n - 1):
        for side in range(2):
            child = children[merge, side]
            if child >= n and heights[child - n] == heights[merge]:
                parts[merge] += parts[child - n]
            else:
                parts[merge] += sizes[child] >= smallest


@kernel()
def _condense(
    children: Ints,
    heights: Floats,
    sizes: Ints,
    smallest: int,
    parts: Ints,
    tree: _Condensed,
) -> int:
    """Fill in the tree, and count its clusters.

    A cluster ends where two or more large parts are left. Its stability is the sum, over its rows,
    of the density 1 / height at which the row leaves it, less the density at which it began.
    """
    cluster, leaving, parent, birth, stability = tree
    n, count = len(children) + 1, 1
    for merge in range(n - 2, -1, -1):
        own, density = cluster[n + merge], 1.0 / heights[merge]
        fallen = parts[merge] < 0  # These rows left their cluster higher up.
        for side in range(2):
            child = children[merge, side]
            cluster[child], leaving[child] = own, leaving[n + merge] if fallen else heights[merge]
            if child >= n and heights[child - n] == heights[merge]:
                parts[child - n] = parts[merge]
            elif sizes[child] < smallest:
                if child >= n:
                    parts[child - n] = -1
                if not fallen:
                    stability[own] += sizes[child] * density
            elif parts[merge] > 1:
                stability[own] += sizes[child] * density
                cluster[child], parent[count], birth[count] = count, own, heights[merge]
                stability[count] = -sizes[child] * density
                count += 1
    return count


@kernel()
def _excess_of_mass(parent: Ints, stability: Floats, below: Floats, chosen: Bools) -> None:
    """Mark the clusters that are at least as stable as the best choice among their descendants."""
    for own in range(len(chosen) - 1, 0, -1):
        chosen[own] = stability[own] >= below[own]
        below[parent[own]] += max(stability[own], below[own])
    chosen[0] = stability[0] >= below[0]


@kernel()
def _label_from_highest(parent: Ints, chosen: Bools, labels: Ints) -> None:
    for own in range(1, len(labels)):
        inherited = labels[parent[own]]
        labels[own] = own if chosen[own] and inherited == NOISE else inherited
