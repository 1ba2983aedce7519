"""`predict --log-model` under a real `mlflow models serve`, away from the user's conf/."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.processes import HOST, QUIET_MLFLOW, fetch, free_port

SCALER = """
class Halved:
    def fit(self, X):
        return self
    def transform(self, X):
        return X / 2
"""


@pytest.mark.slow
def test_each_form_of_request_is_answered(project, cli, start, tmp_path_factory):
    Path("conf/scaler").mkdir(parents=True)
    Path("conf/scaler/halved.py").write_text(SCALER)
    Path("conf/scaler/halved.yaml").write_text("_target_: halved.Halved")
    values = np.random.default_rng(0).normal(np.repeat([[0, 0], [9, 9]], [30, 20], axis=0))
    pd.DataFrame(values, columns=["a", "b"]).to_csv("t.csv", index=False)
    assert cli("run", "t.csv", "algorithm=kmeans", "scaler=halved", "k=2", "trust=false").code == 0
    told = cli("predict", "t.csv", "--log-model").err
    store, model = re.search(r"set_tracking_uri\('(.*)'\).* (\S+)$", told).groups()

    port = free_port()
    serve = "models", "serve", "-m", model, "--env-manager", "local", "--host", HOST, "--port", port
    server = start(
        *serve,
        program=(sys.executable, "-m", "mlflow"),
        folder=tmp_path_factory.mktemp("elsewhere"),
        MLFLOW_TRACKING_URI=store,
        PATH=f"{Path(sys.executable).parent}:/usr/bin:/bin",
        **QUIET_MLFLOW,
    )
    server.reaches(lambda: fetch(f"http://{HOST}:{port}/ping"))
    records = [{"a": 9, "b": 8.5}, {"a": None, "b": None}, {"b": 0, "a": 0.5}]
    for body, expected in [
        ({"dataframe_records": records}, [1, None, 0]),
        ({"dataframe_records": records[1:2]}, [None]),
        ({"instances": records}, [1, None, 0]),
        ({"instances": [[9, 9], [0, 0]]}, [1, 0]),
        ({"inputs": records}, [1, None, 0]),
        ({"inputs": {"b": [9, 0], "a": [9, 1]}}, [1, 0]),
        ({"inputs": records[0]}, [1]),
        ({"inputs": [[9, 9], [None, None]]}, [1, None]),
    ]:
        answer = fetch(f"http://{HOST}:{port}/invocations", body)
        assert answer and json.loads(answer)["predictions"] == expected, (body, server.output)
