import json

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons

from clusterboard.harness.config.plugins import Target
from clusterboard.harness.config.settings import Algorithm
from clusterboard.harness.fit.fitting import fit_run
from clusterboard.harness.records import Search
from clusterboard.harness.trust.stability import _best_overlaps, entry_trust
from tests.evidence_tables import STANDARD, workbench

NOTHING = {
    "stability": [],
    "seed_agreement": None,
    "feature_agreement": None,
    "deciding_feature": None,
}
CENTRES = 12 * np.array([[0, 0, 0, 0, 0], [1, 1, 1, 1, 1], [-1, 2, -1, 2, -1]])


def search_of(target, labels=None):
    algorithm = Algorithm("it", target and Target(target), {})
    return Search("table", "", STANDARD, algorithm, {}, 1, "label-free", "", labels)


def trust(X, estimator, **params):
    bench, search = workbench(X), search_of(f"clusterboard.algorithms.{estimator}")
    labels = fit_run(bench, STANDARD, search.algorithm, params, 0).fit.labels
    return entry_trust(bench, search, search.spec(params), labels)


def test_separate_blobs_survive_every_change():
    found = trust(make_blobs(300, centers=CENTRES, random_state=0)[0], "KMeans", k=3)
    assert json.loads(json.dumps(found)) == {
        "stability": [1, 1, 1],
        "seed_agreement": 1,
        "feature_agreement": 1,
        "deciding_feature": None,
    }


def test_slices_of_one_gaussian_are_unstable_and_the_verdict_repeats():
    X = np.random.default_rng(0).normal(size=(300, 8))
    found = trust(X, "KMeans", k=4, n_init=2)
    assert max(found["stability"]) < 0.6
    assert found["seed_agreement"] < 0.5
    assert found["feature_agreement"] < 0.5
    assert found == trust(X, "KMeans", k=4, n_init=2)


def test_each_cluster_has_its_own_stability():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(200, 6)) + 30, rng.normal(size=(300, 6))])
    apart, *halves = trust(X, "Agglomerative", k=3)["stability"]
    assert apart == 1
    assert max(halves) < 0.75


def test_overlaps_by_hand():
    own, found = np.array([0, 0, 0, 1, 1, 2]), np.array([0, 0, 1, 1, 1, -1])
    assert _best_overlaps(own, found) == pytest.approx([2 / 3, 2 / 3, 0])


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        ("DBSCAN", {"eps": 0.05, "min_samples": 5}),
        ("DBSCAN", {"eps": 0.1, "min_samples": 80}),
        ("HDBSCAN", {"min_cluster_size": 2000, "min_samples": 5}),
    ],
)
def test_density_parameters_carry_over_to_a_sample(estimator, params):
    found = trust(make_moons(20_000, noise=0.04, random_state=0)[0], estimator, **params)
    assert min(found["stability"][:2]) > 0.85
    assert found["seed_agreement"] is None


def test_a_radius_carries_over_to_fewer_features():
    X = make_blobs(600, centers=CENTRES, random_state=0)[0]
    assert trust(X, "DBSCAN", eps=0.25, min_samples=5)["feature_agreement"] > 0.9


def test_a_deciding_feature_is_named():
    X = np.random.default_rng(0).normal(size=(400, 4))
    X[:200, 2] += 12
    assert trust(X, "KMeans", k=2)["deciding_feature"] == "x2"
    alone = trust(X[:, [2]], "KMeans", k=2)
    assert (alone["deciding_feature"], alone["feature_agreement"]) == (None, None)


def test_what_cannot_be_refitted_is_empty():
    X, labels = make_blobs(90, centers=CENTRES, random_state=0)
    outside, failing = search_of(None, labels), search_of("sklearn.cluster.KMeans")
    assert entry_trust(workbench(X), outside, outside.spec({}), labels) == NOTHING
    assert entry_trust(workbench(X), failing, failing.spec({"k": 1000}), labels) == NOTHING
