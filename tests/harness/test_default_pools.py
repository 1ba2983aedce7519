"""The scalers, and which of them and of the algorithms each kind of table gets."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import skew, zscore

from clusterboard.harness.config.plugins import Target
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.config.settings import Component
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.data.scaling import Log, Scaling, scale, skewed
from clusterboard.harness.search.suiting import pairings

RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.normal(size=(300, 8))
AMOUNTS = np.exp(2 * NORMAL[:, :3])
WORDS = pd.DataFrame(np.where(NORMAL > 0, "yes", "no")).add_prefix("q")
PLACES = pd.DataFrame(NORMAL[:, :2], columns=["lat", "lon"])


def plan(table, *overrides, **reading):
    settings = resolve(Request([table], overrides))
    dataset = read_dataset(table, ReadOptions(**reading))
    return {(a.name, s.name) for a, s in pairings(settings, settings.algorithms, dataset)}


def scalers(*arguments, **reading):
    return {scaler for _, scaler in plan(*arguments, **reading)}


def test_a_scaler_runs_only_where_it_changes_something():
    assert scalers(NORMAL[:, :1]) == scalers(WORDS) == {"standard"}
    assert scalers(NORMAL * range(1, 9)) == {"standard", "none", "minmax", "unit"}
    assert scalers(zscore(AMOUNTS)) == {"standard", "minmax", "log"}
    assert scalers(WORDS.assign(x=AMOUNTS[:, 0])) == {"standard", "minmax"}
    assert scalers(PLACES) == scalers(NORMAL, distance="cosine") == {"none"}


def test_algorithms_follow_the_kind():
    assert ("latent_classes", "standard") in plan(WORDS) - plan(NORMAL)
    assert ("dbscan", "none") in plan(PLACES) - plan(NORMAL, distance="cosine")


def test_a_budget_treats_every_algorithm_alike():
    wide = np.hstack([NORMAL, AMOUNTS])
    pairs = plan(wide, "budget=5")
    algorithms = {name for name, _ in plan(wide)}
    assert pairs == {(name, scaler) for name in algorithms for scaler in scalers(wide)}
    assert plan(wide, "budget=5", "algorithm=kmeans") == {p for p in pairs if p[0] == "kmeans"}


def test_what_the_user_names_or_adjusts_runs():
    assert plan(PLACES, "algorithm=fcm", "scaler=log") == {("fcm", "log")}
    assert plan(PLACES, "algorithm=fcm") == {("fcm", "none")}
    assert plan(PLACES, "scaler=robust") == {(name, "robust") for name, _ in plan(PLACES)}
    assert plan(PLACES, "algorithm=auto,fcm") == plan(PLACES) | {("fcm", "none")}
    assert plan(PLACES, "fcm.m=2") == plan(PLACES) | {("fcm", "none")}
    assert ("dbscan", "none") in plan(NORMAL[:, :1], "dbscan.eps=0.3")


def test_only_our_own_choice_is_narrowed(project):
    def linkages(*overrides):
        settings = resolve(Request([NORMAL], overrides))
        pairs = pairings(settings, settings.algorithms, read_dataset(NORMAL, ReadOptions()))
        return {a.axes["linkage"] for a, _ in pairs if a.name == "agglomerative"}

    assert linkages() == {("ward", "average")}
    assert linkages("algorithm=agglomerative") == {("ward", "average", "complete", "single")}
    assert linkages("budget=50") == linkages("algorithm=agglomerative")
    assert linkages("agglomerative.linkage=single") == {("single",)}
    Path("conf/algorithm").mkdir(parents=True)
    Path("conf/algorithm/agglomerative.yaml").write_text(
        "_target_: sklearn.cluster.AgglomerativeClustering\nlinkage: complete"
    )
    assert linkages() == {("complete",)}


def test_the_saved_config_gives_the_same_plan(tmp_path):
    (tmp_path / "config.yaml").write_text(resolve(Request([WORDS])).config)
    again = resolve(Request([WORDS], config=tmp_path / "config.yaml"))
    assert "kmeans" in again.optional
    assert not again.adjusted


def test_log_transforms_only_the_skewed_columns_whatever_their_unit():
    X = np.c_[AMOUNTS[:, 0] * (NORMAL[:, 3] > 0), AMOUNTS[:, 1] - 5, NORMAL[:, 2], NORMAL[:, 4] > 2]
    assert skewed(X).tolist() == [True, True, False, False]
    assert_array_equal(skewed(many := np.exp(NORMAL / 2)), skew(many) > 1.5)
    logged = Log().fit(X).transform(X)
    assert_allclose(logged[:, 0], zscore(np.log1p(X[:, 0] / np.quantile(X[X[:, 0] > 0, 0], 0.1))))
    assert_allclose(logged[:, 2:], zscore(X[:, 2:]))
    assert abs(skew(logged[:, 1])) < 1.5
    assert_allclose(Log().fit(X * 1e-90).transform(X * 1e-90), logged, atol=1e-9)
    beyond = Log().fit(X).transform(np.outer([-1e150, -100, -5, 0, 1, 1e150], np.ones(4)))
    assert np.isfinite(beyond).all()
    assert (np.diff(beyond, axis=0) > 0).all()


def test_unit_keeps_each_standardised_rows_direction():
    Z = zscore(NORMAL)
    unit = scale(read_dataset(NORMAL, ReadOptions()), "unit")
    assert_allclose(unit, Z / np.linalg.norm(Z, axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("target", "sources"),
    [
        ("sklearn.preprocessing.QuantileTransformer", {}),
        (
            "own.Jitter",
            {
                "own": "import numpy as np\nclass Jitter:\n"
                "    def fit(self, X): self.shift = np.random.random()\n"
                "    def transform(self, X): return X + self.shift\n"
            },
        ),
    ],
)
def test_a_plug_in_scaler_is_seeded_and_leaves_the_global_generator_alone(target, sources):
    dataset = read_dataset(RANDOM.lognormal(size=(30_000, 2)), ReadOptions())
    results = []
    for seed in (1, 2):
        np.random.seed(seed)
        scaling = Scaling(dataset, Component("own", Target(target, sources)))
        results += [scaling.space.X[:99], scaling.transform(dataset.X[:99])]
        assert np.random.random() == np.random.RandomState(seed).random()
    assert all(np.array_equal(result, results[0]) for result in results)
