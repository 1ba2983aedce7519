"""Sweeps that are killed while they log many runs at once to a distant `mlflow server`."""

import os
import random
import signal
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_iris

from tests.processes import (
    CLUSTERBOARD,
    FINISHED,
    HOST,
    QUIET_MLFLOW,
    RUNNING,
    Started,
    assert_same_results,
    fetch,
    free_port,
    query,
    table,
)

pytestmark = pytest.mark.slow

SWEEP = ("run", "flowers.csv", "scaler=standard", "algorithm=kmeans,dbscan", "k=range(2,22)")
SWEEP += ("dbscan.eps=interval(0.3,2)", "trials=6", "trust=false", "--workers", "1")
RUNS = 26
# Four stages and three signals: twelve kills meet every pair.
STAGES = ("logging", "summing up", "ranking", "creating")
SIGNALS = (signal.SIGKILL, signal.SIGINT, signal.SIGTERM)
KILLS = [
    pytest.param(n, STAGES[n % 4], SIGNALS[n % 3], id=f"{n}-{STAGES[n % 4]}-{SIGNALS[n % 3].name}")
    for n in range(int(os.environ.get("CLUSTERBOARD_KILLS", 2)))
]


@pytest.fixture(scope="module")
def server(tmp_path_factory, pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(pytestconfig.rootpath)
        from benchmarks.distant_server import delayed
    folder, port = tmp_path_factory.mktemp("server"), free_port()
    (folder / "mlruns").mkdir()
    command = [sys.executable, "-m", "mlflow", "server", "--workers", 1, "--host", HOST]
    command += ["--port", port, "--backend-store-uri", "sqlite:///mlruns/mlflow.db"]
    with Started(command, folder, QUIET_MLFLOW) as process:
        process.reaches(lambda: fetch(f"http://{HOST}:{port}/health"))
        with delayed(f"http://{HOST}:{port}") as (proxy, asked):
            yield SimpleNamespace(folder=folder, proxy=proxy, asked=asked)


def started(server, folder):
    load_iris(as_frame=True).data.to_csv(folder / "flowers.csv", index=False)
    server.asked.clear()
    return Started([*CLUSTERBOARD, *SWEEP, "--tracking-uri", server.proxy], folder)


def shown(server):
    """Each active run's name, tags, metrics' names and files, as far as they hold no id."""
    runs = []
    for run_id in query(server.folder, "SELECT run_uuid FROM runs WHERE lifecycle_stage='active'"):
        own = f"run_uuid = '{run_id}'"
        tags = f"SELECT key || '=' || value FROM tags WHERE {own} AND key NOT LIKE '%.note.%'"
        named = f"SELECT key FROM metrics WHERE {own} UNION ALL SELECT key FROM params WHERE {own}"
        inputs = f"SELECT source_type FROM inputs WHERE destination_id = '{run_id}'"
        found = query(server.folder, f"{tags} UNION ALL {named} UNION ALL {inputs}")
        if "kind=summary" in found:
            found = [word for word in found if not word.startswith("clusterboard.key")]
        files = server.folder.glob(f"mlartifacts/*/{run_id}/**/*.*")
        runs.append(sorted([*found, *(file.name for file in files if file.stat().st_size > 1)]))
    return sorted(runs)


def put_aside(server):
    """Free the name for the next sweep. MLflow's trash keeps the runs."""
    api = f"{server.proxy}/api/2.0/mlflow/experiments"
    (number,) = query(server.folder, "SELECT experiment_id FROM experiments WHERE name = 'flowers'")
    assert fetch(f"{api}/update", {"experiment_id": str(number), "new_name": f"old {number}"})
    assert fetch(f"{api}/delete", {"experiment_id": str(number)})


@pytest.fixture(scope="module")
def uninterrupted(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("uninterrupted")
    with started(server, folder) as sweep:
        sweep.finish()
    asked = list(server.asked)
    created = [at for at, path in enumerate(asked) if path.endswith("runs/create")]
    ended = [at for at, path in enumerate(asked) if path.endswith("runs/update")]
    assert len(created) == RUNS + 1
    open_runs = np.cumsum([(at in created) - (at in ended) for at in range(len(asked))])
    crowded = np.flatnonzero(open_runs >= 4)
    assert len(crowded), "the runs were not logged side by side"
    stages = {
        "creating": range(1, created[0]),
        "logging": crowded + 1,
        "ranking": range(ended[-2] + 2, created[-1]),
        "summing up": range(created[-1] + 1, ended[-1]),
    }
    return SimpleNamespace(folder=folder, stages=stages, shown=shown(server))


@pytest.mark.parametrize(("seed", "stage", "stop"), KILLS)
def test_a_killed_sweep_resumes_to_the_same_store(
    project, server, uninterrupted, seed, stage, stop
):
    put_aside(server)
    # A moment is a number of requests, so that it falls in its stage on a machine of any speed.
    requests = random.Random(seed).choice(list(uninterrupted.stages[stage]))
    with started(server, project) as sweep:
        sweep.reaches(lambda: len(server.asked) >= requests)
        sweep.stopped_by(stop)
    kept = query(server.folder, FINISHED)

    with started(server, project) as sweep:
        sweep.finish()
    assert_same_results(project, uninterrupted.folder, "flowers")
    assert set(kept) <= set(table(project, "flowers")["run_id"])
    assert query(server.folder, RUNNING) == []
    assert shown(server) == uninterrupted.shown
