"""`score`, the default objective: how well a run's clusters follow the groups in the data.

The adjusted Rand index is the harmonic mean of two shares, beyond chance: of the pairs of rows in
one cluster, those in one true group (cohesion), and of the pairs in one true group, those in one
cluster (separation). Networks learn to rank runs by them, from the data and the labels alone.
"""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.score import MODEL_FILE
from clusterboard.metrics.score.network import (
    POWERS,
    Inputs,
    Weights,
    forward,
    harmonic_mean,
    standardised,
)
from clusterboard.metrics.score.sketch import Sketch
from clusterboard.metrics.score.traits import Traits, describe

_NAMES = ("score", "cohesion", "separation")


class Model(NamedTuple):
    """Each trait's centre and spread in training, by name, and networks whose mean is taken."""

    clusters: dict[str, list[float]]
    whole: dict[str, list[float]]
    networks: list[Weights]


@cache
def model() -> Model:
    stored = json.loads(MODEL_FILE.read_bytes())
    networks: list[Weights] = [
        {name: np.array(values) for name, values in weights.items()}
        for weights in stored["networks"]
    ]
    return Model(stored["clusters"], stored["whole"], networks)


def score_indices(sketch: Sketch, labels: Ints, judges: Model | None = None) -> Outcomes:
    """`score` and its two parts, for labels of the whole table that are not degenerate."""
    parts = _parts(sketch, labels[sketch.rows], judges or model())
    return dict(zip(_NAMES, map(float, (harmonic_mean(parts), *parts)), strict=True))


def sketch_score(sketch: Sketch, sketched: Ints) -> float:
    """The score of labels of the sketch's own rows."""
    return float(harmonic_mean(_parts(sketch, sketched, model())))


def _parts(sketch: Sketch, sketched: Ints, judges: Model) -> Floats:
    traits = describe(sketch, sketched)
    # Clusters too rare to appear in the sketch divide next to nothing.
    return np.zeros(2) if traits is None else _estimates(traits, judges)


def _estimates(traits: Traits, judges: Model) -> Floats:
    clusters, whole, networks = judges
    weights = [traits.shares[None] ** power for power in POWERS]
    inputs = Inputs(
        standardised(np.array([traits.clusters[name] for name in clusters]).T, clusters),
        standardised(np.array([[traits.whole[name] for name in whole]]), whole),
        np.ones((len(traits.shares), 1)),
        tuple(weight / weight.sum() for weight in weights),
    )
    return np.asarray(np.mean([forward(each, inputs).estimates[0] for each in networks], axis=0))
