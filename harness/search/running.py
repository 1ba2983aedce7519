"""Making a plan's runs, with or without a time budget."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from clusterboard.harness.config.settings import Interval, Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.leaderboard.ledger import Ledger
from clusterboard.harness.output.progress import Progress
from clusterboard.harness.output.terminal import note
from clusterboard.harness.records import Record, Search
from clusterboard.harness.search.driver import Driver
from clusterboard.harness.search.timed import TimedDriver
from clusterboard.harness.workers.bounded import Bounded
from clusterboard.harness.workers.executor import Executor

_RUNS_END, _CHECKS_END = 0.75, 0.9
"""The shares of a time budget after which no run goes on, and no check of the leaders."""
_AFTER_RUNS, _AFTER_CHECKS = 1.5, 1.1
"""Each leaves at least this many times what the start took, unless that is most of what is left.

The report slows down as reading and planning do, on a large table or a busy machine.
"""


@dataclass(frozen=True)
class Runs:
    """The records, and what `Summary` keeps of the searches behind them."""

    records: list[Record]
    unfinished: int
    intervals: dict[str, dict[str, dict[str, Any]]]
    executor: Executor
    """For what follows, within the time that is left."""


def make_runs(
    settings: Settings,
    datasets: list[Dataset],
    searches: list[Search],
    executor: Executor,
    ledger: Ledger,
    began: float,
    meanwhile: Callable[[], None] = lambda: None,
) -> Runs:
    """`began` is the sweep's start on the monotonic clock. `meanwhile` fills the first wait."""
    seconds, spent = settings.time_budget, time.monotonic() - began
    if seconds and spent > _RUNS_END * seconds:
        note(f"Starting and planning took {spent:.0f} s. Raise time_budget to leave time for runs.")
    deadline, checks_end = (began + end for end in _ends(seconds, spent))
    with Progress(sum(search.size for search in searches), deadline) as progress:
        parts = settings, datasets, executor, ledger, progress.advance
        driver = TimedDriver(*parts, deadline) if seconds else Driver(*parts)
        records = driver.run(searches, meanwhile)
    if driver.unfinished:
        note(
            f"time_budget={seconds:g} ran out with {driver.unfinished} of {len(searches)} searches "
            "unfinished. The finished runs are ranked, and the same command continues."
        )
    after = Bounded(executor, checks_end) if seconds else executor
    return Runs(records, driver.unfinished, _intervals(searches), after)


def _ends(seconds: float | None, spent: float) -> tuple[float, float]:
    """When the runs must end, and when the checks, in seconds from the sweep's start."""
    if not seconds:
        return math.inf, math.inf
    start = min(spent, 0.4 * (seconds - spent))
    return (
        min(_RUNS_END * seconds, seconds - _AFTER_RUNS * start),
        min(_CHECKS_END * seconds, seconds - _AFTER_CHECKS * start),
    )


def _intervals(searches: list[Search]) -> dict[str, dict[str, dict[str, Any]]]:
    found: dict[str, dict[str, dict[str, Any]]] = {}
    for search in searches:
        if own := {n: asdict(a) for n, a in search.axes.items() if isinstance(a, Interval)}:
            by_scaler = found.setdefault(search.dataset, {}).setdefault(search.algorithm.name, {})
            by_scaler[search.scaler.name] = own
    return found
