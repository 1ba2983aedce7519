"""What a sweep found on one dataset: the input of the figures and the report."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.leaderboard.summary import Rules, Trust
from clusterboard.harness.records import Fit


@dataclass(frozen=True, eq=False)
class Findings:
    """One dataset's share of an experiment."""

    dataset: Dataset
    scoring_scaler: str
    rules: Rules
    runs: pd.DataFrame
    """As runs.csv."""
    leaderboard: pd.DataFrame
    """As leaderboard.csv. The first row is the winner if it has a rank."""
    fits: Mapping[str, Fit]
    """By `run_id`, for the leaderboard's entries and the answer."""
    plots: Mapping[str, Mapping[str, bytes]]
    """By `run_id`, then by file name: the entries' stored PNGs."""
    trust: Trust
    answer: str | None
    """The `run_id` of the user's pick, else of the winner."""

    @property
    def objectives(self) -> tuple[str, ...]:
        return self.rules.objectives
