"""What a sweep found on one dataset: the input of the result files, figures and report."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.harness.data.dataset import Dataset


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
    cores: Ints | None = None
    """The rows that are DBSCAN's core points."""
    silhouettes: Floats | None = None
    """The silhouette of each scored row (all n, unless sampled)."""


@dataclass(frozen=True, eq=False)
class Findings:
    """One dataset's share of an experiment."""

    dataset: Dataset
    scoring_scaler: str
    objectives: tuple[str, ...]
    runs: pd.DataFrame
    """As runs.csv."""
    leaderboard: pd.DataFrame
    """As leaderboard.csv. The first row is the winner if it has a rank."""
    fits: dict[str, Fit]
    """By `run_id`, for the leaderboard's entries."""
    plots: dict[str, dict[str, bytes]]
    """By `run_id`, then by file name: the entries' stored PNGs."""
    trust: dict[str, Any] = field(default_factory=dict)
    """The evidence for clusters and the leading entries' stability, as plain JSON data."""
