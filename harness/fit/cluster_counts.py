"""Which numbers of clusters to try: always the few smallest, and larger ones that show promise."""

from functools import cache

import numpy as np

from clusterboard.algorithms.requirements import distinct_rows
from clusterboard.geometry.sampling import sample
from clusterboard.geometry.space import Space
from clusterboard.harness.config.settings import Limits
from clusterboard.harness.leaderboard.eligibility import rounded
from clusterboard.metrics.score.estimate import sketch_score
from clusterboard.metrics.score.ladder import refined
from clusterboard.metrics.score.sketch import ROWS, Sketch, sketch
from clusterboard.metrics.score.traits import MOST_CLUSTERS

ALWAYS = 7
EXTRA = 3
_ROWS_PER_CLUSTER = 3
_STRIDE = 1.25
_REACH = 2
_MARGIN = 0.1
"""A larger k is worth its runs if its probe scores within this of the best probe."""


def cluster_counts(space: Space, limits: Limits) -> tuple[int, ...]:
    """The values of k for every scaler and algorithm. Call it through `space.shared`."""
    least, distinct = limits.min_clusters, len(distinct_rows(sample(space, ROWS).space)[0])
    most = min(limits.max_clusters or MOST_CLUSTERS, distinct, len(space.X) - 1)
    if limits.max_clusters and most - least < ALWAYS + EXTRA:
        return tuple(range(least, max(least, most) + 1))
    small = range(least, min(least + ALWAYS, max(least, most) + 1))
    most = min(most, distinct // _ROWS_PER_CLUSTER)
    return (*small, *(_promising(space.shared(sketch), small, most) if most >= small.stop else ()))


def _promising(outline: Sketch, small: range, most: int) -> list[int]:
    """Score cuts of the sketch's Ward tree in strides, and climb from the best until it falls."""
    tree, most = outline.ladder.ward, min(most, len(outline.rows))

    @cache
    def merit(k: int) -> float:
        return rounded(sketch_score(outline, refined(outline.views.points, tree.cut(k))))

    def around(k: int) -> list[int]:
        near = range(max(small.stop, k - _REACH), min(most, k + _REACH) + 1)
        return sorted(near, key=lambda other: (-merit(other), other))

    if most < small.stop:
        return []
    steps = 2 + int(np.log(most / small.stop) / np.log(_STRIDE))
    strides = {round(k) for k in np.geomspace(small.stop, most, steps)}
    # Groups that are far apart have a peak too narrow for the strides, where the merges leap.
    heights = tree.heights[::-1][small.stop - 2 : most] + 1e-12
    leaps = np.argsort(heights[1:] / heights[:-1], kind="stable")[:1]
    peak = max(sorted(strides | {small.stop + int(leap) for leap in leaps}), key=merit)
    while (best := around(peak))[0] != peak:
        peak = best[0]
    bar = max(map(merit, [*small, peak])) - _MARGIN
    return sorted(k for k in best[:EXTRA] if merit(k) >= bar)
