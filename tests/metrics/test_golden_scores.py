"""Stored runs are reused by their keys, so a score must not change unless the keys do.

If a change here is meant, retrain or raise `REVISION`, and pin the new values with the new keys.
"""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.preprocessing import scale

from clusterboard.metrics import score_many

TABLES = {
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "wdbc": lambda: datasets.load_breast_cancer(return_X_y=True),
    "moons": lambda: datasets.make_moons(400, noise=0.12, random_state=0),
    "long": lambda: datasets.make_blobs(8000, 3, centers=5, cluster_std=2.5, random_state=0),
}
GOLDEN = {
    "wine": [0.796226, 0.506058, 0.21897],
    "wdbc": [0.569432, 0.345066, 0.349477],
    "moons": [0.898795, 0.63827, 0.261929],
    "long": [0.486539, 0.303219, 0.148768],
}


def scores(name):
    """Of the classes, of the classes with a fifth as noise, and of a cut along one column."""
    X, truth = TABLES[name]()
    labelings = [truth, np.where(np.arange(len(X)) % 5, truth, -1), X[:, 0] > X[:, 0].mean()]
    return score_many(scale(X), labelings, ["score"])["score"].tolist()


@pytest.mark.parametrize("name", TABLES)
def test_scores_are_the_pinned_ones(name):
    assert scores(name) == pytest.approx(GOLDEN[name], abs=1e-5)
