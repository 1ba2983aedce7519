"""Ward's, average and complete linkage by the nearest-neighbour chain, without a distance matrix.

Follow nearest neighbours until two clusters are each other's nearest, and merge them (Müllner,
2011). A cluster lives in the slot of its highest row. It gets a line of distances to all slots
only when the chain first reaches it, and gives the line back when it is absorbed. A merge is not
written into the other lines, which would miss the cache at every step: each line replays the merges
that it has missed when it is next read. This takes O(n² d) time, and memory for the lines in use.
"""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints, aligned
from clusterboard.geometry.dendrogram import Dendrogram, from_edges
from clusterboard.geometry.kd_tree import check_range, squared_to_block
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.lanes import LANES, below, load, lowest_lane, spread, store
from clusterboard.geometry.space import Space

CHAIN_LINKAGES = ("ward", "average", "complete")
_WARD, _AVERAGE = 0, 1

_FIRST_LINES = 256
_FREE = -1


class _Merges(NamedTuple):
    """In the order in which they were found. Ward's distances are squared."""

    slots: Ints  # (n - 1, 2) the slot given up, and the slot kept
    sizes: Floats  # (n - 1, 2)
    distances: Floats  # (n - 1,)


class _State(NamedTuple):
    """All arrays have n places."""

    size: Floats  # by slot; 0 once given up
    line: Ints  # by slot; _FREE if it has none
    replayed: Ints  # by slot: how many merges its line knows of
    depth: Ints  # by slot: its place in the chain, from 1; 0 if outside
    chain: Ints
    links: Floats  # the distance from each member of the chain to the one before
    spare: Ints  # the lines in use come first, then the free ones


def chain_dendrogram(space: Space, linkage: str) -> Dendrogram:
    """The hierarchy, with SciPy's heights. Call it through `space.shared`."""
    X, method = space.X, CHAIN_LINKAGES.index(linkage)
    check_range(X)
    n, d = X.shape
    rows = np.arange(n)
    blocks = aligned(-(-n // LANES), d, LANES, fill=np.nan)
    blocks[rows // LANES, :, rows % LANES] = X
    merges = _Merges(np.empty((n - 1, 2), dtype=np.int64), np.empty((n - 1, 2)), np.empty(n - 1))
    replayed, depth, chain = np.zeros((3, n), dtype=np.int64)
    state = _State(np.ones(n), np.full(n, _FREE), replayed, depth, chain, np.empty(n), rows)
    lines = np.empty((_FIRST_LINES, len(blocks) * LANES))
    done = length = used = 0
    while True:
        done, length, used = _follow(X, blocks, method, lines, state, merges, done, length, used)
        if done == n - 1:
            break
        lines.resize((len(lines) * 3 // 2, lines.shape[1]), refcheck=False)
    order = np.argsort(merges.distances, kind="stable")
    heights = merges.distances[order]
    return from_edges(merges.slots[order], np.sqrt(heights) if method == _WARD else heights)


@kernel()
def _follow(
    X: Floats,
    blocks: Floats,
    method: int,
    lines: Floats,
    state: _State,
    merges: _Merges,
    done: int,
    length: int,
    used: int,
) -> tuple[int, int, int]:
    """Merge until one cluster is left or the lines run out. Returns the counts to resume with."""
    size, line, replayed, depth, chain, links, spare = state
    lowest = 0
    while done < len(X) - 1:
        if not length:
            while not size[lowest]:
                lowest += 1
            chain[0], links[0], depth[lowest], length = lowest, np.inf, 1, 1
        top = chain[length - 1]
        if line[top] == _FREE:
            if used == len(lines):
                break
            line[top] = spare[used]
            used += 1
            _measure(X, blocks, method, top, lines[line[top]])
        _replay(method, merges, replayed[top], done, size[top], lines[line[top]])
        replayed[top] = done
        nearest, distance = _nearest(lines[line[top]], links[length - 1])
        # Two lines can disagree by rounding, so a member of the chain may seem to be nearer.
        if nearest >= 0 and not depth[nearest]:
            chain[length], links[length], depth[nearest] = nearest, distance, length + 1
            length += 1
            continue
        length -= 2
        before = chain[length]
        _replay(method, merges, replayed[before], done, size[before], lines[line[before]])
        gone, kept, distance = min(top, before), max(top, before), links[length + 1]
        merges.slots[done, 0], merges.slots[done, 1], merges.distances[done] = gone, kept, distance
        merges.sizes[done, 0], merges.sizes[done, 1] = size[gone], size[kept]
        _combine(
            method, lines[line[gone]], lines[line[kept]], size[gone], size[kept], size, distance
        )
        done, used = done + 1, used - 1
        size[gone], size[kept] = 0.0, size[gone] + size[kept]
        spare[used], replayed[kept], depth[kept] = line[gone], done, 0
    return done, length, used


@kernel(forceinline=True)
def _to_union(
    method: int, to_a: float, to_b: float, a: float, b: float, own: float, between: float
) -> float:
    """Lance and Williams' distance from a cluster of size `own` to the union of sizes a and b."""
    if method == _WARD:
        return ((a + own) * to_a + (b + own) * to_b - own * between) / (a + b + own)
    if method == _AVERAGE:
        return (a * to_a + b * to_b) / (a + b)
    return max(to_a, to_b)


@kernel()
def _measure(X: Floats, blocks: Floats, method: int, row: int, line: Floats) -> None:
    for block in range(len(blocks)):
        store(line, block, squared_to_block(blocks, block, X, row))
    if method != _WARD:
        for slot in range(len(line)):
            line[slot] = np.sqrt(line[slot])
    line[row] = np.inf


@kernel()
def _replay(method: int, merges: _Merges, start: int, stop: int, own: float, line: Floats) -> None:
    slots, sizes, distances = merges
    for merge in range(np.uint64(start), np.uint64(stop)):
        # Unsigned indices spare numba its test for negative ones.
        gone, kept = np.uint64(slots[merge, 0]), np.uint64(slots[merge, 1])
        a, b = sizes[merge, 0], sizes[merge, 1]
        line[kept] = _to_union(method, line[gone], line[kept], a, b, own, distances[merge])
        line[gone] = np.inf


@kernel()
def _combine(
    method: int, gone: Floats, kept: Floats, a: float, b: float, size: Floats, between: float
) -> None:
    for slot in range(len(size)):
        kept[slot] = _to_union(method, gone[slot], kept[slot], a, b, size[slot], between)


@kernel()
def _nearest(line: Floats, bound: float) -> tuple[int, float]:
    """The first slot at the least distance below `bound`, or -1."""
    nearest = -1
    for block in range(len(line) // LANES):
        closer = below(load(line, block), spread(bound))
        while closer:
            slot = block * LANES + lowest_lane(closer)
            closer &= closer - 1
            if line[slot] < bound:
                nearest, bound = slot, line[slot]
    return nearest, bound
