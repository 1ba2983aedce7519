import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from clusterboard.harness import AutoCluster, load
from tests.processes import table

QUICK = {"algorithm": "kmeans", "scaler": "standard", "settings": {"trust": False, "k": [2, 3]}}


@parametrize_with_checks([AutoCluster(**QUICK)])
def test_it_keeps_scikit_learns_contract(estimator, check):
    check(estimator)


def test_a_frame_with_text_and_gaps_leaves_no_trace(project, capfd, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", str(project / "store"))
    X, groups = make_blobs([50, 40, 30], centers=[[0, 0, 0], [9, 9, 0], [0, 9, 9]], random_state=0)
    frame = pd.DataFrame(X, columns=["a", "b", "c"], index=np.arange(120)[::-1])
    frame = frame.assign(town=["Bonn", None] * 60, note=[f"text {n}" for n in range(120)])
    frame.iloc[0, 0] = np.nan
    frame.iloc[1, :3] = np.nan
    before, state = frame.copy(), np.random.get_state()[1]

    model = AutoCluster().fit(frame)
    assert (model.n_clusters_, model.labels_[1]) == (3, -1)
    assert adjusted_rand_score(groups[2:], model.labels_[2:]) == 1
    assert (model.leaderboard_["rank"][0], model.leaderboard_["evidence"][0]) == (1, "clear")
    moved = frame.assign(a=frame["a"] + 0.01)[["c", "b", "a"]]
    assert list(pickle.loads(pickle.dumps(model)).predict(moved)) == list(model.labels_)
    pd.testing.assert_frame_equal(frame, before)
    assert (list(project.iterdir()), *capfd.readouterr()) == ([], "", "")
    assert np.array_equal(np.random.get_state()[1], state)


def test_limits_in_a_pipeline():
    X = load_iris().data
    steps = make_pipeline(PCA(3), AutoCluster((4, 5), algorithm="kmeans", scaler="none"))
    labels = steps.fit_predict(X)
    assert labels.max() in (3, 4)
    assert list(steps.predict(X + 1e-9)) == list(labels)
    with pytest.raises(ValueError, match="No run gave clusters within the limits"):
        AutoCluster(7, **QUICK).fit(X)


def test_positions_count_from_zero():
    frame = load_iris(as_frame=True).data
    expected = AutoCluster(**QUICK).fit(frame.iloc[:, 1:3]).labels_
    numbered = frame.set_axis([9, 2, 1, 7], axis=1)
    for rows in (frame, frame.to_numpy(), numbered):
        assert list(AutoCluster(**QUICK, features=[1, 2]).fit(rows).labels_) == list(expected)


def test_threads_leave_the_callers_warnings_on():
    X = load_iris().data
    expected, filters = AutoCluster(**QUICK).fit_predict(X), list(warnings.filters)
    with ThreadPoolExecutor(6) as threads:
        found = list(threads.map(lambda _: AutoCluster(**QUICK).fit_predict(X), range(6)))
    assert (np.array(found) == expected).all()
    assert warnings.filters == filters


@pytest.mark.slow
def test_its_profile_has_the_names_of_a_pick(swept):
    X, model = load_iris().data, AutoCluster(**QUICK, tracking_uri="mlruns")
    names = list("abcdefgh"[: model.fit(X).n_clusters_])
    picked = load().pick(names=names)
    assert list(model.fit(X).profile_["name"]) == list(picked.profile["name"]) == names


def test_with_a_store_it_gives_the_same_runs(swept):
    X = load_iris().data
    tracked = AutoCluster(**QUICK, tracking_uri="mlruns").fit(X)
    assert list(load().labels) == list(tracked.labels_)
    for other in (AutoCluster(**QUICK).fit(X).leaderboard_, table(swept, file="leaderboard.csv")):
        assert other["score"][0] == pytest.approx(tracked.leaderboard_["score"][0], rel=1e-12)
