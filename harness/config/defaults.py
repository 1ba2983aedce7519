"""What `scaler=auto` and `algorithm=auto` run on each kind of table.

Under its first scaler a kind runs all its algorithms. A further scaler runs those that are quick
and that gain most from it.
"""

_QUICK = ("kmeans", "agglomerative", "spectral", "louvain")
_DENSITY = ("dbscan", "hdbscan")
_MIXTURES = ("gmm", "tied_gmm")

POOLS: dict[str, dict[str, tuple[str, ...]]] = {
    "euclidean": {
        "standard": (*_QUICK, *_DENSITY, *_MIXTURES, "kmedian", "fcm", "mean_shift"),
        "none": (*_QUICK, *_DENSITY, "gmm"),
        "minmax": (*_QUICK, "kmedian"),
        "log": (*_QUICK, *_MIXTURES),
        "unit": _QUICK,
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
