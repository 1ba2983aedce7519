"""Where a sweep keeps its runs: in an MLflow experiment, or in memory alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.records import Outcome, Record, RunSpec

Made = tuple[RunSpec, Outcome, Dataset]


class Ledger(Protocol):
    at_once: int
    """How many runs it takes best in one call."""

    def records(self) -> dict[str, Record]:
        """All that it keeps, by key."""

    def reusable(self, retry: bool, timeout: float | None) -> dict[str, Record]:
        """The runs that need not be made again, by key."""

    def log(self, runs: Sequence[Made], timeout: float | None) -> list[Record]:
        """Keep these runs."""

    def file(self, run_id: str, name: str) -> bytes:
        """One of a run's files."""

    def table(self, digest: str) -> Dataset | None:
        """A table, if it was kept."""


class MemoryLedger:
    """Runs and their files, for one sweep that writes nothing. A run's id is its key."""

    at_once = 1

    def __init__(self) -> None:
        self._records: dict[str, Record] = {}
        self._files: dict[str, Mapping[str, bytes]] = {}

    def records(self) -> dict[str, Record]:
        return dict(self._records)

    def reusable(self, retry: bool, timeout: float | None) -> dict[str, Record]:
        return self.records()

    def log(self, runs: Sequence[Made], timeout: float | None) -> list[Record]:
        for spec, outcome, _ in runs:
            self._files[spec.key] = outcome.files
            self._records[spec.key] = Record(spec.key, spec, replace(outcome, files={}))
        return [self._records[spec.key] for spec, _, _ in runs]

    def file(self, run_id: str, name: str) -> bytes:
        return self._files[run_id][name]

    def table(self, digest: str) -> Dataset | None:
        return None
