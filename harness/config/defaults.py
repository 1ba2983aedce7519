"""What `scaler=auto` and `algorithm=auto` run on each kind of table.

Under its first scaler a kind runs all its algorithms. A further scaler runs those that gain most
from it. Logging a run costs more than most fits, so a run must be able to win: on 42 numeric tables
the best run of this pool has a mean ARI about 0.01 below that of every algorithm under every
scaler, with a quarter of the runs.
"""

from clusterboard.harness.config.settings import Axis

_QUICK = ("kmeans", "agglomerative", "spectral", "louvain")
_DENSITY = ("dbscan", "hdbscan")
_MIXTURES = ("gmm", "tied_gmm")

POOLS: dict[str, dict[str, tuple[str, ...]]] = {
    "euclidean": {
        "standard": (*_QUICK, *_DENSITY, *_MIXTURES, "kmedian", "fcm", "mean_shift"),
        "none": ("kmeans", "louvain"),
        "minmax": ("kmeans",),
        "log": ("kmeans", "tied_gmm"),
        "unit": ("louvain",),
    },
    "mixed": {
        "standard": (*_QUICK, "latent_classes", "kmedian", "hdbscan"),
        "minmax": (*_QUICK, "kmedian"),
    },
    "cosine": {"none": (*_QUICK, "hdbscan")},
    "haversine": {"none": (*_QUICK, *_DENSITY)},
    "precomputed": {"none": (*_QUICK, *_DENSITY, *_MIXTURES)},
}
"""By `Dataset.distance`, the algorithms under each scaler."""

NARROWED: dict[str, dict[str, Axis]] = {
    "agglomerative": {"linkage": ("ward", "average")},
    "hdbscan": {"min_samples": (5,)},
}
"""The part of an algorithm's search that adds to the others'. One that is named gets all of it."""

AUTO = {
    "scaler": list(dict.fromkeys(scaler for pool in POOLS.values() for scaler in pool)),
    "algorithm": list(
        dict.fromkeys(name for pool in POOLS.values() for names in pool.values() for name in names)
    ),
}


def expanded(group: str, names: list[str]) -> list[str]:
    """The names, with all that `auto` may stand for in its place."""
    own = [name for name in names if name != "auto"]
    return [name for name in AUTO[group] if "auto" in names and name not in own] + own
