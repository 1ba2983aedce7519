"""What flows through a sweep: a search, a run's spec, its outcome and fit, and its record."""

import io
import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.harness.config.conditions import branches
from clusterboard.harness.config.hashing import digest
from clusterboard.harness.config.settings import Algorithm, Axis, Component, Interval

Status = Literal["ok", "failed", "timeout", "skipped"]
TRACKS = ("label-free", "reference-k", "label-tuned")
"""How far the labels steered a run, from not at all to the most."""

OUTSIDE = "external"
"""Stands in the place of a scaler for labels that were computed elsewhere."""

FIT_FILE = "fit.npz"
PLOT_FILES = ("pca.png", "silhouette.png")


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


@dataclass(frozen=True, eq=False)
class Search:
    """A grid, or an Optuna study if any axis is an interval or the grid exceeds the budget."""

    dataset: str
    footing: str
    scaler: Component
    algorithm: Algorithm
    axes: Mapping[str, Axis]
    trials: int
    track: str
    identity: str
    """A hash of all that decides a run's result, but for its seed and parameters."""
    labels: Ints | None = None
    """Labels computed elsewhere, which take the place of a fit."""
    obstacle: tuple[Status, str] | None = None
    """The status and reason of a search that cannot start."""
    recipe: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    budget: int | None = None
    """The most runs, for a grid too. It takes the place of `trials`."""
    draws: int = 0
    """What the sampler adds to the seed."""

    @property
    def branches(self) -> list[dict[str, Axis]]:
        """The space in parts, each with its active parameters only."""
        return branches(self.axes, self.algorithm.conditions)

    @property
    def points(self) -> float:
        """How many configurations the space holds."""
        return sum(math.prod(map(_count, branch.values())) for branch in self.branches)

    @property
    def tuned(self) -> bool:
        axes = (axis for branch in self.branches for axis in branch.values())
        return any(isinstance(a, Interval) for a in axes) or self.points > (self.budget or math.inf)

    @property
    def size(self) -> int:
        """How many runs it plans."""
        return int(min(self.points, self.budget or self.trials) if self.tuned else self.points)

    def spec(self, params: Mapping[str, Any], trial: int | None = None) -> RunSpec:
        """The run at one point of the space."""
        # 2 and 2.0 are one configuration.
        same = {key: float(v) if type(v) is int else v for key, v in params.items()}
        return RunSpec(
            digest(self.identity, self.seed, same),
            self.dataset,
            self.footing,
            self.scaler.name,
            self.algorithm.name,
            self.seed,
            dict(params),
            self.track,
            trial,
            self.recipe,
        )


def _count(axis: Axis) -> float:
    if isinstance(axis, Interval):
        return axis.high - axis.low + 1 if axis.whole else math.inf
    return len(axis)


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


@dataclass(frozen=True, eq=False)
class Fit:
    """The arrays that one run leaves. Clusters are numbered by falling size; noise is -1."""

    labels: Ints
    centres: Floats | None = None
    """(k, d) centres, medians or modes, in the space that the run clustered in."""
    landmarks: Floats | None = None
    """(k, d) the same points in the scoring space, for plots."""
    memberships: Floats | None = None
    """(m, k) fuzzy memberships of the m rows that were fitted (all n, unless sampled)."""
    discriminants: Floats | None = None
    """(k, 1 + d) each cluster's intercept and coefficients. The highest value takes a row."""
    cores: Ints | None = None
    """The rows that are DBSCAN's core points."""
    silhouettes: Floats | None = None
    """The silhouette of each scored row (all n, unless sampled)."""


def pack_fit(fit: Fit) -> bytes:
    """A fit as an .npz file, with labels in the smallest type that holds them."""
    arrays = {f.name: value for f in fields(fit) if (value := getattr(fit, f.name)) is not None}
    arrays["labels"] = fit.labels.astype(np.min_scalar_type(-int(fit.labels.max()) - 2))
    for name in arrays.keys() & {"memberships", "silhouettes"}:
        arrays[name] = arrays[name].astype(np.float32)
    return _npz(**arrays)


def seal_fit(data: bytes, secret: bytes) -> bytes:
    """An .npz file that shows a fit's labels, and the rest only to whoever has the secret.

    Hiding small clusters would not do: the centres of two runs that differ by one row give that
    row, and memberships and silhouettes give each row's distances.
    """
    nonce = os.urandom(12)
    sealed = AESGCM(secret).encrypt(nonce, data, None)
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        labels = arrays["labels"]
    return _npz(labels=labels, nonce=bytearray(nonce), sealed=np.frombuffer(sealed, np.uint8))


def unpack_fit(data: bytes, secret: Callable[[], bytes | None] = lambda: None) -> Fit:
    """The fit in an .npz file. Nothing is unpickled. Only a sealed one asks for the secret."""
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        if "sealed" in arrays and (key := secret()):
            nonce, sealed = (arrays[name].tobytes() for name in ("nonce", "sealed"))
            return unpack_fit(AESGCM(key).decrypt(nonce, sealed, None))
        known = {f.name: arrays[f.name] for f in fields(Fit) if f.name in arrays}
    wide = {"f": np.float64, "i": np.int64}
    return Fit(**{name: array.astype(wide[array.dtype.kind]) for name, array in known.items()})


def _npz(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()
