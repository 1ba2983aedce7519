"""The silhouette beside scikit-learn's, and the Dunn index beside genieclust's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from time import perf_counter

import numpy as np
from genieclust.cluster_validity import generalised_dunn_index
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

from benchmarks.timing import Row, race
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import in_parallel, kernel, thread_count
from clusterboard.geometry.lanes import LANES, load, spread, store
from clusterboard.geometry.pairwise_lanes import multiply_add
from clusterboard.metrics import dunn, score_many, silhouette


def rows(n: int = 20_000) -> Iterator[Row]:
    """One index and 16 k-means labellings at once, on overlapping blobs."""
    for d in (2, 10, 30):
        X, _ = _blobs(n, d)
        labelings = [KMeans(k, n_init=1, random_state=0).fit_predict(X) for k in range(2, 18)]
        yield _many_silhouettes("k-means labellings", X, labelings, target=60)
    for d in (2, 10, 30, 100):
        X, labels = _blobs(n, d)
        yield _one_silhouette("", X, labels, target=4)
        yield _one_dunn("", X, labels, target=4)


def other_shapes(n: int = 8_000) -> Iterator[Row]:
    """Shapes that the pass was not designed around."""
    rng = np.random.default_rng(0)
    X, labels = _blobs(n, 10)
    repeated = rng.integers(100, size=n)
    for shape, (points, partition) in {
        "d = 1": _blobs(n, 1),
        "d = 300": _blobs(n, 300),
        "k = 100": _blobs(n, 10, k=100),
        "100 distinct rows": (X[repeated], labels[repeated]),
        "heavy tails": (X + rng.standard_cauchy(X.shape), labels),
    }.items():
        yield _one_silhouette(f", {shape}", points, partition)
        yield _one_dunn(f", {shape}", points, partition)
    unrelated = [rng.integers(k, size=n) for k in range(2, 18)]
    yield _many_silhouettes("unrelated random labellings", X, unrelated)


def _blobs(n: int, d: int, k: int = 8) -> tuple[Floats, Ints]:
    X, labels = make_blobs(n, d, centers=k, cluster_std=2.0, random_state=0)
    return X, labels


def _size(X: Floats) -> str:
    return f"{X.shape[0]:,} × {X.shape[1]}"


def _agree(ours: object, theirs: object) -> bool:
    # scikit-learn's distances come from dot products, and are good to about 1e-8.
    return bool(np.allclose(ours, theirs, rtol=1e-7, atol=1e-7))


def _many_silhouettes(
    kind: str, X: Floats, labelings: Sequence[Ints], target: float | None = None
) -> Row:
    return race(
        f"Silhouette of {len(labelings)} {kind}, {_size(X)}",
        lambda: score_many(X, labelings, ["silhouette"])["silhouette"].to_numpy(),
        {"scikit-learn": lambda: [silhouette_score(X, labels) for labels in labelings]},
        _agree,
        target,
    )


def _one_silhouette(shape: str, X: Floats, labels: Ints, target: float | None = None) -> Row:
    row = race(
        f"One silhouette, {_size(X)}{shape}",
        lambda: silhouette(X, labels),
        {
            "scikit-learn": lambda: silhouette_score(X, labels),
            "scikit-learn, n_jobs=-1": lambda: silhouette_score(X, labels, n_jobs=-1),
        },
        _agree,
        target,
    )
    # Each pair, once: a subtraction and a multiply-add per feature. Roots and sums are not counted.
    n, d = X.shape
    rate, peak = 3 * d * n * (n - 1) / 2 / row.ours, _arithmetic_peak()
    remark = f"{rate / 1e9:.0f} GFLOP/s, {rate / peak:.0%} of the measured peak of {peak / 1e9:.0f}"
    return replace(row, remark=remark)


def _one_dunn(shape: str, X: Floats, labels: Ints, target: float | None = None) -> Row:
    return race(
        f"One Dunn index, {_size(X)}{shape}",
        lambda: dunn(X, labels),
        # Dunn's own index is d1 / D1. genieclust's default, D2, is the mean distance in a cluster.
        {"genieclust": lambda: generalised_dunn_index(X, labels, lowercase_d=1, uppercase_d=1)},
        lambda ours, theirs: bool(np.isclose(ours, theirs, rtol=1e-9, atol=0)),
        target,
    )


@cache
def _arithmetic_peak() -> float:
    """Float64 operations a second on all cores, from registers alone.

    Some processors add on units of their own, so the better of two mixes counts.
    """
    steps, best = 5_000_000, 0.0
    for spin, operations in [(_multiply_adds, 8), (_multiply_adds_and_adds, 9)] * 4:
        start = perf_counter()
        in_parallel(lambda _, spin=spin: spin(np.ones((6, LANES)), steps), range(thread_count()))
        best = max(best, thread_count() * steps * operations * LANES / (perf_counter() - start))
    return best


@kernel()
def _multiply_adds(state: Floats, steps: int) -> None:
    x = spread(state[0, 0] / 2)
    a, b, c, d = load(state, 0), load(state, 1), load(state, 2), load(state, 3)
    for _ in range(steps):
        a, b = multiply_add(a, x, x), multiply_add(b, x, x)
        c, d = multiply_add(c, x, x), multiply_add(d, x, x)
    store(state, 0, a + b + c + d)


@kernel()
def _multiply_adds_and_adds(state: Floats, steps: int) -> None:
    x = spread(state[0, 0] / 2)
    a, b, c = load(state, 0), load(state, 1), load(state, 2)
    d, e, f = load(state, 3), load(state, 4), load(state, 5)
    for _ in range(steps):
        a, b, c = multiply_add(a, x, x), multiply_add(b, x, x), multiply_add(c, x, x)
        d, e, f = d + x, e + x, f + x
    store(state, 0, a + b + c + d + e + f)
