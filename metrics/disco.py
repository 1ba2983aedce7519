"""DISCO (Beer et al., 2025): the silhouette under the density-connectivity distance.

That distance is the largest edge on the path between two rows in the mutual-reachability tree,
which is the height at which single linkage on that tree joins them. A row's summed distance to a
cluster is therefore a sum along its path to the root, and no pair of rows is ever visited.
"""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.dendrogram import reachability_dendrogram
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import reachability_tree
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.pairs import contrast, silhouettes_from
from clusterboard.metrics.sampling import mean_with_error

MIN_SAMPLES = 5


class Merges(NamedTuple):
    """The merge tree, laid out so that the rows under each node are a run of `order`.

    Nodes below n are rows, and merge m joins `children[m]`, the smaller first, into node n + m.
    A node's run is from `starts` to `stops`. `core` holds each row's core distance.
    """

    children: Ints
    heights: Floats
    parents: Ints
    starts: Ints
    stops: Ints
    order: Ints
    core: Floats


def density_merges(space: Space) -> Merges:
    """Single linkage under mutual reachability. It does not depend on any labels."""
    n = len(space.X)
    min_samples = min(MIN_SAMPLES, n)
    tree = space.shared(reachability_dendrogram, min_samples)
    sizes = np.append(np.ones(n, dtype=np.int64), tree.sizes)
    children = np.take_along_axis(tree.children, sizes[tree.children].argsort(axis=1), axis=1)
    parents, starts = np.zeros((2, 2 * n - 1), dtype=np.int64)
    _lay_out(children, sizes, parents, starts)
    core = np.sqrt(space.shared(reachability_tree, min_samples).core_squared)
    return Merges(
        children, tree.heights, parents, starts, starts + sizes, starts[:n].argsort(), core
    )


def disco_indices(merges: Merges, labels: Ints) -> Outcomes:
    """DISCO over all rows and over the clustered ones, for labels that are not degenerate."""
    n, clustered = len(labels), labels >= 0
    bounds = np.cumsum(np.bincount(labels + 1))
    positions = np.empty(n, dtype=np.int64)
    _group(labels[merges.order], bounds.copy(), positions)
    own, nearest = np.zeros(2 * n - 1), np.full(2 * n - 1, np.inf)
    stack, whole = np.empty((n, 3), dtype=np.int64), np.zeros(2 * n - 1, dtype=bool)
    _walk(*merges[:-1], positions, bounds, stack, whole, own, nearest)
    _hand_down(merges.children, merges.heights, whole, nearest)
    # A noise row scores the least contrast of its core distance, or its distance to a cluster, with
    # that cluster's largest core distance. No distance from a row is below its core distance, and
    # the contrast is monotone, so the least is that of its core distance with the largest of all.
    noise = contrast(merges.core, merges.core[clustered].max())
    rows = np.where(clustered, silhouettes_from(labels, own[:n], nearest[:n]), noise)
    return mean_with_error("disco", rows) | mean_with_error("disco_clustered", rows[clustered])


@kernel()
def _lay_out(children: Ints, sizes: Ints, parents: Ints, starts: Ints) -> None:
    n = len(children) + 1
    for m in range(n - 2, -1, -1):
        small, large = children[m, 0], children[m, 1]
        parents[small] = parents[large] = n + m
        starts[small], starts[large] = starts[n + m], starts[n + m] + sizes[small]


@kernel()
def _group(labels: Ints, stops: Ints, positions: Ints) -> None:
    """A stable counting sort, given where the run of each label, noise first, stops."""
    for position in range(len(labels) - 1, -1, -1):
        stops[labels[position] + 1] -= 1
        positions[stops[labels[position] + 1]] = position


@kernel()
def _walk(
    children: Ints,
    heights: Floats,
    parents: Ints,
    starts: Ints,
    stops: Ints,
    order: Ints,
    positions: Ints,
    bounds: Ints,
    stack: Ints,
    whole: Bools,
    own: Floats,
    nearest: Floats,
) -> None:
    """Descend from the lowest node that holds a whole cluster to each of the cluster's rows.

    `own` carries the summed distance from a node's rows to the cluster's rows outside the node.
    All rows of a branch with none of the cluster have one mean distance to it, noted in `nearest`.
    """
    n = len(order)
    for c in range(len(bounds) - 1):
        low, high = bounds[c], bounds[c + 1]
        size, node = high - low, order[positions[low]]
        while stops[node] <= positions[high - 1]:
            node = parents[node]
        whole[node], own[node] = True, 0.0
        stack[0, 0], stack[0, 1], stack[0, 2], depth = node, low, high, 1
        while depth:
            depth -= 1
            node, low, high = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            summed = own[node]
            while node >= n:
                small, large, height = (
                    children[node - n, 0],
                    children[node - n, 1],
                    heights[node - n],
                )
                split = low
                while split < high and positions[split] < stops[small]:
                    split += 1
                if not low < split < high:
                    node, empty = (large, small) if split == low else (small, large)
                    nearest[empty] = min(nearest[empty], (summed + height * (high - low)) / size)
                else:
                    own[small] = summed + height * (high - split)
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = small, low, split
                    depth += 1
                    node, summed, low = large, summed + height * (split - low), split
            own[node] = summed


@kernel()
def _hand_down(children: Ints, heights: Floats, whole: Bools, nearest: Floats) -> None:
    """Pass `nearest` to the rows. A cluster wholly under a sibling is at the merge's height."""
    n = len(children) + 1
    for m in range(n - 1):
        whole[n + m] |= whole[children[m, 0]] | whole[children[m, 1]]
    for m in range(n - 2, -1, -1):
        for side in range(2):
            node = children[m, side]
            across = heights[m] if whole[children[m, 1 - side]] else np.inf
            nearest[node] = min(nearest[node], nearest[n + m], across)
