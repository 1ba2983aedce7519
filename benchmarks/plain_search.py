"""Fetches an experiment's runs in one request, and writes when each ended to ends.txt."""

import gc
import os
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

from mlflow import MlflowClient

gc.disable()  # The collector would take a third of the time.
client = MlflowClient("sqlite:///mlruns/mlflow.db")
experiment = client.get_experiment_by_name("many")
assert experiment
runs = client.search_runs([experiment.experiment_id], max_results=50_000)
ends = sorted(run.info.end_time for run in runs if run.data.tags["kind"] == "run")
Path("ends.txt").write_text("\n".join(map(str, ends)))
