"""The WDBC study's k-means, k-median, fuzzy c-means and mean shift, against R."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer

from clusterboard.algorithms.bandwidth import plugin_bandwidth
from clusterboard.algorithms.fuzzy_cmeans import FuzzyCMeans
from clusterboard.algorithms.kmeans import KMeans
from clusterboard.algorithms.kmedians import KMedians
from clusterboard.algorithms.mean_shift import MeanShift
from clusterboard.algorithms.skfuzzy_cmeans import SkfuzzyCMeans
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space


@pytest.fixture(scope="module")
def study(fixtures):
    return json.loads((fixtures / "wdbc_study.json").read_text())


@pytest.fixture(scope="module")
def wdbc():
    X = load_breast_cancer().data
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


@pytest.fixture(scope="module")
def scores(wdbc):
    axes = np.linalg.svd(wdbc, full_matrices=False)[2][:5]
    return Space(wdbc @ axes.T * np.sign(axes[range(5), np.abs(axes).argmax(axis=1)]))


def as_in_r(model, expected):
    """Check the partition and its sizes, and give our number for each of R's clusters."""
    theirs = np.array(expected["labels"])
    assert_array_equal(canonical(model.labels_), canonical(theirs))
    ours = model.labels_[np.unique(theirs, return_index=True)[1]]
    assert np.bincount(model.labels_)[ours].tolist() == np.ravel(expected["sizes"]).tolist()
    return ours


def test_kmeans(study, wdbc):
    model = KMeans(2, n_init=200, random_state=0).fit(wdbc)
    as_in_r(model, study["kmeans"])
    assert model.diagnostics()["objective"] == pytest.approx(study["kmeans"]["wss"], rel=1e-10)


def test_kmedian(study, wdbc):
    model, expected = KMedians(2, n_init=30, random_state=0).fit(wdbc), study["kmedian"]
    assert_allclose(model.cluster_centers_[as_in_r(model, expected)], expected["centers"])
    assert model.diagnostics()["objective"] == pytest.approx(expected["l1_cost"], rel=1e-12)


@pytest.mark.parametrize("estimator", [FuzzyCMeans, SkfuzzyCMeans])
@pytest.mark.parametrize("seed", range(3))
def test_m_scan_at_the_default_stopping_rule(study, wdbc, estimator, seed):
    assert [row["m"] for row in study["fcm"]] == [1.5, 2, 2.5, 3, 3.5]
    for row in study["fcm"]:
        model = estimator(2, m=row["m"], random_state=seed).fit(wdbc)
        memberships = model.memberships_[:6, as_in_r(model, row)]
        assert_allclose(memberships, row["first_memberships"], atol=1e-6)
        found = model.diagnostics()
        assert found["objective"] == pytest.approx(row["objective_sum"], rel=1e-10)
        assert found["partition_coefficient"] == pytest.approx(row["partition_coefficient"])


def test_bandwidth(study, scores):
    H = np.array(study["mean_shift"]["H"])
    assert np.linalg.norm(plugin_bandwidth(scores.X) - H) < 2e-4 * np.linalg.norm(H)


def test_bandwidth_scan(study, scores):
    assert len(study["mean_shift"]["scan"]) == 12
    for row in study["mean_shift"]["scan"]:
        model = MeanShift(row["scale"], absorb="ks").fit_space(scores)
        assert as_in_r(model, row).tolist() == list(range(len(model.cluster_centers_)))


def test_modes(study, scores):
    model = MeanShift(study["mean_shift"]["scale"], absorb="ks").fit_space(scores)
    assert_allclose(model.cluster_centers_, study["mean_shift"]["modes"], atol=2e-3)
