"""Tables with and without clusters, for the tests and the benchmark of the evidence."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from sklearn import datasets

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.config.plugins import Target
from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.fit.workbench import Workbench

Maker = Callable[[Generator, int, int], Floats]

STANDARD = Component("standard", Target("clusterboard.harness.data.scaling.Standard"))


def workbench(X: Floats) -> Workbench:
    """A table without labels, under the default scoring space."""
    n, d = X.shape
    features = tuple(f"x{column}" for column in range(d))
    return Workbench(Dataset("table", X, features, np.ones(d), np.ones(n, bool)), Scoring(STANDARD))


def _around(rng: Generator, n: int, centres: Floats) -> Floats:
    return centres[np.arange(n) % len(centres)] + rng.normal(size=(n, centres.shape[1]))


def _blobs(rng: Generator, n: int, d: int, k: int) -> Floats:
    """Blobs whose centres are at least 10 standard deviations apart."""
    centres = rng.normal(size=(k, d))
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)]
    return _around(rng, n, centres * 10 / apart.min())


def _rings(rng: Generator, n: int, _: int) -> Floats:
    seed = int(rng.integers(2**31))
    return np.asarray(datasets.make_circles(n + 200, noise=0.05, factor=0.5, random_state=seed)[0])


def _moons(rng: Generator, n: int, _: int) -> Floats:
    seed = int(rng.integers(2**31))
    return np.asarray(datasets.make_moons(n + 100, noise=0.07, random_state=seed)[0])


STRUCTURELESS: dict[str, Maker] = {
    "one Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated Gaussian": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
    "uniform box": lambda rng, n, d: rng.random((n, d)),
    "log-normal columns": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "heavy tails (joint t, 3 df)": lambda rng, n, d: (
        rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(3, (n, 1)))
    ),
    "discrete columns": lambda rng, n, d: rng.integers(rng.integers(2, 12, d), size=(n, d)) * 1.0,
    "columns with many zeros": lambda rng, n, d: (
        rng.lognormal(size=(n, d)) * (rng.random((n, d)) < rng.uniform(0.2, 0.9, d))
    ),
}
CLUSTERED: dict[str, Maker] = {
    "2 to 8 blobs": lambda rng, n, d: _blobs(rng, n, d, int(rng.integers(2, 9))),
    "2 blobs along one axis": lambda rng, n, d: _around(rng, n, 10 * np.eye(2, d, -1)),
    "9 blobs on a grid": lambda rng, n, _: _around(rng, n, 10.0 * np.argwhere(np.ones((3, 3)))),
    "3 blobs in 1 dimension": lambda rng, n, _: _blobs(rng, n, 1, 3),
    "50 blobs": lambda rng, n, d: _blobs(rng, n + 400, d, 50),
    "4 blobs in 200 dimensions": lambda rng, n, _: _blobs(rng, n, 200, 4),
    "moons": _moons,
    "rings": _rings,
}
