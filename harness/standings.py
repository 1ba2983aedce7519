"""An experiment's runs, ranked, with access to the fits and tables behind them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from clusterboard.harness import ranking
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.findings import Findings, Fit
from clusterboard.harness.records import FIT_FILE, Record, unpack_fit
from clusterboard.harness.summary import Summary
from clusterboard.harness.tracking import summaries
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.store import Store

PLOTS = ("pca.png", "silhouette.png")


class Standings:
    """`runs` and `board` are derived from the records under the summary's rules."""

    def __init__(self, experiment: Experiment, summary: Summary, records: list[Record]) -> None:
        self.experiment, self.summary = experiment, summary
        self.records = {record.run_id: record for record in records}
        self.summary_run = ""
        """The id of the run that holds the summary, once there is one."""
        self.tables: dict[str, Dataset] = {}
        self.fit = lru_cache(maxsize=64)(self._fit)
        self.runs = ranking.runs_table(records, summary.rules)
        self.datasets: list[str] = list(self.runs["dataset"].unique())
        if summary.rules.objectives[0] == "score":
            self._score_pools()
        self.rank()

    def rank(self) -> None:
        """Derive the leaderboard, again if the verdicts have changed."""
        self.board = ranking.leaderboard(self.runs, self.summary.rules, self.summary.verdicts)

    def ranked(self, dataset: str) -> pd.DataFrame:
        """A dataset's entries that have a rank."""
        return self.board[(self.board["dataset"] == dataset) & self.board["eligible"]]

    def winner(self, dataset: str) -> str | None:
        """The id of the winning run, if any run is eligible."""
        return next(iter(self.ranked(dataset)["run_id"]), None)

    def one(self, dataset: str | None) -> str:
        """The named dataset, or the only one."""
        if dataset is None and len(self.datasets) > 1:
            names = ", ".join(self.datasets[:5])
            raise UserError(
                f"There are several datasets. Name one with --dataset, such as: {names}."
            )
        if dataset is not None and dataset not in self.datasets:
            raise unknown("dataset", dataset, self.datasets)
        return dataset or self.datasets[0]

    def table(self, dataset: str) -> Dataset:
        """The table that was clustered."""
        if dataset not in self.tables:
            stored = summaries.read_table(self.experiment, self.summary.verdicts[dataset].table)
            if stored is None:
                raise UserError(
                    f"The store does not hold the table of {dataset}. Give its file with --data, "
                    "or sweep with tracking.store_table=true to send tables to the server."
                )
            self.tables[dataset] = replace(stored, name=dataset)
        return self.tables[dataset]

    def supply(self, data: Sequence[Any]) -> None:
        """Take tables from the user's files, for a store that does not hold them."""
        from clusterboard.harness.data.options import ReadOptions
        from clusterboard.harness.data.reading import read_dataset
        from clusterboard.harness.data.suite import list_folder

        for given in data:
            source = Path(given) if isinstance(given, str) else given
            folder = isinstance(source, Path) and source.is_dir()
            members = dict(list_folder(source)) if folder else {}
            matched = False
            for name, verdict in self.summary.verdicts.items():
                if name in members or not folder:
                    table = read_dataset(
                        members.get(name, source), ReadOptions(**verdict.reading), name
                    )
                    if table.digest == verdict.digest:
                        self.tables[name], matched = table, True
            if not matched:
                what = source if isinstance(source, Path) else "The table"
                raise UserError(f"{what} is not the data that was clustered. Give the same file.")

    def findings(self, dataset: str, every_entry: bool = True) -> Findings:
        """What the figures and the report need: the fits of every entry, or of the first only."""
        board = self.board[self.board["dataset"] == dataset].reset_index(drop=True)
        shown = list(board.loc[board["status"] == "ok", "run_id"])[: None if every_entry else 1]
        return Findings(
            self.table(dataset),
            self.summary.scoring_scaler,
            self.summary.rules.objectives,
            self.runs[self.runs["dataset"] == dataset].reset_index(drop=True),
            board,
            {run: self.fit(run) for run in shown},
            {run: {plot: self.experiment.file(run, plot) for plot in PLOTS} for run in shown},
            self.summary.verdicts[dataset].trust,
        )

    def _fit(self, run_id: str) -> Fit:
        return unpack_fit(self.experiment.file(run_id, FIT_FILE))

    def _score_pools(self) -> None:
        """Score each pool of entries, unless the summary has the scores of that very pool."""
        from clusterboard.harness.pool import pool_scores

        for dataset, chosen in self.runs[self.runs["chosen"]].groupby("dataset", sort=False):
            verdict = self.summary.verdicts[dataset]
            if verdict.pool_scores.keys() != set(chosen["run_id"]):
                verdict.pool_scores = {}
                for _, entries in chosen.groupby("seed"):
                    labels = [self.fit(run).labels for run in entries["run_id"]]
                    scores = pool_scores(entries.reset_index(drop=True), labels)
                    verdict.pool_scores.update(
                        zip(entries["run_id"], map(float, scores), strict=True)
                    )


def load_standings(
    store: Store, name: str | None, by: str | None = None, everything: bool = False
) -> Standings:
    """The latest sweep's runs or, with `everything`, all stored runs on the same footings."""
    experiment = summaries.find_experiment(store, name)
    latest = summaries.latest_summary(experiment)
    if latest is None:
        raise UserError(f"No sweep of {experiment.name!r} has finished. Run its command again.")
    summary, stored = latest[1], experiment.records()
    records = [
        replace(record, spec=replace(record.spec, track=track, trial=trial))
        for key, track, trial in summary.plan
        if (record := stored.pop(key, None))
    ]
    if everything:
        footings = {(dataset, verdict.footing) for dataset, verdict in summary.verdicts.items()}
        others = [r for r in stored.values() if (r.spec.dataset, r.spec.footing) in footings]
        records += sorted(others, key=lambda r: (r.spec.algorithm, r.spec.scaler, r.spec.key))
    if not records:
        raise UserError(f"The runs of {experiment.name!r} were deleted. Run its command again.")
    if by is not None:
        by = rankable("score" if by == "pool_score" else by, summary, records)
        summary = replace(summary, rules=replace(summary.rules, objectives=(by,)))
    standings = Standings(experiment, summary, records)
    standings.summary_run = latest[0]
    return standings


def rankable(metric: str, summary: Summary, records: Sequence[Record]) -> str:
    """The metric, if these runs can be ranked by it."""
    measures = summary.rules.measures
    if metric not in measures:
        raise unknown("metric", metric, measures)
    if not measures[metric].direction:
        raise UserError(f"{metric} cannot rank runs. `clusterboard list` shows which metrics can.")
    if not any(metric in record.outcome.metrics for record in records):
        remedy = "--label" if measures[metric].uses_labels else f"'scoring.metrics=[{metric}]'"
        raise UserError(f"No run has {metric}. Run the sweep again with {remedy}.")
    return metric
