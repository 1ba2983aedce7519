"""Which scalers and algorithms make sense for a dataset. What the user names always runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clusterboard.harness.config.defaults import NARROWED, POOLS
from clusterboard.harness.config.settings import Algorithm, Component, Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import skewed
from clusterboard.harness.records import OUTSIDE

_DIRECTIONS = 8
"""With fewer columns, a row's length is too much of what it says to be scaled away."""
_ALIKE = 1.05
"""Scalers whose weights for the columns agree within this factor give the same clusters."""


def pairings(
    settings: Settings, algorithms: list[Algorithm], dataset: Dataset
) -> list[tuple[Algorithm, Component]]:
    """Each algorithm that runs on the dataset, with each scaler that it runs under.

    A budget asks for an equal contest, so then `auto` saves no runs at one algorithm's expense.
    """
    pool = POOLS[dataset.distance]
    first = next(iter(pool))
    useless, repeats = _idle(dataset) if settings.optional & pool.keys() else (set(), {})

    def suits(algorithm: str, scaler: str) -> bool:
        named, adjusted = algorithm not in settings.optional, algorithm in settings.adjusted
        if scaler not in settings.optional:
            return named or adjusted or algorithm in pool[first]
        if scaler not in pool or scaler in useless:
            return False
        # The user's parameters may be in the table's own units, so then a repeat runs too.
        if named or adjusted:
            return True
        if settings.budget:
            return algorithm in pool[first]
        return algorithm in pool[scaler] and algorithm not in pool.get(repeats.get(scaler, ""), ())

    def scalers_for(algorithm: Algorithm) -> Sequence[Component]:
        if algorithm.labels:
            return [Component(OUTSIDE, None)]
        if own := algorithm.scalers:  # Naming some of them leaves out the others.
            named = [s for s in settings.scalers if s in own and s.name not in settings.optional]
            return named or own
        return [scaler for scaler in settings.scalers if suits(algorithm.name, scaler.name)]

    untouched = frozenset() if settings.budget else settings.optional - settings.adjusted
    return [
        (_narrowed(algorithm) if algorithm.name in untouched else algorithm, scaler)
        for algorithm in algorithms
        for scaler in scalers_for(algorithm)
    ]


def _narrowed(algorithm: Algorithm) -> Algorithm:
    return replace(algorithm, axes={**algorithm.axes, **NARROWED.get(algorithm.name, {})})


def _idle(dataset: Dataset) -> tuple[set[str], dict[str, str]]:
    """The scalers that have nothing to work on, and those that repeat another but for the unit."""
    if dataset.distance != "euclidean":
        return {"minmax"} if dataset.indicators.all() else set(), {}
    X = dataset.X.compress(np.ptp(dataset.X, axis=0) > 0, axis=1)
    if not X.size:
        return {"none", "minmax", "log", "unit"}, {}
    useless = {"log": not skewed(X).any(), "unit": X.shape[1] < _DIRECTIONS}
    spreads = {"standard": X.std(axis=0), "none": np.ones(X.shape[1]), "minmax": np.ptp(X, axis=0)}
    repeats = {
        scaler: earlier
        for scaler, earlier in (("minmax", "none"), ("minmax", "standard"), ("none", "standard"))
        if (ratio := spreads[scaler] / spreads[earlier]).max() <= _ALIKE * ratio.min()
    }
    return {scaler for scaler, idle in useless.items() if idle}, repeats
