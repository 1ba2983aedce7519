"""The plan: one search for each dataset × scaler × algorithm × seed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from clusterboard.geometry.arrays import Ints
from clusterboard.harness.config.settings import Algorithm, Axis, Component, Interval
from clusterboard.harness.hashing import digest
from clusterboard.harness.records import RunSpec, Status


@dataclass(frozen=True)
class Checked:
    """The algorithms, with a `k` axis wherever one applies, and each part's identity by name."""

    algorithms: list[Algorithm]
    identities: dict[str, str]


@dataclass(frozen=True, eq=False)
class Search:
    """A grid, or an Optuna study if any axis is an interval."""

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

    @property
    def tuned(self) -> bool:
        return any(isinstance(axis, Interval) for axis in self.axes.values())

    @property
    def size(self) -> int:
        """How many runs it plans."""
        points = math.prod(_count(axis) for axis in self.axes.values())
        return int(min(points, self.trials) if self.tuned else points)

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
