"""Fuzzy c-means, k-median, mean shift and mixtures beside their peers."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist
from skfuzzy.cluster import cmeans
from sklearn import mixture
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from benchmarks import numpy_mean_shift
from benchmarks.numpy_kmedian import kmedian
from benchmarks.timing import Row, race
from clusterboard.algorithms.fuzzy_cmeans import FuzzyCMeans
from clusterboard.algorithms.kmedians import KMedians
from clusterboard.algorithms.mean_shift import MeanShift
from clusterboard.algorithms.mixture import GaussianMixture
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space

STUDY_SCALES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20)


def rows() -> Iterator[Row]:
    """The work that has a target."""
    X = _blobs(100_000, 10)
    yield _fuzzy("100,000 × 10", X, k=8, m=2, iterations=50, target=20)
    yield _fuzzy("100,000 × 10", X, k=8, m=1.7, iterations=50, target=8)
    yield _kmedian("100,000 × 10", X, k=8, target=5)
    wdbc = PCA(5, svd_solver="full").fit_transform(scale(load_breast_cancer().data))
    yield _scan("WDBC", wdbc, STUDY_SCALES, target=3)


def other_shapes() -> Iterator[Row]:
    """Shapes that have none."""
    rng = np.random.default_rng(0)
    shapes = {
        "50,000 × 1": (_blobs(50_000, 1), 8),
        "3,000 × 300": (_blobs(3_000, 300), 8),
        "10,000 × 10": (_blobs(10_000, 10), 100),
        "30,000 × 4, many duplicates": (rng.integers(6, size=(30_000, 4)).astype(float), 8),
        "20,000 × 10, heavy tails": (rng.standard_t(2, (20_000, 10)), 8),
    }
    for name, (X, k) in shapes.items():
        yield _fuzzy(name, X, k, m=1.7, iterations=20)
        yield _kmedian(name, X, k)
    yield _scan("2,000 × 2", _blobs(2_000, 2), (1, 4))
    yield _scan("1,000 × 4, heavy tails", rng.standard_t(2, (1_000, 4)), (1, 4))
    yield _mixture("10,000 × 2", _blobs(10_000, 2), k=50)
    yield _mixture("2,000 × 100", _blobs(2_000, 100), k=8)


def _blobs(n: int, d: int) -> Floats:
    return scale(make_blobs(n, d, centers=8, cluster_std=3, random_state=0)[0])


def _start(X: Floats, k: int) -> Floats:
    return np.random.default_rng(0).permutation(np.unique(X, axis=0))[:k]


def _fuzzy(
    shape: str, X: Floats, k: int, m: float, iterations: int, target: float | None = None
) -> Row:
    start = _start(X, k) + 0.1
    weights = cdist(start, X) ** (-2 / (m - 1))
    memberships = weights / weights.sum(axis=0)
    model = FuzzyCMeans(k, m, tol=0, max_iter=iterations, init=start)
    return race(
        f"Fuzzy c-means, {shape}, k = {k}, m = {m}, {iterations} iterations",
        lambda: model.fit(X).memberships_,
        {"scikit-fuzzy": lambda: cmeans(X.T, k, m, 0, iterations, init=memberships)[1].T},
        np.allclose,
        target,
    )


def _kmedian(shape: str, X: Floats, k: int, target: float | None = None) -> Row:
    start = _start(X, k)
    return race(
        f"K-median, {shape}, k = {k}, same start",
        lambda: KMedians(k, init=start).fit(X).labels_,
        {"NumPy with cdist": lambda: kmedian(X, [start], 300)[0]},
        np.array_equal,
        target,
    )


def _scan(shape: str, X: Floats, scales: tuple[int, ...], target: float | None = None) -> Row:
    def ours() -> list[Ints]:
        space = Space(X)
        return [MeanShift(factor, "ks").fit_space(space).labels_ for factor in scales]

    def blocked() -> list[Ints]:
        H = numpy_mean_shift.bandwidth(X)
        return [numpy_mean_shift.mean_shift(X, factor * H) for factor in scales]

    work = f"Plug-in bandwidth and mean shift at {len(scales)} scales, {shape}"
    return race(work, ours, {"blocked NumPy": blocked}, np.array_equal, target)


def _mixture(shape: str, X: Floats, k: int) -> Row:
    return race(
        f"Gaussian mixture, {shape}, k = {k}",
        lambda: GaussianMixture(k, random_state=0).fit_predict(X),
        {"scikit-learn": lambda: mixture.GaussianMixture(k, random_state=0).fit_predict(X)},
        np.array_equal,
    )
