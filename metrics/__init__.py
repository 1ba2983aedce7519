"""Clustering indices. They load on first use, so that the catalogue imports nothing heavy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clusterboard.metrics.public import dunn, score_many, silhouette, silhouette_samples

__all__ = ["dunn", "score_many", "silhouette", "silhouette_samples"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("clusterboard.metrics.public"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
