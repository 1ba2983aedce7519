"""Where a sweep keeps its runs: in an MLflow experiment, or in memory alone."""

from dataclasses import replace
from typing import Protocol

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.records import Outcome, Record, RunSpec


class Ledger(Protocol):
    def reusable(self, retry: bool, timeout: float | None) -> dict[str, Record]:
        """The runs that need not be made again, by key."""

    def log(
        self, spec: RunSpec, outcome: Outcome, dataset: Dataset, timeout: float | None
    ) -> Record:
        """Keep one run."""

    def file(self, run_id: str, name: str) -> bytes:
        """One of a run's files."""

    def table(self, digest: str) -> Dataset | None:
        """A table, if it was kept."""


class MemoryLedger:
    """Runs and their files, for one sweep that writes nothing. A run's id is its key."""

    def __init__(self) -> None:
        self._outcomes: dict[str, Outcome] = {}

    def reusable(self, retry: bool, timeout: float | None) -> dict[str, Record]:
        return {}

    def log(
        self, spec: RunSpec, outcome: Outcome, dataset: Dataset, timeout: float | None
    ) -> Record:
        self._outcomes[spec.key] = outcome
        return Record(spec.key, spec, replace(outcome, files={}))

    def file(self, run_id: str, name: str) -> bytes:
        return self._outcomes[run_id].files[name]

    def table(self, digest: str) -> Dataset | None:
        return None
