"""DBSCAN beside its fastest peers, and the other algorithms that rest on our neighbours."""

import platform
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors

from benchmarks.timing import Row, race
from clusterboard.algorithms.agglomerative import Agglomerative
from clusterboard.algorithms.dbscan import DBSCAN, dbscan_path
from clusterboard.algorithms.hdbscan import HDBSCAN
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.neighbours import nearest_rows
from clusterboard.geometry.partitions import canonical

MIN_SAMPLES = 5


class _Fit(NamedTuple):
    """A peer's result. `exact` says that it numbers clusters and places border rows as we do."""

    labels: Ints
    core: Any
    exact: bool
    approximate: bool = False


def rows() -> Iterator[Row]:
    for n, d, target in (50_000, 2, 3), (30_000, 10, 10):
        yield _path(_blobs(n, d), target)
    for n, d in (50_000, 2), (30_000, 10):
        yield _one_fit("blobs", _blobs(n, d), target=2)


def other_shapes() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    yield _one_fit("blobs", _blobs(50_000, 1))
    yield _one_fit("blobs", _blobs(5_000, 300))
    yield _one_fit("one Gaussian", rng.normal(size=(5_000, 300)))
    yield _one_fit("heavy tails", rng.standard_cauchy((15_000, 5)))
    yield _one_fit("many duplicates", rng.integers(0, 12, (30_000, 3)).astype(float))
    X = _blobs(5_000, 10)
    yield race(
        "HDBSCAN, 5,000 × 10",
        lambda: HDBSCAN(25).fit_predict(X),
        {"scikit-learn": lambda: cluster.HDBSCAN(25, n_jobs=-1, copy=True).fit_predict(X)},
        lambda ours, theirs: adjusted_rand_score(ours, theirs) > 0.99,
    )
    for linkage in "ward", "average":
        yield _linkage(_blobs(10_000, 10), linkage)
    train, queries = np.split(_blobs(110_000, 10), [10_000])
    yield race(
        "Nearest of 10,000 rows, 100,000 × 10",
        lambda: nearest_rows(train, queries)[0],
        {"scikit-learn": lambda: pairwise_distances_argmin(queries, train)},
        np.array_equal,
    )


def _blobs(n: int, d: int) -> Floats:
    return np.asarray(make_blobs(n, d, centers=8, random_state=0)[0])


def _radii(X: Floats, shares: Floats) -> Floats:
    """Radii that make about these shares of the rows core, and that no distance ties with."""
    reach = NearestNeighbors(n_neighbors=MIN_SAMPLES).fit(X).kneighbors(X[:2000])[0][:, -1]
    return np.asarray(np.quantile(reach, shares) * 1.001 + 1e-9)


def _path(X: Floats, target: float) -> Row:
    radii = _radii(X, np.linspace(0.1, 0.99, 40))

    def each_radius(fit: Callable[[Floats, float], _Fit]) -> list[_Fit]:
        return [fit(X, eps) for eps in radii]

    remarks = []

    def agree(ours: Ints, theirs: list[_Fit]) -> bool:
        misses = sum(not _agree(*pair) for pair in zip(ours, theirs, strict=True))
        if misses and theirs[0].approximate:
            remarks.append(f"dbscan differs from us and scikit-learn at {misses} values of eps")
            return True
        return not misses

    row = race(
        f"DBSCAN at 40 values of eps, {len(X):,} × {X.shape[1]}",
        lambda: dbscan_path(X, radii, MIN_SAMPLES),
        {name: partial(each_radius, fit) for name, fit in _peers(X.shape[1]).items()},
        agree,
        target,
    )
    return replace(row, remark="; ".join(remarks))


def _one_fit(kind: str, X: Floats, target: float | None = None) -> Row:
    eps = float(_radii(X, np.array([0.9]))[0])
    return race(
        f"One DBSCAN fit, {kind}, {len(X):,} × {X.shape[1]}",
        lambda: DBSCAN(eps, MIN_SAMPLES).fit_predict(X),
        {name: partial(fit, X, eps) for name, fit in _scikit_learn(X.shape[1]).items()},
        _agree,
        target,
    )


def _linkage(X: Floats, linkage: str) -> Row:
    return race(
        f"{linkage.capitalize()} linkage, {len(X):,} × {X.shape[1]}",
        lambda: Agglomerative(20, linkage).fit_predict(X),
        {"SciPy": lambda: hierarchy.fcluster(hierarchy.linkage(X, linkage), 20, "maxclust")},
        lambda ours, theirs: np.array_equal(canonical(ours), canonical(theirs)),
    )


def _estimator(kind: Any, X: Floats, eps: float, *, exact: bool, **options: Any) -> _Fit:
    model = kind(eps, min_samples=MIN_SAMPLES, n_jobs=-1, **options).fit(X)
    return _Fit(model.labels_, model.core_sample_indices_, exact)


def _scikit_learn(d: int) -> dict[str, Callable[[Floats, float], _Fit]]:
    """Its tree is the faster in few dimensions and its brute force in many; between, both run."""
    searches = ["kd_tree"] * (d <= 15) + ["brute"] * (d >= 5)
    return {
        f"scikit-learn ({name})": partial(_estimator, cluster.DBSCAN, exact=True, algorithm=name)
        for name in searches
    }


def _peers(d: int) -> dict[str, Callable[[Floats, float], _Fit]]:
    import dbscan

    def grid(X: Floats, eps: float) -> _Fit:
        labels, core = dbscan.DBSCAN(X, eps, MIN_SAMPLES)
        # In 10 dimensions its core rows are not those of a brute-force count. It is still timed.
        return _Fit(labels, core, exact=False, approximate=d > 2)

    peers = {**_scikit_learn(d), "dbscan": grid}
    if platform.machine() == "x86_64":  # The only machines for which it is built.
        from sklearnex.cluster import DBSCAN as IntelDBSCAN

        peers["scikit-learn-intelex"] = partial(_estimator, IntelDBSCAN, exact=False)
    return peers


def _agree(ours: Ints, theirs: _Fit) -> bool:
    """A border row may join any cluster within reach, so peers need agree only on the others."""
    if theirs.exact:
        return np.array_equal(ours, theirs.labels)
    same_cores = np.array_equal(canonical(ours[theirs.core]), canonical(theirs.labels[theirs.core]))
    return same_cores and np.array_equal(ours < 0, theirs.labels < 0)
