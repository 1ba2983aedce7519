"""A default sweep finds the groups in each kind of table, draws them, and assigns new rows."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

from clusterboard.harness import load

pytestmark = pytest.mark.slow

ROWS, NEW = 360, 60
CITIES = {
    "Auckland": (-36.85, 174.76),
    "Suva": (-18.14, 178.44),
    "Taveuni": (-16.8, 180.0),
    "Apia": (-13.83, -171.77),
    "Nuku'alofa": (-21.14, -175.2),
    "Honolulu": (21.31, -157.86),
}


def cities(rng):
    groups = np.arange(ROWS + NEW) % 6
    north, east = (np.array([*CITIES.values()])[groups] + rng.normal(0, 0.1, (len(groups), 2))).T
    return pd.DataFrame({"lat": north, "lon": (east + 180) % 360 - 180}), groups


def topics(rng):
    groups = np.arange(ROWS + NEW) % 5
    vectors = rng.normal(size=(5, 64))[groups] + rng.normal(0, 0.7, (len(groups), 64))
    vectors *= rng.lognormal(0, 2, (len(groups), 1))
    return pd.DataFrame({"words": rng.integers(5, 50, len(groups)), "text": list(vectors)}), groups


def answers(rng):
    groups = np.arange(ROWS + NEW) % 3
    usual = rng.permuted(np.tile(list("abc"), (14, 1)), axis=1).T[groups]
    given = np.where(rng.random(usual.shape) < 0.2, rng.choice(list("abc?"), usual.shape), usual)
    table = pd.DataFrame(given).add_prefix("q").assign(age=rng.normal(40, 9, len(groups)))
    table.loc[ROWS:, "q0"], table.loc[ROWS::2, "age"] = "new", -999
    return table, groups


def distances(rng):
    groups = np.arange(ROWS + NEW) % 4
    points = 12 * np.eye(5)[groups] + rng.normal(size=(len(groups), 5))
    names = [f"s{row}" for row in range(len(groups))]
    return pd.DataFrame(cdist(points, points[:ROWS], "cityblock"), names, names[:ROWS]), groups


def predicted(cli, file):
    done = cli("predict", file)
    assert done.code == 0, done.err
    return pd.read_csv(io.StringIO(done.out))["cluster"]


@pytest.mark.parametrize("make", [cities, topics, answers, distances])
def test_the_winner_is_exact_on_old_rows_and_new(cli, project, make):
    table, groups = make(np.random.default_rng(0))
    table[:ROWS].to_parquet("old.parquet")
    table[ROWS:].to_parquet("new.parquet")
    done = cli("run", "old.parquet", "--workers", 1)
    assert done.code == 0, done.err
    assert "could not be drawn" not in done.err
    assert "failed" not in set(load().runs["status"])
    labels = pd.read_csv(Path("results/old/old/labels.csv"))["cluster"]
    assert predicted(cli, "old.parquet").equals(labels)
    assert adjusted_rand_score(groups, [*labels, *predicted(cli, "new.parquet")]) == 1


def test_eps_is_in_kilometres_on_the_surface(cli, project):
    # Along the equator, 2,000 km are 17.99 degrees as an arc and 18.06 as a chord.
    east = np.array([170, 171, -171.1, -153.07, -152, 20, 21])
    pd.DataFrame({"lat": 0.001 * np.arange(7), "lon": east}).to_csv("old.csv", index=False)
    pd.DataFrame({"lat": 0, "lon": [38.9, 39.03]}).to_csv("new.csv", index=False)
    overrides = ["algorithm=dbscan", "dbscan.eps=2000", "dbscan.min_samples=2", "trust=false"]
    assert cli("run", "old.csv", *overrides, "--workers", 1).code == 0
    oracle = DBSCAN(2000 / 6371.0088, min_samples=2, metric="haversine")
    expected = oracle.fit_predict(np.radians(pd.read_csv("old.csv")))
    labels = load().labels
    assert (expected.max(), adjusted_rand_score(expected, labels)) == (2, 1)
    assert predicted(cli, "new.csv").tolist() == [labels[-1], -1]
