"""Who competes on which datasets, and what each contestant's label-free choice achieved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Bools, Floats
from clusterboard.harness.compare.statistics import ranks

ENTRY = ["experiment", "dataset", "scaler", "algorithm"]
CELL = ["dataset", "contestant"]
_MARKS = {"label-free": "", "reference-k": " (reference k)", "label-tuned": " (label-tuned)"}


@dataclass(frozen=True)
class Results:
    """(datasets, contestants) tables of one metric, each the mean or spread over seeds."""

    values: Floats
    """With the failure value in place of each seed that has no result."""
    spread: Floats
    failed: Bools
    """Whether no seed has a result."""
    direction: int

    @cached_property
    def merits(self) -> Floats:
        """Higher is better, and rounded so that the last bits of a sum break no tie."""
        return np.round(self.direction * self.values, 9)

    @cached_property
    def ranks(self) -> Floats:
        return ranks(np.where(self.failed, np.nan, self.merits))


class Contest:
    """Algorithms or scalers (`kind`), on those datasets for which all of them were planned.

    A sweep leaves out what does not suit a dataset. So within one experiment the contestants that
    lack some datasets are left out instead (`absent`), if that keeps more results.

    `runs` and `choices` gain a `contestant` column. `choices` has the best-ranked entry of each
    dataset and contestant, in the row-major order of the tables in `Results`.
    """

    def __init__(self, kind: str, runs: pd.DataFrame, leaderboard: pd.DataFrame) -> None:
        self.kind = kind
        names = _names(leaderboard, kind)
        entries = leaderboard.merge(names, on=["experiment", kind, "track"])
        self.absent = _partial(entries) if entries["experiment"].nunique() == 1 else []
        entries = entries[~entries["contestant"].isin(self.absent)]
        self.names: list[str] = sorted(set(entries["contestant"]))
        present = entries.groupby("dataset")["contestant"].nunique()
        self.datasets: list[str] = present.index[present == len(self.names)].tolist()
        self.left_out: list[str] = present.index[present < len(self.names)].tolist()
        self._cells = pd.MultiIndex.from_product([self.datasets, self.names], names=CELL)
        best = entries.sort_values(["rank", *ENTRY]).drop_duplicates(CELL)
        self.choices = best.set_index(CELL).reindex(self._cells).reset_index()

        runs = runs[runs["dataset"].isin(self.datasets)].merge(entries[[*ENTRY, "contestant"]])
        self.runs = runs.assign(cell=self._cells.get_indexer(pd.MultiIndex.from_frame(runs[CELL])))
        picked = pd.MultiIndex.from_frame(self.choices.dropna(subset="rank")[ENTRY])
        chosen = self.runs[self.runs["chosen"] & self.runs["eligible"]]
        self._chosen = chosen[pd.MultiIndex.from_frame(chosen[ENTRY]).isin(picked)]
        self.seeds = self.table(self.runs.groupby("cell")["seed"].nunique(), 1)
        self._dataset_of_run = self.runs["cell"] // max(len(self.names), 1)

    def table(self, by_cell: pd.Series, missing: float) -> Floats:
        """(datasets, contestants) from values indexed by the `cell` column of `runs`."""
        values = np.full(len(self._cells), float(missing))
        values[by_cell.index.to_numpy(dtype=np.int64)] = by_cell
        return values.reshape(len(self.datasets), len(self.names))

    def results(self, metric: str, direction: int) -> Results:
        """The metric of the runs that were chosen without it."""
        return self._over_seeds(self._chosen.set_index("cell")[metric], metric, direction)

    def upper_bounds(self, metric: str, direction: int) -> Results:
        """The metric of the eligible run that is best by it, within each seed."""
        eligible = self.runs[self.runs["eligible"]]
        best = eligible.groupby(["cell", "seed"])[metric].agg("max" if direction > 0 else "min")
        return self._over_seeds(best.droplevel("seed"), metric, direction)

    def _over_seeds(self, by_seed: pd.Series, metric: str, direction: int) -> Results:
        worst = self._failure_values(metric, direction)
        # Measured from the failure value, a seed without a result adds nothing to either sum.
        excess = by_seed.dropna()
        excess = excess - worst[excess.index.to_numpy(dtype=np.int64) // len(self.names)]
        groups = excess.groupby(level=0)
        count, mean = self.table(groups.size(), 0), self.table(groups.mean(), 0)
        squares = count * (self.table(groups.var(ddof=0), 0) + mean**2 * (1 - count / self.seeds))
        spread = np.sqrt(squares / np.where(self.seeds > 1, self.seeds - 1, np.nan))
        values = worst[:, None] + mean * count / self.seeds
        return Results(values, np.where(count > 0, spread, np.nan), count == 0, direction)

    def _failure_values(self, metric: str, direction: int) -> Floats:
        """The worst value of any run on each dataset; at most 0 where higher is better."""
        runs = self.runs[metric].groupby(self._dataset_of_run)
        worst = runs.min().clip(upper=0) if direction > 0 else runs.max()
        return np.asarray(worst.reindex(range(len(self.datasets))), dtype=np.float64)


def _partial(entries: pd.DataFrame) -> list[str]:
    """The contestants that lack a dataset, if fewer results go with them than with the datasets."""
    planned = pd.crosstab(entries["dataset"], entries["contestant"]) > 0
    whole = planned.all(axis=0)
    if whole.sum() > 1 and whole.mean() > planned.all(axis=1).mean():
        return list(planned.columns[~whole])
    return []


def _names(leaderboard: pd.DataFrame, kind: str) -> pd.DataFrame:
    """A contestant for each name and track, and for each experiment if two share a dataset."""
    planned = leaderboard[["experiment", kind, "track", "dataset"]].drop_duplicates()
    planned = planned.assign(shared=planned.duplicated([kind, "track", "dataset"]))
    apart = planned.groupby([kind, "track"])["shared"].transform("any")
    names = planned[kind] + planned["track"].map(_MARKS)
    planned["contestant"] = names.mask(apart, names + " [" + planned["experiment"] + "]")
    return planned[["experiment", kind, "track", "contestant"]].drop_duplicates()
