"""What `run` and `load` return."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.leaderboard.columns import for_people, shown_columns
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.plain import plain_table
from clusterboard.harness.output.wording import counted

if TYPE_CHECKING:
    from optuna import Study


class Result:
    """An experiment's results. `runs` and `leaderboard` are the tables of the two CSV files."""

    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self.name = standings.name
        self.runs: pd.DataFrame = standings.runs
        self.leaderboard: pd.DataFrame = standings.board

    @cached_property
    def findings(self) -> dict[str, Findings]:
        """For each dataset: the table, the entries' fits and plots, and the trust checks."""
        return {name: self._standings.findings(name) for name in self._standings.datasets}

    @cached_property
    def labels(self) -> Any:
        """The winner's cluster for each input row, or None if no run is eligible.

        It is an array, so it goes by position into a frame with any index. Noise is -1, and a row
        without features is `pd.NA`. With several datasets it is a dict of these, by name.
        """
        standings, found = self._standings, {}
        for name in standings.datasets:
            winner = standings.winner(name)
            found[name] = winner and standings.table(name).row_labels(standings.fit(winner).labels)
        return found if len(found) > 1 else next(iter(found.values()))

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
        return f"{self._headline()}\n{plain_table(self._shown())[0].rstrip()}"

    def _repr_html_(self) -> str:
        from html import escape

        table = self._shown().to_html(index=False, na_rep="", float_format="{:.4f}".format)
        hint = "<code>.plot(), .plot('silhouette'), .export_figures(folder)</code>"
        return f"<p>{escape(self._headline())}</p>{table}<p>Plots: {hint}</p>"

    def _headline(self) -> str:
        space = self._standings.summary.scoring_scaler
        runs = counted(len(self.runs), "run")
        return f"{self.name}: {runs}, scored on all features under the {space} scaler"

    def _shown(self) -> pd.DataFrame:
        columns = shown_columns(self.leaderboard, self._standings.summary.rules)
        return for_people(self.leaderboard[["dataset", *columns]])
