"""Sweeps that are killed at seeded moments, and resumed. CLUSTERBOARD_KILLS says how many."""

import os
import random
import signal
import time

import pytest

from tests.processes import (
    CLUSTERBOARD,
    FINISHED,
    RUNNING,
    Started,
    assert_same_results,
    assert_stored_once,
    query,
    run_ids,
    table,
)

pytestmark = pytest.mark.slow

SWEEP = ("run", "dataset=iris", "scaler=standard", "algorithm=kmeans,dbscan", "--workers", "2")
SWEEP += ("dbscan.eps=interval(0.3,2)", "trials=18")
# Five stages and three signals: fifteen kills meet every pair.
STAGES = ("creating", "logging", "publishing", "logging", "starting")
SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
KILLS = [
    pytest.param(n, STAGES[n % 5], SIGNALS[n % 3], id=f"{n}-{STAGES[n % 5]}-{SIGNALS[n % 3].name}")
    for n in range(int(os.environ.get("CLUSTERBOARD_KILLS", 3)))
]


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uninterrupted")
    with Started([*CLUSTERBOARD, *SWEEP], folder) as sweep:
        sweep.finish()
    assert table(folder)["trial"].max() == 17
    return folder


@pytest.mark.parametrize(("seed", "stage", "stop"), KILLS)
def test_a_killed_sweep_resumes_to_the_same_result(
    project, start, uninterrupted, seed, stage, stop
):
    chance, runs = random.Random(seed), len(table(uninterrupted))
    logged = chance.randrange(1, runs)
    # A moment is an event and a delay, so that it falls in its stage on a machine of any speed.
    event, most_delay = {
        "starting": (lambda: len(sweep.family()) > 1, 1.0),
        "creating": ((project / "mlruns/mlflow.db.lock").exists, 0.02),
        "logging": (lambda: len(query(project, run_ids())) >= logged, 0.02),
        "publishing": (lambda: len(query(project, FINISHED)) == runs, 0.5),
    }[stage]
    sweep = start(*SWEEP)
    sweep.reaches(event)
    time.sleep(chance.uniform(0, most_delay))
    sweep.stopped_by(stop)
    if stop != signal.SIGKILL:
        assert query(project, RUNNING) == []
    kept = query(project, FINISHED)
    if stage == "logging":
        assert len(kept) >= logged - 1

    assert f"Fitted {runs - len(kept)} runs" in start(*SWEEP).finish()
    assert_same_results(project, uninterrupted)
    assert_stored_once(project)
    assert set(kept) <= set(table(project)["run_id"])
    for run_id in table(project)["run_id"]:
        assert list(project.glob(f"mlruns/artifacts/*/{run_id}/artifacts/pca.png"))


def test_raising_trials_continues_the_search(project, start, uninterrupted):
    start(*SWEEP[:-1], "trials=8", "trust=false").finish()
    assert "Fitted 10 runs" in start(*SWEEP).finish()
    assert_same_results(project, uninterrupted)
    assert_stored_once(project)
