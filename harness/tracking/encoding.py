"""How a run is written as MLflow's params, metrics and tags, and read back."""

import json
import re
from dataclasses import asdict
from typing import cast

from mlflow.entities import Dataset as MlflowDataset
from mlflow.entities import DatasetInput, InputTag, Param, Run

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.output.wording import parameter_text
from clusterboard.harness.records import Outcome, Record, RunSpec, Status

KEY = "clusterboard.key"
SPEC = "clusterboard.spec"
TIMEOUT = "clusterboard.timeout"
KIND = "kind"
REPLACED = "replaced"
"""The kind of a run that is out of use. It stays in sight if its writer may not delete."""
_PLACE = ("dataset", "scaler", "algorithm", "seed")


def run_name(spec: RunSpec) -> str:
    """Such as `mean_shift bs=1.5 (standard) pca=5 | wine`.

    Charts show about 22 letters. So the first parameter, by its initials if its name is long, and
    the scaler come before the rest.
    """
    names = sorted(spec.params)
    first = {_initials(name): spec.params[name] for name in names[:1]}
    rest = {name: spec.params[name] for name in names[1:]}
    how = [parameter_text(first)[:40], f"({spec.scaler})", parameter_text(rest)[:80]]
    seed = f" | seed {spec.seed}" if spec.seed else ""
    return f"{spec.algorithm} {' '.join(filter(None, how))} | {spec.dataset}{seed}"[:250]


def _initials(name: str) -> str:
    words = name.split("_")
    return "".join(word[:1] for word in words) if len(words) > 1 and len(name) > 8 else name


def param_key(name: str) -> str:
    """An estimator's own `algorithm` or `seed` becomes `estimator.algorithm`."""
    return f"estimator.{name}" if name in _PLACE else re.sub(r"[^\w.-]", "_", name)


def params(spec: RunSpec) -> list[Param]:
    place = [Param(name, str(getattr(spec, name))) for name in _PLACE]
    return place + [Param(param_key(name), str(value)) for name, value in spec.params.items()]


def tags(spec: RunSpec, outcome: Outcome, timeout: float | None) -> dict[str, str]:
    """`SPEC` keeps the parameters' types, which MLflow's params lose."""
    values = {
        KIND: "run",
        KEY: spec.key,
        SPEC: json.dumps(asdict(spec) | {"partition": outcome.partition}),
        "status": outcome.status,
        "reason": outcome.reason,
        "missing": outcome.missing and json.dumps({n: r[:200] for n, r in outcome.missing.items()}),
        TIMEOUT: outcome.status == "timeout" and str(timeout),
    }
    return {name: str(value) for name, value in values.items() if value}


def dataset_input(dataset: Dataset) -> DatasetInput:
    """The dataset's name, hash and shape; none of its values."""
    rows, features = dataset.X.shape
    described = MlflowDataset(
        name=dataset.name[:250],
        digest=dataset.digest,
        source_type="code",
        source=json.dumps({"tags": {}}),
        profile=json.dumps({"num_rows": rows, "num_elements": rows * features}),
    )
    return DatasetInput(described, [InputTag("mlflow.data.context", "clustering")])


def record(run: Run) -> Record:
    """The record of a finished run."""
    stored = run.data.tags
    spec = json.loads(stored[SPEC])
    outcome = Outcome(
        cast(Status, stored["status"]),
        stored.get("reason", ""),
        run.data.metrics,
        json.loads(stored.get("missing", "{}")),
        spec.pop("partition"),
    )
    return Record(run.info.run_id, RunSpec(**spec), outcome)
