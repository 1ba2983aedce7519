"""What k-means, k-median, fuzzy c-means, mixtures, latent classes and mean shift have in common."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.fuzzy_cmeans import FuzzyCMeans
from clusterboard.algorithms.kmeans import KMeans
from clusterboard.algorithms.kmedians import KMedians
from clusterboard.algorithms.latent_classes import LatentClasses
from clusterboard.algorithms.mean_shift import MeanShift
from clusterboard.algorithms.mixture import GaussianMixture
from clusterboard.algorithms.skfuzzy_cmeans import SkfuzzyCMeans
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space

WITH_K = [KMeans, KMedians, FuzzyCMeans, SkfuzzyCMeans, GaussianMixture, LatentClasses]
TIED = GaussianMixture(3, "tied", random_state=0, sphered_starts=1)
MODELS = [*(kind(3, n_init=2, random_state=0) for kind in WITH_K), TIED, MeanShift(3)]
COUNTS = [0, -1, 2.0, "3", None, True, [2]]
INVALID = {
    "n_clusters": COUNTS,
    "n_init": COUNTS,
    "max_iter": COUNTS,
    "m": [1, 0.8, np.nan, np.inf, "2", None],
    "tol": [-1e-9, np.nan, np.inf, "0", False],
    "bandwidth_scale": [0, -1, np.nan, np.inf, "1", True],
    "absorb": ["R", None, ["ks"]],
    "covariance_type": ["Full", None],
    "sphered_starts": [-1, 2.0, None, True],
    "init": ["random", None, [1, 2, 3], [[1], [2]], [[1], [2], [np.nan]], [[1], [2], [3, 4]]],
    "random_state": [-1, 2**32, 0.5, "0", True],
}
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


@parametrize_with_checks([*(kind(2, n_init=2) for kind in WITH_K), TIED, MeanShift()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_model
def test_invalid_parameters_are_refused_by_name(model):
    for name in model.get_params():
        for value in INVALID[name]:
            with pytest.raises(ValueError, match=f"^{name} must"):
                clone(model).set_params(**{name: value}).check_parameters()


@pytest.mark.parametrize("kind", WITH_K)
def test_clusters_need_as_many_distinct_rows(kind):
    X = np.repeat([[0.0, 1], [-0.0, 1], [2, 3], [5, 1]], 30, axis=0)
    with pytest.raises(Unsuitable, match=r"4 clusters need as many distinct rows.* has 3"):
        kind(4).fit(X)
    model = kind(3, random_state=0).fit(X)
    assert sorted(np.bincount(model.labels_)) == [30, 30, 60]
    assert np.isfinite(list(model.diagnostics().values())).all()


@each_model
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1, 1e9), (1e-30, 0), (1e30, 0)])
def test_blobs_are_found_in_any_units(model, unit, offset):
    X, truth = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    X = X * unit + offset
    fitted = clone(model).fit(X)
    assert fitted.labels_.dtype == np.int64
    assert fitted.diagnostics()["converged"] == 1
    assert_array_equal(canonical(fitted.labels_), canonical(truth))
    assert_array_equal(fitted.predict(X), fitted.labels_)
    assert fitted.predict(fitted.cluster_centers_).tolist() == [0, 1, 2]


@each_model
def test_threads_and_earlier_fits_change_nothing(model, monkeypatch):
    X = make_blobs(900 if isinstance(model, MeanShift) else 17_000, 3, random_state=1)[0]
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = clone(model).fit(X)
    monkeypatch.undo()
    space = Space(X.copy())
    clone(model).fit_space(space)
    again = clone(model).fit_space(space)
    assert_array_equal(again.cluster_centers_, alone.cluster_centers_)
    assert again.diagnostics() == alone.diagnostics()
    assert_array_equal(space.X, X)
