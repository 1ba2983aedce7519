"""A sweep from start to end. Read `sweep` to follow a run from the command to the leaderboard."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from clusterboard.harness.config.settings import Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader.suite import in_parts
from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.data.sources import load_datasets
from clusterboard.harness.errors import UserError
from clusterboard.harness.fit.tasks import Checked
from clusterboard.harness.leaderboard.choice import carried_over
from clusterboard.harness.leaderboard.ledger import Ledger, MemoryLedger
from clusterboard.harness.leaderboard.standings import Standings, rank
from clusterboard.harness.leaderboard.summary import Rules, Summary, Verdict
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.output.terminal import note, say
from clusterboard.harness.records import Search
from clusterboard.harness.report import files
from clusterboard.harness.report.drawing import Reporter
from clusterboard.harness.report.provenance import provenance
from clusterboard.harness.search.describing import plan_lines, plan_table, shortfalls
from clusterboard.harness.search.planning import make_plan, start_checks
from clusterboard.harness.search.running import Runs, make_runs
from clusterboard.harness.trust.assessment import Assessment
from clusterboard.harness.workers.executor import Executor

_DESCRIBED = 5
"""Up to this many datasets have their reading printed in full."""


@dataclass(frozen=True)
class Inputs:
    """The experiment's name, its data, and why any member of a folder could not be read."""

    name: str
    datasets: list[Dataset]
    unreadable: dict[str, str]
    checks: Future[Checked]
    """A worker is loading the scalers, algorithms and metrics."""


def sweep(settings: Settings, executor: Executor, began: float | None = None) -> Standings:
    """Plan the runs, make those that are missing, rank them, and publish the results.

    The time budget counts from `began`, on the monotonic clock, or else from now.
    """
    began, inputs = began or time.monotonic(), read(settings, executor)
    reporter = Reporter(inputs.datasets, settings.scoring.scaler.name, executor)
    planned = _start_planning(settings, inputs, executor)
    # MLflow takes over a second to import, in which the workers start, plan and draw the data.
    from clusterboard.harness.tracking import opening, publishing, summaries

    opening.load_backend(settings)
    searches = planned.result()
    with opening.writing(settings, inputs.name, inputs.datasets) as experiment:
        inputs = replace(inputs, name=experiment.name)
        earlier = summaries.latest_summary(experiment)
        now = {dataset.name: dataset.digest for dataset in inputs.datasets}
        files.say_what_is_replaced(inputs.name, now, earlier.digests if earlier else {})
        runs = make_runs(
            settings, inputs.datasets, searches, executor, experiment, began, reporter.prepare
        )
        ranked = _rank(settings, inputs, runs, experiment, earlier)

        # Workers test the leaders and draw the figures while this process writes to the store.
        assessment = Assessment(ranked, searches, earlier, settings, runs.executor)
        reporter.draw_results(ranked)
        publishing.mark_runs(experiment, ranked)
        made = {
            "config.yaml": settings.config.encode(),
            "provenance.json": provenance(inputs.datasets, settings, inputs.checks.result()[1]),
        }

        standings = assessment.result()
        answers = files.all_answer_files(standings)
        made |= files.overview_files(standings) | {"report.html": reporter.page(standings)}
        experiment.store_tables(inputs.datasets)
        summaries.write_summary(experiment, standings.summary, made)
        files.save_results(standings, made, answers)
        publishing.show_ranking(experiment, standings)
    return standings


def sweep_in_memory(settings: Settings, executor: Executor) -> Standings:
    """The same runs, ranking and verdicts, with no store and no file."""
    began, inputs, ledger = time.monotonic(), read(settings, executor), MemoryLedger()
    searches = plan(settings, inputs, executor)
    runs = make_runs(settings, inputs.datasets, searches, executor, ledger, began)
    ranked = _rank(settings, inputs, runs, ledger, None)
    return Assessment(ranked, searches, None, settings, runs.executor).result()


def dry_run(settings: Settings, executor: Executor) -> pd.DataFrame:
    """Print the config and the plan, and return the plan. Nothing is fitted or written."""
    table = plan_table(settings, plan(settings, read(settings, executor), executor))
    say("\n".join([settings.config, *plan_lines(table)]))
    return table


def read(settings: Settings, executor: Executor) -> Inputs:
    """Read the data, while a worker checks the rest of the settings."""
    checks = start_checks(settings, executor)
    with _discreetly(settings):
        datasets, unreadable = load_datasets(settings.sources, settings.suite)
    name = settings.name or _data_name(settings, datasets)
    return Inputs(name, datasets, unreadable, checks)


def plan(settings: Settings, inputs: Inputs, executor: Executor) -> list[Search]:
    """The searches. The last mistakes show here, before anything is written."""
    with _discreetly(settings):
        searches = make_plan(settings, inputs.datasets, inputs.checks, executor)
    for dataset in inputs.datasets:
        note("\n".join(summary_lines(dataset)[: None if len(inputs.datasets) <= _DESCRIBED else 1]))
    for problem in inputs.unreadable.values():
        note(f"Left out: {problem}")
    for shortfall in shortfalls(settings, searches):
        note(shortfall)
    return searches


def _start_planning(settings: Settings, inputs: Inputs, executor: Executor) -> Future[list[Search]]:
    """Planning mostly waits for the workers. Its thread ends with their calls."""
    thread = ThreadPoolExecutor(1)
    planned = thread.submit(copy_context().run, plan, settings, inputs, executor)
    thread.shutdown(wait=False)
    return planned


@contextmanager
def _discreetly(settings: Settings) -> Iterator[None]:
    """A plug-in may quote the arguments that it refuses."""
    try:
        yield
    except UserError as error:
        error.args = (without_credentials(str(error), settings.private_values),)
        raise


def _data_name(settings: Settings, datasets: list[Dataset]) -> str:
    names = [
        source.origin.resolve().name
        for source in settings.sources
        if isinstance(source.origin, Path)
        and source.origin.is_dir()
        and not in_parts(source.origin)
    ] or [dataset.name for dataset in datasets]
    return ("+".join(names) if len(names) <= 3 else f"{names[0]}+{len(names) - 1}")[:100]


def _rank(
    settings: Settings, inputs: Inputs, runs: Runs, ledger: Ledger, earlier: Summary | None
) -> Standings:
    carried, choices = carried_over(earlier, runs.records, inputs.datasets, ledger)
    records = [*runs.records, *carried]
    footings = {record.spec.dataset: record.spec.footing for record in records}
    summary = Summary(
        Rules.of(settings),
        settings.scoring.scaler.name,
        settings.study_tables,
        [(record.spec.key, record.spec.track, record.spec.trial) for record in records],
        {
            d.name: Verdict(
                footings[d.name],
                d.digest,
                d.table_digest,
                d.reading.get("options", {}),
                choice=choices.get(d.name, {}),
            )
            for d in inputs.datasets
        },
        list(inputs.unreadable),
        trials=settings.trials,
        budget=settings.budget,
        time_budget=settings.time_budget,
        unfinished=runs.unfinished,
        intervals=runs.intervals,
        carried=[record.spec.key for record in carried],
    )
    return rank(inputs.name, summary, records, ledger, inputs.datasets)
