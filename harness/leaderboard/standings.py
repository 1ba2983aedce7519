"""An experiment's runs, ranked, with access to the fits and tables behind them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.leaderboard.ledger import Ledger
from clusterboard.harness.leaderboard.ranking import leaderboard, runs_table, with_verdicts
from clusterboard.harness.leaderboard.summary import Summary
from clusterboard.harness.records import FIT_FILE, PLOT_FILES, Fit, Record, unpack_fit


@dataclass(frozen=True, eq=False)
class Standings:
    """Made by `rank`. Later stages add verdicts or tables to a copy, and never change the order."""

    name: str
    summary: Summary
    records: Mapping[str, Record]
    """By `run_id`: those of `runs`, and any pick from an earlier sweep."""
    runs: pd.DataFrame
    entries: pd.DataFrame
    """The leaderboard, without what the verdicts add to it."""
    ledger: Ledger
    tables: Mapping[str, Dataset] = field(default_factory=dict)
    """Those at hand, by name. Others come from the ledger."""

    @cached_property
    def board(self) -> pd.DataFrame:
        return with_verdicts(self.entries, self.runs, self.summary.rules, self.summary.verdicts)

    @property
    def datasets(self) -> list[str]:
        return list(self.entries["dataset"].unique())

    def ranked(self, dataset: str) -> pd.DataFrame:
        """A dataset's entries that have a rank."""
        return self.board[(self.board["dataset"] == dataset) & self.board["eligible"]]

    def runs_of(self, dataset: str) -> pd.DataFrame:
        """A dataset's runs, and last any pick from an earlier sweep."""
        runs, answer = self.runs[self.runs["dataset"] == dataset], self.answer(dataset)
        if answer and answer.run_id not in runs["run_id"].to_numpy():
            pick = runs_table([answer], self.summary.rules)
            pick[pick.columns.intersection(["eligible", "chosen", "pareto"])] = False
            runs = pd.concat([runs, pick])
        return runs.reset_index(drop=True)

    def winner(self, dataset: str) -> str | None:
        """The id of the winning run, if any run is eligible."""
        return next(iter(self.ranked(dataset)["run_id"]), None)

    def picked(self, dataset: str) -> bool:
        """Whether the user chose a run, and it is still there."""
        return self.summary.verdicts[dataset].choice.get("run_id") in self.records

    def answer(self, dataset: str) -> Record | None:
        """The user's pick, else the winner."""
        choice = self.summary.verdicts[dataset].choice
        run_id = choice["run_id"] if self.picked(dataset) else self.winner(dataset)
        return self.records[run_id] if run_id else None

    def names(self, dataset: str) -> tuple[str, ...]:
        """The user's names for the answer's clusters, if they gave any."""
        choice = self.summary.verdicts[dataset].choice
        return tuple(choice.get("names", ())) if self.picked(dataset) else ()

    def run(self, run_id: str | None, dataset: str | None = None) -> Record:
        """A run that has clusters: the one with that id, else the dataset's answer."""
        record = self.records.get(run_id) if run_id else self.answer(self.one(dataset))
        if record is None and run_id:
            raise UserError(
                f"{self.name} has no run {run_id} on its latest data. Take a run_id from runs.csv."
            )
        if record is None:
            raise UserError("No run is eligible, so there is no winner. Name a run with --run.")
        if dataset not in (None, record.spec.dataset):
            raise UserError(f"Run {run_id} was made on {record.spec.dataset}, not on {dataset}.")
        if record.outcome.status != "ok":
            raise UserError(f"Run {run_id} has no clusters: {record.outcome.reason}")
        return record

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

    def fit(self, run_id: str) -> Fit:
        """Without the table, a sealed fit gives its labels alone."""

        def secret() -> bytes | None:
            table = self._found(self.records[run_id].spec.dataset)
            return table.secret if table else None

        return unpack_fit(self.ledger.file(run_id, FIT_FILE), secret)

    def _found(self, dataset: str) -> Dataset | None:
        return self.tables.get(dataset) or self.ledger.table(self.summary.verdicts[dataset].table)

    def table(self, dataset: str) -> Dataset:
        """The table that was clustered."""
        found = self._found(dataset)
        if found is None:
            raise UserError(
                f"The store does not hold the table of {dataset}. Give its file with --data "
                "(in Python, load(data=...)), or sweep with tracking.store_table=true."
            )
        return found if found.name == dataset else replace(found, name=dataset)

    def supplied(self, data: Sequence[Any]) -> Self:
        """With tables from the user's files, for a store that does not hold them."""
        from clusterboard.harness.data.reader.reading import read_again
        from clusterboard.harness.data.reader.suite import list_folder

        tables = dict(self.tables)
        for given in data:
            source = Path(given) if isinstance(given, str) else given
            folder = isinstance(source, Path) and source.is_dir()
            members = dict(list_folder(source)) if folder else {}
            matched = False
            for name, verdict in self.summary.verdicts.items():
                if name in members or not folder:
                    options = ReadOptions(**verdict.reading)
                    if table := read_again(
                        members.get(name, source), options, name, verdict.digest
                    ):
                        tables[name], matched = table, True
            if not matched:
                what = source if isinstance(source, Path) else "The table"
                raise UserError(f"{what} is not the data that was clustered. Give the same file.")
        return replace(self, tables=tables)

    def findings(self, dataset: str) -> Findings:
        """What the figures need."""
        board = self.board[self.board["dataset"] == dataset].reset_index(drop=True)
        answer = record.run_id if (record := self.answer(dataset)) else None
        shown = [*board.loc[board["status"] == "ok", "run_id"], *([answer] if answer else [])]
        return Findings(
            self.table(dataset),
            self.summary.scoring_scaler,
            self.summary.rules,
            self.runs_of(dataset),
            board,
            {run: self.fit(run) for run in shown},
            {run: {plot: self.ledger.file(run, plot) for plot in PLOT_FILES} for run in shown},
            self.summary.verdicts[dataset].trust,
            answer,
        )


def rank(
    name: str,
    summary: Summary,
    records: Sequence[Record],
    ledger: Ledger,
    datasets: Sequence[Dataset] = (),
) -> Standings:
    """The records in their order under the summary's rules."""
    runs = runs_table([r for r in records if r.spec.key not in summary.carried], summary.rules)
    by_id, tables = {r.run_id: r for r in records}, {d.name: d for d in datasets}
    return Standings(name, summary, by_id, runs, leaderboard(runs, summary.rules), ledger, tables)
