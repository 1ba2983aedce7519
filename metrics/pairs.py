"""Indices over all pairs of rows: silhouette, Dunn and Pearson gamma.

Rousseeuw (1987), Dunn (1974), and Halkidi, Batistakis and Vazirgiannis (2001).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.pairwise import pair_extremes, pair_sums
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.centroids import scatter
from clusterboard.metrics.sampling import mean_with_error
from clusterboard.metrics.sizes import cluster_sizes

_PASS_SIZE = 32
"""Labellings in one pass. More would add memory and cells but save little."""


def pair_indices(
    X: Floats, labelings: Sequence[Ints], manhattan: bool = False
) -> Iterator[tuple[Outcomes, Floats]]:
    """The indices and each row's silhouette, for canonical labellings that are not degenerate."""
    for start in range(0, len(labelings), _PASS_SIZE):
        batch = np.array(labelings[start : start + _PASS_SIZE])
        found = zip(batch, *pair_sums(X, batch, manhattan), strict=True)
        for labels, own, total, nearest, separation, diameter in found:
            rows = silhouettes_from(labels, own, nearest)
            outcomes = mean_with_error("silhouette", rows)
            if not manhattan:
                outcomes["dunn"] = _dunn(separation, diameter)
                outcomes["pearson_gamma"] = _pearson_gamma(X, labels, own, total)
            yield outcomes, rows


def dunn_alone(X: Floats, labels: Ints) -> float | str:
    """The Dunn index of one such labelling, at under half the cost of a full pass."""
    separation, diameter = pair_extremes(X, labels[np.newaxis])
    return _dunn(separation[0], diameter[0])


def contrast(a: Floats, b: Floats) -> Floats:
    """(a − b) / max(a, b) of distances, or 0 where both are 0."""
    larger = np.maximum(a, b)
    return (a - b) / np.where(larger > 0, larger, 1.0)


def silhouettes_from(labels: Ints, own: Floats, nearest: Floats) -> Floats:
    """Silhouettes from summed distances to the own cluster and mean distances to the nearest.

    Noise rows and rows that are alone in their cluster score 0.
    """
    others = np.append(cluster_sizes(labels) - 1, 0)[labels]
    return np.where(others > 0, contrast(nearest, own / np.maximum(others, 1)), 0.0)


def _dunn(separation: float, diameter: float) -> float | str:
    return separation / diameter if diameter > 0 else "the rows of every cluster are identical"


def _pearson_gamma(X: Floats, labels: Ints, own: Floats, total: Floats) -> float | str:
    """The point-biserial correlation over ordered pairs of clustered rows."""
    sizes, clustered = cluster_sizes(labels), labels >= 0
    n = int(sizes.sum())
    pairs, within = n * (n - 1), int(sizes @ (sizes - 1))
    mean, mean_within = total[clustered].sum() / pairs, own[clustered].sum() / within
    # Squared distances over ordered pairs sum to 2n times the total sum of squares.
    spread = scatter(X, labels, sizes)
    mean_square = 2 * n * (spread.within + spread.between) / pairs
    variance = mean_square - mean**2
    if variance <= 1e-12 * mean_square:
        return "all distances are equal"
    return float((mean - mean_within) * np.sqrt(within / (pairs - within) / variance))
