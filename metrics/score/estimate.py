"""`score`, the default objective: how well a run's clusters follow the groups in the data.

The adjusted Rand index is the harmonic mean of two shares, beyond chance: of the pairs of rows in
one cluster, those in one true group (cohesion), and of the pairs in one true group, those in one
cluster (separation). Networks learn to rank runs by them, from the data and the labels alone.
"""

import json
from functools import cache
from typing import NamedTuple, Self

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
_WIDENING = np.log([3, 8])
"""Over these numbers of columns, the shapes that one could see give way to overlapping classes."""
_WARY_SHARE, _THRIFT = 0.5, 0.25
_CLEAN_GAP, _RIFTS, _RIFT_COST = 2.0, (1.0, 1.6), 0.02


class Model(NamedTuple):
    """Each trait's centre and spread in training, by name, and two networks for each fold."""

    clusters: dict[str, list[float]]
    whole: dict[str, list[float]]
    networks: list[Weights]
    wary: list[Weights]
    """Trained briefly, on tables with many columns, and blind to what kind of table it is."""

    def without(self, fold: int) -> Self:
        """The networks that never saw this fold of the real tables."""
        return self._replace(networks=[self.networks[fold]], wary=[self.wary[fold]])


@cache
def model() -> Model:
    stored = json.loads(MODEL_FILE.read_bytes())
    networks: list[list[Weights]] = [
        [{name: np.array(values) for name, values in weights.items()} for weights in stored[key]]
        for key in ("networks", "wary")
    ]
    return Model(stored["clusters"], stored["whole"], *networks)


def score_indices(sketch: Sketch, labels: Ints, judges: Model | None = None) -> Outcomes:
    """`score` and its two parts, for labels of the whole table that are not degenerate."""
    parts = _parts(sketch, labels[sketch.rows], judges or model())
    return dict(zip(_NAMES, map(float, (harmonic_mean(parts), *parts)), strict=True))


def sketch_score(sketch: Sketch, sketched: Ints) -> float:
    """The score of labels of the sketch's own rows."""
    return float(harmonic_mean(_parts(sketch, sketched, model())))


def estimates(judges: Model, inputs: Inputs, whole: dict[str, Floats], pieces: Floats) -> Floats:
    """Cohesion and separation (m, 2) of m labellings of one table.

    `whole` and `pieces` are traits of the labellings and of their clusters, not standardised.
    """
    parts = np.mean([forward(each, inputs).estimates for each in judges.networks], axis=0)
    score = harmonic_mean(parts)
    if width := np.interp(whole["columns"][0], _WIDENING, (0, 1)):
        wary = np.mean([forward(each, inputs).estimates for each in judges.wary], axis=0)
        parts += width * _WARY_SHARE * (wary - parts)
        score = harmonic_mean(parts)
        # Of many doubtful runs, one with many clusters is the likeliest to look good by chance.
        parts[:, 1] *= np.exp(-width * _THRIFT * (1 - score) * whole["count"])
    # Near 1 the networks barely tell the right answer from one with a small fault. It has no noise,
    # and empty space around every cluster and within none.
    around = np.interp(np.sinh(whole["least_isolation"]) / 2, (0, np.log(_CLEAN_GAP)), (0, 1))
    within = np.interp(np.sinh(whole["most_rift"]) / 2, _RIFTS, (0, 1))
    within = np.maximum(within, (inputs.owners.T @ pieces > 0) * (around > 0))
    flawless = (1 - whole["any_noise"]) * around * (1 - within)
    parts[:, 0] *= 1 - _RIFT_COST * score**4 * within
    return np.asarray(parts + (1 - parts) * (score**4 * flawless / 2)[:, None])


def _parts(sketch: Sketch, sketched: Ints, judges: Model) -> Floats:
    traits = describe(sketch, sketched)
    if traits is None:  # Clusters too rare to appear in the sketch divide next to nothing.
        return np.zeros(2)
    whole = {name: np.array([value]) for name, value in traits.whole.items()}
    return np.asarray(
        estimates(judges, _inputs(traits, judges), whole, traits.clusters["pieces"])[0]
    )


def _inputs(traits: Traits, judges: Model) -> Inputs:
    clusters, whole = judges.clusters, judges.whole
    weights = [traits.shares[None] ** power for power in POWERS]
    return Inputs(
        standardised(np.array([traits.clusters[name] for name in clusters]).T, clusters),
        standardised(np.array([[traits.whole[name] for name in whole]]), whole),
        np.ones((len(traits.shares), 1)),
        tuple(weight / weight.sum() for weight in weights),
    )
