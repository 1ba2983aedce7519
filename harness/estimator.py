"""The whole sweep as one scikit-learn clusterer."""

from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from clusterboard.geometry.arrays import Ints
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.config.settings import Settings
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.terminal import silence
from clusterboard.harness.prediction.model import ClusterModel
from clusterboard.harness.prediction.predictor import predictor_of
from clusterboard.harness.report.answer import answer_profile
from clusterboard.harness.sweep import sweep, sweep_in_memory
from clusterboard.harness.workers import open_executor
from clusterboard.harness.workers.executor import Executor
from clusterboard.harness.workers.garbage import seldom_collected
from clusterboard.harness.workers.inline import InlineExecutor

_ONE_AT_A_TIME = RLock()
"""A sweep sets and restores what all threads share: warning filters, BLAS limits and seeds."""


class AutoCluster(ClusterMixin, BaseEstimator):
    """Sweeps scalers, algorithms and their parameters, and keeps the best clustering.

    A DataFrame may hold text and gaps, and is read as `clusterboard run` reads a file.

    Parameters
    ----------
    n_clusters : int, (least, most) or None
        Limits on the number of clusters. With 1 there is nothing to sweep.
    algorithm, scaler : a name, a list of names, or None for those that suit the table
    features : list of columns or None
        What to cluster on, by name or by position from 0. By default IDs and labels are left out.
    settings : dict or None
        Any further keys of the config, such as {"min_share": 0.05, "kmeans.n_init": 3}.
    random_state : int, RandomState or None
    workers : int or None
        A number of worker processes. By default the runs are made in this process.
    tracking_uri : str or None
        An MLflow store for the runs. It also gives results/NAME/; without one, nothing is written.
    verbose : bool
        Whether to print how the table was read, and the progress.

    Attributes
    ----------
    labels_ : (n_rows,) clusters from 0, by falling size; -1 is noise or a row without features
    n_clusters_ : int
    leaderboard_ : DataFrame, as leaderboard.csv
    profile_ : DataFrame with a row for each cluster
    model_ : the winner as a `ClusterModel`

    Examples
    --------
    >>> AutoCluster(n_clusters=(3, 6)).fit(customers).predict(new_customers)  # doctest: +SKIP
    """

    def __init__(
        self,
        n_clusters: int | Sequence[int | None] | None = None,
        *,
        algorithm: str | Sequence[str] | None = None,
        scaler: str | Sequence[str] | None = None,
        features: str | Sequence[str | int] | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        workers: int | None = None,
        tracking_uri: str | Path | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.algorithm = algorithm
        self.scaler = scaler
        self.features = features
        self.settings = settings
        self.random_state = random_state
        self.workers = workers
        self.tracking_uri = tracking_uri
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Run the sweep. `y` is ignored."""
        table = self._checked(X, reset=True)
        if np.isscalar(self.n_clusters) and self.n_clusters == 1:
            self.labels_, self.n_clusters_ = np.zeros(len(table), dtype=np.int64), 1
            self.model_, self.leaderboard_, self.profile_ = None, pd.DataFrame(), pd.DataFrame()
            return self
        with _ONE_AT_A_TIME, seldom_collected(), nullcontext() if self.verbose else silence():
            standings = self._sweep(self._settings(table))
        dataset = standings.one(None)
        answer, profile = standings.answer(dataset), answer_profile(standings, dataset)
        if answer is None or profile is None:
            reason = standings.runs["reason"].mode()[0]
            raise UserError(f"No run gave clusters within the limits. Most often: {reason}.")
        predictor = predictor_of(standings, answer, None)
        self.model_ = ClusterModel(predictor, standings.names(dataset))
        self.labels_, self.n_clusters_ = self.model_.labels_, self.model_.n_clusters_
        self.leaderboard_, self.profile_ = standings.board, profile.table()
        return self

    def predict(self, X: Any) -> Ints:
        """The winner's cluster for each row. A DataFrame's columns are matched by name."""
        check_is_fitted(self)
        table = self._checked(X, reset=False)
        return self.model_.predict(table) if self.model_ else np.zeros(len(table), dtype=np.int64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, skip_check_array=True) if reset else X
        rows = 2 if reset else 1
        return validate_data(
            self, X, reset=reset, dtype=None, ensure_all_finite=False, ensure_min_samples=rows
        )

    def _settings(self, table: Any) -> Settings:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        given = {name: getattr(self, name) for name in ("n_clusters", "algorithm", "scaler")}
        given |= {"read.features": self._features(table), "seed": seed}
        keys = {name: value for name, value in given.items() if value is not None}
        uri = None if self.tracking_uri is None else str(self.tracking_uri)
        keys |= self.settings or {}
        settings = resolve(Request([table], workers=self.workers, tracking_uri=uri, settings=keys))
        return replace(
            settings, scoring=replace(settings.scoring, plots=bool(settings.tracking_uri))
        )

    def _features(self, table: Any) -> Any:
        """As the reader takes them, which counts from 1."""
        if self.features is None:
            return None
        names = getattr(table, "columns", ())
        given: Any = [self.features] if np.isscalar(self.features) else self.features
        return [
            column + 1 if isinstance(column, int | np.integer) and column not in names else column
            for column in given
        ]

    def _sweep(self, settings: Settings) -> Standings:
        apart = settings.workers or settings.scheduler or settings.tracking_uri
        executor: Executor = open_executor(settings) if apart else InlineExecutor(settings.scoring)
        with closing(executor):
            return (sweep if settings.tracking_uri else sweep_in_memory)(settings, executor)
