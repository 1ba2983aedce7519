import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import sqrtm
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import iqr
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from clusterboard.algorithms.bandwidth import plugin_bandwidth
from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.kernel_means import kernel_means
from clusterboard.algorithms.mean_shift import MeanShift
from clusterboard.algorithms.mode_groups import absorb, join
from clusterboard.algorithms.tiles import widened
from clusterboard.geometry.partitions import canonical


def slow_bandwidth(X):
    """The selector's formulas on all n² differences, with a general-purpose minimiser."""
    n, d = X.shape
    root = sqrtm(np.cov(X.T)) if d > 1 else np.array([[min(X.std(ddof=1), iqr(X) / 1.349)]])
    z = X @ np.linalg.inv(root)

    def pairs(g, r):
        v = (z[:, None] - z).reshape(-1, d) / g
        t = (v**2).sum(axis=1)
        return v, t, np.exp(-t / 2) / (n**2 * (2 * np.pi) ** (d / 2) * g ** (d + r))

    c = d * (d + 2) * (d + 4)
    g6 = 2 ** (d / 2) / (n * (d + 4 + np.sqrt((d + 4) ** 2 + (d + 6) / 512)))
    _, t, w = pairs((g6 if d > 1 else 2**5.5 / (7 * n)) ** (1 / (d + 8)), 6)
    eta = w @ (t**3 - 3 * (d + 4) * t**2 + 3 * (d + 2) * (d + 4) * t - c)
    g4 = 12 * c / (2 * np.pi) ** (d / 2) / (n * -eta)
    g4 /= 3 * (d + 2) + np.sqrt(9 * (d + 2) ** 2 + 24 * c)
    v, _, w = pairs(g4 ** (1 / (d + 6)), 4)
    products = (v[:, :, None] * v[:, None]).reshape(-1, d * d)
    m, M, N = w.sum(), v.T * w @ v, products.T * w @ products

    def log_error(entries):
        H = entries.reshape(d, d) @ entries.reshape(d, d).T
        Q = H.ravel() @ N @ H.ravel() - 2 * H.trace() * (M @ H).trace() - 4 * (M @ H @ H).trace()
        Q += m * (H.trace() ** 2 + 2 * (H @ H).trace())
        return np.log((4 * np.pi) ** (-d / 2) / (n * np.sqrt(np.linalg.det(H))) + Q / 4)

    best = minimize(log_error, 0.3 * np.eye(d).ravel(), jac="3-point", tol=1e-8).x.reshape(d, d)
    return root @ best @ best.T @ root


def slow_mean_shift(X, H):
    """Every point moves in every sweep, and all end points are linked at once, as in ks."""
    whiten, ranges = np.linalg.cholesky(np.linalg.inv(H)), iqr(X, axis=0)
    ends, sweeps, step = X, 0, np.inf
    while step > 0.001 * ranges.min() and sweeps < 399:
        w = np.exp(-cdist(ends @ whiten, X @ whiten, "sqeuclidean") / 2)
        before, ends = ends, w @ X / w.sum(axis=1, keepdims=True)
        sweeps, step = sweeps + 1, np.linalg.norm(ends - before, axis=1).max()
    cut = fcluster(linkage(ends, "complete"), 0.01 * ranges.max(), "distance")
    groups = [np.flatnonzero(cut == name).tolist() for name in dict.fromkeys(cut)]
    modes = [ends[group].mean(axis=0) for group in groups]
    while len(groups) > 1 and min(map(len, groups)) <= round(len(X) / 100):
        small = np.argmin([len(group) for group in groups])
        low, high = sorted([small, np.argsort(cdist([modes[small]], modes)[0])[1]])
        groups[low] += groups.pop(high)
        del modes[high]
    labels = np.empty(len(X), dtype=int)
    for label, group in enumerate(groups):
        labels[group] = label
    return labels, np.array(modes), sweeps


def lumpy(n, d, seed):
    """Correlated, heavy-tailed groups in unequal units, with some rows repeated."""
    rng = np.random.default_rng(seed)
    X = rng.standard_t(5, (n, d)) + 3 * rng.normal(size=(3, d))[rng.integers(3, size=n)]
    X[-10:] = X[:10]
    return X @ (np.eye(d) + 0.3 * rng.normal(size=(d, d))) * rng.uniform(0.3, 3, d) + 50


