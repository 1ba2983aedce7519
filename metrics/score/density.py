"""What the neighbour graph says of each cluster: is there a valley around it, and none inside?

A mode's excess mass (Müller and Sawitzki, 1991) is the number of its rows beyond those that the
density at its saddle would explain.
"""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.disjoint_sets import find
from clusterboard.geometry.kernels import kernel
from clusterboard.metrics.score.sketch import Landscape, Sketch


def density_traits(sketch: Sketch, labels: Ints, sizes: Ints) -> tuple[Ints, dict[str, Floats]]:
    """The labels with noise given to the cluster uphill of it, and each cluster's traits."""
    k, (fine, smooth) = len(sizes), sketch.landscapes
    filled = labels
    if labels.min() < 0:
        filled = labels.copy()
        _fill(fine.ends, np.arange(len(labels)), filled)
    counts = np.bincount(filled, minlength=k)
    links = np.zeros((2, k, k))
    _count_links(sketch.views.neighbours, filled, links)
    close, every = links + links.transpose(0, 2, 1)
    leaving = every - np.diag(every.diagonal())
    heights = np.log(smooth.volumes)
    own = np.bincount(labels + 1, heights)[1:] / sizes
    squares = np.bincount(labels + 1, heights**2)[1:] / sizes
    around = np.bincount(filled, heights) - own * sizes
    traits = {
        "kept": sizes / counts,
        "noise_sparseness": np.arcsinh((around - own * (counts - sizes)) / (counts - sizes + 1)),
        "sparseness": np.arcsinh(own - heights.mean()),
        "unevenness": np.log(squares - own**2 + 0.01),
        "close_leak": np.sqrt(1 - close.diagonal() / close.sum(axis=1)),
        "leak": np.sqrt(leaving.sum(axis=1) / every.sum(axis=1)),
        "border": np.log1p(
            leaving.max(axis=1) / np.sqrt(np.minimum(counts, counts[leaving.argmax(axis=1)]))
        ),
        "contact": np.sqrt(
            (leaving / np.minimum.outer(every.sum(axis=1), every.sum(axis=1))).max(axis=1)
        ),
        "contrast": np.arcsinh(
            (leaving * np.abs(own - own[:, None])).sum(axis=1) / (leaving.sum(axis=1) + 1)
        ),
    }
    for name, landscape in (("fine", fine), ("smooth", smooth)):
        traits |= {f"{name}_{key}": x for key, x in _valleys(landscape, filled, counts).items()}
    return filled, traits


def _valleys(landscape: Landscape, labels: Ints, counts: Ints) -> dict[str, Floats]:
    volumes, n = landscape.volumes, len(labels)
    found = np.zeros((7, len(counts)))
    _flood(*landscape[1:], labels, np.arange(n), np.ones(n), volumes.copy(), found)
    saddle, hidden, hidden_size, hidden_sum, significance, border, crossings = found
    excess = np.bincount(labels, np.maximum(1 - volumes / saddle[labels], 0))
    mean = np.bincount(labels, np.log(volumes)) / counts
    return {
        "depth": np.arcsinh(np.log(saddle) - mean),
        "border_depth": np.arcsinh(border / crossings - mean),
        "excess": excess / counts,
        "excess_rows": np.log1p(excess),
        "hidden": np.sqrt(hidden / counts),
        "hidden_depth": hidden / (hidden_size + 1),
        "hidden_total": np.sqrt(hidden_sum / counts),
        "hidden_significance": np.log1p(significance),
    }


@kernel()
def _fill(ends: Ints, parents: Ints, labels: Ints) -> None:
    """Join rows from the densest edge on, but never two sets that each hold a cluster."""
    for edge in range(len(ends)):
        a, b = find(parents, ends[edge, 0]), find(parents, ends[edge, 1])
        if labels[a] < 0:
            parents[a] = b
        elif labels[b] < 0:
            parents[b] = a
    for row in range(len(labels)):
        labels[row] = labels[find(parents, row)]


@kernel()
def _count_links(neighbours: Ints, labels: Ints, links: Floats) -> None:
    """Arcs from cluster to cluster: to the three nearest rows, and to all neighbours."""
    for row in range(len(labels)):
        for rank in range(neighbours.shape[1]):
            other = labels[neighbours[row, rank]]
            links[0, labels[row], other] += rank < 3
            links[1, labels[row], other] += 1


@kernel()
def _flood(
    ends: Ints,
    levels: Floats,
    labels: Ints,
    parents: Ints,
    sizes: Floats,
    volumes: Floats,
    found: Floats,
) -> None:
    """Single linkage within each cluster. `_valleys` names the rows of `found`."""
    for edge in range(len(ends)):
        a, b, level = ends[edge, 0], ends[edge, 1], levels[edge]
        c = labels[a]
        if c != labels[b]:
            for side in (c, labels[b]):
                if not found[6, side]:
                    found[0, side] = level
                found[5, side] += np.log(level)
                found[6, side] += 1
            continue
        a, b = find(parents, a), find(parents, b)
        if a != b:
            if sizes[a] - volumes[a] / level > sizes[b] - volumes[b] / level:
                a, b = b, a
            _note_mode(found, c, sizes[a] - volumes[a] / level, sizes[a])
            parents[a] = b
            sizes[b] += sizes[a]
            volumes[b] += volumes[a]
    # A cluster's pieces that no edge joins are modes too, all but the largest.
    largest = np.zeros(found.shape[1])
    for row in range(len(labels)):
        if parents[row] == row:
            c = labels[row]
            smaller = min(largest[c], sizes[row])
            largest[c] = max(largest[c], sizes[row])
            _note_mode(found, c, smaller, smaller)


@kernel(inline="always")
def _note_mode(found: Floats, c: int, excess: float, size: float) -> None:
    if excess > found[1, c]:
        found[1, c], found[2, c] = excess, size
    if excess > 0:
        found[3, c] += excess * excess**2 / (excess**2 + 4 * size + 25)
        found[4, c] = max(found[4, c], excess / np.sqrt(size + 4))
