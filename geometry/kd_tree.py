"""A k-d tree whose leaves are one vector of rows wide.

Searches take 32 nearby queries down the tree together: one vector operation per feature tests a
box against all of them, or one of them against a whole leaf. In few dimensions this prunes like
any k-d tree; in many it becomes a blocked brute force, at little extra cost.

Squared distances add the squared differences in feature order. They are exact far from the origin,
symmetric, equal to those of scikit-learn's k-d tree, and never below the distance to a box.
"""

from typing import Any, NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints, aligned
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.lanes import LANES, larger, load, spread
from clusterboard.geometry.space import Space

MAX_DEPTH = 64
WIDE = 100
"""With more columns than this, a tree seldom spares a distance."""


class KdTree(NamedTuple):
    """Nodes are in preorder: the root is 0, and the left child of a node is the next node."""

    order: Ints  # (n,) the rows, leaf after leaf
    blocks: Floats  # (leaves, d, LANES) their features, padded with NaN
    low: Floats  # (nodes, d) bounding boxes
    high: Floats
    right: Ints  # (nodes,) the right child; 0 for a leaf
    leaf: Ints  # (nodes,) the first leaf below
    axis: Ints  # (nodes,) the feature that divides the children
    first_row: Ints  # (nodes,) the lowest row below


def kd_tree(space: Space) -> KdTree:
    """Split at the median of the widest feature, rounded so that all leaves but one are full."""
    n, d = space.X.shape
    if not n:
        raise ValueError("A search for neighbours needs at least one row to search in.")
    check_range(space.X)
    leaves = -(-n // LANES)
    nodes = 2 * leaves - 1
    right, leaf, axis = np.zeros((3, nodes), dtype=np.int64)
    tree = KdTree(
        np.arange(n),
        aligned(leaves, d, LANES, fill=np.nan),
        np.full((nodes, d), np.inf),
        np.full((nodes, d), -np.inf),
        right,
        leaf,
        axis,
        np.full(nodes, n),
    )
    _build(tree, space.X, np.full(nodes, n), np.empty(n))
    return tree


def tree_of(space: Space) -> KdTree:
    """Shared, unless the table is wide: that tree is a large copy, and cheap beside one search."""
    return space.shared(kd_tree) if space.X.shape[1] <= WIDE else kd_tree(space)


def check_range(X: Floats) -> None:
    """Refuse values whose squared distances would not be finite."""
    if not (X.min(initial=0.0) > -1e150 and X.max(initial=0.0) < 1e150):
        raise ValueError("Distances need finite values below 1e150. Clean or scale the data.")


@kernel()
def _build(tree: KdTree, X: Floats, stops: Ints, keys: Floats) -> None:
    order, blocks, low, high, right, leaf, axis, first_row = tree
    for node in range(len(right)):
        start, stop = leaf[node] * LANES, stops[node]
        for place in range(start, stop):
            row = order[place]
            first_row[node] = min(first_row[node], row)
            for j in range(X.shape[1]):
                low[node, j] = min(low[node, j], X[row, j])
                high[node, j] = max(high[node, j], X[row, j])
        if stop - start <= LANES:
            for place in range(start, stop):
                for j in range(X.shape[1]):
                    blocks[leaf[node], j, place - start] = X[order[place], j]
            continue
        for j in range(X.shape[1]):
            if high[node, j] - low[node, j] > high[node, axis[node]] - low[node, axis[node]]:
                axis[node] = j
        for place in range(start, stop):
            keys[place] = X[order[place], axis[node]]
        half = (stop - start + LANES - 1) // LANES // 2
        middle = start + half * LANES
        _select(keys, order, start, stop, middle)
        right[node] = node + 2 * half
        leaf[node + 1], stops[node + 1] = leaf[node], middle
        leaf[right[node]], stops[right[node]] = leaf[node] + half, stop


@kernel()
def _select(keys: Floats, order: Ints, start: int, stop: int, middle: int) -> None:
    """Quickselect by (key, row). Pivots are scattered, so that sorted input is no worse."""
    state = stop
    while start < middle < stop:
        state = (state * 48271 + 1) % 2147483647
        pivot = start + state % (stop - start)
        key, row = keys[pivot], order[pivot]
        split = start
        for place in range(start, stop):
            own_key, own_row = keys[place], order[place]
            keys[place], order[place] = keys[split], order[split]
            keys[split], order[split] = own_key, own_row
            split += (own_key < key) | ((own_key == key) & (own_row < row))
        if split <= middle:
            start = split
        else:
            stop = split


@kernel(forceinline=True)
def squared_to_block(blocks: Floats, block: int, X: Floats, row: int) -> Any:
    """Lanes of squared distances from `X[row]` to the rows of a feature-major block."""
    d = X.shape[1]
    total = spread(0.0)
    for j in range(d):
        gap = load(blocks, block * d + j) - spread(X[row, j])
        total = total + gap * gap
    return total


@kernel(forceinline=True)
def squared_to_box(blocks: Floats, block: int, low: Floats, high: Floats, node: int) -> Any:
    """Lanes of squared distances from the rows of a feature-major block to a node's box."""
    d = low.shape[1]
    total = spread(0.0)
    for j in range(d):
        values = load(blocks, block * d + j)
        gap = larger(
            larger(spread(low[node, j]) - values, values - spread(high[node, j])), spread(0.0)
        )
        total = total + gap * gap
    return total


@kernel(forceinline=True)
def children(tree: KdTree, node: int, X: Floats, row: int) -> tuple[int, int]:
    """A node's children, the one on the side of `X[row]` first."""
    left, right, j = node + 1, tree.right[node], tree.axis[node]
    if X[row, j] - tree.high[left, j] <= tree.low[right, j] - X[row, j]:
        return left, right
    return right, left
