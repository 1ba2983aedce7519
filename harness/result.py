"""What `run` and `load` return."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from clusterboard.geometry.arrays import Ints
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.leaderboard.choice import Wish
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.prediction.predictor import Predictor, predictor_of
from clusterboard.harness.records import Record
from clusterboard.harness.report.answer import answer_profile
from clusterboard.harness.report.digest import summary_html, summary_text

if TYPE_CHECKING:
    from optuna import Study


class Result:
    """An experiment's results. `runs` and `leaderboard` are the tables of the two CSV files.

    `run_id`, `labels`, `names`, `profile` and `model` follow the user's pick, else the winner. They
    are None if no run is eligible, and dicts by name if there are several datasets.
    """

    def __init__(self, standings: Standings, config_dir: str | Path | None = None) -> None:
        self._standings, self._config_dir = standings, config_dir
        self._predictors: dict[str, Predictor] = {}
        self.name = standings.name
        self.runs: pd.DataFrame = standings.runs
        self.leaderboard: pd.DataFrame = standings.board

    @cached_property
    def findings(self) -> dict[str, Findings]:
        """For each dataset: the table, the entries' fits and plots, and the trust checks."""
        return {name: self._standings.findings(name) for name in self._standings.datasets}

    @cached_property
    def labels(self) -> Any:
        """The cluster of each input row.

        It is an array, so it goes by position into a frame with any index. Noise is -1, and a row
        without features is `pd.NA`.
        """
        return self._each(lambda run: self._table(run).row_labels(self._labels(run)))

    @property
    def run_id(self) -> Any:
        return self._each(lambda run: run.run_id)

    @property
    def names(self) -> Any:
        """The clusters' names, if `pick` was given any."""
        return self._each(self._names)

    @cached_property
    def profile(self) -> Any:
        """A DataFrame with a row for each cluster, as profile.csv."""

        def table(run: Record) -> pd.DataFrame | None:
            profile = answer_profile(self._standings, run.spec.dataset)
            return profile.table() if profile else None

        return self._each(table)

    @cached_property
    def model(self) -> Any:
        """The preparation and the clusters as one scikit-learn object, which pickles."""
        from clusterboard.harness.prediction.model import ClusterModel

        return self._each(lambda run: ClusterModel(self._predictor(run), self._names(run)))

    def predict(self, rows: Any, dataset: str | None = None) -> Any:
        """The cluster of each row of a DataFrame, an array or a file, in the form of `labels`."""
        prepared, labels = self._predictor(self._standings.run(None, dataset)).assigned(rows)
        return prepared.row_labels(labels)

    def pick(
        self,
        clusters: int | None = None,
        *,
        run: str | None = None,
        names: Sequence[str] | None = None,
        undo: bool = False,
        dataset: str | None = None,
    ) -> Self:
        """As `clusterboard pick`: this result, the store and results/NAME/ follow the choice."""
        from clusterboard.harness.picking import pick
        from clusterboard.harness.workers.local import LocalExecutor

        listed = names.split(",") if isinstance(names, str) else names
        wish = Wish(clusters, run, listed, undo, dataset)
        with closing(LocalExecutor(None)) as workers:
            picked = pick(self._standings, wish, self._config_dir, workers)
        self.__dict__ = vars(Result(picked, self._config_dir))  # Nothing cached stays.
        return self

    def plot(self, kind: str = "pca", rank: int = 1, dataset: str | None = None) -> Any:
        """An entry's "pca" or "silhouette" plot, as an image that a notebook shows."""
        import io

        from PIL import Image

        if kind not in ("pca", "silhouette"):
            raise unknown("plot", kind, ("pca", "silhouette"))
        board = self.leaderboard
        rows = board[(board["dataset"] == self._standings.one(dataset)) & (board["rank"] == rank)]
        if rows.empty:
            raise UserError(f"No entry has rank {rank}.")
        png = self._standings.ledger.file(rows["run_id"].iloc[0], f"{kind}.png")
        return Image.open(io.BytesIO(png))

    def study(
        self,
        algorithm: str,
        *,
        dataset: str | None = None,
        scaler: str | None = None,
        seed: int | None = None,
    ) -> "Study":
        """One search as an Optuna study. Leave out what the algorithm has only one of."""
        from clusterboard.harness.search.studies import stored_study

        return stored_study(
            self._standings, algorithm=algorithm, dataset=dataset, scaler=scaler, seed=seed
        )

    def export_figures(
        self,
        folder: str | Path,
        format: str = "svg",
        names: Sequence[str] | None = None,
        dataset: str | None = None,
    ) -> list[Path]:
        """Write a dataset's figures as "png", "svg" or "pdf" files."""
        from clusterboard.harness.figures.catalogue import export_figures

        findings = self.findings[self._standings.one(dataset)]
        return export_figures(findings, Path(folder), format, names)

    def __repr__(self) -> str:
        return summary_text(self._standings)

    def _repr_html_(self) -> str:
        return summary_html(self._standings)

    def _each(self, make: Callable[[Record], Any]) -> Any:
        standings, found = self._standings, {}
        for name in standings.datasets:
            answer = standings.answer(name)
            found[name] = make(answer) if answer else None
        return found if len(found) > 1 else next(iter(found.values()))

    def _table(self, run: Record) -> Dataset:
        return self._standings.table(run.spec.dataset)

    def _names(self, run: Record) -> list[str]:
        return list(self._standings.names(run.spec.dataset))

    def _labels(self, run: Record) -> Ints:
        return self._standings.fit(run.run_id).labels

    def _predictor(self, run: Record) -> Predictor:
        if run.run_id not in self._predictors:
            self._predictors[run.run_id] = predictor_of(self._standings, run, self._config_dir)
        return self._predictors[run.run_id]
