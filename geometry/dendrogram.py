"""Hierarchies of merges, and their cuts."""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.disjoint_sets import find
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import reachability_tree


class Dendrogram(NamedTuple):
    """Merges by rising height. As in SciPy, nodes below n are rows and merge i makes node n + i."""

    children: Ints  # (n - 1, 2)
    heights: Floats  # (n - 1,)
    sizes: Ints  # (n - 1,)

    def cut(self, n_clusters: int) -> Ints:
        """The labels before the last `n_clusters - 1` merges, in O(n)."""
        n = len(self.children) + 1
        labels = np.full(2 * n - n_clusters, -1)
        _label_downwards(self.children[: n - n_clusters], labels)
        return labels[:n].copy()


def from_edges(ends: Ints, heights: Floats) -> Dendrogram:
    """Merge along the edges of a spanning tree, which are sorted by height."""
    n = len(ends) + 1
    children, sizes = np.empty_like(ends), np.ones(2 * n - 1, dtype=np.int64)
    _merge(ends, np.arange(2 * n - 1), children, sizes)
    return Dendrogram(children, heights, sizes[n:])


def reachability_dendrogram(space: Space, min_samples: int) -> Dendrogram:
    """Single linkage under mutual reachability. Call it through `space.shared`."""
    tree = space.shared(reachability_tree, min_samples)
    return from_edges(tree.ends, np.sqrt(tree.squared))


@kernel()
def _merge(ends: Ints, parents: Ints, children: Ints, sizes: Ints) -> None:
    for merge in range(len(ends)):
        node = len(ends) + 1 + merge
        a, b = find(parents, ends[merge, 0]), find(parents, ends[merge, 1])
        children[merge, 0], children[merge, 1] = a, b
        parents[a] = parents[b] = node
        sizes[node] = sizes[a] + sizes[b]


@kernel()
def _label_downwards(children: Ints, labels: Ints) -> None:
    n, count = len(labels) - len(children), 0
    for node in range(len(labels) - 1, -1, -1):
        if labels[node] < 0:
            labels[node] = count
            count += 1
        if node >= n:
            labels[children[node - n, 0]] = labels[children[node - n, 1]] = labels[node]
