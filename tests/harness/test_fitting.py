"""Tables that are too wide or too long for an algorithm, and the rule for new rows."""

import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

from clusterboard.algorithms import GaussianMixture, KMeans, LatentClasses
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.sampling import sample
from clusterboard.harness import run
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import built_in_scalers
from clusterboard.harness.fit.fitting import fit_run
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.prediction.predictor import Predictor
from clusterboard.harness.records import RunSpec, pack_fit, unpack_fit


def setting(X, *overrides):
    settings = resolve(Request(overrides=["scaler=none", *overrides]))
    names, kept = tuple(map(str, range(X.shape[1]))), np.ones(len(X), dtype=bool)
    bench = Workbench(Dataset("table", X, names, np.ones(X.shape[1]), kept), settings.scoring)
    return bench, settings.scalers[0], settings.algorithms[0]


@pytest.mark.parametrize(
    ("overrides", "shape", "pca"),
    [
        ([], (900, 50), None),
        ([], (900, 51), (50,)),
        ([], (20, 51), (20,)),
        (["gmm.pca=3"], (900, 51), (3,)),
        (["gmm.max_columns=null"], (900, 51), None),
    ],
)
def test_only_a_table_that_is_too_wide_gets_components(overrides, shape, pca):
    algorithm = resolve(Request(overrides=["algorithm=gmm", *overrides])).algorithms[0]
    assert algorithm.axes_on(*shape).get("pca") == pca


@pytest.mark.parametrize("name", ["kmeans", "gmm", "mean_shift", "latent_classes"])
def test_memory_does_not_grow_with_the_square_of_the_columns(name):
    X = make_blobs(40, 4000, random_state=0)[0]
    bench, scaler, algorithm = setting(X, f"algorithm={name}")
    params = {"pca": algorithm.axes_on(*X.shape).get("pca", [None])[0], "k": 3}
    params = {"pca": None} if name == "mean_shift" else params
    fit_run(*setting(X[:, :60], f"algorithm={name}"), params, 0)  # Imports and compiles.
    tracemalloc.start()
    fit_run(bench, scaler, algorithm, params, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * X.nbytes  # One (d, d) matrix is 100 times the table.


def test_as_many_components_as_rows_change_no_cluster():
    X = np.random.default_rng(0).normal(size=(120, 700))
    fitted = fit_run(*setting(X, "algorithm=kmeans"), {"k": 4, "pca": 120}, 0)
    assert_array_equal(fitted.fit.labels, canonical(KMeans(4, random_state=0).fit_predict(X)))


@pytest.mark.parametrize(
    ("name", "model", "params"),
    [
        ("latent_classes", LatentClasses(3), {}),
        ("tied_gmm", GaussianMixture(3, "tied"), {"covariance_type": "tied"}),
    ],
)
def test_unfitted_rows_go_to_their_most_probable_cluster(name, model, params):
    rng = np.random.default_rng(0)
    numbers, groups = make_blobs(600, cluster_std=3, random_state=0)
    X = np.hstack([numbers * [1, 100], np.eye(4)[groups + rng.integers(2, size=600)]])
    bench, scaler, algorithm = setting(X[:400], f"algorithm={name}", f"{name}.max_rows=200")
    fit = unpack_fit(pack_fit(fit_run(bench, scaler, algorithm, params | {"k": 3}, 0).fit))
    spec = RunSpec("", "table", "", "none", name, 0, params, "", recipe={"assign": "linear"})
    labels = np.append(fit.labels, Predictor(bench.dataset, spec, fit, scaler).labels(X[400:]))
    model.set_params(random_state=0).fit(sample(bench.space(scaler), 200).space.X)
    assert_array_equal(canonical(labels), canonical(model.predict(X)))


@pytest.mark.slow
def test_a_sweep_says_that_it_used_components_and_predicts_with_them(cli):
    X, groups = make_blobs(90, 70, random_state=0)
    table = pd.DataFrame(X).add_prefix("x")
    result = run(table, overrides=["algorithm=gmm,kmeans", "scaler=none", "k=3", "trust=false"])
    assert "since the table is wide: gmm on 50." in cli("leaderboard").out
    mixture = result.runs.set_index("algorithm").loc["gmm"]
    (table + 0.01).to_csv("new.csv", index=False)
    assert cli("predict", "new.csv", "--run", mixture["run_id"], "-o", "out.csv").code == 0
    assert_array_equal(canonical(pd.read_csv("out.csv")["cluster"]), canonical(groups))


def test_a_large_table_is_held_under_two_scalers_at_most():
    bench = setting(np.arange(4.2e6).reshape(-1, 2))[0]
    scalers = [built_in_scalers()[name] for name in ("none", "standard", "minmax")]
    spaces = [weakref.ref(bench.space(scaler)) for scaler in scalers]
    assert [space() is not None for space in spaces] == [False, True, True]
