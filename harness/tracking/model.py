"""A run as a model that `mlflow.pyfunc.load_model` serves. It holds data, and no pickle."""

import json
import tempfile
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.pyfunc

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.archive import from_bytes, to_bytes
from clusterboard.harness.data.reader.new_rows import read_like
from clusterboard.harness.output.writing import write_files
from clusterboard.harness.prediction import Predictor, local_scaler
from clusterboard.harness.records import FIT_FILE, RunSpec, pack_fit, unpack_fit
from clusterboard.harness.tracking.experiment import Experiment


def log_model(experiment: Experiment, run_id: str, predictor: Predictor) -> str:
    """Add the model to its run's artifacts, and return its URI."""
    content = {
        "table.npz": to_bytes(predictor.training),
        "spec.json": json.dumps(asdict(predictor.spec)).encode(),
        FIT_FILE: pack_fit(predictor.fit),
    }
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_files(root / "run", content)
        mlflow.pyfunc.save_model(
            str(root / "model"),
            loader_module=__name__,
            data_path=str(root / "run"),
            # Clusterboard is on no package index, so naming it here could install a stranger's.
            pip_requirements=[f"{name}=={version(name)}" for name in ("mlflow", "numba", "numpy")],
        )
        files = [file for file in (root / "model").rglob("*") if file.is_file()]
        model = {file.relative_to(root).as_posix(): file.read_bytes() for file in files}
    experiment.attach(run_id, model, {})
    return f"runs:/{run_id}/model"


class _Model:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """The cluster of each row of a DataFrame or array."""
        rows = read_like(model_input, self._predictor.training, ReadOptions())
        return rows.row_labels(self._predictor.labels(rows.X))


def _load_pyfunc(path: str) -> _Model:
    """MLflow calls this by name."""
    folder = Path(path)
    spec = RunSpec(**json.loads((folder / "spec.json").read_bytes()))
    training = from_bytes((folder / "table.npz").read_bytes())
    fit = unpack_fit((folder / FIT_FILE).read_bytes())
    return _Model(Predictor(training, spec, fit, local_scaler(spec, None)))
