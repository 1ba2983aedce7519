"""A labelling as `score` sees it: traits of each cluster and of the whole, free of any unit."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.partitions import NOISE, canonical
from clusterboard.metrics.score.density import density_traits
from clusterboard.metrics.score.gaps import gap_traits
from clusterboard.metrics.score.ladder import ladder_traits
from clusterboard.metrics.score.shape import shape_traits
from clusterboard.metrics.score.sketch import WAVES, Sketch
from clusterboard.metrics.sizes import cluster_sizes

MOST_CLUSTERS = 128
"""Clusters beyond this many of the largest count as noise, which bounds the cost."""

# One weak or mixed cluster among fifty vanishes in an average, so these extremes are traits too.
_LEAST = (
    "size",
    "fisher_gap",
    "fisher_dip_significance",
    "smooth_excess_rows",
    "fine_excess_rows",
    "isolation",
    "shore",
    "recurrence",
)
_MOST = (
    "first_dip_significance",
    "first_split",
    "fine_hidden_significance",
    "smooth_hidden_significance",
    "contact",
    "rift",
    "unmixed_2",
    "misplaced",
)


class Traits(NamedTuple):
    """`clusters` holds (k,) arrays. `shares` (k,) are the clusters' shares of their rows."""

    clusters: dict[str, Floats]
    whole: dict[str, float]
    shares: Floats


def describe(sketch: Sketch, sketched: Ints) -> Traits | None:
    """The traits of a labelling of the sketch's rows, unless it has under two clusters."""
    labels = canonical(sketched)
    labels[labels >= MOST_CLUSTERS] = NOISE
    sizes = cluster_sizes(labels)
    if len(sizes) < 2:
        return None
    shares = sizes / sizes.sum()
    filled, clusters = density_traits(sketch, labels, sizes)
    clusters |= shape_traits(sketch.views.points, labels, sizes)
    clusters |= gap_traits(sketch.gaps, filled, len(sizes))
    compared, whole = ladder_traits(sketch.views, sketch.ladder, filled)
    clusters |= compared
    clusters |= {"share": np.log(shares), "size": np.log(sizes)}
    unmixed, explained = _explained(sketch, filled, len(sizes))
    clusters |= unmixed
    whole |= sketch.context | explained
    whole |= {
        "count": np.log(len(sizes)),
        "entropy": -shares @ np.log(shares),
        "chance": shares @ shares,
        "coverage": sizes.sum() / len(labels),
        "any_noise": float(sizes.sum() < len(labels)),
        "noise": np.sqrt(1 - sizes.sum() / len(labels)),
    }
    whole |= {f"least_{name}": clusters[name].min() for name in _LEAST}
    whole |= {f"most_{name}": clusters[name].max() for name in _MOST}
    return Traits(clusters, whole, shares)


def _explained(sketch: Sketch, labels: Ints, k: int) -> tuple[dict[str, Floats], dict[str, float]]:
    """How much of the columns' and waves' variance lies between the clusters, or is left in each.

    Waves that do not level out within a cluster show a neck, whatever the cluster's shape.
    """
    n, d, sizes = len(labels), len(sketch.discrete), np.bincount(labels)
    members = sparse.csc_array((1 / sizes[labels], labels, np.arange(n + 1)), (k, n))
    squares = np.square(members @ sketch.signals)
    left = members @ sketch.swells - squares[:, 2 * d :].reshape(k, -1, WAVES).mean(axis=2)
    unmixed = {f"unmixed_{time}": np.log(x + 0.003) for time, x in enumerate(left.T)}
    between = sizes @ squares / n
    columns, ranks = between[: 2 * d].reshape(2, d)
    waves = between[2 * d :].reshape(-1, WAVES).mean(axis=1)
    return unmixed, {
        "best_column": columns.max(),
        "mean_column": columns.mean(),
        "worst_column": columns.min(),
        "mean_ranks": ranks.mean(),
        "tail_reliance": (columns - ranks).sum() / ((columns + ranks).sum() + 1e-9),
        "column_spread": columns.std(),
        "discrete_columns": columns @ sketch.discrete / (columns.sum() + 1e-9),
        "best_discrete_column": (columns * sketch.discrete).max(),
    } | {f"waves_{index}": share for index, share in enumerate(waves)}
