"""Which numbers of clusters to try: always the few smallest, and larger ones that show promise."""

from functools import cache

import numpy as np

from clusterboard.algorithms.kmeans import serial_and_unchecked
from clusterboard.algorithms.requirements import distinct_rows
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.linkage import chain_dendrogram
from clusterboard.geometry.sampling import sample
from clusterboard.geometry.space import Space
from clusterboard.harness.config.settings import Limits
from clusterboard.harness.leaderboard.eligibility import rounded
from clusterboard.metrics.score.estimate import score_indices
from clusterboard.metrics.score.sketch import ROWS, sketch

ALWAYS = 7
EXTRA = 3
MOST = 100
"""The probe's largest k, unless the limits name one."""
_ROWS_PER_CLUSTER = 6
_STRIDE = 1.15
_MARGIN = 0.1
"""A larger k is worth its runs if its probe scores within this of the best probe."""


def cluster_counts(space: Space, limits: Limits) -> tuple[int, ...]:
    """The values of k for every scaler and algorithm. Call it through `space.shared`."""
    probed = sample(space, ROWS).space
    least, distinct = limits.min_clusters, len(probed.shared(distinct_rows)[0])
    most = min(limits.max_clusters or MOST, distinct, len(space.X) - 1)
    if limits.max_clusters and most - least < ALWAYS + EXTRA:
        return tuple(range(least, max(least, most) + 1))
    small = range(least, min(least + ALWAYS, max(least, most) + 1))
    most = min(most, len(probed.X) // _ROWS_PER_CLUSTER)
    return (*small, *(_promising(probed, small, most) if most >= small.stop else ()))


def _promising(space: Space, small: range, most: int) -> list[int]:
    """Score cuts of one Ward tree: in strides, and then at every k around the best stride."""
    outline = space.shared(sketch)
    tree = chain_dendrogram(Space(outline.points), "ward")

    @cache
    def merit(k: int) -> float:
        labels = np.empty(len(space.X), dtype=np.int64)
        labels[outline.rows] = _refined(outline.points, tree.cut(k))
        return rounded(float(score_indices(outline, labels)["score"]))

    steps = 2 + int(np.log(most / small.stop) / np.log(_STRIDE))
    strides = sorted({round(k) for k in np.geomspace(small.stop, most, steps)})
    peak = max(strides, key=merit)
    near = range(max(small.stop, int(peak / _STRIDE)), min(most, int(peak * _STRIDE) + 1) + 1)
    best = sorted(near, key=merit, reverse=True)[:EXTRA]
    bar = max(map(merit, [*small, *best])) - _MARGIN
    return sorted(k for k in best if merit(k) >= bar)


def _refined(points: Floats, labels: Ints) -> Ints:
    """A few steps of k-means straighten the ragged borders that merging leaves."""
    from sklearn.cluster import k_means

    sums = np.column_stack([np.bincount(labels, column) for column in points.T])
    centres = sums / np.bincount(labels)[:, None]
    with serial_and_unchecked():
        return np.asarray(k_means(points, len(centres), init=centres, n_init=1, max_iter=5)[1])
