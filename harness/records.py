"""What flows through a sweep: a run's spec, its outcome, and its record in the store."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np

from clusterboard.harness.findings import Fit

Status = Literal["ok", "failed", "timeout", "skipped"]
TRACKS = ("label-free", "reference-k", "label-tuned")
"""How far the labels steered a run, from not at all to the most."""

FIT_FILE = "fit.npz"


@dataclass(frozen=True)
class RunSpec:
    """One configuration. `key` is a hash of all that decides its result."""

    key: str
    dataset: str
    footing: str
    scaler: str
    algorithm: str
    seed: int
    params: Mapping[str, Any]
    track: str
    trial: int | None = None
    recipe: Mapping[str, Any] = field(default_factory=dict)
    """What `predict` needs beside the fit: the assignment rule and the scaler's settings."""

    @property
    def params_json(self) -> str:
        return json.dumps(self.params, sort_keys=True)

    @property
    def order(self) -> list[tuple[float, str]]:
        """Sorts the runs of one search by their parameters' values."""
        values = (self.params[name] for name in sorted(self.params))
        return [(v, "") if type(v) in (int, float) else (0, repr(v)) for v in values]


@dataclass(frozen=True)
class Outcome:
    """How a run ended. `missing` gives the reason for each undefined metric."""

    status: Status
    reason: str = ""
    metrics: Mapping[str, float] = field(default_factory=dict)
    missing: Mapping[str, str] = field(default_factory=dict)
    partition: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    """A stored run. Its outcome holds no files."""

    run_id: str
    spec: RunSpec
    outcome: Outcome


def pack_fit(fit: Fit) -> bytes:
    """A fit as an .npz file, with labels in the smallest type that holds them."""
    arrays = {f.name: value for f in fields(fit) if (value := getattr(fit, f.name)) is not None}
    arrays["labels"] = fit.labels.astype(np.min_scalar_type(-int(fit.labels.max()) - 2))
    for name in arrays.keys() & {"memberships", "silhouettes"}:
        arrays[name] = arrays[name].astype(np.float32)
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def unpack_fit(data: bytes) -> Fit:
    """The fit in an .npz file. Nothing is unpickled."""
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        wide = {"f": np.float64, "i": np.int64}
        return Fit(**{name: array.astype(wide[array.dtype.kind]) for name, array in arrays.items()})
