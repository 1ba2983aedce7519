import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import mixture
from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale

from clusterboard.algorithms.mixture import GaussianMixture
from clusterboard.geometry.partitions import canonical


@pytest.mark.parametrize("shape", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize(("n", "d", "k"), [(100, 1, 3), (5000, 2, 7), (300, 12, 4), (60, 70, 2)])
def test_standardised_data_has_scikit_learns_mixture(shape, n, d, k):
    X = scale(make_blobs(n, d, centers=5, cluster_std=3, random_state=d)[0])
    ours = GaussianMixture(k, shape, n_init=2, random_state=0).fit(X)
    theirs = mixture.GaussianMixture(k, covariance_type=shape, n_init=2, random_state=0).fit(X)
    assert_allclose(ours.memberships_, theirs.predict_proba(X), atol=1e-7)
    assert_allclose(ours.cluster_centers_, theirs.means_, atol=1e-8)
    assert ours.diagnostics()["bic"] == pytest.approx(theirs.bic(X))
    assert ours.n_iter_ == theirs.n_iter_


def test_a_column_in_small_units_keeps_its_variance():
    X = np.random.default_rng(0).normal(size=(500, 2)) @ [[1e6, 1e-6], [0, 1e-6]]
    model = GaussianMixture(1).fit(X)
    covariance = np.cov(X.T, bias=True)
    assert_allclose(model.covariances_[0], covariance, rtol=1e-5)
    likelihood = -250 * (2 + np.linalg.slogdet(2 * np.pi * covariance)[1])
    assert model.log_likelihood_ == pytest.approx(likelihood)


def test_constant_and_collinear_columns():
    X, truth = make_blobs(200, centers=[[0, 0], [20, 0]], random_state=0)
    X = np.column_stack([X, X.sum(axis=1), np.full(200, 0.1)])
    labels = GaussianMixture(2, random_state=0).fit_predict(X)
    assert_array_equal(canonical(labels), canonical(truth))
