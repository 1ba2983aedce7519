"""DISCO (Beer et al., 2025): the silhouette under the density-connectivity distance.

That distance is the largest edge on the path between two rows in the mutual-reachability tree,
which is the height at which single linkage on that tree joins them. A row's summed distance to a
cluster is therefore a sum along its path to the root, and no pair of rows is ever visited.
"""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import reachability_tree
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.pairs import contrast, silhouettes_from
from clusterboard.metrics.sampling import mean_with_error
from clusterboard.metrics.sizes import cluster_sizes

MIN_SAMPLES = 5


class Merges(NamedTuple):
    """Merge m joins the nodes `children[m]` into node n + m; the rows are nodes 0 to n − 1."""

    children: Ints
    heights: Floats
    core: Floats


def density_merges(space: Space) -> Merges:
    """The merge tree of mutual reachability, and each row's core distance."""
    n = len(space.X)
    tree = space.shared(reachability_tree, min(MIN_SAMPLES, n))
    children = np.array(tree.ends, dtype=np.int64, order="C")
    _link(children, np.arange(2 * n - 1))
    return Merges(children, np.sqrt(tree.squared), np.sqrt(tree.core_squared))


def disco_indices(merges: Merges, labels: Ints) -> Outcomes:
    """DISCO over all rows and over the clustered ones, for labels that are not degenerate."""
    n, sizes, clustered = len(labels), cluster_sizes(labels), labels >= 0
    own, nearest = np.zeros(n), np.full(n, np.inf)
    count, summed = np.zeros((2, 2 * n - 1))
    _walk(merges.children, merges.heights, labels, sizes, count, summed, own, nearest)
    # A noise row scores the least contrast of its core distance, or its distance to a cluster, with
    # that cluster's largest core distance. No distance from a row is below its core distance, and
    # the contrast is monotone, so the least is that of its core distance with the largest of all.
    noise = contrast(merges.core, merges.core[clustered].max())
    rows = np.where(clustered, silhouettes_from(labels, own, nearest), noise)
    return mean_with_error("disco", rows) | mean_with_error("disco_clustered", rows[clustered])


@kernel()
def _link(ends: Ints, parent: Ints) -> None:
    """Replace the rows at the ends of ascending edges by the nodes that the edges join."""
    n = len(ends) + 1
    for m in range(n - 1):
        for side in range(2):
            node = ends[m, side]
            while parent[node] != node:
                parent[node] = parent[parent[node]]
                node = parent[node]
            ends[m, side] = node
            parent[node] = n + m


@kernel()
def _walk(
    children: Ints,
    heights: Floats,
    labels: Ints,
    sizes: Ints,
    count: Floats,
    summed: Floats,
    own: Floats,
    nearest: Floats,
) -> None:
    """For each cluster: count its rows under each node, then hand distances down from the root.

    `summed` is the distance from a node's rows to all the cluster's rows outside the node.
    """
    n = len(labels)
    for c in range(len(sizes)):
        for i in range(n):
            count[i] = labels[i] == c
        for m in range(n - 1):
            count[n + m] = count[children[m, 0]] + count[children[m, 1]]
        for m in range(n - 2, -1, -1):
            left, right, height = children[m, 0], children[m, 1], heights[m]
            above = summed[n + m]
            summed[left] = above + height * count[right]
            summed[right] = above + height * count[left]
        for i in range(n):
            if labels[i] == c:
                own[i] = summed[i]
            else:
                nearest[i] = min(nearest[i], summed[i] / sizes[c])