@pytest.mark.parametrize(
    "name", ["bimodal_1d", "three_groups_2d", "unequal_scales_3d", "three_groups_4d"]
)
def test_cases_from_r(fixtures, name):
    case = json.loads((fixtures / "hpi_cases.json").read_text())[name]
    X, H = np.array(case["data"]), np.array(case["H"])
    assert np.linalg.norm(plugin_bandwidth(X) - H) < 2e-4 * np.linalg.norm(H)
    for run in case["kms"]:
        model = MeanShift(run["scale"], absorb="ks").fit(X)
        assert (model.labels_ + 1).tolist() == run["labels"]
        if "modes" in run:
            assert_allclose(model.cluster_centers_, run["modes"], atol=2e-3 * iqr(X, axis=0).max())


@pytest.mark.parametrize("d", [1, 2, 3, 4, 5, 7])
@pytest.mark.parametrize("n", [150, 280])
def test_agreement_with_the_literal_method(n, d):
    X = lumpy(n, d, seed=n + d)
    H = plugin_bandwidth(X)
    assert np.linalg.norm(slow_bandwidth(X) - H) < 1e-6 * np.linalg.norm(H)
    for scale in 1, 4:
        labels, modes, sweeps = slow_mean_shift(X, scale * H)
        model = MeanShift(scale, absorb="ks").fit(X)
        assert_array_equal(model.labels_, labels)
        assert_allclose(model.cluster_centers_, modes, atol=2e-3)
        assert model.n_iter_ == sweeps


@pytest.mark.parametrize("d", [1, 2, 3, 6])
@pytest.mark.parametrize("spread", [1e-3, 5, 1e4])
def test_kernel_means_by_grid_and_by_rows(d, spread):
    rng = np.random.default_rng(d)
    rows, counts = spread * rng.normal(size=(300, d)), rng.integers(1, 9, 300).astype(float)
    weights = np.exp(-cdist(rows, rows, "sqeuclidean") / 2) * counts
    means, densities = kernel_means(rows, counts)(widened(rows))
    expected = weights @ rows / weights.sum(axis=1, keepdims=True)
    assert_allclose(means, widened(expected), atol=1e-11 * spread)
    assert_allclose(densities / densities[0], weights.sum(axis=1) / weights[0].sum(), rtol=1e-10)


@pytest.mark.parametrize("d", [1, 2, 5])
def test_joining_is_complete_linkage(d):
    ends = np.random.default_rng(d).normal(size=(400, d))
    for height in 0.02, 0.3, 1:
        expected = fcluster(linkage(ends, "complete"), height, "distance")
        assert_array_equal(canonical(join(ends, height)), canonical(expected))


@pytest.mark.parametrize("seed", range(5))
def test_the_smallest_then_nearest_group_is_absorbed_first(seed):
    rng = np.random.default_rng(seed)
    modes, sizes = rng.normal(size=(60, 3)), rng.integers(1, 9, 60)
    owners, distances = np.arange(60), cdist(modes, modes)
    while True:
        united, left = np.bincount(owners, sizes), set(owners)
        size, _, small, near = min(
            (united[g], distances[g, h], -g, h) for g in left for h in left - {g}
        )
        if size > 6:
            break
        owners[owners == -small] = near
    assert_array_equal(absorb(modes, sizes, 6, as_ks=False), owners)


def test_a_crowd_of_end_points_is_joined_without_all_distances():
    ends = np.repeat([[0.0], [0.3], [1.2]], 30_000, axis=0)
    ends += np.random.default_rng(0).uniform(0, 1e-5, ends.shape)
    assert_array_equal(canonical(join(ends, 1.0)), np.repeat([0, 0, 1], 30_000))


@pytest.mark.parametrize("scale", [1, 4])
@pytest.mark.parametrize("d", [1, 2, 4, 6])
def test_following_a_higher_row_moves_few_rows(d, scale, monkeypatch):
    X = lumpy(900, d, seed=d)
    quick = MeanShift(scale).fit_predict(X)
    monkeypatch.setattr("clusterboard.algorithms.mean_shift._REACH", 0)
    assert adjusted_rand_score(MeanShift(scale).fit_predict(X), quick) > 0.98


