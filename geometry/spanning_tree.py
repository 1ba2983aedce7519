"""The minimum spanning tree under mutual reachability, by Borůvka's rounds on a k-d tree.

The mutual reachability of two rows is the largest of their distance and their two core distances;
a row's core distance reaches its `min_samples`-th nearest row, counting itself (Campello, Moulavi
and Sander, 2013). In each round every component takes its lightest outgoing edge. The neighbour
lists settle most of those, and only rows that might still do better search the k-d tree.
"""

import math
from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.disjoint_sets import number_sets, unite
from clusterboard.geometry.kd_tree import (
    MAX_DEPTH,
    KdTree,
    children,
    squared_to_block,
    squared_to_box,
    tree_of,
)
from clusterboard.geometry.kernels import in_parallel, kernel
from clusterboard.geometry.lanes import (
    LANES,
    below,
    differs,
    larger,
    load,
    lowest_lane,
    spread,
    store,
)
from clusterboard.geometry.neighbours import SHARED_NEIGHBOURS, Neighbours, nearest_neighbours
from clusterboard.geometry.space import Space

SPARE_NEIGHBOURS = 3
"""Listing this many rows beyond the core distance spares most rows a search."""

_MAX_TASKS = 8
_LEAVES_PER_TASK = 64


class Tree(NamedTuple):
    """Edges by rising weight. All distances are squared."""

    ends: Ints  # (n - 1, 2)
    squared: Floats  # (n - 1,)
    core_squared: Floats  # (n,)


class _Edges(NamedTuple):
    """The lightest outgoing edge known for each component."""

    ends: Ints
    squared: Floats


class _Lanes(NamedTuple):
    """Facts about the rows, in the order of the k-d tree's leaves and padded like them."""

    component: Floats
    core: Floats
    floor: Floats  # No edge that leaves the row's component, and is not in its list, is lighter.


def reachability_tree(space: Space, min_samples: int) -> Tree:
    """The tree of all rows; Euclidean if `min_samples` is 1. Call it through `space.shared`."""
    n = len(space.X)
    if not 1 <= min_samples <= n:
        raise ValueError(f"min_samples must be from 1 to the {n} rows, not {min_samples}.")
    listed = max(SHARED_NEIGHBOURS, min_samples + SPARE_NEIGHBOURS)
    near = space.shared(nearest_neighbours, min(n, listed))
    return reachability_forest(space, near, min_samples, np.inf)


def reachability_forest(space: Space, near: Neighbours, min_samples: int, limit: float) -> Tree:
    """Only the tree's edges up to a squared weight. `near` need not reach any further."""
    n = len(space.X)
    core = near.squared[:, min_samples - 1].copy()
    index = tree_of(space)
    lanes = _Lanes(*np.full((3, len(index.blocks) * LANES), np.nan))
    lanes.core[:n], lanes.floor[:n] = core[index.order], near.squared[index.order, -1]
    ends, squared = np.empty((n - 1, 2), dtype=np.int64), np.empty(n - 1)
    parents, component = np.arange(n), np.arange(n)
    before = n + 1
    while 1 < (count := number_sets(parents, component)) < before:
        before = count
        best = _Edges(np.full((count, 2), -1), np.full(count, math.nextafter(limit, math.inf)))
        # The largest component has the most rows to search from, and the others will reach it.
        best.squared[np.bincount(component).argmax()] = -1.0
        _offer_listed(*near, core, component, *best)
        lanes.component[:n] = component[index.order]
        _offer_unlisted(index, space.X, lanes, best)
        _join(parents, *best, ends[n - count :], squared[n - count :])
    order = np.argsort(squared[: n - count], kind="stable")
    return Tree(ends[order], squared[order], core)


@kernel()
def _offer_listed(
    indices: Ints, squared: Floats, core: Floats, component: Ints, ends: Ints, best: Floats
) -> None:
    for row in range(len(indices)):
        own = component[row]
        for place in range(1, indices.shape[1]):
            weight = max(squared[row, place], core[row])
            if weight >= best[own]:
                break
            other = indices[row, place]
            if component[other] != own and core[other] < best[own]:
                best[own] = max(weight, core[other])
                ends[own, 0], ends[own, 1] = row, other


