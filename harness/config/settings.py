"""A sweep's settings: frozen, typed, and free of Hydra."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.config.plugins import Target
from clusterboard.metrics.catalogue import METRICS

MAX_RUNS = 1_000_000
"""More planned runs than this are refused."""


@dataclass(frozen=True)
class Interval:
    """A range for Optuna to search."""

    low: float
    high: float
    log: bool = False
    whole: bool = False

    def __str__(self) -> str:
        text = f"interval({self.low!r},{self.high!r})"
        text = f"int({text})" if self.whole else text
        return f"tag(log,{text})" if self.log else text


Axis = tuple[Any, ...] | Interval
"""The values of one parameter: a grid axis or an interval."""
Conditions = Mapping[str, Mapping[str, tuple[Any, ...]]]
"""For a conditional parameter: the values that each of some others must be among."""


@dataclass(frozen=True)
class Component:
    """A scaler, a generator or a plug-in metric: something to call, and its arguments."""

    name: str
    target: Target | None
    params: Mapping[str, Any] = field(default_factory=dict)
    private: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Arguments that came from the environment. They are never logged."""

    def __call__(self, *args: Any) -> Any:
        assert self.target
        return self.target(*args, **self.params, **self.private)

    def identity(self) -> str:
        """A hash that changes with the arguments and with a plug-in's source."""
        assert self.target
        return digest(self.name, self.target.code(), self.params, self.private)


@dataclass(frozen=True)
class Algorithm:
    """An algorithm's declaration; docs/plugins.md explains each field."""

    name: str
    target: Target | None
    axes: Mapping[str, Axis]
    private: Mapping[str, Any] = field(default_factory=dict, repr=False)
    k_name: str = "n_clusters"
    assign: str = "neighbour"
    max_rows: int | None = None
    batch: int = 12
    revision: int = 1
    labels: str | None = None
    """For labels computed elsewhere: the file, in which `{dataset}` stands for the name."""
    noise: str = "-1"
    conditions: Conditions = field(default_factory=dict)
    max_columns: int | None = None
    scalers: tuple[Component, ...] = ()
    """Those that it goes with, if it names any."""

    def arguments(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """A run's parameters as the target takes them: a dotted name goes into its mapping."""
        found = deepcopy(dict(params))
        found.pop("pca", None)
        for key in [key for key in found if "." in key]:
            *outer, inner = key.split(".")
            reduce(getitem, outer, found)[inner] = found.pop(key)
        return {self.k_name if key == "k" else key: value for key, value in found.items()}

    def axes_on(self, rows: int, columns: int) -> dict[str, Axis]:
        """A table that is too wide gets a `pca`. As many components as rows keep every distance."""
        if self.max_columns is None or columns <= self.max_columns:
            return dict(self.axes)
        return {"pca": (min(self.max_columns, rows),), **self.axes}


@dataclass(frozen=True)
class Measure:
    """How a metric ranks."""

    direction: int
    uses_labels: bool


@dataclass(frozen=True)
class Scoring:
    """The one footing on which all runs are scored."""

    scaler: Component
    native: bool = False
    extra: tuple[str, ...] = ()
    """Metrics of the catalogue that are computed on request only."""
    plugins: tuple[tuple[Component, Measure], ...] = ()
    plots: bool = True
    """Whether each run is drawn. Nobody would see those of a sweep that stores nothing."""

    def measures(self) -> dict[str, Measure]:
        """Every metric's direction, by name."""
        ours = {
            name: Measure(metric.direction, metric.kind == "external" or name == "native_ari")
            for name, metric in METRICS.items()
        }
        return ours | {metric.name: measure for metric, measure in self.plugins}


@dataclass(frozen=True)
class Limits:
    """What makes a run eligible."""

    min_clusters: int = 2
    max_clusters: int | None = None
    min_share: float = 0.0
    min_coverage: float = 0.5
    max_share: float | None = None
    """None for `auto`, which yields to a convincing score."""


@dataclass(frozen=True)
class Source:
    """Where a dataset comes from: a generator, a file or folder, or a table in memory."""

    name: str | None
    origin: Component | Path | Any
    reading: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Suite:
    """Which of a folder's datasets take part."""

    include: tuple[str, ...]
    exclude: tuple[str, ...]
    min_rows: int | None
    max_rows: int | None
    max_features: int | None


@dataclass(frozen=True)
class Settings:
    """Everything that a sweep needs."""

    name: str | None
    sources: tuple[Source, ...]
    suite: Suite
    scalers: tuple[Component, ...]
    algorithms: tuple[Algorithm, ...]
    k: Axis
    seeds: tuple[int, ...]
    trials: int
    sampler: str
    objectives: tuple[str, ...]
    limits: Limits
    scoring: Scoring
    trust: bool
    study_tables: bool
    timeout: float | None
    retry: bool
    workers: int | None
    store_table: bool
    scheduler: str | None = field(repr=False)
    tracking_uri: str | None = field(repr=False)
    config: str = ""
    """The YAML text that repeats the sweep: filled in, but for the environment's part."""
    written: str = ""
    """The same with every interpolation as it was written."""
    budget: int | None = None
    time_budget: float | None = None
    optional: frozenset[str] = frozenset()
    """The scalers and algorithms that only `auto` brought in. They run where they suit."""
    adjusted: frozenset[str] = frozenset()
    """Those of them whose parameters the user changed."""
    asked: frozenset[str] = field(default=frozenset(), compare=False)
    """The keys that the command itself set."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The values of the environment's variables that the options draw on."""

    @property
    def parts(self) -> list[Algorithm | Component]:
        return [*self.algorithms, *self.components]

    @property
    def components(self) -> list[Component]:
        """Every scaler, and every plug-in metric."""
        own = (scaler for algorithm in self.algorithms for scaler in algorithm.scalers)
        metrics = (metric for metric, _ in self.scoring.plugins)
        return [*self.scalers, *own, self.scoring.scaler, *metrics]

    @property
    def targets(self) -> list[Target]:
        """The code that runs may call."""
        return [part.target for part in self.parts if part.target]

    @property
    def private_values(self) -> list[object]:
        """The plug-ins' arguments that came from the environment, and what they are made of."""
        generators = [s.origin for s in self.sources if isinstance(s.origin, Component)]
        whole = (value for part in (*self.parts, *generators) for value in part.private.values())
        return [*whole, *self.secrets]
