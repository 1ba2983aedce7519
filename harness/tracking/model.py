"""A run as a model that `mlflow.pyfunc.load_model` serves. It holds data, and no pickle."""

import json
import tempfile
import warnings
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from clusterboard.harness.config.plugins import Target
from clusterboard.harness.config.settings import Component
from clusterboard.harness.data.archive import from_bytes, to_bytes
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.output.writing import write_files
from clusterboard.harness.prediction.predictor import Predictor, local_scaler
from clusterboard.harness.records import FIT_FILE, RunSpec, pack_fit, unpack_fit
from clusterboard.harness.tracking.experiment import Experiment

_SCALER = "scaler.json"


def log_model(experiment: Experiment, run_id: str, predictor: Predictor) -> str:
    """Add the model to its run's artifacts, and say how to load it."""
    training, scaler = predictor.training, predictor.scaler
    if experiment.table(training.table_digest) is None and not experiment.may_hold(training.name):
        raise UserError(
            "A model holds the clustered table, which this server was not given. "
            "Allow that by running the sweep again with tracking.store_table=true."
        )
    content = {
        "table.npz": to_bytes(training),
        "spec.json": json.dumps(asdict(predictor.spec)).encode(),
        FIT_FILE: pack_fit(predictor.fit),
    }
    if not scaler.private:  # Else it needs values from the environment, and so its conf/.
        content[_SCALER] = json.dumps(asdict(scaler)).encode()
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        root = Path(scratch)
        write_files(root / "run", content)
        mlflow.pyfunc.save_model(
            str(root / "model"),
            loader_module=__name__,
            data_path=str(root / "run"),
            # MLflow would drop or refuse what the reader copes with, if it knew the input's schema.
            signature=ModelSignature(outputs=Schema([ColSpec("long", "cluster", required=False)])),
            metadata={"columns": [variable.name for variable in training.variables]},
            # Clusterboard is on no package index, so naming it here could install a stranger's.
            pip_requirements=[f"{name}=={version(name)}" for name in ("mlflow", "numba", "numpy")],
        )
        files = [file for file in (root / "model").rglob("*") if file.is_file()]
        model = {file.relative_to(root).as_posix(): file.read_bytes() for file in files}
    experiment.attach(run_id, model, {})
    store = f"mlflow.set_tracking_uri({without_credentials(experiment.store.location.uri)!r})"
    return f"After {store}, mlflow.pyfunc.load_model loads runs:/{run_id}/model"


class _Model:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """The cluster of each row, or None for a row without any feature."""
        rows, labels = self._predictor.assigned(_table(model_input))
        if rows.kept.all():
            return labels
        return rows.row_labels(labels).to_numpy(dtype=object, na_value=None)


def _table(given: Any) -> Any:
    """MLflow's server hands over `instances` and `inputs` as dicts and lists of arrays."""
    if not isinstance(given, dict | list):
        return given
    plain = json.loads(json.dumps(given, default=lambda array: array.tolist()))
    one_record = isinstance(plain, dict) and not all(isinstance(v, list) for v in plain.values())
    return pd.DataFrame([plain] if one_record else plain)


def _load_pyfunc(path: str) -> _Model:
    """MLflow calls this by name. As with any model of MLflow's, loading it may run its code."""
    folder = Path(path)
    spec = RunSpec(**json.loads((folder / "spec.json").read_bytes()))
    training = from_bytes((folder / "table.npz").read_bytes())
    fit = unpack_fit((folder / FIT_FILE).read_bytes())
    if not (folder / _SCALER).exists():
        return _Model(Predictor(training, spec, fit, local_scaler(spec, None)))
    scaler = json.loads((folder / _SCALER).read_bytes())
    scaler["target"] = _target(**scaler["target"])
    return _Model(Predictor(training, spec, fit, Component(**scaler)))


def _target(nested: dict[str, Any], **fields: Any) -> Target:
    return Target(nested={path: _target(**inner) for path, inner in nested.items()}, **fields)
