"""The small network behind `score`, in the form of Deep Sets (Zaheer et al., 2017).

Two layers read each cluster's traits. Their outputs are averaged over the clusters, evenly, by rows
and by pairs of rows, and two more layers turn the averages into cohesion and separation.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from clusterboard.geometry.arrays import Floats

POWERS = (0, 1, 2)

Weights = Mapping[str, Floats]


class Inputs(NamedTuple):
    """Standardised traits of m labellings with c clusters in all. Matrices may be sparse."""

    clusters: Floats
    """(c, traits of a cluster)"""
    whole: Floats
    """(m, traits of a labelling)"""
    owners: Any
    """(c, m): 1 where the cluster belongs to the labelling."""
    averages: tuple[Any, ...]
    """(m, c) weights: the clusters' shares of the rows, to each of the `POWERS`, summing to 1."""


class Layers(NamedTuple):
    """Each layer's output. `estimates` (m, 2) holds cohesion and separation."""

    first: Floats
    second: Floats
    pooled: Floats
    third: Floats
    estimates: Floats


def standardised(traits: Floats, scales: Mapping[str, Sequence[float]]) -> Floats:
    """Clipped, so that a table unlike any in training cannot drive the network far."""
    centre, spread = np.array(list(scales.values())).T
    return np.asarray(np.clip((traits - centre) / spread, -4, 4))


def forward(weights: Weights, inputs: Inputs) -> Layers:
    context = inputs.owners @ (inputs.whole @ weights["context"] + weights["first_bias"])
    first = np.maximum(inputs.clusters @ weights["first"] + context, 0)
    second = np.maximum(first @ weights["second"] + weights["second_bias"], 0)
    pooled = np.hstack([*(average @ second for average in inputs.averages), inputs.whole])
    third = np.maximum(pooled @ weights["third"] + weights["third_bias"], 0)
    return Layers(
        first, second, pooled, third, expit(third @ weights["last"] + weights["last_bias"])
    )


def harmonic_mean(estimates: Floats) -> Floats:
    """Of cohesion and separation, along the last axis."""
    return np.asarray(2 * estimates.prod(axis=-1) / (estimates.sum(axis=-1) + 1e-12))