def _offer_unlisted(index: KdTree, X: Floats, lanes: _Lanes, best: _Edges) -> None:
    """Improve `best` by searching. Each task has its own bounds, so threads cannot sway a tie."""
    leaves = len(index.blocks)
    owner, least_core = np.empty((2, len(index.right)))
    _summarise_nodes(index, lanes, owner, least_core)
    step = max(_LEAVES_PER_TASK, -(-leaves // _MAX_TASKS))

    def search(start: int) -> _Edges:
        own = _Edges(best.ends.copy(), best.squared.copy())
        bounds, weights = np.empty((2, LANES))
        stack = np.empty(MAX_DEPTH, dtype=np.int64)
        stop = min(start + step, leaves)
        _search(index, X, lanes, owner, least_core, start, stop, *own, bounds, weights, stack)
        return own

    for found in in_parallel(search, range(0, leaves, step)):
        better = np.flatnonzero(found.squared < best.squared)
        best.ends[better], best.squared[better] = found.ends[better], found.squared[better]


@kernel()
def _summarise_nodes(index: KdTree, lanes: _Lanes, owner: Floats, least_core: Floats) -> None:
    """For each node, the one component that holds all its rows (else -1), and their least core."""
    for node in range(len(owner) - 1, -1, -1):
        right, start = index.right[node], index.leaf[node] * LANES
        if right:
            owner[node] = owner[right] if owner[node + 1] == owner[right] else -1.0
            least_core[node] = min(least_core[node + 1], least_core[right])
            continue
        mixed = differs(load(lanes.component, index.leaf[node]), spread(lanes.component[start]))
        owner[node] = -1.0 if mixed else lanes.component[start]
        least_core[node] = np.inf
        for place in range(start, min(start + LANES, len(index.order))):
            least_core[node] = min(least_core[node], lanes.core[place])


@kernel()
def _search(
    index: KdTree,
    X: Floats,
    lanes: _Lanes,
    owner: Floats,
    least_core: Floats,
    first_leaf: int,
    stop_leaf: int,
    ends: Ints,
    best: Floats,
    bounds: Floats,
    weights: Floats,
    stack: Ints,
) -> None:
    component, core, floor = lanes
    for home in range(first_leaf, stop_leaf):
        start = home * LANES
        size = min(LANES, len(X) - start)
        store(bounds, 0, spread(-1.0))
        for lane in range(size):
            bounds[lane] = best[int(component[start + lane])]
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            active = differs(load(component, home), spread(owner[node]))
            active &= below(larger(load(floor, home), spread(least_core[node])), load(bounds, 0))
            if active:
                to_box = squared_to_box(index.blocks, home, index.low, index.high, node)
                active &= below(to_box, load(bounds, 0))
            if active and index.right[node]:
                guide = index.order[start + lowest_lane(active)]
                stack[depth + 1], stack[depth] = children(index, node, X, guide)
                depth += 2
                continue
            leaf = index.leaf[node]
            while active:
                place = start + lowest_lane(active)
                active &= active - 1
                row, own = index.order[place], int(component[place])
                least = larger(spread(core[place]), load(core, leaf))
                reach = larger(least, squared_to_block(index.blocks, leaf, X, row))
                lighter = below(reach, spread(best[own]))
                lighter &= differs(load(component, leaf), spread(component[place]))
                if not lighter:
                    continue
                store(weights, 0, reach)
                while lighter:
                    slot = lowest_lane(lighter)
                    lighter &= lighter - 1
                    if weights[slot] < best[own]:
                        best[own] = weights[slot]
                        ends[own, 0], ends[own, 1] = row, index.order[leaf * LANES + slot]
                for lane in range(size):
                    if component[start + lane] == own:
                        bounds[lane] = best[own]
        store(floor, home, larger(load(bounds, 0), load(floor, home)))


@kernel()
def _join(parents: Ints, offers: Ints, weights: Floats, ends: Ints, squared: Floats) -> None:
    """Accept the offered edges. Offers form a cycle only if all weigh the same: any may go."""
    count = 0
    for offer in range(len(offers)):
        a, b = offers[offer, 0], offers[offer, 1]
        if a >= 0 and unite(parents, a, b):
            ends[count, 0], ends[count, 1], squared[count] = a, b, weights[offer]
            count += 1
