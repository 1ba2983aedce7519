"""Clustering estimators that follow scikit-learn's contract. Each is imported on first use."""

from importlib import import_module
from typing import Any

_MODULES = {
    "Agglomerative": "agglomerative",
    "DBSCAN": "dbscan",
    "FuzzyCMeans": "fuzzy_cmeans",
    "GaussianMixture": "mixture",
    "HDBSCAN": "hdbscan",
    "KMeans": "kmeans",
    "KMedians": "kmedians",
    "LatentClasses": "latent_classes",
    "Louvain": "louvain",
    "MeanShift": "mean_shift",
    "SkfuzzyCMeans": "skfuzzy_cmeans",
    "Spectral": "spectral",
    "dbscan_path": "dbscan",
    "plugin_bandwidth": "bandwidth",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
