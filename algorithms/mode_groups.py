"""From the points at which mean shift ends to its clusters."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from clusterboard.algorithms.requirements import distinct_rows
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.space import Space

_MOST_LINKED = 4000


def join(ends: Floats, height: float) -> Ints:
    """Complete linkage cut at `height`, applied only to the chains that it could divide."""
    chains = _chains(ends, height)
    order = np.argsort(chains, kind="stable")
    bounds = np.append(0, np.cumsum(np.bincount(chains)))
    lows, highs = (edge.reduceat(ends[order], bounds[:-1]) for edge in (np.minimum, np.maximum))
    groups = chains.copy()
    for chain in np.flatnonzero(np.linalg.norm(highs - lows, axis=1) > height):
        members = order[bounds[chain] : bounds[chain + 1]]
        groups[members] = groups.max() + _complete_linkage(ends[members], height)
    return groups


def _complete_linkage(points: Floats, height: float) -> Ints:
    """Groups numbered from 1. Linkage needs all distances, so a crowd is thinned on a grid."""
    leaders, places, side = points, np.arange(len(points)), height * 1e-6
    while len(leaders) > _MOST_LINKED and side < height:
        cells, places = _cells(points, side)
        leaders, side = cells * side, 4 * side
    groups: Ints = fcluster(linkage(leaders, "complete"), height, "distance")
    return groups[places]


def _cells(points: Floats, side: float) -> tuple[Floats, Ints]:
    """The occupied cells of a grid, and each point's place among them."""
    return distinct_rows(Space(np.floor(points / side)))[:2]


def _chains(points: Floats, side: float) -> Ints:
    """Number the sets of touching grid cells. Points of different sets are over `side` apart."""
    cells, places = _cells(points, side)
    pairs = KDTree(cells).query_pairs(1.5, p=np.inf, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(cells), len(cells)))
    chains: Ints = connected_components(graph, directed=False)[1].astype(np.int64)
    return chains[places]


def in_order_of(precedence: Ints, groups: Ints) -> Ints:
    """Groups renumbered from 0 by their first appearance in `groups[precedence]`."""
    names, first = np.unique(groups[precedence], return_index=True)
    return np.argsort(np.argsort(first))[np.searchsorted(names, groups)]


def absorb(modes: Floats, sizes: Ints, limit: int, as_ks: bool) -> Ints:
    """Unite groups of at most `limit` rows with their nearest, smallest first.

    Of equally small groups ks takes the first. Otherwise it is the one nearest to another group,
    and of such a pair the last. Returns, for each group, the group whose mode it ends up with.
    """
    owners, neighbours = np.arange(len(sizes)), np.full(len(sizes), -1)
    _unite(modes, sizes.astype(np.float64), limit, as_ks, owners, neighbours, np.empty(len(sizes)))
    return owners


@kernel()
def _unite(
    modes: Floats,
    sizes: Floats,
    limit: int,
    as_ks: bool,
    owners: Ints,
    neighbours: Ints,
    gaps: Floats,
) -> None:
    for _ in range(len(sizes) - 1):
        small = -1
        for g in range(len(sizes)):
            if owners[g] != g or sizes[g] > limit:
                continue
            # Modes never move, so a neighbour stays the nearest for as long as it lasts.
            if neighbours[g] < 0 or owners[neighbours[g]] != neighbours[g]:
                neighbours[g], gaps[g] = _nearest(modes, owners, g)
            if small < 0 or sizes[g] < sizes[small]:
                small = g
            elif sizes[g] == sizes[small] and not as_ks:
                small = g if gaps[g] <= gaps[small] else small
        if small < 0:
            return
        near = neighbours[small]
        kept, lost = (small, near) if as_ks and small < near else (near, small)
        sizes[kept] += sizes[lost]
        for g in range(len(sizes)):
            owners[g] = kept if owners[g] == lost else owners[g]


@kernel()
def _nearest(modes: Floats, owners: Ints, group: int) -> tuple[int, float]:
    near, least = 0, np.inf
    for g in range(len(modes)):
        if owners[g] == g and g != group:
            squared = 0.0
            for j in range(modes.shape[1]):
                squared += (modes[g, j] - modes[group, j]) ** 2
            if squared < least:
                near, least = g, squared
    return near, least
