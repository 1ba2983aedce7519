"""Run keys decide which stored runs are reused. Those of a sweep without a store are its ids."""

import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness import run
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.result import Result
from clusterboard.harness.search import planning
from clusterboard.harness.sweep import plan, read, sweep_in_memory
from clusterboard.harness.workers import open_executor
from clusterboard.metrics import score

OVERRIDES = ["dataset=iris", "scaler=standard", "algorithm=kmeans,dbscan", "k=3", "dbscan.eps=0.8"]
KEYS = ["eb0212d4d54d9a3f451724f10c306686", "8f9cafbf4b9613762e5ad036f4ff807e"]


@pytest.fixture(scope="module")
def workers():
    settings = resolve(Request(overrides=OVERRIDES, workers=1))
    with closing(open_executor(settings)) as executor:
        yield settings, executor


def keys(workers):
    settings, executor = workers
    searches = plan(settings, read(settings, executor), executor)
    return [s.spec({name: axis[0] for name, axis in s.axes.items()}).key for s in searches]


def test_keys_are_the_pinned_ones(workers):
    assert keys(workers) == KEYS


def test_other_weights_give_other_keys(workers, tmp_path, monkeypatch):
    retrained = tmp_path / "model.json"
    retrained.write_bytes(score.MODEL_FILE.read_bytes().replace(b"1", b"2", 1))
    monkeypatch.setattr(score, "MODEL_FILE", retrained)
    monkeypatch.setattr(planning, "model_digest", score.model_digest.__wrapped__)
    assert not set(keys(workers)) & set(KEYS)


def test_a_sweep_without_a_store_writes_nothing_and_finds_the_same(workers, project):
    light = Result(sweep_in_memory(*workers))
    assert list(project.iterdir()) == []
    stored = run(overrides=OVERRIDES, workers=1)
    boards = (each.leaderboard.drop(columns=["run_id", "fit_seconds"]) for each in (light, stored))
    pd.testing.assert_frame_equal(*boards)
    assert np.array_equal(light.labels, stored.labels)
    assert list(light.runs["run_id"]) == KEYS


def test_a_sweep_without_a_store_needs_no_mlflow():
    code = "import sys, clusterboard.harness.sweep; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "clusterboard.harness.search.driver" in loaded
    assert not {"mlflow", "numba", "matplotlib"} & set(loaded)
