"""Search spaces derived from the data, for the parameters whose value is `auto`."""

from collections.abc import Callable

import numpy as np

from clusterboard.geometry.neighbours import nearest_neighbours
from clusterboard.geometry.sampling import sample
from clusterboard.harness.config.settings import Algorithm, Axis, Component, Interval, Limits
from clusterboard.harness.fit.cluster_counts import cluster_counts
from clusterboard.harness.fit.workbench import Workbench

_COMMUNITIES = (2, 3, 4, 5, 7, 10, 14, 22, 36, 60)
_ROWS_PER_COMMUNITY = 10


def _cluster_counts(
    bench: Workbench, scaler: Component, algorithm: Algorithm, limits: Limits
) -> Axis:
    return bench.scoring_space.shared(cluster_counts, limits)


def _community_counts(
    bench: Workbench, scaler: Component, algorithm: Algorithm, limits: Limits
) -> Axis:
    """Rising steps within the limits. A run gives at least so many communities."""
    least, most = limits.min_clusters, limits.max_clusters or _COMMUNITIES[-1]
    if most - least < len(_COMMUNITIES) and limits.max_clusters:
        return tuple(range(least, most + 1))
    most = min(most, len(bench.dataset.X) // _ROWS_PER_COMMUNITY)
    return (least, *(count for count in _COMMUNITIES if least < count <= most))


def _eps(bench: Workbench, scaler: Component, algorithm: Algorithm, limits: Limits) -> Axis:
    """From where a third of the rows are core points to well past where nearly all are."""
    pca = algorithm.axes.get("pca", (None,))
    space = bench.space(scaler, pca[0] if isinstance(pca, tuple) else int(pca.high))
    space = sample(space, algorithm.max_rows).space
    counts = algorithm.axes.get("min_samples", (5,))
    count = int(np.median(counts) if isinstance(counts, tuple) else (counts.low + counts.high) / 2)
    squared = space.shared(nearest_neighbours, min(max(count, 2), len(space.X))).squared[:, -1]
    reach = np.sqrt(squared[squared > 0])
    if not len(reach):
        return (significant(float(np.ptp(space.X, axis=0).max()) / 100 or 1.0),)
    low, high = np.quantile(reach, [0.3, 0.99])
    return Interval(significant(low), significant(2 * high), log=True)


def _min_cluster_sizes(
    bench: Workbench, scaler: Component, algorithm: Algorithm, limits: Limits
) -> Axis:
    rows = min(len(bench.dataset.X), algorithm.max_rows or len(bench.dataset.X))
    return tuple(sorted({max(2, round(size)) for size in np.geomspace(5, max(5, rows / 5), 6)}))


def significant(value: float) -> float:
    """Three significant digits: readable, and safe from a machine's last bit."""
    return float(f"{value:.3g}")


DERIVED: dict[str, Callable[[Workbench, Component, Algorithm, Limits], Axis]] = {
    "k": _cluster_counts,
    "n_communities": _community_counts,
    "eps": _eps,
    "min_cluster_size": _min_cluster_sizes,
}


def derive(
    bench: Workbench, scaler: Component, algorithm: Algorithm, limits: Limits
) -> dict[str, Axis]:
    """Those of the algorithm's axes that are `auto`, as far as we can derive them."""
    return {
        name: DERIVED[name](bench, scaler, algorithm, limits)
        for name, axis in algorithm.axes.items()
        if name in DERIVED and axis == ("auto",)
    }
