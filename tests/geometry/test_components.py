import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

from clusterboard.geometry import components
from clusterboard.geometry.components import on_components, principal_components
from clusterboard.geometry.space import Space


def table(n, d):
    rng = np.random.default_rng(0)
    return 1e3 + (rng.normal(size=(n, 40)) * 0.8 ** np.arange(40)) @ rng.normal(size=(40, d))


@pytest.mark.parametrize("shape", [(300, 12), (30, 400), (300, 150), (150, 300)])
@pytest.mark.parametrize("count", [6, 500])
@pytest.mark.parametrize("largest_gram", [4000, 0])
def test_leading_components_are_scikit_learns(shape, count, largest_gram, monkeypatch):
    monkeypatch.setattr(components, "_LARGEST_GRAM", largest_gram)
    X = table(*shape)
    ours, theirs = principal_components(Space(X), count), PCA(6, svd_solver="full").fit(X)
    assert_allclose(ours.scores(X, 6), theirs.transform(X), atol=1e-7)
    assert_allclose(ours.shares[:6], theirs.explained_variance_ratio_)


def test_a_column_in_huge_units_does_not_blur_the_others():
    X = table(300, 150)
    X[:, 0] *= 1e9
    expected = PCA(6, svd_solver="full").fit_transform(X)
    assert_allclose(on_components(Space(X), 6).X[:, 1:], expected[:, 1:], atol=1e-3)


@pytest.mark.parametrize("shape", [(40, 20), (300, 150), (150, 300)])
def test_rounding_is_no_component(shape):
    X = np.tile(table(shape[0], 5) - 1e3, shape[1] // 5)
    scores = on_components(Space(X), 10).X
    assert scores[:, :5].all()
    assert_array_equal(scores[:, 5:], 0)


def test_more_components_than_are_shared():
    X = np.random.default_rng(0).normal(size=(520, 510))
    assert on_components(Space(X), 505).X.shape == (520, 505)


@pytest.mark.parametrize("count", [3, 60, 150])
def test_equal_variances_lose_no_component(count):
    found = principal_components(Space(np.eye(200)), count)
    assert_allclose(found.axes.T @ found.axes, np.eye(count), atol=1e-9)
    assert_allclose(found.shares, 1 / 199)