@pytest.mark.parametrize("scale", [1, 4])
def test_on_a_line_the_clusters_end_at_the_valleys(scale):
    X = lumpy(900, 1, seed=1)
    model, grid = MeanShift(scale).fit(X), np.linspace(X.min(), X.max(), 3000)
    density = np.exp(-((grid - X) ** 2) / 2 / model.bandwidth_).sum(axis=0)
    valleys = grid[1:-1][np.diff(np.sign(np.diff(density))) > 0]
    assert adjusted_rand_score(np.searchsorted(valleys, X[:, 0]), model.labels_) > 0.995


@pytest.mark.parametrize("d", [1, 2, 4])
def test_the_default_ignores_row_order_and_reports_modes(d):
    X, order = lumpy(300, d, seed=d), np.random.default_rng(0).permutation(300)
    model, shuffled = MeanShift().fit(X), MeanShift().fit(X[order])
    assert_array_equal(shuffled.labels_, model.labels_[order])
    assert_array_equal(shuffled.cluster_centers_, model.cluster_centers_)
    precision = np.linalg.inv(model.bandwidth_)
    w = np.exp(-(cdist(model.cluster_centers_, X, "mahalanobis", VI=precision) ** 2) / 2)
    assert_allclose(w @ X / w.sum(axis=1, keepdims=True), model.cluster_centers_, atol=0.01)


def test_the_bandwidth_follows_affine_maps():
    X, A = lumpy(200, 3, seed=0), np.array([[0, 2e-8, 0], [1e7, 1e-8, 0], [0, 0, -1]])
    assert_allclose(plugin_bandwidth(X @ A), A.T @ plugin_bandwidth(X) @ A, rtol=1e-6)


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("zeros", [100, 180])
def test_two_repeated_rows(d, zeros):
    truth = (np.arange(200) >= zeros).astype(int)
    model = MeanShift().fit(np.repeat(truth[:, None], d, axis=1))
    assert_array_equal(canonical(model.labels_), truth)
    assert_allclose(np.sort(model.cluster_centers_, axis=0), [[0] * d, [1] * d], atol=1e-9)
    assert model.n_iter_ == 1


def test_a_column_whose_quartiles_are_equal():
    truth = np.arange(200) >= 170
    model = MeanShift(4).fit(np.column_stack([np.random.default_rng(0).normal(size=200), truth]))
    assert_array_equal(canonical(model.labels_), truth)
    assert model.converged_


def test_constant_columns_change_nothing():
    X = lumpy(200, 2, seed=0)
    plain, padded = MeanShift().fit(X), MeanShift().fit(np.insert(X, 1, 0.1, axis=1))
    assert_array_equal(padded.labels_, plain.labels_)
    assert_allclose(padded.cluster_centers_, np.insert(plain.cluster_centers_, 1, 0.1, axis=1))


def test_collinear_data_is_clustered_in_its_span():
    X, truth = make_blobs(200, centers=[[0, 0], [15, 0]], random_state=0)
    A = np.random.default_rng(0).normal(size=(2, 40))
    model = MeanShift(4).fit(X @ A)
    assert model.n_components_ == 2
    assert_array_equal(canonical(model.labels_), canonical(truth))
    assert_allclose(plugin_bandwidth(X @ A), A.T @ plugin_bandwidth(X) @ A, atol=1e-8)


@pytest.mark.parametrize(("n", "d"), [(100, 200), (300, 17)])
def test_wide_data_is_clustered_on_its_leading_components(n, d):
    X, truth = make_blobs(n, d, centers=3, random_state=0)
    model = MeanShift(6).fit(X)
    assert model.n_components_ == 5
    assert_array_equal(canonical(model.labels_), canonical(truth))
    with pytest.raises(ValueError, match="leading principal components"):
        plugin_bandwidth(X)


@pytest.mark.parametrize(("scale", "clusters"), [(1e-60, 30), (1e60, 1)])
def test_extreme_scales(scale, clusters):
    assert MeanShift(scale).fit(lumpy(40, 2, seed=0)).labels_.max() + 1 == clusters


def test_equal_rows_have_no_bandwidth():
    with pytest.raises(Unsuitable, match="all are equal"):
        MeanShift().fit(np.ones((20, 3)))
