"""The gap statistic (Tibshirani, Walther and Hastie, 2001).

The reference is k-means on 10 uniform draws of up to 5,000 rows in the box of the principal axes,
whatever algorithm made the partition, so that equal partitions get equal values. Sums of squares
are taken per clustered row.
"""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.components import principal_components
from clusterboard.geometry.space import Space
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.centroids import scatter
from clusterboard.metrics.sizes import ALL_NOISE, cluster_sizes

_DRAWS = 10
_MAX_ROWS = 5_000
_MAX_CLUSTERS = 200


def gap_indices(space: Space, labels: Ints) -> Outcomes:
    """The gap, and the paper's s_k as `gap_se`. Both are defined for one cluster too."""
    sizes = cluster_sizes(labels)
    if not len(sizes):
        return _undefined(ALL_NOISE)
    if len(sizes) > _MAX_CLUSTERS:
        return _undefined(f"there are more than {_MAX_CLUSTERS} clusters")
    within = scatter(space.X, labels, sizes).within
    if not within:
        return _undefined("the rows of every cluster are identical")
    expected = space.shared(_uniform_log_scatter, len(sizes))
    return {
        "gap": float(expected.mean() - np.log(within / sizes.sum())),
        "gap_se": float(expected.std() * np.sqrt(1 + 1 / _DRAWS)),
    }


def _undefined(reason: str) -> Outcomes:
    return {"gap": reason, "gap_se": reason}


def _box(space: Space) -> Floats:
    sides: Floats = np.ptp(space.shared(principal_components, None).scores(space.X), axis=0)
    return sides


def _uniform_log_scatter(space: Space, k: int) -> Floats:
    from sklearn.cluster import KMeans

    sides, n = space.shared(_box), min(len(space.X), _MAX_ROWS)
    draws = np.random.default_rng(0)
    fits = (
        KMeans(k, n_init=3, random_state=0).fit(draws.random((n, len(sides))) * sides)
        for _ in range(_DRAWS)
    )
    return np.array([np.log(fit.inertia_ / n) for fit in fits])
