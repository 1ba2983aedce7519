"""Giving new rows a stored run's clusters. Only arrays and plain values come from the store."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.partitions import NOISE
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader.new_rows import read_like
from clusterboard.harness.errors import UserError
from clusterboard.harness.fit.assignment import CENTRE_RULES, highest_discriminants, nearest_centres
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.prediction.ranges import far_outside
from clusterboard.harness.records import Fit, Record, RunSpec


@dataclass(frozen=True, eq=False)
class Predictor:
    """A run with the table that it was fitted on."""

    training: Dataset
    spec: RunSpec
    fit: Fit
    scaler: Component

    def __reduce__(self) -> tuple[Any, ...]:
        """What is cached is left behind: a plug-in's fitted scaler need not pickle."""
        return Predictor, (self.training, self.spec, self.fit, self.scaler)

    def assigned(self, table: Any) -> tuple[Dataset, Ints]:
        """A caller's DataFrame, array or file as prepared rows, and their clusters."""
        source = Path(table) if isinstance(table, str) else table
        rows = read_like(source, self.training, ReadOptions())
        for remark in far_outside(self.training, rows):
            warnings.warn(remark, stacklevel=3)
        return rows, self.labels(rows.X)

    def labels(self, X: Floats) -> Ints:
        """The cluster of each row, in original units. A training row keeps its label."""
        if np.array_equal(X, self.training.X):
            return self.fit.labels.copy()
        same = _equal_rows(self.training.X, X)
        labels = self.fit.labels[same]
        if (new := same < 0).any():
            labels[new] = self._assign(self._prepared(X[new]))
        return labels

    def memberships(self, X: Floats) -> Floats | None:
        """For a fuzzy run, a column for each cluster. A centre that holds no row has none."""
        if self.spec.recipe["assign"] != "memberships" or self.fit.centres is None or not len(X):
            return None
        from clusterboard.algorithms.fuzzy_cmeans import FuzzyCMeans

        model = FuzzyCMeans()
        model.m = self.spec.params.get("m", model.m)
        model.cluster_centers_, model.n_features_in_ = self._centres, self._centres.shape[1]
        return model.predict_proba(self._prepared(X))

    @cached_property
    def _centres(self) -> Floats:
        """Those of the run's clusters; centres that merged or stayed empty come after them.

        Format 2 may store a centre as NaN. The middle of its rows then stands in.
        """
        fit = self.fit
        assert fit.centres is not None
        centres = fit.centres[: fit.labels.max() + 1].copy()
        middle = np.median if self.spec.recipe["assign"] == "medians" else np.mean
        for at in np.flatnonzero(np.isnan(centres).any(axis=1)):
            centres[at] = middle(self._fitted[fit.labels == at], axis=0)
        return centres

    @property
    def _fitted(self) -> Floats:
        """The training rows as the algorithm saw them."""
        return self._bench.space(self.scaler, self.spec.params.get("pca")).X

    @cached_property
    def _bench(self) -> Workbench:
        return Workbench(self.training, Scoring(self.scaler))

    def _prepared(self, X: Floats) -> Floats:
        return self._bench.prepare(X, self.scaler, self.spec.params.get("pca"))

    def _assign(self, rows: Floats) -> Ints:
        fit, rule = self.fit, self.spec.recipe["assign"]
        if rule in CENTRE_RULES and fit.centres is not None:
            return nearest_centres(rows, self._centres, rule)
        if fit.discriminants is not None:
            return highest_discriminants(rows, fit.discriminants)
        from clusterboard.geometry.neighbours import nearest_rows

        fitted = self._fitted
        if fit.cores is None or "eps" not in self.spec.params:
            return fit.labels[nearest_rows(fitted, rows)[0]]
        if not len(fit.cores):
            return np.full(len(rows), NOISE)
        nearest, squared = nearest_rows(fitted[fit.cores], rows)
        eps = self._bench.arguments(self.spec.params, self.scaler)["eps"]
        return np.where(squared <= eps * eps, fit.labels[fit.cores[nearest]], NOISE)


def predictor_of(standings: Standings, record: Record, config_dir: str | Path | None) -> Predictor:
    spec = record.spec
    table, scaler = standings.table(spec.dataset), local_scaler(spec, config_dir)
    return Predictor(table, spec, standings.fit(record.run_id), scaler)


def local_scaler(spec: RunSpec, config_dir: str | Path | None) -> Component:
    """The run's scaler, from our options or the user's own: never from the store."""
    from clusterboard.harness.config.resolve import named_scaler

    if spec.recipe["scaler"] is None:  # Labels from elsewhere come with no space of their own.
        return named_scaler("standard", {}, config_dir)
    scaler = named_scaler(spec.scaler, spec.recipe["scaler_params"], config_dir)
    if scaler.identity() != spec.recipe["scaler"]:
        raise UserError(
            f"The scaler {spec.scaler} has changed since this run. Restore it, or sweep again."
        )
    return scaler


def _equal_rows(known: Floats, rows: Floats) -> Ints:
    """For each row, the first equal row of `known`, or -1."""
    hashes = [
        pd.util.hash_pandas_object(pd.DataFrame(X + 0.0, copy=False), index=False)
        for X in (known, rows)
    ]
    firsts = hashes[0].drop_duplicates()
    places = pd.Index(firsts).get_indexer(hashes[1])
    found = firsts.index.to_numpy()[places]
    return np.where((places >= 0) & (known[found] == rows).all(axis=1), found, -1)
