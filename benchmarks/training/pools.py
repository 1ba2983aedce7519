"""Generated datasets, and for each a pool of clusterings like that of a sweep."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.training import clouds, shapes, tables
from clusterboard.algorithms.base import Unsuitable
from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.neighbours import nearest_neighbours
from clusterboard.geometry.partitions import fingerprint
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.config.settings import Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.fit.fitting import fit_run
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.leaderboard.eligibility import breaches
from clusterboard.metrics.sizes import cluster_sizes, size_indices

FAMILIES = (
    *[clouds.few_clouds] * 3,
    *[clouds.many_clouds, clouds.wide_clouds] * 2,
    clouds.twin_clouds,
    clouds.lattice,
    *[shapes.scene] * 4,
    clouds.unbalanced,
    *[shapes.interlaced] * 3,
    shapes.contrasts,
    *[tables.factor_table] * 4,
    clouds.diluted,
    *[tables.segment_table, tables.pattern_table, tables.graded_table] * 2,
    clouds.streaks,
    clouds.diluted,
)
"""The first seeds take these in turn."""
HARDER = (
    *[shapes.drawn] * 3,
    *[shapes.interlaced] * 2,
    shapes.scene,
    shapes.tiles,
    shapes.cradle,
    clouds.diluted,
    tables.graded_table,
)
"""The seeds from `HARDER_FROM` on take these, which need more examples."""
HARDER_FROM = 80 * len(FAMILIES)


@cache
def _settings() -> Settings:
    return resolve(Request(overrides=["scaler=standard,none,minmax,quantile,robust"]))


def generate(seed: int) -> Workbench:
    """The dataset of one seed."""
    rng = np.random.default_rng(seed)
    families = FAMILIES if seed < HARDER_FROM else HARDER
    family = families[seed % len(families)]
    most = 6000 if rng.random() < 0.15 else 1500
    X, references = family(rng, int(clouds.log_uniform(rng, most / 12, most)))
    order = rng.permutation(len(X))
    n, d = X.shape
    dataset = Dataset(
        family.__name__,
        X[order],
        tuple(map(str, range(d))),
        np.ones(d),
        np.ones(n, dtype=bool),
        tuple(labels[order] for labels in references),
    )
    return Workbench(dataset, _settings().scoring)


def _runs(rng: Generator, bench: Workbench) -> Iterator[tuple[str, dict[str, Any]]]:
    """Cheap settings of every algorithm, at small k and around the true one."""
    X, true = bench.scoring_space.X, int(bench.dataset.references[0].max()) + 1
    near = [true - 2, true - 1, true, true + 1, true + 2, round(true * rng.uniform(0.4, 0.8))]
    far = round(true * rng.uniform(1.2, 2)), int(clouds.log_uniform(rng, 7, 40))
    for k in sorted({2, 3, 4, 5, 6, 8, *near, *far} & set(range(2, len(X) // 4))):
        for linkage in ("ward", "average", "single"):
            if len(X) < 3000 or linkage != "average":
                yield "agglomerative", {"k": k, "linkage": linkage}
        options: list[tuple[str, dict[str, Any]]] = [
            ("kmeans", {"n_init": 3 if k == true else 1}),
            ("kmedian", {"n_init": 2}),
            ("fcm", {"n_init": 1, "m": rng.uniform(1.1, 2.5), "tol": 1e-3}),
            ("gmm", {}),
            ("spectral", {}),
        ]
        for name, params in options:
            if k == true or rng.random() < 0.45:
                yield name, {"k": k, **params}
    for size in np.geomspace(5, len(X) / 5, 6):
        yield "hdbscan", {"min_cluster_size": round(size), "min_samples": 5}
    for _ in range(2):
        yield "mean_shift", {"pca": 5, "bandwidth_scale": clouds.log_uniform(rng, 1, 20)}


def _eps_runs(rng: Generator, reach: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    if len(reach := reach[reach > 0]):
        low, high = np.quantile(reach, [0.4, 0.99])
        for _ in range(12):
            yield "dbscan", {"eps": clouds.log_uniform(rng, low, 1.5 * high), "min_samples": 5}


def pool(bench: Workbench, seed: int) -> list[Ints]:
    """Distinct partitions under the standard scaler and one other. Few are degenerate."""
    rng, settings = np.random.default_rng([seed, 1]), _settings()
    algorithms = {algorithm.name: algorithm for algorithm in settings.algorithms}
    algorithms["mean_shift"] = replace(algorithms["mean_shift"], max_rows=400)
    other = settings.scalers[rng.choice([1, 2, 3, 4], p=[0.3, 0.3, 0.3, 0.1])]
    found = {}
    for scaler in (settings.scalers[0], other):
        reach = np.sqrt(bench.space(scaler).shared(nearest_neighbours, 5).squared[:, -1])
        for name, params in [*_runs(rng, bench), *_eps_runs(rng, reach)]:
            with suppress(Unsuitable):
                labels = fit_run(bench, scaler, algorithms[name], params, seed).fit.labels
                sizes: Any = size_indices(cluster_sizes(labels), len(labels))
                eligible = not breaches(sizes, settings.limits)
                if eligible or (labels.max() > 0 and rng.random() < 0.1):
                    found[fingerprint(labels)] = labels
    return list(found.values())
