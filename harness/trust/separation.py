"""Three measures of how far rows fall into groups. They treat real and made-up rows alike."""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.dendrogram import reachability_dendrogram
from clusterboard.geometry.neighbours import nearest_neighbours
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import reachability_tree

KS = (2, 3, 5)
_BINS = 48
_WINDOWS = (3, 6, 12)
_LLOYD_STEPS = 8


def valley(lines: Floats) -> float:
    """The deepest valley in the histogram of any column of `lines` (n, m), in standard errors.

    A window's count is compared with the lower of the highest counts on its two sides. The root of
    a Poisson count has variance 1/4, so the difference of two roots has variance 1/2.
    """
    n, m = lines.shape
    ordered = np.sort(lines, axis=0)
    low, high = ordered[n // 100], ordered[-1 - n // 100]
    places = (ordered[n // 100 : n - n // 100] - low) / np.where(high > low, high - low, 1)
    bins = np.minimum(places * _BINS, _BINS - 1).astype(np.int64)
    counts = np.bincount(((bins + 1) * m + np.arange(m)).ravel(), minlength=(_BINS + 1) * m)
    below = counts.reshape(-1, m).cumsum(axis=0)
    deepest = 0.0
    for width in _WINDOWS:
        roots = np.sqrt(below[width:] - below[:-width] + 3 / 8)
        sides = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
        deepest = max(deepest, float((sides - roots).max()))
    return deepest * 2**0.5


def gap(space: Space) -> float:
    """The widest gap between two dense groups of any shape, in the mutual-reachability tree.

    At each merge a side scores the mean log ratio of the merge's height to its rows' core
    distances, times the root of its size; the merge scores as its weaker side.
    """
    n = len(space.X)
    min_samples = int(np.clip(n // 20, 3, 5))
    children, heights, sizes = space.shared(reachability_dendrogram, min_samples)
    floor = 1e-9 * heights[-1]
    cores = np.sqrt(space.shared(reachability_tree, min_samples).core_squared)
    sums = np.log(np.maximum(cores, floor)).tolist()
    for left, right in children.tolist():
        sums.append(sums[left] + sums[right])
    rows = np.concatenate([np.ones(n), sizes])[children]
    log_ratios = np.log(np.maximum(heights, floor))[:, None] - np.array(sums)[children] / rows
    return float((log_ratios * np.sqrt(rows - 1)).min(axis=1).max())


def local_dimension(space: Space) -> int:
    """How many dimensions the rows fill around a typical row (Levina and Bickel, 2004)."""
    near = space.shared(nearest_neighbours, int(np.clip(len(space.X) // 50, 3, 10)))
    logs = np.log(np.maximum(near.squared[:, 1:], np.finfo(float).tiny)) / 2
    inverse = float((logs[:, -1:] - logs[:, :-1]).mean())
    return max(1, round(1 / max(inverse, 1 / space.X.shape[1])))


def tightness(X: Floats) -> Floats:
    """For each of `KS`, the share of the variance of centred `X` that k-means explains.

    The starts are equal slices along the first column, and equal sectors of the first two.
    """
    keys = X[:, 0], np.arctan2(X[:, 1], X[:, 0])
    ranks = [key.argsort().argsort() for key in keys]
    between = [max(_lloyd(X, rank * k // len(X), k) for rank in ranks) for k in KS]
    return np.asarray(np.array(between) / (X**2).sum())


def _lloyd(X: Floats, labels: Ints, k: int) -> float:
    """The sum of squares between clusters after a fixed number of Lloyd's steps."""
    for _ in range(_LLOYD_STEPS):
        members = (labels == np.arange(k)[:, None]).astype(np.float64)
        sizes = members.sum(axis=1)
        centres = members @ X / np.maximum(sizes, 1)[:, None]
        norms = (centres**2).sum(axis=1)
        labels = (X @ centres.T - norms / 2).argmax(axis=1)
    return float(sizes @ norms)
