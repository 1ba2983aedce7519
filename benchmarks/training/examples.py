"""From pools of labellings to the arrays that training reads."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from benchmarks.training.descent import Example
from benchmarks.training.pools import Source, table
from benchmarks.training.targets import targets
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space
from clusterboard.metrics.score.network import POWERS, Inputs, standardised
from clusterboard.metrics.score.sketch import sketch
from clusterboard.metrics.score.traits import describe

Scales = dict[str, list[float]]


class Described(NamedTuple):
    """A pool of m labellings with c clusters in all. Single precision is enough for training."""

    clusters: dict[str, Floats]
    """Each trait of the c clusters."""
    whole: dict[str, Floats]
    """Each trait of the m labellings."""
    shares: Floats
    counts: Ints
    """The number of clusters in each labelling."""
    targets: Floats


def described_pool(source: Source, labelings: Ints) -> Described:
    _, X, truth = table(source)
    outline = sketch(Space(X))
    every = labelings.astype(np.int64)
    found = [(t, labels) for labels in every if (t := describe(outline, labels[outline.rows]))]
    traits = [each for each, _ in found]
    return Described(
        {
            n: np.concatenate([t.clusters[n] for t in traits], dtype="f4")
            for n in traits[0].clusters
        },
        {n: np.array([t.whole[n] for t in traits], "f4") for n in traits[0].whole},
        np.concatenate([t.shares for t in traits], dtype="f4"),
        np.array([len(t.shares) for t in traits]),
        np.array([targets(labels, truth) for _, labels in found], "f4"),
    )


def scales(tables: Sequence[Mapping[str, Floats]], weights: Floats | None = None) -> Scales:
    """Each trait's mean and standard deviation."""
    found = {}
    for name in tables[0]:
        values = np.concatenate([table[name] for table in tables], dtype=np.float64)
        centre = np.average(values, weights=weights)
        spread = np.sqrt(np.average(np.square(values - centre), weights=weights))
        found[name] = [round(float(centre), 4), max(round(float(spread), 4), 1e-3)]
    return found


def example(described: Described, clusters: Scales, whole: Scales) -> Example:
    bounds = np.append(0, described.counts.cumsum())

    def by_labelling(values: Floats) -> sparse.csr_array:
        return sparse.csr_array((values.astype("f4"), np.arange(len(values)), bounds))

    weights = [described.shares**power for power in POWERS]
    totals = [np.add.reduceat(w, bounds[:-1]).repeat(described.counts) for w in weights]
    inputs = Inputs(
        standardised(np.array(list(described.clusters.values())).T, clusters).astype("f4", "C"),
        standardised(np.array(list(described.whole.values())).T, whole).astype("f4", "C"),
        by_labelling(np.ones(bounds[-1])).T,
        tuple(by_labelling(w / total) for w, total in zip(weights, totals, strict=True)),
    )
    return Example(inputs, described.targets)
