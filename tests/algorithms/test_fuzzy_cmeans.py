from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.special import entr
from skfuzzy.cluster import cmeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.preprocessing import scale

from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.fuzzy_cmeans import FuzzyCMeans
from clusterboard.algorithms.powers import exp2, log2
from clusterboard.algorithms.skfuzzy_cmeans import SkfuzzyCMeans
from clusterboard.geometry.partitions import canonical


def test_powers_are_good_to_rounding():
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(-890, 1000, 2000), rng.normal(size=2000))
    assert_allclose([exp2(value) for value in x], np.exp2(x), rtol=1e-15)
    assert_allclose([log2(value) for value in np.exp2(x)], np.log2(np.exp2(x)), rtol=1e-15)
    assert [exp2(-np.inf), exp2(-1e300), exp2(0.0), log2(1.0)] == [0, 0, 1, 0]


@pytest.mark.parametrize("m", [1.1, 1.5, 1.7, 2, 3])
@pytest.mark.parametrize(("n", "d"), [(40, 1), (256, 7), (300, 100), (17_000, 2)])
def test_plain_updates_are_scikit_fuzzys(m, n, d):
    rng = np.random.default_rng(d)
    X, start = rng.normal(size=(n, d)), rng.normal(size=(4, d))
    u = cdist(start, X) ** (-2 / (m - 1))
    centres, u, *_ = cmeans(X.T, 4, m, 0, 5, init=u / u.sum(axis=0))
    model = FuzzyCMeans(4, m, tol=0, max_iter=5, init=start).fit(X)
    assert_allclose(model.cluster_centers_, centres, atol=1e-11)
    assert_allclose(model.memberships_, u.T, atol=1e-11)
    assert (model.n_iter_, model.converged_) == (5, False)


@pytest.mark.parametrize("m", [1.5, 1.7, 2])
@pytest.mark.parametrize("k", [2, 3, 6])
def test_extrapolation_reaches_scikit_fuzzys_fixed_point_sooner(m, k):
    X = make_blobs(400, 3, centers=3, cluster_std=2, random_state=k)[0]
    ours, theirs = (
        kind(k, m, 1, 1e-9, random_state=0).fit(X) for kind in (FuzzyCMeans, SkfuzzyCMeans)
    )
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.memberships_, theirs.memberships_, atol=1e-6)
    assert theirs.n_iter_ < 50 or ours.n_iter_ < theirs.n_iter_ / 2


def test_the_adapter_leaves_the_global_generator_alone():
    before = np.random.get_state()
    SkfuzzyCMeans(2, random_state=1).fit(load_wine().data)
    np.testing.assert_equal(np.random.get_state(), before)


def test_indices_follow_their_definitions():
    X = scale(load_wine().data)
    model = FuzzyCMeans(3, 1.7, random_state=0).fit(X)
    u, centres, found = model.memberships_, model.cluster_centers_, model.diagnostics()
    objective = (u**1.7 * cdist(X, centres) ** 2).sum()
    assert found["objective"] == pytest.approx(objective)
    assert found["xie_beni"] == pytest.approx(objective / len(X) / pdist(centres).min() ** 2)
    assert found["partition_entropy"] == pytest.approx(entr(u).sum() / len(X))
    assert_allclose(model.predict_proba(X), u)


def test_the_adapter_refuses_an_m_that_would_give_nan():
    with pytest.raises(Unsuitable, match="use a smaller m"):
        SkfuzzyCMeans(3, 1e6).fit(load_wine().data)


@pytest.mark.parametrize(
    ("kind", "m"),
    [*product([FuzzyCMeans, SkfuzzyCMeans], [1 + 1e-12, 1.001, 2, 50]), (FuzzyCMeans, 1e6)],
)
def test_memberships_are_finite_at_any_m_and_on_a_centre(kind, m):
    X = make_blobs(90, random_state=0)[0]
    model = kind(3, m, init=X[:3]).fit(X)
    for u in model.memberships_, model.predict_proba(model.cluster_centers_):
        assert u.min() >= 0
        assert_allclose(u.sum(axis=1), 1)
    assert np.isfinite(list(model.diagnostics().values())).all()


@pytest.mark.parametrize("seed", range(5))
def test_many_blobs_are_found(seed):
    X, truth = make_blobs(
        1000, 8, centers=25, cluster_std=2, center_box=(-100, 100), random_state=seed
    )
    model = FuzzyCMeans(25, random_state=seed).fit(X)
    assert_array_equal(canonical(model.labels_), canonical(truth))
    assert model.diagnostics()["collapsed_centres"] == 0


def test_a_real_collapse_is_reported_and_makes_no_clusters():
    model = FuzzyCMeans(4, random_state=0).fit(np.random.default_rng(0).normal(size=(300, 50)))
    assert model.diagnostics()["collapsed_centres"] == 3
    assert "xie_beni" not in model.diagnostics()
    assert not model.labels_.any()
