"""Exact nearest neighbours. Of equally distant rows, the lowest-numbered comes first."""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints, aligned
from clusterboard.geometry.kd_tree import (
    MAX_DEPTH,
    WIDE,
    KdTree,
    check_range,
    children,
    kd_tree,
    squared_to_block,
    squared_to_box,
    tree_of,
)
from clusterboard.geometry.kernels import in_parallel, kernel
from clusterboard.geometry.lanes import LANES, at_most, below, load, lowest_lane, spread, store
from clusterboard.geometry.space import Space

SHARED_NEIGHBOURS = 16
"""One search serves every k up to this, since a shorter list is the start of a longer one.

On a wide table, where the distances are all the cost, it serves twice as many.
"""

_QUERIES_PER_TASK = 32 * LANES


class Neighbours(NamedTuple):
    """Each row's nearest rows, itself first, and their squared distances: both (n, k)."""

    indices: Ints
    squared: Floats


def nearest_neighbours(space: Space, k: int) -> Neighbours:
    """The `k` nearest rows of every row, counting itself. Call it through `space.shared`."""
    n = len(space.X)
    if not 1 <= k <= n:
        raise ValueError(f"The number of neighbours must be from 1 to the {n} rows, not {k}.")
    shared = min(SHARED_NEIGHBOURS * (2 if space.X.shape[1] > WIDE else 1), n)
    if k < shared:
        longer = space.shared(nearest_neighbours, shared)
        return Neighbours(longer.indices[:, :k].copy(), longer.squared[:, :k].copy())
    return neighbours_within(space, k, np.inf)


def neighbours_within(space: Space, k: int, limit: float) -> Neighbours:
    """The `k` nearest rows up to a squared distance. Empty places hold row n, infinitely far."""
    tree = tree_of(space)
    found = _nearest(tree, space.X, tree.order, k, limit)
    found.squared[found.indices == len(space.X)] = np.inf
    _put_self_first(found.indices)
    return found


def nearest_rows(train: Floats, queries: Floats) -> tuple[Ints, Floats]:
    """For each of m queries, the nearest row of `train` and its squared distance: both (m,)."""
    tree, X = kd_tree(Space(train)), Space(queries).X
    if X.shape[1] != train.shape[1]:
        raise ValueError(f"The queries have {X.shape[1]} features, not {train.shape[1]}.")
    check_range(X)
    homes = np.empty(len(X), dtype=np.int64)
    _find_homes(tree, X, homes)
    found = _nearest(tree, X, np.argsort(homes), 1, np.inf)
    return found.indices[:, 0], found.squared[:, 0]


def _nearest(tree: KdTree, X: Floats, queries: Ints, k: int, limit: float) -> Neighbours:
    """Search for all rows of `X`. `queries` lists them so that close rows follow each other."""
    found = Neighbours(np.full((len(X), k), len(tree.order)), np.full((len(X), k), limit))

    def search(start: int) -> None:
        rows = queries[start : start + _QUERIES_PER_TASK]
        packet, scratch = aligned(X.shape[1], LANES, fill=np.nan), aligned(2, LANES, fill=np.nan)
        stack = np.empty(MAX_DEPTH, dtype=np.int64)
        _search(tree, X, rows, *found, packet, scratch[0], scratch[1], stack)

    in_parallel(search, range(0, len(X), _QUERIES_PER_TASK))
    return found


@kernel()
def _search(
    tree: KdTree,
    X: Floats,
    rows: Ints,
    indices: Ints,
    squared: Floats,
    packet: Floats,
    bounds: Floats,
    distances: Floats,
    stack: Ints,
) -> None:
    last = indices.shape[1] - 1
    for start in range(0, len(rows), LANES):
        store(bounds, 0, spread(-1.0))
        for lane in range(min(LANES, len(rows) - start)):
            bounds[lane] = squared[rows[start + lane], last]
            for j in range(X.shape[1]):
                packet[j, lane] = X[rows[start + lane], j]
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            to_box = squared_to_box(packet, 0, tree.low, tree.high, node)
            active = below(to_box, load(bounds, 0))
            # A box exactly at the bound matters only if it holds a row that wins the tie.
            tied = at_most(to_box, load(bounds, 0)) & ~active
            while tied:
                lane = lowest_lane(tied)
                tied &= tied - 1
                if tree.first_row[node] < indices[rows[start + lane], last]:
                    active |= 1 << lane
            if active and tree.right[node]:
                guide = rows[start + lowest_lane(active)]
                stack[depth + 1], stack[depth] = children(tree, node, X, guide)
                depth += 2
                continue
            leaf = tree.leaf[node]
            while active:
                lane = lowest_lane(active)
                active &= active - 1
                row = rows[start + lane]
                to_rows = squared_to_block(tree.blocks, leaf, X, row)
                close = at_most(to_rows, spread(bounds[lane]))
                if close:
                    store(distances, 0, to_rows)
                    while close:
                        slot = lowest_lane(close)
                        close &= close - 1
                        other = tree.order[leaf * LANES + slot]
                        _insert(indices, squared, row, other, distances[slot])
                    bounds[lane] = squared[row, last]


@kernel(forceinline=True)
def _insert(indices: Ints, squared: Floats, row: int, other: int, distance: float) -> None:
    """Put `other` into the sorted list of `row`, if it belongs there."""
    # Unsigned indices spare numba its test for negative ones.
    listed, distances, one = indices[row], squared[row], np.uint64(1)
    place = np.uint64(len(listed) - 1)
    if distance > distances[place] or (distance == distances[place] and other > listed[place]):
        return
    while place and distances[place - one] >= distance:
        if distances[place - one] == distance and listed[place - one] < other:
            break
        listed[place], distances[place] = listed[place - one], distances[place - one]
        place -= one
    listed[place], distances[place] = other, distance


def _put_self_first(indices: Ints) -> None:
    """Move each row ahead of its earlier duplicates. All are at distance 0."""
    rows = np.flatnonzero(indices[:, 0] != np.arange(len(indices)))
    lists = indices[rows]
    earlier = np.logical_and.accumulate(lists[:, :-1] != rows[:, None], axis=1)
    indices[rows, 1:] = np.where(earlier, lists[:, :-1], lists[:, 1:])
    indices[rows, 0] = rows


@kernel()
def _find_homes(tree: KdTree, X: Floats, homes: Ints) -> None:
    for row in range(len(X)):
        node = 0
        while tree.right[node]:
            node = children(tree, node, X, row)[0]
        homes[row] = node
