"""What logging a run costs, beside the least that MLflow's client can do for the same content."""

import itertools
import sqlite3
import time
from collections.abc import Iterator
from contextlib import chdir, closing
from dataclasses import replace

from benchmarks.processes import scratch
from benchmarks.timing import Row, race
from clusterboard.harness import run
from clusterboard.harness.output.writing import write_files
from clusterboard.harness.tracking import encoding
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.summaries import load_standings

RUNS = 40


def rows() -> Iterator[Row]:
    # Importing our tracking package, above, has turned MLflow's telemetry off.
    from mlflow import MlflowClient
    from mlflow.entities import Metric

    with scratch() as folder, chdir(folder):
        run(overrides=["algorithm=kmeans", "scaler=standard", "k=2"], tracking_uri="ours")
        with closing(sqlite3.connect("bare.db")) as database:
            database.execute("PRAGMA journal_mode = WAL")
        client = MlflowClient(locate("bare.db").uri)
        bare_experiment = client.create_experiment("bare", (folder / "files").as_uri())
        with reading("ours", None) as experiment:
            standings, store = load_standings(experiment), experiment.store
            (record,) = standings.records.values()
            names = ("fit.npz", "pca.png", "silhouette.png")
            files = {name: experiment.file(record.run_id, name) for name in names}
            outcome, keys = replace(record.outcome, files=files), itertools.count()
            write_files(folder / "made", files)

            def ours() -> str:
                for _ in range(RUNS):
                    spec = replace(record.spec, key=str(next(keys)))
                    (last,) = experiment.log([(spec, outcome, standings.table("wdbc"))], None)
                return last.run_id

            def bare() -> str:
                for _ in range(RUNS):
                    run_id, now = client.create_run(bare_experiment).info.run_id, int(time.time())
                    metrics = [Metric(name, v, now, 0) for name, v in outcome.metrics.items()]
                    client.log_batch(run_id, metrics, encoding.params(record.spec))
                    client.log_artifacts(run_id, "made")
                    client.set_terminated(run_id)
                return str(run_id)

            def agree(own: str, other: str) -> bool:
                first, second = store.client.get_run(own).data, client.get_run(other).data
                return bool(first.metrics == second.metrics and first.params == second.params)

            row = race(f"Tracking {RUNS} runs", ours, {"bare client": bare}, agree, 1 / 1.2)
    yield replace(row, remark=f"{1000 * row.ours / RUNS:.1f} ms a run, dataset input included")
